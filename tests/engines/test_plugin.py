"""The plugin and upkeep on each engine, with its own vector field and the documented privileges."""

from contextlib import closing

import pytest

import dcmrm
from dcmrm.engine.client import Engine
from pictag.admin.backup import backup
from pictag.admin.doctor import doctor
from pictag.admin.migrate import migrate
from pictag.exchange.photo_records import records
from tests.support.shop import KINDS, Shop, vector

FIELDS = dcmrm.Fields(vector="media.vector", keywords=["labels"])
RIGHT = {str(number): [KINDS[number % 3]] for number in range(30)}


@pytest.mark.parametrize("name", ["elasticsearch-8", "elasticsearch-9", "opensearch-knn"])
def test_tags_come_and_go_and_the_vectors_stay_searchable(name, start, index_name):
    connection = start(name).connection()
    if name.startswith("elasticsearch"):
        where, nearest = connection.client(), {"field": "media.vector", "query_vector": vector("cat", 19)}
    else:
        where, nearest = connection, {"media.vector": {"vector": vector("cat", 19), "k": 5}}
    with closing(Shop(Engine(connection), index_name).stock()) as shop:
        before = shop.sources()
        assert dcmrm.annotate(where, shop.name, FIELDS, top=3).updated == 30
        assert dcmrm.annotate(where, shop.name, FIELDS, top=1).updated == 30
        assert shop.tags() == RIGHT
        assert len(shop.hits(dcmrm.QueryBuilder(where, shop.name).clause("hot dogs"))) == 10
        assert dcmrm.ngd(where, shop.name, "dcmrm.tags", "cat", "cat") == 0

        assert dcmrm.undo_annotation(where, shop.name).updated == 30
        left = {} if name.startswith("opensearch") else {"dcmrm": None}
        assert shop.sources() == {key: source | left for key, source in before.items()}
        assert shop.hits({"knn": nearest})[0]["_id"] == "19"


def test_a_writer_can_migrate_and_a_reader_can_back_up(secured, connect, story, tmp_path):
    writer = connect(secured.connection())
    story.index(writer)
    before = list(records(writer))
    migrate(writer, shards=2, replicas=0)
    assert list(records(writer)) == before

    reader = connect(secured.connection("reader"), writer.name)
    assert backup(reader, tmp_path / "b").photos == 24
    assert [own.detail for own in doctor(reader) if own.check == "privileges"] == [
        "Forbidden (403): manage, write."
    ]
