"""Comparing the files on disk with the stored stamps, without opening a photo."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.progress import Progress
from pictag.media.files import Failure, PhotoFile
from pictag.media.walk import is_excluded, walk
from pictag.photo import FileState, StoredPhoto
from pictag.store.photos import Stamp
from pictag.store.store import Store


@dataclass(frozen=True)
class Scope:
    """The files that a run answers for."""

    roots: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    shard: tuple[int, int] = (0, 1)
    """This worker's number, from 0, and the number of workers."""

    def is_own(self, path: str) -> bool:
        number, workers = self.shard
        # Not a CRC: its low bits ignore some digits, which can give one worker a whole numbered series.
        return workers == 1 or int(hashlib.sha256(os.fsencode(path)).hexdigest(), 16) % workers == number


@dataclass
class Survey:
    """What is to be done."""

    unchanged: int = 0
    to_read: list[tuple[PhotoFile, tuple[str, ...]]] = field(default_factory=list)
    """New and changed files, each with the ids of the photos that the index has at its path."""
    returned: dict[str, str] = field(default_factory=dict)
    """Missing files that are back as they were: the photo's id by path."""
    unmet: dict[str, list[Stamp]] = field(default_factory=dict)
    """Stored paths that the walk did not come to."""
    failures: list[Failure] = field(default_factory=list)


def survey(store: Store | None, scope: Scope, progress: Progress) -> Survey:
    """Walk the roots. Excluded files, and those of other workers, are left as they are."""
    result = Survey()
    stored: dict[str, list[Stamp]] = {}
    if store:
        store.photos.documents.refresh()
        for path, stamp in store.photos.stamps(scope.roots):
            if scope.is_own(path):
                stored.setdefault(path, []).append(stamp)
    roots = [Path(root) for root in scope.roots]
    with progress.task("Looking for photos", unit="files") as advance:
        for file in walk(roots, scope.exclude):
            if scope.is_own(file.path):
                advance(1)
                _sort(file, stored, result)
    result.unmet = {path: own for path, own in stored.items() if not is_excluded(path, roots, scope.exclude)}
    return result


def _sort(file: PhotoFile | Failure, stored: dict[str, list[Stamp]], result: Survey) -> None:
    if isinstance(file, Failure):
        result.failures.append(file)
        return
    stamps: Sequence[Stamp] = stored.pop(file.path, ())
    # A run that was killed between two writes leaves two photos at one path.
    if len(stamps) != 1 or stamps[0].stamp != file.stamp:
        result.to_read.append((file, tuple(stamp.id for stamp in stamps)))
        return
    result.unchanged += 1
    if not stamps[0].is_present:
        result.returned[file.path] = stamps[0].id


def set_states(store: Store, ids: Iterable[str], states: Mapping[str, FileState]) -> None:
    """Give these photos' files the states listed by path."""

    def edit(photo: StoredPhoto) -> StoredPhoto:
        files = (
            file if file.state == "replaced" else replace(file, state=states.get(file.path, file.state))
            for file in photo.files
        )
        return replace(photo, files=tuple(files))

    for page in batches(ids, PAGE_SIZE):
        store.photos.change(store.photos.get(page).values(), lambda photos: list(map(edit, photos)))
