"""What every format's reader returns."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PIL import Image

from pictag.media.formats.ifd import Exif

if TYPE_CHECKING:
    from pictag.media.formats.video import Video

Frame = tuple[float, Image.Image]
"""A video's picture, with its time in seconds."""

_XMP_ORIENTATION = re.compile(rb"""tiff:Orientation(?:=["']|>)([1-8])""")
_XMP_START, _XMP_END = b"<x:xmpmeta", b"</x:xmpmeta>"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Blocks:
    """A file's metadata, not yet interpreted."""

    exif: Exif = field(default_factory=Exif)
    xmp: tuple[bytes, ...] = ()
    iptc: bytes = b""
    """IPTC records, bare or inside Photoshop's resources."""
    text: Mapping[str, bytes] = field(default_factory=dict)
    """PNG's text chunks, by their names in lower case."""
    is_whole: bool = True
    """False if a block that may hold keywords was too large or too damaged to get at."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """A video's, by their names in lower case."""

    @property
    def orientation(self) -> int:
        """1 to 8, as in EXIF."""
        found = self.exif.orientation
        if found is None and self.xmp and (match := _XMP_ORIENTATION.search(self.xmp[0])):
            found = int(match[1])
        return found if found is not None and 1 <= found <= 8 else 1


@dataclass(frozen=True)
class Stored:
    """An image as its file stores it."""

    size: tuple[int, int]
    """Before orientation."""
    orientation: int
    blocks: Blocks
    decode: Callable[[int], Image.Image]
    """Gives the picture in sRGB, before orientation, reduced towards a shorter edge of this length."""
    coded: Callable[[], Iterable[bytes]]
    """The bytes that make the picture, without any that an editor of metadata may change or move."""
    preview: Callable[[int], Image.Image | None] = lambda side: None
    """What `decode` gives, by a quicker way if the file has one: mostly a smaller picture that is not stale."""
    is_turned: bool = False
    """Whether the decoder applies the orientation, so that `size` and the pictures are upright already."""
    video: "Video | None" = None


def upright(picture: Image.Image, orientation: int) -> Image.Image:
    return picture.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else picture


def as_stored(picture: Image.Image, orientation: int) -> Image.Image:
    """Undoes `upright`. Every orientation but the two quarter turns is its own inverse."""
    return upright(picture, {6: 8, 8: 6}.get(orientation, orientation))


def find_xmp(data: bytes) -> tuple[bytes, ...]:
    """The first packet in these bytes. XMP is made to be found so, in formats that give it no other index."""
    start = data.find(_XMP_START)
    end = data.find(_XMP_END, start) if start >= 0 else -1
    return (data[start : end + len(_XMP_END)],) if end >= 0 else ()
