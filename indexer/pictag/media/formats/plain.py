"""WebP, GIF and BMP, which are decoded whole. An animation gives its first frame."""

import io
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, WebPImagePlugin

from pictag.media.content import MAX_TEXT_BYTES, Content
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.pixels import band_rows, reduce_bands, reduce_image, reducing_bytes, reserve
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


def open_webp(content: Content) -> Stored:
    """Pillow is not asked for the header: it would read the whole file, and apply its own pixel limit."""
    chunks: dict[bytes, bytes] = {}
    spans = []
    with content.open() as stream:
        end = 8 + int.from_bytes(stream.read(12)[4:8], "little")
        while stream.tell() < end and len(head := stream.read(8)) == 8:
            kind, start, length = head[:4], stream.tell(), int.from_bytes(head[4:], "little")
            if kind in (b"VP8 ", b"VP8L", b"ALPH", b"ANMF"):
                spans.append((start, start + length))
            is_metadata = kind in (b"EXIF", b"XMP ", b"ICCP")
            chunks.setdefault(kind, stream.read(min(length, MAX_TEXT_BYTES if is_metadata else 10)))
            stream.seek(start + length + length % 2)
    if end > content.size:
        raise EOFError
    if canvas := chunks.get(b"VP8X"):
        size = 1 + int.from_bytes(canvas[4:7], "little"), 1 + int.from_bytes(canvas[7:10], "little")
    elif lossless := chunks.get(b"VP8L"):
        bits = int.from_bytes(lossless[1:5], "little")
        size = 1 + (bits & 0x3FFF), 1 + (bits >> 14 & 0x3FFF)
    else:
        width, height = struct.unpack("<6xHH", chunks[b"VP8 "])
        size = width & 0x3FFF, height & 0x3FFF
    blocks = Blocks(read_exif(chunks.get(b"EXIF")), (chunks[b"XMP "],) if chunks.get(b"XMP ") else ())
    decode = partial(_decode, "WEBP", content, size, chunks.get(b"ICCP"))
    return Stored(size, blocks.orientation, blocks, decode, partial(content.parts, spans))


def open_gif(content: Content) -> Stored:
    size = struct.unpack("<6xHH", content.read(10))
    blocks = Blocks(xmp=find_xmp(content.read(MAX_TEXT_BYTES)))
    decode = partial(_decode, "GIF", content, size, None)
    return Stored(size, blocks.orientation, blocks, decode, partial(_coded_gif, content))


def open_bmp(content: Content) -> Stored:
    with content.open() as stream:
        size = BmpImagePlugin.BmpImageFile(stream).size
    decode = partial(_decode, "BMP", content, size, None)
    return Stored(size, 1, Blocks(), decode, partial(content.parts, [(0, content.size)]))


def _coded_gif(content: Content) -> Iterator[bytes]:
    def with_palette(head: bytes, flags: int) -> bytes:
        return head + stream.read(6 << (flags & 7) if flags & 0x80 else 0)

    with content.open() as stream:
        # Metadata turns a GIF87a into a GIF89a, and the last byte is the pixels' shape.
        head = stream.read(13)
        yield with_palette(head[6:12], head[10])
        while (kind := stream.read(1)) in (b",", b"!"):
            head = stream.read(9 if kind == b"," else 1)
            if kind == b",":
                yield with_palette(head, head[8]) + stream.read(1)
            while length := int.from_bytes(stream.read(1)):
                # Of the extensions, only the one with transparency and delay belongs to the picture.
                if kind == b"," or head == b"\xf9":
                    yield stream.read(length)
                else:
                    stream.seek(length, io.SEEK_CUR)


def _decode(
    kind: str, content: Content, size: tuple[int, int], profile: bytes | None, side: int
) -> Image.Image:
    pixels, needed = size[0] * size[1], content.size + reducing_bytes(size, side)
    if kind == "WEBP" and pixels > _LARGE_WEBP:
        # Four for the picture, and for a lossless one four more inside libwebp.
        with reserve(8 * pixels + needed):
            return reduce_bands(_webp_bands(content), size, side, profile)
    with reserve(_COSTS[kind] * pixels + needed), content.open() as stream:
        return reduce_image(_FILES[kind](stream), side, profile)


def _webp_bands(content: Content) -> Iterator[Image.Image]:
    import cv2

    pixels = cv2.imdecode(np.frombuffer(content.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise EOFError
    height, width, channels = pixels.shape
    for top in range(0, height, band_rows(width)):
        band = pixels[top : top + band_rows(width)]
        yield Image.frombytes("RGBA"[:channels], (width, len(band)), band.data, "raw", "BGRA"[:channels])
