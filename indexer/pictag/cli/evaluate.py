"""`pictag evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, report_failures, say

if TYPE_CHECKING:
    from pictag.evaluation import Evaluation


@command
def evaluate(
    shared: Shared,
    train: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Learn from this labels file, not from the keywords.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Test on this labels file, not by cross-validation.")
    ] = None,
    folds: Annotated[int, typer.Option(help="The parts of the cross-validation.")] = 5,
    top: Annotated[int, typer.Option(metavar="N", help="The tags that each test photo gets.")] = 5,
    baselines: Annotated[bool, typer.Option("--baselines", help="Also run CMRM, CRM and MBRM.")] = False,
    per_word: Annotated[bool, typer.Option("--per-word", help="Also list each word.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf.")] = None,
) -> None:
    """Measure how well the tags foretell keywords that were held out."""
    from pictag import evaluation
    from pictag.cli.plot import check_plot, draw_plot

    if plot:
        check_plot(plot)
    found = evaluation.evaluate(
        shared.collection, train=train, test=test, folds=folds, top=top, baselines=baselines
    )
    if shared.json:
        print_json(found)
    else:
        _print(found, per_word)
    if plot:
        draw_plot(found.systems, plot)
    report_failures(found.failed)


def _print(found: Evaluation, per_word: bool) -> None:
    model = found.systems[0]
    split = f" in {found.folds} folds" if found.folds > 1 else ""
    say(f"{found.test_photos} test photos{split}, {len(model.words)} words, --top {found.top}.\n")
    print_table(
        ("system", "P", "R", "F1", "N+", "mAP", "P@1", "P@5", "P@10"),
        (
            (
                each.system,
                *_fixed(each.precision, each.recall, each.f1),
                each.words_found,
                *_fixed(each.mean_average_precision, *(each.precision_at[depth] for depth in (1, 5, 10))),
            )
            for each in found.systems
        ),
        piped_headings=True,
    )
    if given := model.at_thresholds:
        say(
            f"\nAt the words' own thresholds: {given.tags_a_photo:.1f} tags a photo, precision {given.precision:.3f}, "
            f"recall {given.recall:.3f}, calibration error {given.calibration_error:.3f}."
        )
    say("A true tag that nobody typed counts as wrong, so sparse keywords understate precision.")
    if per_word:
        say("")
        print_table(
            ("word", "photos", "P", "R", "F1", "AP", "P@5"),
            (
                (
                    word,
                    own.relevant,
                    *_fixed(own.precision, own.recall, own.f1, own.average_precision, own.precision_at[5]),
                )
                for word, own in sorted(model.words.items(), key=lambda item: -item[1].relevant)
            ),
            piped_headings=True,
        )


def _fixed(*values: float) -> list[str]:
    return [f"{value:.3f}" for value in values]
