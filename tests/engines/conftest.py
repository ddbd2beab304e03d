"""The servers of this suite. Each starts when a test first asks for it, and serves all later ones."""

import uuid
from contextlib import ExitStack
from functools import cache

import pytest

from pictag.collection import Collection
from pictag.store.store import drop
from tests.support import engines
from tests.support.story import Story
from tests.support.tls import make_certificates


@pytest.fixture(scope="session")
def start(home, tmp_path_factory):
    """The running server of a name. Elasticsearch 9 has TLS and security on, as it has by default."""
    with ExitStack() as stack:

        @cache
        def start(name):
            certificates = (
                make_certificates(tmp_path_factory.mktemp("tls")) if name == "elasticsearch-9" else None
            )
            try:
                return stack.enter_context(engines.running(name, home, certificates))
            except engines.UnavailableError as error:
                pytest.skip(str(error))

        yield start


@pytest.fixture(scope="session")
def secured(start):
    return start("elasticsearch-9")


@pytest.fixture(scope="session")
def connect(home):
    """Makes the collection of a new name, or of a given one, in an engine."""
    return lambda where, name=None: Collection(name or f"test-{uuid.uuid4().hex[:10]}", url=where, home=home)


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    return Story(tmp_path_factory.mktemp("story"))


@pytest.fixture(scope="session")
def reference(story, connect, engine_url):
    """The story's end on the local node, with nothing in its way."""
    collection = connect(engine_url)
    story.tell(collection)
    yield collection
    drop(collection.engine, collection.name)
    collection.mirrors.erase()
