"""`pictag extend`."""

from pathlib import Path
from typing import Annotated

import typer

from dcmrm.errors import UsageError
from dcmrm.extension.settings import ExtensionSettings
from pictag.cli.annotate import In, Into
from pictag.cli.extend_output import print_report, print_runs, write_lines
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, report_failures, say, tell

_DEFAULTS = ExtensionSettings()
_NEXT = "The next `pictag annotate` applies this to the documents."


@command
def extend(
    shared: Shared,
    corpus: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files or folders: text, HTML, JSON Lines, CSV, RSS, NewsML or query logs, gzipped or not."
        ),
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option(help="A sample of the text that you want. Default: the keywords, captions and lexicon."),
    ] = None,
    level: Annotated[
        int | None,
        typer.Option(help="1 adds forms, 2 also words and passages, 3 also synonyms. Default: 3."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(help="A language code. Default: the reference's, or else en.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the blocks and terms, and change nothing.")
    ] = False,
    block_size: Annotated[int, typer.Option(help="Words in a block.")] = _DEFAULTS.block_size,
    limit: Annotated[
        float | None,
        typer.Option(help="The F from which a block is accepted; 0 accepts all. Default: at most 0.5."),
    ] = None,
    max_terms: Annotated[
        int, typer.Option(help="How many new terms to weigh for the lexicon.")
    ] = _DEFAULTS.max_terms,
    format: Annotated[
        str | None,
        typer.Option(help="text, html, jsonl, csv, xml or queries. Default: by the file's name."),
    ] = None,
    field: Annotated[
        str | None, typer.Option(help="The field, column or element that holds the text.")
    ] = None,
    from_index: Annotated[str | None, typer.Option(help="Read --field of this index as a corpus.")] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also take the items that earlier runs took.")
    ] = False,
    export_terms: Annotated[
        Path | None, typer.Option(help="Write the new terms to this file, one a line.")
    ] = None,
    export_synonyms: Annotated[Path | None, typer.Option(help="Write an engine synonym file.")] = None,
    list_runs: Annotated[bool, typer.Option("--list", help="List the index's extensions.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest extension.")] = False,
    target: In = None,
    into: Into = "dcmrm",
) -> None:
    """Learn more words, forms and synonyms from text, such as a field guide or a catalogue."""
    if list_runs or undo:
        if corpus or from_index or dry_run or (list_runs and undo):
            raise UsageError(
                "--list and --undo stand alone. Give one of them, with no corpus and no --dry-run."
            )
        if target:
            _history_in(shared, target, into, undo)
        else:
            _history(shared, undo)
        return
    if not (corpus or from_index):
        raise UsageError("Give a file or folder of text to extend from, or --from-index.")
    if from_index and not field:
        raise UsageError("--from-index needs --field: the name of the field that holds the text.")
    if level is None and dry_run and reference:
        level = 2
        tell(
            "Showing levels 1 and 2. Add --level 3 for synonyms and all new tags, which loads the text encoder."
        )
    settings = ExtensionSettings(
        _DEFAULTS.level if level is None else level, lang and lang.lower(), block_size, limit, max_terms
    )
    for path in filter(None, (export_terms, export_synonyms)):
        _check_export(path, [*(corpus or ()), reference])

    from pictag.corpora.corpus_files import Reading
    from pictag.extension import foreign, runs
    from pictag.extension.judging import Request
    from pictag.extension.sources import IndexField

    fields = [IndexField(shared.collection.engine, from_index, field)] if from_index and field else []
    request = Request([*(corpus or ()), *fields], reference, settings, Reading(format, field), again)
    report = (
        foreign.extend_index(shared.collection, target, request, into, dry_run=dry_run)
        if target
        else (runs.preview if dry_run else runs.extend)(shared.collection, request)
    )
    write_lines(export_terms, report.term_lines())
    write_lines(export_synonyms, report.synonym_lines())
    if shared.json:
        print_json(report.as_json())
    else:
        print_report(report, dry_run)
    if target and report.run:
        tell(_NEXT)
    report_failures(report.failed)


def _history(shared: Shared, undo: bool) -> None:
    from pictag.extension import runs

    if not undo:
        print_runs(runs.list_runs(shared.collection), shared.json)
    elif shared.json:
        print_json({"undone": runs.undo(shared.collection).number})
    else:
        run = runs.undo(shared.collection)
        say(f"Took back extension {run.number}, from {', '.join(run.corpora)}.")


def _history_in(shared: Shared, target: str, into: str, undo: bool) -> None:
    from pictag.extension import foreign

    collection = shared.collection
    found = (
        [foreign.undo_index_extension(collection, target, into)]
        if undo
        else foreign.list_index_extensions(collection, target, into)
    )
    for own in found:
        if shared.json:
            print_json(
                {"undone": own.number} if undo else vars(own) | {"words": [word.word for word in own.words]}
            )
        else:
            say(
                f"{'Took back extension' if undo else 'Extension'} {own.number}, from {', '.join(own.corpora)}."
            )
    if undo:
        tell(_NEXT)


def _check_export(path: Path, inputs: list[Path | None]) -> None:
    """Before the work, since a second run would find nothing new to write."""
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise UsageError(
            f"Cannot write {path}: it is a folder, or its folder does not exist. Name another file."
        )
    if any(own and own.resolve() == path.resolve() for own in inputs):
        raise UsageError(f"Writing {path} would overwrite a text that is being read. Name another file.")
