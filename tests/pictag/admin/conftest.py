import pytest

from pictag.tagging.corrections import confirm, reject
from tests.support.pictures import BLUE, RED, drawing


@pytest.fixture
def taught(library):
    """Keywords in files, a copy, a name that is not UTF-8, and a correction of each kind."""
    for seed in range(4):
        library.add(f"red{seed}.jpg", drawing(seed, colour=RED), keywords=["Pets|Müller"] if seed < 2 else [])
    library.add("blue.jpg", drawing(9, colour=BLUE), caption="A beach", taken="2019:03:21 11:04:22")
    library.add("caf\udce9.jpg", seed=5)
    (library / "copy.jpg").write_bytes((library / "blue.jpg").read_bytes())
    library.index()
    confirm(library.collection, library / "red2.jpg", "東京", learn=False)
    reject(library.collection, library / "red3.jpg", "Müller")
    return library


@pytest.fixture
def foreign(collection):
    """An index of somebody else's, under the collection's name."""
    engine, name = collection.engine, collection.name
    engine.request("PUT", f"/{name}/_doc/1", {"title": "mine"}, {"refresh": "true"})
    yield collection
    hits = engine.request("GET", f"/{name}/_search")["hits"]["hits"]
    engine.request("DELETE", f"/{name}")
    assert [hit["_source"] for hit in hits] == [{"title": "mine"}]
