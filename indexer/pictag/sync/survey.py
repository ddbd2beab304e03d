"""Comparing the files on disk with the stored stamps, without opening a photo."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import TypeVar

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.progress import Progress
from pictag.extractors.extractor import METADATA_VERSION
from pictag.media.exclusion import Rule, is_excluded
from pictag.media.files import Failure, PhotoFile, Placeholder
from pictag.media.walk import walk
from pictag.photo import FileState, StoredPhoto
from pictag.store.photos import Stamp
from pictag.store.store import Store

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scope:
    """The files that a run answers for."""

    roots: tuple[str, ...]
    exclude: tuple[str | Rule, ...] = ()
    shard: tuple[int, int] = (0, 1)
    """This worker's number, from 0, and the number of workers."""

    def holds(self, path: str) -> bool:
        """Whether it is one of the roots or lies under one."""
        return path in self._exact or path.startswith(self._folders)

    @cached_property
    def _exact(self) -> frozenset[str]:
        return frozenset(self.roots)

    @cached_property
    def _folders(self) -> tuple[str, ...]:
        return tuple(os.path.join(root, "") for root in self.roots)

    def is_own(self, path: str) -> bool:
        """Whether it is in this worker's share."""
        number, workers = self.shard
        # Not a CRC: its low bits ignore some digits, which can give one worker a whole numbered series.
        return workers == 1 or int(hashlib.sha256(os.fsencode(path)).hexdigest(), 16) % workers == number


@dataclass(frozen=True)
class Task:
    """A file to read."""

    file: PhotoFile
    holders: tuple[str, ...]
    """The ids of the photos that the index has at this path."""
    former: tuple[str, str] | None = None
    """The id and the path of the photo that the index has in the same place of a folder that has moved."""


@dataclass
class Survey:
    """What is to be done."""

    unchanged: int = 0
    to_read: list[Task] = field(default_factory=list)
    """New and changed files, and those that an extractor has yet to see."""
    returned: dict[str, str] = field(default_factory=dict)
    """Hidden files that are back as they were: the photo's id by path."""
    unmet: dict[str, list[Stamp]] = field(default_factory=dict)
    """Stored paths that the walk did not come to."""
    excluded: dict[str, list[Stamp]] = field(default_factory=dict)
    """Stored paths that the walk now leaves out."""
    copies: list[tuple[str, str]] = field(default_factory=list)
    """Paths outside the roots that count as present, each with a path of the same photo under the roots."""
    in_cloud: list[str] = field(default_factory=list)
    """Files and folders that reading would download."""
    failures: list[Failure] = field(default_factory=list)


def stamp_of(file: PhotoFile) -> str:
    """What `StoredFile.stamp` holds."""
    return f"{METADATA_VERSION} {file.stamp}"


def survey(store: Store | None, scope: Scope, versions: Mapping[str, str], progress: Progress) -> Survey:
    """Walk the roots. `versions` are the extractors'. The files of other workers are left as they are."""
    result = Survey()
    roots, files = [Path(root) for root in scope.roots], []
    listing = _in_background(lambda: _stored(store, scope))
    with progress.task("Looking for photos", unit="files") as advance:
        for file in walk(roots, scope.exclude):
            if scope.is_own(file.path):
                advance(1)
                files.append(file)
        stored, result.copies = listing.result()
    for file in files:
        _sort(file, stored, versions, result)
    in_cloud = set(result.in_cloud)
    for path, stamps in stored.items():
        if path in in_cloud or (in_cloud and not in_cloud.isdisjoint(map(str, Path(path).parents))):
            result.unchanged += 1
        elif not is_excluded(path, roots, scope.exclude):
            result.unmet[path] = stamps
        elif stamps[0].state != "excluded" and not _was_named(path, stamps[0], scope):
            result.excluded[path] = stamps
    _log.info(
        "%d files to read, %d unchanged, %d not met", len(result.to_read), result.unchanged, len(result.unmet)
    )
    return result


def _in_background(work: Callable[[], _T]) -> Future[_T]:
    """Not by a pool, whose thread would hold up Ctrl-C while it waits for an engine that is down."""
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _stored(store: Store | None, scope: Scope) -> tuple[dict[str, list[Stamp]], list[tuple[str, str]]]:
    """This worker's stamps by their paths, and `Survey.copies`."""
    stored: dict[str, list[Stamp]] = {}
    copies: list[tuple[str, str]] = []
    for _, group in groupby(store.photos.stamps(scope.roots) if store else (), lambda entry: entry[1].id):
        paths = dict(group)
        inside = dict.fromkeys(filter(scope.holds, paths))
        for path, stamp in paths.items():
            if path not in inside:
                copies += [(path, own) for own in islice(inside, 1) if stamp.state == "present"]
            elif scope.is_own(path):
                stored.setdefault(path, []).append(stamp)
    return stored, copies


def _sort(
    file: PhotoFile | Failure, stored: dict[str, list[Stamp]], versions: Mapping[str, str], result: Survey
) -> None:
    if isinstance(file, Placeholder):
        result.in_cloud.append(file.path)
        return
    if isinstance(file, Failure):
        result.failures.append(file)
        return
    stamps: Sequence[Stamp] = stored.pop(file.path, ())
    # A run that was killed between two writes leaves two photos at one path.
    if (
        len(stamps) != 1
        or stamps[0].stamp != stamp_of(file)
        or not versions.items() <= stamps[0].versions.items()
    ):
        result.to_read.append(Task(file, tuple(stamp.id for stamp in stamps)))
        return
    result.unchanged += 1
    if stamps[0].state != "present":
        result.returned[file.path] = stamps[0].id


def _was_named(path: str, stamp: Stamp, scope: Scope) -> bool:
    """Whether a file that every walk leaves out was indexed on purpose, and not for want of a rule against it."""
    is_hidden = any(path.startswith(root) and f"{os.sep}." in path[len(root) :] for root in scope.roots)
    by_these_rules = stamp.stamp.startswith(f"{METADATA_VERSION} ")
    return (is_hidden or by_these_rules) and is_excluded(path, [Path(root) for root in scope.roots])


def set_states(store: Store, ids: Iterable[str], states: Mapping[str, FileState]) -> None:
    """Give these photos' files the states listed by path."""

    def edit(photo: StoredPhoto) -> StoredPhoto:
        files = (
            file if file.state == "replaced" else replace(file, state=states.get(file.path, file.state))
            for file in photo.files
        )
        return replace(photo, files=tuple(files))

    for page in batches(sorted(set(ids)), PAGE_SIZE):
        store.photos.change(store.photos.get(page).values(), lambda photos: list(map(edit, photos)))
