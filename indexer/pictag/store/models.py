"""The stored model, which lets any machine tag a new photo as the last `retag` would have."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from dcmrm.engine.client import Json
from dcmrm.engine.documents import Documents, batches
from dcmrm.words import Word
from pictag.store.words import word_of

_HEAD = "model"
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

    def load(self, version: int) -> tuple[ModelHead, list[Word], bytes] | None:
        """The head, the words in the model's order, and the model. None if there is none of this version."""
        head = self.head()
        while head and head.version == version:
            ids = _part_ids(head)
            parts = self._state.get(ids)
            if len(parts) == len(ids):
                data = b"".join(base64.b64decode(parts[identifier].source["data"]) for identifier in ids)
                words, _, model = data.partition(b"\n")
                return head, [word_of(fields) for fields in orjson.loads(words)], model
            # A newer model has taken its place meanwhile.
            head = newer if (newer := self.head()) != head else None
        return None

    def save(self, words: Sequence[Word], model: bytes, version: int, recipe: str = "") -> ModelHead:
        """Replace the model. Call it with the lease held, and `finish` when the photos are tagged."""
        data = orjson.dumps(words) + b"\n" + model
        digest = hashlib.sha256(data).hexdigest()[:16]
        head = ModelHead(digest, -(-len(data) // _PART_BYTES), version, None, recipe)
        ids = _part_ids(head)
        for page in batches(enumerate(ids), 2):
            self._state.put(
                {
                    "id": identifier,
                    "data": base64.b64encode(data[at * _PART_BYTES : (at + 1) * _PART_BYTES]).decode(),
                }
                for at, identifier in page
            )
        self._state.put([{"id": _HEAD, **vars(head)}])
        self._state.refresh()
        stored = self._state.hits({"query": {"prefix": {"id": f"{_HEAD}-"}}, "_source": False})
        self._state.delete([hit["_id"] for hit in stored if hit["_id"] not in ids])
        return head

    def finish(self, head: ModelHead, basis: Json) -> None:
        """Record that every photo has this model's tags."""
        self._state.put([{"id": _HEAD, **vars(head), "basis": basis}])


def _part_ids(head: ModelHead) -> list[str]:
    return [f"{_HEAD}-{head.digest}-{number}" for number in range(head.parts)]
