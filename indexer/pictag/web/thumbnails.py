"""Pictures of indexed photos that any browser can show, whatever the photo's format."""

import io
import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PIL import Image

from pictag.media.read import UnreadablePhoto, open_picture
from pictag.people.listing import FaceRecord
from pictag.people.pictures import face_picture
from pictag.photo import StoredPhoto
from pictag.web.originals import FileUnavailable, original_path

# Bounds on (width, height). A row of the grid is about 220 CSS pixels high, which is 440 on a dense screen.
THUMBNAIL = (1320, 440)
PREVIEW = (2560, 2560)
MAX_CACHE_BYTES = 4 * 10**9
# Enough for a camera of 64 megapixels. Decoding at full size takes 16 bytes a pixel.
MAX_FULL_PIXELS = 65_000_000
_MAX_JPEG_SIDE = 65_500
FACE_SIDE = 192


class Thumbnails:
    """A cache of small pictures. A photo's id is a hash of its file, so an entry never goes stale."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "thumbnails"

    def get(self, photo: StoredPhoto) -> bytes:
        """As WebP. Raises `FileUnavailable`."""
        path = self._folder / photo.id[:2] / f"{photo.id}.webp"
        with suppress(OSError):
            if cached := path.read_bytes():
                return cached
        data = _encoded(_picture(photo, THUMBNAIL), "WEBP", quality=76, method=2)
        # A full or read-only disk costs speed, not the picture.
        with suppress(OSError):
            _write_whole(path, data)
        return data

    def trim(self, limit: int = MAX_CACHE_BYTES) -> None:
        """Delete the oldest entries beyond `limit` bytes."""
        entries = []
        for path in self._folder.glob(f"??/{'?' * 64}.webp"):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        for _, size, path in sorted(entries, reverse=True):
            limit -= size
            if limit < 0:
                with suppress(OSError):
                    path.unlink()


def preview(photo: StoredPhoto) -> bytes:
    """A JPEG that fills a screen. Raises `FileUnavailable`."""
    return _encoded(_picture(photo, PREVIEW), "JPEG", quality=88, subsampling="4:4:4")


def full_picture(photo: StoredPhoto) -> bytes:
    """A JPEG of every pixel, or halved until it is within `MAX_FULL_PIXELS`. Raises `FileUnavailable`."""
    width, height = photo.width, photo.height
    while width * height > MAX_FULL_PIXELS or max(width, height) > _MAX_JPEG_SIDE:
        width, height = max(1, width // 2), max(1, height // 2)
    return _encoded(_picture(photo, (width, height)), "JPEG", quality=90, subsampling="4:4:4")


def face_thumbnail(photo: StoredPhoto, face: FaceRecord) -> bytes:
    """A square JPEG. No copy is kept, so erasing faces leaves none behind. Raises `FileError`."""
    picture = face_picture(replace(face, path=original_path(photo, download=False)), FACE_SIDE)
    return _encoded(picture, "JPEG", quality=85)


def _picture(photo: StoredPhoto, bounds: tuple[int, int]) -> Image.Image:
    # Scrolling through a library must not fetch all of it from a cloud service.
    path = original_path(photo, download=False)
    scale = min(bounds[0] / photo.width, bounds[1] / photo.height, 1)
    try:
        picture = open_picture(path, round(scale * min(photo.width, photo.height)))
    except UnreadablePhoto as error:
        raise FileUnavailable(f"Cannot show {path}: {error}.") from error
    picture.thumbnail(bounds, Image.Resampling.LANCZOS)
    return picture


def _encoded(picture: Image.Image, kind: str, **options: object) -> bytes:
    # The picture is already upright and in sRGB, and must not carry the photo's comments along.
    picture.info.clear()
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def _write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(data)
    os.replace(draft.name, path)
