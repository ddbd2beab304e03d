"""What an index holds."""

from dataclasses import dataclass
from typing import Literal

from dcmrm.engine.models import Models
from pictag.collection import Collection
from pictag.store import health
from pictag.store.store import Store
from pictag.tagging.basis import MODEL_VERSION, current_basis, is_near

ModelState = Literal["current", "stale", "none"]


@dataclass(frozen=True)
class Status:
    """Copies of one file count as one photo."""

    index: str
    engine: str
    photos: int
    """Those that a search can find."""
    missing: int
    """Hidden because every file of theirs is missing or replaced."""
    with_keywords: int
    with_rejections: int
    to_encode: int
    """Those that still have an earlier encoder's vector."""
    words: int
    passages: int
    model: ModelState
    encoder: str
    recipe: str
    top: int | None
    format: int
    shards: int
    replicas: int | None
    vector_search: str
    bytes: int | None
    """On disk, without replicas. None without the privilege to ask."""
    advice: str | None
    """What a newer encoder would give."""


def status(collection: Collection) -> Status:
    """Count what the index holds. No model is loaded and nothing is written."""
    store = collection.store
    store.reload()
    settings, counts = store.settings, health.photo_counts(store.engine, store.name)
    words, passages = health.word_and_passage_counts(store)
    return Status(
        index=store.name,
        engine=store.engine.address,
        photos=counts.present,
        missing=counts.total - counts.present,
        with_keywords=counts.with_keywords,
        with_rejections=counts.with_rejections,
        to_encode=store.photos.count(store.photos.to_encode),
        words=words,
        passages=passages,
        model=model_state(store),
        encoder=settings.encoder,
        recipe=settings.recipe,
        top=settings.top,
        format=store.index.mark["format"],
        shards=settings.shards,
        replicas=settings.replicas,
        vector_search=store.dialect.nearest or "exact scan",
        bytes=health.size_in_bytes(store),
        advice=_advice(settings.encoder),
    )


def _advice(encoder: str) -> str | None:
    family, dash, form = encoder.partition("-")
    if family != "siglip":
        return None
    return (
        "SigLIP 2 finds more of the small things in a photo, gives fewer wrong tags, and reads other languages and "
        f"scripts. `pictag admin migrate --encoder siglip2{dash}{form}` encodes the photos again, and keeps all "
        "keywords and corrections."
    )


def model_state(store: Store) -> ModelState:
    """`stale`: the tags do not yet follow from all that people have said."""
    head, basis = Models(store.state).head(), current_basis(store)
    if head is None:
        return "none"
    is_current = (
        head.version == MODEL_VERSION and head.basis and (head.basis == basis or is_near(head.basis, basis))
    )
    return "current" if is_current else "stale"
