"""Camera RAW files, by the camera's own preview where that is large enough."""

import io
from contextlib import suppress
from functools import partial

import rawpy
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from pictag.media.content import Content
from pictag.media.errors import UnreadablePhoto
from pictag.media.formats.boxes import media_end
from pictag.media.formats.ifd import Exif, pixels_end, read_exif
from pictag.media.formats.jpeg import preview_blocks
from pictag.media.formats.limits import reserve
from pictag.media.formats.pixels import reduce_image, reducing_bytes
from pictag.media.formats.stored import Blocks, Stored, find_xmp
from pictag.media.formats.tiff import tiff_blocks

# LibRaw's flip as an EXIF orientation.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
# Formats that are no TIFF keep their metadata before the pixels.
_HEAD_BYTES = 1 << 20
# Bytes for each pixel: the sensor's data, LibRaw's four channels of 16 bits, and the result.
_DEVELOPING_COST = 14


class NotRaw(UnreadablePhoto):
    """LibRaw does not know the file."""


def open_raw(content: Content) -> Stored:
    try:
        with _open(content) as raw:
            sizes = raw.sizes
    except rawpy.LibRawFileUnsupportedError as error:
        raise NotRaw("a RAW file of a camera that LibRaw does not know, or a damaged one") from error
    except rawpy.LibRawError as error:
        raise EOFError from error
    if _is_cut_off(content):
        raise EOFError
    crop = getattr(sizes, "crop_width", 0), getattr(sizes, "crop_height", 0)
    size = crop if all(crop) else (sizes.width, sizes.height)
    return Stored(size, _ORIENTATIONS[sizes.flip & 7], _blocks(content), partial(_decode, content, size))


def _open(content: Content) -> rawpy.RawPy:
    with content.open() as stream:
        return rawpy.imread(stream)


def _is_cut_off(content: Content) -> bool:
    """The preview comes first and would still decode, but the owner should hear of a ruined original."""
    head = content.read(_HEAD_BYTES)
    with content.open() as stream:
        if head[4:8] == b"ftyp":
            return media_end(head) > content.size
        # Only plain TIFF: Olympus and Panasonic give these tags meanings of their own.
        return head[:4] in (b"II*\0", b"MM\0*") and pixels_end(stream) > content.size


def _blocks(content: Content) -> Blocks:
    with content.open() as stream:
        exif = read_exif(stream)
    return tiff_blocks(exif) if exif.main.data else _head_blocks(content.read(_HEAD_BYTES))


def _head_blocks(head: bytes) -> Blocks:
    if head[4:12] == b"ftypcrx ":
        # Canon's CR3 keeps each directory as a TIFF of its own, in a box.
        main, photo, gps = (read_exif(head.partition(box)[2]).main for box in (b"CMT1", b"CMT2", b"CMT4"))
        return Blocks(Exif(main, photo, gps), find_xmp(head))
    if head.startswith(b"FUJIFILM"):
        # Fujifilm's are those of the preview, whose offset stands at byte 84.
        return preview_blocks(head[int.from_bytes(head[84:88]) :])
    if head.startswith(b"\0MRM"):
        return Blocks(read_exif(head.partition(b"\0TTW")[2][4:]))
    return Blocks()


def _decode(content: Content, size: tuple[int, int], side: int) -> Image.Image:
    with reserve(2 * content.size + reducing_bytes(size, side)), _open(content) as raw:
        preview = None
        with suppress(rawpy.LibRawError, OSError, SyntaxError):
            preview = _preview(raw, size, side)
    if preview and min(preview.size) >= min(side, *size):
        return preview
    is_half_enough = min(size) // 2 >= side
    try:
        with reserve(content.size + _DEVELOPING_COST * size[0] * size[1]), _open(content) as raw:
            pixels = raw.postprocess(half_size=is_half_enough, use_camera_wb=True, user_flip=0)
            return reduce_image(Image.fromarray(pixels.squeeze()), side, None)
    except rawpy.LibRawError as error:
        if preview:
            # LibRaw cannot unpack every camera's compression, and a small picture is better than none.
            return preview
        raise EOFError from error


def _preview(raw: rawpy.RawPy, size: tuple[int, int], side: int) -> Image.Image | None:
    found = raw.extract_thumb()
    image: Image.Image
    if isinstance(found.data, bytes):
        image = JpegImageFile(io.BytesIO(found.data))
        image.draft(None, (side, side))
    else:
        image = Image.fromarray(found.data.squeeze())
    if (image.width - image.height) * (size[0] - size[1]) < 0:
        # The camera has turned it already, and does not say which way.
        return None
    return reduce_image(image, side, image.info.get("icc_profile"))
