"""This computer's folders, from which the owner chooses one to scan."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil

from dcmrm.errors import FileError, NotFound, UsageError
from pictag.collection import Collection
from pictag.media.content import cause
from pictag.media.exclusion import is_junk
from pictag.media.files import MEDIA_EXTENSIONS, extension, name_key
from pictag.media.spelling import disk_path
from pictag.store.photo_source import real_path

# Where Windows, macOS and Linux put drives and network shares. WSL keeps its own machinery in /mnt too.
_DRIVE = re.compile(r"[A-Z]:\\$|/Volumes/|/media/|/run/media/|/mnt(/(?!wslg?(/|$))|$)")


def chosen_folder(path: str) -> str:
    """The absolute path of a folder that exists. An empty path means Pictures, or else the home."""
    if not path:
        return next(
            str(own) for own in (platformdirs.user_pictures_path(), Path.home(), Path("/")) if own.is_dir()
        )
    if "\0" in path or not os.path.isabs(os.path.expanduser(path)):
        raise UsageError(f"{path!r} is not the whole path of a folder. Give one such as {Path.home()}.")
    if not os.path.isdir(whole := disk_path(path)):
        raise NotFound(f"{whole} is not a folder. Check the path, and that its drive is connected.")
    return whole


def contents(folder: str) -> tuple[list[str], int]:
    """The paths of the folders in it that a scan would enter, and the number of its own photos and videos."""
    folders, photos = [], 0
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if is_junk(folder, entry.name):
                        continue
                    if entry.is_dir():
                        folders.append(entry.path)
                    else:
                        photos += extension(entry.name) in MEDIA_EXTENSIONS and entry.is_file()
    except OSError as error:
        raise FileError(f"Cannot read {folder}: {cause(error)}. Choose another folder.") from error
    return sorted(folders, key=name_key), photos


def places() -> dict[str, str]:
    """Names by path: the home, Pictures and the drives."""
    pictures = platformdirs.user_pictures_path()
    found = {str(pictures): pictures.name} if pictures != Path.home() and pictures.is_dir() else {}
    # Nothing is asked of a drive here: one on the network that has gone would hold up the answer.
    drives = sorted(
        own.mountpoint for own in psutil.disk_partitions(all=True) if _DRIVE.match(own.mountpoint)
    )
    return {str(Path.home()): "Home"} | found | {own: os.path.basename(own) or own for own in drives}


def indexed_folders(collection: Collection) -> list[str]:
    """An index does not remember which folders it was given, only where its photos are."""
    return outermost(map(real_path, collection.store.photos.value_counts("folder")))


def outermost(folders: Iterable[str]) -> list[str]:
    """The fewest folders that hold these. A parent stands for its folders only if it has nothing else to scan."""
    known = {Path(own) for own in folders}
    tops = {own: own for own in known if known.isdisjoint(own.parents)}
    for depth in range(max((len(own.parts) for own in tops), default=0), 1, -1):
        families = defaultdict(list)
        for own in tops:
            if len(own.parts) == depth:
                families[own.parent].append(own)
        for parent, children in families.items():
            with suppress(FileError):
                inside, photos = contents(str(parent))
                if not photos and {*map(Path, inside)} == {*children}:
                    shown = [tops.pop(own) for own in children]
                    # An only child is the better name for both.
                    tops[parent] = shown[0] if len(shown) == 1 else parent
    return sorted(map(str, tops.values()), key=name_key)
