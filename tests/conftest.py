import os
import shutil
import uuid
from contextlib import closing
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

from dcmrm.engine.client import Engine
from dcmrm.progress import Progress
from pictag.collection import Collection
from pictag.encoders.model_files import KEEP_FILE
from pictag.home import make_home
from pictag.node.local import LocalNode
from pictag.store.store import drop
from tests.support.command import Command
from tests.support.engines import link_or_copy
from tests.support.library import Library
from tests.support.shop import Shop

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Kept between runs, so that the engine and the model are downloaded once. Never the user's own home.
HOME = Path(os.environ.get("PICTAG_TEST_HOME") or platformdirs.user_cache_dir("pictag-tests"))
# These start first, so that no core idles at the end. The first two also download the most into a new home.
LONGEST = (
    "tests/engines/",
    "tests/pictag/encoders/",
    "tests/pictag/node/",
    "tests/pictag/web/",
    "tests/test_",
    "tests/pictag/admin/",
    "tests/pictag/sync/",
)


def pytest_configure(config):
    """The workers share the local node, so it is their parent that stops it."""
    # The tests build every variant of the encoders from one download.
    (make_home(HOME) / "models" / "hub").mkdir(parents=True, exist_ok=True)
    (HOME / "models" / "hub" / KEEP_FILE).touch()
    node = LocalNode(HOME)
    if not hasattr(config, "workerinput") and not node.status().running:
        config.add_cleanup(node.stop)


def pytest_make_parametrize_id(val, argname):
    """The workers must agree on every id, and a file's bytes may hold the time of its making, as gzip's do."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share costly fixtures run in one worker: those of a file, and all that start other engines."""
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in LONGEST])
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("engines" if file.startswith("tests/engines/") else file))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the sample data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def home():
    return HOME


@pytest.fixture(scope="session")
def engine_url(home):
    """The engine named by PICTAG_TEST_URL, or else the local node of the tests' home."""
    return os.environ.get("PICTAG_TEST_URL") or LocalNode(home).start()


@pytest.fixture
def own_home(home, tmp_path):
    """A home whose node may be stopped or harmed."""
    runtime, folder = LocalNode(home).install(), tmp_path / "own"
    shutil.copytree(runtime, folder / "node" / runtime.name, symlinks=True, copy_function=link_or_copy)
    yield folder
    LocalNode(folder).stop()
    shutil.rmtree((folder / "node").resolve())


@pytest.fixture
def index_name():
    return f"test-{uuid.uuid4().hex[:10]}"


class Notes(Progress):
    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)

    def download(self, name, size):
        """Which test comes first to a model is chance."""
        return self.task(name, size)


@pytest.fixture
def new_collection(engine_url, home, index_name):
    """Makes collections with no index yet, and drops them afterwards. Their notes are in `progress.notes`."""
    made = []

    def make():
        name = f"{index_name}-{len(made)}" if made else index_name
        made.append(Collection(name, url=engine_url, home=home, progress=Notes()))
        return made[-1]

    yield make
    for collection in made:
        drop(collection.engine, collection.name)
        collection.mirrors.erase()


@pytest.fixture
def collection(new_collection):
    return new_collection()


@pytest.fixture
def library(collection, tmp_path):
    return Library(collection, tmp_path)


@pytest.fixture(scope="module")
def shared_library(engine_url, home, tmp_path_factory):
    """One library for the tests of a file."""
    collection = Collection(f"test-{uuid.uuid4().hex[:10]}", url=engine_url, home=home)
    yield Library(collection, tmp_path_factory.mktemp("library"))
    drop(collection.engine, collection.name)


@pytest.fixture
def pictag(collection):
    """Runs the command line on `collection`."""
    return Command(collection)


@pytest.fixture
def shop(engine_url, index_name):
    """Makes indices of somebody else's, and deletes them afterwards."""
    with closing(Shop(Engine(engine_url), f"{index_name}-shop")) as own:
        yield own
