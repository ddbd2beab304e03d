"""Reading a photo once: its digest, size and metadata, and its picture on demand."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from pictag.media.content import Content, cause, open_regular
from pictag.media.errors import NotAPhoto, UnreadablePhoto
from pictag.media.files import PHOTO_EXTENSIONS, PhotoFile, extension
from pictag.media.formats.choice import HEAD_BYTES, reader_for
from pictag.media.formats.limits import MAX_PIXELS, check_size
from pictag.media.formats.stored import Stored
from pictag.media.metadata import Metadata
from pictag.media.sources.merge import read_metadata
from pictag.media.sources.pages import is_icon

__all__ = ["Metadata", "NotAPhoto", "OpenPhoto", "UnreadablePhoto", "open_picture", "read_photo"]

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
class OpenPhoto:
    digest: str
    """SHA-256 of the whole file."""
    width: int
    height: int
    """Those of the main image, after orientation."""
    metadata: Metadata
    warnings: tuple[str, ...]
    """Which metadata could not be read, and why."""
    _stored: Stored = field(repr=False, compare=False)

    def picture(self, side: int, *, quick: bool = False) -> Image.Image:
        """Upright and in sRGB, with a shorter edge of `side` to twice that, or the photo's if that is less.

        `quick` lets a HEIC's thumbnail stand in: the same view, far quicker, but coarser.
        Raises UnreadablePhoto.
        """
        return _picture(self._stored, side, quick)

    @property
    def orientation(self) -> int:
        """How the stored picture is turned to stand upright: 1 to 8, as in EXIF."""
        return self._stored.orientation

    def pixel_digest(self) -> str:
        """32 hex digits that no edit of the metadata, orientation or colour profile changes.

        They are of the coded picture, so they depend on no decoder. Raises UnreadablePhoto.
        """
        digest = hashlib.sha256()
        with _reasons():
            for part in self._stored.coded():
                digest.update(part)
        return digest.hexdigest()[:32]


def read_photo(file: PhotoFile) -> OpenPhoto:
    """Raises UnreadablePhoto, or NotAPhoto for a file to pass over. Decodes no pixels."""
    content, stored = _open(file.path)
    width, height = stored.size[::-1] if stored.orientation > 4 and not stored.is_turned else stored.size
    if is_icon(file, (width, height)):
        raise NotAPhoto("an icon of a saved page")
    with _reasons():
        digest = content.digest()
    return OpenPhoto(digest, width, height, *read_metadata(file, stored.blocks), stored)


def open_picture(path: str | Path, side: int, *, quick: bool = False) -> Image.Image:
    """The same as `OpenPhoto.picture`, without the digest and the metadata."""
    return _picture(_open(os.fspath(path))[1], side, quick)


def _open(path: str) -> tuple[Content, Stored]:
    refusal = UnreadablePhoto if extension(path) in PHOTO_EXTENSIONS else NotAPhoto
    try:
        file = open_regular(path)
    except OSError as error:
        raise refusal(cause(error)) from error
    with _reasons():
        with file:
            head = file.read(HEAD_BYTES)
            reader = reader_for(head)
            if reader is None:
                raise refusal("not an image in a known format" if head else "the file is empty")
            content = Content(path, file)
        stored = reader(content)
        check_size(stored.size)
    return content, stored


def _picture(stored: Stored, side: int, quick: bool) -> Image.Image:
    side = max(1, side)
    with _reasons():
        picture = (stored.thumbnail(side) if quick else None) or stored.decode(side)
    turn = None if stored.is_turned else _UPRIGHT.get(stored.orientation)
    return picture if turn is None else picture.transpose(turn)


@contextmanager
def _reasons() -> Iterator[None]:
    """Decoders fail on a damaged file with errors of every type, and none of them may end a run."""
    try:
        yield
    except UnreadablePhoto:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto(f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise UnreadablePhoto("there is not enough memory to decode it") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise UnreadablePhoto(cause(error)) from error
        detail = " ".join(str(error).split()) if isinstance(error, OSError | SyntaxError | ValueError) else ""
        raise UnreadablePhoto(f"the image is cut off or damaged{f' ({detail})' if detail else ''}") from error
