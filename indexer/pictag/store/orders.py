"""The orders of a search, and a photo's place in one. Every order is total, as it ends with a hash of the id."""

import base64
from collections.abc import Sequence
from typing import Literal, get_args

import orjson

from dcmrm.engine.client import Json
from dcmrm.errors import UsageError
from pictag.store.aggregations import MonthCount, iso_date

Sort = Literal["best", "newest", "oldest"]
Place = list[float | int]
"""A hit's values under an order, after which the next page starts."""

# Stands in for no date. The engines' own stand-in is a number that they refuse as a date in `search_after`.
_NEVER = 10**14
_LAST_TIEBREAK = 2**63 - 1
_SORTS = get_args(Sort)


def order_of(sort: Sort, *, backwards: bool = False) -> list[Json]:
    """The photos without a date come last. A photo has the same place going `backwards`."""
    up, down = ("desc", "asc") if backwards else ("asc", "desc")
    date = {"order": up, "missing": _NEVER} if sort == "oldest" else {"order": down, "missing": -_NEVER}
    # Ending with the id itself costs a sixth more time: the engine unpacks it for every hit that leads for a while.
    order: list[Json] = [{"first_taken": date}, {"tiebreak": up}]
    return [{"_score": down}, *order] if sort == "best" else order


def check_sort(sort: str | None) -> None:
    """Refuse an unknown order."""
    if sort is not None and sort not in _SORTS:
        raise UsageError(f"{sort!r} is no order. Use one of {', '.join(_SORTS)}.")


def month_before(offset: int, months: Sequence[MonthCount], sort: Sort) -> tuple[Place | None, int]:
    """The place after the last month that ends within `offset` photos, and the number of photos up to there."""
    if sort == "oldest":
        ends = [*(month.start - 1 for month in months[1:]), _NEVER - 1]
    else:
        months = months[::-1]
        ends = [month.start for month in months]
    place: Place | None = None
    passed = 0
    for month, end in zip(months, ends, strict=False):
        if passed + month.photos > offset:
            break
        place, passed = [end, _LAST_TIEBREAK], passed + month.photos
    return place, passed


def up_to(place: Place, sort: Sort) -> Json:
    """The photos that come no later than a place, whatever their scores."""
    taken, tiebreak = place[-2:]
    earlier: Json
    same: Json
    if abs(taken) >= _NEVER:
        earlier = {"exists": {"field": "first_taken"}}
        same = {"bool": {"must_not": [earlier]}}
    else:
        # OpenSearch misreads a bound in milliseconds before 1970.
        date = iso_date(int(taken))
        earlier = {"range": {"first_taken": {"lt" if sort == "oldest" else "gt": date}}}
        same = {"range": {"first_taken": {"gte": date, "lte": date}}}
    tied = {"bool": {"filter": [same, {"range": {"tiebreak": {"lte": tiebreak}}}]}}
    return {"bool": {"should": [earlier, tied]}}


def cursor_of(place: Place) -> str:
    """A place as text that is safe in a URL."""
    return base64.urlsafe_b64encode(orjson.dumps(place)).decode().rstrip("=")


def place_of(cursor: str, sort: Sort) -> Place:
    """The inverse of `cursor_of`."""
    try:
        *scores, taken, tiebreak = place = orjson.loads(base64.urlsafe_b64decode(cursor + "=="))
        is_whole = (
            len(place) == len(order_of(sort))
            and all(type(score) in (int, float) and abs(score) < 1e9 for score in scores)
            and type(taken) is int
            and abs(taken) <= 3 * _NEVER
            and type(tiebreak) is int
            and 0 <= tiebreak <= _LAST_TIEBREAK
        )
    except (ValueError, TypeError):
        is_whole = False
    if not is_whole:
        raise UsageError("The cursor does not belong to this search. Start again from the first page.")
    return list(place)
