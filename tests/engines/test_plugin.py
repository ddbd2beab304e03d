"""The plugin and upkeep on each engine, with its own vector field and the documented privileges."""

from contextlib import closing

import numpy as np
import pytest

import dcmrm
from dcmrm.engine.client import Engine
from pictag.admin.backup import backup
from pictag.admin.doctor import doctor
from pictag.admin.migrate import migrate
from pictag.exchange.photo_records import records
from pictag.store.clauses import Ranked, ranked_clause
from tests.support.manual import check_searches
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


@pytest.mark.parametrize("name", ["elasticsearch-9", "opensearch-knn"])
def test_the_manuals_requests_and_the_engines_own_vector_field(name, start, index_name):
    connection = start(name).connection()
    with closing(Shop(Engine(connection), index_name)) as shop:
        check_searches(shop, connection)
        vectors = shop.engine.request("GET", f"/{shop.kept()[1]}/_mapping").popitem()[1]["mappings"]
        assert vectors["properties"]["nearest_8"]["type"] in ("dense_vector", "knn_vector")


def test_elasticsearch_takes_a_ranking_of_any_length(secured, index_name):
    ranked = Ranked([str(number) for number in range(60_000, 0, -1)], np.linspace(1, 0.1, 60_000))
    with closing(Shop(Engine(secured.connection()), index_name).stock(3)) as shop:
        assert {hit["_id"] for hit in shop.hits(ranked_clause(ranked))} == {"1", "2"}
        with pytest.raises(dcmrm.EngineError, match="Too many ids"):
            shop.hits({"ids": {"values": ranked.ids}})
