"""Orders, cursors and facets: the request around a query."""

import base64
from typing import Literal

import orjson

from dcmrm.engine.client import Json
from dcmrm.errors import UsageError
from pictag.store.photo_source import SHOWN

Sort = Literal["best", "newest", "oldest"]
Place = list[float | int]
"""A hit's values under an order, after which the next page starts."""

FACETS = {"tags": "tag_words", "year": "year", "camera": "camera", "folder": "folder"}
FACET_SIZE = 30
# The engine hands out whole documents faster than parts of them: 9 ms against 12 for 50. Large pages save the memory.
_WHOLE_SOURCES = 250

# Stands in for no date. The engines' own stand-in is a number that they refuse as a date in `search_after`.
_NEVER = 10**14
_NEWEST = {"taken": {"order": "desc", "missing": -_NEVER}}
# Ending with the id itself costs a sixth more time: the engine unpacks it for every hit that leads for a while.
_ORDERS: dict[str, list[Json | str]] = {
    "best": ["_score", _NEWEST, "tiebreak"],
    "newest": [_NEWEST, "tiebreak"],
    "oldest": [{"taken": {"order": "asc", "missing": _NEVER}}, "tiebreak"],
}


def check_sort(sort: str | None) -> None:
    """Refuse an unknown order."""
    if sort is not None and sort not in _ORDERS:
        raise UsageError(f"{sort!r} is no order. Use one of {', '.join(_ORDERS)}.")


def page_request(query: Json, sort: Sort, size: int, after: Place | None, *, facets: bool = False) -> Json:
    """Every order ends with a hash of the id, so no hit is skipped or repeated, however deep the page."""
    body = {
        "query": query,
        "size": size,
        "sort": _ORDERS[sort],
        "track_total_hits": True,
        # It makes the engine run the query twice, and an order by score gives the scores anyway.
        "track_scores": sort != "best",
        "_source": SHOWN if size > _WHOLE_SOURCES else True,
    }
    if after:
        body["search_after"] = after
    if facets:
        body["aggs"] = {
            name: {"terms": {"field": field, "size": FACET_SIZE}} for name, field in FACETS.items()
        }
        body["aggs"]["year"]["terms"] |= {"size": 300, "order": {"_key": "desc"}}  # type: ignore[index]
    return body


def cursor_of(place: Place) -> str:
    """A place as text that is safe in a URL."""
    return base64.urlsafe_b64encode(orjson.dumps(place)).decode().rstrip("=")


def place_of(cursor: str, sort: Sort) -> Place:
    """The inverse of `cursor_of`."""
    try:
        *scores, taken, tiebreak = place = orjson.loads(base64.urlsafe_b64decode(cursor + "=="))
        is_whole = (
            len(place) == len(_ORDERS[sort])
            and all(type(score) in (int, float) and abs(score) < 1e9 for score in scores)
            and type(taken) is int
            and abs(taken) <= 3 * _NEVER
            and type(tiebreak) is int
            and 0 <= tiebreak < 2**63
        )
    except (ValueError, TypeError):
        is_whole = False
    if not is_whole:
        raise UsageError("The cursor does not belong to this search. Start again from the first page.")
    return list(place)
