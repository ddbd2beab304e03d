"""Reading a whole index, by a scroll or, where that would harm the index, by a point in time."""

from contextlib import closing

import pytest

from dcmrm.engine.client import Engine
from dcmrm.engine.documents import Documents
from dcmrm.engine.scroll import scroll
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
