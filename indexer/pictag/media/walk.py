"""Finding the files that may be photos, with their sidecars and saved pages, without opening any."""

import errno
import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from pictag.media.exclusion import Exclusion, Rule, is_junk
from pictag.media.files import (
    IN_THE_CLOUD,
    MEDIA_EXTENSIONS,
    OTHER_EXTENSIONS,
    PAGE_EXTENSIONS,
    UNREAD_EXTENSIONS,
    Failure,
    Page,
    PhotoFile,
    Placeholder,
    extension,
    is_dataless,
    is_placeholder,
    name_key,
    stubbed_name,
)
from pictag.media.sidecar_names import SidecarNames

# Browsers save `Cat.html` with the folder `Cat_files`, whose suffix is in the browser's language.
_ASSET_FOLDER = re.compile(
    r"(.+)[_.-](files|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|filer|file|pliki|soubory"
    r"|tiedostot|elemei|dosyalar|fitxers|datoteke|failid)",
    re.DOTALL,
)
# A page without such a folder may show images this many folders below it, as in `assets/img/`.
_PAGE_REACH = 2


@dataclass(frozen=True)
class _Pages:
    """The saved pages that reach into a folder from above."""

    by_distance: tuple[tuple[Page, ...], ...] = ()
    are_owners: bool = False
    """Whether the folder was made for them by a browser."""


class _Folder:
    """Listing raises OSError."""

    def __init__(self, path: str, above: _Pages) -> None:
        self.path = path
        with os.scandir(path) as entries:
            self.entries = sorted(entries, key=lambda entry: entry.name)
        names = [entry.name for entry in self.entries]
        self.stubbed = sorted({name for name in map(stubbed_name, names) if name}.difference(names))
        names = [name for name in sorted(names + self.stubbed) if not name.startswith(".")]
        self._sidecars = SidecarNames(names)
        self._above = above
        self._own_pages = tuple(self._pages_among(names))
        self._by_stem = {_page_stem(page): page for page in self._own_pages}
        owned = {_owner_stem(name) for name in names} if self._own_pages else set()
        self._loose_pages = tuple(page for page in self._own_pages if _page_stem(page) not in owned)
        self._pages = sum(above.by_distance, ()) + self._own_pages
        self._pages_stamp = _digest(repr(self._pages)) if self._pages else ""

    def photo_file(self, name: str, status: os.stat_result) -> PhotoFile | Placeholder:
        xmp = tuple(os.path.join(self.path, sidecar) for sidecar in self._sidecars.xmp(name))
        takeout = self._sidecars.takeout(name)
        takeout = takeout and os.path.join(self.path, takeout)
        state = _state(status) + self._pages_stamp
        path = os.path.join(self.path, name)
        for sidecar in (*xmp, takeout) if takeout else xmp:
            if is_placeholder(sidecar):
                # Read without it, the photo would lose the keywords that stand there.
                return Placeholder(path, f"its sidecar {os.path.basename(sidecar)} is {IN_THE_CLOUD}")
            state += f"|{os.path.basename(sidecar)!r}{_state_of(sidecar)}"
        return PhotoFile(
            path, _digest(state), xmp, takeout, self._pages, self._above.are_owners, status.st_mtime
        )

    def may_be_photo(self, name: str) -> bool:
        """The drawings of a saved page are its icons and logos."""
        return extension(name) not in OTHER_EXTENSIONS and not (self._pages and extension(name) == "svg")

    def pages_below(self, name: str) -> _Pages:
        """The pages that reach into the subfolder `name`."""
        if owner := self._by_stem.get(_owner_stem(name) or ""):
            return _Pages(((owner,),), are_owners=True)
        if self._above.are_owners:
            return self._above
        return _Pages((self._loose_pages, *self._above.by_distance)[:_PAGE_REACH])

    def _pages_among(self, names: Iterable[str]) -> Iterable[Page]:
        for name in names:
            if extension(name) in PAGE_EXTENSIONS:
                path = os.path.join(self.path, name)
                yield Page(path, _state_of(path))


def _pages_above(root: str) -> _Pages:
    """The page that owns a folder at which a walk starts. No other page outside the roots is read."""
    parent, name = os.path.split(root)
    if _owner_stem(name) is None or is_placeholder(parent):
        return _Pages()
    try:
        pages = _Folder(parent, _Pages()).pages_below(name)
    except OSError:
        return _Pages()
    return pages if pages.are_owners else _Pages()


def walk(roots: Sequence[Path], exclude: Sequence[str | Rule] = ()) -> Iterator[PhotoFile | Failure]:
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
        self._starts: deque[tuple[str, _Pages]] = deque()

    def folders(self, roots: Sequence[str]) -> Iterator[PhotoFile | Failure]:
        self._starts.extend((root, _pages_above(root)) for root in roots)
        while self._starts:
            path, pages = self._starts.popleft()
            pending = [(path, os.path.realpath(path), pages)]
            while pending:
                path, real, pages = pending.pop()
                if real not in self._seen:
                    self._seen.add(real)
                    below: list[tuple[str, str, _Pages]] = []
                    yield from self._folder(path, real, pages, below)
                    pending.extend(reversed(below))

    def _folder(
        self, path: str, real: str, pages: _Pages, below: list[tuple[str, str, _Pages]]
    ) -> Iterator[PhotoFile | Failure]:
        """Yields the files, and appends the subfolders to `below`."""
        if is_placeholder(path):
            yield Placeholder(path, f"the folder is {IN_THE_CLOUD}")
            return
        try:
            folder = _Folder(path, pages)
        except OSError as error:
            yield Failure(path, f"the folder cannot be read: {_cause(error)}")
            return
        for name in folder.stubbed:
            stub = os.path.join(path, name)
            if not is_junk(path, name) and not self._exclusion.excludes(stub) and _may_hold_pictures(stub):
                yield Placeholder(stub, f"it is {IN_THE_CLOUD}")
        for entry in folder.entries:
            is_folder = _is_folder(entry)
            if is_junk(path, entry.name) or self._exclusion.excludes(entry.path, is_folder=is_folder):
                continue
            if not is_folder:
                if folder.may_be_photo(entry.name) and (found := _file(folder, entry.name)):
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
        if is_placeholder(parent) or is_placeholder(path):
            yield Placeholder(path, f"it is {IN_THE_CLOUD}")
            continue
        try:
            if folder is None or folder.path != parent:
                folder = _Folder(parent, _pages_above(parent))
        except OSError as error:
            yield Failure(path, f"its folder cannot be read: {_cause(error)}")
            continue
        if found := _file(folder, name):
            yield found


def _file(folder: _Folder, name: str) -> PhotoFile | Failure | None:
    path = os.path.join(folder.path, name)
    try:
        status = os.stat(path)
    except OSError as error:
        if error.errno == errno.ENOENT and os.path.islink(path):
            return Failure(path, "a link whose target is missing")
        return Failure(path, _cause(error))
    if is_dataless(status):
        return Placeholder(path, f"it is {IN_THE_CLOUD}") if _may_hold_pictures(path) else None
    if stat.S_ISREG(status.st_mode):
        return folder.photo_file(name, status)
    if extension(name) in MEDIA_EXTENSIONS:
        return Failure(path, "a pipe, socket or device, not a regular file")
    return None


def _may_hold_pictures(path: str) -> bool:
    """A placeholder has only its name to be judged by. A stub may stand for a whole library."""
    ending = extension(path)
    return (
        not ending
        or ending in MEDIA_EXTENSIONS
        or ending in UNREAD_EXTENSIONS
        or ending.endswith(("library", "catalog"))
    )


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _cause(error: OSError) -> str:
    return "a link loop" if error.errno == errno.ELOOP else (error.strerror or str(error)).lower()


def _page_stem(page: Page) -> str:
    return name_key(os.path.basename(page.path).rpartition(".")[0])


def _owner_stem(name: str) -> str | None:
    match = _ASSET_FOLDER.fullmatch(name_key(name))
    return match[1] if match else None


def lone_stamp(status: os.stat_result) -> str:
    """The `PhotoFile.stamp` of a file with no sidecar and no saved page, for which no folder need be listed."""
    return _digest(_state(status))


def _state(status: os.stat_result) -> str:
    # The change time catches the editors that put the modification time back.
    return f"{status.st_size},{status.st_mtime_ns},{status.st_ctime_ns}"


def _state_of(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "unreadable"
    return _state(status) if stat.S_ISREG(status.st_mode) and not is_dataless(status) else "irregular"


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()
