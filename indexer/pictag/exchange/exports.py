"""Writing the collection out for other programs."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TextIO

from dcmrm.errors import DcmrmError
from pictag.collection import Collection
from pictag.exchange.photo_records import PhotoRecord
from pictag.media.files import Failure, is_gone
from pictag.store.photos import PRESENT

_COLUMNS = (
    "path width height taken latitude longitude camera title caption rating keywords tags scores rejections"
)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


@dataclass
class SidecarReport:
    """How many sidecars were written, how many had it all already, and which photos got none."""

    written: int = 0
    unchanged: int = 0
    failed: list[Failure] = field(default_factory=list)


def write_csv(records: Iterable[PhotoRecord], output: TextIO) -> None:
    """A row a record, with lists joined by `;`. No cell can run as a formula in a spreadsheet."""
    # Quoting all text keeps a `;` from starting a new cell where that is the spreadsheet's separator.
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    output.write(",".join(_COLUMNS.split()) + "\n")
    for record in records:
        place = record.location
        cells = [
            *(record.path, record.width, record.height, record.taken),
            *((place.lat, place.lon) if place else (None, None)),
            *(record.camera, record.title, record.caption, record.rating),
            _joined(record.keywords),
            _joined(tag.word for tag in record.tags),
            _joined(str(tag.score) for tag in record.tags),
            _joined(record.rejections),
        ]
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)


def write_sidecars(collection: Collection) -> SidecarReport:
    """Merge each photo's keywords and tags into an XMP sidecar beside it. No photo is changed."""
    from pictag.media.export import SidecarWriter

    report, writer = SidecarReport(), SidecarWriter()
    entries = (
        (
            file.path,
            photo.keywords(file),
            [word for word, _ in photo.annotation.tags],
            [own.word for own in photo.rejections],
        )
        for photo in (found.photo for found in collection.store.photos.scan(PRESENT))
        for file in photo.present_files
    )
    pending = sorted(entries, key=lambda entry: entry[0])
    with collection.progress.task("Writing sidecars", len(pending), "photos") as advance:
        for path, keywords, tags, rejected in pending:
            try:
                if is_gone(path):
                    raise DcmrmError("the photo is gone; run `pictag index` first")
                is_changed = writer.write(path, keywords, tags, rejected).changed
            except DcmrmError as error:
                report.failed.append(Failure(path, str(error)))
            else:
                report.written += is_changed
                report.unchanged += not is_changed
            advance(1)
    return report


def _joined(texts: Iterable[str]) -> str:
    return ";".join(map(_as_text, texts))


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r")) else cell
