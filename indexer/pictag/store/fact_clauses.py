"""The engine's queries for a date, a place, a kind, printed text and an exact value."""

from collections.abc import Sequence

from dcmrm.engine.client import Json
from pictag.query.english import spelled_words
from pictag.query.filters import NO_YEAR, Dates
from pictag.query.tiles import Tile
from pictag.store.photo_source import stored_path

EXACT_FIELDS = {
    "tag": "standing_tags",
    "person": "people",
    "year": "year",
    "place": "place",
    "kind": "kind",
    "camera": "camera",
    "folder": "folders",
}
"""The field of the index that an exact term asks, and its facet counts."""

_KINDS = {"videos": "video", "movie": "video", "clip": "video", "photos": "photo", "image": "photo"}
# Elasticsearch refuses a term of over 32,766 bytes.
_MAX_TERM_LENGTH = 8_000
# A shorter word, or a number, is another one when a letter differs. The engine is slow to vary a longer one.
_MISREAD_LETTERS = range(4, 40)
_MAX_MISREAD_WORDS = 8


def date_clause(dates: Dates) -> Json:
    return {"bool": {"should": [{"range": {own.of: own.bounds}} for own in dates.ranges]}}


def place_clause(keys: Sequence[str]) -> Json:
    """The photos with any of these keys of places."""
    return {"terms": {"place_keys": [encodable(key) for key in keys]}}


def kind_clause(typed: str) -> Json:
    return {"term": {"kind": encodable(_KINDS.get(typed.lower(), typed.lower()))}}


def exact_clause(field: str, value: str) -> Json:
    """The photos that a facet or a map counts under a value."""
    if field == "area" and (tile := Tile.named(value)):
        return {"range": {"tile": {"gte": tile.codes.start, "lt": tile.codes.stop}}}
    if field == "year" and value == NO_YEAR:
        return {"bool": {"must_not": [{"exists": {"field": "year"}}]}}
    return {"term": {EXACT_FIELDS[field]: encodable(stored_path(value) if field == "folder" else value)}}


def state_clause(state: str) -> Json:
    """For a value of `is:`."""
    if state == "dated":
        return {"exists": {"field": "year"}}
    return exact_clause("year", NO_YEAR) if state == "undated" else {"term": {"review": state}}


def misread_clause(text: str, other_words: Sequence[str] = ()) -> Json:
    """The photos in which all its words are printed, each with at most one wrong letter."""
    terms = spelled_words(text)
    if not 0 < len(terms) <= _MAX_MISREAD_WORDS:
        return {"match_none": {}}
    printed = [
        {"fuzzy": {"printed_words": {"value": encodable(own), "fuzziness": 1, "rewrite": "constant_score"}}}
        if len(own) in _MISREAD_LETTERS and sum(map(str.isalpha, own)) >= len(own) - 1
        else {"term": {"printed_words": encodable(own)}}
        for own in terms
    ]
    return {"bool": {"filter": printed, "must_not": [{"terms": {"printed_words": other_words}}]}}


def encodable(text: str) -> str:
    """As the engines take it in a term. No keyword or path is long enough to be cut."""
    return text[:_MAX_TERM_LENGTH].encode(errors="replace").decode()
