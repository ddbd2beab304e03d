"""What the walk leaves out: the litter of other programs, and what the owner excludes."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from dcmrm.errors import UsageError
from pictag.media.files import name_key

# Libraries that belong to one program. All patterns here are for paths in lower case, with `/`.
_PHOTOS = r"[^/]*\.photoslibrary"
_IPHOTO = r"(?:[^/]*\.(?:migrated)?photolibrary|iphoto library)"
_APERTURE = r"[^/]*\.(?:(?:migrated)?aplibrary|apvault|approject)"
_CAPTURE_ONE = r"[^/]*\.cocatalog"
_LIGHTROOM = r"(?:[^/]*\.lrlibrary|lightroom cc(?:/data)?(?=/[0-9a-f]{32}))"
_FINAL_CUT = r"[^/]*\.(?:imovielibrary|fcpbundle)"
_LIBRARIES = {
    "Apple Photos": _PHOTOS,
    "iPhoto": _IPHOTO,
    "Aperture": _APERTURE,
    "Capture One": _CAPTURE_ONE,
    "Lightroom": _LIGHTROOM,
    "iMovie or Final Cut Pro": _FINAL_CUT,
    "Eagle": r"[^/]*\.library/images/[^/]*\.info",
}
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# How a path ends that holds nothing of the owner's. A name that people use too, such as `Previews`, counts
# only in the place where a program puts it.
_LITTER = (
    # Hidden files, backup copies (exiftool's `a.jpg_original`, not the folder `scans_original`) and trash.
    r"\.[^/]*|[^/]*~|[^/]*\.[^/]*_original|__macosx|node_modules|lost\+found|system volume information",
    r"[@#]recycle|\$recycle\.bin|recycler|network trash folder",
    # Synology and QNAP.
    r"@eadir|@tmp|@sharesnap|#snapshot|syno(?:photo|file)_(?:thumb|film)_[^/]*",
    r"@recently-snapshot|@__thumb|@transcode",
    # All of a library but its originals. The first iPhotos kept those by year, and Apertures by project.
    rf"(?:{_PHOTOS}|{_CAPTURE_ONE})/(?!(?:originals|masters)$)[^/]+",
    rf"{_IPHOTO}/(?:(?!(?:originals|masters|\d{{4}})$)[^/]+|\d{{4}}/\d\d/\d\d/thumbs)",
    rf"{_APERTURE}/(?:(?!masters/)[^/]+/)?(?:previews|thumbnails|database|ilifeshared|attachments|masks)",
    r"[^/]*\.apimportgroup/[^/]+/(?:previews|thumbnails)|ipod photo cache",
    rf"{_LIGHTROOM}/[^/]+/(?!originals$)[^/]+",
    rf"{_FINAL_CUT}/[^/]+/(?!original media$)[^/]+",
    r"[^/]*\.info/[^/]*_thumbnail\.png",
    # Lightroom Classic keeps the originals that come from a phone in `Mobile Downloads.lrdata`.
    r"(?!mobile downloads\.)[^/]*\.lrdata|downloaded-smart-previews|[^/]*\.lrcat-data",
    r"captureone/(?:cache|settings\d*)|[^/]*\.(?:cop|cot|cof|comask)",
    # Luminar, ON1, Mylio, Adobe Bridge, and Sony's stills and proxies of videos.
    r"previewcache|cachedocuments|perfectbrowsecache|generated images\.bundle",
    r"bridge[^/]*/cache/(?:v\d+|256|1024|full)|m4root/(?:thmbnl|sub)",
    # Nextcloud, Immich, PhotoPrism and Piwigo.
    rf"appdata_\w+/preview|files_trashbin|files_versions|(?:thumbs|encoded-video)/{_UUID}",
    r"cache/thumbnails/[0-9a-f]|_data/i",
)
_IS_LITTER = re.compile(rf"/(?:{'|'.join(_LITTER)})\Z")


def is_junk(folder: str, name: str) -> bool:
    """Whether a name in a folder is hidden, or a trash can, a cache of previews or a backup copy."""
    return bool(_IS_LITTER.search(_plain(os.path.join(folder, name))))


def managed_library(path: str | Path) -> str | None:
    """The program in whose library this file lies, also by way of a link. No other may write there."""
    for own in (os.path.abspath(path), os.path.realpath(path)):
        for program, pattern in _LIBRARIES.items():
            if re.search(f"/{pattern}/", _plain(own)):
                return program
        # On Windows a catalog is a folder of any name, with the database beside the originals.
        for folder in Path(own).parents:
            with suppress(OSError):
                if folder.name == "Originals" and any(folder.parent.glob("*.cocatalogdb")):
                    return "Capture One"
    return None


def _plain(path: str) -> str:
    return path.replace(os.sep, "/").lower()


class Rule(NamedTuple):
    """A pattern with the root that it was given for."""

    root: str
    pattern: str


def rules_of(roots: Sequence[str], patterns: Sequence[str | Rule]) -> list[Rule]:
    """A bare pattern holds for each root."""
    return [
        rule
        for own in patterns
        for rule in ([own] if isinstance(own, Rule) else [Rule(root, own) for root in roots])
    ]


class Exclusion:
    """Gitignore-style patterns, relative to their root or absolute. Letter case does not count.

    On Windows a backslash separates folders, and escapes nothing.
    """

    def __init__(self, roots: Sequence[str], exclude: Sequence[str | Rule]) -> None:
        self._specs: list[tuple[str, GitIgnoreSpec]] = []
        by_root: dict[str, list[str]] = {}
        for root, pattern in rules_of(roots, exclude):
            by_root.setdefault(root, []).append(pattern)
        for root, patterns in by_root.items():
            folder = os.path.join(os.path.dirname(root) if os.path.isfile(root) else root, "")
            lines = [_anchored(name_key(_plain(pattern)), name_key(_plain(folder))) for pattern in patterns]
            try:
                self._specs.append((folder, GitIgnoreSpec.from_lines(lines)))
            except ValueError as error:
                raise UsageError(f"Cannot exclude: {error}. Write patterns as in a .gitignore.") from error

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether a pattern names this very path. The caller sees to the folders above it."""
        return any(
            path.startswith(root) and spec.match_file(name_key(path[len(root) :]) + "/" * is_folder)
            for root, spec in self._specs
        )


def _anchored(pattern: str, root: str) -> str:
    if pattern.startswith(root):
        return "/" + pattern.removeprefix(root)
    return pattern[1:] if pattern.startswith("./") else pattern


def is_excluded(path: str, roots: Sequence[Path], exclude: Sequence[str | Rule] = ()) -> bool:
    """Whether `walk(roots, exclude)` leaves out this file, which lies under a root, even if it is there."""
    absolute = tuple(os.path.abspath(root) for root in roots)
    exclusion = _exclusion(absolute, tuple(exclude))
    if path in absolute:
        return exclusion.excludes(path)
    above = [root for root in absolute if path.startswith(os.path.join(root, ""))]
    return bool(above) and all(_is_cut_off(path, root, exclusion) for root in above)


def _is_cut_off(path: str, root: str, exclusion: Exclusion) -> bool:
    step = path
    while step != root:
        folder, name = os.path.split(step)
        if is_junk(folder, name) or exclusion.excludes(step, is_folder=step != path):
            return True
        step = folder
    return False


# `is_excluded` is asked once for each file that a run did not meet.
_exclusion = lru_cache(maxsize=1)(Exclusion)
