"""Camera RAW files, by the camera's own preview where that is large enough."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import rawpy
from PIL import Image

from pictag.media.content import Content, Unsupported
from pictag.media.formats.boxes import media_spans
from pictag.media.formats.ifd import Directory, Exif, images, read_exif
from pictag.media.formats.jpeg import bare_image, preview_blocks
from pictag.media.formats.pixels import reduce_image, reducing_bytes, reserve
from pictag.media.formats.stored import Blocks, Stored, find_xmp
from pictag.media.formats.tiff import coded_image, is_sensor_data, tiff_blocks

# LibRaw's flip as an EXIF orientation.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
# Formats that are no TIFF keep their metadata before the pixels.
_HEAD_BYTES = 1 << 20
# Bytes for each pixel: the sensor's data, LibRaw's four channels of 16 bits, and the result.
_DEVELOPING_COST = 14
_PANASONIC_DATA = 280


def open_raw(content: Content) -> Stored:
    if _is_cut_off(content):
        raise EOFError
    try:
        with _open(content) as raw:
            sizes = raw.sizes
    except rawpy.LibRawFileUnsupportedError as error:
        raise Unsupported("a RAW file of a camera that LibRaw does not know") from error
    except rawpy.LibRawError as error:
        raise EOFError from error
    crop = getattr(sizes, "crop_width", 0), getattr(sizes, "crop_height", 0)
    size = crop if all(crop) else (sizes.width, sizes.height)
    decode, coded = partial(_decode, content, size), partial(_coded, content, size)
    return Stored(size, _ORIENTATIONS[sizes.flip & 7], _blocks(content), decode, coded)


def _coded(content: Content, size: tuple[int, int]) -> Iterator[bytes]:
    """The sensor's data alone, since Lightroom rewrites the previews in a DNG."""
    head = content.read(108)
    with content.open() as stream:
        first, *others = images(stream)
        media = media_spans(stream) if head[4:8] == b"ftyp" else []
    sensor = max(first, *others, first, key=lambda tags: (is_sensor_data(tags), _length(tags)))
    if media:
        yield from content.parts(media)
    elif head.startswith(b"FUJIFILM"):
        start, length = struct.unpack_from(">II", head, 100)
        yield from content.parts([(start, start + length)])
    elif head.startswith(b"IIU") and (start := first.integer(_PANASONIC_DATA)):
        yield from content.parts([(start, content.size)])
    elif is_sensor_data(sensor) or 2 * _length(sensor) > content.size:
        yield from coded_image(content, sensor)
    else:
        # Only LibRaw knows where the rarer formats keep it.
        try:
            with reserve(2 * content.size + 8 * size[0] * size[1]), _open(content) as raw:
                yield from (row.tobytes() for row in raw.raw_image)
        except rawpy.LibRawError:
            yield from content.parts([(0, content.size)])


def _length(tags: Directory) -> int:
    return sum(end - start for start, end in tags.spans())


def _open(content: Content) -> rawpy.RawPy:
    with content.open() as stream:
        return rawpy.imread(stream)


def _is_cut_off(content: Content) -> bool:
    """The preview comes first and would still decode, but the owner should hear of a ruined original."""
    head = content.read(8)
    with content.open() as stream:
        spans = media_spans(stream) if head[4:] == b"ftyp" else []
        # Only plain TIFF: Olympus and Panasonic give these tags meanings of their own.
        if head[:4] in (b"II*\0", b"MM\0*"):
            spans = [span for tags in images(stream) for span in tags.spans()]
    return any(end > content.size for _, end in spans)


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
        with suppress(rawpy.LibRawError, OSError, SyntaxError, EOFError, ValueError):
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
        if isinstance(error, rawpy.LibRawFileUnsupportedError | rawpy.NotSupportedError):
            raise Unsupported("a RAW file with no preview and a compression that LibRaw lacks") from error
        raise EOFError from error


def _preview(raw: rawpy.RawPy, size: tuple[int, int], side: int) -> Image.Image | None:
    found = raw.extract_thumb()
    image: Image.Image
    if isinstance(found.data, bytes):
        image = bare_image(found.data)
        image.draft(None, (side, side))
    else:
        image = Image.fromarray(found.data.squeeze())
    if (image.width - image.height) * (size[0] - size[1]) < 0:
        # The camera has turned it already, and does not say which way.
        return None
    return reduce_image(image, side, image.info.get("icc_profile"))
