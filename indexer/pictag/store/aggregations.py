"""Counting a query's matches by a field's values, by month and by tile."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from dcmrm.engine.client import Json
from pictag.query.filters import NO_YEAR
from pictag.query.tiles import Box, Tile
from pictag.store.fact_clauses import EXACT_FIELDS
from pictag.store.photo_source import real_path

FACETS = ("tag", "person", "year", "place", "kind", "camera", "folder")
MONTHS: Json = {
    "months": {"date_histogram": {"field": "first_taken", "calendar_interval": "month", "min_doc_count": 1}}
}

# A count is exact only if each shard reports the value.
_SHARD_SIZE = 60_000
_YEARS = 10_000
_EPOCH = datetime(1970, 1, 1)
# Far more than rounding can move the edge of a tile.
_MARGIN_DEGREES = 1e-6


class Values(NamedTuple):
    """The commonest values of a field with their counts. Equal counts are in the order of the values."""

    counts: dict[str, int]
    has_more: bool


class MonthCount(NamedTuple):
    """The photos whose earliest date is in one month."""

    start: int
    """In milliseconds since 1970."""
    photos: int

    @property
    def name(self) -> str:
        return iso_date(self.start)[:7]


class Cell(NamedTuple):
    """The matches with a location in one tile."""

    tile: Tile
    photos: int
    point: tuple[float, float]
    cover: str


def iso_date(milliseconds: int) -> str:
    """A date as the engine gives it in a key or a place. One before the year 1 comes only from a made-up cursor."""
    return (_EPOCH + max(timedelta(milliseconds=milliseconds), datetime.min - _EPOCH)).isoformat()


def facets_request(sizes: dict[str, int]) -> Json:
    """Each counts the very field that its exact term asks. Years come all, the latest first."""
    terms = {
        name: {"field": EXACT_FIELDS[name], "size": size, "shard_size": _SHARD_SIZE}
        for name, size in sizes.items()
    }
    terms["year"] |= {"size": _YEARS, "order": {"_key": "desc"}, "missing": 0}
    return {name: {"terms": own} for name, own in terms.items()}


def facets_in(answer: Json) -> dict[str, Values]:
    """By the field of the query language."""

    def value(name: str, key: str | int) -> str:
        return NO_YEAR if key == 0 else real_path(str(key)) if name == "folder" else str(key)

    return {
        name: Values(
            {value(name, own["key"]): own["doc_count"] for own in answer[name]["buckets"]},
            answer[name]["sum_other_doc_count"] > 0,
        )
        for name in FACETS
        if name in answer
    }


def months_in(answer: Json) -> list[MonthCount]:
    """The oldest first."""
    return [MonthCount(own["key"], own["doc_count"]) for own in answer.get("months", {}).get("buckets", ())]


def map_request(north_west: Tile, south_east: Tile) -> Json:
    """For the tiles between two corners."""
    (west, _, _, north), (_, south, east, _) = north_west.box, south_east.box
    inside = [
        {"range": {field: {"gte": low - _MARGIN_DEGREES, "lte": high + _MARGIN_DEGREES}}}
        for field, low, high in (("latitude", south, north), ("longitude", west, east))
    ]
    cover = {
        "size": 1,
        "sort": ["_score", "tiebreak"],
        "stored_fields": "_none_",
        "docvalue_fields": ["id", "tile"],
    }
    cells = {
        "histogram": {"field": "tile", "interval": len(north_west.codes), "min_doc_count": 1},
        "aggs": {
            "cover": {"top_hits": cover},
            **{field: {"avg": {"field": field}} for field in ("latitude", "longitude")},
        },
    }
    return {
        "located": {"filter": {"exists": {"field": "tile"}}},
        **{field: {"stats": {"field": field}} for field in ("latitude", "longitude")},
        "inside": {"filter": {"bool": {"filter": inside}}, "aggs": {"cells": cells}},
    }


def located_in(answer: Json) -> tuple[int, Box | None]:
    """How many matches have a location, and the box around those."""
    count, latitude, longitude = answer["located"]["doc_count"], answer["latitude"], answer["longitude"]
    return count, Box(longitude["min"], latitude["min"], longitude["max"], latitude["max"]) if count else None


def cells_in(answer: Json, north_west: Tile, south_east: Tile) -> list[Cell]:
    """A copy of a photo can lie outside the corners, in a tile of which only a part was counted."""
    cells = []
    for bucket in answer["inside"]["cells"]["buckets"]:
        tile = Tile.around(int(bucket["key"]), north_west.zoom)
        if north_west.x <= tile.x <= south_east.x and north_west.y <= tile.y <= south_east.y:
            cover = bucket["cover"]["hits"]["hits"][0]["fields"]
            mean = bucket["latitude"]["value"], bucket["longitude"]["value"]
            cells.append(
                Cell(tile, bucket["doc_count"], _point_in(tile, mean, cover["tile"]), cover["id"][0])
            )
    return cells


def _point_in(tile: Tile, mean: tuple[float, float], codes: Sequence[int]) -> tuple[float, float]:
    """The mean, or where the cover lies if copies in other places have drawn the mean out of the tile."""
    if Tile.at(*mean, tile.zoom) == tile:
        return mean
    return Tile.around(next(code for code in codes if code in tile.codes)).centre
