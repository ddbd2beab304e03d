"""PNG, with its text wherever it stands in the file, and decoded in bands when it is large."""

import io
import struct
import zlib
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from pictag.media.content import MAX_TEXT_BYTES, Content
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.pixels import (
    BAND_PIXELS,
    band_rows,
    reduce_bands,
    reduce_image,
    reducing_bytes,
    reserve,
)
from pictag.media.formats.stored import Blocks, Stored

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_KEPT = (b"IHDR", b"PLTE", b"tRNS", b"iCCP", b"eXIf")
# The colour types without a palette. With one, Pillow needs only a byte for each pixel.
_MODES = {0: "L", 2: "RGB", 4: "LA", 6: "RGBA"}
_READ_BYTES = 1 << 20


def open_png(content: Content) -> Stored:
    kept: dict[bytes, bytes] = {}
    texts: dict[str, bytes] = {}
    room, is_whole = MAX_TEXT_BYTES, True
    with content.open() as stream:
        for kind, length in _chunks(stream):
            if kind in _KEPT and length <= MAX_TEXT_BYTES:
                kept.setdefault(kind, stream.read(length))
            elif kind in _TEXTS:
                try:
                    name, text = _text(kind, stream.read(min(length, room)), room)
                    room -= len(text)
                    texts.setdefault(name, text)
                except (ValueError, zlib.error):
                    # Halving bounds the time that many chunks over the limit can take.
                    room, is_whole = room // 2, False
    blocks = _blocks(kept.get(b"eXIf"), texts, is_whole)
    size = struct.unpack_from(">II", kept[b"IHDR"])
    return Stored(
        size, blocks.orientation, blocks, partial(_decode, content, kept), partial(_coded, content, kept)
    )


def _coded(content: Content, kept: dict[bytes, bytes]) -> Iterator[bytes]:
    yield from (kept.get(kind, b"") for kind in (b"IHDR", b"PLTE", b"tRNS"))
    with content.open() as stream:
        yield from _pixel_data(stream)


def _chunks(stream: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each chunk's type and length, with the stream at its data. Missing pixels show when decoding."""
    stream.seek(len(SIGNATURE))
    while len(head := stream.read(8)) == 8 and head[4:].isalpha() and head[4:] != b"IEND":
        length, start = int.from_bytes(head[:4]), stream.tell()
        yield head[4:], length
        stream.seek(start + length + 4)


def _text(kind: bytes, data: bytes, room: int) -> tuple[str, bytes]:
    name, text = data.split(b"\0", 1)
    if kind == b"zTXt":
        text = _inflate(text[1:], room)
    elif kind == b"iTXt":
        is_compressed, (_language, _translated, text) = text[:1] == b"\1", text[2:].split(b"\0", 2)
        text = _inflate(text, room) if is_compressed else text
    return name.decode("latin-1").lower(), text


def _inflate(data: bytes, room: int) -> bytes:
    inflater = zlib.decompressobj()
    text = inflater.decompress(data, max(1, room))
    if not inflater.eof:
        raise ValueError("cut off, or over the limit")
    return text


def _blocks(exif: bytes | None, texts: dict[str, bytes], is_whole: bool) -> Blocks:
    # ImageMagick, GIMP and digiKam keep whole blocks as text: a name, a length, and hexadecimal digits.
    raw = {}
    for name in ("exif", "app1", "xmp", "iptc", "8bim"):
        try:
            words = texts.pop(f"raw profile type {name}", b"").split(maxsplit=2)
            raw[name] = bytes.fromhex(words[-1].decode()) if words else b""
        except ValueError:
            raw[name], is_whole = b"", False
    xmp = texts.pop("xml:com.adobe.xmp", None) or raw["xmp"]
    tags = read_exif(exif or raw["exif"] or raw["app1"])
    return Blocks(tags, (xmp,) if xmp else (), raw["iptc"] or raw["8bim"], texts, is_whole)


def _decode(content: Content, kept: dict[bytes, bytes], side: int) -> Image.Image:
    width, height, depth, colour, _, _, interlaced = struct.unpack(">IIBBBBB", kept[b"IHDR"])
    try:
        profile = _inflate(kept.get(b"iCCP", b"").partition(b"\0")[2][1:], MAX_TEXT_BYTES)
    except (ValueError, zlib.error):
        profile = None
    needed = reducing_bytes((width, height), side)
    if width * height > BAND_PIXELS and colour in _MODES and depth >= 8 and not interlaced:
        with reserve(needed), content.open() as stream:
            bands = _bands(_pixel_data(stream), (width, height), depth, colour, kept.get(b"tRNS"))
            return reduce_bands(bands, (width, height), side, profile)
    needed += 2 * content.size + width * height * (4 if colour in (2, 4, 6) else max(1, depth // 8))
    with reserve(needed), content.open() as stream:
        head = b"".join(_chunk(kind, kept[kind]) for kind in (b"IHDR", b"PLTE", b"tRNS") if kind in kept)
        parts = (_chunk(b"IDAT", part) for part in _pixel_data(stream))
        image = PngImageFile(io.BytesIO(b"".join((SIGNATURE, head, *parts, _chunk(b"IEND", b"")))))
        return reduce_image(image, side, profile)


def _pixel_data(stream: BinaryIO) -> Iterator[bytes]:
    for kind, length in _chunks(stream):
        while kind == b"IDAT" and length and (part := stream.read(min(length, _READ_BYTES))):
            length -= len(part)
            yield part


def _bands(
    parts: Iterator[bytes], size: tuple[int, int], depth: int, colour: int, transparent: bytes | None
) -> Iterator[Image.Image]:
    """Pillow undoes the filters of each band, behind the last row of the one before, to which they refer."""
    (width, height), mode, step = size, _MODES[colour], depth // 8
    row_bytes = 1 + width * len(mode) * step
    if (mode, depth) == ("L", 16):
        mode, step = "I;16B", 1
    inflater, above = zlib.decompressobj(), bytes(1 + (row_bytes - 1) // step)
    for top in range(0, height, band_rows(width)):
        rows, data = min(band_rows(width), height - top), bytearray()
        while missing := rows * row_bytes - len(data):
            part = b"" if inflater.eof else inflater.unconsumed_tail or next(parts, b"")
            if not (inflated := inflater.decompress(part, missing)) and not part:
                raise EOFError
            data += inflated
        if step == 2:
            # Filters work byte by byte, so the high bytes are an 8-bit image of their own.
            lines = np.frombuffer(data, np.uint8).reshape(rows, row_bytes)
            data = bytearray(np.hstack((lines[:, :1], lines[:, 1::2])).data)
        band = Image.frombytes(mode, (width, rows + 1), zlib.compress(above + data, 0), "zip", mode)
        above = b"\0" + band.crop((0, rows, width, rows + 1)).tobytes()
        band = band.crop((0, 1, width, rows + 1))
        if transparent and mode in ("L", "RGB"):
            levels = tuple(transparent[2 - step :: 2])
            band.info["transparency"] = levels if mode == "RGB" else levels[0]
        yield band


def _chunk(kind: bytes, data: bytes) -> bytes:
    return b"".join((len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)))
