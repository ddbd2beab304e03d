"""JPEG, decoded at the smallest of its scales that is large enough."""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from pictag.media.content import Content
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.limits import reserve
from pictag.media.formats.pixels import reduce_image, reducing_bytes
from pictag.media.formats.stored import Blocks, Stored

_START, _END = b"\xff\xd8", b"\xff\xd9"
_LOSSLESS, _SCAN, _QUANTIZERS = 0xC3, 0xDA, 0xDB
_JFIF, _APP1, _APP2, _PHOTOSHOP, _ADOBE = 0xE0, 0xE1, 0xE2, 0xED, 0xEE
_EXIF = _APP1, b"Exif\0"
_XMP = _APP1, b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = _APP1, b"http://ns.adobe.com/xmp/extension/\0"
_PROFILE = _APP2, b"ICC_PROFILE\0"
_RESOURCES = _PHOTOSHOP, b"Photoshop 3.0\0"
# Any marker that has a length, or the end: not a stuffed byte, a restart or padding.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
# A depth map in extended XMP takes some hundred segments, and a progressive JPEG some tens of scans.
_MAX_SEGMENTS = 5_000


@dataclass(frozen=True)
class _Header:
    segments: list[tuple[int, bytes]]
    """Marker and payload, up to the first scan."""
    length: int

    def payloads(self, kind: tuple[int, bytes]) -> list[bytes]:
        marker, label = kind
        return [
            data[len(label) :] for found, data in self.segments if found == marker and data.startswith(label)
        ]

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
        frame = JpegImageFile(io.BytesIO(header.without_metadata() + stream.read(32)))
    blocks = _blocks(header)
    decode = partial(_decode_file, content, header, frame)
    return Stored(frame.size, blocks.orientation, blocks, decode, partial(_coded, content, header))


def _coded(content: Content, header: _Header) -> Iterator[bytes]:
    """The tables and the scans. What follows them is metadata, a preview or a motion photo's video."""
    # Editors reorder the segments, and split or join those of tables.
    tables = sorted((part for part in header.segments if part[0] < _JFIF), key=lambda part: part[0])
    yield from (data for _, data in tables)
    last = b""
    for part in content.parts([(header.length, content.size)]):
        scans, end, _ = (last + part).partition(_END)
        # The marker may lie across two parts.
        scans, last = (scans, b"") if end or not scans.endswith(b"\xff") else (scans[:-1], b"\xff")
        yield scans
        if end:
            return


def preview_blocks(data: bytes) -> Blocks:
    return _blocks(_read_header(io.BytesIO(data)))


def _read_header(stream: BinaryIO) -> _Header:
    segments: list[tuple[int, bytes]] = []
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
            return _Header(segments, stream.seek(position + match.start()))
        stream.seek(position + match.end())
        segments.append((match[0][1], stream.read(max(0, int.from_bytes(stream.read(2)) - 2))))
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
        profile = b"".join(part[2:] for part in sorted(header.payloads(_PROFILE)))
        return reduce_image(image, side, profile)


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
