"""Noticing that a folder has moved or was copied, so that its old paths are followed although no root holds them.

Paths elsewhere may be on a drive that is not plugged in, or on another computer. So they count only as part of a
folder most of whose files are now under the roots.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from pictag.media.files import is_gone
from pictag.store.lookup import file_digest, namesakes
from pictag.store.photos import Stamp
from pictag.store.store import Store
from pictag.sync.survey import Scope, Survey

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

# So many new files are read ahead to see where they come from, and so many old ones looked for at the new place.
_SAMPLE = 100
# So many are looked for by name, which is all that a file that was saved again still shares with its record.
_NAMES = 20

_Move = tuple[str, str]
"""An old path and the new one."""


@contextmanager
def relocations_followed(store: Store, scope: Scope, survey: Survey) -> Iterator[None]:
    """Add a moved folder's old paths to `survey.unmet`, and tell each new file which photo was in its place.

    Cameras repeat their names. So a folder that only names point to has moved only if most of its photos are
    recognised while the new files are read, within this context.
    """
    former: dict[str, tuple[str, str]] = {}

    def follow(moves: Iterable[_Move]) -> Iterator[dict[str, list[Stamp]]]:
        for (old, current), stored in _relocations(store, scope, moves):
            _log.info("Following the folder %s to %s", old, current)
            for path, stamp in stored.items():
                former.setdefault(current + path.removeprefix(old), (stamp.id, path))
            left = {
                path: [stamp]
                for path, stamp in stored.items()
                if stamp.state == "present" and scope.is_own(path) and not scope.holds(path) and is_gone(path)
            }
            yield {path: stamps for path, stamps in left.items() if path not in survey.unmet}

    new = [task.file.path for task in survey.to_read if not task.holders]
    new = new if new and store.photos.count() else []
    copies = [(old, own) for old, own in _sample(survey.copies) if is_gone(old)]
    for left in follow([*copies, *_origins(store, _sample(new))]):
        survey.unmet |= left
    by_name = namesakes(store, _sample([path for path in new if path not in former], _NAMES))
    doubtful = list(follow(own for own in by_name if not scope.holds(own[0]) or own[0] in survey.unmet))
    for left in doubtful:
        survey.unmet |= left
    survey.to_read = [
        task if task.holders else replace(task, former=former.get(task.file.path)) for task in survey.to_read
    ]
    yield
    for left in doubtful:
        if 2 * len(unmoved := left.keys() & survey.unmet.keys()) > len(left):
            survey.unmet = {path: stamps for path, stamps in survey.unmet.items() if path not in unmoved}


def _origins(store: Store, paths: Sequence[str]) -> list[_Move]:
    """Where the index has the very same files."""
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


def _sample(items: Sequence[_T], size: int = _SAMPLE) -> Sequence[_T]:
    return items[:: len(items) // size + 1]
