"""What the walk finds, and what a file's name says about its kind."""

import os
import unicodedata
from dataclasses import dataclass

# Adobe's programs keep the metadata of these in `name.xmp`, and of every other format in the file itself.
PROPRIETARY_RAW_EXTENSIONS = frozenset(
    """
    3fr arw cr2 cr3 crw dcr erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw
    """.split()  # noqa: SIM905
)
RAW_EXTENSIONS = PROPRIETARY_RAW_EXTENSIONS | {"dng"}
PHOTO_EXTENSIONS = RAW_EXTENSIONS | frozenset(
    """
    jpg jpeg jpe jfif mpo png apng webp gif tif tiff heic heif hif avif bmp
    """.split()  # noqa: SIM905
)
PAGE_EXTENSIONS = frozenset({"html", "htm", "xhtml"})
# Never opened. A file whose extension is in neither list is judged by its first bytes.
OTHER_EXTENSIONS = PAGE_EXTENSIONS | frozenset(
    """
    xmp json aae pp3 dop on1 cos xml thm lrv lrprev lrcat cocatalogdb db ini mp4 m4v mov avi mkv mts m2ts mpg mpeg
    3gp wmv webm mp mp3 m4a wav flac ogg pdf doc docx xls xlsx ppt pptx odt csv md zip gz 7z rar iso css
    js svg ico psd xcf tmp part partial crdownload bak
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Page:
    """A saved web page."""

    path: str
    stamp: str


@dataclass(frozen=True, slots=True)
class PhotoFile:
    """A file that may be a photo, with the files that describe it. All paths are absolute."""

    path: str
    stamp: str
    """Changes when the file, one of its sidecars or one of its pages changes, appears or goes."""
    xmp_sidecars: tuple[str, ...] = ()
    """The one that wins comes first."""
    takeout_sidecar: str | None = None
    pages: tuple[Page, ...] = ()
    """The saved pages that may show it."""
    is_page_asset: bool = False
    """Whether it lies in the folder that a browser made for a saved page."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A file or folder that cannot be read."""

    path: str
    reason: str


def extension(name: str) -> str:
    """In lower case and without the dot; empty if there is none."""
    _, dot, ending = name.rpartition(".")
    return ending.lower() if dot and "/" not in ending else ""


def name_key(name: str) -> str:
    """The form under which names meet that a copy between file systems may have respelled."""
    return unicodedata.normalize("NFC", name).lower()


def is_gone(path: str) -> bool:
    """Whether no file is there. A folder that cannot be read proves nothing."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return os.path.isdir(path)
