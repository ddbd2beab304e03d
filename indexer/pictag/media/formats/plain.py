"""WebP, GIF and BMP, which are decoded whole. An animation gives its first frame."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, WebPImagePlugin

from pictag.media.content import MAX_TEXT_BYTES, Content
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.limits import reserve
from pictag.media.formats.pixels import band_rows, reduce_bands, reduce_image, reducing_bytes
from pictag.media.formats.stored import Blocks, Stored, find_xmp

_FILES: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "WEBP": WebPImagePlugin.WebPImageFile,
    "GIF": GifImagePlugin.GifImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
}
# Bytes for each pixel. Pillow holds a WebP four times, as it treats each as an animation.
_COSTS = {"WEBP": 16, "GIF": 2, "BMP": 4}
# Above this many pixels a WebP goes to OpenCV, which is slow to import but holds it once.
_LARGE_WEBP = 16_000_000


def open_plain(kind: str, content: Content) -> Stored:
    with content.open() as stream:
        image = _FILES[kind](stream)
    if kind == "GIF":
        xmp = find_xmp(content.read(MAX_TEXT_BYTES))
    else:
        xmp = (image.info["xmp"],) if image.info.get("xmp") else ()
    blocks = Blocks(read_exif(image.info.get("exif")), xmp)
    return Stored(image.size, blocks.orientation, blocks, partial(_decode, kind, content))


def _decode(kind: str, content: Content, side: int) -> Image.Image:
    with content.open() as stream:
        image = _FILES[kind](stream)
        size, profile = image.size, image.info.get("icc_profile")
        pixels, needed = size[0] * size[1], content.size + reducing_bytes(size, side)
        if kind == "WEBP" and pixels > _LARGE_WEBP and not getattr(image, "is_animated", False):
            del image
            # Four for the picture, and for a lossless one four more inside libwebp.
            with reserve(8 * pixels + needed):
                return reduce_bands(_webp_bands(content), size, side, profile)
        with reserve(_COSTS[kind] * pixels + needed):
            return reduce_image(image, side, profile)


def _webp_bands(content: Content) -> Iterator[Image.Image]:
    import cv2

    pixels = cv2.imdecode(np.frombuffer(content.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise EOFError
    height, width, channels = pixels.shape
    for top in range(0, height, band_rows(width)):
        band = pixels[top : top + band_rows(width)]
        yield Image.frombytes("RGBA"[:channels], (width, len(band)), band.data, "raw", "BGRA"[:channels])
