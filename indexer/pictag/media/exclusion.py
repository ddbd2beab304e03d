"""What the walk leaves out: the litter of other programs, and what the owner excludes."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from dcmrm.errors import UsageError
from pictag.media.files import name_key

_JUNK_NAMES = frozenset(
    {
        "@eadir",
        "@recycle",
        "@recently-snapshot",
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "recycler",
        "system volume information",
        "lost+found",
        "__macosx",
        "node_modules",
    }
)
_JUNK_ENDINGS = (".lrdata", ".lrcat-data", "~")
# Apple Photos keeps previews and face crops beside the originals.
_APPLE_LIBRARY = ".photoslibrary"
_APPLE_ORIGINALS = frozenset({"originals", "masters"})


def is_junk(folder: str, name: str) -> bool:
    """Whether a name in a folder is hidden, or a trash can, a cache of previews or a backup copy."""
    lower = name.lower()
    if folder.endswith(_APPLE_LIBRARY):
        return lower not in _APPLE_ORIGINALS
    if lower.endswith("_original"):
        # exiftool's backup `a.jpg_original`, but not the folder `scans_original`.
        return "." in lower
    return lower.startswith(".") or lower in _JUNK_NAMES or lower.endswith(_JUNK_ENDINGS)


class Exclusion:
    """Gitignore-style patterns, relative to each root or absolute. Letter case does not count."""

    def __init__(self, roots: Sequence[str], patterns: Sequence[str]) -> None:
        self._specs: list[tuple[str, GitIgnoreSpec]] = []
        for root in roots if patterns else ():
            folder = os.path.join(os.path.dirname(root) if os.path.isfile(root) else root, "")
            lines = [_anchored(name_key(pattern), name_key(folder)) for pattern in patterns]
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


def is_excluded(path: str, roots: Sequence[Path], exclude: Sequence[str] = ()) -> bool:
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
