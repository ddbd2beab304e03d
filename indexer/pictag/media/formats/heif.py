"""HEIC and AVIF. Their own turns and mirrors count; the EXIF orientation in them is only a note."""

import io
from collections.abc import Mapping
from functools import partial
from typing import Any, cast

import pillow_heif
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from pictag.media.content import Content, Unsupported
from pictag.media.formats.boxes import Items
from pictag.media.formats.colour import from_coded_space
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.pixels import band_rows, reduce_bands, reduce_image, reducing_bytes, reserve
from pictag.media.formats.previews import shows
from pictag.media.formats.stored import Blocks, Stored, as_stored, upright

# Bytes for each pixel while decoding, from the peaks for an iPhone's HEIC and for a 10-bit AVIF.
_HEIC_COST, _AVIF_COST = 6, 14
# The main image of a larger one would not fit into the memory limit, so its preview has to do.
_LARGE_HEIC = 100_000_000
_TILE_SIDE = 64
_OTHER_CODECS = {
    b"jpeg": "JPEG",
    b"j2k1": "JPEG 2000",
    b"vvc1": "VVC",
    b"avc1": "AVC",
    b"unci": "plain pixels",
}


def open_heic(content: Content) -> Stored:
    items = Items(content)
    if any(end > content.size for _, end in items.media):
        # libheif would leave the missing tiles blank.
        raise EOFError
    types = items.types()
    if b"hvc1" not in types and (others := [name for kind, name in _OTHER_CODECS.items() if kind in types]):
        raise Unsupported(f"a HEIF file with {others[0]} inside")
    if not types and content.read(12)[8:] in (b"msf1", b"hevc", b"hevx"):
        raise Unsupported("a HEIF sequence without a still picture")
    image = _main_image(content.read())
    profile = cast(bytes | None, image.info.get("icc_profile"))
    decode = partial(_decode_heic, content, items, image.size, profile)
    preview = partial(_preview, content, items, profile)
    blocks = _blocks(image.info)
    return Stored(image.size, items.orientation(), blocks, decode, items.coded, preview, is_turned=True)


def open_avif(content: Content) -> Stored:
    with content.open() as stream:
        image = AvifImageFile(stream)
    blocks, items = _blocks(image.info), Items(content)
    # Pillow has put the container's turn in the place of the EXIF orientation.
    return Stored(
        image.size, blocks.exif.orientation or 1, blocks, partial(_decode_avif, content, items), items.coded
    )


def _blocks(info: Mapping[Any, Any]) -> Blocks:
    return Blocks(read_exif(info.get("exif")), (info["xmp"],) if info.get("xmp") else ())


def _main_image(data: bytes) -> pillow_heif.HeifImage:
    file = pillow_heif.open_heif(io.BytesIO(data), remove_stride=False)
    return file[file.primary_index]


def _decode_heic(
    content: Content, items: Items, size: tuple[int, int], profile: bytes | None, side: int
) -> Image.Image:
    if size[0] * size[1] > _LARGE_HEIC and (preview := _preview(content, items, profile, side)):
        return preview
    return _in_srgb(_reduce_heic(content.read(), side, profile), items, profile)


def _preview(content: Content, items: Items, profile: bytes | None, side: int) -> Image.Image | None:
    """The thumbnail, or else the reduced tiles, if it agrees with one tile.

    libheif decodes one side of that comparison and FFmpeg the other. FFmpeg is quicker, but does not see what the
    container says of the colours.
    """
    from pictag.media.formats.hevc_tiles import reduce_tiles  # FFmpeg's libraries take 30 MB.

    if not ((grid := items.grid()) and (sample := grid.sample())):
        return None
    (tile, box), data, orientation = sample, content.read(), items.orientation()

    def checked(picture: Image.Image | None, part: Image.Image | None) -> Image.Image | None:
        if not (picture and part and shows(picture, part, box)):
            return None
        return _in_srgb(upright(reduce_image(picture, side, profile), orientation), items, profile)

    if (item := items.thumbnail(side)) and (thumbnail := _item(items, data, item, side)):
        part = reduce_tiles(content, grid.only(tile), _TILE_SIDE)
        # libheif turns a thumbnail, and not a tile.
        if picture := checked(as_stored(thumbnail, orientation), part):
            return picture
    return checked(reduce_tiles(content, grid, side), _item(items, data, tile.item, _TILE_SIDE))


def _item(items: Items, data: bytes, item: int, side: int) -> Image.Image | None:
    try:
        return _reduce_heic(items.with_main(data, item), side, None)
    except (ValueError, RuntimeError, EOFError):
        # A thumbnail may be in another codec, such as JPEG.
        return None


def _reduce_heic(data: bytes, side: int, profile: bytes | None) -> Image.Image:
    image = _main_image(data)
    with reserve(_HEIC_COST * image.size[0] * image.size[1] + reducing_bytes(image.size, side)):
        pixels, stride, (width, height), mode = memoryview(image.data), image.stride, image.size, image.mode
        rows = band_rows(width)
        bands = (
            Image.frombytes(
                mode, (width, min(rows, height - top)), pixels[top * stride :], "raw", mode, stride
            )
            for top in range(0, height, rows)
        )
        return reduce_bands(bands, (width, height), side, profile)


def _decode_avif(content: Content, items: Items, side: int) -> Image.Image:
    with content.open() as stream:
        image = AvifImageFile(stream)
        profile = image.info.get("icc_profile")
        with reserve(_AVIF_COST * image.width * image.height + reducing_bytes(image.size, side)):
            picture = reduce_image(image, side, profile)
            del image
    return _in_srgb(picture, items, profile)


def _in_srgb(picture: Image.Image, items: Items, profile: bytes | None) -> Image.Image:
    space = None if profile else items.coded_space()
    return from_coded_space(picture, *space) if space else picture
