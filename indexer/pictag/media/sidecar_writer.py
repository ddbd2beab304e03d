"""Writing a photo's XMP sidecar: under which name, with which permissions, and in a single step."""

import ctypes
import os
import secrets
import shutil
import stat
import struct
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dcmrm.errors import FileError
from dcmrm.words import Keyword
from pictag.media.content import cause, read_text_file
from pictag.media.exclusion import managed_library
from pictag.media.files import (
    PHOTO_EXTENSIONS,
    PROPRIETARY_RAW_EXTENSIONS,
    extension,
    is_placeholder,
    name_key,
    stubbed_name,
)
from pictag.media.sidecar_names import SidecarNames, stem
from pictag.media.xmp_regions import NamedFaces
from pictag.media.xmp_update import Tag, updated_sidecar

# Linux keeps an access control list as an extended attribute: a version, then (tag, permissions, id) entries.
_ACL = "system.posix_acl_access"
_ACL_USER, _ACL_OWN_GROUP, _ACL_GROUP = 2, 4, 8
_COPYFILE_ACL_AND_XATTR = 0b101
_NEW_RAW = (
    "Lightroom would replace its catalog's keywords, rating and edits for a RAW file on reading a new sidecar; "
    "save its metadata to the files first, or pass --raw-sidecars"
)
_IN_THE_CLOUD = "the photo or its sidecar is only in the cloud; keep it on this device, and export again"


@dataclass(frozen=True)
class SidecarWrite:
    path: str
    changed: bool
    """False if the sidecar said all this already, or if there was nothing to say and so none was made."""
    skipped: str | None = None
    """Why none was written, if writing one would put another program's work at risk or start a download."""


class SidecarWriter:
    """Lists a folder once if that folder's photos come together.

    With `raw_sidecars`, a camera's RAW file that has no sidecar gets one.
    """

    def __init__(self, *, raw_sidecars: bool = False) -> None:
        self._raw_sidecars = raw_sidecars
        self._folders: dict[str, _Folder] = {}

    def write(
        self,
        photo: str | os.PathLike[str],
        keywords: Sequence[Keyword],
        tags: Sequence[Tag],
        faces: NamedFaces | None = None,
    ) -> SidecarWrite:
        """Merges all of a photo's keywords, tags and faces into its sidecar, in place of an earlier export's.

        Raises DcmrmError, and then the sidecar is as it was.
        """
        photo = os.path.abspath(photo)
        folder, name = os.path.split(photo)
        if is_placeholder(folder) or is_placeholder(photo):
            return SidecarWrite(f"{photo}.xmp", False, _IN_THE_CLOUD)
        try:
            os.stat(photo)
            names, are_new = self._folder(folder).sidecars_to_write(name)
        except OSError as error:
            raise FileError(
                f"Cannot write a sidecar for {photo}: {cause(error)}. Check that its drive is connected."
            ) from error
        paths = [os.path.join(folder, sidecar) for sidecar in names]
        if any(map(is_placeholder, paths)):
            return SidecarWrite(paths[0], False, _IN_THE_CLOUD)
        if program := next(filter(None, map(managed_library, paths)), None):
            return SidecarWrite(paths[0], False, f"nothing is written inside the library of {program}")
        if are_new and extension(name) in PROPRIETARY_RAW_EXTENSIONS and not self._raw_sidecars:
            return SidecarWrite(paths[0], False, _NEW_RAW)
        # Every sidecar is merged before any is written, so that a broken one stops them all.
        updates = [(path, *_merged(path, keywords, tags, faces)) for path in paths]
        for path, old, new in updates:
            if new is not None:
                _replace(photo, path, old, new)
            elif old and b"urn:pictag:" in old:
                # The photo may have been made private since the last export.
                with suppress(OSError):
                    _restrict(path, photo)
        return SidecarWrite(paths[0], any(new is not None for _, _, new in updates))

    def _folder(self, path: str) -> "_Folder":
        if path not in self._folders:
            # In path order, a folder's photos go on after those of its subfolders.
            above = {other: listing for other, listing in self._folders.items() if path.startswith(other)}
            self._folders = above | {path: _Folder([stubbed_name(name) or name for name in os.listdir(path)])}
        return self._folders[path]


class _Folder:
    def __init__(self, names: Sequence[str]) -> None:
        self._sidecars = SidecarNames(names)
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            if extension(name) in PHOTO_EXTENSIONS:
                self._by_stem[name_key(stem(name))].append(name)

    def sidecars_to_write(self, photo: str) -> tuple[list[str], bool]:
        """Those that are this photo's alone, or else the name that most programs look for; and whether it is new."""
        twins = [name for name in self._by_stem[name_key(stem(photo))] if name != photo]
        is_raw = extension(photo) in PROPRIETARY_RAW_EXTENSIONS
        # Of a RAW and its JPEG, `name.xmp` is the RAW's. Lightroom reads only that name, and only for a RAW.
        owns_short = not any(not is_raw or extension(twin) in PROPRIETARY_RAW_EXTENSIONS for twin in twins)
        own = [
            name for name in self._sidecars.xmp(photo) if owns_short or name_key(name[:-4]) == name_key(photo)
        ]
        return own or [f"{stem(photo) if is_raw and owns_short else photo}.xmp"], not own


def _read(path: str) -> bytes | None:
    return read_text_file(path) if os.path.lexists(path) else None


def _merged(
    path: str, keywords: Sequence[Keyword], tags: Sequence[Tag], faces: NamedFaces | None
) -> tuple[bytes | None, bytes | None]:
    try:
        old = _read(path)
        return old, updated_sidecar(old, keywords, tags, faces)
    except (OSError, ValueError) as error:
        raise FileError(
            f"The sidecar {path} is left as it is: {cause(error)}. Repair or remove it."
        ) from error


def _replace(photo: str, path: str, old: bytes | None, new: bytes) -> None:
    target = os.path.realpath(path)
    # Hidden, so that the walk passes over one that a crash leaves behind.
    temporary = os.path.join(os.path.dirname(target), f".pictag-{secrets.token_hex(6)}.tmp")
    try:
        if old is not None and not os.access(target, os.W_OK):
            raise OSError("it is read-only")
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            _take_access(temporary, photo if old is None else target, is_new=old is None)
            # Memory cards and some network drives have no permissions.
            with suppress(OSError):
                _restrict(temporary, photo)
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
        if _read(path) != old:
            raise FileError(f"Another program changed the sidecar {path} during the export. Export again.")
        os.replace(temporary, target)
    except OSError as error:
        raise FileError(
            f"Cannot write the sidecar {path}: {cause(error)}. Check the permissions and the free space."
        ) from error
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _take_access(path: str, model: str, *, is_new: bool) -> None:
    """Give a file the owner and permissions of its photo, or all attributes of the sidecar that it replaces."""
    status = os.stat(model)
    if sys.platform != "win32":
        # Anybody may choose among their own groups, but only root may give a file away.
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(path, owner, status.st_gid)
    if sys.platform == "linux":
        # The list that the folder hands down may admit people whom the model does not.
        with suppress(OSError):
            os.removexattr(path, _ACL)
        with suppress(OSError):
            os.setxattr(path, _ACL, os.getxattr(model, _ACL))
    elif sys.platform == "darwin" and not is_new:
        ctypes.CDLL(None).copyfile(os.fsencode(model), os.fsencode(path), None, _COPYFILE_ACL_AND_XATTR)
    with suppress(OSError):
        if is_new:
            os.chmod(path, status.st_mode & 0o064 | 0o600)
        else:
            shutil.copystat(model, path)


def _restrict(sidecar: str, photo: str) -> None:
    """Shut out those who cannot read the photo."""
    mode, allowed = stat.S_IMODE(os.stat(sidecar).st_mode), os.stat(photo).st_mode
    if allowed & 0o044 != 0o044:
        keeps_group = allowed & stat.S_IRGRP and _readers(sidecar) <= _readers(photo)
        if (private := mode & (0o770 if keeps_group else 0o700)) != mode:
            os.chmod(sidecar, private)


def _readers(path: str) -> set[tuple[int, int]]:
    """The groups and users for whom the mode's group bits stand."""
    own = _ACL_GROUP, os.stat(path).st_gid
    if sys.platform == "linux":
        with suppress(OSError):
            return {
                own if tag == _ACL_OWN_GROUP else (tag, number)
                for tag, rights, number in struct.iter_unpack("<HHI", os.getxattr(path, _ACL)[4:])
                if rights & 4 and tag in (_ACL_USER, _ACL_OWN_GROUP, _ACL_GROUP)
            }
    return {own}
