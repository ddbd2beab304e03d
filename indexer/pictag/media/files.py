"""What the walk finds, and what a file's name says about its kind."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import PurePath

# Adobe's programs keep the metadata of these in `name.xmp`, and of every other format in the file itself.
PROPRIETARY_RAW_EXTENSIONS = frozenset(
    """
    3fr arw cr2 cr3 crw dcr erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw
    """.split()  # noqa: SIM905
)
RAW_EXTENSIONS = PROPRIETARY_RAW_EXTENSIONS | {"dng"}
PHOTO_EXTENSIONS = RAW_EXTENSIONS | frozenset(
    """
    jpg jpeg jpe jfif mpo png apng webp gif tif tiff heic heif hif avif bmp jxl
    """.split()  # noqa: SIM905
)
VIDEO_EXTENSIONS = frozenset(
    """
    mp4 m4v mov qt 3gp 3g2 avi divx mkv webm mts m2ts m2t mpg mpeg mpe vob tod dv mxf wmv asf flv f4v ogv
    """.split()  # noqa: SIM905
)
MEDIA_EXTENSIONS = PHOTO_EXTENSIONS | VIDEO_EXTENSIONS
# What a file with one of these extensions is called if there is no decoder for its first bytes.
UNREAD_EXTENSIONS = {
    ending: kind
    for kind, endings in {
        "a JPEG 2000 file": "jp2 j2k j2c jpf jpx jpm jph",
        "a JPEG XR file": "jxr wdp hdp",
        "a Photoshop document": "psd psb pdd",
        "a GIMP document": "xcf",
        "an Affinity document": "afphoto afdesign af",
        "a Krita or OpenRaster document": "kra ora",
        "a Pixelmator document": "pxm pxd",
        "a Paint.NET document": "pdn",
        "a PaintShop Pro document": "psp pspimage",
        "a Procreate or Clip Studio document": "procreate clip",
        "an ON1 document": "onphoto",
        "a packed image of Capture One": "eip",
        "a packed live photo": "livp",
        "an OpenEXR file": "exr",
        "a Targa file": "tga",
        "a PCX file": "pcx",
        "a PICT file": "pict pct",
        "a Photo CD file": "pcd",
        "a FlashPix file": "fpx",
        "a DjVu document": "djvu djv",
        "a DICOM file": "dcm",
        "a vector drawing": "svg svgz eps ai wmf emf cdr",
        "a RAW file of a rare camera": "ari bay cap cs1 gpr k25 lfp lfr lri mdc ori pxn raw rwz x3f",
    }.items()
    for ending in endings.split()
}
PAGE_EXTENSIONS = frozenset({"html", "htm", "xhtml"})
# Never opened. A file whose extension is in no list is judged by its first bytes.
OTHER_EXTENSIONS = PAGE_EXTENSIONS | frozenset(
    """
    xmp json aae pp3 dop on1 cos xml thm lrv lrf lrprev lrcat cocatalogdb db ini mp mp3 m4a m4b m4p m4r
    wma wav flac ogg pdf doc docx xls xlsx ppt pptx odt csv md zip gz 7z rar iso css
    js ico tmp part partial crdownload bak
    """.split()  # noqa: SIM905
)
IN_THE_CLOUD = "only in the cloud, and a scan downloads nothing; keep it on this device to have it read"
# macOS's SF_DATALESS, and Windows' RECALL_ON_DATA_ACCESS and OFFLINE. In a file's status the bit of
# RECALL_ON_OPEN means that it has extended attributes.
_DATALESS, _RECALLED = 0x40000000, 0x400000 | 0x1000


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
    modified: float = 0.0
    """In seconds since 1970."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A file or folder that cannot be read."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Placeholder(Failure):
    """A photo or folder that is not gone, but that a cloud service would have to download first."""


def extension(name: str) -> str:
    """In lower case and without the dot; empty if there is none."""
    _, dot, ending = name.rpartition(".")
    return ending.lower() if dot and "/" not in ending and os.sep not in ending else ""


def name_key(name: str) -> str:
    """The form under which names meet that a copy between file systems may have respelled."""
    return unicodedata.normalize("NFC", name).lower()


def is_dataless(status: os.stat_result) -> bool:
    """Whether opening this file or listing this folder would start a download."""
    return bool(
        getattr(status, "st_flags", 0) & _DATALESS or getattr(status, "st_file_attributes", 0) & _RECALLED
    )


def stubbed_name(name: str) -> str | None:
    """`a.jpg` for `.a.jpg.icloud`, the stub that iCloud leaves in a file's place before macOS 14."""
    return name[1:-7] or None if name.startswith(".") and name.endswith(".icloud") else None


def is_placeholder(path: str) -> bool:
    """Whether only a cloud service has what is at this path."""
    try:
        return is_dataless(os.stat(path))
    except OSError:
        folder, name = os.path.split(path)
        return os.path.lexists(os.path.join(folder, f".{name}.icloud"))


def is_gone(path: str) -> bool:
    """Whether no file is there. A folder that cannot be read proves nothing, nor does a placeholder."""
    # From the top, since to look up a name in a dataless folder fetches its listing.
    if any(is_placeholder(str(folder)) for folder in reversed(PurePath(path).parents)):
        return False
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError) and not is_placeholder(path)
    return os.path.isdir(path)
