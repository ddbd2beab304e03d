"""Writing keywords and tags to XMP sidecars. The photo's own file is never touched."""

import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dcmrm.errors import DcmrmError
from dcmrm.words import Keyword
from pictag.media.content import cause, read_text_file
from pictag.media.files import PHOTO_EXTENSIONS, PROPRIETARY_RAW_EXTENSIONS, extension, name_key
from pictag.media.sidecar_names import SidecarNames, stem
from pictag.media.xmp_update import updated_sidecar

__all__ = ["SidecarWrite", "SidecarWriter", "write_sidecar"]


@dataclass(frozen=True)
class SidecarWrite:
    path: str
    changed: bool
    """False if the sidecar said all this already, or if there was nothing to say and so none was made."""


def write_sidecar(
    photo: str | os.PathLike[str],
    keywords: Sequence[Keyword],
    tags: Sequence[str],
    rejected: Sequence[str] = (),
) -> SidecarWrite:
    """Merges all of a photo's keywords and its tags into its sidecar, in place of an earlier export's tags.

    A word in `rejected` is taken out if an earlier export put it in. Raises DcmrmError, and then the sidecar
    is as it was.
    """
    return SidecarWriter().write(photo, keywords, tags, rejected)


class SidecarWriter:
    """`write_sidecar` for many photos. It lists a folder once if that folder's photos come together."""

    def __init__(self) -> None:
        self._folders: dict[str, _Folder] = {}

    def write(
        self,
        photo: str | os.PathLike[str],
        keywords: Sequence[Keyword],
        tags: Sequence[str],
        rejected: Sequence[str] = (),
    ) -> SidecarWrite:
        folder, name = os.path.split(os.path.abspath(photo))
        try:
            os.stat(photo)
            paths = [
                os.path.join(folder, sidecar) for sidecar in self._folder(folder).sidecars_to_write(name)
            ]
        except OSError as error:
            raise DcmrmError(
                f"Cannot write a sidecar for {photo}: {cause(error)}. Check that its drive is connected."
            ) from error
        # Every sidecar is merged before any is written, so that a broken one stops them all.
        updates = [(path, *_merged(path, keywords, tags, rejected)) for path in paths]
        for path, old, new in updates:
            if new is not None:
                _replace(path, old, new)
        return SidecarWrite(paths[0], any(new is not None for _, _, new in updates))

    def _folder(self, path: str) -> "_Folder":
        if path not in self._folders:
            # In path order, a folder's photos go on after those of its subfolders.
            above = {other: listing for other, listing in self._folders.items() if path.startswith(other)}
            self._folders = above | {path: _Folder(os.listdir(path))}
        return self._folders[path]


class _Folder:
    def __init__(self, names: Sequence[str]) -> None:
        self._sidecars = SidecarNames(names)
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            if extension(name) in PHOTO_EXTENSIONS:
                self._by_stem[name_key(stem(name))].append(name)

    def sidecars_to_write(self, photo: str) -> list[str]:
        """Those that exist and are this photo's alone, or else the one that most programs would look for."""
        twins = [name for name in self._by_stem[name_key(stem(photo))] if name != photo]
        is_raw = extension(photo) in PROPRIETARY_RAW_EXTENSIONS
        # Of a RAW and its JPEG, `name.xmp` is the RAW's.
        owns_short = not any(not is_raw or extension(twin) in PROPRIETARY_RAW_EXTENSIONS for twin in twins)
        found = self._sidecars.xmp(photo)
        own = [name for name in found if owns_short or name_key(name[:-4]) == name_key(photo)]
        # Lightroom reads only `name.xmp`, and only for a RAW. But once that exists, digiKam reads it for the
        # JPEG too, in place of the JPEG's own.
        is_short = is_raw and owns_short and not any(map(self._sidecars.xmp, twins))
        return own or [f"{stem(photo) if is_short else photo}.xmp"]


def _read(path: str) -> bytes | None:
    return read_text_file(path) if os.path.lexists(path) else None


def _merged(
    path: str, keywords: Sequence[Keyword], tags: Sequence[str], rejected: Sequence[str]
) -> tuple[bytes | None, bytes | None]:
    try:
        old = _read(path)
        return old, updated_sidecar(old, keywords, tags, rejected)
    except (OSError, ValueError) as error:
        raise DcmrmError(
            f"The sidecar {path} is left as it is: {cause(error)}. Repair or remove it."
        ) from error


def _replace(path: str, old: bytes | None, new: bytes) -> None:
    target = os.path.realpath(path)
    # Hidden, so that the walk passes over one that a crash leaves behind.
    temporary = os.path.join(os.path.dirname(target), f".pictag-{secrets.token_hex(6)}.tmp")
    try:
        if old is not None and not os.access(target, os.W_OK):
            raise OSError("it is read-only")
        with open(temporary, "xb") as file:
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
        if old is not None:
            # Memory cards and some network drives have no permissions to copy.
            with suppress(OSError):
                shutil.copymode(target, temporary)
        if _read(path) != old:
            raise DcmrmError(f"Another program changed the sidecar {path} during the export. Export again.")
        os.replace(temporary, target)
    except OSError as error:
        raise DcmrmError(
            f"Cannot write the sidecar {path}: {cause(error)}. Check the permissions and the free space."
        ) from error
    finally:
        with suppress(OSError):
            os.unlink(temporary)
