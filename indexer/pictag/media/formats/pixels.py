"""Decoding within limits: the memory that threads share, and reducing an image band by band."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pictag.media.content import UnreadablePhoto
from pictag.media.formats.colour import to_srgb

# 8 MB in Pillow: small beside the memory limit, large beside the cost of a Python call.
BAND_PIXELS = 2_000_000
# Cameras that shift their sensor write up to 400 megapixels.
MAX_PIXELS = 500_000_000
# What the indexer's 1.2 GB leave beside the model, the interpreter and the files being held.
_SHARED_BYTES = 400_000_000
# Enough for 200 megapixels in a progressive JPEG, an interlaced PNG or a HEIC.
MAX_DECODE_BYTES = 2_000_000_000


def check_size(size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise UnreadablePhoto(
            f"{size[0]:,} × {size[1]:,} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    if min(size) < 1:
        raise UnreadablePhoto("the image has no pixels")


class MemoryBudget:
    """Makes large decodes take turns. One that needs more than the whole budget runs alone."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._changed = threading.Condition()
        # Held while waiting, so that small decodes cannot overtake a large one for ever.
        self._queue = threading.Lock()

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        if size > MAX_DECODE_BYTES:
            raise UnreadablePhoto(
                f"decoding it takes {size / 1e9:.1f} GB of memory, over the limit of "
                f"{MAX_DECODE_BYTES // 10**9} GB; save it as a baseline JPEG, a PNG or a TIFF"
            )
        share = min(size, self._total)
        with self._queue, self._changed:
            self._changed.wait_for(lambda: self._free >= share)
            self._free -= share
        try:
            yield
        finally:
            with self._changed:
                self._free += share
                self._changed.notify_all()


reserve = MemoryBudget(_SHARED_BYTES).reserve


def band_rows(width: int) -> int:
    return max(1, BAND_PIXELS // width)


def reduce_image(image: Image.Image, side: int, profile: bytes | None) -> Image.Image:
    """The image in sRGB, reduced by the largest whole factor that leaves its shorter edge at least `side`."""
    image.load()
    return reduce_bands(_bands_of(image), image.size, side, profile)


def reduce_levels(
    levels: NDArray[Any], white: float, mode: str, side: int, profile: bytes | None
) -> Image.Image:
    """As `reduce_image`, for samples (height, width, channels) of any type."""
    height, width, _ = levels.shape
    rows = band_rows(width)
    bands = (from_levels(levels[top : top + rows], white, mode) for top in range(0, height, rows))
    return reduce_bands(bands, (width, height), side, profile)


def from_levels(levels: NDArray[Any], white: float, mode: str) -> Image.Image:
    """Samples (height, width, channels) from 0 to `white` as an image of 8 bits. Further channels are dropped."""
    levels = levels[..., : len(mode)]
    if levels.dtype != np.uint8 or white != 255:
        levels = (np.nan_to_num(levels).clip(0, white).astype(np.float32) * (255 / white) + 0.5).astype(
            np.uint8
        )
    return Image.frombytes(mode, levels.shape[1::-1], levels.tobytes())


def reduce_bands(
    bands: Iterable[Image.Image], size: tuple[int, int], side: int, profile: bytes | None
) -> Image.Image:
    """As `reduce_image`, for an image that comes as bands of its full width, from the top."""
    factor = _factor(size, side)
    narrow, top = None, 0
    for band in map(_averageable, bands):
        if band.size == size:
            return to_srgb(band.reduce(factor), profile)
        # Across first, since a band's height need not be a multiple of the factor.
        reduced = band.reduce((factor, 1))
        narrow = narrow or Image.new(band.mode, (reduced.width, size[1]))
        narrow.paste(reduced, (0, top))
        top += band.height
    if narrow is None or top < size[1]:
        raise EOFError
    return to_srgb(narrow.reduce((1, factor)), profile)


def reducing_bytes(size: tuple[int, int], side: int) -> int:
    """About the memory that `reduce_bands` needs, with a few bands in the hands of the decoder."""
    pixels, factor = size[0] * size[1], _factor(size, side)
    return 4 * (pixels // factor + 2 * pixels // factor**2 + 4 * min(pixels, BAND_PIXELS))


def _factor(size: tuple[int, int], side: int) -> int:
    return max(1, min(size) // side)


def _bands_of(image: Image.Image) -> Iterator[Image.Image]:
    rows = band_rows(image.width)
    if rows >= image.height:
        yield image
        return
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _averageable(band: Image.Image) -> Image.Image:
    """In a mode whose pixels can be averaged: no palette, and white where it was transparent."""
    if band.mode.startswith("I"):
        return band.convert("F")
    if band.has_transparency_data:
        band = band.convert("RGBA")
        ground = Image.new("RGB", band.size, "white")
        ground.paste(band, mask=band)
        return ground
    if band.mode in ("RGB", "L", "CMYK", "F"):
        return band
    return band.convert("L" if band.mode == "1" else "RGB")
