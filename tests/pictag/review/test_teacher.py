import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.words import Keyword
from pictag.photo import StoredPhoto
from pictag.retrieval.searcher import Searcher
from pictag.retrieval.view import Views
from pictag.review import learner, word_report
from pictag.review.teacher import Teacher
from pictag.review.word_photos import find_word
from pictag.review.word_report import WordCounts, questions, report_word
from pictag.store.store import drop
from pictag.tagging.corrections import Correction
from tests.support.gallery import add_reds_and_blues

REDS = {f"red{number}.jpg" for number in range(6)}
CORRECTIONS = st.tuples(
    st.sampled_from(["dog", "Dog", "DOG", "dogs", "cat", "Rex"]),
    st.sampled_from(["confirm", "reject", "forget"]),
)


@pytest.fixture
def store(library):
    library.index()
    return library.collection.store


@given(st.lists(CORRECTIONS, max_size=5))
def test_undoing_passes_through_every_earlier_state(store, corrections):
    labelled = (Keyword("dogs", "labels"), Keyword("Rex", "labels"))
    states, made = [StoredPhoto("id", "", 1, 1, {}, added_keywords=labelled)], []
    for word, verdict in corrections:
        made.append(Correction(store, word))
        states.append(made[-1].corrected(states[-1], verdict))
    photo = states.pop()
    while made:
        photo = made.pop().restored(photo)
        assert photo == states.pop()


def test_undo_keeps_what_was_said_of_other_words_since(store):
    photo, dog = (
        StoredPhoto("id", "", 1, 1, {}, rejections=(Keyword("Dog", "user"),)),
        Correction(store, "dog"),
    )
    restored = dog.restored(Correction(store, "cat").corrected(dog.corrected(photo, "confirm"), "confirm"))
    assert (restored.added_keywords, restored.rejections) == ((Keyword("cat", "user"),), photo.rejections)


@pytest.fixture
def start(library):
    """Makes a teacher, and gives it with the ids by file name."""
    teachers = []

    def start(**options):
        add_reds_and_blues(library)
        library.index(**options)
        teachers.append(Teacher(library.collection))
        return teachers[-1], {photo.files[0].path.rpartition("/")[2]: photo.id for photo in library.stored()}

    yield start
    for teacher in teachers:
        teacher.close()


def learnt(teacher, library, word):
    teacher.learner.wait()
    return teacher.learner.stored_tagging(), *find_word(Views(library.collection), word)


def tagged(library, word):
    return {name for name in library.names() if word in library.tags(name)}


@pytest.mark.parametrize("sample", [2000, 3], ids=["all photos", "a pool, as in a large collection"])
def test_a_new_word_spreads_and_is_reviewed_and_undone(library, start, monkeypatch, sample):
    monkeypatch.setattr(word_report, "BACKGROUND_SIZE", sample)
    teacher, ids = start()
    correction = teacher.correct([ids["red0.jpg"], ids["red1.jpg"]], "Ruby", "confirm")
    tagging, view, word = learnt(teacher, library, "ruby")
    assert (word.word, tagged(library, "Ruby")) == ("Ruby", REDS)
    asked = {own.photo.id for own in questions(library.collection, tagging, word)}
    assert asked == set(ids.values()) - {ids["red0.jpg"], ids["red1.jpg"]}
    assert report_word(view, word).counts == WordCounts(6, 2, 0)
    assert {hit.id for hit in Searcher(library.collection).search("Ruby").hits} == {
        ids[name] for name in REDS
    }

    teacher.undo(correction.id)
    teacher.close()
    assert tagged(library, "Ruby") == set()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("learner")]


def test_a_word_that_does_not_spread_has_a_report_and_no_questions(library, start):
    teacher, ids = start()
    teacher.correct([ids["red0.jpg"]], "to print", "confirm")
    tagging, view, word = learnt(teacher, library, "To print")
    report = report_word(view, word)
    assert ("a mark" in report.withheld, report.counts) == (True, WordCounts(1, 1, 0))
    assert questions(library.collection, tagging, word) == []


def test_undo_takes_back_a_rejection_typed_in_another_form(library, start):
    teacher, ids = start()
    correction = teacher.correct([ids["red0.jpg"]], "dogs", "reject")
    assert library.show("red0.jpg").rejections == ("dog",)
    teacher.undo(correction.id)
    assert library.show("red0.jpg").rejections == ()


def test_a_correction_keeps_a_fixed_number_of_tags(library, start):
    teacher, ids = start(top=2)
    teacher.correct([ids["red0.jpg"], ids["red1.jpg"]], "Ruby", "confirm")
    teacher.close()
    assert tagged(library, "Ruby") >= REDS
    assert {len(library.tags(name)) for name in library.names()} == {2}


def test_closing_does_not_wait_for_another_command_and_the_next_index_learns_the_rest(
    library, start, monkeypatch
):
    monkeypatch.setattr(learner, "_GRACE_SECONDS", 0.5)
    teacher, ids = start()
    with library.collection.store.lease.held():
        for name in ("red0.jpg", "red1.jpg"):
            teacher.correct([ids[name]], "Ruby", "confirm")
        assert teacher.learner.is_learning
        teacher.close()
    library.index()
    assert tagged(library, "Ruby") == REDS


def test_learning_that_fails_says_why(library, start):
    teacher, ids = start()
    with teacher.learner.giving_way():
        teacher.correct([ids["red0.jpg"]], "Ruby", "confirm")
        drop(library.collection.engine, library.collection.name)
    teacher.close()
    assert "There is no index" in teacher.learner.failure
