import uuid

import pytest

from pictag.collection import Collection
from pictag.store.store import drop
from tests.support.library import Library


@pytest.fixture(scope="module")
def shared_library(engine_url, home, tmp_path_factory):
    """One library for the tests of a file."""
    collection = Collection(f"test-{uuid.uuid4().hex[:10]}", url=engine_url, home=home)
    yield Library(collection, tmp_path_factory.mktemp("search"))
    drop(collection.engine, collection.name)
