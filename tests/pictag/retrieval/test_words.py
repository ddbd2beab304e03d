"""Keywords, text and filters, on an index that reads no text."""

import os
import shutil
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dcmrm.errors import UsageError
from pictag.retrieval.searcher import Searcher
from pictag.tagging.corrections import confirm, reject
from pictag.vocabulary.editing import add_words
from tests.support.pictures import save_sidecar, xmp_list

PARIS, LOUVRE, TOKYO = (48.8566, 2.3522), (48.8606, 2.3376), (35.68, 139.69)
ODD_KEYWORDS = [
    "2019",
    "007",
    "Müller",
    "собака",
    "東京",
    "C++",
    "+++",
    "St. Ives",
    "Smith, John",
    "🎂",
    "C#",
    "Ελλάδα",
    "ёлка",
]
CAFE = unicodedata.normalize("NFD", "Café.jpg")


@pytest.fixture(scope="module")
def library(shared_library):
    photos = {
        "1.jpg": {"keywords": ["dog", "beach"], "taken": "2018:07:01 10:00:00", "rating": 5},
        "2.jpg": {"keywords": ["dog"], "taken": "2020:02:29 23:59:59", "camera": "Canon EOS 5D"},
        "3.jpg": {"keywords": ["beach"], "taken": "1965:01:01 00:00:00", "camera": "Apple iPhone"},
        "4.jpg": {"keywords": ["beagle"], "rating": 2},
        "5.jpg": {"caption": "Our dog at the Golden Gate", "taken": "2019:05:17 08:00:00"},
        "6.jpg": {"caption": "The gate is golden", "location": LOUVRE},
        "7.jpg": {"location": PARIS},
        "8.jpg": {"keywords": ["京都東"], "location": TOKYO},
        "9.jpg": {"keywords": ["goose"]},
        "Trip to Oslo/IMG_1234.jpg": {},
        "gone.jpg": {"keywords": ["dog", "unicorn"]},
        CAFE: {},
        **{f"odd/{number}0.jpg": {"keywords": [word]} for number, word in enumerate(ODD_KEYWORDS, 1)},
    }
    for seed, (name, facts) in enumerate(photos.items()):
        shared_library.add(name, seed=seed, **facts)
    hierarchy = xmp_list("lr:hierarchicalSubject", ["Places|France|Paris"])
    save_sidecar(shared_library / "7.jpg", body=hierarchy)
    shutil.copy(shared_library / "Trip to Oslo/IMG_1234.jpg", shared_library / "fjord.jpg")
    shared_library.lexicon.write_text("beagle > dog > animal\ngoose = geese > animal\nbeach\napple\nzebra\n")
    shared_library.index()
    (shared_library / "gone.jpg").unlink()
    shared_library.index()
    return shared_library


@pytest.fixture(scope="module")
def searcher(library):
    return Searcher(library.collection)


@pytest.fixture
def found(library, searcher):
    def names(query, **options):
        hits = searcher.search(query, **options).hits
        return [os.path.relpath(own.path, library.root) for hit in hits for own in (hit, *hit.copies)]

    return names


@pytest.mark.parametrize(("number", "keyword"), list(enumerate(ODD_KEYWORDS, 1)))
def test_a_keyword_of_any_spelling_is_found_first(found, number, keyword):
    assert found(keyword)[0] == f"odd/{number}0.jpg"
    assert found(f'keyword:"{keyword}"') == [f"odd/{number}0.jpg"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("muller", "odd/30.jpg"),
        ("СОБАКА", "odd/40.jpg"),
        ("John", "odd/90.jpg"),
        ("café", CAFE),
        ("cafe", CAFE),
        (CAFE, CAFE),
        ("Paris", "7.jpg"),
        ("france", "7.jpg"),
        ("geese", "9.jpg"),
        ("beagles", "4.jpg"),
        ("dogs on the beach", "1.jpg"),
        ("canon", "2.jpg"),
    ],
)
def test_the_best_hit(found, query, first):
    assert found(query)[0] == first


def test_keywords_come_before_text_and_a_parent_finds_its_children(found):
    assert set(found("dog")[:3]) == {"1.jpg", "2.jpg", "4.jpg"}
    assert found("dog")[3] == "5.jpg"
    assert set(found("animals")[:4]) == {"1.jpg", "2.jpg", "4.jpg", "9.jpg"}
    assert "5.jpg" in found("animal")


def test_every_word_has_to_hold_in_any_order(found):
    for sort in ("best", "newest", "oldest"):
        assert found("beach dog", sort=sort) == ["1.jpg"]
    assert {"2.jpg", "3.jpg"} <= set(found("beach dog", cut_off=False)[1:6])
    assert found("keyword:beach keyword:dog") == ["1.jpg"]
    assert found("golden gate dog", sort="newest") == ["5.jpg"]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ('"golden gate"', {"5.jpg"}),
        ("golden gate", {"5.jpg", "6.jpg"}),
        ("gate -dog", {"6.jpg"}),
        ('gate -"golden gate"', {"6.jpg"}),
        ("keyword:beagle OR keyword:geese", {"4.jpg", "9.jpg"}),
        ("cafe OR gate OR zebra", {CAFE, "5.jpg", "6.jpg"}),
        ("keyword:dog -keyword:beach -rating:2", {"2.jpg"}),
        ("camera:eos", {"2.jpg"}),
        ("year:2019", {"5.jpg"}),
        ("date:2020-02", {"2.jpg"}),
        ("2018..2019", {"1.jpg", "5.jpg"}),
        ("dog 2018", {"1.jpg"}),
        ("before:2018", {"3.jpg"}),
        ("after:2019", {"2.jpg"}),
        ("rating:3..", {"1.jpg"}),
        ("near:35.7,139.7", {"8.jpg"}),
        ("near:Paris", {"6.jpg", "7.jpg"}),
        ("near:Paris,500m", {"7.jpg"}),
        ("near:Atlantis", set()),
        ("folder:oslo", {"Trip to Oslo/IMG_1234.jpg"}),
        ("apple", set()),
        ("unicorn", set()),
        ("dog zebra", set()),
        ("*", set()),
        ("keywords:dog", set()),
    ],
)
def test_what_matches(found, query, names):
    assert set(found(query)) == names


def test_the_characters_of_a_word_without_spaces_stay_in_order(found):
    assert "8.jpg" in found('"都東"')
    assert "8.jpg" not in found('"都京"')


def test_a_folder_is_a_whole_path_or_none_of_it(library, found):
    assert len(found(f'folder:"{library.root}/odd/"')) == len(ODD_KEYWORDS)
    assert found(f'folder:"{library.root}/od"') == []


def test_each_copy_is_given_and_the_one_that_says_it_comes_first(found):
    assert found("fjord") == ["fjord.jpg", "Trip to Oslo/IMG_1234.jpg"]
    for query in ("oslo", "img_1234", "IMG_1234.jpg", "1234"):
        assert found(query) == ["Trip to Oslo/IMG_1234.jpg", "fjord.jpg"]


def test_an_empty_query_lists_all_by_date_and_never_a_missing_file(library, found):
    assert found("")[:4] == ["2.jpg", "5.jpg", "1.jpg", "3.jpg"]
    assert found("", sort="oldest")[:4] == ["3.jpg", "1.jpg", "5.jpg", "2.jpg"]
    assert sorted(found("")) == sorted(found("zebra", cut_off=False)) == library.names()
    assert sorted(found("", like=library / "gone.jpg")) == library.names()


@pytest.mark.parametrize(("query", "sort"), [("", "newest"), ("", "oldest"), ("animal OR beach", "best")])
def test_pages_join_up(searcher, query, sort):
    page = searcher.search(query, limit=2, sort=sort)
    hits = page.hits
    while page.cursor:
        page = searcher.search(query, limit=2, sort=sort, cursor=page.cursor)
        hits += page.hits
    assert hits == searcher.search(query, limit=None, sort=sort).hits
    assert len(hits) == page.total > 4


def test_each_facet_narrows_the_search_to_its_count(searcher):
    facets = searcher.search("keyword:dog", limit=1, facets=True).facets
    assert [(own.value, own.count) for own in facets["year"]] == [("2020", 1), ("2018", 1), ("none", 1)]
    for name in ("tags", "year", "camera", "folder"):
        assert facets[name]
        for facet in facets[name]:
            assert searcher.search(f"keyword:dog {facet.term}").total == facet.count


def test_completion_offers_only_what_is_there(searcher):
    def texts(typed):
        return [own.text for own in searcher.complete(typed)]

    assert set(texts("dog bea")) == {"dog beach", "dog beagle"}
    assert texts("mul") == ["Müller"]
    assert texts("gees") == ["goose"]
    assert texts("st. i")[0] == "St. Ives"
    assert texts("-ives") == ['-"St. Ives"']
    assert texts("camera:eo") == ['camera="Canon EOS 5D"']
    assert texts("zeb") == texts("unic") == []


def test_no_match_comes_with_what_would_match(searcher):
    assert searcher.search("beagel year:2019..").spelling is None
    assert searcher.search("beagel -goose").spelling == "beagle -goose"
    assert searcher.search("dog zebra").nearest[0] == "dog"


def test_related_words_come_from_the_keywords(library):
    assert "beach" in Searcher(library.collection).search("dog", facets=True).related


PIECES = [
    '"',
    "-",
    " ",
    " OR ",
    "tag:",
    "folder:",
    "folder:/",
    "folder:~",
    "near:",
    "camera:",
    "keyword:",
    "date:",
]
PIECES += [
    "2019",
    "..",
    ",",
    "dog",
    "*",
    "\\",
    "\udcff",
    "\0",
    "{",
    "(",
    "1,2",
    "東",
    "\u0301",
    "\u200b",
    "~2",
]


@settings(max_examples=120)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
def test_no_text_is_an_error(searcher, query):
    results = searcher.search(query, limit=3)
    assert len(results.hits) == min(3, results.total)
    assert all(own.count for own in searcher.complete(query))


@pytest.mark.parametrize("query", ["dog " * 2_500, "東" * 10_000, "x" * 10_000, "folder:/" + "é" * 9_000])
def test_the_longest_queries_fit_the_engine(searcher, query):
    assert bool(searcher.search(query).hits) == query.startswith("dog")


@pytest.mark.parametrize("options", [{"limit": 0}, {"sort": "size"}, {"cursor": "x"}])
def test_bad_options(searcher, options):
    with pytest.raises(UsageError):
        searcher.search("dog", **options)


def test_a_running_searcher_follows_corrections_and_the_lexicon(library, found):
    """Last, as it changes the library."""
    reject(library.collection, [library / "1.jpg", library / "5.jpg"], "Dogs")
    reject(library.collection, library / "6.jpg", "golden gates")
    for query in ("dog", "dogs beach", "dog OR zebra", '"dog"', "tag:dog", "keyword:dog", "beagle"):
        assert not {"1.jpg", "5.jpg"} & set(found(query))
    assert not {"1.jpg", "5.jpg"} & set(found("dog", cut_off=False))
    assert "1.jpg" in set(found("beach -dog")) & set(found("dog OR beach"))
    assert (found("golden gate"), sorted(found("gate"))) == (["5.jpg"], ["5.jpg", "6.jpg"])
    confirm(library.collection, library / "8.jpg", "Kenji", learn=False)
    assert found("kenji") == ["8.jpg"]
    add_words(library.collection, ["beach"], forms=["seaside"])
    assert set(found("seaside")[:2]) == {"1.jpg", "3.jpg"}


@pytest.mark.parametrize(
    ("query", "keyword"),
    [
        ("keyword:C++", "C++"),
        ("c#", "C#"),
        ("ελλαδα", "Ελλάδα"),
        ("ΕΛΛΑΔΑ", "Ελλάδα"),
        ("keyword:елка", "ёлка"),
    ],
)
def test_signs_count_and_accents_do_not_in_any_script(searcher, query, keyword):
    assert [hit.keywords for hit in searcher.search(query).hits] == [(keyword,)]
