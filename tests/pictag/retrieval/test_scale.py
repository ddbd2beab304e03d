"""Many made-up photos: deep pages, the vector cache, and searches during writes."""

import hashlib
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from dcmrm.engine.documents import batches
from dcmrm.errors import DcmrmError
from dcmrm.progress import SILENT
from pictag.photo import StoredFile, StoredPhoto
from pictag.retrieval.searcher import Searcher, search
from pictag.store.schema import IndexSettings
from pictag.store.store import Store, drop
from pictag.store.vector_cache import VectorCache, cache_folder
from tests.support.library import embedded

SETTINGS = IndexSettings("classic", "made-up", 8, "cosine")


def photo(number, seed=0):
    vector = np.random.default_rng([seed, number]).standard_normal(8)
    file = StoredFile(
        f"/{number}.jpg", "", rating=1 + number % 2, camera="rare" if number % 500 == 7 else None
    )
    identifier = hashlib.sha256(str(number).encode()).hexdigest()
    return StoredPhoto(identifier, "", 1, 1, embedded("made-up", vector / np.linalg.norm(vector)), (file,))


def add(collection, photos):
    for batch in batches(photos, 2_000):
        collection.store.photos.save(batch, {}).raise_failures()
    collection.store.photos.documents.refresh()


def create(collection, photos):
    Store.create(collection.engine, collection.name, SETTINGS)
    collection.forget_store()
    add(collection, photos)


def cache_of(collection, home):
    store = collection.store
    return VectorCache(
        cache_folder(home, store.index.uuid, "made-up"), store.photos.documents, SETTINGS, SILENT
    )


def contents(cache):
    cached = cache.current()
    return {own: cached.vectors[row].tolist() for own, row in cached.rows.items() if cached.marks[row] >= 0}


def expected(photos):
    return {own.id: own.vector.tolist() for own in photos}


@pytest.fixture(scope="module")
def photos():
    return [photo(number) for number in range(10_100)]


@pytest.fixture(scope="module")
def large(shared_library, photos):
    create(shared_library.collection, photos)
    return shared_library.collection


def test_pages_go_past_ten_thousand(large, photos):
    first = search(large, limit=10_050)
    rest = search(large, limit=10_050, cursor=first.cursor)
    assert sorted(hit.id for hit in first.hits + rest.hits) == sorted(own.id for own in photos)
    assert (first.total, len(rest.hits), rest.cursor) == (10_100, 50, None)


@pytest.mark.parametrize(("query", "step"), [("", 1), ("rating:2", 2), ("camera:rare", 500)])
def test_the_nearest_photos_are_those_of_an_exact_scan_within_any_filter(large, photos, query, step):
    within = photos[7 % step :: step]
    cosines = {own.id: float(own.vector @ photos[0].vector) for own in within if own != photos[0]}
    hits = Searcher(large).search(query, like_id=photos[0].id, limit=10).hits
    best = sorted(cosines.values(), reverse=True)[:10]
    # An engine's own field holds a byte for each number.
    assert [cosines[hit.id] for hit in hits] == pytest.approx(best, abs=0.02)
    assert [hit.score for hit in hits] == pytest.approx(np.maximum(best, 0), abs=0.02)


def test_the_cache_follows_new_missing_returned_and_deleted_photos(collection, photos, tmp_path, monkeypatch):
    monkeypatch.setattr("pictag.store.vector_cache._RECENT", 5)
    create(collection, [])
    cache, stored = cache_of(collection, tmp_path), collection.store.photos
    assert contents(cache) == {}
    for start, end in ((0, 20), (20, 22)):
        add(collection, photos[start:end])
        assert contents(cache) == expected(photos[:end])
    for state, first in (("missing", 1), ("present", 0)):
        edited = replace(photos[0], files=(replace(photos[0].files[0], state=state),))
        stored.save([edited], stored.get([edited.id]))
        stored.documents.refresh()
        assert contents(cache) == expected(photos[first:22])
    stored.documents.delete([photos[0].id])
    add(collection, photos[22:23])
    assert contents(cache) == contents(cache_of(collection, tmp_path)) == expected(photos[1:23])


@pytest.mark.parametrize("name", ["ids", "vectors", "marks.npy"])
def test_a_damaged_cache_is_made_again(collection, photos, tmp_path, name):
    create(collection, photos[:10])
    cache = cache_of(collection, tmp_path)
    cache.current()
    os.truncate(cache.folder / name, 70)
    assert contents(cache_of(collection, tmp_path)) == expected(photos[:10])


def test_a_cache_that_cannot_be_written_says_so_and_old_ones_go(collection, photos, tmp_path):
    create(collection, photos[:3])
    (tmp_path / "file").touch()
    with pytest.raises(DcmrmError, match="PICTAG_HOME"):
        cache_of(collection, tmp_path / "file").current()
    old = cache_folder(tmp_path, "dropped", "made-up")
    old.mkdir(parents=True)
    os.utime(old, (0, time.time() - 40 * 24 * 3600))
    cache = cache_of(collection, tmp_path)
    cache.current()
    assert list(old.parent.iterdir()) == [cache.folder]


def test_a_new_index_of_the_same_name_has_nothing_of_the_old(collection):
    searcher = Searcher(collection)
    for seed in (1, 2):
        drop(collection.engine, collection.name)
        photos = [photo(number, seed) for number in range(30)]
        create(collection, photos)
        # An unknown word makes the searcher look for changes at once.
        searcher.search("new")
        assert [searcher.nearest(own.vector, 1)[0] for own in photos[:5]] == [own.id for own in photos[:5]]


def test_eight_clients_search_while_photos_are_written(collection, photos):
    create(collection, photos[:50])
    searchers, done = [Searcher(collection), Searcher(collection)], threading.Event()

    def client(number):
        totals = []
        while not done.is_set() or not totals:
            totals.append(searchers[number % 2].search(like_id=photos[number].id, limit=3).total)
        return totals

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(client, number) for number in range(8)]
        try:
            for start in range(50, 150, 20):
                add(collection, photos[start : start + 20])
        finally:
            done.set()
    assert all(49 <= total <= 149 for own in clients for total in own.result())
    assert searchers[0].nearest(photos[149].vector, 1) == [photos[149].id]
    assert contents(cache_of(collection, collection.home)) == expected(photos[:150])
