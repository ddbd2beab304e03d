import queue
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.engine import lease, models
from dcmrm.errors import DcmrmError, EngineError, UsageError
from dcmrm.words import Keyword, Word
from pictag.photo import Annotation, Extraction, Part, StoredFile, StoredPhoto
from pictag.store.photo_source import from_source, to_source
from pictag.store.store import NoIndex, Store, drop
from tests.support.library import embedded

PHOTO = StoredPhoto("a", "p", 4, 3, embedded("test-1", np.ones(4)), (StoredFile("/a.jpg", "1"),))
words = st.text(min_size=1, max_size=8)
keywords = st.lists(st.builds(Keyword, words, st.just("user"), st.lists(words, max_size=2).map(tuple))).map(
    tuple
)


@given(st.binary(min_size=1).filter(lambda name: 0 not in name), keywords, keywords, st.none() | words)
def test_a_photo_comes_back_whole_from_its_document(name, read, rejections, title):
    path = "/" + name.decode(errors="surrogateescape")
    file = StoredFile(
        path, "1", "missing", "2019-03-21T11:04:22+01:00", (0.0, 2.5), title=title, keywords=read
    )
    annotation = Annotation((("beagle", 0.9),), (("dog", 0.9),), seen=("dog",), likely=(("pet", 0.2),))
    parts = Part("face", (0.0, 0.25, 0.5, 0.5), None, name), Part("frame", time=1.5)
    extractions = PHOTO.extractions | {"more": Extraction("3", {"colour": ["red"]}, name, parts)}
    labelled = (Keyword("Oma", "labels", kind="person", source=path),)
    photo = replace(
        PHOTO,
        extractions=extractions,
        added_keywords=labelled,
        files=(file,),
        rejections=rejections,
        annotation=annotation,
    )
    source = to_source(photo, None, SimpleNamespace(prepare=lambda texts: [], keys=lambda texts: []))
    assert from_source(orjson.loads(orjson.dumps(source))) == photo


def test_weights_rank_words_of_any_spelling(new_store):
    store, spellings = new_store(), ["St. Ives", "St%2E Ives", "*", "007", "a^2", "東京"]
    photos = [
        replace(PHOTO, id=str(number), annotation=Annotation(((word, 0.5),)))
        for number, word in enumerate(spellings)
    ]
    store.photos.save(photos, {}).raise_failures()
    store.photos.documents.refresh()
    for number, word in enumerate(spellings):
        hits = store.photos.documents.search({"query": store.dialect.weight_query("weights", word, 2)})[
            "hits"
        ]["hits"]
        assert [(hit["_id"], hit["_score"]) for hit in hits] == [(str(number), 1.0)]


def test_an_edit_is_applied_again_on_top_of_anothers_write(new_store):
    photos = new_store().photos
    photos.save([PHOTO], {})
    stale = photos.get(["a"]).values()
    photos.change(stale, lambda batch: [replace(batch[0], rejections=(Keyword("dog", "user"),))])
    photos.change(stale, lambda batch: [replace(batch[0], width=9)])
    assert photos.get(["a"])["a"].photo == replace(PHOTO, rejections=(Keyword("dog", "user"),), width=9)


def test_a_foreign_index_is_neither_used_nor_dropped(collection, new_store):
    engine, name = collection.engine, collection.name
    engine.request("PUT", f"/{name}")
    engine.request("PUT", f"/{name}--photos-7")
    for act in (new_store, lambda: Store.open(engine, name), lambda: drop(engine, name)):
        with pytest.raises(DcmrmError, match="not made by pictag"):
            act()
    engine.request("DELETE", f"/{name}")
    store = new_store()
    assert drop(engine, name)
    with pytest.raises(EngineError):
        store.state.put([{"id": "late"}])
    with pytest.raises(NoIndex):
        Store.open(engine, name)
    assert list(engine.request("GET", f"/{name}*")) == [f"{name}--photos-7"]
    engine.request("DELETE", f"/{name}--photos-7")


@pytest.mark.parametrize("name", ["*", "_all", "a,b", "a/b", "Photos", "", "photos--state", "a--photos-1"])
def test_a_name_cannot_reach_other_indices(collection, name):
    with pytest.raises(UsageError):
        drop(collection.engine, name)


def test_a_newer_format_is_refused(new_store):
    store = new_store()
    store.engine.request(
        "PUT", f"/{store.name}/_mapping", {"_meta": {"pictag": store.index.mark | {"format": 99}}}
    )
    with pytest.raises(DcmrmError, match=r"format 99.*Upgrade"):
        Store.open(store.engine, store.name)


def test_a_model_in_parts_replaces_the_last(new_store, monkeypatch):
    monkeypatch.setattr(models, "_PART_BYTES", 100)
    store, lexicon = new_store(), [Word("a\nb", ("c",))]
    stored = models.Models(store.state)
    stored.save([], b"old" * 200, 1, "test-1", {})
    head = stored.save(lexicon, bytes(range(256)), 1, "test-1", {"a": ["+b"]})
    assert stored.load(1) == (head, lexicon, bytes(range(256)), {"a": ["+b"]})
    assert stored.load(2) is None
    store.state.refresh()
    assert store.state.count() == head.parts + 1


def test_the_lease_keeps_holders_apart(new_store):
    store, inside, overlaps = new_store(), [], []

    def work():
        with lease.Lease(store.state).held():
            inside.append(1)
            store.state.refresh()
            overlaps.append(len(inside))
            inside.pop()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert overlaps == [1] * 4


def test_a_slow_heartbeat_ends_with_its_lease(new_store, monkeypatch):
    monkeypatch.setattr(lease, "_BEAT_SECONDS", 0.01)
    store, claim, hearts = new_store(), lease._claim, queue.Queue()

    def slowly(owner):
        hearts.put(threading.current_thread())
        time.sleep(1)
        return claim(owner)

    with store.lease.held():
        monkeypatch.setattr(lease, "_claim", slowly)
        heart = hearts.get(timeout=120)
    assert not heart.is_alive()


def test_a_silent_holder_loses_the_lease_and_learns_of_it(new_store, monkeypatch):
    monkeypatch.setattr(lease, "_BEAT_SECONDS", 60)
    monkeypatch.setattr(lease, "_ABANDONED_SECONDS", 0.3)
    store = new_store()
    with store.lease.held(), store.lease.held():
        store.lease.check()
        with lease.Lease(store.state).held(), pytest.raises(DcmrmError, match="took over"):
            store.lease.check()
