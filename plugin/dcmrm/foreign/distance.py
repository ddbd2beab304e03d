"""NGD (Eq. 10) between the terms of any keyword field."""

from dataclasses import dataclass

from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING
from dcmrm.errors import StateError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex, Where
from dcmrm.model.word_to_word import normalized_google_distance
from dcmrm.words import word_key

# The word's most frequent partners, among which the closest are sought.
CANDIDATES = 2_000
_KEYWORD_TYPES = frozenset({"keyword", "constant_keyword", "wildcard"})


@dataclass(frozen=True)
class WordRelation:
    """Another word's distance from the one asked about, with the numbers of documents behind it."""

    word: str
    ngd: float
    f_x: int
    f_y: int
    f_xy: int
    total: int
    """G: the documents that have the field."""


def ngd(where: Where, index: str, field: str, x: str, y: str, *, query: Json | None = None) -> float:
    """0 for words that always come together, about 1 for independent ones, and infinite for two that never meet."""
    has_x, has_y = {"term": {field: x}}, {"term": {field: y}}
    filters = {"x": has_x, "y": has_y, "xy": {"bool": {"filter": [has_x, has_y]}}}
    total, counts = _aggregate(_open(where, index, field), field, query, {"filters": {"filters": filters}})
    f_x, f_y, f_xy = (counts["buckets"][name]["doc_count"] for name in filters)
    return float(normalized_google_distance(f_x, f_y, f_xy, total))


def related_words(
    where: Where,
    index: str,
    field: str,
    word: str,
    *,
    limit: int = 10,
    min_count: int = 1,
    query: Json | None = None,
) -> list[WordRelation]:
    """The terms closest to `word` that share at least `min_count` documents with it. Every count is exact."""
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    foreign, has_word = _open(where, index, field), {"term": {field: word}}
    partners = {"filter": has_word, "aggs": {"terms": {"terms": {"field": field, "size": CANDIDATES}}}}
    total, own = _aggregate(foreign, field, query, partners)
    candidates = [bucket["key"] for bucket in own["terms"]["buckets"]]
    if not candidates:
        return []
    # No shard has more of these terms than it may report, so this count, unlike the first, misses nothing.
    terms = {"field": field, "include": candidates, "size": len(candidates)}
    _, counts = _aggregate(foreign, field, query, {"terms": terms, "aggs": {"both": {"filter": has_word}}})
    relations = []
    for bucket in counts["buckets"]:
        other, f_x, f_y, f_xy = (
            bucket["key"],
            own["doc_count"],
            bucket["doc_count"],
            bucket["both"]["doc_count"],
        )
        # A field's normalizer may have respelled the word itself.
        is_itself = other == word or (word_key(other) == word_key(word) and f_x == f_y == f_xy)
        if f_xy >= max(min_count, 1) and not is_itself:
            distance = float(normalized_google_distance(f_x, f_y, f_xy, total))
            relations.append(WordRelation(other, distance, f_x, f_y, f_xy, total))
    return sorted(relations, key=lambda relation: (relation.ngd, -relation.f_xy, relation.word))[:limit]


def _open(where: Where, index: str, field: str) -> ForeignIndex:
    foreign = ForeignIndex(where, index)
    fields = foreign.ask("_field_caps", {"fields": f"{field},{field}.*"})["fields"]
    usable = [name for name, kinds in fields.items() if all(map(_is_countable, kinds.values()))]
    if any("nested" in kinds for name, kinds in fields.items() if field.startswith(f"{name}.")):
        raise StateError(
            f"The field {field} lies in nested documents, so its words never meet. Name another."
        )
    if field not in usable:
        inner = [name for name in usable if name.startswith(f"{field}.")]
        cause = "is not a keyword field with doc values" if field in fields else "does not exist"
        remedy = f"Try {' or '.join(sorted(inner))}." if inner else "Name a keyword field."
        raise StateError(f"The field {field} of {index} {cause}. {remedy}")
    return foreign


def _is_countable(capabilities: Json) -> bool:
    return bool(capabilities["type"] in _KEYWORD_TYPES and capabilities["aggregatable"])


def _aggregate(foreign: ForeignIndex, field: str, query: Json | None, aggregation: Json) -> tuple[int, Json]:
    counted = {"bool": {"filter": [query or EVERYTHING, {"exists": {"field": field}}]}}
    answer = foreign.documents.search(
        {"size": 0, "track_total_hits": True, "query": counted, "aggs": {"own": aggregation}}
    )
    return answer["hits"]["total"]["value"], answer["aggregations"]["own"]
