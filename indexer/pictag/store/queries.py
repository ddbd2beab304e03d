"""The requests of a search: pages in an order, cursors, facets, and the photos nearest to a vector."""

import base64
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

import orjson

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.errors import UsageError
from dcmrm.regions import Regions
from pictag.photo import StoredPhoto
from pictag.store.fact_clauses import place_clause
from pictag.store.photo_source import SHOWN, VIEWS, real_path, shown_photo, views_of
from pictag.store.photos import LISTED, PRESENT
from pictag.store.store import Store

Sort = Literal["best", "newest", "oldest"]
Place = list[float | int]
"""A hit's values under an order, after which the next page starts."""

FACETS = {
    "tags": "tag_words",
    "person": "people",
    "year": "year",
    "place": "place",
    "kind": "kind",
    "camera": "camera",
    "folder": "folder",
}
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


# The most hits that the engines give to one request.
WINDOW = 10_000
_PLACE_PHOTOS = 101
# Ids come far faster from doc values than from the stored documents.
_IDS_ONLY = {"stored_fields": "_none_", "docvalue_fields": ["id"]}


class Page(NamedTuple):
    """Some of a query's matches."""

    photos: list[tuple[StoredPhoto, float]]
    """With their scores. They hold only what is needed to list them."""
    total: int
    last: Place | None
    """None if no page follows."""
    facets: dict[str, dict[str, int]]


class Queries:
    """Runs what `clauses` builds."""

    def __init__(self, store: Store) -> None:
        self.documents, self.dialect = store.photos.documents, store.dialect

    def page(self, query: Json, sort: Sort, size: int, after: Place | None, *, facets: bool = False) -> Page:
        # One more tells whether there is a next page.
        answer = self.documents.search(_page_request(query, sort, size + 1, after, facets=facets))
        hits = answer["hits"]["hits"]
        return Page(
            [(shown_photo(hit["_id"], hit["_source"]), hit["_score"] or 0.0) for hit in hits[:size]],
            answer["hits"]["total"]["value"],
            hits[size - 1]["sort"] if len(hits) > size else None,
            {
                name: {real_path(str(bucket["key"])): bucket["doc_count"] for bucket in own["buckets"]}
                for name, own in answer.get("aggregations", {}).items()
            },
        )

    def locations(self, query: Json) -> list[tuple[float, float]]:
        """Those of the best matches that have one."""
        body = {
            "query": {"bool": {"must": [query], "filter": [{"exists": {"field": "location"}}]}},
            "size": _PLACE_PHOTOS,
            "sort": ["_score", "id"],
            "_source": ["location"],
        }
        hits = self.documents.search(body)["hits"]["hits"]
        return [(own["lat"], own["lon"]) for hit in hits for own in hit["_source"]["location"]]

    def places_among(self, keys: Collection[str]) -> set[str]:
        """Those of some keys of places that a photo has."""
        clause = place_clause(sorted(keys))
        terms = {"field": "place_keys", "include": clause["terms"]["place_keys"], "size": len(keys)}
        body = {"size": 0, "query": {"bool": {"filter": [LISTED, clause]}}, "aggs": {"own": {"terms": terms}}}
        return {own["key"] for own in self.documents.search(body)["aggregations"]["own"]["buckets"]}

    def is_southern(self) -> bool:
        """Whether at least two thirds of the photos with a position were taken south of the equator."""
        south = {"geo_bounding_box": {"location": {"top": 0, "left": -180, "bottom": -90, "right": 180}}}
        located = {"bool": {"filter": [LISTED, {"exists": {"field": "location"}}]}}
        answer = self.documents.search(
            {"size": 0, "track_total_hits": True, "query": located, "aggs": {"south": {"filter": south}}}
        )
        return bool(
            0 < 2 * answer["hits"]["total"]["value"] <= 3 * answer["aggregations"]["south"]["doc_count"]
        )

    def nearest(self, vector: Floats, count: int, within: Json | None) -> dict[str, tuple[Floats, Regions]]:
        """By the engine's k-NN field: each photo's vector and regions, by its id."""
        body = self.dialect.nearest_search("nearest", vector, count, within or PRESENT)
        hits = self.documents.search(body | {"_source": VIEWS})["hits"]["hits"]
        return {hit["_id"]: views_of(hit["_source"]) for hit in hits}

    def ids(self, query: Json, among: Sequence[str] | None = None) -> list[str]:
        """Those of all matches, or of the matches among at most `WINDOW` photos."""
        if among is None:
            return _ids(self.documents.hits({"query": query} | _IDS_ONLY, WINDOW))
        body = {"query": {"bool": {"filter": [query, {"terms": {"id": among}}]}}, "size": len(among)}
        return _ids(self.documents.search(body | _IDS_ONLY)["hits"]["hits"])


def _ids(hits: Iterable[Json]) -> list[str]:
    return [hit["fields"]["id"][0] for hit in hits]


def check_sort(sort: str | None) -> None:
    """Refuse an unknown order."""
    if sort is not None and sort not in _ORDERS:
        raise UsageError(f"{sort!r} is no order. Use one of {', '.join(_ORDERS)}.")


def _page_request(query: Json, sort: Sort, size: int, after: Place | None, *, facets: bool = False) -> Json:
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
