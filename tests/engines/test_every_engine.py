"""The same work on each engine. Elasticsearch 9 is asked over TLS, by a user with no cluster privilege."""

from pathlib import Path

import pytest

from pictag.admin.backup import backup, restore
from pictag.admin.doctor import doctor
from pictag.admin.drop import drop
from pictag.exchange.photo_records import show
from pictag.retrieval.searcher import search
from pictag.retrieval.view import Views
from pictag.review.word_photos import find_word
from pictag.review.word_report import report_word
from pictag.sync.indexing import index
from pictag.tagging.corrections import confirm
from tests.support.pictures import real_photo, save_photo
from tests.support.story import EACH, LABELLED, contents
from tests.support.texts import write

FIELDS = {
    "elasticsearch-8": ("sparse_vector", "dense_vector"),
    "elasticsearch-9": ("sparse_vector", "dense_vector"),
    "opensearch-knn": ("rank_features", "knn_vector"),
}


@pytest.fixture(scope="module", params=FIELDS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def told(name, start, story, connect):
    collection = connect(start(name).connection())
    story.tell(collection)
    return collection


@pytest.fixture(scope="module")
def real_photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    for year, name in enumerate(["chelsea", "coffee", "rocket", "astronaut"], start=2010):
        save_photo(folder / f"{year}.jpg", real_photo(name), taken=f"{year}:03:21 11:04:22")
    write(folder / "lexicon.txt", ["cat > animal", "coffee", "rocket", "astronaut", "beach", "bicycle"])
    return folder


def test_each_engine_gets_its_own_vector_fields_and_searches_by_them(
    name, start, connect, real_photos, reference
):
    collection = connect(start(name).connection())
    collection.open_encoder = reference.open_encoder  # Loads the model once for all engines.
    index(collection, real_photos, lexicon=real_photos / "lexicon.txt", top=1)
    assert (collection.store.dialect.weights, collection.store.dialect.nearest) == FIELDS[name]
    assert found(collection, "animals")[0] == "2010"
    assert found(collection, "espresso in a red cup on a saucer")[0] == "2011"
    assert found(collection, "espresso in a red cup on a saucer year:2012", cut_off=False) == ["2012"]


def test_keywords_and_corrections_teach(told, story):
    def tags(name):
        return {tag.word for tag in show(told, story.photos / name).tags}

    assert "beagle" in tags("red6.jpg")
    assert ("St. Ives" in tags("red0.jpg"), "St. Ives" in tags("red6.jpg")) == (True, False)
    assert "goose" not in tags("red6.jpg")
    assert "beagle" not in tags("red7.jpg")
    assert tags("copy.jpg") & {"東京", "Beetle No. 53"} == {"Beetle No. 53"}


def test_the_result_is_that_of_the_local_node(told, reference):
    assert contents(told) == contents(reference)
    assert contents(told)["texts"] > 50


def found(collection, query="", **options):
    return [Path(hit.path).stem for hit in search(collection, query, **options).hits]


@pytest.mark.parametrize(
    ("query", "colour", "count"),
    [
        ("geese", "green", EACH),
        ("cafe", "green", LABELLED),
        ("beagles", "red", EACH - 1),
        ("dogs", "red", EACH),
        ('keyword:"St. Ives"', "red", LABELLED),
        ("東京", "blue", LABELLED),
        ("year:2011", "green", EACH),
        ("near:48.85,2.35,5km -beagle", "red", 1),
    ],
)
def test_search_finds_what_the_local_node_finds(told, reference, query, colour, count):
    names = found(told, query)
    assert names == found(reference, query)
    assert len(names) == count
    assert all(name.startswith((colour, "copy")) for name in names)


def test_similar_photos_and_facets(told, reference, story):
    like = {"like": story.photos / "green0.jpg", "limit": 5}
    assert found(told, **like) == found(reference, **like)
    assert {name[:-1] for name in found(told, **like)} == {"green"}
    facets = search(told, facets=True).facets
    assert facets == search(reference, facets=True).facets
    assert [facet.count for facet in facets["year"]] == [EACH] * 3


def test_a_revision_follows_the_writes_and_a_words_numbers_are_its_searches(
    name, start, connect, real_photos
):
    collection = connect(start(name).connection())
    index(collection, real_photos, lexicon=real_photos / "lexicon.txt", encoder="classic")
    views = Views(collection)
    before = views.revision()
    assert views.revision() == before
    confirm(collection, real_photos / "2010.jpg", "cat", learn=False)
    assert views.revision().photos != before.photos
    links = report_word(*find_word(views, "animal")).links
    assert (
        [own.count for own in links] == [search(collection, own.query).total for own in links] == [1, 1, 0, 0]
    )


def test_the_doctor_finds_no_problem(told):
    assert [finding for finding in doctor(told) if finding.status == "problem"] == []


def test_a_second_run_changes_nothing(told, story, reference):
    assert story.index(told).unchanged == 3 * EACH + 1
    assert contents(told) == contents(reference)


def test_a_backup_moves_from_the_local_node_and_back(told, reference, connect, tmp_path):
    there, back = connect(told.url), connect(reference.url)
    backup(reference, tmp_path / "out.backup")
    restore(there, tmp_path / "out.backup")
    backup(there, tmp_path / "back.backup")
    restore(back, tmp_path / "back.backup")
    assert contents(there) == contents(back) == contents(reference)
    assert drop(there)
    assert drop(back)
