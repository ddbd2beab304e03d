"""Searching by place, by a date in words, by printed text and by kind."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest

import pictag
from pictag.photo import Extraction
from tests.support.command import Command
from tests.support.pictures import save_sidecar

PHOTOS = {
    "a": {"location": (48.8584, 2.2945), "taken": "2008:10:22 10:00:00", "keywords": ["beagle"]},
    "b": {"location": (48.8049, 2.1204), "taken": "2019:05:17 10:00:00"},
    "c": {"location": (48.1374, 11.5755), "taken": "2019:12:25 10:00:00"},
    "d": {"location": (43.768, 11.2531), "taken": "2021:07:03 10:00:00", "keywords": ["beagle"]},
    "e": {"location": (41.0086, 28.9802), "taken": "2019:01:05 10:00:00", "keywords": ["cat"]},
    "f": {"keywords": ["turkey", "Christmas"], "taken": "2019:12:14 10:00:00", "caption": "A nice dinner"},
    "g": {"location": (43.6952, 7.2656), "taken": f"{date.today() - timedelta(7):%Y:%m:%d} 10:00:00"},
    "h": {"location": (25.7907, -80.13), "keywords": ["June"]},
    "i": {"location": (30, -40), "title": "October 2008"},
    "j": {},
    "k": {},
}
EXTRACTED = {
    "b": {"printed": ["CORNER", "BAKERV", "No 12345"]},
    "c": {"printed": ["HOUSE", "PARTS"]},
    "k": {"kind": ["video"], "duration": ["77.5"]},
}


@pytest.fixture(scope="module")
def library(shared_library):
    library = shared_library
    library.lexicon.write_text("beagle > dog\ncat\nbeach\nturkey\nhorse\nChristmas\nChristmas tree\n")
    for seed, (name, fields) in enumerate(PHOTOS.items()):
        library.add(f"{name}.jpg", seed=seed, **fields)
    save_sidecar(library / "j.jpg", body="<photoshop:City>München</photoshop:City>")
    library.index()
    photos = library.collection.store.photos

    def extracted(photo):
        own = Extraction("1", EXTRACTED.get(Path(photo.files[0].path).stem, {}))
        # Without tags, only the facts and the keywords decide.
        annotation = replace(photo.annotation, tags=(), parents=(), likely=())
        return replace(photo, extractions={**photo.extractions, "made up": own}, annotation=annotation)

    photos.change(photos.scan(), lambda batch: list(map(extracted, batch)))
    library.searcher = pictag.Searcher(library.collection)
    return library


QUERIES = {
    "Paris": "a",
    "france": "abg",
    "Paris, France": "a",
    "München": "cj",
    "Munich": "cj",
    "Deutschland": "c",
    "place:Tuscany": "d",
    "place:toscana": "d",
    "place:Miami Beach": "h",
    "place:Europe -France": "cd",
    "Paris OR Florence": "ad",
    "near:Paris": "a",
    "near:Paris,20km": "ab",
    "near:Meudon,10km": "ab",
    'near:"Paris, Texas"': "",
    "near:Miami Beach,2km": "h",
    "near:Italy": "d",
    "dog in Italy": "d",
    "photos of a dog taken in Italy in July 2021": "d",
    "dog in Spain": "",
    "turkey": "ef",
    "cat in Turkey": "e",
    "place:turkey": "e",
    "nice": "fg",
    "beach": "",
    "october 2008": "ai",
    'date:"october 2008"': "a",
    "dog in 2008": "a",
    "dog in 2019": "",
    "summer 2021": "d",
    "17 May 2019": "b",
    "last week": "g",
    "2019 -winter": "b",
    "christmas 2019": "cf",
    "christmas before 2020": "cf",
    "christmas tree": "",
    "June before 2020": "",
    "May before 2020": "b",
    "France before 2019": "a",
    "october 2008 OR summer 2021": "adi",
    "corner": "b",
    "bakery": "b",
    "text:bakery": "b",
    'text:"corner bakery"': "b",
    "text:beagle": "",
    "text:12345": "b",
    "text:12346": "",
    "house": "c",
    "horse": "",
    "text:horse": "c",
    "kind:video": "k",
    "videos": "k",
    "kind:photo Munich": "cj",
    "-kind:photo": "k",
    "77.5": "",
    "photo": "",
}


@pytest.mark.parametrize(("query", "names"), QUERIES.items())
def test_a_query_finds_the_photos_with_its_facts(library, query, names):
    assert "".join(sorted(Path(hit.path).stem for hit in library.searcher.search(query).hits)) == names


def test_the_record_has_the_place_the_printed_text_and_the_kind(library):
    record = Command(library.collection).json("show", library / "b.jpg")[0]
    assert record["place"] == {"city": "Versailles", "region": "Île-de-France", "country": "France"}
    assert (record["printed"], record["kind"], record["duration"]) == (
        "CORNER\nBAKERV\nNo 12345",
        "photo",
        None,
    )
    assert [library.show(name).place for name in ("i.jpg", "k.jpg")] == [None, None]
    assert (library.show("k.jpg").kind, library.show("k.jpg").duration) == ("video", 77.5)


def test_each_facet_of_places_and_kinds_leads_to_as_many_photos_as_it_counts(library):
    facets = library.searcher.search("-Munich", facets=True).facets
    assert (facets["place"][0].value, facets["place"][0].count) == ("France", 3)
    for facet in facets["place"] + facets["kind"]:
        assert library.searcher.search(f"-Munich {facet.term}").total == facet.count


def test_the_result_says_how_it_read_a_date_and_respells_no_date(library):
    answer = Command(library.collection)("search", "dog", "summer", "1999")
    assert "Read “summer 1999” as June to August 1999 (date:1999-06..1999-08)." in answer.stderr
    assert (answer.stdout, "Did you mean" in answer.stderr) == ("", False)


def test_places_are_completed_and_respelled(library):
    assert [own.text for own in library.searcher.complete("place:flo")] == ["place:Florence", "place:Florida"]
    assert library.searcher.search("dog in Tuscanny").spelling == "dog in Tuscany"
