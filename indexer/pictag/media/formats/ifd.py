"""TIFF's directories of tags, which EXIF blocks and most RAW files share."""

import io
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL.ExifTags import IFD, Base
from PIL.TiffTags import DOUBLE, FLOAT, LONG, LONG8, RATIONAL, SHORT, SIGNED_LONG, SIGNED_RATIONAL
from PIL.TiffTags import IFD as POINTER

_POINTER8 = 18
_NUMBERS = {
    SHORT: "H",
    LONG: "L",
    SIGNED_LONG: "l",
    POINTER: "L",
    LONG8: "Q",
    _POINTER8: "Q",
    FLOAT: "f",
    DOUBLE: "d",
}
_FRACTIONS = {RATIONAL: "LL", SIGNED_RATIONAL: "ll"}
# The bytes of one value, by the number of its type.
_WIDTHS = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), start=1)) | {16: 8, 17: 8, 18: 8, 129: 1}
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

    def integers(self, tag: int) -> list[int]:
        is_integer = self.types.get(tag) in (SHORT, LONG, SIGNED_LONG, POINTER, LONG8, _POINTER8)
        return list(map(int, self.numbers(tag))) if is_integer else []

    def integer(self, tag: int) -> int | None:
        return next(iter(self.integers(tag)), None)

    def spans(self) -> list[tuple[int, int]]:
        """Where each strip or tile starts and ends."""
        pairs = (zip(*map(self.integers, tags), strict=False) for tags in _PIECES)
        return [(start, start + length) for pieces in pairs for start, length in pieces]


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
    main = _directory(source, None)
    pointers = map(main.integer, (IFD.Exif, IFD.GPSInfo))
    return Exif(main, *(_directory(source, offset) if offset else Directory() for offset in pointers))


def images(stream: BinaryIO) -> Iterator[Directory]:
    """The directories of a TIFF's pages and of the images below them."""
    pending: list[int | None] = [None]
    for _ in range(_MAX_IMAGES):
        if pending:
            yield (tags := _directory(stream, pending.pop()))
            pending += filter(None, (tags.following, *tags.integers(Base.SubIFDs)))


def _directory(stream: BinaryIO, offset: int | None) -> Directory:
    """By default the first. Pillow's reader reports each odd tag through `warnings`, without the file's name."""
    left = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(16)
    if head[:2] not in (b"II", b"MM"):
        return Directory()
    # Olympus and Panasonic RAW files have a third and fourth byte of their own, and are plain TIFF otherwise.
    order, is_big = "<" if head[:2] == b"II" else ">", head[2:4] in (b"+\0", b"\0+")
    formats = ("Q", "HHQ8s", "Q") if is_big else ("H", "HHL4s", "L")
    count, entry, pointer = (struct.Struct(order + form) for form in formats)
    data, types, following = {}, {}, 0
    with suppress(OSError, ValueError, OverflowError, struct.error):
        stream.seek(pointer.unpack_from(head, pointer.size)[0] if offset is None else offset)
        length = entry.size * min(count.unpack(stream.read(count.size))[0], 0xFFFF)
        table = stream.read(length + pointer.size)
        for start in range(0, length, entry.size):
            tag, kind, number, value = entry.unpack_from(table, start)
            size = number * _WIDTHS.get(kind, 0)
            # All values together cannot be longer than the file.
            if tag not in data and 0 < size <= left:
                if size > len(value):
                    stream.seek(pointer.unpack(value)[0])
                    value = stream.read(size)
                    left -= len(value)
                if len(value) >= size:
                    data[tag], types[tag] = value[:size], kind
        (following,) = pointer.unpack_from(table, length)
    return Directory(data, types, order, following)
