"""The boxes of HEIF, AVIF, CR3 and JPEG XL files, and what HEIF's decoders do not show of them."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import BinaryIO

from pictag.media.content import MAX_TEXT_BYTES, Content
from pictag.media.formats.previews import Box, has_same_shape

# A thumbnail is turned and mirrored by its own properties, and an editor may change the main image's alone.
_TRANSFORMS = (b"irot", b"imir")
# EXIF's orientation, by whether the picture is first mirrored left to right, and its quarter turns to the left.
_ORIENTATIONS = ((1, 8, 3, 6), (2, 5, 4, 7))
# A tile takes a box or two.
MAX_BOXES = 100_000


def boxes(stream: BinaryIO, position: int = 0) -> Iterator[tuple[bytes, int, int]]:
    """Each box's kind, where its data starts, and where it says that it ends. The stream is at the data."""
    size = stream.seek(0, io.SEEK_END)
    while position + 8 <= size:
        stream.seek(position)
        length, kind = int.from_bytes(stream.read(4)), stream.read(4)
        if length == 1:
            length = int.from_bytes(stream.read(8))
        start = stream.tell()
        position = position + length if position + length >= start else size
        yield kind, start, position


def media_spans(stream: BinaryIO) -> list[tuple[int, int]]:
    return [(start, end) for kind, start, end in islice(boxes(stream), MAX_BOXES) if kind == b"mdat"]


@dataclass(frozen=True)
class _Box:
    kind: bytes
    start: int = 0
    """Where its data begins in the file."""
    data: bytes = b""

    def children(self, skip: int = 0) -> Iterator["_Box"]:
        for kind, start, end in islice(boxes(io.BytesIO(self.data), skip), MAX_BOXES):
            yield _Box(kind, self.start + start, self.data[start:end])

    def child(self, kind: bytes, skip: int = 0) -> "_Box":
        """An empty box if there is none."""
        return next((box for box in self.children(skip) if box.kind == kind), _Box(kind))


@dataclass(frozen=True)
class Tile:
    item: int
    left: int
    top: int
    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class Grid:
    """An image as phones and cameras write it, before any turn. The last tiles may reach past its edges."""

    size: tuple[int, int]
    tile_size: tuple[int, int]
    tiles: list[Tile]
    configuration: bytes
    """What an HEVC decoder needs before the first tile."""

    def sample(self) -> tuple[Tile, Box] | None:
        """The whole tile with the most bytes, and its place. A blank sky would outlast many an edit."""
        (width, height), (across, down) = self.size, self.tile_size
        whole = [own for own in self.tiles if own.left + across <= width and own.top + down <= height]
        if not whole:
            return None
        own = max(whole, key=lambda tile: sum(end - start for start, end in tile.spans))
        return own, (
            own.left / width,
            own.top / height,
            (own.left + across) / width,
            (own.top + down) / height,
        )

    def only(self, tile: Tile) -> "Grid":
        return replace(self, size=self.tile_size, tiles=[replace(tile, left=0, top=0)])


class Items:
    """The images in a HEIF or AVIF file. What is missing or damaged there is simply not found."""

    def __init__(self, content: Content) -> None:
        self._content, self._meta = content, _Box(b"meta")
        with content.open() as stream:
            self.media = media_spans(stream)
            for kind, start, end in islice(boxes(stream), MAX_BOXES):
                if kind == b"meta":
                    self._meta = _Box(kind, start, stream.read(min(end - start, MAX_TEXT_BYTES)))
                    break
        self._pointer = self._meta.child(b"pitm", 4)
        self._properties = _properties(self._meta.child(b"iprp", 4))
        self._main = int.from_bytes(self._pointer.data[4:])

    def types(self) -> set[bytes]:
        """The four letters of each item's codec, or of its kind of metadata."""
        return {kind for _, _, kind in self._entries()}

    def orientation(self) -> int:
        """The main image's turns and mirrors as one of EXIF's values."""
        is_mirrored, turns = False, 0
        for kind, data in self._transforms(self._main):
            value = int.from_bytes(data[:1])
            if kind == b"irot":
                turns += value
            else:
                # Axis 0 exchanges top and bottom, which is a mirror and half a turn.
                is_mirrored, turns = not is_mirrored, 2 * (1 - value) - turns
        return _ORIENTATIONS[is_mirrored][turns % 4]

    def coded(self) -> Iterator[bytes]:
        """The main image with its transparency and its tiles. A sequence without one gives all its frames."""
        references = list(self._references())
        items = [self._main]
        items += [item for box, item, to in references if box.kind == b"auxl" and self._is_alpha(item, to)]
        # An image may be made of a grid, which is made of tiles.
        parts = items
        for _ in range(3):
            parts = [
                part for box, item, to in references if box.kind == b"dimg" and item in parts for part in to
            ]
            items = items + parts
        extents = self._extents()
        yield repr(self._size(self._main)).encode()
        yield from (box.data for box in self._properties.get(self._main, []) if box.kind == b"clap")
        yield from self._content.parts(
            [span for item in items for span in extents.get(item, [])] or self.media
        )

    def coded_space(self) -> tuple[int, int] | None:
        """The main image's primaries and transfer curve, as in ITU-T H.273."""
        for box in self._properties.get(self._main, []):
            if box.kind == b"colr" and box.data.startswith(b"nclx"):
                return int.from_bytes(box.data[4:6]), int.from_bytes(box.data[6:8])
        return None

    def thumbnail(self, side: int) -> int | None:
        """The item of one that covers `side`, and is shaped and turned as the main image is."""
        own = (item for box, item, to in self._references() if box.kind == b"thmb" and to == [self._main])
        return min((item for item in own if self._stands_in(item, side)), key=self._size, default=None)

    def grid(self) -> Grid | None:
        """The main image's tiles, if it is made of nothing else and is not cropped."""
        references = list(self._references())
        items = [
            tile for box, item, to in references if (box.kind, item) == (b"dimg", self._main) for tile in to
        ]
        is_grid = any((item, kind) == (self._main, b"grid") for _, item, kind in self._entries())
        has_alpha = any(box.kind == b"auxl" and self._is_alpha(item, to) for box, item, to in references)
        is_cropped = any(box.kind == b"clap" for box in self._properties.get(self._main, []))
        if not (is_grid and items) or has_alpha or is_cropped or not all(tile_size := self._size(items[0])):
            return None
        size, extents = self._size(self._main), self._extents()
        lefts, tops = (range(0, edge, step) for edge, step in zip(size, tile_size, strict=True))
        if len(lefts) * len(tops) != len(items):
            return None
        places = zip(items, product(tops, lefts), strict=True)
        tiles = [Tile(item, left, top, extents.get(item, [])) for item, (top, left) in places]
        configuration = next((box.data for box in self._properties[items[0]] if box.kind == b"hvcC"), b"")
        return Grid(size, tile_size, tiles, configuration)

    def with_main(self, data: bytes, item: int) -> bytes:
        """The file rewritten so that it decodes as this item."""
        edited = bytearray(data)
        start, length = self._pointer.start + 4, len(self._pointer.data) - 4
        edited[start : start + length] = item.to_bytes(length)
        # libheif would refuse a main image that is another one's thumbnail, or that is hidden, as tiles are.
        for box, own, _ in self._references():
            if own == item and box.kind == b"thmb":
                edited[box.start - 4 : box.start] = b"free"
        for box, own, _ in self._entries():
            if own == item:
                edited[box.start + 3] &= ~1
        return bytes(edited)

    def _entries(self) -> Iterator[tuple[_Box, int, bytes]]:
        """Each item's entry in the table of items, its number and its type."""
        table = self._meta.child(b"iinf", 4)
        for box in table.children(8 if table.data[:1] == b"\1" else 6):
            end = 8 if box.data[:1] == b"\3" else 6
            yield box, int.from_bytes(box.data[4:end]), box.data[end + 2 : end + 6]

    def _references(self) -> Iterator[tuple[_Box, int, list[int]]]:
        """Each reference's box, the item that makes it, and the items that it names."""
        table = self._meta.child(b"iref", 4)
        width = 4 if table.data[:1] == b"\1" else 2
        for box in table.children(4):
            targets = (box.data[start : start + width] for start in range(width + 2, len(box.data), width))
            yield box, int.from_bytes(box.data[:width]), list(map(int.from_bytes, targets))

    def _extents(self) -> dict[int, list[tuple[int, int]]]:
        """Where the data of each item starts and ends in the file."""
        data = self._meta.child(b"iloc", 4).data
        table, inline = io.BytesIO(data), self._meta.child(b"idat", 4).start

        def number(width: int) -> int:
            return int.from_bytes(table.read(width))

        version = number(4) >> 24
        (offset_bytes, length_bytes), (base_bytes, index_bytes) = divmod(number(1), 16), divmod(number(1), 16)
        id_bytes, extents = 4 if version == 2 else 2, dict[int, list[tuple[int, int]]]()
        number(id_bytes)
        while table.tell() < len(data):
            item, method, _, base = map(number, (id_bytes, 2 if version else 0, 2, base_bytes))
            base += inline if method & 15 == 1 else 0
            for _ in range(min(number(2), 1 + (len(data) - table.tell()) * bool(length_bytes))):
                _, offset, length = map(number, (index_bytes if version else 0, offset_bytes, length_bytes))
                end = base + offset + length if length else self._content.size
                extents.setdefault(item, []).append((base + offset, end))
        return extents

    def _is_alpha(self, item: int, targets: list[int]) -> bool:
        kinds = (box.data for box in self._properties.get(item, []) if box.kind == b"auxC")
        return self._main in targets and any(b"alpha" in kind or b"auxid:1" in kind for kind in kinds)

    def _stands_in(self, item: int, side: int) -> bool:
        same_view = self._transforms(item) == self._transforms(self._main)
        size = self._size(item)
        return same_view and has_same_shape(size, self._size(self._main)) and min(size) >= side

    def _size(self, item: int) -> tuple[int, int]:
        data = next((box.data for box in self._properties.get(item, []) if box.kind == b"ispe"), b"")
        return int.from_bytes(data[4:8]), int.from_bytes(data[8:12])

    def _transforms(self, item: int) -> list[tuple[bytes, bytes]]:
        found = ((box.kind, box.data) for box in self._properties.get(item, []) if box.kind in _TRANSFORMS)
        return [transform for transform in found if transform != (b"irot", b"\0")]


def _properties(container: _Box) -> dict[int, list[_Box]]:
    listed = dict(enumerate(container.child(b"ipco").children(), start=1))
    table = io.BytesIO(container.child(b"ipma").data)
    head = table.read(8).ljust(8, b"\0")
    id_bytes, index_bytes = 4 if head[0] else 2, 1 + (head[3] & 1)
    # The top bit of an index says that the property is essential.
    mask = (1 << 8 * index_bytes - 1) - 1
    properties = {}
    while item := table.read(id_bytes):
        indices = [
            int.from_bytes(table.read(index_bytes)) & mask for _ in range(int.from_bytes(table.read(1)))
        ]
        properties[int.from_bytes(item)] = [listed[index] for index in indices if index in listed]
    return properties
