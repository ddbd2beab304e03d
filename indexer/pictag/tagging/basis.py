"""Whether the tags are in step with what people have said.

Each photo's document holds a hash of its evidence, and the engine sums them. So no writer has to leave a mark,
and a run that was killed at any moment is noticed by the next.
"""

import hashlib
from dataclasses import replace

import orjson

from dcmrm.engine.client import Json
from pictag.store.models import ModelHead, Models
from pictag.store.store import Store

# Raise it when a stored model can no longer be read, or should be learnt again. The next `index` then retags.
MODEL_VERSION = 2
# Up to this size a retag takes seconds, so every change gets one.
_SMALL_COLLECTION = 5_000
# Beyond it, photos without keywords are tagged by the stored model until the collection has grown this much.
_GROWTH = 0.05


def is_in_step(store: Store, tagged_by: ModelHead | None = None) -> bool:
    """Whether a retag can wait. `tagged_by` is the model that has tagged the latest changes."""
    store.reload()
    store.photos.documents.refresh()
    head, basis = Models(store.state).head(), current_basis(store)
    if head is None or head.basis is None or head.version != MODEL_VERSION:
        return not basis["photos"]
    return head.basis == basis or (head == tagged_by and is_near(head.basis, basis))


def current_basis(store: Store) -> Json:
    """A summary of all that a model would be learnt from, as of the last refresh. It only reads."""
    photos = store.photos
    total = {"evidence": {"sum": {"field": "evidence"}}}
    answer = photos.documents.search(
        {
            "size": 0,
            "track_total_hits": True,
            "query": photos.usable,
            "aggs": total | {"taught": {"filter": {"term": {"teaches": True}}, "aggs": total}},
        }
    )
    sums = answer["aggregations"]
    words = [word for word in store.lexicon.words() if word.origin != "keyword" or word.removed]
    return {
        "photos": answer["hits"]["total"]["value"],
        "evidence": int(sums["evidence"]["value"]),
        "taught": [sums["taught"]["doc_count"], int(sums["taught"]["evidence"]["value"])],
        "texts": store.texts.count(),
        "settings": hashlib.sha256(
            orjson.dumps([words, replace(store.settings, shards=1, replicas=None)])
        ).hexdigest(),
    }


def is_near(stored: Json, current: Json) -> bool:
    """Whether a large collection differs by too little to be worth learning again."""
    return bool(
        all(stored[key] == current[key] for key in ("taught", "texts", "settings"))
        and stored["photos"] > _SMALL_COLLECTION
        and abs(current["photos"] - stored["photos"]) < _GROWTH * stored["photos"]
    )
