"""`pictag index`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from dcmrm.errors import DcmrmError, UsageError
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, report_failures, say, tell
from pictag.encoders.catalog import ENCODER_NAMES
from pictag.sync.outcome import IndexReport

Top = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Give every photo exactly N tags, from now on. 0 goes back to thresholds."
    ),
]
_CLUSTER = "Clusters"
Shard = Annotated[
    str,
    typer.Option(
        metavar="K/N", help="Take worker K's share of the work, K from 0.", rich_help_panel=_CLUSTER
    ),
]


@command
def index(
    shared: Shared,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Folders or photos.")],
    labels: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Keywords, in the columns file,tags.")
    ] = None,
    lexicon: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own words: a list, Lightroom's, CSV, XLSX or SKOS."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language of a SKOS lexicon's terms, such as de.")
    ] = None,
    closed: Annotated[
        bool | None,
        typer.Option(
            "--closed/--open", help="Allow only the lexicon's terms as tags, from now on.", show_default=False
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"For a new index: {', '.join(ENCODER_NAMES)}, onnx:FOLDER."),
    ] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Use the encoder's fast form, such as siglip2-fast.")
    ] = False,
    top: Top = None,
    text: Annotated[
        bool | None,
        typer.Option("--text/--no-text", help="Read printed text, from now on.", show_default=False),
    ] = None,
    faces: Annotated[
        bool | None,
        typer.Option(
            "--faces/--no-faces", help="Know people by their faces, from now on.", show_default=False
        ),
    ] = None,
    face_model: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Compare faces by this model, or by dlib again.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Skip what matches, as in a .gitignore.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the changes and make none.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep running, and follow the files.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=512, metavar="N", help="Use N cores, not all.")
    ] = None,
    shard: Shard = "0/1",
    shards: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Primary shards of a new index.", rich_help_panel=_CLUSTER),
    ] = None,
    replicas: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Replicas of a new index.", rich_help_panel=_CLUSTER),
    ] = None,
    learn: Annotated[
        bool,
        typer.Option(
            help="Learn and retag at the end. Many workers leave that to one retag.", rich_help_panel=_CLUSTER
        ),
    ] = True,
) -> None:
    """Tag the photos in folders, and bring the index in step with them."""
    from pictag.sync.indexing import encoder_in_use
    from pictag.sync.indexing import index as job
    from pictag.sync.watch import changes

    if fast:
        given, encoder = (
            encoder,
            f"{(encoder or encoder_in_use(shared.collection)).removesuffix('-fast')}-fast",
        )
        if encoder not in ENCODER_NAMES:
            raise UsageError(
                f"--fast is a form of the siglip encoders, and cannot go with --encoder {given}."
            )

    def run() -> IndexReport:
        return job(
            shared.collection,
            paths,
            labels=labels,
            lexicon=lexicon,
            language=lang,
            closed=closed,
            encoder=encoder,
            top=top,
            text=text,
            faces=faces,
            face_model=face_model,
            exclude=exclude or (),
            dry_run=dry_run,
            shard=parse_shard(shard),
            shards=shards,
            replicas=replicas,
            workers=workers,
            learn=learn,
        )

    if not watch:
        try:
            _print(run(), shared.json, dry_run)
        except KeyboardInterrupt:
            tell("Interrupted. The photos done so far are kept: run the same command to go on.")
            raise
        return
    troubles = None
    with suppress(KeyboardInterrupt):
        for number, _ in enumerate(changes(paths)):
            try:
                report = run()
            except DcmrmError as error:
                if number == 0:
                    raise
                tell(f"Error: {error}")
                continue
            before, troubles = troubles, (report.missing, report.failed)
            if troubles != before or report.added or report.updated or report.moved or report.extracted:
                with suppress(typer.Exit):
                    _print(report, shared.json, dry_run)
                sys.stdout.flush()
            if number == 0:
                tell("Watching for changes. Press Ctrl-C to stop.")


def parse_shard(text: str) -> tuple[int, int]:
    try:
        number, workers = map(int, text.split("/"))
    except ValueError:
        raise UsageError(f"--shard {text} is not of the form K/N, such as 0/4.") from None
    return number, workers


def _print(report: IndexReport, as_json: bool, dry_run: bool) -> None:
    if as_json:
        shown = {"changes": dry_run, "extracted": bool(report.extracted)}
        print_json({key: value for key, value in vars(report).items() if shown.get(key, True)})
    else:
        if report.changes:
            print_table(None, ((change.kind, change.path) for change in report.changes))
        say(
            f"{'Dry run: ' if dry_run else ''}{report.added:,} added, {report.updated:,} updated, "
            f"{report.moved:,} moved, {report.unchanged:,} unchanged, {report.missing:,} missing, "
            f"{len(report.failed):,} failed"
        )
        for name, count in report.extracted.items():
            say(f"Looked for {name} in {count:,} {'photo' if count == 1 else 'photos'}")
    report_failures(report.failed)
