"""The revision in `/api/status`, and what is answered after it."""

import pytest

from pictag.retrieval import view
from pictag.store.store import drop
from pictag.tagging.corrections import confirm
from pictag.tagging.retag import retag
from pictag.vocabulary.editing import add_words
from tests.support.gallery import serving


@pytest.fixture
def gallery(library, monkeypatch):
    """Its searcher would never look for changes by itself."""
    monkeypatch.setattr(view, "_CHECK_SECONDS", 3600)
    for seed, name in enumerate(["a.jpg", "b.jpg"]):
        library.add(name, seed=seed, camera="X100V")
    library.index()
    with serving(library.collection) as client:
        yield client


def test_the_revision_changes_with_whatever_another_command_changes(gallery, library):
    collection, seen = library.collection, [gallery.read("status")["revision"]]

    def has_changed():
        seen.append(gallery.read("status")["revision"])
        return seen[-1] not in seen[:-1]

    library.index()
    assert not has_changed()
    confirm(collection, library / "a.jpg", "dog", learn=False)
    assert has_changed()
    retag(collection, top=1)
    assert has_changed()
    add_words(collection, ["beach"], forms=["seaside"])
    assert has_changed()
    (library / "b.jpg").unlink()
    library.index()
    assert has_changed()
    for _ in range(2):
        drop(collection.engine, collection.name, collection.mirrors)
        collection.forget_store()
        library.index()
        assert has_changed()
    assert seen[-1] == gallery.read("status")["revision"]
    assert gallery.read("status")["features"] == {"faces": False, "closed": False, "proposals": 0}


def test_the_revision_waits_until_searches_see_a_write(gallery, library):
    store = library.collection.store
    store.engine.request("PUT", f"/{store.name}/_settings", {"refresh_interval": -1})
    before = gallery.read("status")["revision"]
    with store.photos.many_writes():
        store.photos.delete([next(store.photos.scan())])
        assert (gallery.read("status")["revision"], len(gallery.ids())) == (before, 2)
    assert (gallery.read("status")["revision"] != before, len(gallery.ids())) == (True, 1)


def test_nothing_that_is_remembered_is_older_than_a_revision(gallery, library):
    def suggested():
        return [own["count"] for own in gallery.read("complete", q="camera:X")]

    assert (suggested(), gallery.read("search", q="tag:beach")["word"]) == ([2], "beach")
    library.add("c.jpg", seed=3, camera="X100V")
    library.index()
    add_words(library.collection, ["Beach"], is_name=True)
    gallery.read("status")
    assert (suggested(), gallery.read("search", q="Beach")["word"]) == ([3], "Beach")
