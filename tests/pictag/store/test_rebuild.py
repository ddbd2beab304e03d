import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from threading import Event

import numpy as np
import pytest

from dcmrm.engine.analysis import form_rules
from dcmrm.engine.client import Engine
from dcmrm.engine.documents import Documents
from dcmrm.errors import DcmrmError
from dcmrm.words import Keyword
from pictag.photo import StoredFile, StoredPhoto
from pictag.store import indices
from pictag.store import rebuild as rebuilding
from pictag.store.rebuild import rebuild, recover
from pictag.store.store import Store
from tests.support.library import embedded
from tests.support.proxy import PASSING_FAULTS, proxy
from tests.support.system import needs_posix


def photo(number):
    file = StoredFile(f"/photos/{number}.jpg", "stamp", caption="Two geese")
    return StoredPhoto(f"{number:04}", "picture", 4, 3, embedded("test-1", np.ones(4)), (file,))


def confirm(photos, identifier, word):
    def edit(read):
        return [replace(own, added_keywords=(*own.added_keywords, Keyword(word, "user"))) for own in read]

    photos.change(photos.get([identifier]).values(), edit)


def stored(store):
    store.photos.documents.refresh()
    return [found.photo for found in store.photos.scan()]


def generations(store):
    own = indices.own_indices(store.engine, store.name)
    return sorted(index.generation for index in own if index.mark["part"] == "photos")


@pytest.fixture
def store(new_store, monkeypatch):
    monkeypatch.setattr(rebuilding, "_BATCH_SIZE", 4)
    monkeypatch.setattr(rebuilding, "_VERSIONS_PAGE_SIZE", 5)
    store = new_store()
    store.photos.save([photo(number) for number in range(12)], {})
    store.photos.documents.refresh()
    return store


def test_new_rules_apply_to_photos_and_passages_and_users_aliases_move(store):
    store.texts.put(rebuilding.text_sources(store, [{"id": "1", "text": "Wild Geese"}, {"id": "2"}]))
    view = {"index": store.index.name, "alias": f"{store.name}-view", "filter": {"term": {"id": "0003"}}}
    store.engine.request("POST", "/_aliases", {"actions": [{"add": view}]})
    before = stored(store)

    rebuild(store, replace(store.settings, forms=form_rules(store.plain_analyzer, {"geese": "goose"})))

    (goose,) = store.analyzer.prepare(["goose"])
    assert store.photos.documents.count({"match": {"text.caption": goose}}) == 12
    assert (store.texts.count({"match": {"text": goose}}), store.texts.count()) == (1, 2)
    assert stored(store) == before
    assert store.engine.request("GET", f"/{view['alias']}/_count")["count"] == 1
    assert generations(store) == [2]


def test_changes_during_the_copy_are_caught_up(store):
    other, batches = Store.open(store.engine, store.name).photos, count()

    def convert(photos, copies):
        if next(batches) == 2:
            confirm(other, "0000", "Rex")
            other.delete(other.get(["0001", "0002"]).values())
            other.save([photo(2), photo(99)], {})
        return photos

    rebuild(store, replace(store.settings, shards=2), convert=convert)
    corrected = replace(photo(0), added_keywords=(Keyword("Rex", "user"),))
    assert stored(store) == [corrected, *map(photo, [*range(2, 12), 99])]


def test_searches_and_corrections_go_on_through_switches(store):
    done = Event()

    def search():
        documents, counts = Store.open(store.engine, store.name).photos.documents, set()
        while not done.is_set():
            counts.add(len(documents.search({"size": 20})["hits"]["hits"]))
        return counts

    def correct():
        own, words = Store.open(store.engine, store.name), []
        while not done.is_set():
            words.append(f"word {len(words)}")
            confirm(own.photos, f"{len(words) % 12:04}", words[-1])
        return words

    with ThreadPoolExecutor() as pool:
        counts, words = pool.submit(search), pool.submit(correct)
        try:
            for shards in (2, 3, 1):
                rebuild(store, replace(store.settings, shards=shards))
        finally:
            done.set()
    assert counts.result() == {12}
    assert words.result()
    assert sorted(own.word for each in stored(store) for own in each.added_keywords) == sorted(words.result())


def test_a_read_whose_index_went_in_mid_flight_is_made_again(store, engine_url):
    """The real race is too rare to wait for."""

    def gone(exchange):
        exchange._refuse(404, "index_not_found_exception", f"no such index [{store.index.name}]")

    requests = count()
    with proxy(engine_url, lambda _: None if next(requests) % 2 else gone) as server:
        documents = Documents(Engine(server.url), store.name)
        assert (documents.count(), list(documents.get(["0001"]))) == (12, ["0001"])


def test_a_write_that_was_prepared_for_the_old_index_is_made_again(store):
    """Both generations number these photos alike, so versions alone would let the old vector through."""
    stale = Store.open(store.engine, store.name).photos
    read, vector = stale.get(["0005"]), np.ones(6)
    rebuild(
        store,
        replace(store.settings, recipe="test-2", dimensions=6),
        convert=lambda photos, _: [replace(own, extractions=embedded("test-2", vector)) for own in photos],
    )
    assert store.photos.get(["0005"])["0005"].version == read["0005"].version

    stale.change(read.values(), lambda photos: [replace(own, width=9) for own in photos])
    assert stored(store)[5] == replace(photo(5), extractions=embedded("test-2", vector), width=9)


@pytest.mark.parametrize(("shards", "copied_again"), [(2, 4), (3, 12)])
def test_a_second_call_goes_on_if_the_settings_are_the_same(store, shards, copied_again):
    seen = []

    def convert(photos, copies):
        seen.extend(photos)
        if photos[0].id == "0008" and len(seen) == 12 and not has_failed:
            raise DcmrmError("stop")
        return photos

    has_failed = False
    with pytest.raises(DcmrmError, match="stop"):
        rebuild(store, replace(store.settings, shards=2), convert=convert)
    assert Store.open(store.engine, store.name).settings.shards == 1
    has_failed = True
    rebuild(store, replace(store.settings, shards=shards), convert=convert)
    assert (len(seen) - 12, store.settings.shards) == (copied_again, shards)
    assert stored(store) == list(map(photo, range(12)))


def rebuild_and_die(url, name):
    rebuilding._switch = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    store = Store.open(Engine(url), name)
    rebuild(store, replace(store.settings, shards=2))


@needs_posix("fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_the_switch_blocks_no_later_write(store, engine_url):
    process = multiprocessing.get_context("fork").Process(
        target=rebuild_and_die, args=(engine_url, store.name)
    )
    process.start()
    process.join()
    store.reload()
    assert (process.exitcode, store.index.is_blocked) == (-signal.SIGKILL, True)
    assert store.photos.documents.count() == 12

    recover(store)
    confirm(store.photos, "0007", "Rex")
    rebuild(store, replace(store.settings, shards=2))
    assert stored(store)[7].added_keywords == (Keyword("Rex", "user"),)
    assert generations(store) == [2]


def test_a_block_that_the_owner_set_is_not_lifted(store):
    indices.block_writes(store.engine, store.index.name, True)
    store.reload()
    recover(store)
    assert store.index.is_blocked


def test_faults_lose_nothing(store, engine_url):
    requests = count()

    def choose(exchange):
        number = next(requests)
        return PASSING_FAULTS[number // 3 % len(PASSING_FAULTS)] if number % 3 == 2 else None

    with proxy(engine_url, choose) as server:
        rebuild(Store.open(Engine(server.url), store.name), replace(store.settings, shards=2))
    assert stored(store) == list(map(photo, range(12)))
    assert generations(store) == [2]
