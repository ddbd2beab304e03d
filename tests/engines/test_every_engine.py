"""The same work on each engine. Elasticsearch 9 is asked over TLS, by a user with no cluster privilege."""

import pytest

from pictag.jobs.admin.backup import backup
from pictag.jobs.admin.drop import drop
from pictag.jobs.admin.restore import restore
from pictag.jobs.records import show
from tests.support.story import EACH, contents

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


def test_each_engine_gets_the_fields_that_it_has(name, told):
    assert (told.store.dialect.weights, told.store.dialect.nearest) == FIELDS[name]


def test_keywords_and_corrections_teach(told, story):
    def tags(name):
        return {tag.word for tag in show(told, story.photos / name).tags}

    assert {"beagle", "St. Ives"} <= tags("red6.jpg")
    assert "goose" not in tags("red6.jpg")
    assert "beagle" not in tags("red7.jpg")
    assert {"東京", "Beetle 1967"} <= tags("copy.jpg")


def test_the_result_is_that_of_the_local_node(told, reference):
    assert contents(told) == contents(reference)
    assert contents(told)["texts"] > 60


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
