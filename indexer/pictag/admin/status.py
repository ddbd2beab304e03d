"""What an index holds."""

from dataclasses import dataclass
from typing import Literal

from dcmrm.engine.client import Json
from dcmrm.engine.refusals import EngineError
from pictag.collection import Collection
from pictag.store.indices import alias_of
from pictag.store.models import Models
from pictag.store.passages import PASSAGES
from pictag.store.photos import PRESENT
from pictag.store.schema import PARTS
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


def status(collection: Collection) -> Status:
    """Count what the index holds. No model is loaded and nothing is written."""
    store = collection.store
    store.reload()
    settings, photos = store.settings, store.photos.documents
    model = model_state(store)
    present = photos.count(PRESENT)
    return Status(
        index=store.name,
        engine=store.engine.address,
        photos=present,
        missing=photos.count({"bool": {"must_not": PRESENT}}),
        with_keywords=photos.count(_has("keywords")),
        with_rejections=photos.count(_has("rejections")),
        to_encode=photos.count(store.photos.to_encode),
        words=store.lexicon.documents.count({"term": {"removed": False}}),
        passages=store.texts.count(PASSAGES),
        model=model,
        encoder=settings.encoder,
        recipe=settings.recipe,
        top=settings.top,
        format=store.index.mark["format"],
        shards=settings.shards,
        replicas=settings.replicas,
        vector_search=store.dialect.nearest or "exact scan",
        bytes=_bytes(store),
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


def _has(field: str) -> Json:
    return {"exists": {"field": field}}


def _bytes(store: Store) -> int | None:
    aliases = ",".join(alias_of(store.name, part) for part in PARTS)
    try:
        answer = store.engine.request("GET", f"/{aliases}/_stats/store")
    except EngineError as error:
        if error.status == 403:
            return None
        raise
    return int(answer["_all"]["primaries"]["store"]["size_in_bytes"])
