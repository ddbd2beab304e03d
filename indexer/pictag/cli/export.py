"""`pictag export`."""

from collections import Counter
from enum import StrEnum
from typing import Annotated

import typer

from pictag.cli.options import Shared, command
from pictag.cli.output import data_output, print_json, report_failures, say


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XMP = "xmp"


@command
def export(
    shared: Shared,
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="xmp writes beside the photos.")
    ] = Format.JSONL,
    missing: Annotated[bool, typer.Option("--missing", help="Also list the files that are gone.")] = False,
    confirmed: Annotated[
        bool, typer.Option("--confirmed", help="Write only what a person said, and no guess.")
    ] = False,
    raw_sidecars: Annotated[
        bool,
        typer.Option(
            "--raw-sidecars",
            help="Also give a RAW file its first sidecar, which Lightroom reads in place of its catalog's work.",
        ),
    ] = False,
) -> None:
    """Write all photos to standard output, or their keywords and tags to XMP sidecars."""
    from pictag.exchange.photo_records import records
    from pictag.exchange.sidecars import write_sidecars
    from pictag.exchange.spreadsheet import write_csv

    if format is Format.XMP:
        report = write_sidecars(shared.collection, raw_sidecars=raw_sidecars, confirmed=confirmed)
        if shared.json:
            print_json(report)
        else:
            say(
                f"{report.written:,} sidecars written, {report.unchanged:,} unchanged, {len(report.failed):,} failed"
            )
            for reason, count in Counter(own.reason for own in report.skipped).items():
                say(f"{count:,} skipped: {reason}.")
        report_failures(report.failed)
        return
    photos = records(shared.collection, missing=missing, confirmed=confirmed)
    if format is Format.CSV:
        write_csv(photos, data_output())
    else:
        for record in photos:
            print_json(record)
