"""Finding the files that may be photos, without opening any."""

import errno
import os
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from pictag.media.exclusion import Exclusion, is_excluded, is_junk
from pictag.media.files import OTHER_EXTENSIONS, PHOTO_EXTENSIONS, Failure, PhotoFile, extension
from pictag.media.folder import Folder, Pages, pages_above

__all__ = ["Failure", "PhotoFile", "is_excluded", "walk"]


def walk(roots: Sequence[Path], exclude: Sequence[str] = ()) -> Iterator[PhotoFile | Failure]:
    """Each file under the roots once, in a repeatable order. A root is a folder or a single file.

    `exclude` holds gitignore-style patterns. Links are followed, after the real folders, so that a folder
    with two names is known by its own.
    """
    absolute = sorted({os.path.abspath(root) for root in roots})
    exclusion = Exclusion(absolute, exclude)
    folders = [root for root in absolute if os.path.isdir(root)]
    single_files = set(absolute).difference(folders)
    for found in _Walk(exclusion).folders(folders):
        single_files.discard(found.path)
        yield found
    yield from _single_files(sorted(path for path in single_files if not exclusion.excludes(path)))


class _Walk:
    def __init__(self, exclusion: Exclusion) -> None:
        self._exclusion = exclusion
        # Real paths, because network file systems make up their inode numbers.
        self._seen: set[str] = set()
        self._starts: deque[tuple[str, Pages]] = deque()

    def folders(self, roots: Sequence[str]) -> Iterator[PhotoFile | Failure]:
        self._starts.extend((root, pages_above(root)) for root in roots)
        while self._starts:
            path, pages = self._starts.popleft()
            pending = [(path, os.path.realpath(path), pages)]
            while pending:
                path, real, pages = pending.pop()
                if real not in self._seen:
                    self._seen.add(real)
                    below: list[tuple[str, str, Pages]] = []
                    yield from self._folder(path, real, pages, below)
                    pending.extend(reversed(below))

    def _folder(
        self, path: str, real: str, pages: Pages, below: list[tuple[str, str, Pages]]
    ) -> Iterator[PhotoFile | Failure]:
        """Yields the files, and appends the subfolders to `below`."""
        try:
            folder = Folder(path, pages)
        except OSError as error:
            yield Failure(path, f"the folder cannot be read: {_cause(error)}")
            return
        for entry in folder.entries:
            is_folder = _is_folder(entry)
            if is_junk(path, entry.name) or self._exclusion.excludes(entry.path, is_folder=is_folder):
                continue
            if not is_folder:
                if extension(entry.name) not in OTHER_EXTENSIONS and (found := _file(folder, entry.name)):
                    yield found
            elif not entry.is_symlink():
                below.append((entry.path, os.path.join(real, entry.name), folder.pages_below(entry.name)))
            elif Path(real).is_relative_to(os.path.realpath(entry.path)):
                yield Failure(entry.path, "a link loop: it leads to a folder above it; remove or exclude it")
            else:
                self._starts.append((entry.path, folder.pages_below(entry.name)))


def _single_files(paths: Sequence[str]) -> Iterator[PhotoFile | Failure]:
    folder = None
    for path in paths:
        parent, name = os.path.split(path)
        try:
            if folder is None or folder.path != parent:
                folder = Folder(parent, pages_above(parent))
        except OSError as error:
            yield Failure(path, f"its folder cannot be read: {_cause(error)}")
            continue
        if found := _file(folder, name):
            yield found


def _file(folder: Folder, name: str) -> PhotoFile | Failure | None:
    path = os.path.join(folder.path, name)
    try:
        status = os.stat(path)
    except OSError as error:
        if error.errno == errno.ENOENT and os.path.islink(path):
            return Failure(path, "a link whose target is missing")
        return Failure(path, _cause(error))
    if stat.S_ISREG(status.st_mode):
        return folder.photo_file(name, status)
    if extension(name) in PHOTO_EXTENSIONS:
        return Failure(path, "a pipe, socket or device, not a regular file")
    return None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _cause(error: OSError) -> str:
    return "a link loop" if error.errno == errno.ELOOP else (error.strerror or str(error)).lower()
