"""`pictag explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from pictag.tagging.reasons import Reasons


@command
def explain(
    shared: Shared,
    path: Annotated[str, typer.Argument(help="An indexed photo.")],
    word: Annotated[
        str | None, typer.Argument(help="Default: its tags and the nearest misses, in short.")
    ] = None,
) -> None:
    """Show why a photo did or did not get a tag."""
    from pictag.tagging.reasons import explain as job

    found = job(shared.collection, path, word)
    if shared.json:
        for reasons in found:
            print_json(reasons)
    elif word is None:
        print_table(
            ("word", "score", "why"), ((each.word, f"{each.score:.2f}", each.summary) for each in found)
        )
    else:
        for reasons in found:
            _print_in_full(reasons)


def _print_in_full(reasons: Reasons) -> None:
    say(f"{reasons.word}. {reasons.summary}")
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("source", "added", "score"): [
            (step.source, f"{step.added:+.3f}", f"{step.probability:.3f}") for step in reasons.steps
        ],
        ("exemplar", "similarity", "share", "fitted term"): [
            (
                each.path or "(no longer in the index)",
                f"{each.similarity:.3f}",
                "rejected" if each.rejected else f"{each.share:.0%}",
                f"{each.fitted:+.3f}",
            )
            for each in reasons.exemplars
        ],
        ("exemplar face", "distance", "left, top, width, height"): [
            (each.path, f"{each.distance:.2f}", ", ".join(f"{own:.2f}" for own in each.box))
            for each in (reasons.face.exemplars if reasons.face else ())
        ],
        ("word in the text", "added", "weight", "correlation"): [
            (each.word, f"{each.added:+.3f}", f"{each.weight:.2f}", f"{each.correlation:.2f}")
            for each in reasons.text
        ],
        ("related word", "added", "its score", "f(x)", "f(y)", "f(x,y)", "G", "NGD", "counted in"): [
            (
                *(each.word, f"{each.added:+.3f}", f"{each.probability:.2f}"),
                *(each.f_x, each.f_y, each.f_xy, each.total, f"{each.ngd:.2f}", each.source),
            )
            for each in reasons.related
        ],
    }
    for headings, rows in tables.items():
        if rows:
            say("")
            print_table(headings, rows, piped_headings=True)
