"""What the gallery answers while corrections are being learnt, and when they or their learning fail."""

import threading
import time
from contextlib import contextmanager

import pytest

from dcmrm.words import Keyword
from pictag.collection import Collection
from pictag.review import learner
from pictag.tagging import corrections, retag
from tests.support.gallery import add_reds_and_blues, serving
from tests.support.proxy import Exchange, proxy

REDS = {f"red{number}.jpg" for number in range(3)}


@pytest.fixture
def gallery(library):
    """Its `faults` takes a function that chooses how the engine answers."""
    add_reds_and_blues(library, 3)
    labels = library.root.parent / "labels.csv"
    labels.write_text(f"path,keywords\n{library / 'blue0.jpg'},cat\n")
    library.index(labels=labels)
    own, faults = library.collection, []
    with (
        proxy(own.url, lambda exchange: faults and faults[0](exchange)) as relay,
        serving(Collection(own.name, url=relay.url, home=own.home)) as client,
    ):
        client.faults = faults
        yield client


@contextmanager
def held_at(owner, name):
    """Whoever calls the function waits until the block ends. Yields an event that tells when somebody has."""
    reached, released, function = threading.Event(), threading.Event(), getattr(owner, name)

    def held(*arguments, **options):
        reached.set()
        released.wait()
        return function(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, held)
        try:
            yield reached
        finally:
            released.set()


def test_a_new_name_is_never_searched_as_a_sentence(album):
    """The encoder takes `Whiskers` for a cat."""

    def found():
        album.read("status")
        return set(album.ids("Whiskers"))

    assert "cat.jpg" in found()
    made = []
    saving = threading.Thread(
        target=lambda: made.append(album.correct(["rocket.png"], "Whiskers", "confirm"))
    )
    with held_at(retag, "_save") as is_admitted:
        with held_at(retag, "_readmit") as is_saved:
            with held_at(corrections, "_change") as has_arrived:
                saving.start()
                assert has_arrived.wait(60)
                assert found() == set()
            assert is_saved.wait(60)
            assert found() == {"rocket.png"}
        assert is_admitted.wait(60)
        assert found() == {"rocket.png"}
    saving.join()
    album.delete(f"/api/corrections/{made[0]}")
    album.settle()


@pytest.mark.parametrize("step", ["_readmit", "_save", "_rewrite"])
def test_a_new_word_is_listed_and_has_its_pages_at_every_step_of_the_learning(gallery, step):
    with held_at(retag, step) as reached:
        gallery.correct(["red0.jpg"], "Ruby", "confirm")
        assert reached.wait(60)
        gallery.correct(["red1.jpg"], "Ruby", "confirm")
        gallery.correct(["blue1.jpg"], "Ruby", "reject")
        assert gallery.read("status")["learning"]
        (listed,) = (own for own in gallery.read("words") if own["word"] == "Ruby")
        page = gallery.read("word", word="ruby")
        assert (page["counts"]["keyworded"], page["counts"]["rejected"], page["withheld"]) == (2, 1, None)
        assert listed["photos"] == page["links"][0]["count"] == len(gallery.ids(listed["query"])) == 2
        assert gallery.read("review", word="Ruby", wait=False)["counts"] == page["counts"]
        reason = gallery.read(f"photos/{gallery.ids()['red0.jpg']}/reason", word="Ruby")
        assert reason["verdict"] == "keyword"
        assert gallery.get("/api/word/cover?word=Ruby").status_code == 200
    assert len(gallery.read("review", word="Ruby")["photos"]) == 3


def test_a_correction_that_is_sent_twice_is_one_correction(gallery, library):
    before = library.stored()
    first, second = (gallery.correct(["red0.jpg"], "dog", "confirm") for _ in range(2))
    assert first == second
    gallery.delete(f"/api/corrections/{second}")
    gallery.settle()
    assert library.stored() == before

    # A second `forget` would take the labels file's keyword too.
    gallery.correct(["blue0.jpg"], "cat", "reject")
    body = {"ids": [gallery.ids()["blue0.jpg"]], "word": "cat", "verdict": "forget", "key": "once"}
    first, second = (gallery.post("/api/corrections", json=body).json() for _ in range(2))
    assert (first, library.show("blue0.jpg").keywords) == (second, ("cat",))
    assert gallery.post("/api/corrections", json=body | {"word": "dog"}).status_code == 400


def test_a_write_whose_answer_is_lost_counts_once_and_can_be_undone(gallery, library):
    def lose_one(exchange):
        if "-writes/_bulk" in exchange.path:
            gallery.faults.clear()
            return Exchange.drop_after
        return None

    gallery.correct(["blue0.jpg"], "cat", "reject")
    gallery.settle()
    gallery.faults.append(lose_one)
    correction = gallery.correct(["blue0.jpg"], "cat", "forget")
    assert (gallery.faults, library.show("blue0.jpg").keywords) == ([], ("cat",))
    gallery.delete(f"/api/corrections/{correction}")
    assert [own.rejections for own in library.stored() if own.rejections] == [(Keyword("cat", "user"),)]


def test_what_was_saved_as_the_engine_went_down_is_learnt_when_it_is_back(gallery, monkeypatch):
    monkeypatch.setattr(learner, "_ABSENT_SECONDS", 0.1)
    ids, has_failed = gallery.ids(), threading.Event()
    monkeypatch.setattr(learner.logger, "warning", lambda *_, **__: has_failed.set())

    def go_down(exchange):
        if "-writes/_bulk" in exchange.path:
            gallery.faults[0] = lambda _: Exchange.drop_before
            return Exchange.drop_after
        return None

    gallery.faults.append(go_down)
    body = {"ids": [ids["red0.jpg"], ids["red1.jpg"]], "word": "Ruby", "verdict": "confirm"}
    assert gallery.post("/api/corrections", json=body).status_code == 503
    assert has_failed.wait(60)
    gallery.faults.clear()
    deadline = time.monotonic() + 60
    while gallery.read("status")["failure"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert set(gallery.ids("tag:Ruby")) == REDS
