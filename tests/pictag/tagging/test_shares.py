"""One worker learns, and each tags its share."""

from dataclasses import replace

import pytest

from dcmrm.errors import StateError, UsageError
from dcmrm.words import Annotation
from pictag.admin.doctor import doctor
from pictag.admin.status import status
from pictag.collection import Collection
from pictag.store import teaching
from pictag.tagging import retag as retagging
from pictag.tagging.corrections import confirm
from pictag.tagging.retag import retag
from tests.support.gallery import add_reds_and_blues
from tests.support.proxy import Exchange, proxy


@pytest.fixture
def taught(library):
    """A name is confirmed and not yet learnt."""
    add_reds_and_blues(library)
    library.index(shards=2)
    confirm(library.collection, [library / "red0.jpg", library / "red1.jpg"], "Ruby", learn=False)
    return library


def annotations(library):
    return {photo.id: photo.annotation for photo in library.stored()}


@pytest.mark.parametrize("counted", [100, 8], ids=["all are studied", "a sample is"])
def test_four_shares_give_the_tags_of_one_and_a_killed_one_is_run_again(taught, monkeypatch, counted):
    monkeypatch.setattr(teaching, "MAX_COUNTED", counted)
    collection, photos = taught.collection, taught.collection.store.photos
    with monkeypatch.context() as killed:
        killed.setattr(retagging, "_apply", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            retag(collection, shard=(2, 4))
    with monkeypatch.context() as learnt:
        learnt.setattr(retagging, "gather_evidence", pytest.fail)
        counts = [retag(collection, shard=(number, 4)).photos for number in (3, 0, 1)]
        assert status(collection).model != "current"
        counts.append(retag(collection, shard=(2, 4)).photos)
    assert (sum(counts), max(counts) < 12, status(collection).model) == (12, True, "current")
    assert (photos.count(teaching.Teaching(collection.store).studied) < 12) == (counted < 12)
    shared = annotations(taught)

    photos.change(photos.scan(), lambda old: [replace(own, annotation=Annotation()) for own in old])
    retag(collection)
    assert annotations(taught) == shared
    assert "Ruby" in taught.tags("red5.jpg")


def test_a_worker_leaves_a_newer_models_tags_alone(taught, monkeypatch):
    collection, apply = taught.collection, retagging._apply

    def overtaken(*arguments):
        monkeypatch.setattr(retagging, "_apply", apply)
        confirm(collection, [taught / "blue0.jpg", taught / "blue1.jpg"], "Sky")
        return apply(*arguments)

    monkeypatch.setattr(retagging, "_apply", overtaken)
    with pytest.raises(StateError, match="Run this share again"):
        retag(collection, shard=(0, 2))
    assert all("Sky" in taught.tags(f"blue{number}.jpg") for number in range(6))
    with pytest.raises(UsageError, match="no worker 2 of 2"):
        retag(collection, shard=(2, 2))


def test_a_serverless_engine_lays_the_index_out_itself(library, engine_url, tmp_path):
    library.add("a.jpg", keywords=["cat"])
    with proxy(engine_url, lambda _: Exchange.serverless) as server:
        library.collection = Collection(library.collection.name, url=server.url, home=tmp_path / "home")
        assert library.sync() == {"added": 1}
        assert status(library.collection).model == "current"
        assert "skipped" in {own.status for own in doctor(library.collection) if own.check == "shards"}
