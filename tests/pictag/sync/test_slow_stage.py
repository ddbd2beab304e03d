"""Extractors that an index asks for, which run once its photos are searchable."""

from pathlib import Path

import pytest

import pictag
from dcmrm.errors import ModelError
from pictag.extractors import SLOW_EXTRACTORS
from tests.support.pictures import BLUE, RED, drawing
from tests.support.toy_extractors import Redness


@pytest.fixture
def photos(library, monkeypatch):
    monkeypatch.setitem(SLOW_EXTRACTORS, "text", "tests.support.toy_extractors:Redness")
    library.add("a.jpg", drawing(1, colour=RED))
    library.add("b.jpg", drawing(2, colour=BLUE))
    library.add("tall.jpg", drawing(3, (120, 160), RED))
    return library


def found(library, query="crimson"):
    return sorted(Path(hit.path).name for hit in pictag.search(library.collection, query).hits)


def test_it_backfills_the_chosen_photos_is_remembered_and_can_be_turned_off(photos, encoded, monkeypatch):
    assert photos.sync() == {"added": 3}
    assert photos.sync(text=True, dry_run=True) == photos.sync() == {"unchanged": 3}
    assert photos.sync(text=True) == {"unchanged": 3, "extracted": {"text": 2}}
    assert (found(photos), len(encoded)) == (["a.jpg"], 3)
    with monkeypatch.context() as patch:
        patch.delattr(Redness, "chooses")
        assert photos.sync() == {"unchanged": 3}

    photos.add("c.jpg", drawing(4, colour=RED))
    photos.add("a.jpg", drawing(1, colour=RED), keywords=["beach"])
    assert photos.sync()["extracted"] == {"text": 1}
    photos.add("d.jpg", drawing(5, colour=RED))
    assert "extracted" not in photos.sync(text=False) | photos.sync()
    assert found(photos) == ["a.jpg", "c.jpg"]
    monkeypatch.setattr(Redness, "version", "2")
    assert photos.sync(text=True)["extracted"] == {"text": 4}


def test_it_starts_when_all_is_searchable_and_goes_on_after_an_interruption(photos, monkeypatch):
    extract, seen = Redness.extract, []

    def interrupted(self, opened, photo):
        if seen:
            raise KeyboardInterrupt
        seen.append((pictag.status(photos.collection).model, found(photos, "tall")))
        pictag.confirm(photos.collection, photo.files[0].path, "Anna", learn=False)
        return extract(self, opened, photo)

    with monkeypatch.context() as patch:
        patch.setattr(Redness, "extract", interrupted)
        with pytest.raises(KeyboardInterrupt):
            photos.index(text=True, workers=1)
    assert seen == [("current", ["tall.jpg"])]
    assert photos.sync() == {"unchanged": 3, "extracted": {"text": 1}}
    assert (found(photos), len(found(photos, "keyword:Anna"))) == (["a.jpg"], 1)


def test_a_missing_model_or_a_failure_leaves_the_photos_tagged_and_due(photos, monkeypatch):
    def fail(error):
        def failing(*arguments):
            raise error

        return failing

    with monkeypatch.context() as patch:
        patch.setattr(Redness, "load", fail(ModelError("The model is missing.")))
        assert photos.sync(text=True) == {"added": 3}
    assert [note for note in photos.collection.progress.notes if "The model is missing" in note] == [
        "Warning: --text has to wait for the next run. The model is missing."
    ]
    with monkeypatch.context() as patch:
        patch.setattr(Redness, "extract", fail(ValueError("odd shape")))
        reasons = [failure.reason for failure in photos.index().failed]
    assert reasons == ["it is indexed, but --text failed: odd shape"] * 2
    assert photos.sync()["extracted"] == {"text": 2}


def test_each_worker_takes_its_share_of_the_folders_that_it_was_given(photos):
    photos.add("other/c.jpg", drawing(4, colour=RED))
    photos.sync()
    assert photos.index(photos / "other", text=True).extracted == {"text": 1}
    assert sum(photos.index(shard=(number, 2)).extracted.get("text", 0) for number in range(2)) == 2
    assert found(photos) == ["a.jpg", "c.jpg"]
