import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from filelock import FileLock

from dcmrm.errors import DcmrmError
from dcmrm.progress import SILENT, Progress
from pictag.encoders import towers
from pictag.encoders.catalog import open_encoder
from pictag.encoders.model_files import KEEP_FILE, ModelStore, downloaded, fetch
from pictag.encoders.text_vectors import TextCache, forget_texts
from pictag.encoders.variants import VARIANTS, WEIGHTS_FILE
from tests.support.engines import link_or_copy
from tests.support.pictures import real_photo
from tests.support.system import needs_links

FAST = VARIANTS["siglip-fast"]
CONTENT = bytes(100_000)
# The client reads HF_ENDPOINT when it is imported, so this needs a process of its own.
LOAD = """
import contextlib, pathlib, sys, threading
from dcmrm.errors import DcmrmError
from dcmrm.progress import Progress
from pictag.encoders.catalog import open_encoder

amounts = []
class Counting(Progress):
    def task(self, title, total=None, unit=""):
        return contextlib.nullcontext(amounts.append)
    def note(self, message):
        print(len(amounts), message)
try:
    open_encoder("siglip", pathlib.Path(sys.argv[1]), Counting()).load()
except DcmrmError as error:
    print(sum(amounts), error)
assert threading.active_count() == 1
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", FAST.checkpoint.revision)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


def load_from_hub(home, status):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status = status
        threading.Thread(target=server.serve_forever).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        try:
            return subprocess.check_output(
                [sys.executable, "-c", LOAD, home], env=os.environ | settings, text=True
            )
        finally:
            server.shutdown()


@pytest.fixture
def unbuilt_home(home, tmp_path):
    """A home with the download and no model built from it."""
    fetch(FAST.checkpoint, "model.safetensors", home / "models" / "hub", SILENT)
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "hub").symlink_to(home / "models" / "hub")
    return tmp_path


def test_a_refused_download_names_the_model_the_cause_and_the_remedy(tmp_path):
    _, message = load_from_hub(tmp_path, 403).splitlines()
    for part in (FAST.checkpoint.repository, "403", "HF_ENDPOINT", "--encoder classic"):
        assert part in message


def test_a_download_reports_its_bytes_and_is_refused_if_it_is_no_model(tmp_path):
    first, message = load_from_hub(tmp_path, 200).splitlines()
    assert first == f"0 Downloading the model {FAST.checkpoint.repository} (813 MB)."
    assert message.startswith(f"{len(CONTENT)} The downloaded model is damaged")
    assert f"Delete the folder {tmp_path / 'models' / 'hub'} " in message


@needs_links
def test_after_an_interrupted_build_two_callers_build_one_right_model(home, unbuilt_home, monkeypatch):
    write, builds = towers.write_picture_model, []

    def interrupted_once(path, *arguments):
        builds.append(path)
        if len(builds) == 1:
            path.write_bytes(b"half a model")
            raise KeyboardInterrupt
        write(path, *arguments)

    picture = real_photo("chelsea")
    expected = open_encoder(FAST.name, home).encode_picture(picture)
    monkeypatch.setattr(towers, "write_picture_model", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        open_encoder(FAST.name, unbuilt_home).load()
    with ThreadPoolExecutor(2) as pool:
        vectors = pool.map(lambda _: open_encoder(FAST.name, unbuilt_home).encode_picture(picture), range(2))
        assert np.array_equal(list(vectors), [expected, expected])
    assert len(builds) == 2


@pytest.fixture
def downloaded_home(home, tmp_path, monkeypatch):
    """A home with a download of its own. Its models are empty, since only their coming and going is tested."""
    for name in FAST.checkpoint.sizes:
        repository = fetch(FAST.checkpoint, name, home / "models" / "hub", SILENT).parents[2]
    target = tmp_path / "models" / "hub" / repository.name
    shutil.copytree(repository, target, symlinks=True, copy_function=link_or_copy)
    for writer in ("write_picture_model", "write_pooling_model", "write_text_model"):
        monkeypatch.setattr(towers, writer, lambda path, *_: path.touch())
    return tmp_path


def folders(home):
    return {path.name for path in (home / "models").iterdir() if path.is_dir()}


@pytest.mark.parametrize("first", [ModelStore.picture_model, ModelStore.text_model])
def test_the_download_goes_once_both_models_are_built(downloaded_home, first):
    assert first(ModelStore(downloaded_home, SILENT), FAST).exists()
    assert folders(downloaded_home) == {f"{FAST.recipe}-tokens", FAST.text_recipe}


def test_a_kept_download_stays_until_its_mark_is_gone_and_nobody_builds(downloaded_home):
    store, hub = ModelStore(downloaded_home, SILENT), downloaded_home / "models" / "hub"
    (hub / KEEP_FILE).touch()
    store.picture_model(FAST)
    assert folders(downloaded_home) == {f"{FAST.recipe}-tokens", "hub"}
    (hub / KEEP_FILE).unlink()
    with FileLock(store.folder / "build.lock"):
        store.picture_model(FAST)
    assert downloaded(FAST.checkpoint, WEIGHTS_FILE, hub)
    store.picture_model(FAST)
    assert folders(downloaded_home) == {f"{FAST.recipe}-tokens", FAST.text_recipe}


def test_another_variant_is_downloaded_again_after_its_size_is_said(downloaded_home):
    class Refusing(Progress):
        def note(self, message):
            raise KeyboardInterrupt(message)

    store = ModelStore(downloaded_home, Refusing())
    store.picture_model(FAST)
    with pytest.raises(KeyboardInterrupt, match="813 MB"):
        store.picture_model(VARIANTS["siglip-fp32"])


def test_a_damaged_model_says_what_to_delete(tmp_path):
    folder = tmp_path / "models" / f"{FAST.recipe}-tokens"
    folder.mkdir(parents=True)
    with pytest.raises(DcmrmError, match="cannot be loaded") as raised:
        open_encoder(FAST.name, tmp_path).load()
    assert f"Delete the folder {folder} " in str(raised.value)


def test_a_home_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(DcmrmError, match=r"Not a directory.*PICTAG_HOME"):
        ModelStore(tmp_path / "home", SILENT).picture_model(FAST)


def test_writers_at_once_lose_no_text_vector(tmp_path):
    def write(number):
        TextCache(tmp_path / "cache").write({"same": np.ones(4), str(number): np.full(4, number)})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(24)))
    found = TextCache(tmp_path / "cache").read(["absent", *map(str, range(24))])
    assert {text: vector[0] for text, vector in found.items()} == {str(n): n for n in range(24)}


def test_a_damaged_text_cache_says_what_to_delete(tmp_path):
    (tmp_path / "cache").write_bytes(b"not a database" * 100)
    with pytest.raises(DcmrmError, match="delete the file"):
        TextCache(tmp_path / "cache").read(["dog"])


@needs_links
def test_a_model_counts_as_downloaded_before_it_is_built(unbuilt_home):
    assert open_encoder(FAST.name, unbuilt_home).is_downloaded
    assert not open_encoder(FAST.name, unbuilt_home / "other").is_downloaded


def test_forgetting_leaves_no_text_and_no_vector_in_any_cache(tmp_path):
    """One cache is as the first release wrote it, with a row on a free page. The other is damaged."""
    (tmp_path / "models").mkdir()
    path, vector = tmp_path / "models" / "siglip-1-int8-text.sqlite", np.arange(768, dtype="<f4").tobytes()
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute("CREATE TABLE vectors (text TEXT PRIMARY KEY, vector BLOB)")
        database.executemany(
            "INSERT INTO vectors VALUES (?, ?)", [(f"Rosalind {n}", vector) for n in range(9)]
        )
        database.execute("DELETE FROM vectors WHERE text > 'Rosalind 3'")
    for name in ("siglip-1-fp32-text.sqlite", "siglip-1-fp32-text.sqlite-journal"):
        path.with_name(name).write_bytes(b"Rosalind" * 100)
    forget_texts(tmp_path)
    left = b"".join(file.read_bytes() for file in path.parent.iterdir())
    assert b"Rosalind" not in left
    assert vector[400:440] not in left
    TextCache(path).write({"dog": np.ones(4)})
    assert list(TextCache(path).read(["dog", "Rosalind 1"])) == ["dog"]


def test_forgetting_makes_no_home(tmp_path):
    forget_texts(tmp_path / "home")
    assert not list(tmp_path.iterdir())
