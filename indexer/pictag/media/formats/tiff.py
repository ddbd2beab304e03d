"""The first page of a TIFF, decoded a few strips or tiles at a time."""

import io
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile
from PIL.TiffTags import LONG

from pictag.media.content import Content
from pictag.media.formats.ifd import Directory, Exif, images, read_exif
from pictag.media.formats.limits import reserve
from pictag.media.formats.pixels import band_rows, reduce_bands, reduce_image, reducing_bytes
from pictag.media.formats.stored import Blocks, Stored

_UNCOMPRESSED, _OLD_JPEG, _DEFLATE = 1, 6, 8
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


def open_tiff(content: Content) -> Stored:
    with content.open() as stream:
        tags = TiffImageFile(stream).tag_v2
        blocks = tiff_blocks(read_exif(stream))
    size = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    profile = blocks.exif.main.data.get(Tag.InterColorProfile)
    coded = partial(_coded_pages, content)
    if tags.get(Tag.Compression) == _OLD_JPEG:
        # Its tables lie all over the file, so Pillow gets the whole, and turns it upright by itself.
        upright = size[::-1] if blocks.orientation > 4 else size
        decode = partial(_decode_whole, content, size, profile)
        return Stored(upright, blocks.orientation, blocks, decode, coded, is_turned=True)
    return Stored(size, blocks.orientation, blocks, partial(_decode, content, _Layout(tags), profile), coded)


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

    def __init__(self, tags: ImageFileDirectory_v2) -> None:
        self.tags = tags
        self.width, self.height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
        self.is_tiled = Tag.TileOffsets in tags
        samples = tags.get(Tag.SamplesPerPixel, 1)
        self.planes = samples if tags.get(Tag.PlanarConfiguration) == 2 else 1
        self.pixel_bits = tags.get(Tag.BitsPerSample, (1,))[0] * samples
        self.across = -(-self.width // tags[Tag.TileWidth]) if self.is_tiled else 1
        self.rows = tags[Tag.TileLength] if self.is_tiled else tags.get(Tag.RowsPerStrip) or self.height
        self.offsets = tags[Tag.TileOffsets if self.is_tiled else Tag.StripOffsets]
        self.lengths = tags.get(Tag.TileByteCounts if self.is_tiled else Tag.StripByteCounts, ())
        # Uncompressed strips, often one for the whole image, can be cut at any row.
        self.is_plain = tags.get(Tag.Compression, _UNCOMPRESSED) == _UNCOMPRESSED and not self.is_tiled
        self.is_plain &= Tag.YCbCrSubSampling not in tags or tags[Tag.YCbCrSubSampling] == (1, 1)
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

    def band(self, stream: BinaryIO, top: int) -> Image.Image:
        """A band of the image, which Pillow decodes as a small TIFF of its own."""
        rows = min(self.band_rows, self.height - top)
        pieces = list(self.pieces(stream, top, top + rows))
        tags = ImageFileDirectory_v2(prefix=self.tags.prefix)
        for tag in _PIXEL_TAGS:
            if tag in self.tags:
                tags[tag] = self.tags[tag]
        tags[Tag.ImageLength] = rows
        if self.planes > 1 and tags.get(Tag.Compression, _UNCOMPRESSED) == _UNCOMPRESSED:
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
        return TiffImageFile(file)


def _decode(content: Content, layout: _Layout, profile: bytes | None, side: int) -> Image.Image:
    size = layout.width, layout.height
    # A compressed strip cannot be cut, however tall it is.
    band = layout.width * min(layout.band_rows, layout.height) * (4 + layout.pixel_bits // 4)
    with reserve(band + reducing_bytes(size, side)), content.open() as stream:
        bands = (layout.band(stream, top) for top in range(0, layout.height, layout.band_rows))
        return reduce_bands(bands, size, side, profile)


def _decode_whole(content: Content, size: tuple[int, int], profile: bytes | None, side: int) -> Image.Image:
    with reserve(content.size + 8 * size[0] * size[1] + reducing_bytes(size, side)), content.open() as stream:
        return reduce_image(TiffImageFile(stream), side, profile)
