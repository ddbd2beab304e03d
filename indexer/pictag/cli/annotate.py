"""`pictag annotate` and `pictag related`, which work on an index that pictag did not make."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import dcmrm
from dcmrm.errors import UsageError
from pictag.cli.index import Shard, parse_shard
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say, tell

Target = Annotated[str, typer.Argument(metavar="INDEX", help="Your index or alias.")]
Query = Annotated[
    str | None, typer.Option(metavar="JSON", help="A query clause: use only the documents that match.")
]


def _field(text: str) -> Any:
    return typer.Option(metavar="FIELD", help=text)


Into = Annotated[str, _field("The field of your own index that holds the tags.")]
Roots = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PREFIX",
        help="A folder, or an http, https or s3 prefix: images are read only there. Repeatable.",
    ),
]
In = Annotated[
    str | None,
    typer.Option("--in", metavar="INDEX", help="Work on your own index, which `annotate` has tagged."),
]
# The rest are in `--json`.
_SKIPS_SHOWN = 20


@command
def annotate(
    shared: Shared,
    target: Target,
    image: Annotated[str | None, _field("Holds the path or address of an image under --root.")] = None,
    root: Roots = None,
    vector: Annotated[str | None, _field("Holds the image's vector, in place of --image.")] = None,
    text: Annotated[list[str] | None, _field("Holds a title or a description. Repeatable.")] = None,
    keywords: Annotated[list[str] | None, _field("Holds keywords to learn from. Repeatable.")] = None,
    rejections: Annotated[list[str] | None, _field("Holds words that are wrong. Repeatable.")] = None,
    into: Into = "dcmrm",
    encoder: Annotated[
        str | None, typer.Option(help="Encodes the images, from now on, or made the stored vectors.")
    ] = None,
    lexicon: Annotated[Path | None, typer.Option(help="A word or phrase a line.")] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Give every document exactly N tags.")] = None,
    query: Query = None,
    knn: Annotated[
        bool | None,
        typer.Option("--knn/--no-knn", help="Make the vectors searchable, from now on.", show_default=False),
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Keep running, and tag what changes.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Learn from any change, and check every document and image.")
    ] = False,
    shard: Shard = "0/1",
    undo: Annotated[bool, typer.Option("--undo", help="Take the tags off again.")] = False,
) -> None:
    """Add tags to the documents of your own index. Run it again to resume, or to tag what has changed."""
    collection, clause, is_following = shared.collection, _clause(query), False
    if undo:
        if follow or shard != "0/1":
            raise UsageError("--undo cannot go with --follow or --shard. Leave those out.")
        report = dcmrm.undo_annotation(
            collection.engine, target, into, query=clause, progress=collection.progress
        )
        _print(report, shared.json, ("updated", "failed"))
        raise typer.Exit(1 if report.failed else 0)

    def show(report: dcmrm.AnnotationReport) -> bool:
        nonlocal is_following
        if report.updated or report.failed or not is_following:
            _print(report, shared.json, ("updated", "unchanged", "skipped", "failed"))
        if follow and not is_following:
            is_following = True
            tell("Following changes. Press Ctrl-C to stop.")
        return follow

    from pictag.tagging.foreign import annotate as job

    said = {"text": text or (), "keywords": keywords or (), "rejections": rejections or ()}
    try:
        report = job(
            *(collection, target, dcmrm.Fields(image=image, vector=vector, tags=into, **said)),
            root=root,
            encoder=encoder,
            lexicon=lexicon,
            top=top,
            query=clause,
            knn=knn,
            again=again,
            shard=parse_shard(shard),
            follow=show,
        )
    except KeyboardInterrupt:
        if is_following:
            return
        tell("Interrupted. The tags and vectors so far are kept: run the same command to go on.")
        raise
    raise typer.Exit(1 if report.failed else 0)


def _print(report: "dcmrm.AnnotationReport", as_json: bool, counts: tuple[str, ...]) -> None:
    if as_json:
        print_json(report)
    else:
        say(", ".join(f"{getattr(report, name):,} {name}" for name in counts))
    sys.stdout.flush()
    for skip in report.skips[:_SKIPS_SHOWN]:
        tell(f"Skipped: {skip['index']}/{skip['id']}: it has no image or vector")
    if report.skipped > _SKIPS_SHOWN:
        tell(f"Skipped: {report.skipped - _SKIPS_SHOWN:,} more. --json lists the first thousand.")
    for failure in report.failures:
        tell(f"Failed: {failure['index']}/{failure['id']}: {failure['reason']}")


@command
def related(
    shared: Shared,
    target: Target,
    field: Annotated[str, typer.Argument(help="A keyword field.")],
    word: Annotated[str, typer.Argument(help="One of its values.")],
    limit: Annotated[int, typer.Option(min=1, help="How many words to show.")] = 10,
    min_count: Annotated[
        int, typer.Option(min=1, help="How many documents a word has to share with it.")
    ] = 1,
    query: Query = None,
) -> None:
    """Show the values of any index's keyword field that are closest to one of them, by NGD."""
    clause = _clause(query)
    relations = dcmrm.related_words(
        shared.collection.engine, target, field, word, limit=limit, min_count=min_count, query=clause
    )
    if not relations:
        tell(f"No word appears together with {word!r} in {field}.")
    elif shared.json:
        for relation in relations:
            print_json(relation)
    else:
        print_table(
            ("word", "NGD", "f(x)", "f(y)", "f(x,y)", "G"),
            ((own.word, f"{own.ngd:.4f}", own.f_x, own.f_y, own.f_xy, own.total) for own in relations),
        )


def _clause(query: str | None) -> dict[str, Any] | None:
    if query is None:
        return None
    try:
        clause = json.loads(query)
    except ValueError:
        clause = None
    if not (isinstance(clause, dict) and clause):
        raise UsageError("""--query is not a query clause. Write it like '{"term": {"shop": "paris"}}'.""")
    return clause
