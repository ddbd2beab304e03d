"""Choosing a file's reader by its first bytes."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress

from PIL import Image
from PIL.ExifTags import Base as Tag

from pictag.media.content import Content
from pictag.media.files import RAW_EXTENSIONS, extension
from pictag.media.formats.heif import open_avif, open_heic
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.jpeg import open_jpeg
from pictag.media.formats.limits import MAX_PIXELS
from pictag.media.formats.plain import open_bmp, open_gif, open_webp
from pictag.media.formats.png import SIGNATURE, open_png
from pictag.media.formats.stored import Stored
from pictag.media.formats.tiff import open_tiff

HEAD_BYTES = 64
# Both settings are Pillow's for the whole process. Its own limit is below a large panorama, and it warns of
# every odd EXIF tag without naming the file.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg|Png)ImagePlugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

# Sensor data behind a colour filter, or with the filter already undone.
_RAW_PHOTOMETRICS = (32803, 34892)


def _open_raw(content: Content) -> Stored:
    # LibRaw brings a thread pool and four libraries that most collections never need.
    from pictag.media.formats.raw import open_raw

    return open_raw(content)


def _open_tiff_or_raw(content: Content) -> Stored:
    """Most RAW files are TIFFs whose first image is a small preview."""
    with content.open() as stream:
        tags = read_exif(stream).main
    may_be_raw = (
        extension(content.path) in RAW_EXTENSIONS
        or tags.integer(Tag.PhotometricInterpretation) in _RAW_PHOTOMETRICS
        or Tag.DNGVersion in tags.data
        or (Tag.Make in tags.data and Tag.SubIFDs in tags.data)
    )
    if may_be_raw:
        from pictag.media.formats.raw import NotRaw

        with suppress(NotRaw):
            return _open_raw(content)
    return open_tiff(content)


_READERS: tuple[tuple[bytes, Callable[[Content], Stored]], ...] = (
    (rb"\xff\xd8\xff", open_jpeg),
    (re.escape(SIGNATURE), open_png),
    (rb"RIFF....WEBP", open_webp),
    (rb"GIF8[79]a", open_gif),
    (rb"BM.{12}[\x0c-\x7c]\0\0\0", open_bmp),
    (rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|....ftypcrx |II....HEAPCCDR|\0MRM|IIII.waR", _open_raw),
    (rb"II[*+]\0|MM\0[*+]", _open_tiff_or_raw),
    (rb"....ftyp(....){0,8}?avi[fs]", open_avif),
    (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", open_heic),
)


def reader_for(head: bytes) -> Callable[[Content], Stored] | None:
    """The reader of a file that begins with these `HEAD_BYTES` bytes."""
    return next((reader for pattern, reader in _READERS if re.match(pattern, head, re.DOTALL)), None)
