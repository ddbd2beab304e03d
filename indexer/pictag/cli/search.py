"""`pictag search`."""

from __future__ import annotations

import os
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from dcmrm.errors import UsageError
from pictag.cli.options import Shared, command
from pictag.cli.output import data_output, duration_text, print_json, print_table, say, tell

if TYPE_CHECKING:
    from pictag.retrieval.results import Hit, Results

_SHOWN_TAGS = 5
_JSON_FIELDS = ("path", "score", "tags", "keywords", "files", "kind", "time")


class Order(StrEnum):
    best = "best"
    newest = "newest"
    oldest = "oldest"


class SearchCommand(TyperCommand):
    """Takes `-horse` for a word of the query, where the parser would see `-h` and four more options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        declared = [param for param in self.get_params(ctx) if isinstance(param, TyperOption)]
        takes_value = {name: not param.is_flag for param in declared for name in param.opts}
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for argument in rest:
            if argument == "--":
                words += rest
            elif takes_value.get(argument):
                if (value := next(rest, None)) is None:
                    return super().parse_args(ctx, [*options, argument])
                options += [argument, value]
            elif argument in takes_value or (argument.startswith("--") and argument[2:3].isalpha()):
                options.append(argument)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*options, "--", *words])


@command
def search(
    shared: Shared,
    query: Annotated[
        list[str] | None,
        typer.Argument(
            help='Words or a sentence, also of a place or a date, with "exact phrase", -word, OR, tag:, keyword:, '
            "person:, folder:, camera:, place:, text:, kind:video, date:2019-05..2020, before:, after:, "
            "is:untagged, is:unreviewed, is:undated, near:Paris and rating:4.. Without any, all photos.",
            show_default=False,
        ),
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="PHOTO", help="Rank by likeness to this photo, indexed or not.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="At most this many hits; 0 for all.")] = 50,
    sort: Annotated[Order | None, typer.Option(help="Default: best, or newest if all are as good.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Lift the cut-off: rank every photo.")] = False,
    facets: Annotated[
        bool,
        typer.Option(
            "--facets", help="Count the matches by tag, person, year, place, kind, camera and folder instead."
        ),
    ] = False,
    facet_size: Annotated[int, typer.Option(min=1, max=1000, help="At most this many values a facet.")] = 30,
    null: Annotated[bool, typer.Option("-0", "--null", help="End each path with NUL, for xargs -0.")] = False,
) -> None:
    """Find photos by words, a sentence or another photo. A table in a terminal, and paths in a pipe."""
    from pictag.retrieval import searcher as job

    if null and (shared.json or facets):
        raise UsageError("-0 prints paths alone. Leave out either it, or --json and --facets.")
    results = job.search(
        shared.collection,
        " ".join(query or ()),
        like=like,
        limit=1 if facets else limit or None,
        sort=sort.value if sort else None,
        cut_off=not everything,
        facets=facets,
        facet_size=facet_size,
        closest=sys.stdout.isatty() and not (shared.json or null or facets),
    )
    hits = [own for hit in results.hits for own in (hit, *hit.copies)]
    for dates in results.dates:
        # `2019` and `2019-05-17` need no telling.
        if dates.term != f"date:{dates.text}":
            tell(f"Read “{dates.text}” as {dates.meaning}" + (f" ({dates.term})." if dates.term else "."))
    if not hits:
        _tell_nothing(results, bool(query) and not (everything or results.closest))
    elif facets:
        _print_facets(results, shared.json)
    else:
        _print_hits(hits[: limit or None], shared.json, null)
        if results.cursor or 0 < limit < len(hits):
            tell(f"The first {limit:,} hits; {results.total:,} photos match. --limit 0 gives all.")
    if results.closest:
        say("\nThese do not match, but come closest:")
        print_table(("taken", "path", "keywords", "tags"), (_row(hit)[1:] for hit in results.closest))


def _print_hits(hits: list[Hit], as_json: bool, null: bool) -> None:
    if as_json:
        for hit in hits:
            print_json({name: getattr(hit, name) for name in _JSON_FIELDS})
    elif null or not sys.stdout.isatty():
        for hit in hits:
            print(hit.path, end="\0" if null else "\n", file=data_output())
    else:
        print_table(("score", "taken", "path", "keywords", "tags"), map(_row, hits))


def _row(hit: Hit) -> tuple[str, ...]:
    tags = [tag.word for tag in hit.tags if tag.word not in hit.keywords][:_SHOWN_TAGS]
    folder = os.path.join(os.path.dirname(hit.path), "")
    paths = " + ".join([hit.path, *(path.removeprefix(folder) for path in hit.files[1:])])
    paths += "" if hit.time is None else f" at {duration_text(hit.time)}"
    return f"{hit.score:.2f}", (hit.taken or "")[:10], paths, ", ".join(hit.keywords), ", ".join(tags)


def _print_facets(results: Results, as_json: bool) -> None:
    if as_json:
        print_json({name: getattr(results, name) for name in ("total", "facets", "more", "related", "dates")})
        return
    print_table(
        ("photos", "the query that finds them"),
        ((own.count, own.query) for group in results.facets.values() for own in group),
    )
    if results.more:
        tell(f"There are more values of {', '.join(results.more)}. --facet-size gives up to 1,000.")
    if results.related:
        say(f"Related words: {', '.join(results.related)}")


def _tell_nothing(results: Results, is_cut_off: bool) -> None:
    tell("There are no matches." + " --all ranks the photos anyway." * is_cut_off)
    if results.spelling:
        tell(f"Did you mean: {results.spelling}")
    if results.nearest:
        tell(f"The nearest words in the collection: {', '.join(results.nearest)}")
