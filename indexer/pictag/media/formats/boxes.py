"""The boxes of a HEIF or AVIF file that the decoders do not show: items' properties, and thumbnails."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

# A thumbnail is turned and mirrored by its own properties, and an editor may change the main image's alone.
_TRANSFORMS = (b"irot", b"imir")


@dataclass(frozen=True)
class _Box:
    kind: bytes
    start: int
    """Where its data begins in the file."""
    data: bytes
    end: int = 0
    """Where it says that it ends."""

    def children(self, skip: int = 0) -> Iterator["_Box"]:
        position = skip
        while position + 8 <= len(self.data):
            length, head = int.from_bytes(self.data[position : position + 4]), 8
            if length == 1:
                length, head = int.from_bytes(self.data[position + 8 : position + 16]), 16
            end = position + length if length >= head else len(self.data)
            kind = self.data[position + 4 : position + 8]
            yield _Box(kind, self.start + position + head, self.data[position + head : end], self.start + end)
            position = end

    def child(self, kind: bytes, skip: int = 0) -> "_Box":
        """An empty box if there is none."""
        return next((box for box in self.children(skip) if box.kind == kind), _Box(kind, 0, b""))


def media_end(head: bytes) -> int:
    """The length that a file with these first bytes must have, as far as they tell."""
    return _Box(b"", 0, head).child(b"mdat").end


class Items:
    """The images in a file, from its first bytes. What is missing or damaged there is simply not found."""

    def __init__(self, head: bytes) -> None:
        meta = _Box(b"", 0, head).child(b"meta")
        self._pointer = meta.child(b"pitm", 4)
        self._references = meta.child(b"iref", 4)
        self._properties = _properties(meta.child(b"iprp", 4))
        self._main = int.from_bytes(self._pointer.data[4:])

    def coded_space(self) -> tuple[int, int] | None:
        """The main image's primaries and transfer curve, as in ITU-T H.273."""
        for box in self._properties.get(self._main, []):
            if box.kind == b"colr" and box.data.startswith(b"nclx"):
                return int.from_bytes(box.data[4:6]), int.from_bytes(box.data[6:8])
        return None

    def with_thumbnail_as_main(self, data: bytes, side: int) -> bytes | None:
        """The file rewritten to decode as its thumbnail, if that covers `side` and shows the same view."""
        id_bytes = 4 if self._references.data[:1] == b"\1" else 2
        for box in self._references.children(4):
            item, target = int.from_bytes(box.data[:id_bytes]), int.from_bytes(box.data[id_bytes + 2 :])
            if box.kind == b"thmb" and target == self._main and self._stands_in(item, side):
                edited = bytearray(data)
                start, length = self._pointer.start + 4, len(self._pointer.data) - 4
                edited[start : start + length] = item.to_bytes(length)
                # libheif would refuse a main image that is another one's thumbnail.
                edited[box.start - 4 : box.start] = b"free"
                return bytes(edited)
        return None

    def _stands_in(self, item: int, side: int) -> bool:
        (width, height), (main_width, main_height) = self._size(item), self._size(self._main)
        same_shape = abs(width * main_height - height * main_width) <= max(main_width, main_height)
        is_cropped = any(box.kind == b"clap" for box in self._properties.get(self._main, []))
        same_view = same_shape and not is_cropped and self._transforms(item) == self._transforms(self._main)
        return same_view and min(width, height) >= side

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
