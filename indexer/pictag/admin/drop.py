"""Deleting an index."""

from dataclasses import dataclass

from dcmrm.engine.documents import Documents
from pictag.collection import Collection
from pictag.store import indices, store


@dataclass(frozen=True)
class Loss:
    """What would go."""

    indices: list[str]
    photos: int
    with_keywords: int
    with_rejections: int


def preview_drop(collection: Collection) -> Loss:
    """What `drop` would delete."""
    engine, name = collection.engine, collection.name
    live = indices.describe(engine, name)
    for index in live:
        indices.refuse_foreign(engine, name, index)
    own = sorted(index.name for index in indices.own_indices(engine, name))
    if not live:
        return Loss(own, 0, 0, 0)
    photos = Documents(engine, name)
    taught = (photos.count({"exists": {"field": field}}) for field in ("keywords", "rejections"))
    return Loss(own, photos.count(), *taught)


def drop(collection: Collection) -> bool:
    """Delete the index with its lexicon, texts and model, and return whether there was one. No file is touched."""
    collection.forget_store()
    return store.drop(collection.engine, collection.name)
