"""After a rerun, the index is the one that an undisturbed run gives."""

import shutil
import signal
import threading
import time
from dataclasses import replace

import pytest

from dcmrm.engine.client import Engine
from pictag.collection import Collection
from pictag.node.local import LocalNode
from pictag.store.store import NoIndex, Store
from pictag.sync import transfer
from pictag.sync.indexing import index
from pictag.sync.watch import changes
from pictag.tagging.corrections import confirm
from tests.support.pictures import BLUE, RED, drawing
from tests.support.system import needs_posix


class Killed(BaseException):
    pass


def fill(library, count, size=(160, 120)):
    for seed in range(count):
        colour, word = ((RED, "cat"), (BLUE, "beach"))[seed % 2]
        library.add(f"{seed:03}.jpg", drawing(seed, size, colour), keywords=[word] * (seed < 6))


def undisturbed(library, new_collection):
    disturbed, library.collection = library.collection, new_collection()
    library.index()
    stored, library.collection = library.stored(), disturbed
    return stored


def wait_for_photos(collection, process):
    while process.poll() is None:
        try:
            documents = Store.open(collection.engine, collection.name).photos.documents
            documents.refresh()
            if documents.count():
                return
        except NoIndex:
            pass
        time.sleep(0.1)


def die_after(monkeypatch, writes):
    """Lets that many writes through. No later request reaches the engine, but to give up the lease."""
    send, left = Engine.send, [writes]

    def dying(self, method, path, body=None, params=None):
        is_write = method == "PUT" or path.endswith(("_bulk", "_aliases"))
        if is_write and b'"lease"' not in (body if isinstance(body, bytes) else b""):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
        return send(self, method, path, body, params)

    monkeypatch.setattr(Engine, "send", dying)


def run_until_whole(library, monkeypatch, first):
    """Kills a run after `first` writes, the next after one more, and so on. Returns the number of kills."""
    for kills in range(100):
        with monkeypatch.context() as patch:
            die_after(patch, first + kills)
            try:
                library.index()
            except Killed:
                continue
        return kills
    raise AssertionError("no run came to its end")


def test_a_first_run_killed_between_any_writes(library, new_collection, monkeypatch):
    fill(library, 8)
    assert run_until_whole(library, monkeypatch, 1) > 5
    assert library.stored() == undisturbed(library, new_collection)


def test_moves_and_edits_killed_between_any_writes_keep_the_corrections(library, new_collection, monkeypatch):
    monkeypatch.setattr(transfer, "_BATCH_PHOTOS", 1)
    fill(library, 8)
    collections = [new_collection() for _ in range(4)]
    for library.collection in collections:
        library.index()
        confirm(library.collection, [library / f"00{number}.jpg" for number in (0, 2, 7)], "Rex")
    (library / "000.jpg").rename(library / "x")
    (library / "001.jpg").rename(library / "000.jpg")
    (library / "x").rename(library / "001.jpg")
    library.add("002.jpg", drawing(2, colour=RED), keywords=["cat", "edited"])
    (library / "007.jpg").unlink()
    library.add("moved.jpg", drawing(7, colour=BLUE), title="Renamed and edited")
    shutil.copy(library / "004.jpg", library / "copy.jpg")
    library.index()
    expected = library.stored()
    assert sum(bool(photo.added_keywords) for photo in expected) == 3
    for first, library.collection in enumerate(collections[:3], 1):
        assert run_until_whole(library, monkeypatch, first)
        assert library.stored() == expected


@needs_posix("signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_keeps_what_is_done(library, new_collection, pictag, name):
    fill(library, 260)
    process = pictag.start(
        "index", library.root, "--encoder", "classic", "--lexicon", library.lexicon, "--workers", "1"
    )
    wait_for_photos(library.collection, process)
    process.send_signal(signal.Signals[name])
    _, stderr = process.communicate()
    assert process.returncode in (130, -signal.SIGKILL)
    assert "Traceback" not in stderr
    assert library.sync()["unchanged"] > 0
    assert library.stored() == undisturbed(library, new_collection)


def test_two_runs_at_once_and_a_correction_during_them(library, new_collection, pictag):
    fill(library, 200)
    runs = [
        pictag.start("index", library.root, "--encoder", "classic", "--lexicon", library.lexicon)
        for _ in "ab"
    ]
    wait_for_photos(library.collection, runs[0])
    confirm(library.collection, library / "000.jpg", "Rex")
    for run in runs:
        _, stderr = run.communicate()
        assert run.returncode == 0, stderr
    disturbed, library.collection = library.stored(), new_collection()
    library.index()
    confirm(library.collection, library / "000.jpg", "Rex")
    # A correction does not rewrite a photo for a small change of a score, as the runs' retag does.
    for one, other in zip(disturbed, library.stored(), strict=True):
        assert one.annotation.is_like(other.annotation)
        assert replace(one, annotation=other.annotation) == other


def test_a_run_outlives_a_restart_of_the_engine(library, new_collection, own_home, monkeypatch):
    restartable_node = LocalNode(own_home)
    fill(library, 8)
    monkeypatch.setattr(transfer, "_BATCH_PHOTOS", 4)
    flush, restart = transfer.Transfer._flush, threading.Timer(0.5, restartable_node.start)

    def flush_and_stop(*arguments):
        flush(*arguments)
        if restart.ident is None:
            restartable_node.stop()
            restart.start()

    monkeypatch.setattr(transfer.Transfer, "_flush", flush_and_stop)
    own = Collection(url=restartable_node.start(), home=library.collection.home)
    assert index(own, library.root, encoder="classic", lexicon=library.lexicon).added == 8
    restart.join()
    assert [found.photo for found in own.store.photos.scan()] == undisturbed(library, new_collection)


def test_watching_reports_a_change_made_during_a_run(library):
    stop = threading.Event()
    timeout = threading.Timer(60, stop.set)
    timeout.start()
    watch = changes([library.root], stop)
    next(watch)
    library.add("a.jpg")
    assert next(watch, "timed out") is None
    timeout.cancel()
    watch.close()
