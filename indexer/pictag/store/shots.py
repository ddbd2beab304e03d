"""What joining photos into shots asks of the index."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from dcmrm.engine.client import Json
from pictag.store.store import Store

_RECORD = "shots"
_PAGE_SIZE = 5_000


class Candidate(NamedTuple):
    """A photo that is part of a shot, or could be."""

    id: str
    role: str | None
    keys: list[str]
    signature: str
    shot_signature: str | None
    """As it was when the photo was last joined to its shot."""


class Shots:
    def __init__(self, store: Store) -> None:
        self._documents, self._state = store.photos.documents, store.state

    def unsettled(self) -> Json | None:
        """A summary of the candidates, unless it is the one that was settled last, or nothing could be joined."""
        aggs = {"sum": {"sum": {"field": "shot_mark"}}, "joinable": {"filter": {"term": {"joinable": True}}}}
        sums = self._documents.search({"size": 0, "aggs": aggs})["aggregations"]
        summary = {"id": _RECORD, "sum": int(sums["sum"]["value"]), "joinable": sums["joinable"]["doc_count"]}
        if not summary["joinable"]:
            return None
        settled = self._state.get([_RECORD]).get(_RECORD)
        return None if settled and settled.source == summary else summary

    def settle(self, summary: Json) -> None:
        self._state.put([summary])

    def candidates(self) -> Iterator[Candidate]:
        body = {
            "query": {"exists": {"field": "shot_mark"}},
            "stored_fields": "_none_",
            "docvalue_fields": ["shot_state"],
        }
        for hit in self._documents.hits(body, _PAGE_SIZE):
            yield Candidate(hit["sort"][0], *orjson.loads(hit["fields"]["shot_state"][0]))
