"""`pictag annotate` and `pictag related`, which work on an index that pictag did not make."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import dcmrm
from dcmrm.errors import UsageError
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say, tell

Target = Annotated[str, typer.Argument(metavar="INDEX", help="Your index or alias.")]
Query = Annotated[
    str | None, typer.Option(metavar="JSON", help="A query clause: use only the documents that match.")
]


def _field(text: str) -> Any:
    return typer.Option(metavar="FIELD", help=text)


@command
def annotate(
    shared: Shared,
    target: Target,
    image: Annotated[str | None, _field("Holds the path of an image under --root.")] = None,
    root: Annotated[Path | None, typer.Option(help="The only folder that images are read from.")] = None,
    vector: Annotated[str | None, _field("Holds the image's vector, in place of --image.")] = None,
    text: Annotated[list[str] | None, _field("Holds a title or a description. Repeatable.")] = None,
    keywords: Annotated[list[str] | None, _field("Holds keywords to learn from. Repeatable.")] = None,
    into: Annotated[str, _field("The field to write the tags under.")] = "dcmrm",
    encoder: Annotated[
        str | None, typer.Option(help="Encodes the images (default: siglip), or made the stored vectors.")
    ] = None,
    lexicon: Annotated[Path | None, typer.Option(help="A word or phrase a line.")] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Give every document exactly N tags.")] = None,
    query: Query = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the tags off again.")] = False,
) -> None:
    """Add tags to the documents of your own index. Run it again to resume, or to follow changes."""
    collection, clause = shared.collection, _clause(query)
    if undo:
        report = dcmrm.undo_annotation(
            collection.engine, target, into, query=clause, progress=collection.progress
        )
    else:
        from pictag.tagging.foreign import annotate as job

        fields = dcmrm.Fields(image=image, vector=vector, text=text or (), keywords=keywords or (), tags=into)
        report = job(
            collection, target, fields, root=root, encoder=encoder, lexicon=lexicon, top=top, query=clause
        )
    if shared.json:
        print_json(report)
    else:
        names = ("updated", "failed") if undo else ("updated", "unchanged", "skipped", "failed")
        say(", ".join(f"{getattr(report, name):,} {name}" for name in names))
    for failure in report.failures:
        tell(f"Failed: {failure['index']}/{failure['id']}: {failure['reason']}")
    raise typer.Exit(1 if report.failed else 0)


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
