"""TIFF's directories of tags, which EXIF blocks and most RAW files share."""

import io
import operator
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v1
from PIL.TiffTags import DOUBLE, FLOAT, LONG, LONG8, RATIONAL, SHORT, SIGNED_LONG, SIGNED_RATIONAL
from PIL.TiffTags import IFD as POINTER

_NUMBERS = {SHORT: "H", LONG: "L", SIGNED_LONG: "l", POINTER: "L", LONG8: "Q", FLOAT: "f", DOUBLE: "d"}
_FRACTIONS = {RATIONAL: "LL", SIGNED_RATIONAL: "ll"}
_BIG_TIFF = b"II+\0"
_PIECES = (Base.StripOffsets, Base.StripByteCounts), (Base.TileOffsets, Base.TileByteCounts)
# A RAW file has the sensor's data and up to four previews. The bound ends a loop of directories.
_MAX_IMAGES = 16


@dataclass(frozen=True)
class Directory:
    """Tags as bytes, since writers disagree on their types and on the encoding of their text."""

    data: Mapping[int, bytes] = field(default_factory=dict)
    types: Mapping[int, int] = field(default_factory=dict)
    order: str = "<"
    following: int = 0
    """The offset of the next directory."""

    def numbers(self, tag: int) -> list[float]:
        kind, data = self.types.get(tag, 0), self.data.get(tag, b"")
        if kind in _NUMBERS:
            return [number for (number,) in struct.iter_unpack(self.order + _NUMBERS[kind], data)]
        if kind in _FRACTIONS:
            # Cameras write 0/0 for a part that they do not use.
            pairs = struct.iter_unpack(self.order + _FRACTIONS[kind], data)
            return [above / below if below else 0.0 for above, below in pairs]
        return []

    def integer(self, tag: int) -> int | None:
        is_integer = self.types.get(tag) in (SHORT, LONG, SIGNED_LONG, POINTER, LONG8)
        return next(map(int, self.numbers(tag)), None) if is_integer else None


@dataclass(frozen=True)
class Exif:
    main: Directory = Directory()
    photo: Directory = Directory()
    gps: Directory = Directory()

    @property
    def orientation(self) -> int | None:
        return self.main.integer(Base.Orientation)


def read_exif(source: bytes | BinaryIO | None) -> Exif:
    """An EXIF block or a whole TIFF file. Whatever is damaged is left out."""
    if source is None or isinstance(source, bytes):
        source = io.BytesIO((source or b"").removeprefix(b"Exif\0\0").removeprefix(b"Exif\0\0"))
    if not (head := _head(source)):
        return Exif()
    main = _directory(source, head, ImageFileDirectory_v1(head).next)
    return Exif(main, *(_directory(source, head, main.integer(tag)) for tag in (IFD.Exif, IFD.GPSInfo)))


def pixels_end(stream: BinaryIO) -> int:
    """Where the last strip or tile of a TIFF's images ends; 0 for any other file."""
    head = _head(stream)
    pending, end = [ImageFileDirectory_v1(head).next] if head else [], 0
    for _ in range(_MAX_IMAGES):
        if not pending:
            break
        tags = _directory(stream, head, pending.pop())
        pending += filter(None, (tags.following, *map(int, tags.numbers(Base.SubIFDs))))
        for offsets, lengths in _PIECES:
            end = max([end, *map(int, map(operator.add, tags.numbers(offsets), tags.numbers(lengths)))])
    return end


def _head(stream: BinaryIO) -> bytes:
    stream.seek(0)
    head = stream.read(16)
    if head[:2] not in (b"II", b"MM") or len(head) < 16:
        return b""
    if head.startswith(_BIG_TIFF):
        return head
    # Olympus and Panasonic RAW files differ from TIFF in the third and fourth byte.
    return (b"II*\0" if head[:2] == b"II" else b"MM\0*") + head[4:8]


def _directory(stream: BinaryIO, head: bytes, offset: int | None) -> Directory:
    tags, following = ImageFileDirectory_v1(head), 0
    if offset:
        with suppress(OSError, ValueError, OverflowError, struct.error):
            stream.seek(offset)
            tags.load(stream)
            following = tags.next
    return Directory(tags.tagdata, tags.tagtype, "<" if head[:2] == b"II" else ">", following)
