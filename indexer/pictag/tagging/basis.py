"""Whether the tags are in step with what people have said.

Each photo's document holds a hash of its evidence, which the engine sums, and lists its corrections. So no writer
has to leave a mark, and a run that was killed at any moment is noticed by the next.
"""

import hashlib
from dataclasses import replace

import orjson

from dcmrm.engine.client import Json
from dcmrm.engine.models import ModelHead, Models, Verdicts
from pictag.store.store import Store
from pictag.store.teaching import Teaching

# Raise it when a stored model can no longer be read, or should be learnt again. The next `index` then retags.
MODEL_VERSION = 5
# Up to this size a retag takes seconds, so every change gets one.
_SMALL_COLLECTION = 5_000
# Beyond it, photos without keywords are tagged by the stored model until the collection has grown this much.
_GROWTH = 0.05


def is_in_step(
    store: Store, tagged_by: ModelHead | None = None, *, but_for_corrections: bool = False
) -> bool:
    """Whether a retag can wait. `tagged_by` is the model that has tagged the latest changes."""
    store.reload()
    Teaching(store).catch_up()
    head, basis = Models(store.state).head(), current_basis(store)
    if head is None or head.basis is None or head.version != MODEL_VERSION:
        return not basis["photos"]
    if but_for_corrections:
        basis["verdicts"] = head.basis["verdicts"]
    return head.basis == basis or (head == tagged_by and is_near(head.basis, basis))


def current_basis(store: Store, verdicts: Verdicts | None = None) -> Json:
    """A summary of all that a model would be learnt from, as searches see it. It only reads."""
    teaching = Teaching(store)
    words = [word for word in store.lexicon.words() if word.origin != "keyword" or word.removed]
    # The model depends on none of these.
    settings = replace(
        store.settings, shards=1, replicas=None, extractors=[], extractor_options={}, exclusions=[]
    )
    return teaching.sums() | {
        "verdicts": digest(teaching.verdicts() if verdicts is None else verdicts),
        "texts": store.texts.count(),
        "settings": digest([words, settings]),
    }


def digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()


def is_near(stored: Json, current: Json) -> bool:
    """Whether a large collection differs by too little to be worth learning again."""
    return bool(
        all(stored[key] == current[key] for key in ("taught", "verdicts", "texts", "settings"))
        and stored["photos"] > _SMALL_COLLECTION
        and abs(current["photos"] - stored["photos"]) < _GROWTH * stored["photos"]
    )
