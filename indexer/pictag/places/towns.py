"""The place at a point, and the point of a town.

GeoNames gives a town a centre and a population but no outline, so a town is taken for a disc. Borders come from
the outlines of time zones, which follow them.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from dcmrm.arrays import Floats, Ints
from pictag.places.names import GAZETTEER, place_key

Point = tuple[float, float]

UNITS_A_DEGREE = 2_000
"""Of a town's stored centre, which is thus good to 30 m."""
LAND_CELLS_A_DEGREE = 60
_KM_A_DEGREE = 111.2
# The treaty's boundary. No town and no country lies beyond it.
_ANTARCTIC = -60
# A point this far outside every town's disc is in the country, and from the second distance on nowhere.
_OUTSKIRTS_KM, _WILDERNESS_KM = 5.0, 150.0
# A district reaches less far than a town of its size, since it is denser.
_QUARTER_KM, _BOROUGH_SHARE, _MAX_DISTRICTS = 1.5, 0.6, 4


class Place(NamedTuple):
    """What is not known is empty."""

    city: str = ""
    region: str = ""
    country: str = ""
    country_code: str = ""
    county: str = ""
    """Only in the United Kingdom."""
    continent: str = ""
    districts: tuple[str, ...] = ()
    """Those of the city that the point is in or beside, such as a quarter and its borough."""


class Town(NamedTuple):
    place: Place
    centre: Point
    population: int


def radius_km(population: Ints) -> Floats:
    """9 km for Paris and 1 km for a town of 7,000. Chosen on the first list of `benchmarks/places.tsv`."""
    return np.asarray(0.5 + 0.006 * np.sqrt(population))


def distances_km(point: Point, latitudes: Floats, longitudes: Floats) -> Floats:
    """On a flat map around the point, which is exact enough for its surroundings."""
    east = ((longitudes - point[1] + 180) % 360 - 180) * np.cos(np.radians(point[0]))
    return np.asarray(_KM_A_DEGREE * np.hypot(latitudes - point[0], east))


class Towns:
    """All towns of 500 people, from south to north. Keep one only while it is needed."""

    def __init__(self) -> None:
        with np.load(GAZETTEER) as data:
            self._latitudes = (np.cumsum(data["latitude_steps"]) / UNITS_A_DEGREE - 90).astype(np.float32)
            self._longitudes = (data["longitudes"] / UNITS_A_DEGREE).astype(np.float32)
            self._populations = data["population_roots"].astype(np.int32) ** 2
            self._cities = np.arange(len(self._latitudes), dtype=np.int32) + data["city_offsets"]
            self._region_rows, self._zone_rows = data["region_rows"], data["zone_rows"]
            self._regions = [line.split("\t") for line in data["regions"].tobytes().decode().split("\n")]
            self._zones = {own: row for row, own in enumerate(data["zones"].tobytes().decode().split("\n"))}
            self._names = data["towns"].tobytes()
            self._name_ends = np.flatnonzero(np.frombuffer(self._names, np.uint8) == ord("\n"))
            self._shores = np.cumsum(data["shore_steps"], dtype=np.uint32)

    def place_at(self, point: Point) -> Place:
        """A point at sea, or far from any town, has no place. One in open country has no city."""
        if point[0] < _ANTARCTIC:
            return Place(continent="Antarctica")
        rows, distances = self._around(point)
        if not (len(rows) and self._is_land(point)):
            return Place()
        radii = radius_km(self._populations[rows])
        # Within some discs the point belongs to the town whose middle it is most in, and else to the nearest edge.
        best = int(np.argmin(np.where(distances < radii, distances / radii - 1, distances - radii)))
        if distances[best] - radii[best] > _OUTSKIRTS_KM:
            return self._open_country(rows, distances)
        city = self._cities[rows[best]]
        is_close = distances < np.maximum(np.minimum(radii, _QUARTER_KM), _BOROUGH_SHARE * radii)
        own = np.flatnonzero((self._cities[rows] == city) & (rows != city) & is_close)
        districts = rows[own[np.argsort(distances[own] / radii[own])[:_MAX_DISTRICTS]]]
        return self._place(city)._replace(districts=tuple(map(self._name, districts)))

    def called(self, keys: Container[str]) -> Iterator[Town]:
        """The towns and districts whose main name has one of these as its `place_key`."""
        names = place_key(self._names.decode()).split("\n")
        for row in (row for row, own in enumerate(names) if own.strip() in keys):
            centre = float(self._latitudes[row]), float(self._longitudes[row])
            yield Town(self._place(row), centre, int(self._populations[row]))

    def _is_land(self, point: Point) -> bool:
        """Read row by row, the map changes between sea and land at each of `_shores`."""
        row = min(int((90 - point[0]) * LAND_CELLS_A_DEGREE), 180 * LAND_CELLS_A_DEGREE - 1)
        columns = 360 * LAND_CELLS_A_DEGREE
        cell = row * columns + int((point[1] + 180) * LAND_CELLS_A_DEGREE) % columns
        return bool(np.searchsorted(self._shores, np.uint32(cell), "right") % 2)

    def _around(self, point: Point) -> tuple[Ints, Floats]:
        """The towns on the point's side of any border, with their distances."""
        from tzfpy import get_tzs

        reach = _WILDERNESS_KM / _KM_A_DEGREE
        start, end = self._latitudes.searchsorted(np.array([point[0] - reach, point[0] + reach], np.float32))
        is_inside = np.zeros(end - start, bool)
        for zone in get_tzs(point[1], point[0]):
            is_inside |= self._zone_rows[start:end] == self._zones.get(zone, len(self._zones))
        rows = start + np.flatnonzero(is_inside)
        distances = distances_km(point, self._latitudes[rows], self._longitudes[rows])
        return rows[distances < _WILDERNESS_KM], distances[distances < _WILDERNESS_KM]

    def _open_country(self, rows: Ints, distances: Floats) -> Place:
        """The region is claimed only if the towns all around are in it."""
        place = self._place(rows[np.argmin(distances)])._replace(city="")
        around = np.unique(self._region_rows[rows[distances < 5 * distances.min()]])
        if any(self._regions[row][0] != place.region for row in around):
            return place._replace(region="", county="")
        return place if len(around) == 1 else place._replace(county="")

    def _place(self, row: int) -> Place:
        return Place(self._name(row), *self._regions[self._region_rows[row]])

    def _name(self, row: int) -> str:
        return str(self._names[self._name_ends[row - 1] + 1 if row else 0 : self._name_ends[row]].decode())
