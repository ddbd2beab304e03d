"""A selection of originals as one ZIP file, which is made while it is sent."""

import os
import re
import secrets
import threading
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from dcmrm.errors import NotFound
from pictag.media.content import open_regular
from pictag.media.files import name_key
from pictag.media.walk import lone_stamp
from pictag.photo import StoredPhoto
from pictag.web.originals import FileUnavailable, current_stamps, original_path

LIFETIME_SECONDS = 600.0
_KEPT = 20
_PART_BYTES = 1 << 20
_LEFT_OUT = "missing.txt"
# What Windows refuses in a name, and the bytes of a path that are not UTF-8.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|[. ]\Z')
_DEVICE = re.compile(r"(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z))", re.IGNORECASE)
# Most file systems take 255, and a number may be added.
_MAX_NAME_BYTES = 240


@dataclass(frozen=True)
class Entry:
    """A file as it was when it was checked."""

    path: str
    name: str
    size: int
    stamp: str


class Selection:
    """The files of a download. It holds no picture and no stored photo."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.photos = 0
        """The shots of which some file can be read."""
        self.missing: list[str] = []
        """The paths of the files that cannot."""
        self._names, self._ids = {_LEFT_OUT}, set[str]()
        self._numbers: dict[tuple[str, ...], Iterator[int]] = defaultdict(lambda: count(1))

    def add(self, shots: Sequence[Sequence[StoredPhoto]]) -> None:
        """One file for each photo of each shot."""
        stamps = current_stamps(photo for shot in shots for photo in shot)
        for shot in shots:
            found = {}
            for photo in shot:
                if photo.id in self._ids or not photo.current_files:
                    continue
                self._ids.add(photo.id)
                try:
                    path = original_path(photo, stamps=stamps)
                    found[path] = os.stat(path)
                except (FileUnavailable, OSError):
                    self.missing.append(photo.current_files[0].path)
            self.photos += bool(found)
            for (path, status), name in zip(found.items(), self._unique_names([*found]), strict=True):
                self.entries.append(Entry(path, name, status.st_size, lone_stamp(status)))

    def _unique_names(self, paths: Sequence[str]) -> list[str]:
        """The files of a shot get the same number, so that programs still pair them."""
        parts = [_safe_parts(path) for path in paths]
        keys = tuple(name_key(stem + ending) for stem, ending in parts)
        if len(set(keys)) < len(keys):
            return [name for path in paths for name in self._unique_names([path])]
        for number in self._numbers[keys]:
            names = [f"{stem} ({number}){ending}" if number > 1 else stem + ending for stem, ending in parts]
            if self._names.isdisjoint(map(name_key, names)):
                break
        self._names.update(map(name_key, names))
        return names


class Downloads:
    """The selections that were checked a moment ago, by the names in their addresses."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._offered: dict[str, tuple[float, Selection]] = {}

    def offer(self, selection: Selection) -> str:
        name = secrets.token_hex(16)
        with self._lock:
            self._offered = dict([*self._offered.items(), (name, (time.monotonic(), selection))][-_KEPT:])
        return name

    def get(self, name: str) -> Selection:
        since, selection = self._offered.get(name, (0.0, None))
        if selection is None or time.monotonic() - since > LIFETIME_SECONDS:
            raise NotFound("This download has expired. Select the photos, and download them again.")
        return selection


def zipped(selection: Selection) -> Iterator[bytes]:
    """Photos do not shrink, so they are stored as they are. `missing.txt` names the files that are left out."""
    sink, left_out = _Sink(), [os.path.basename(path) for path in selection.missing]
    with zipfile.ZipFile(sink, "w") as archive:
        for entry in selection.entries:
            is_begun = False
            try:
                with open_regular(entry.path) as file:
                    if lone_stamp(os.fstat(file.fileno())) != entry.stamp:
                        raise OSError("changed")
                    # Its size in advance makes `zipfile` choose ZIP64 where that is needed.
                    info = zipfile.ZipInfo.from_file(entry.path, entry.name, strict_timestamps=False)
                    is_begun = True
                    with archive.open(info, "w") as member:
                        while part := file.read(_PART_BYTES):
                            member.write(part)
                            yield sink.take()
            except OSError:
                # A download that breaks off is better than a whole archive with half a photo in it.
                if is_begun:
                    raise
                left_out.append(entry.name)
        if left_out:
            lines = ["These files were gone or had changed, and are not in this download:", *left_out, ""]
            archive.writestr(_LEFT_OUT, "\n".join(lines).encode(errors="replace"))
    yield sink.take()


class _Sink:
    """`zipfile` never goes back in a file that cannot seek."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._parts.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def _safe_parts(path: str) -> tuple[str, str]:
    """The stem and the ending of a name that any system can unpack."""
    name = _UNSAFE.sub("_", os.path.basename(path))
    stem, ending = os.path.splitext(f"_{name}" if _DEVICE.match(name) else name)
    ending = ending[:10]
    return stem.encode()[: _MAX_NAME_BYTES - len(ending.encode())].decode(errors="ignore"), ending
