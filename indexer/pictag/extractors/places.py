"""Where a photo was taken: what its owner wrote, and else what the gazetteer has at its GPS position."""

from __future__ import annotations

import re
import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from pictag.extractors.extractor import Extractor
from pictag.photo import PLACE_KEYS, PLACES, Extraction
from pictag.places.names import named, place_key, qualified_key
from pictag.places.towns import Place, Point, Towns

if TYPE_CHECKING:
    from pictag.encoders.protocol import Encoder
    from pictag.media.metadata import Metadata

# No place has a longer name, and the engine refuses a very long term.
_MAX_NAME_LENGTH = 200
# `Garmisch` of Garmisch-Partenkirchen, and `Rothenburg` of Rothenburg ob der Tauber.
_FIRST_PART = re.compile(r"(\w{6,})(?:-| [a-z(])")


class Places(Extractor):
    name, version, needs = PLACES, "1", "metadata"

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder)
        self._towns: Towns | None = None
        self._lock = threading.Lock()

    def of_metadata(self, metadata: Metadata) -> Extraction:
        district, city, region, country = (own[:_MAX_NAME_LENGTH] for own in metadata.place)
        found = self._place_at(metadata.location) if metadata.location else Place()
        written = _keys(city, region, country, district)
        found = _agreeing(found, city, region, country, written)
        fields = {
            "district": [district] if district else list(found.districts),
            "city": [city or found.city],
            "region": [region or found.region],
            "country": [country or found.country],
        }
        keys = [key for own in written.values() for key in own]
        for name in (*found.districts, found.city, found.county, found.region, found.country):
            keys += [place_key(name), qualified_key(name, found.country_code)] * bool(name)
            keys += [place_key(first[1])] if (first := _FIRST_PART.match(name)) else []
        fields[PLACE_KEYS] = sorted({*keys, place_key(found.continent)} - {""})
        return Extraction(self.version, {name: own for name, own in fields.items() if any(own)})

    def _place_at(self, point: Point) -> Place:
        with self._lock:
            self._towns = self._towns or Towns()
        return self._towns.place_at(point)


# Thousands of photos have the same words, and each look-up opens the gazetteer.
@lru_cache(maxsize=256)
def _keys(*names: str) -> dict[str, set[str]]:
    """Of each name, and of the places that go by it, so that `Munich` finds a photo on which `München` is written."""
    keys = {name: place_key(name) for name in names if name}
    places = named(keys.values())
    return {name: {key, *(own.key for own in places.get(key, ()))} for name, key in keys.items()}


def _agreeing(found: Place, city: str, region: str, country: str, written: dict[str, set[str]]) -> Place:
    """What may be filled in around the owner's words. If they name another place, the GPS position is wrong."""

    def is_same(typed: str, *names: str) -> bool:
        keys = [key for own in names for key in (place_key(own), qualified_key(own, found.country_code))]
        return not written[typed].isdisjoint(keys)

    def is_abroad(typed: str) -> bool:
        countries = {key.partition("|")[2] for key in written[typed]} - {""}
        return bool(countries) and found.country_code not in countries

    if (
        country
        and country != found.country_code
        and not is_same(country, found.country)
        and is_abroad(country)
    ):
        return Place()
    if city and not is_same(city, found.city, *found.districts):
        if is_abroad(city):
            return Place()
        # A city that the gazetteer knows well may be anywhere in the country. Any other is taken for a neighbour.
        is_known = len(written[city]) > 1
        found = found._replace(city="", districts=(), county="", region="" if is_known else found.region)
    elif not city and region and len(written[region]) > 1 and not is_same(region, found.region, found.county):
        found = Place() if is_abroad(region) else found._replace(city="", districts=(), county="")
    return found._replace(region="") if region and not is_same(region, found.region) else found
