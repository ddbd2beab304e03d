"""The stored model, which lets any machine tag a new photo as the last learning would have."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import orjson

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Json
from dcmrm.engine.documents import Documents
from dcmrm.engine.scroll import Share
from dcmrm.words import Word

Verdicts = dict[str, list[str]]
"""By a photo's id, its confirmed words as `+word` and its rejected ones as `-word`, sorted."""

_HEAD, _SHARES = "model", "shares"
_PART_BYTES = 2_000_000


@dataclass(frozen=True)
class ModelHead:
    """Says which model is stored and what it was learnt from."""

    digest: str
    parts: int
    version: int
    basis: Json | None
    """None until every photo has this model's tags."""
    recipe: str = ""
    """That of the vectors it was learnt from, which after a migration are not the index's."""
    learnt_from: Json | None = None
    """What a whole learning has read, so that several workers learn once. None after a partial one."""


class StoredModel(NamedTuple):
    head: ModelHead
    words: list[Word]
    """Those that spread come first, in the model's order."""
    model: bytes
    verdicts: Verdicts
    """The corrections that it has learnt."""


class Models:
    """A model is a head and a few parts. The head is written last, so a reader never meets half a model."""

    def __init__(self, state: Documents) -> None:
        self._state = state

    def head(self) -> ModelHead | None:
        """None if nothing has been learnt yet."""
        found = self._state.get([_HEAD]).get(_HEAD)
        return (
            ModelHead(**{key: value for key, value in found.source.items() if key != "id"}) if found else None
        )

    def load(self, version: int) -> StoredModel | None:
        """None if there is none of this version."""
        head = self.head()
        while head and head.version == version:
            ids = _part_ids(head)
            parts = self._state.get(ids)
            if len(parts) == len(ids):
                data = b"".join(base64.b64decode(parts[identifier].source["data"]) for identifier in ids)
                first, _, model = data.partition(b"\n")
                words, verdicts = orjson.loads(first)
                return StoredModel(head, words_of(words), model, verdicts)
            # A newer model has taken its place meanwhile.
            head = newer if (newer := self.head()) != head else None
        return None

    def save(
        self,
        words: Sequence[Word],
        model: bytes,
        version: int,
        recipe: str = "",
        verdicts: Verdicts | None = None,
        earlier: ModelHead | None = None,
        learnt_from: Json | None = None,
    ) -> ModelHead:
        """Replace the model. Call it with the lease held, and `finish` when the photos are tagged.

        Without `earlier`, the head that it replaces, the parts that any killed command has left are removed too.
        """
        data = orjson.dumps([words, verdicts or {}]) + b"\n" + model
        digest, parts = hashlib.sha256(data).hexdigest()[:16], -(-len(data) // _PART_BYTES)
        head = ModelHead(digest, parts, version, None, recipe, learnt_from)
        ids = _part_ids(head)
        self._state.put(
            {
                "id": identifier,
                "data": base64.b64encode(data[at * _PART_BYTES : (at + 1) * _PART_BYTES]).decode(),
            }
            for at, identifier in enumerate(ids)
        )
        if earlier is None:
            self._state.refresh()
            hits = self._state.hits({"query": {"prefix": {"id": f"{_HEAD}-"}}, "_source": False})
        stale = {*(_part_ids(earlier) if earlier else (hit["_id"] for hit in hits))} - {*ids}
        actions = [
            Action("index", _HEAD, {"id": _HEAD, **vars(head)}),
            *(Action("delete", own) for own in (*stale, _SHARES)),
        ]
        self._state.write(actions).raise_failures()
        return head

    def finish(self, head: ModelHead, basis: Json) -> ModelHead:
        """Record that every photo has this model's tags."""
        head = replace(head, basis=basis)
        self._state.put([{"id": _HEAD, **vars(head)}])
        return head

    def finish_share(self, head: ModelHead, share: Share) -> bool:
        """Record that a worker's photos have this model's tags, and return whether all have. Hold the lease."""
        found = self._state.get([_SHARES]).get(_SHARES)
        job = [head.digest, share.workers]
        done = {share.number, *(found.source["done"] if found and found.source["job"] == job else ())}
        self._state.put([{"id": _SHARES, "job": job, "done": sorted(done)}])
        return len(done) == share.workers


def words_of(sources: Iterable[Json]) -> list[Word]:
    """Words as they come back from JSON."""
    return [Word(**{key: _frozen(value) for key, value in source.items()}) for source in sources]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _part_ids(head: ModelHead) -> list[str]:
    return [f"{_HEAD}-{head.digest}-{number}" for number in range(head.parts)]
