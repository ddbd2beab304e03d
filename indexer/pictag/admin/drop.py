"""Deleting an index, and what the home keeps of it."""

from contextlib import suppress
from dataclasses import dataclass

from dcmrm.errors import DamagedIndex
from pictag.collection import Collection
from pictag.encoders.text_vectors import forget_texts
from pictag.store import indices, store
from pictag.store.health import PhotoCounts, photo_counts

_KEY = "[0-9a-f]" * 24
# By their exact names, since a home may be a folder in which its owner has `thumbnails` too.
_CACHED = (f"thumbnails/??/{_KEY}*.webp", f"vectors/{_KEY}/*", f"extension/{_KEY}.sqlite*")


@dataclass(frozen=True)
class Loss:
    """What would go."""

    indices: list[str]
    counts: PhotoCounts | None
    """None if the photos part is gone or damaged."""
    copied: int
    """The photos whose keywords or corrections are in the home's copy."""


def preview_drop(collection: Collection) -> Loss:
    """What `drop` would delete."""
    engine, name, counts = collection.engine, collection.name, None
    for index in indices.describe(engine, name):
        indices.refuse_foreign(engine, name, index)
        with suppress(DamagedIndex):
            counts = photo_counts(engine, name)
    own = sorted(index.name for index in indices.own_indices(engine, name))
    return Loss(own, counts, sum(len(mirror.hashes("photos")) for mirror in collection.mirrors.all()))


def drop(collection: Collection) -> bool:
    """Delete the index with its lexicon, texts and model, and return whether there was one. No photo is touched.

    The home's copy of its corrections goes too, and so do the caches, which other indices fill again.
    """
    collection.forget_store()
    had_copy = bool(collection.mirrors.all())
    if not (store.drop(collection.engine, collection.name, collection.mirrors) or had_copy):
        return False
    forget_texts(collection.home)
    # No cache knows which entries are this index's once the index is damaged, rebuilt or gone.
    for pattern in _CACHED:
        for path in collection.home.glob(pattern):
            with suppress(OSError):
                path.unlink()
    return True
