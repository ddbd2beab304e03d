"""`pictag confirm`, `accept`, `reject`, `forget` and `retag`."""

from typing import Annotated

import typer

import dcmrm
from pictag.cli.annotate import In, Into
from pictag.cli.index import Shard, Top, parse_shard
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, say

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Indexed photos, or with --in the documents' ids.")
]
WordArgument = Annotated[str, typer.Argument(help="A word, or a phrase in quotes.")]
Learn = Annotated[
    bool,
    typer.Option(
        "--learn/--no-learn",
        help="Apply it to similar photos now, or leave that to the next correction or index run.",
    ),
]


@command
def confirm(
    shared: Shared,
    paths: Paths,
    word: WordArgument,
    learn: Learn = True,
    target: In = None,
    into: Into = "dcmrm",
) -> None:
    """Give photos a keyword. It spreads by looks, or a name by faces. Dates, places and marks stay."""
    if target:
        dcmrm.correct(shared.collection.engine, target, paths, word, "confirm", into)
    else:
        from pictag.tagging import corrections

        corrections.confirm(shared.collection, paths, word, learn=learn)
    _print(shared, "confirmed", paths, word)


@command
def accept(shared: Shared, paths: Paths, learn: Learn = True) -> None:
    """Confirm all the tags that photos have now. Reject the wrong ones first."""
    from pictag.tagging import corrections

    for path, words in corrections.accept(shared.collection, paths, learn=learn).items():
        if shared.json:
            print_json({"path": path, "accepted": words})
        else:
            say(f"{path}: {'accepted ' + '; '.join(words) if words else 'no tag is left to accept'}")


@command
def reject(
    shared: Shared,
    paths: Paths,
    word: WordArgument,
    learn: Learn = True,
    target: In = None,
    into: Into = "dcmrm",
) -> None:
    """Say that a word is wrong for photos. That holds for good, and counts against similar photos."""
    if target:
        dcmrm.correct(shared.collection.engine, target, paths, word, "reject", into)
    else:
        from pictag.tagging import corrections

        corrections.reject(shared.collection, paths, word, learn=learn)
    _print(shared, "rejected", paths, word)


@command
def forget(
    shared: Shared,
    paths: Paths,
    word: WordArgument,
    learn: Learn = True,
    target: In = None,
    into: Into = "dcmrm",
) -> None:
    """Take back a confirmation or a rejection."""
    if target:
        dcmrm.correct(shared.collection.engine, target, paths, word, "forget", into)
    else:
        from pictag.tagging import corrections

        corrections.forget(shared.collection, paths, word, learn=learn)
    _print(shared, "forgot", paths, word)


def _print(shared: Shared, done: str, paths: list[str], word: str) -> None:
    if shared.json:
        print_json({done: word, "photos": len(paths)})
    else:
        say(f"{done.capitalize()} {word!r} for {paths[0] if len(paths) == 1 else f'{len(paths):,} photos'}.")


@command
def retag(shared: Shared, top: Top = None, shard: Shard = "0/1") -> None:
    """Learn from the keywords and rejections, and tag every photo again from its stored vector."""
    from pictag.tagging.retag import retag as job

    report = job(shared.collection, top=top, shard=parse_shard(shard))
    if shared.json:
        print_json(report)
    else:
        say(
            f"{report.photos:,} photos tagged, {report.examples:,} learnt from, {report.changed:,} with other tags"
        )
