"""Noticing that a folder has moved or was copied, so that its old paths are followed although no root holds them.

Paths elsewhere may be on a drive that is not plugged in, or on another computer. So they count only as part of a
folder most of whose files are now under the roots.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from pictag.media.files import is_gone
from pictag.store.lookup import file_digest
from pictag.store.photos import Stamp
from pictag.store.store import Store
from pictag.sync.survey import Scope, Survey

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

# So many new files are read ahead to see where they come from, and so many old ones looked for at the new place.
_SAMPLE = 100

_Move = tuple[str, str]
"""An old path and the new one."""


def follow_relocations(store: Store, scope: Scope, survey: Survey) -> None:
    """Add a moved folder's old paths to `survey.unmet`, and tell each new file which photo was in its place."""
    new = [task.file.path for task in survey.to_read if not task.holders]
    copies = [(old, own) for old, own in _sample(survey.copies) if is_gone(old)]
    former: dict[str, tuple[str, str]] = {}
    for (old, current), stored in _relocations(store, scope, [*copies, *_origins(store, _sample(new))]):
        _log.info("Following the folder %s to %s", old, current)
        for path, stamp in stored.items():
            former[current + path.removeprefix(old)] = stamp.id, path
            if stamp.state == "present" and scope.is_own(path) and not scope.holds(path) and is_gone(path):
                survey.unmet[path] = [stamp]
    tasks = (
        task if task.holders else replace(task, former=former.get(task.file.path)) for task in survey.to_read
    )
    survey.to_read = list(tasks)


def _origins(store: Store, paths: Sequence[str]) -> list[_Move]:
    """Where the index has the very same files."""
    if not (paths and store.photos.count()):
        return []
    digests = {path: digest for path in paths if (digest := file_digest(path))}
    found = store.photos.get(digests.values())
    return [
        (file.path, path)
        for path, digest in digests.items()
        if digest in found
        for file in found[digest].photo.current_files[:_SAMPLE]
    ]


def _relocations(
    store: Store, scope: Scope, moves: Iterable[_Move]
) -> Iterator[tuple[_Move, dict[str, Stamp]]]:
    """The outermost folders that have moved, each with what the index has in it."""
    done: list[_Move] = []
    folders = {own for move in moves for own in _folders(*move) if scope.holds(own[1])}
    for old, new in sorted(folders, key=lambda own: (len(own[0]), own))[:_SAMPLE]:
        if any(old.startswith(outer) and new == moved + old.removeprefix(outer) for outer, moved in done):
            continue
        stored = {
            path: stamp
            for path, stamp in store.photos.stamps([old])
            if path.startswith(old) and not (path.startswith(new) and new.startswith(old))
        }
        sample = _sample(sorted(stored))
        if sample and 2 * sum(os.path.exists(new + path.removeprefix(old)) for path in sample) >= len(sample):
            done.append((old, new))
            yield (old, new), stored


def _folders(old: str, new: str) -> Iterator[_Move]:
    """Each pair of folders below which the two paths are the same. Both end with a separator."""
    while os.path.basename(old) == os.path.basename(new) != "":
        old, new = os.path.dirname(old), os.path.dirname(new)
        yield os.path.join(old, ""), os.path.join(new, "")


def _sample(items: Sequence[_T]) -> Sequence[_T]:
    return items[:: len(items) // _SAMPLE + 1]
