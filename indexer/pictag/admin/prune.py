"""Deleting the records of files that are gone."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.words import Keyword, word_key
from pictag.collection import Collection
from pictag.media.files import is_gone
from pictag.media.spelling import disk_paths
from pictag.photo import AnyPath, StoredFile, StoredPhoto
from pictag.store.store import Store
from pictag.tagging.retag import retag_if_needed


@dataclass(frozen=True)
class Loss:
    """What pruning takes from one photo."""

    id: str
    paths: tuple[str, ...]
    is_whole: bool
    """No file of the photo is left, so it goes with its vector and its corrections."""
    keywords: tuple[str, ...]
    """From files, sidecars and labels. One that a remaining copy has too is not lost, and not listed."""
    confirmations: tuple[str, ...]
    rejections: tuple[str, ...]


def preview_prune(collection: Collection, under: Sequence[AnyPath] = ()) -> list[Loss]:
    """What would go with the files that are gone, replaced or excluded: all, or those under some folders."""
    photos = collection.store.photos
    roots = tuple(os.path.join(root, "") for root in disk_paths(under)) or ("",)
    losses = []
    with collection.progress.task("Looking for missing files", photos.count(), "photos") as advance:
        for found in photos.scan():
            advance(1)
            paths = [file.path for file in found.photo.files if (file.path + os.sep).startswith(roots)]
            if (loss := _loss(found.photo, paths, bool(under))).paths:
                losses.append(loss)
    return sorted(losses, key=lambda loss: loss.paths)


def prune(collection: Collection, losses: Sequence[Loss]) -> list[Loss]:
    """Delete what `preview_prune` listed, and return what went.

    A photo that has been corrected since then, or whose file is back, stays as it is.
    """
    store = collection.writable_store()
    with store.photos.many_writes():
        done = [loss for page in batches(losses, PAGE_SIZE) for loss in _prune_page(store, page)]
    if done:
        retag_if_needed(collection)
    return done


def _prune_page(store: Store, losses: list[Loss]) -> list[Loss]:
    """The result is read back, since a write whose answer was lost shows as a conflict."""
    found = store.photos.get(loss.id for loss in losses)
    agreed = [loss for loss in losses if loss.id in found and _loss(found[loss.id].photo, loss.paths) == loss]
    store.photos.delete(found[loss.id] for loss in agreed if loss.is_whole).raise_failures()
    trimmed = [
        replace(photo, files=tuple(file for file in photo.files if file.path not in loss.paths))
        for loss in agreed
        if not loss.is_whole and (photo := found[loss.id].photo)
    ]
    store.photos.save(trimmed, found).raise_failures()
    left = store.photos.get(loss.id for loss in agreed)
    return [loss for loss in agreed if loss.id not in left or not left[loss.id].photo.file_at(loss.paths[0])]


def _loss(photo: StoredPhoto, paths: Sequence[str], is_named: bool = True) -> Loss:
    gone = [file for file in photo.files if file.path in paths and _is_spent(file, photo, is_named)]
    kept = [file for file in photo.files if file not in gone]
    lost = [keyword for file in gone for keyword in file.keywords]
    if kept:
        spared = [*photo.added_keywords, *(keyword for file in kept for keyword in file.keywords)]
        keys = {word_key(keyword.word) for keyword in spared}
        words = _words(keyword for keyword in lost if word_key(keyword.word) not in keys)
        return Loss(photo.id, tuple(file.path for file in gone), False, words, (), ())
    return Loss(
        photo.id,
        tuple(file.path for file in gone),
        True,
        _words([*lost, *(keyword for keyword in photo.added_keywords if keyword.origin != "user")]),
        _words(keyword for keyword in photo.added_keywords if keyword.origin == "user"),
        _words(photo.rejections),
    )


def _is_spent(file: StoredFile, photo: StoredPhoto, is_named: bool) -> bool:
    """A file that no run has missed may be on a drive that is away. It goes if asked for, or if a copy is here."""
    if not file.is_current:
        return True
    return is_gone(file.path) and (
        file.state == "missing" or is_named or any(os.path.exists(own.path) for own in photo.present_files)
    )


def _words(keywords: Iterable[Keyword]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(keyword.word for keyword in keywords))
