"""The pages of words, review by photo, and proposals."""

import random
from contextlib import nullcontext
from dataclasses import replace

import pytest

from dcmrm.words import Keyword
from pictag.retrieval.searcher import search
from pictag.retrieval.view import Views
from pictag.review.word_photos import listed_words
from pictag.store.extensions import Proposal, Run, save_run
from pictag.tagging.corrections import confirm
from tests.support.gallery import add_reds_and_blues, serving

TYPED = ["dog", "Dogs", "beagle", "animal", "glass", "glasses", "Ruby", "RUBY", "to print", "Anna", "Paris"]
TYPED += ["-5 degrees", "year:2019", 'say "hi"', "OR"]


def assert_every_number_is_what_it_opens(gallery):
    gallery.read("status")
    words = gallery.read("words")
    numbers = {(own["query"], own["photos"]) for own in words}
    numbers |= {(own["query"], own["count"]) for q in "dgr" for own in gallery.read("words/complete", q=q)}
    for listed in (own for own in words if own["photos"]):
        page = gallery.read("word", word=listed["word"])
        assert (page["links"][0]["query"], page["links"][0]["count"]) == (listed["query"], listed["photos"])
        assert listed["photos"] >= page["counts"]["keyworded"] or page["word"].startswith("glass")
        assert all(own["photos"] for own in page["related"])
        numbers |= {(own["query"], own["count"]) for own in page["links"]}
        numbers |= {(own["query"], own["photos"]) for own in page["related"][:2]}
    assert {(q, gallery.read("search", q=q, limit=1)["total"]) for q, _ in numbers} == numbers


@pytest.mark.parametrize(("seed", "top"), [(0, 0), (1, 1)])
def test_every_number_of_a_word_is_what_it_opens(library, seed, top):
    library.lexicon.write_text("beagle > dog > animal\nglass\nglasses\n")
    add_reds_and_blues(library, 3)
    library.add("trip.jpg", keywords=["Places|France|Paris", "People|Anna", "dogs"])
    library.index(top=top)
    chance = random.Random(seed)
    with serving(library.collection) as gallery:
        ids = sorted(gallery.ids().items())
        for is_learnt in (True, False):
            with nullcontext() if is_learnt else library.collection.store.lease.held():
                for _ in range(12):
                    body = {
                        "ids": [own for _, own in chance.sample(ids, 2)],
                        "word": chance.choice(TYPED),
                        "verdict": chance.choice(["confirm", "confirm", "confirm", "reject", "forget"]),
                    }
                    assert gallery.post("/api/corrections", json=body).status_code == 200
                if is_learnt:
                    gallery.settle()
                assert_every_number_is_what_it_opens(gallery)


def test_a_tag_that_a_search_leaves_out_for_a_rejection_is_not_counted(library):
    """A rejection holds in any spelling, also before the photo has been tagged again."""
    library.lexicon.write_text("tiger\n")
    library.add("a.jpg", keywords=["tiger"])
    library.add("b.jpg", seed=1, keywords=["tiger"])
    library.index()
    store = library.collection.store
    store.photos.change(
        [next(store.photos.scan())],
        lambda photos: [replace(own, rejections=(Keyword("Tigers", "user"),)) for own in photos],
    )
    listed = listed_words(Views(library.collection).current())["tiger"]
    assert (listed.tagged, listed.photos, search(library.collection, listed.query).total) == (2, 1, 1)


def test_checked_counts_the_verdicts_on_the_models_tags_and_nothing_else(library):
    add_reds_and_blues(library, 12)
    library.index()
    confirm(library.collection, [library / "red0.jpg", library / "red11.jpg"], "dog")
    reds = [f"red{number}.jpg" for number in range(1, 11)]
    with serving(library.collection) as gallery:

        def checked():
            return gallery.read("word", word="dog")["checked"]

        assert set(gallery.ids("tag:dog -keyword:dog")) == set(reds)
        with library.collection.store.lease.held():
            gallery.correct(reds[:6], "Dogs", "confirm")
            gallery.correct([*reds[6:9], "blue0.jpg"], "dog", "reject")
            gallery.correct(["blue1.jpg"], "dog", "confirm")
            assert checked() is None
            gallery.post("/api/acceptances", json={"ids": [gallery.ids()[reds[9]]]})
            assert checked() == {"right": 7, "wrong": 3}
        gallery.correct(reds[:4], "Ruby", "confirm")
        gallery.settle()
        assert checked() == {"right": 7, "wrong": 3}
        for verdict, expected in (("reject", {"right": 6, "wrong": 4}), ("forget", None)):
            correction = gallery.correct(reds[:1], "dog", verdict)
            assert checked() == expected
            gallery.delete(f"/api/corrections/{correction}")
            assert checked() == {"right": 7, "wrong": 3}
        gallery.settle()
        own = {word["word"] for word in gallery.read("words") if word["is_own"]}
        assert own == {"dog", "Ruby"}
        assert "dog" in {word["word"] for word in gallery.read("word", word="Ruby")["related"]}


@pytest.fixture
def archive(library):
    """A closed vocabulary, of which the red photos have a term and the blue ones none."""
    add_reds_and_blues(library, 3)
    library.index(closed=True)
    confirm(library.collection, [library / "red0.jpg", library / "red1.jpg"], "cat")
    with serving(library.collection) as gallery:
        yield gallery


def test_an_accepted_photo_leaves_the_queue_even_with_no_tag_and_comes_back_by_undo(archive, library):
    def accept(name, only):
        return archive.post("/api/acceptances", json={"ids": [queue[name]], "only": only}).json()

    queue, before = archive.ids("is:unreviewed"), library.stored()
    assert set(queue) == {"red2.jpg", "blue0.jpg", "blue1.jpg", "blue2.jpg"}
    accept("red2.jpg", [])
    assert archive.ids("is:unreviewed") == queue
    answers = [accept("red2.jpg", ["cat"]), accept("blue0.jpg", [])]
    assert (accept("blue0.jpg", []), answers[0]["photos"]) == (answers[1], 1)
    archive.settle()
    library.index()
    assert set(archive.ids("is:unreviewed")) == {"blue1.jpg", "blue2.jpg"}
    assert library.show("red2.jpg").keywords == ("cat",)
    for answer in answers:
        archive.delete(f"/api/corrections/{answer['id']}")
    archive.settle()
    assert archive.ids("is:unreviewed") == queue
    assert not any(own.judged_tags or own.is_passed for own in library.stored() + before)
    assert archive.post("/api/acceptances", json={"ids": ["0" * 64]}).status_code == 404


def test_a_word_that_was_confirmed_before_the_lexicon_was_closed_is_not_listed(library):
    library.add("a.jpg")
    library.index()
    confirm(library.collection, library / "a.jpg", "Ruby", learn=False)
    library.index(closed=True)
    assert "Ruby" not in listed_words(Views(library.collection).current())


def test_proposals_are_listed_and_answered(archive, library):
    def answer(terms, verdict, **more):
        return archive.post("/api/proposals", json={"terms": terms, "verdict": verdict, **more}).status_code

    seen, photos = archive.read("status"), (str(library / "red0.jpg"), "/gone.jpg")
    proposals = [
        Proposal(term, synonym_of, (), (), None, count, "notes.txt", 1, "A passage.", photos)
        for term, synonym_of, count in (("moggy", "cat", 3), ("heron", None, 2), ("thing", None, 1))
    ]
    save_run(library.collection.store, Run(1, "", [], 1, "en", is_done=True, proposals=proposals))
    status, listed = archive.read("status"), archive.read("proposals")
    assert status["revision"] != seen["revision"]
    assert status["features"] == {"faces": False, "closed": True, "proposals": 3}
    assert [own["term"] for own in listed] == ["moggy", "heron", "thing"]
    assert [own["id"] for own in listed[0]["pictures"]] == [archive.ids()["red0.jpg"]]

    assert answer(["heron", "unknown"], "accept") == 404
    assert answer(["heron", "thing"], "accept", label="x") == answer(["heron"], "refuse", label="x") == 400
    assert answer(["moggy"], "accept") == answer(["heron"], "accept", label="Herons") == 200
    assert answer(["thing"], "refuse") == 200
    assert (archive.read("proposals"), archive.read("status")["features"]["proposals"]) == ([], 0)
    assert archive.read("word", word="heron")["word"] == "Herons"
    assert archive.ids("moggy").keys() == archive.ids("cat").keys()
    archive.settle()
    revision = archive.read("status")["revision"]
    library.index()
    assert archive.read("status")["revision"] == revision
