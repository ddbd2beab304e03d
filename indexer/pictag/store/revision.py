"""Whether anything that a search could show has changed, whoever changed it."""

import hashlib
from typing import NamedTuple

import orjson

from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, Documents
from dcmrm.engine.models import Models
from pictag.store.extensions import RUNS
from pictag.store.store import Store


class Revision(NamedTuple):
    """Two digests of a collection, as its searches see it."""

    words: str
    """Of the index itself, its settings, its lexicon and its model: all that decides how a query is read."""
    photos: str


def read_revision(store: Store) -> Revision:
    """It only reads, by requests whose answers the engine keeps until the index's next refresh."""
    store.reload()
    index, head = store.index, Models(store.state).head()
    return Revision(
        _digest([index.uuid, index.facts, index.mark, head and head.digest, _sums(store.lexicon.documents)]),
        # Shards count apart, so a new photo can bring the very number that a deleted one took away.
        _digest(_sums(store.photos.documents, EVERYTHING, "evidence")),
    )


def runs_revision(store: Store) -> str:
    """A digest of the extensions' records, which hold their proposals."""
    return _digest(_sums(store.state, RUNS))


def _sums(documents: Documents, query: Json = EVERYTHING, *fields: str) -> list[float]:
    """Every write gives its document a higher sequence number, so it changes their sum or their count."""
    aggs = {field: {"sum": {"field": field}} for field in ("_seq_no", *fields)}
    answer = documents.search({"size": 0, "track_total_hits": True, "query": query, "aggs": aggs})
    return [answer["hits"]["total"]["value"], *(answer["aggregations"][field]["value"] for field in aggs)]


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:8]
