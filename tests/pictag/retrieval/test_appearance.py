"""Sentences, foreign words and likeness, with the real encoder on real photos."""

import os

import pytest

from dcmrm.errors import DcmrmError, NotFound
from pictag.retrieval.searcher import Searcher
from pictag.sync.indexing import index
from pictag.tagging.corrections import confirm, forget, reject
from pictag.vocabulary.editing import add_words
from tests.support.pictures import real_photo, save_photo

PHOTOS = {"1.jpg": "chelsea", "2.jpg": "coffee", "3.jpg": "rocket", "4.jpg": "astronaut", "5.jpg": "brick"}
LEXICON = "cat > animal\ntiger > animal\nhorse > animal\ncoffee\ncup\nrocket\nbicycle\n"


@pytest.fixture(scope="module")
def library(shared_library):
    for year, (name, subject) in enumerate(PHOTOS.items(), 2001):
        shared_library.add(name, real_photo(subject), taken=f"{year}:01:01 10:00:00")
    shared_library.add("6.jpg", real_photo("chelsea").crop((40, 10, 420, 290)))
    shared_library.add("7.jpg", real_photo("camera"), caption="Not a spacesuit")
    shared_library.lexicon.write_text(LEXICON)
    shared_library.index(encoder="siglip2", top=1)
    return shared_library


@pytest.fixture(scope="module")
def searcher(library):
    return Searcher(library.collection)


@pytest.fixture
def found(searcher):
    return lambda query="", **options: "".join(
        os.path.basename(hit.path)[0] for hit in searcher.search(query, **options).hits
    )


@pytest.mark.parametrize(
    ("query", "photos"),
    [
        ("cats", "16"),
        ("a smiling woman in an orange suit beside a flag", "4"),
        ("a man looking through a camera on a tripod", "7"),
        ("espresso", "2"),
        ("猫", "16"),
        ("кошка", "16"),
        ("ein Mann mit einer Kamera auf einem Stativ", "7"),
        ("orange spacesuit", "4"),
        ("coffee break", "2"),
        ("cat rocket", ""),
        ("a white horse", ""),
        ("without cats or coffee before:2005", "34"),
        ("whiskers year:2001", "1"),
        ("espresso OR cat -year:2001", "26"),
        ("-Katze -coffee before:2004", "3"),
    ],
)
def test_what_is_there_is_found(found, query, photos):
    assert "".join(sorted(found(query))) == photos


def test_a_word_finds_a_photo_whose_short_tag_list_it_missed(library, found):
    (other,) = {"coffee", "cup"} - set(library.tags("2.jpg"))
    assert found(other)[0] == "2"
    assert "2" not in found(f"tag:{other}")


def test_the_owners_text_comes_before_the_look(found):
    assert found("spacesuit")[:2] == "74"


@pytest.mark.parametrize(
    "query", ["giraffe", "a plate of spaghetti on a table", "zzzzzz", "asdf qwer", "жираф"]
)
def test_what_is_absent_is_not_found_unless_the_cut_off_is_lifted(found, query):
    assert found(query) == ""
    assert len(found(query, cut_off=False)) == 7


@pytest.mark.parametrize(
    "query", ["cat", "coffee cup", "green eyes", "a man looking through a camera on a tripod"]
)
def test_a_photo_matches_whatever_the_order_and_the_other_photos(found, query):
    assert (
        sorted(found(query)) == sorted(found(query, sort="oldest")) == sorted(found(query, limit=None)) != []
    )
    assert sorted(found(query)) == sorted(found(f"{query} year:2001") + found(f"{query} -year:2001"))


def test_more_photos_are_asked_while_the_last_ones_match(searcher, found, monkeypatch):
    monkeypatch.setattr("pictag.retrieval.searcher.DEPTH", 1)
    assert searcher.search("Katze", limit=1).total == len(found("Katze")) == 2


def test_the_closest_photos_are_kept_apart_from_the_matches(searcher):
    def names(query, **options):
        results = searcher.search(query, **options)
        return ["".join(hit.path[-5] for hit in own) for own in (results.hits, results.closest)]

    hits, closest = names("tiger", closest=True)
    assert (hits, set(closest[:2])) == ("", {"1", "6"})
    hits, closest = names("espresso -year:2001", closest=True)
    assert (hits, sorted(closest)) == ("2", list("34567"))
    assert names("tiger") == names("zzzzzz", closest=True) == names("year:1999", closest=True) == ["", ""]


def test_no_match_names_the_nearest_words(searcher):
    assert "cat" in searcher.search("dog").nearest[:3]
    assert searcher.search("teapot").nearest[0] in ("coffee", "cup")
    assert searcher.search("zzzzzz").nearest == []


def test_like_an_indexed_photo_or_any_other(library, searcher, found, tmp_path):
    assert found(like=library / "6.jpg")[:2] == "61"
    assert found(like=save_photo(tmp_path / "new.png", real_photo("coffee").rotate(5)))[0] == "2"
    assert found("-cat", like=library / "1.jpg", limit=9) == found(like=library / "1.jpg")[2:]
    (cat,) = searcher.search("year:2001").hits
    assert found(like_id=cat.id)[0] == found(f"like:{cat.id}")[0] == "6"
    with pytest.raises(NotFound):
        found("like:../x")
    with pytest.raises(DcmrmError, match=r"lexicon\.txt: not an image"):
        found(like=library.lexicon)


@pytest.mark.parametrize(
    ("rejected", "queries"),
    [
        ("cats", ["cat", "a cat with green eyes", "cat OR espresso"]),
        ("animal", ["cat", "a striped cat looking at the camera"]),
        ("Tabbies", ["tabby", "a tabby with green eyes", "tabby OR espresso"]),
    ],
)
def test_a_rejected_word_never_returns_the_photo(library, found, rejected, queries):
    assert all("1" in found(query) for query in queries)
    reject(library.collection, library / "1.jpg", rejected, learn=False)
    try:
        assert not any("1" in found(query) + found(query.split(" OR")[0], cut_off=False) for query in queries)
    finally:
        forget(library.collection, library / "1.jpg", rejected, learn=False)


def test_a_name_is_the_owners_word(library, found):
    """Last, as it changes the library."""
    confirm(library.collection, library / "3.jpg", "Espresso", learn=False)
    add_words(library.collection, ["Espresso"], is_name=True)
    assert found("Espresso")[0] == found("Espresso on the launch pad at night")[0] == "3"
    assert "2" not in found("Espresso") + found("Espresso in a cup on a saucer")


def test_one_keyword_does_not_stop_the_search_by_looks_for_its_word(collection, tmp_path):
    save_photo(tmp_path / "photos/1.jpg", real_photo("chelsea"))
    save_photo(tmp_path / "photos/2.jpg", real_photo("brick"), keywords=["tabby"])
    (tmp_path / "words.txt").write_text("rocket\ncoffee\n")
    index(collection, tmp_path / "photos", lexicon=tmp_path / "words.txt")
    assert [hit.path[-5] for hit in Searcher(collection).search("tabby").hits] == ["2", "1"]
