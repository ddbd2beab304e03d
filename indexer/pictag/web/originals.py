"""Which files still hold the very bytes that were indexed. Whatever took their place is never handed out."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from dcmrm.errors import FileError
from pictag.media.content import cause, open_regular
from pictag.media.files import PhotoFile, is_placeholder
from pictag.media.read import UnreadablePhoto, file_digest
from pictag.media.walk import lone_stamp, walk
from pictag.photo import StoredFile, StoredPhoto

_REMEDY = "Connect its drive, or run `pictag index` on its folder again."


class FileUnavailable(FileError):
    """No file holds this photo now."""


def original_path(
    photo: StoredPhoto, *, download: bool = True, stamps: Mapping[str, str] | None = None
) -> str:
    """Without `download`, a file that is only in the cloud does not count. Raises `FileUnavailable`."""
    faults = []
    for file in sorted(photo.current_files, key=lambda own: own.state != "present"):
        if not download and is_placeholder(file.path):
            faults.append(
                f"{file.path} is only in the cloud. Keep it on this device, or download the original."
            )
        elif fault := _fault(photo.id, file, (stamps or {}).get(file.path)):
            faults.append(f"{fault}. {_REMEDY}")
        else:
            return file.path
    raise FileUnavailable(faults[0] if faults else f"The photo has no file. {_REMEDY}")


def why_unavailable(photo: StoredPhoto) -> str | None:
    """None if a file can be read now, with no download."""
    try:
        original_path(photo, download=False)
    except FileUnavailable as error:
        return str(error)
    return None


def is_missing(photo: StoredPhoto, file: StoredFile) -> bool:
    """Whether the photo is no longer at this path. A file in the cloud is taken on trust."""
    return not is_placeholder(file.path) and _fault(photo.id, file) is not None


def current_stamps(photos: Iterable[StoredPhoto]) -> dict[str, str]:
    """By path. For many photos, listing their folders is far quicker than hashing each file that has a sidecar."""
    paths = [Path(file.path) for photo in photos for file in photo.current_files if os.path.isfile(file.path)]
    return {own.path: own.stamp for own in walk(paths) if isinstance(own, PhotoFile)}


def _fault(identifier: str, file: StoredFile, stamp: str | None = None) -> str | None:
    """A file with the size and the times that were indexed is not read. Any other is hashed once."""
    try:
        with open_regular(file.path) as opened:
            own = lone_stamp(os.fstat(opened.fileno()))
        # A stored stamp starts with the version of the code that read the metadata.
        if file.stamp.rpartition(" ")[2] in (own, stamp) or _digest(file.path, own) == identifier:
            return None
    except OSError as error:
        return f"Cannot read {file.path}: {cause(error)}"
    except UnreadablePhoto as error:
        return f"Cannot read {file.path}: {error}"
    return f"{file.path} has changed since it was indexed"


@lru_cache(maxsize=16_384)
def _digest(path: str, stamp: str) -> str:
    """The stamp is part of the cache's key."""
    return file_digest(path)
