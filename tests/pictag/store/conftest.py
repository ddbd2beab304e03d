import pytest

from pictag.store.schema import IndexSettings
from pictag.store.store import Store


@pytest.fixture
def new_store(collection):
    def make(**settings):
        return Store.create(
            collection.engine, collection.name, IndexSettings("test", "test-1", 4, "cosine", **settings)
        )

    return make
