"""The requests of a search: pages in an order, positions in it, and the photos nearest to a vector."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.regions import Regions
from pictag.photo import StoredPhoto
from pictag.store.aggregations import MONTHS, months_in
from pictag.store.fact_clauses import encodable, place_clause
from pictag.store.orders import Place, Sort, month_before, order_of, up_to
from pictag.store.photo_source import SHOWN, VIEWS, shown_photo, views_of
from pictag.store.photos import LISTED, PRESENT
from pictag.store.store import Store

# The engine hands out whole documents faster than parts of them: 9 ms against 12 for 50. Large pages save the memory.
_WHOLE_SOURCES = 250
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
    counted: Json


class Queries:
    """Runs what `clauses` builds."""

    def __init__(self, store: Store) -> None:
        self.documents, self.dialect = store.photos.documents, store.dialect

    def page(self, query: Json, sort: Sort, size: int, after: Place | None, counts: Json) -> Page:
        """`counts` are requests of `aggregations`."""
        # One more tells whether there is a next page.
        body = _sorted(query, order_of(sort), size + 1, after) | {
            # It makes the engine run the query twice, and an order by score gives the scores anyway.
            "track_scores": sort != "best",
            "_source": SHOWN if size >= _WHOLE_SOURCES else True,
            "aggs": counts,
        }
        answer = self.documents.search(body)
        hits = answer["hits"]["hits"]
        return Page(
            [(shown_photo(hit["_id"], hit["_source"]), hit["_score"] or 0.0) for hit in hits[:size]],
            answer["hits"]["total"]["value"],
            hits[size - 1]["sort"] if len(hits) > size else None,
            answer.get("aggregations", {}),
        )

    def counted(self, query: Json, counts: Json, least: float | None = None) -> tuple[int, Json]:
        """The total and the answers to `counts`, of the matches that score at least `least`."""
        body = {"query": query, "size": 0, "track_total_hits": True, "aggs": counts}
        answer = self.documents.search(body if least is None else body | {"min_score": least})
        return answer["hits"]["total"]["value"], answer["aggregations"]

    def place_after(self, offset: int, query: Json, sort: Sort) -> Place | None:
        """The place after so many matches, or after all. Whole months are passed by their counts alone."""
        place, passed = None, 0
        if offset and sort != "best":
            place, passed = month_before(offset, months_in(self.counted(query, MONTHS)[1]), sort)
        return self.skip(offset - passed, place, query, sort)

    def skip(
        self, count: int, place: Place | None, query: Json, sort: Sort, *, backwards: bool = False
    ) -> Place | None:
        """The place of the match that is `count` further on, or of the last. No document is read."""
        for passed in range(0, count, WINDOW):
            size = min(count - passed, WINDOW)
            body = _sorted(query, order_of(sort, backwards=backwards), size, place)
            hits = self.documents.search(body | {"stored_fields": "_none_"})["hits"]["hits"]
            place = hits[-1]["sort"] if hits else place
            if len(hits) < size:
                break
        return place

    def place_of(self, identifier: str, query: Json, sort: Sort) -> Place | None:
        """That of a photo, if it matches."""
        only = {"post_filter": {"term": {"id": encodable(identifier)}}, "stored_fields": "_none_"}
        hits = self.documents.search(_sorted(query, order_of(sort), 1, None) | only)["hits"]["hits"]
        return hits[0]["sort"] if hits else None

    def count_up_to(self, place: Place, query: Json, sort: Sort) -> int:
        """How many matches come no later than a place."""
        counts = {"own": {"filter": up_to(place, sort)}}
        if sort != "best":
            return int(self.counted(query, counts)[1]["own"]["doc_count"])
        score = np.float32(max(place[0], 0))
        _, as_good = self.counted(query, counts, float(score))
        total, better = self.counted(query, counts, float(np.nextafter(score, np.float32("inf"))))
        return int(total + as_good["own"]["doc_count"] - better["own"]["doc_count"])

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


def _sorted(query: Json, order: list[Json], size: int, after: Place | None) -> Json:
    body = {"query": query, "size": size, "sort": order, "track_total_hits": True}
    return body | {"search_after": after} if after else body
