"""Reducing an image band by band, so that no second copy of it is ever made."""

from collections.abc import Iterable, Iterator

from PIL import Image

from pictag.media.formats.colour import to_srgb

# 8 MB in Pillow: small beside the memory limit, large beside the cost of a Python call.
BAND_PIXELS = 2_000_000


def band_rows(width: int) -> int:
    return max(1, BAND_PIXELS // width)


def reduce_image(image: Image.Image, side: int, profile: bytes | None) -> Image.Image:
    """The image in sRGB, reduced by the largest whole factor that leaves its shorter edge at least `side`."""
    image.load()
    return reduce_bands(_bands_of(image), image.size, side, profile)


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
