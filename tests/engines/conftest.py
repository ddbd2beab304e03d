"""The servers of this suite. Each starts when a test first asks for it, and serves all later ones."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.support import engines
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
