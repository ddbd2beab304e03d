import os
import uuid
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

from pictag.node.local import LocalNode

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the sample data is not at ../shared/data")
    return folder


@pytest.fixture(scope="session")
def home():
    """Kept between runs, so that the engine and the model are downloaded once. Never the user's own home."""
    return Path(os.environ.get("PICTAG_TEST_HOME") or platformdirs.user_cache_dir("pictag-tests"))


@pytest.fixture(scope="session")
def engine_url(home):
    """The engine named by PICTAG_TEST_URL, or else the local node of the tests' home."""
    if url := os.environ.get("PICTAG_TEST_URL"):
        yield url
        return
    node = LocalNode(home)
    was_running = node.status().running
    yield node.start()
    if not was_running:
        node.stop()


@pytest.fixture
def index_name():
    return f"test-{uuid.uuid4().hex[:10]}"
