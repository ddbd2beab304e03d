"""Reading a photo once: its digest, size and metadata, and its picture on demand."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from PIL import Image
from PIL.ExifTags import Base as Tag

from pictag.media.content import Content, NotAPhoto, UnreadablePhoto, Unsupported, cause, open_regular
from pictag.media.files import (
    IN_THE_CLOUD,
    MEDIA_EXTENSIONS,
    RAW_EXTENSIONS,
    UNREAD_EXTENSIONS,
    VIDEO_EXTENSIONS,
    PhotoFile,
    extension,
    is_placeholder,
)
from pictag.media.formats.heif import open_avif, open_heic
from pictag.media.formats.ifd import read_exif
from pictag.media.formats.jpeg import open_jpeg
from pictag.media.formats.jpegxl import open_jpegxl
from pictag.media.formats.pixels import check_size
from pictag.media.formats.plain import open_bmp, open_gif, open_webp
from pictag.media.formats.png import SIGNATURE, open_png
from pictag.media.formats.stored import Frame, Stored, upright
from pictag.media.formats.tiff import is_sensor_data, open_tiff
from pictag.media.key_frames import key_frames
from pictag.media.metadata import Metadata
from pictag.media.sources.face_regions import Shape
from pictag.media.sources.merge import read_metadata
from pictag.media.sources.pages import is_icon

__all__ = [
    "Metadata",
    "NotAPhoto",
    "OpenPhoto",
    "UnreadablePhoto",
    "file_digest",
    "open_picture",
    "read_photo",
]

_T = TypeVar("_T")
_HEAD_BYTES = 400
# The first bytes of the pictures that have no reader.
_UNREAD = {
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": UNREAD_EXTENSIONS["jp2"],
    rb"II\xbc[\0\x01]": UNREAD_EXTENSIONS["jxr"],
    rb"8BPS\0[\x01\x02]": UNREAD_EXTENSIONS["psd"],
    rb"gimp xcf ": UNREAD_EXTENSIONS["xcf"],
    rb"v/1\x01": UNREAD_EXTENSIONS["exr"],
    rb"AT&TFORM": UNREAD_EXTENSIONS["djvu"],
    rb".{128}DICM": UNREAD_EXTENSIONS["dcm"],
    rb"FOVb": "a Sigma RAW file",
    rb"#\?(RADIANCE|RGBE)": "a Radiance HDR file",
    rb"P[1-6Ff]\s+(#[^\n]*\n\s*)*\d+\s+\d+\s|P[1-6]\r?\n#|P7\nWIDTH": "a Netpbm file",
    rb"SDPX|XPDS|\x80\x2a\x5f\xd7": "a DPX or Cineon file",
    rb"SIMPLE  = +T": "a FITS file",
    rb"qoif\0": "a QOI file",
    rb"BPG\xfb": "a BPG file",
    rb"FLIF[1-4A-DQ-Ta-d][012]": "a FLIF file",
    rb"DDS \x7c\0": "a DDS texture",
    rb"\x01\xda[\0\x01][\x01\x02]\0": "an SGI image",
    rb"\x59\xa6\x6a\x95": "a Sun raster file",
    rb"FORM....(ILBM|PBM )": "an Amiga IFF file",
    rb"\x8aMNG|\x8bJNG": "an MNG or JNG file",
    rb"\x89PNG.{8}CgBI": "a PNG in Apple's form for apps",
    rb"....ftyp(vvi[cs]|avc[is]|jpeg|jpgs|j2ki|evbi|evmi)": "a HEIF file in another codec than HEVC or AV1",
}
# MP4 and MOV, Matroska, AVI, Windows Media, Flash, and MPEG's program and transport streams.
_VIDEO = re.compile(
    rb"\0\0..(ftyp|moov|wide)|\x1a\x45\xdf\xa3|RIFF....AVI |\x30\x26\xb2\x75|FLV\x01|\0\0\x01\xba"
    rb"|G[\x40-\x5f][\0-\x1f].{185}G.{187}G",
    re.DOTALL,
)
# How the decoders say that they lack something, as opposed to finding a fault.
_LACKING = re.compile(
    r"unsupported|not (been )?(supported|implemented|built)|no decoding plugin", re.IGNORECASE
)


@dataclass(frozen=True)
class OpenPhoto:
    digest: str
    """As `file_digest` gives it."""
    width: int
    height: int
    """Those of the main image, after orientation."""
    metadata: Metadata
    warnings: tuple[str, ...]
    """Which metadata could not be read, and why."""
    _stored: Stored = field(repr=False, compare=False)

    def picture(self, side: int, *, quick: bool = False) -> Image.Image:
        """Upright and in sRGB, with a shorter edge of `side` to twice that, or the photo's if that is less.

        `quick` lets the preview in a HEIC or a JPEG stand in: the same view, far quicker, but coarser.
        A video gives a frame from its middle. Raises UnreadablePhoto.
        """
        return _picture(self._stored, side, quick)

    @property
    def duration(self) -> float | None:
        """A video's, in seconds. None for a still."""
        return self._stored.video.duration if self._stored.video else None

    def key_frames(self, side: int) -> list[Frame]:
        """The few frames that stand for a video, each like `picture`. Raises UnreadablePhoto."""
        assert self._stored.video
        with _reasons():
            frames = key_frames(self._stored.video.samples(side), self._stored.video.duration)
        if not frames:
            raise UnreadablePhoto("the video is cut off or damaged")
        return [(time, _upright(self._stored, picture)) for time, picture in frames]

    def frames(self, times: Iterable[float], side: int) -> Iterator[Frame]:
        """A video's frames at ascending times, one at a time. Raises UnreadablePhoto."""
        return _frames(self._stored, times, side)

    @property
    def orientation(self) -> int:
        """How the stored picture is turned to stand upright: 1 to 8, as in EXIF."""
        return self._stored.orientation

    def pixel_digest(self) -> str:
        """32 hex digits that no edit of the metadata, orientation or colour profile changes.

        They are of the coded picture, so they depend on no decoder. Raises UnreadablePhoto.
        """
        digest = hashlib.sha256()
        with _reasons():
            for part in self._stored.coded():
                digest.update(part)
        return digest.hexdigest()[:32]


def read_photo(file: PhotoFile) -> OpenPhoto:
    """Raises UnreadablePhoto, or NotAPhoto for a file to pass over. Decodes no pixels."""
    if is_placeholder(file.path):
        raise UnreadablePhoto(f"it is {IN_THE_CLOUD}")
    content, stored = _open(file.path)
    width, height = stored.size[::-1] if stored.orientation > 4 and not stored.is_turned else stored.size
    if is_icon(file, (width, height)):
        raise NotAPhoto("an icon of a saved page")
    with _reasons():
        digest = content.digest()
    shape = Shape(width, height, stored.orientation)
    return OpenPhoto(digest, width, height, *read_metadata(file, stored.blocks, shape), stored)


def open_picture(
    path: str | Path, side: int, *, quick: bool = False, time: float | None = None
) -> Image.Image:
    """The same as `OpenPhoto.picture`, without the digest and the metadata. `time` chooses a video's frame."""
    stored = _open(os.fspath(path))[1]
    frames = list(_frames(stored, [time], side)) if stored.video and time is not None else []
    return frames[0][1] if frames else _picture(stored, side, quick)


def file_digest(path: str) -> str:
    """The id of the photo in a file: the SHA-256 of its bytes, or of samples of a large video's.

    Raises OSError or UnreadablePhoto.
    """
    with open_regular(path) as file:
        return Content(path, file, is_video=_reader(path, file.read(_HEAD_BYTES)) is _open_video).digest()


def _open(path: str) -> tuple[Content, Stored]:
    refusal = UnreadablePhoto if extension(path) in MEDIA_EXTENSIONS else NotAPhoto
    try:
        file = open_regular(path)
    except OSError as error:
        raise refusal(cause(error)) from error
    with _reasons():
        with file:
            head = file.read(_HEAD_BYTES)
            reader, unread = _reader(path, head), _matching(_UNREAD, head)
            if head and reader is None:
                unread = unread or UNREAD_EXTENSIONS.get(extension(path))
            if unread and reader in (None, open_png):
                raise Unsupported(unread)
            if reader is None:
                raise refusal("not an image in a known format" if head else "the file is empty")
            content = Content(path, file, is_video=reader is _open_video)
        stored = reader(content)
        check_size(stored.size)
    return content, stored


def _reader(path: str, head: bytes) -> Callable[[Content], Stored] | None:
    """FFmpeg knows more containers than are listed here, so a video's extension is enough to try it."""
    reader = _matching(_READERS, head)
    if reader is None and head and not _matching(_UNREAD, head):
        return _open_video if extension(path) in VIDEO_EXTENSIONS or _VIDEO.match(head) else None
    return reader


def _open_video(content: Content) -> Stored:
    from pictag.media.formats.video import open_video  # FFmpeg's libraries take 30 MB.

    return open_video(content)


def _open_raw(content: Content) -> Stored:
    # LibRaw brings a thread pool and four libraries that most collections never need.
    from pictag.media.formats.raw import open_raw

    return open_raw(content)


def _open_tiff_or_raw(content: Content) -> Stored:
    """Most RAW files are TIFFs whose first image is a small preview."""
    with content.open() as stream:
        tags = read_exif(stream).main
    is_raw = is_sensor_data(tags) or Tag.DNGVersion in tags.data
    if is_raw or extension(content.path) in RAW_EXTENSIONS or {Tag.Make, Tag.SubIFDs} <= tags.data.keys():
        try:
            return _open_raw(content)
        except Unsupported:
            # Unless the first image is one that any reader of TIFF can show.
            if tags.data and (is_sensor_data(tags) or Tag.ImageWidth not in tags.data):
                raise
    return open_tiff(content)


_READERS: dict[bytes, Callable[[Content], Stored]] = {
    rb"\xff\xd8\xff": open_jpeg,
    re.escape(SIGNATURE): open_png,
    rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n": open_jpegxl,
    rb"RIFF....WEBP": open_webp,
    rb"GIF8[79]a": open_gif,
    rb"BM.{12}[\x0c-\x7c]\0\0\0": open_bmp,
    rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|....ftypcrx |II....HEAPCCDR|\0MRM|IIII.waR": _open_raw,
    rb"II[*+]\0|MM\0[*+]": _open_tiff_or_raw,
    rb"....ftyp(....){0,8}?avi[fs]": open_avif,
    rb"....ftyp(hei[cxms]|hev[cxms]|mif[12]|msf1)": open_heic,
}


def _matching(table: dict[bytes, _T], head: bytes) -> _T | None:
    return next((value for pattern, value in table.items() if re.match(pattern, head, re.DOTALL)), None)


def _picture(stored: Stored, side: int, quick: bool) -> Image.Image:
    side = max(1, side)
    with _reasons():
        picture = (stored.preview(side) if quick else None) or stored.decode(side)
    return _upright(stored, picture)


def _frames(stored: Stored, times: Iterable[float], side: int) -> Iterator[Frame]:
    assert stored.video
    with _reasons():
        for time, picture in stored.video.at(times, max(1, side)):
            yield time, _upright(stored, picture)


def _upright(stored: Stored, picture: Image.Image) -> Image.Image:
    return picture if stored.is_turned else upright(picture, stored.orientation)


@contextmanager
def _reasons() -> Iterator[None]:
    """Decoders fail on a damaged file with errors of every type, and none of them may end a run."""
    try:
        yield
    except UnreadablePhoto:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto("the image is over Pillow's limit of pixels for its format") from error
    except MemoryError as error:
        raise UnreadablePhoto("there is not enough memory to decode it") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise UnreadablePhoto(cause(error)) from error
        detail = " ".join(str(error).split())
        if _LACKING.search(detail) and not isinstance(error, TypeError):
            raise Unsupported(f"an image with a rare feature ({detail})") from error
        if "security limit" in detail.lower():
            raise UnreadablePhoto(f"the image is over a limit of its decoder ({detail})") from error
        detail = f" ({detail})" if detail and isinstance(error, OSError | SyntaxError | ValueError) else ""
        raise UnreadablePhoto(f"the image is cut off or damaged{detail}") from error
