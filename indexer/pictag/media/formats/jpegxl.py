"""JPEG XL. imagecodecs gives its pixels alone, so the header is read here. Its orientation counts, not EXIF's."""

import ctypes
import importlib
from contextlib import suppress
from functools import partial
from itertools import islice

import imagecodecs
from PIL import Image

from pictag.media.content import MAX_TEXT_BYTES, Content, Unsupported
from pictag.media.formats.boxes import MAX_BOXES, boxes
from pictag.media.formats.colour import from_coded_space
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.pixels import reduce_levels, reducing_bytes, reserve
from pictag.media.formats.stored import Blocks, Stored

_SIGNATURE = b"\xff\x0a"
_HEADER_BYTES = 1 << 14
# Bytes for each pixel while decoding, a quarter above the peak for a lossless picture of 16 bits.
_COST = 20
_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA, _SPOT_COLOUR, _BLACK, _FILTER_ARRAY = 0, 2, 4, 5
# JPEG XL's primaries and ITU-T H.273's for the same: sRGB, BT.2020 and Display P3.
_PRIMARIES = {1: 1, 9: 9, 11: 12}
_BT709, _LINEAR, _SRGB, _PQ, _HLG = 1, 8, 13, 16, 18


def open_jpegxl(content: Content) -> Stored:
    spans, metadata, is_whole = [], dict[bytes, bytes](), True
    with content.open() as stream:
        if stream.read(2) == _SIGNATURE:
            spans.append((0, content.size))
        for kind, start, end in () if spans else islice(boxes(stream), MAX_BOXES):
            is_compressed = kind == b"brob"
            kind = stream.read(4) if is_compressed else kind
            if kind in (b"jxlc", b"jxlp"):
                # A part of the codestream begins with its number.
                spans.append((start + 4 * (kind == b"jxlp"), end))
            elif kind in (b"Exif", b"xml ") and kind not in metadata:
                data = stream.read(max(0, min(end - stream.tell(), MAX_TEXT_BYTES)))
                try:
                    metadata[kind] = _inflate(data) if is_compressed else data
                except RuntimeError:
                    metadata[kind], is_whole = b"", False
    if not spans or spans[-1][1] > content.size:
        raise EOFError
    header = _Header(b"".join(content.parts((at, min(end, at + _HEADER_BYTES)) for at, end in spans[:4])))
    exif, xmp = metadata.get(b"Exif", b""), metadata.get(b"xml ")
    tags = read_exif(exif[4 + int.from_bytes(exif[:4]) :])
    blocks = Blocks(tags, (xmp,) if xmp else (), is_whole=is_whole)
    decode = partial(_decode, content, header)
    return Stored(header.size, header.orientation, blocks, decode, partial(content.parts, spans))


def _inflate(data: bytes) -> bytes:
    return bytes(imagecodecs.brotli_decode(data, out=MAX_TEXT_BYTES))


class _Header:
    """The first fields of a codestream, by annexes A and E of ISO/IEC 18181-1."""

    def __init__(self, data: bytes) -> None:
        self._bits, self._left = int.from_bytes(data[2:], "little"), 8 * len(data) - 16
        self.size = self._size()
        self.orientation, self.depth, self.channels = 1, 8, list[int]()
        self.space: tuple[int, int] | None = (1, _SRGB)
        """The decoded pixels' primaries and curve, or None where it takes a profile to say."""
        if self._read(1):
            return
        if self._read(1):
            self.orientation = 1 + self._read(3)
            self._skip_extras()
        self.depth, _ = self._depth(), self._read(1)
        self.channels = [self._channel() for _ in range(self._choice((0, 0), (1, 0), (2, 4), (1, 12)))]
        is_lossy = self._read(1)
        if not self._read(1):
            self.space = self._space(bool(is_lossy))

    def _read(self, width: int) -> int:
        if width > self._left:
            raise EOFError
        value, self._bits, self._left = self._bits & (1 << width) - 1, self._bits >> width, self._left - width
        return value

    def _choice(self, *codes: tuple[int, int]) -> int:
        """Two bits choose an offset, and how many bits are added to it."""
        offset, width = codes[self._read(2)]
        return offset + self._read(width)

    def _enum(self) -> int:
        return self._choice((0, 0), (1, 0), (2, 4), (18, 6))

    def _size(self) -> tuple[int, int]:
        def edge() -> int:
            return 8 * (1 + self._read(5)) if is_small else self._choice((1, 9), (1, 13), (1, 18), (1, 30))

        is_small = self._read(1)
        height, ratio = edge(), _RATIOS[self._read(3)]
        return height * ratio[0] // ratio[1] if ratio else edge(), height

    def _skip_extras(self) -> None:
        """The size to show it at, a preview's size, and an animation's pace."""
        if self._read(1):
            self._size()
        if self._read(1):
            in_eighths = self._read(1)
            edge = (
                ((16, 0), (32, 0), (1, 5), (33, 9))
                if in_eighths
                else ((1, 6), (65, 8), (321, 10), (1345, 12))
            )
            self._choice(*edge)
            if not self._read(3):
                self._choice(*edge)
        if self._read(1):
            for widths in ((0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32)):
                self._read(widths[self._read(2)])
            self._read(1)

    def _depth(self) -> int:
        if not self._read(1):
            return self._choice((8, 0), (10, 0), (12, 0), (1, 6))
        depth, _exponent = self._choice((32, 0), (16, 0), (24, 0), (1, 6)), self._read(4)
        return depth

    def _channel(self) -> int:
        """The kind of a channel beside the colours."""
        if self._read(1):
            return _ALPHA
        kind, _depth, _shift = self._enum(), self._depth(), self._choice((0, 0), (3, 0), (4, 0), (1, 3))
        self._read(
            8 * self._choice((0, 0), (0, 4), (16, 5), (48, 10)) + {_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0)
        )
        if kind == _FILTER_ARRAY:
            self._choice((1, 0), (0, 2), (3, 4), (19, 8))
        return kind

    def _space(self, is_lossy: bool) -> tuple[int, int] | None:
        has_profile, model = self._read(1), self._enum()
        if has_profile:
            # libjxl decodes a lossy picture with a profile into linear sRGB.
            return (1, _LINEAR) if is_lossy else None
        is_daylight = model in (0, 1) and self._enum() == 1
        primaries = is_daylight and _PRIMARIES.get(1 if model else self._enum())
        curve = primaries and not self._read(1) and self._enum()
        return (primaries, curve) if primaries and curve in (_BT709, _LINEAR, _SRGB, _PQ, _HLG) else None


def _decode(content: Content, header: _Header, side: int) -> Image.Image:
    (width, height), channels = header.size, header.channels
    if _BLACK in channels:
        raise Unsupported("a JPEG XL in CMYK")
    cost = _COST + 6 * len(channels) + 6 * (header.depth > 16)
    with reserve(content.size + cost * width * height + reducing_bytes(header.size, side)):
        data = content.read()
        levels = imagecodecs.jpegxl_decode(data, index=0, keeporientation=True, numthreads=1)
        if levels.shape[:2] != (height, width):
            # Grey with further channels comes in planes.
            levels = levels[0]
        levels = levels.reshape(height, width, -1)
        mode = "RGB" if levels.shape[2] - len(channels) >= 3 else "L"
        mode += "A" if channels[:1] == [_ALPHA] and levels.shape[2] > len(mode) else ""
        white = 1 if levels.dtype.kind == "f" else 2**header.depth - 1
        picture = reduce_levels(levels, white, mode, side, None if header.space else _profile(data))
    return from_coded_space(picture, *header.space) if header.space else picture


def _profile(data: bytes) -> bytes | None:
    """The decoded pixels' ICC profile, from libjxl's C interface. None if this build does not export it."""
    colour_event, of_pixels = 0x100, 1
    with suppress(OSError, AttributeError):
        library = ctypes.CDLL(importlib.import_module("imagecodecs._jpegxl").__file__)
        library.JxlDecoderCreate.restype = ctypes.c_void_p
        decoder, size = ctypes.c_void_p(library.JxlDecoderCreate(None)), ctypes.c_size_t()
        try:
            library.JxlDecoderSubscribeEvents(decoder, colour_event)
            library.JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
            if library.JxlDecoderProcessInput(decoder) == colour_event:
                library.JxlDecoderGetICCProfileSize(decoder, of_pixels, ctypes.byref(size))
                profile = ctypes.create_string_buffer(size.value)
                library.JxlDecoderGetColorAsICCProfile(decoder, of_pixels, profile, size)
                return profile.raw
        finally:
            library.JxlDecoderDestroy(decoder)
    return None
