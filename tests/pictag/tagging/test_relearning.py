"""A correction relearns its words and rewrites the photos whose tags change."""

import pytest

from dcmrm.engine.client import Engine
from pictag.admin.status import status
from pictag.tagging import retag as retagging
from pictag.tagging.corrections import confirm, forget, reject
from pictag.tagging.retag import retag
from tests.support.gallery import add_reds_and_blues

REDS = {f"red{number}.jpg" for number in range(6)}


@pytest.fixture(params=[2000, 10], ids=["small", "screened as a large one is"])
def scenes(library, monkeypatch, request):
    """Its full retags fail the test."""
    add_reds_and_blues(library)
    library.index()
    monkeypatch.setattr(retagging, "BACKGROUND_SIZE", request.param)
    monkeypatch.setattr(retagging, "retag", pytest.fail)
    return library


def versions(library):
    return {
        own.photo.files[0].path.rpartition("/")[2]: own.version["if_seq_no"]
        for own in library.collection.store.photos.scan()
    }


def tagged(library, word):
    return {name for name in library.names() if word in library.tags(name)}


def test_a_name_reaches_its_look_alikes_alone_and_leaves_the_index_in_step(scenes):
    before, stored = versions(scenes), scenes.stored()
    examples = [scenes / "red0.jpg", scenes / "red1.jpg"]
    confirm(scenes.collection, examples, "Ruby")
    after = versions(scenes)
    assert tagged(scenes, "Ruby") == {name for name in after if after[name] != before[name]} == REDS
    assert status(scenes.collection).model == "current"
    scenes.index()
    assert versions(scenes) == after
    forget(scenes.collection, examples, "Ruby")
    assert scenes.stored() == stored


def test_a_rejection_agrees_with_a_full_retag(scenes):
    confirm(scenes.collection, scenes / "red0.jpg", "beagle")

    def scores():
        return {
            name: tag.score
            for name in scenes.names()
            for tag in scenes.show(name).tags
            if tag.word == "beagle"
        }

    before = scores()
    reject(scenes.collection, scenes / "red5.jpg", "dog")
    after = scores()
    assert ("red5.jpg" in after, after.get("red4.jpg", 0) < before["red4.jpg"] - 0.1) == (False, True)
    assert retag(scenes.collection).changed == 0
    assert scores() == pytest.approx(after, abs=0.02)


def test_the_next_index_learns_what_was_only_saved(scenes):
    confirm(scenes.collection, [scenes / "red0.jpg", scenes / "red1.jpg"], "Ruby", learn=False)
    assert status(scenes.collection).model == "stale"
    scenes.index()
    assert (tagged(scenes, "Ruby"), status(scenes.collection).model) == (REDS, "current")


def test_a_correction_does_not_pass_other_changes_off_as_learnt(library):
    add_reds_and_blues(library, 2)
    library.index()
    library.add("new.jpg", keywords=["cat"])
    library.index(learn=False)
    confirm(library.collection, library / "red0.jpg", "dog")
    assert status(library.collection).model == "stale"


def test_a_retag_writes_only_photos_that_change_and_those_once(library):
    add_reds_and_blues(library, 2)
    library.lexicon.write_text("red\nblue\n")
    library.index()
    before = versions(library)
    assert (retag(library.collection).changed, versions(library)) == (0, before)
    assert retag(library.collection, top=2).changed == len(before)
    assert max(versions(library).values()) == max(before.values()) + len(before)


def test_a_correction_makes_few_requests(library, monkeypatch):
    add_reds_and_blues(library, 2)
    library.index()
    library.collection.forget_store()
    requests, send = [], Engine.send
    monkeypatch.setattr(
        Engine, "send", lambda own, *rest, **options: requests.append(rest[:2]) or send(own, *rest, **options)
    )
    confirm(library.collection, library / "red0.jpg", "dog")
    assert len(requests) <= 30, requests
