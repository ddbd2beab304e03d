"""The engine's queries for a date, a place, a kind and printed text."""

from collections.abc import Sequence

from dcmrm.engine.client import Json
from pictag.query.english import spelled_words
from pictag.query.filters import Dates

_KINDS = {"videos": "video", "movie": "video", "clip": "video", "photos": "photo", "image": "photo"}
_MAX_TERM_LENGTH = 1_000
# A shorter word, or a number, is another one when a letter differs. The engine is slow to vary a longer one.
_MISREAD_LETTERS = range(4, 40)
_MAX_MISREAD_WORDS = 8


def date_clause(dates: Dates) -> Json:
    return {"bool": {"should": [{"range": {own.of: own.bounds}} for own in dates.ranges]}}


def place_clause(keys: Sequence[str]) -> Json:
    """The photos with any of these keys of places."""
    return {"terms": {"place_keys": [_term(key) for key in keys]}}


def kind_clause(typed: str) -> Json:
    return {"term": {"kind": _term(_KINDS.get(typed.lower(), typed.lower()))}}


def misread_clause(text: str, other_words: Sequence[str] = ()) -> Json:
    """The photos in which all its words are printed, each with at most one wrong letter."""
    terms = spelled_words(text)
    if not 0 < len(terms) <= _MAX_MISREAD_WORDS:
        return {"match_none": {}}
    printed = [
        {"fuzzy": {"printed_words": {"value": _term(own), "fuzziness": 1, "rewrite": "constant_score"}}}
        if len(own) in _MISREAD_LETTERS and sum(map(str.isalpha, own)) >= len(own) - 1
        else {"term": {"printed_words": _term(own)}}
        for own in terms
    ]
    return {"bool": {"filter": printed, "must_not": [{"terms": {"printed_words": other_words}}]}}


def _term(text: str) -> str:
    return text[:_MAX_TERM_LENGTH].encode(errors="replace").decode()
