"""G, f(x) and f(x, y) of Eq. 10, from the engine's aggregations on a keyword field."""

from collections.abc import Mapping, Sequence

from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, Documents, batches
from dcmrm.model.evidence import Counts

# The engines refuse an answer with more than 65,535 buckets.
_MAX_BUCKETS = 60_000
# Each word's most frequent partners are counted, so that the requests grow with the words, not the pairs.
# A rare word lists a common one even where the common one does not list it.
PARTNERS = 300


def count_terms(documents: Documents, field: str, query: Json = EVERYTHING) -> dict[str, int]:
    """f(x) for every term of a field. Exact on any number of shards."""
    composite: Json = {"size": _MAX_BUCKETS, "sources": [{"term": {"terms": {"field": field}}}]}
    counts: dict[str, int] = {}
    while True:
        body = {"size": 0, "query": query, "aggs": {"terms": {"composite": composite}}}
        answer = documents.search(body)["aggregations"]["terms"]
        counts |= {bucket["key"]["term"]: bucket["doc_count"] for bucket in answer["buckets"]}
        if len(answer["buckets"]) < _MAX_BUCKETS:
            return counts
        composite["after"] = answer["after_key"]


def count_pairs(
    documents: Documents, field: str, terms: Sequence[str], distinct: int, query: Json = EVERYTHING
) -> dict[tuple[str, str], int]:
    """f(x, y) of each of `terms` with its most frequent partners. The field has `distinct` terms in all."""
    partners = min(PARTNERS + 1, max(distinct, 1))
    counts: dict[tuple[str, str], int] = {}
    for group in batches(terms, _MAX_BUCKETS // (partners + 1)):
        body = pairs_request(field, group, partners, distinct, query)
        for bucket in documents.search(body)["aggregations"]["terms"]["buckets"]:
            for partner in bucket["partners"]["buckets"]:
                if partner["key"] != bucket["key"]:
                    counts[bucket["key"], partner["key"]] = partner["doc_count"]
    return counts


def pairs_request(field: str, terms: Sequence[str], partners: int, distinct: int, query: Json) -> Json:
    """A `terms` count is exact only if every shard reports every term, hence `shard_size`."""
    inner = {"field": field, "size": partners, "shard_size": max(distinct, partners)}
    outer = {"field": field, "include": list(terms), "size": len(terms), "collect_mode": "breadth_first"}
    return {
        "size": 0,
        "query": {"bool": {"filter": [query, {"terms": {field: list(terms)}}]}},
        "aggs": {"terms": {"terms": outer, "aggs": {"partners": {"terms": inner}}}},
    }


def count_words(
    documents: Documents, field: str, rows: Mapping[str, int], query: Json = EVERYTHING, *, pairs: bool = True
) -> Counts:
    """The counts of the words in `rows`, by row. G is the number of documents that match `query`."""
    single = count_terms(documents, field, query)
    words = [word for word in single if word in rows]
    together = count_pairs(documents, field, words, len(single), query) if pairs else {}
    return Counts(
        documents.count(query),
        {rows[word]: single[word] for word in words},
        {(rows[x], rows[y]): count for (x, y), count in together.items() if y in rows},
    )
