"""The first page of a TIFF, decoded a few strips or tiles at a time."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile
from PIL.TiffTags import LONG, lookup

from pictag.media.content import Content, Unsupported
from pictag.media.formats.ifd import Directory, Exif, images, read_exif
from pictag.media.formats.pixels import (
    band_rows,
    from_levels,
    reduce_bands,
    reduce_image,
    reducing_bytes,
    reserve,
)
from pictag.media.formats.stored import Blocks, Stored

_UNCOMPRESSED, _OLD_JPEG, _DEFLATE = 1, 6, 8
# What every build of Pillow decodes: none, CCITT, LZW, JPEG, Deflate, PackBits and ThunderScan.
_PILLOW_COMPRESSIONS = (1, 2, 3, 4, 5, 7, 8, 32771, 32773, 32809, 32946)
_WHITE_IS_ZERO, _PALETTE, _YCBCR, _LAB = 0, 3, 6, 8
_MODES = {_WHITE_IS_ZERO: "L", 1: "L", 2: "RGB", _PALETTE: "RGB", 5: "CMYK", _YCBCR: "RGB", _LAB: "LAB"}
# Sensor data behind a colour filter, or with the filter already undone.
_SENSOR_PHOTOMETRICS = (32803, 34892)
_PIXEL_TAGS = (
    *(Tag.ImageWidth, Tag.BitsPerSample, Tag.SamplesPerPixel, Tag.SampleFormat, Tag.ExtraSamples),
    *(Tag.Compression, Tag.Predictor, Tag.JPEGTables, Tag.FillOrder, Tag.T4Options, Tag.T6Options),
    *(Tag.PhotometricInterpretation, Tag.ColorMap, Tag.YCbCrSubSampling, Tag.ReferenceBlackWhite),
    *(Tag.PlanarConfiguration, Tag.TileWidth, Tag.TileLength),
)


def tiff_blocks(exif: Exif) -> Blocks:
    tags = exif.main.data
    xmp = (tags[Tag.XMLPacket],) if Tag.XMLPacket in tags else ()
    return Blocks(exif, xmp, tags.get(Tag.IPTCNAA) or tags.get(Tag.ImageResources, b""))


def is_sensor_data(tags: Directory) -> bool:
    return tags.integer(Tag.PhotometricInterpretation) in _SENSOR_PHOTOMETRICS and bool(tags.spans())


def open_tiff(content: Content) -> Stored:
    with content.open() as stream:
        blocks = tiff_blocks(read_exif(stream))
    tags = blocks.exif.main
    size = tags.integers(Tag.ImageWidth)[0], tags.integers(Tag.ImageLength)[0]
    profile, coded = tags.data.get(Tag.InterColorProfile), partial(_coded_pages, content)
    if tags.integer(Tag.Compression) == _OLD_JPEG:
        # Its tables lie all over the file, so Pillow gets the whole, and turns it upright by itself.
        upright = size[::-1] if blocks.orientation > 4 else size
        decode = partial(_decode_whole, content, size, profile)
        return Stored(upright, blocks.orientation, blocks, decode, coded, is_turned=True)
    return Stored(
        size, blocks.orientation, blocks, partial(_decode, content, _Layout(tags, size), profile), coded
    )


def coded_image(content: Content, tags: Directory) -> Iterator[bytes]:
    """The strips or tiles of one image, with the tags without which they could mean another."""
    shape = Tag.ImageWidth, Tag.ImageLength, Tag.BitsPerSample, Tag.PhotometricInterpretation, Tag.ColorMap
    yield repr([tags.integers(tag) for tag in shape]).encode() + tags.data.get(Tag.JPEGTables, b"")
    # Some scanners leave out the strips' lengths.
    yield from content.parts(tags.spans() or [(tags.integer(Tag.StripOffsets) or 0, content.size)])


def _coded_pages(content: Content) -> Iterator[bytes]:
    """Two scanned documents may share a cover. A thumbnail is no page."""
    with content.open() as stream:
        first, *others = images(stream)
    for tags in (first, *(tags for tags in others if _is_page(tags))):
        yield from coded_image(content, tags)


def _is_page(tags: Directory) -> bool:
    return bool(tags.spans()) and not (tags.integer(Tag.NewSubfileType) or 0) & 1


class _Layout:
    """Where the pixels are: rows of pieces, which are strips or tiles, for each plane."""

    def __init__(self, tags: Directory, size: tuple[int, int]) -> None:
        self.tags = tags
        self.width, self.height = size
        self.is_tiled = Tag.TileOffsets in tags.data
        self.compression = tags.integer(Tag.Compression) or _UNCOMPRESSED
        samples, self.depths = tags.integer(Tag.SamplesPerPixel) or 1, tags.integers(Tag.BitsPerSample) or [1]
        self.planes = samples if tags.integer(Tag.PlanarConfiguration) == 2 else 1
        self.pixel_bits = sum(self.depths) if len(self.depths) == samples else self.depths[0] * samples
        self.across = -(-self.width // tags.integers(Tag.TileWidth)[0]) if self.is_tiled else 1
        self.rows = tags.integer(Tag.TileLength if self.is_tiled else Tag.RowsPerStrip) or self.height
        self.offsets = tags.integers(Tag.TileOffsets if self.is_tiled else Tag.StripOffsets)
        self.lengths = tags.integers(Tag.TileByteCounts if self.is_tiled else Tag.StripByteCounts)
        # Uncompressed strips, often one for the whole image, can be cut at any row.
        self.is_plain = self.compression == _UNCOMPRESSED and not self.is_tiled
        self.is_plain &= tags.integers(Tag.YCbCrSubSampling) in ([], [1, 1])
        unit = 1 if self.is_plain else self.rows
        self.band_rows = max(1, band_rows(self.width) // unit) * unit

    def pieces(self, stream: BinaryIO, top: int, bottom: int) -> Iterator[bytes]:
        """Those that hold these rows. A plain image gives one for each plane."""
        down = -(-self.height // self.rows)
        row_bytes = -(-self.width * (self.pixel_bits // self.planes) // 8)
        for plane in range(self.planes):
            parts = []
            for row in range(top // self.rows, -(-bottom // self.rows)):
                for number in range(
                    (plane * down + row) * self.across, (plane * down + row + 1) * self.across
                ):
                    first, last = max(top, row * self.rows), min(bottom, (row + 1) * self.rows)
                    length = (last - first) * row_bytes if self.is_plain else self.lengths[number]
                    stream.seek(self.offsets[number] + (first - row * self.rows) * row_bytes)
                    parts.append(stream.read(length))
                    if len(parts[-1]) < length:
                        raise EOFError
            yield from [b"".join(parts)] if self.is_plain else parts

    def bands(self, stream: BinaryIO) -> Iterator[io.BytesIO]:
        return (self.band(stream, top) for top in range(0, self.height, self.band_rows))

    def band(self, stream: BinaryIO, top: int, *, is_empty: bool = False) -> io.BytesIO:
        """A band of the image as a small TIFF of its own."""
        rows = min(self.band_rows, self.height - top)
        pieces = [b""] if is_empty else list(self.pieces(stream, top, top + rows))
        tags = ImageFileDirectory_v2(prefix=b"II" if self.tags.order == "<" else b"MM")
        for tag in self.tags.data.keys() & _PIXEL_TAGS:
            numbers = self.tags.numbers(tag)[: lookup(tag).length or None]
            tags[tag] = tuple(numbers) or self.tags.data[tag]
        tags[Tag.ImageLength] = rows
        if self.planes > 1 and self.compression == _UNCOMPRESSED:
            # Pillow misreads plain planes of 16 bits, but hands compressed ones to libtiff.
            pieces, tags[Tag.Compression] = [zlib.compress(piece, 0) for piece in pieces], _DEFLATE
        where = Tag.TileOffsets if self.is_tiled else Tag.StripOffsets
        tags.tagtype[where] = LONG
        tags[where] = starts = tuple(accumulate(map(len, pieces[:-1]), initial=0))
        tags[Tag.TileByteCounts if self.is_tiled else Tag.StripByteCounts] = tuple(map(len, pieces))
        if self.is_tiled:
            # Pillow moves the offsets of strips behind the directory, but not those of tiles.
            behind = 8 + len(tags.tobytes(8))
            tags[where] = tuple(behind + start for start in starts)
        else:
            tags[Tag.RowsPerStrip] = rows if self.is_plain else min(self.rows, rows)
        file = io.BytesIO()
        tags.save(file)
        file.writelines(pieces)
        file.seek(0)
        return file


def _decode(content: Content, layout: _Layout, profile: bytes | None, side: int) -> Image.Image:
    size = layout.width, layout.height
    # A compressed strip cannot be cut, however tall it is.
    band = layout.width * min(layout.band_rows, layout.height) * (4 + layout.pixel_bits // 4)
    with content.open() as stream:
        if _suits_pillow(layout, stream):
            bands: Iterator[Image.Image] = map(_loaded, layout.bands(stream))
        else:
            # Its samples pass through floats.
            bands, band = _rare_bands(layout, stream), 4 * band
        with reserve(band + reducing_bytes(size, side)):
            return reduce_bands(bands, size, side, profile)


def _suits_pillow(layout: _Layout, stream: BinaryIO) -> bool:
    if layout.compression in _PILLOW_COMPRESSIONS and layout.depths[0] in (1, 2, 4, 8, 16, 32):
        with suppress(SyntaxError):
            # It takes deep grey as it comes, even where zero stands for white.
            mode = TiffImageFile(layout.band(stream, 0, is_empty=True)).mode
            return mode[0] not in "IF" or layout.tags.integer(Tag.PhotometricInterpretation) != _WHITE_IS_ZERO
    return False


def _loaded(file: BinaryIO) -> Image.Image:
    """With its memory given to it, or Pillow would hold a large strip against its process-wide pixel limit."""
    image = TiffImageFile(file)
    image.im = Image.new(image.mode, (image.tag_v2[Tag.ImageWidth], image.tag_v2[Tag.ImageLength]), None).im
    image.load()
    return image


def _rare_bands(layout: _Layout, stream: BinaryIO) -> Iterator[Image.Image]:
    """Any depth, such as 12 bits or floats in colour, and the newer compressions."""
    import tifffile

    def levels(file: BinaryIO) -> NDArray[Any]:
        with tifffile.TiffFile(file) as tiff:
            planes = tiff.pages.first.asarray(squeeze=False, maxworkers=1)[:, 0]
        return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)

    tags, depth = layout.tags, layout.depths[0]
    model, form = tags.integer(Tag.PhotometricInterpretation) or 0, tags.integer(Tag.SampleFormat) or 1
    if layout.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise Unsupported(f"a TIFF with the compression {layout.compression}")
    if model not in _MODES or (model == _YCBCR and layout.compression != 7):
        raise Unsupported(f"a TIFF with the colour model {model} in {depth} bits")
    if form > 3:
        raise Unsupported("a TIFF of complex or undefined numbers")
    mode = _MODES[model]
    if mode in ("L", "RGB") and model != _PALETTE and tags.integer(Tag.ExtraSamples) in (1, 2):
        mode += "A"
    # tifffile widens samples of mixed depths, such as 5, 6 and 5 bits, to bytes.
    white = 2 ** (depth - (form == 2)) - 1 if len(set(layout.depths)) == 1 else 255
    if form == 3:
        # Floats run to 1, with highlights beyond, unless they are integers that a program has converted.
        mean = max(np.nan_to_num(levels(file), posinf=0).mean(dtype=float) for file in layout.bands(stream))
        white = next((top for top in (1, 255) if mean <= 2 * top), 65535)
    for band in map(levels, layout.bands(stream)):
        if model == _PALETTE:
            yield from_levels(np.reshape(tags.integers(Tag.ColorMap), (3, -1)).T[band[..., 0]], 65535, mode)
        elif model == _LAB:
            # Its second and third samples are signed, as Pillow's are.
            yield from_levels((band >> depth - 8).astype(np.uint8), 255, mode)
        else:
            if model == _WHITE_IS_ZERO:
                band = np.dstack((white - band[..., :1], band[..., 1:]))
            yield from_levels(band, white, mode)


def _decode_whole(content: Content, size: tuple[int, int], profile: bytes | None, side: int) -> Image.Image:
    with reserve(content.size + 8 * size[0] * size[1] + reducing_bytes(size, side)), content.open() as stream:
        return reduce_image(_loaded(stream), side, profile)
