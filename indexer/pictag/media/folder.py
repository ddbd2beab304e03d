"""One folder's listing: its photos with their sidecars and saved pages."""

import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

from pictag.media.files import PAGE_EXTENSIONS, Page, PhotoFile, extension, name_key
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
class Pages:
    """The saved pages that reach into a folder from above."""

    by_distance: tuple[tuple[Page, ...], ...] = ()
    are_owners: bool = False
    """Whether the folder was made for them by a browser."""


class Folder:
    """Listing raises OSError."""

    def __init__(self, path: str, above: Pages) -> None:
        self.path = path
        with os.scandir(path) as entries:
            self.entries = sorted(entries, key=lambda entry: entry.name)
        names = [entry.name for entry in self.entries if not entry.name.startswith(".")]
        self._sidecars = SidecarNames(names)
        self._above = above
        self._own_pages = tuple(self._pages_among(names))
        self._by_stem = {_page_stem(page): page for page in self._own_pages}
        owned = {_owner_stem(name) for name in names} if self._own_pages else set()
        self._loose_pages = tuple(page for page in self._own_pages if _page_stem(page) not in owned)
        self._pages = sum(above.by_distance, ()) + self._own_pages
        self._pages_stamp = _digest(repr(self._pages)) if self._pages else ""

    def photo_file(self, name: str, status: os.stat_result) -> PhotoFile:
        xmp = tuple(os.path.join(self.path, sidecar) for sidecar in self._sidecars.xmp(name))
        takeout = self._sidecars.takeout(name)
        takeout = takeout and os.path.join(self.path, takeout)
        state = _state(status) + self._pages_stamp
        for sidecar in (*xmp, takeout) if takeout else xmp:
            state += f"|{os.path.basename(sidecar)!r}{_state_of(sidecar)}"
        path = os.path.join(self.path, name)
        return PhotoFile(path, _digest(state), xmp, takeout, self._pages, self._above.are_owners)

    def pages_below(self, name: str) -> Pages:
        """The pages that reach into the subfolder `name`."""
        if owner := self._by_stem.get(_owner_stem(name) or ""):
            return Pages(((owner,),), are_owners=True)
        if self._above.are_owners:
            return self._above
        return Pages((self._loose_pages, *self._above.by_distance)[:_PAGE_REACH])

    def _pages_among(self, names: Iterable[str]) -> Iterable[Page]:
        for name in names:
            if extension(name) in PAGE_EXTENSIONS:
                path = os.path.join(self.path, name)
                yield Page(path, _state_of(path))


def pages_above(root: str) -> Pages:
    """The page that owns a folder at which a walk starts. No other page outside the roots is read."""
    parent, name = os.path.split(root)
    if _owner_stem(name) is None:
        return Pages()
    try:
        pages = Folder(parent, Pages()).pages_below(name)
    except OSError:
        return Pages()
    return pages if pages.are_owners else Pages()


def _page_stem(page: Page) -> str:
    return name_key(os.path.basename(page.path).rpartition(".")[0])


def _owner_stem(name: str) -> str | None:
    match = _ASSET_FOLDER.fullmatch(name_key(name))
    return match[1] if match else None


def _state(status: os.stat_result) -> str:
    # The change time catches the editors that put the modification time back.
    return f"{status.st_size},{status.st_mtime_ns},{status.st_ctime_ns}"


def _state_of(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return "unreadable"
    return _state(status) if stat.S_ISREG(status.st_mode) else "irregular"


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()
