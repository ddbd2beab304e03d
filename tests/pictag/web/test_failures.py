"""What the gallery says when the index, the engine or a file is not there."""

import logging
import mimetypes
import os
import threading
import time

from pictag.collection import Collection
from pictag.retrieval.searcher import Searcher
from pictag.store.store import drop
from pictag.web.gallery import Gallery
from tests.support.gallery import serving
from tests.support.proxy import Exchange, proxy
from tests.support.system import needs_any_name


def error_of(response):
    return response.status_code, response.json()["error"]


def test_follows_an_index_that_comes_and_goes(library):
    with serving(library.collection) as gallery:
        for seed in range(2):
            for path in ("search", "status", "words", "word?word=dog", f"photos/{'0' * 64}"):
                assert error_of(gallery.get(f"/api/{path}")) == (404, "no_index")
            library.add("a.jpg", seed=seed)
            library.index()
            gallery.correct(["a.jpg"], "dog", "confirm")
            assert list(gallery.ids("dog")) == ["a.jpg"]
            gallery.settle()
            drop(library.collection.engine, library.collection.name)
            library.collection.forget_store()


def test_says_that_the_engine_is_down_and_carries_on_after(library):
    library.add("a.jpg")
    library.index()
    own, faults = library.collection, []
    with (
        proxy(own.url, lambda _: faults and faults[0]) as relay,
        serving(Collection(own.name, url=relay.url, home=own.home)) as gallery,
    ):
        assert list(gallery.ids()) == ["a.jpg"]
        faults.append(Exchange.drop_before)
        response = gallery.get("/api/search")
        assert error_of(response) == (503, "engine_down")
        assert relay.url in response.json()["detail"]
        faults.clear()
        assert list(gallery.ids()) == ["a.jpg"]


def test_no_thread_outlives_the_server(library, monkeypatch):
    library.add("a.jpg")
    library.index()
    asked, warm_up = threading.Event(), Gallery.warm_up

    def slowly(gallery):
        asked.wait()
        time.sleep(1)
        warm_up(gallery)

    monkeypatch.setattr(Gallery, "warm_up", slowly)
    before = set(threading.enumerate())
    with serving(library.collection) as gallery:
        assert list(gallery.ids()) == ["a.jpg"]
        asked.set()
        gallery.server.stop()
        assert [thread for thread in set(threading.enumerate()) - before if "(run)" not in thread.name] == []


def test_a_stop_cuts_a_long_warm_up_short(library, monkeypatch):
    library.add("a.jpg")
    library.index()
    begun, finished = threading.Event(), []

    def lengthy(searcher):
        with searcher.views._collection.progress.task("Reading the vectors") as advance:
            begun.set()
            for _ in range(600):
                time.sleep(0.1)
                advance(1)
        finished.append(True)

    monkeypatch.setattr(Searcher, "warm_up", lengthy)
    with serving(library.collection):
        assert begun.wait(120)
    assert not finished


def test_a_server_leaves_the_programs_logging_and_types_alone(library, monkeypatch):
    """A program may run a server of its own, on a system that has a wrong type for scripts."""
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with serving(library.collection) as gallery:
        assert gallery.get("/static/js/main.js").headers["content-type"].startswith("text/javascript")
    loggers = map(logging.getLogger, ("uvicorn.access", "uvicorn.error"))
    assert {(own.level, own.propagate) for own in loggers} == {(logging.NOTSET, True)}
    assert mimetypes.types_map[".js"] == "text/plain"


def test_a_file_that_is_gone_or_replaced_is_not_served(library):
    for seed, name in enumerate(("gone.jpg", "replaced.jpg", "copied.jpg", "copy.jpg")):
        library.add(name, seed=min(seed, 2), title=library.collection.name)
    library.index()
    with serving(library.collection) as gallery:
        ids = gallery.ids()
        cached = gallery.get(f"/api/photos/{ids['gone.jpg']}/thumbnail").content
        (library / "gone.jpg").unlink()
        (library / "copied.jpg").unlink()
        library.add("replaced.jpg", seed=9)

        assert gallery.get(f"/api/photos/{ids['gone.jpg']}/thumbnail").content == cached
        assert "no such file" in gallery.get(f"/api/photos/{ids['gone.jpg']}/preview").json()["detail"]
        assert gallery.get(f"/api/photos/{ids['copied.jpg']}/preview").status_code == 200
        for kind in ("thumbnail", "preview", "original"):
            response = gallery.get(f"/api/photos/{ids['replaced.jpg']}/{kind}")
            assert error_of(response) == (404, "file_unavailable")
            assert "has changed since it was indexed" in response.json()["detail"]


@needs_any_name
def test_a_path_that_is_not_utf8(library):
    library.add(os.fsdecode(b"\xe9t\xe9/caf\xe9.jpg"), title=library.collection.name)
    library.index()
    with serving(library.collection) as gallery:
        answer = gallery.read("search", facets=True)
        (photo,) = answer["photos"]
        assert photo["name"] == gallery.read(f"photos/{photo['id']}")["name"] == "caf\ufffd.jpg"
        assert gallery.read("review", word="dog")["photos"][0]["name"] == photo["name"]
        assert gallery.get(f"/api/photos/{photo['id']}/original").status_code == 200
        assert gallery.read("complete", q="folder:/")
