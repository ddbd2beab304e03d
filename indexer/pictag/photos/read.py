"""Reading a photo once: its digest, size and metadata, and its picture on demand."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from pictag.photos.errors import NotAPhoto, UnreadablePhoto
from pictag.photos.files import PHOTO_EXTENSIONS, PhotoFile, extension
from pictag.photos.metadata import Metadata

__all__ = ["Metadata", "NotAPhoto", "OpenPhoto", "UnreadablePhoto", "open_picture", "read_photo"]


@dataclass(frozen=True)
class OpenPhoto:
    digest: str
    width: int
    height: int
    metadata: Metadata
    warnings: tuple[str, ...]
    _content: bytes

    def picture(self, side: int) -> Image.Image:
        try:
            image = Image.open(io.BytesIO(self._content))
            image.draft("RGB", (side, side))
            return ImageOps.exif_transpose(image).convert("RGB")
        except OSError as error:
            raise UnreadablePhoto(str(error)) from error


def read_photo(file: PhotoFile) -> OpenPhoto:
    try:
        content = Path(file.path).read_bytes()
        image = Image.open(io.BytesIO(content))
    except OSError as error:
        raise (UnreadablePhoto if extension(file.path) in PHOTO_EXTENSIONS else NotAPhoto)(
            str(error)
        ) from error
    width, height = image.size[::-1] if image.getexif().get(274, 1) > 4 else image.size
    return OpenPhoto(hashlib.sha256(content).hexdigest(), width, height, Metadata(), (), content)


def open_picture(path: str | Path, side: int) -> Image.Image:
    return read_photo(PhotoFile(str(path), "")).picture(side)
