"""A collection as CSV."""

import csv
from collections.abc import Iterable
from typing import TextIO

from pictag.exchange.photo_records import PhotoRecord

_COLUMNS = (
    "path width height taken latitude longitude camera title caption rating keywords tags scores rejections"
)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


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


def _joined(texts: Iterable[str]) -> str:
    return ";".join(map(_as_text, texts))


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r")) else cell
