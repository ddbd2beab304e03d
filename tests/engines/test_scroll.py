"""Reading a whole index, by a scroll or, where that would harm the index, by a point in time."""

from contextlib import closing
from itertools import count

import pytest

from dcmrm.engine.client import Engine
from dcmrm.engine.documents import Documents
from dcmrm.engine.scroll import scroll
from tests.support.proxy import proxy
from tests.support.shop import Shop, product


@pytest.fixture(params=["elasticsearch-8", "opensearch-knn"])
def shop(request, start, index_name):
    with closing(Shop(Engine(start(request.param).connection()), index_name)) as shop:
        yield shop


def pages(shop, size, name=None):
    documents = Documents(shop.engine, name or shop.name)
    return scroll(documents, lambda: {"size": size, "sort": ["_seq_no"]})


@pytest.mark.parametrize(("shards", "size"), [(1, 20), (1, 60), (5, 1), (5, 7)])
def test_each_document_comes_once_as_it_was_and_the_index_stays_readable(shop, shards, size):
    shop.create(settings={"number_of_shards": shards})
    shop.put({str(number): product(number) for number in range(60)})
    reading = pages(shop, size)
    hits = next(reading)
    shop.put({"59": product(99)})
    hits = hits + [hit for page in reading for hit in page]
    assert sorted(hit["_source"]["price"] for hit in hits) == list(range(60))
    assert len(shop.sources()) == 60


def test_the_filter_of_an_alias_holds(shop):
    shop.stock()
    alias = f"{shop.name}-cheap"
    shop.engine.request("PUT", f"/{shop.name}/_alias/{alias}", {"filter": {"range": {"price": {"lt": 12}}}})
    assert sum(map(len, pages(shop, 5, alias))) == 12


@pytest.mark.parametrize("lost_at", [1, 2, 3])
def test_a_reading_that_the_engine_forgets_goes_on_with_the_rest(shop, lost_at):
    shop.create()
    shop.put({str(number): product(number) for number in range(30)})
    prices, searches = [], count(1)

    def forget(exchange):
        if exchange.command == "POST" and exchange.path.startswith("/_search") and next(searches) == lost_at:
            kind = "scroll" if "scroll" in exchange.path else "point_in_time"
            shop.engine.request("DELETE", f"/_search/{kind}/_all")

    def rest():
        return {"size": 7, "sort": ["price"], "query": {"range": {"price": {"gte": len(prices)}}}}

    with (
        proxy(shop.engine.address, forget) as between,
        closing(Engine(between.url, retry_seconds=5)) as engine,
    ):
        for page in scroll(Documents(engine, shop.name), rest):
            prices += [hit["_source"]["price"] for hit in page]
    assert next(searches) > lost_at
    assert prices == list(range(30))


def test_a_reading_that_starts_while_the_index_is_switched_meets_the_new_one(shop):
    shop.create()
    shop.put({str(number): product(number) for number in range(30)})
    searches = count()

    def miss_once(exchange):
        """A request that has resolved the alias just before the old index goes is answered like this."""
        if exchange.path.startswith(f"/{shop.name}/_search") and not next(searches):
            exchange.path = exchange.path.replace(shop.name, f"{shop.name}-gone")

    with proxy(shop.engine.address, miss_once) as between, closing(Engine(between.url)) as engine:
        reading = scroll(Documents(engine, shop.name), lambda: {"size": 7, "sort": ["price"]})
        assert [hit["_source"]["price"] for page in reading for hit in page] == list(range(30))
