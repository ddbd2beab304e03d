"""JPEG, decoded at the smallest of its scales that is large enough."""

import io
import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from pictag.media.content import Content, Unsupported
from pictag.media.formats.colour import to_srgb
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.pixels import reduce_image, reduce_levels, reducing_bytes, reserve
from pictag.media.formats.previews import has_same_shape, shows
from pictag.media.formats.stored import Blocks, Stored

_START, _END = b"\xff\xd8", b"\xff\xd9"
_BASELINE, _LOSSLESS, _SCAN, _QUANTIZERS = 0xC0, 0xC3, 0xDA, 0xDB
# The markers of the frames that libjpeg decodes, and of those that it does not.
_FRAMES = (_BASELINE, 0xC1, 0xC2, _LOSSLESS, 0xC9, 0xCA)
_UNREAD_FRAMES = {0xCB: "a lossless JPEG with arithmetic coding", 0xF7: "a JPEG-LS file"}
_UNREAD_FRAMES |= dict.fromkeys((0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE), "a hierarchical JPEG")
_JFIF, _APP1, _APP2, _PHOTOSHOP, _ADOBE = 0xE0, 0xE1, 0xE2, 0xED, 0xEE
_EXIF = _APP1, b"Exif\0"
_XMP = _APP1, b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = _APP1, b"http://ns.adobe.com/xmp/extension/\0"
_PROFILE = _APP2, b"ICC_PROFILE\0"
# The Multi-Picture Format (CIPA DC-007): its table of pictures, and the class of those that are previews.
_PICTURE_INDEX, _PICTURE_TABLE, _PREVIEW_CLASS = (_APP2, b"MPF\0"), 0xB002, 1
# A preview is checked against this share of the main image's rows. Only the top ones can be decoded alone.
_CHECKED_SHARE = 1 / 8
_RESOURCES = _PHOTOSHOP, b"Photoshop 3.0\0"
# Any marker that has a length, or the end: not a stuffed byte, a restart or padding.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
# A depth map in extended XMP takes some hundred segments, and a progressive JPEG some tens of scans.
_MAX_SEGMENTS = 5_000
_MAX_PICTURES = 8


@dataclass(frozen=True)
class _Header:
    segments: list[tuple[int, bytes]]
    """Marker and payload, up to the first scan."""
    length: int
    index_start: int = 0
    """Where the index of the file's other pictures begins. Their offsets count from there."""

    def payloads(self, kind: tuple[int, bytes]) -> list[bytes]:
        marker, label = kind
        return [
            data[len(label) :] for found, data in self.segments if found == marker and data.startswith(label)
        ]

    def profile(self) -> bytes:
        return b"".join(part[2:] for part in sorted(self.payloads(_PROFILE)))

    def without_metadata(self) -> bytes:
        """So that the picture cannot depend on the metadata, nor fail because of it."""
        return _START + b"".join(
            _segment(marker, data)
            for marker, data in self.segments
            if marker < _JFIF or (marker in (_JFIF, _ADOBE) and len(data) >= 12)
        )


def open_jpeg(content: Content) -> Stored:
    with content.open() as stream:
        header = _read_header(stream)
        scan = stream.read(32)
    for marker, _ in header.segments:
        if marker in _UNREAD_FRAMES:
            raise Unsupported(_UNREAD_FRAMES[marker])
    shape = b"".join(data for marker, data in header.segments if marker in _FRAMES)
    depth, height, width, components = struct.unpack_from(">BHHB", shape)
    if not height:
        raise Unsupported("a JPEG that gives its height only after its pixels")
    if components not in (1, 3, 4):
        raise Unsupported(f"a JPEG with {components} channels")
    if depth == 8:
        frame = JpegImageFile(io.BytesIO(header.without_metadata() + scan))
        decode = partial(_decode_file, content, header, frame)
    else:
        decode = partial(_decode_deep, content, header, (width, height), depth)
    blocks = _blocks(header)
    coded, preview = partial(_coded, content, header), partial(_preview, content, header, (width, height))
    return Stored((width, height), blocks.orientation, blocks, decode, coded, preview)


def _coded(content: Content, header: _Header) -> Iterator[bytes]:
    """The tables and the scans. What follows them is metadata, a preview or a motion photo's video."""
    # Editors reorder the segments, and split or join those of tables.
    tables = sorted((part for part in header.segments if part[0] < _JFIF), key=lambda part: part[0])
    yield from (data for _, data in tables)
    last = b"\0"
    for part in content.parts([(header.length, content.size)]):
        # With the byte before, as the marker may lie across two parts. numpy is far quicker than `find` here.
        data = np.frombuffer(last + part, np.uint8)
        seconds = np.flatnonzero(data[1:] == _END[1])
        if len(ends := seconds[data[seconds] == _END[0]]):
            yield part[: ends[0] + 1]
            return
        yield part
        last = part[-1:]


def bare_image(data: bytes) -> JpegImageFile:
    """With its profile and no other metadata, of whose faults Pillow would warn."""
    header = _read_header(io.BytesIO(data))
    image = JpegImageFile(io.BytesIO(header.without_metadata() + data[header.length :]))
    image.info["icc_profile"] = header.profile()
    return image


def preview_blocks(data: bytes) -> Blocks:
    return _blocks(_read_header(io.BytesIO(data)))


def _read_header(stream: BinaryIO) -> _Header:
    segments: list[tuple[int, bytes]] = []
    index_start = 0
    stream.seek(len(_START))
    for _ in range(_MAX_SEGMENTS):
        position = stream.tell()
        # Some cameras leave padding between the segments.
        window = stream.read(4096)
        match = _MARKER.search(window)
        if match is None and len(window) < 4096:
            raise EOFError
        if match is None:
            stream.seek(-1, io.SEEK_CUR)
            continue
        if match[0][1] == _SCAN:
            return _Header(segments, stream.seek(position + match.start()), index_start)
        start = stream.seek(position + match.end()) + 2
        marker, data = match[0][1], stream.read(max(0, int.from_bytes(stream.read(2)) - 2))
        segments.append((marker, data))
        if (marker, data[:4]) == _PICTURE_INDEX:
            index_start = index_start or start + 4
    raise ValueError("its header does not end")


def _blocks(header: _Header) -> Blocks:
    # A part is the digest of its packet (32 bytes), the packet's length (4), its offset there (4) and text.
    extended = defaultdict(list)
    for part in sorted(set(header.payloads(_EXTENDED_XMP))):
        extended[part[:32]].append(part[40:])
    xmp = header.payloads(_XMP)
    # An editor may leave behind the parts of a packet that the main one no longer names.
    xmp += [b"".join(parts) for digest, parts in extended.items() if xmp and digest in xmp[0]]
    exif = b"".join(part[1:] for part in header.payloads(_EXIF))
    return Blocks(read_exif(exif), tuple(xmp), b"".join(header.payloads(_RESOURCES)))


def _decode_file(content: Content, header: _Header, frame: JpegImageFile, side: int) -> Image.Image:
    if any(marker == _LOSSLESS for marker, _ in header.segments):
        # It has no blocks, and so no smaller scale.
        scale = 1
    else:
        scale = next(scale for scale in (8, 4, 2, 1) if scale == 1 or min(frame.size) // scale >= side)
    size = -(-frame.width // scale), -(-frame.height // scale)
    needed = 2 * content.size + 4 * size[0] * size[1] + reducing_bytes(size, side)
    is_progressive = "progressive" in frame.info
    if is_progressive:
        # libjpeg holds every coefficient, at two bytes each, until the last scan.
        samples = [across * down for _, across, down, _ in frame.layer]
        needed += 2 * frame.width * frame.height * sum(samples) // max(samples)
    with reserve(needed):
        with content.open() as stream:
            stream.seek(header.length)
            data = header.without_metadata() + stream.read()
        if is_progressive and scale == 8:
            image = _decode(b"".join(_without_detail(data, frame)), scale)
        else:
            image = _decode(data, scale) if is_progressive else _decode_baseline(data, scale)
        return reduce_image(image, side, header.profile())


def _preview(content: Content, header: _Header, size: tuple[int, int], side: int) -> Image.Image | None:
    """Many cameras put a picture for their own screen after the main one."""
    for start, end in _preview_spans(header):
        with suppress(OSError, SyntaxError, EOFError, ValueError):
            image = bare_image(b"".join(content.parts([(start, end)])))
            if side <= min(image.size) <= min(size) / 2 and has_same_shape(image.size, size):
                image.draft(None, (side, side))
                with reserve(2 * content.size + reducing_bytes(size, side)):
                    picture, rows = reduce_image(image, side, None), math.ceil(_CHECKED_SHARE * size[1])
                    top = _decode_top(content, header, rows, start)
                if shows(picture, top, (0, 0, 1, rows / size[1])):
                    return to_srgb(picture, header.profile())
    return None


def _preview_spans(header: _Header) -> list[tuple[int, int]]:
    """The smallest first. The other pictures of a file are gain maps, depth maps and views for the other eye."""
    index = header.payloads(_PICTURE_INDEX)
    if not index or all(marker != _BASELINE for marker, _ in header.segments):
        return []
    tags = read_exif(index[0]).main
    table = tags.data.get(_PICTURE_TABLE, b"")[: 16 * _MAX_PICTURES]
    entries = struct.iter_unpack(f"{tags.order}LLL4x", table[: len(table) // 16 * 16])
    own = sorted((length, offset) for kind, length, offset in entries if kind >> 16 & 0xFF == _PREVIEW_CLASS)
    return [(header.index_start + offset, header.index_start + offset + length) for length, offset in own]


def _decode_top(content: Content, header: _Header, rows: int, end: int) -> Image.Image:
    """The first rows of a baseline JPEG at one eighth, as a file that says it has no more."""
    segments = [
        (marker, data[:1] + rows.to_bytes(2) + data[3:] if marker == _BASELINE else data)
        for marker, data in header.segments
    ]
    # libjpeg would search all the rest for the end marker.
    scan = content.parts([(header.length, header.length + int(3 * _CHECKED_SHARE * (end - header.length)))])
    return _decode(b"".join([replace(header, segments=segments).without_metadata(), *scan, _END]), 8)


def _decode_deep(
    content: Content, header: _Header, size: tuple[int, int], depth: int, side: int
) -> Image.Image:
    """With 12 bits, or losslessly with up to 16, which Pillow does not decode."""
    # Three samples of two bytes, and as many coefficients if it is progressive.
    with reserve(content.size + 12 * size[0] * size[1] + reducing_bytes(size, side)):
        data = content.read()
        if data.find(_END, header.length) < 0:
            raise EOFError
        levels = imagecodecs.jpeg8_decode(data).reshape(size[1], size[0], -1)
        mode = {3: "RGB", 4: "CMYK"}.get(levels.shape[2], "L")
        return reduce_levels(levels, 2**depth - 1, mode, side, header.profile())


def _decode(data: bytes, scale: int) -> Image.Image:
    image = JpegImageFile(io.BytesIO(data))
    image.draft(None, (image.width // scale, image.height // scale))
    # In one call, during which other threads run.
    image.decodermaxblock = len(data)
    image.load()
    return image


def _decode_baseline(data: bytes, scale: int) -> Image.Image:
    try:
        return _decode(data, scale)
    except OSError:
        # Some phones write every block but no end marker. libjpeg paints the blocks that it lacks mid-grey.
        image = _decode(data.rstrip(b"\0") + _END, scale)
        corner = image.crop((image.width - 1, image.height - 1, image.width, image.height))
        if all(127 <= level <= 128 for level in corner.tobytes()):
            raise
        return image


def _without_detail(data: bytes, frame: JpegImageFile) -> Iterator[bytes]:
    """A progressive JPEG without the scans that cannot show at one eighth, where a block is one pixel.

    Those are the AC scans of the components that are not subsampled: most of the file, and of the time.
    """
    finest = max(component[1:3] for component in frame.layer)
    whole = {component[0] for component in frame.layer if component[1:3] == finest}
    yield _START
    match = _MARKER.search(data)
    for _ in range(_MAX_SEGMENTS):
        if match is None:
            raise EOFError
        if match[0] == _END:
            break
        marker, start = match[0][1], match.end() + 2
        end = match.end() + max(2, int.from_bytes(data[match.end() : start]))
        payload, following = data[start:end], _MARKER.search(data, end)
        if marker == _QUANTIZERS:
            yield _segment(marker, _without_smoothing(payload))
        elif following and not (marker == _SCAN and payload[-3] > 0 and payload[1] in whole):
            yield data[match.start() : following.start()]
        match = following
    yield _END


def _without_smoothing(tables: bytes) -> bytes:
    """libjpeg blurs an image whose AC scans are missing, unless one of the first quantizers is zero.

    The fourth in zigzag order weighs a frequency that neither a 1 × 1 nor a 2 × 2 block shows.
    """
    edited, start = bytearray(tables), 0
    while start < len(edited):
        width = 1 + (edited[start] >> 4)
        edited[start + 1 + 3 * width : start + 1 + 4 * width] = bytes(width)
        start += 1 + 64 * width
    return bytes(edited)


def _segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload
