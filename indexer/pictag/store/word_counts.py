"""What the page of a word counts."""

from collections import Counter
from collections.abc import Sequence

from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, batches
from pictag.store.photos import LISTED, Photos

REJECTING: Json = {"bool": {"filter": [LISTED, {"exists": {"field": "rejections"}}]}}
"""The photos that have any rejection."""

# A word's search has up to about 20 clauses, and a request may have 1,024.
_QUERIES = 40
_WORD_FIELDS = ("tag_words", "keyword_words", "people")


def totals(photos: Photos, queries: Sequence[Json], within: Json = EVERYTHING) -> list[int]:
    """How many photos match each query. The engine tries each on every photo that is `within`."""
    counts: list[int] = []
    for page in batches(queries, _QUERIES):
        body = {"size": 0, "query": within, "aggs": {"own": {"filters": {"filters": page}}}}
        counts += (
            bucket["doc_count"] for bucket in photos.documents.search(body)["aggregations"]["own"]["buckets"]
        )
    return counts


def words_on(photos: Photos, query: Json, limit: int) -> Counter[str]:
    """The commonest tags, keywords and names of the photos that match, with about how many of them have each."""
    aggs = {field: {"terms": {"field": field, "size": limit}} for field in _WORD_FIELDS}
    counts = Counter[str]()
    for own in photos.documents.search({"size": 0, "query": query, "aggs": aggs})["aggregations"].values():
        counts |= Counter({bucket["key"]: bucket["doc_count"] for bucket in own["buckets"]})
    return counts


def checked_tags(photos: Photos, word: str) -> list[int]:
    """On how many photos the owner confirmed the model's tag, and on how many they rejected it."""
    signs = ({"term": {"checked_tags": sign + word}} for sign in "+-")
    return totals(photos, [{"bool": {"filter": [LISTED, own]}} for own in signs])
