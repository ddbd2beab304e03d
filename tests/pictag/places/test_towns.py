"""The place at a point, and what the places extractor makes of it with the owner's words."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictag.extractors.places import Places
from pictag.media.metadata import Metadata
from pictag.places.names import named, place_key
from pictag.places.towns import Place, Towns

EIFFEL_TOWER = 48.8584, 2.2945


@pytest.fixture(scope="module")
def towns():
    return Towns()


@pytest.fixture(scope="module")
def extractor():
    return Places(None)


def test_well_known_sites_get_their_country_and_nearly_all_their_city(towns):
    with (Path(__file__).parents[3] / "benchmarks/places.tsv").open(encoding="utf-8") as file:
        sites = list(csv.DictReader((line for line in file if line[0] != "#"), delimiter="\t"))
    places = [towns.place_at((float(site["latitude"]), float(site["longitude"]))) for site in sites]
    assert [place.country for place in places] == [site["country"] for site in sites]
    right = [place.city in site["city"].split(";") for place, site in zip(places, sites, strict=True)]
    assert sum(right) >= 0.9 * len(sites)


@pytest.mark.parametrize(
    ("point", "names"),
    [
        (EIFFEL_TOWER, ("Paris", "Île-de-France", "France")),
        ((48.8049, 2.1204), ("Versailles", "Île-de-France", "France")),
        ((43.0791, -79.0784), ("Niagara Falls", "Ontario", "Canada")),
        ((43.0865, -79.068), ("Niagara Falls", "New York", "United States")),
        # Old Faithful is in Wyoming, and its nearest town in Montana.
        ((44.4605, -110.8281), ("", "", "United States")),
        ((43.6, 7.3), ("", "", "")),
        ((20.5, 11.2), ("", "", "")),
    ],
)
def test_a_place_is_claimed_only_as_far_as_it_is_known(towns, point, names):
    assert towns.place_at(point)[:3] == names


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_any_point_has_a_country_or_no_place_at_all(towns, latitude, longitude):
    place = towns.place_at((latitude, longitude))
    assert place.country or place._replace(continent="") == Place()


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("München", "munich|DE"),
        ("MUENCHEN", "munich|DE"),
        ("Toscana", "tuscany|IT"),
        ("U.S.A.", "united states|US"),
        ("St. Petersburg", "saint petersburg|RU"),
        ("Москва", "moscow|RU"),
        ("Monaco", "monaco|MC"),
    ],
)
def test_other_names_lead_to_the_main_one(typed, key):
    assert named([place_key(typed)])[place_key(typed)][0].key == key


@pytest.mark.parametrize(
    ("written", "location", "names"),
    [
        (("", "", "", ""), None, {}),
        (
            ("", "Parigi", "", ""),
            EIFFEL_TOWER,
            {"city": "Parigi", "region": "Île-de-France", "country": "France"},
        ),
        (
            ("", "", "", "Frankreich"),
            EIFFEL_TOWER,
            {"city": "Paris", "region": "Île-de-France", "country": "Frankreich"},
        ),
        (("", "Lyon", "", ""), EIFFEL_TOWER, {"city": "Lyon", "country": "France"}),
        (("", "Rome", "", ""), EIFFEL_TOWER, {"city": "Rome"}),
        (("", "", "", "Italy"), EIFFEL_TOWER, {"country": "Italy"}),
        (("", "", "Brittany", ""), EIFFEL_TOWER, {"region": "Brittany", "country": "France"}),
        (("", "München", "", ""), None, {"city": "München"}),
    ],
)
def test_the_owners_words_win_and_the_position_adds_what_agrees_with_them(
    extractor, written, location, names
):
    fields = extractor.of_metadata(Metadata(location=location, place=written)).fields
    assert {level: fields[level][0] for level in ("city", "region", "country") if level in fields} == names
    assert ("paris|FR" in fields.get("place_keys", ())) == (names.get("city") in ("Paris", "Parigi"))
