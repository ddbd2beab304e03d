"""A new extractor reaches the photos that are indexed already."""

from pathlib import Path

import pytest

import pictag
from pictag.extractors import EXTRACTORS
from pictag.media.read import OpenPhoto
from tests.support.pictures import BLUE, RED, drawing
from tests.support.toy_extractors import Tone


@pytest.fixture
def indexed(library, encoded):
    library.add("a.jpg", drawing(1, colour=RED), taken="1987:01:01 10:00:00")
    library.add("b.jpg", drawing(2, colour=BLUE))
    library.sync()
    before = list(EXTRACTORS)
    yield library
    EXTRACTORS[:] = before
    assert len(encoded) == 2


def found(searcher, query):
    return [Path(hit.path).name for hit in searcher.search(query).hits]


def test_the_next_run_fills_its_field_without_encoding_and_search_finds_it(indexed, monkeypatch):
    searcher = pictag.Searcher(indexed.collection)
    assert found(searcher, "tone:warm") == []
    EXTRACTORS.append("tests.support.toy_extractors:Tone")
    assert indexed.sync() == {"updated": 2}
    assert [found(searcher, query) for query in ("tone:warm", "Cold", "-tone:cold")] == [
        ["a.jpg"],
        ["b.jpg"],
        ["a.jpg"],
    ]
    assert {photo.extractions["tone"].parts[0].kind for photo in indexed.stored()} == {"corner"}
    assert indexed.sync() == {"unchanged": 2}
    monkeypatch.setattr(Tone, "version", "2")
    assert indexed.sync() == {"updated": 2}


def test_one_that_needs_only_metadata_decodes_nothing_and_follows_the_file(indexed, monkeypatch):
    monkeypatch.delattr(OpenPhoto, "picture")
    EXTRACTORS.append("tests.support.toy_extractors:Decade")
    assert indexed.sync() == {"updated": 2}
    assert found(pictag.Searcher(indexed.collection), "decade:1980s") == ["a.jpg"]
    indexed.add("a.jpg", drawing(1, colour=RED), taken="1991:01:01 10:00:00")
    indexed.sync()
    assert found(pictag.Searcher(indexed.collection), "decade:1980s") == []
