"""Faces to look at."""

import logging
from collections.abc import Sequence

from PIL import Image, ImageDraw

from dcmrm.errors import FileError
from pictag.media.read import UnreadablePhoto, open_picture
from pictag.people.listing import FaceRecord

_MARGIN, _LARGEST_SIDE = 1.4, 2_400
_SIDE, _CAPTION, _COLUMNS = 128, 20, 10

_log = logging.getLogger(__name__)


def face_picture(face: FaceRecord, side: int = _SIDE) -> Image.Image:
    """A square around a face, from its photo's file."""
    left, top, width, height = face.box
    try:
        picture = open_picture(
            face.path, min(_LARGEST_SIDE, round(side / max(width, height))), time=face.time
        )
    except UnreadablePhoto as error:
        raise FileError(f"Cannot read {face.path}: {error}. Check that its drive is connected.") from error
    x, y = (left + width / 2) * picture.width, (top + height / 2) * picture.height
    half = max(width * picture.width, height * picture.height) * _MARGIN / 2
    return picture.crop((round(x - half), round(y - half), round(x + half), round(y + half))).resize(
        (side, side)
    )


def contact_sheet(faces: Sequence[tuple[FaceRecord, str]]) -> Image.Image:
    """Faces in rows, each above its caption. One that cannot be read leaves a gap."""
    columns = max(1, min(_COLUMNS, len(faces)))
    sheet = Image.new(
        "RGB", (columns * _SIDE, max(1, -(-len(faces) // columns)) * (_SIDE + _CAPTION)), "white"
    )
    for at, (face, caption) in enumerate(faces):
        cell = Image.new("RGB", (_SIDE, _SIDE + _CAPTION), "white")
        try:
            cell.paste(face_picture(face))
        except FileError as error:
            _log.warning("%s", error)
        ImageDraw.Draw(cell).text((2, _SIDE + 2), caption, "black", font_size=13)
        sheet.paste(cell, (at % columns * cell.width, at // columns * cell.height))
    return sheet
