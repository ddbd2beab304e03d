"""`pictag words`."""

from pathlib import Path
from typing import Annotated

import typer

from pictag.cli.extend_output import print_proposals
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say, tell

app = typer.Typer(help="Look at the lexicon and change it.", no_args_is_help=True)

Words = Annotated[list[str], typer.Argument(metavar="WORD...", help="Words, or phrases in quotes.")]


@app.command("list")
@command
def list_words(
    shared: Shared, used: Annotated[bool, typer.Option("--used", help="Only words that a photo has.")] = False
) -> None:
    """List the words, with the number of photos that have each as a tag and as a keyword."""
    from pictag.vocabulary import editing

    listed = [
        word for word in editing.list_words(shared.collection) if not used or word.tagged or word.keyworded
    ]
    if shared.json:
        for word in listed:
            print_json(word)
    else:
        print_table(
            ("word", "tags", "keywords", "origin", "parents", "never guessed"),
            (
                (
                    own.word,
                    own.tagged,
                    own.keyworded,
                    own.origin,
                    ", ".join(own.parents),
                    "heading" if own.is_heading else own.kind or "",
                )
                for own in listed
            ),
        )


@app.command()
@command
def add(
    shared: Shared,
    spellings: Words,
    parent: Annotated[list[str] | None, typer.Option(metavar="WORD", help="What it is a kind of.")] = None,
    form: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Another spelling that finds it.")
    ] = None,
    hint: Annotated[
        str | None, typer.Option(help="What the encoder reads in place of an ambiguous word.")
    ] = None,
    name: Annotated[
        bool | None, typer.Option("--name/--no-name", help="A name is learnt from examples alone.")
    ] = None,
) -> None:
    """Add words to the lexicon, and retag. They spread by looks, even one that was taken for a place or a person."""
    from pictag.vocabulary import editing

    editing.add_words(
        shared.collection, spellings, parents=parent or (), forms=form or (), hint=hint, is_name=name
    )
    _print(shared, "added", spellings)


@app.command()
@command
def remove(shared: Shared, spellings: Words) -> None:
    """Stop giving words as tags, and retag. Keywords stay."""
    from pictag.vocabulary import editing

    editing.remove_words(shared.collection, spellings)
    _print(shared, "removed", spellings)


@app.command()
@command
def proposals(shared: Shared) -> None:
    """List what extensions have proposed for a closed vocabulary, each with its passage and sample photos."""
    from pictag.vocabulary.proposals import list_proposals

    waiting = list_proposals(shared.collection)
    if shared.json:
        for own in waiting:
            print_json(own)
    elif waiting:
        print_proposals(waiting)
    else:
        tell("No proposal is waiting. `pictag extend` makes some for a closed vocabulary.")


@app.command()
@command
def accept(
    shared: Shared,
    spellings: Words,
    label: Annotated[
        str | None,
        typer.Option(
            "--as", metavar="TERM", help="Your own spelling of it, or the term that it is a synonym of."
        ),
    ] = None,
) -> None:
    """Make proposals terms or synonyms of the vocabulary, and retag."""
    from pictag.vocabulary.proposals import accept_proposals

    accept_proposals(shared.collection, spellings, label=label)
    _print(shared, "accepted", spellings)


@app.command()
@command
def refuse(shared: Shared, spellings: Words) -> None:
    """Refuse proposals. No extension brings them up again."""
    from pictag.vocabulary.proposals import refuse_proposals

    refuse_proposals(shared.collection, spellings)
    _print(shared, "refused", spellings)


@app.command()
@command
def export(
    shared: Shared,
    file: Annotated[Path, typer.Argument(help="Ends in .csv, .xlsx, .ttl, .rdf, .jsonld, .nt or .txt.")],
    format: Annotated[
        str | None,
        typer.Option(
            help="lightroom, csv, xlsx, turtle, rdfxml, jsonld, ntriples or pictag. Default: by the ending."
        ),
    ] = None,
) -> None:
    """Write the lexicon as a Lightroom keyword list, a spreadsheet, SKOS or pictag's own list."""
    from pictag.vocabulary import editing

    count = editing.export_words(shared.collection, file, format and format.lower())
    if shared.json:
        print_json({"exported": count})
    else:
        say(f"Wrote {count:,} words to {file}.")


@app.command()
@command
def related(
    shared: Shared,
    word: Annotated[str, typer.Argument(help="A word of the lexicon.")],
    limit: Annotated[int, typer.Option(min=1, help="How many words to show.")] = 10,
) -> None:
    """Show the words most related to a word, with the counts and the NGD behind each."""
    from pictag.vocabulary import editing

    relations = editing.related_words(shared.collection, word, limit)
    if not relations:
        tell(f"No word appears together with {word!r} in this collection.")
    elif shared.json:
        for relation in relations:
            print_json(relation)
    else:
        print_table(
            ("word", "strength", "NGD", "f(x)", "f(y)", "f(x,y)", "G", "counted in"),
            (tuple(vars(relation).values()) for relation in relations),
        )


def _print(shared: Shared, done: str, spellings: list[str]) -> None:
    if shared.json:
        print_json({done: spellings})
    else:
        say(f"{done.capitalize()}: {', '.join(spellings)}")
