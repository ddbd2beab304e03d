import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.words import Keyword
from pictag.photo import StoredPhoto
from pictag.retrieval.searcher import Searcher
from pictag.review import lesson, retagger
from pictag.review.teacher import Teacher
from pictag.review.undo import Undo
from pictag.review.word_report import WordCounts, count_word
from pictag.store.models import Models
from pictag.tagging.corrections import _corrected
from pictag.tagging.retag import retag
from tests.support.gallery import add_reds_and_blues

REDS = {f"red{number}.jpg" for number in range(6)}
CORRECTIONS = st.tuples(
    st.sampled_from(["dog", "Dog", "DOG", "dogs", "cat", "Rex"]),
    st.sampled_from(["confirm", "reject", "forget"]),
)


@given(st.lists(CORRECTIONS, max_size=10))
def test_undoing_passes_through_every_earlier_state(corrections):
    labelled = (Keyword("dog", "labels"), Keyword("Rex", "labels"))
    states, undos = [StoredPhoto("id", "", 1, 1, {}, added_keywords=labelled)], []
    for word, verdict in corrections:
        meant = word.removesuffix("s")
        undos.append(Undo.of(word, meant, states[-1:]))
        states.append(_corrected(states[-1], word, meant, verdict))
    photo = states.pop()
    while undos:
        photo = undos.pop().restored(photo)
        assert photo == states.pop()


def test_undo_keeps_what_was_said_of_other_words_since():
    photo = StoredPhoto("id", "", 1, 1, {}, rejections=(Keyword("Dog", "user"),))
    later = _corrected(_corrected(photo, "dog", "dog", "confirm"), "cat", "cat", "confirm")
    restored = Undo.of("dog", "dog", [photo]).restored(later)
    assert (restored.added_keywords, restored.rejections) == ((Keyword("cat", "user"),), photo.rejections)


@pytest.fixture
def teaching(library):
    """Makes a teacher with this pause before a retag, and gives it with the ids by file name."""
    teachers = []

    def start(quiet, **options):
        add_reds_and_blues(library)
        library.index(**options)
        teachers.append(Teacher(library.collection, Searcher(library.collection), (quiet, quiet)))
        return teachers[-1], {photo.files[0].path.rpartition("/")[2]: photo.id for photo in library.stored()}

    yield start
    for teacher in teachers:
        teacher.close()


def tagged(library, word):
    return {name for name in library.names() if word in library.tags(name)}


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("border", [300, 3], ids=["all photos", "a pool, as in a large collection"])
def test_a_new_word_spreads_with_no_retag_as_a_retag_would_spread_it(library, teaching, monkeypatch, border):
    monkeypatch.setattr(lesson, "_BORDER", border)
    teacher, ids = teaching(3600)
    head = Models(library.collection.store.state).head()

    correction = teacher.correct([ids["red0.jpg"], ids["red1.jpg"]], "Ruby", "confirm")
    word, questions = teacher.questions("ruby")
    assert (word, tagged(library, "Ruby")) == ("Ruby", REDS)
    assert {own.photo.id for own in questions} == set(ids.values()) - {ids["red0.jpg"], ids["red1.jpg"]}
    assert Models(library.collection.store.state).head() == head
    assert count_word(library.collection.store, "Ruby") == WordCounts(tagged=6, keyworded=2, rejected=0)
    assert {hit.id for hit in Searcher(library.collection).search("Ruby").hits} == {
        ids[name] for name in REDS
    }

    teacher.undo(correction.id)
    teacher.questions("Ruby")
    assert tagged(library, "Ruby") == set()

    teacher.correct([ids["red0.jpg"], ids["red1.jpg"]], "Ruby", "confirm")
    teacher.close()
    assert "pictag retag" in library.collection.progress.notes[-1]
    retag(library.collection)
    assert tagged(library, "Ruby") == REDS


def test_undo_takes_back_a_rejection_typed_in_another_form(library, teaching):
    teacher, ids = teaching(3600)
    correction = teacher.correct([ids["red0.jpg"]], "dogs", "reject")
    assert library.show("red0.jpg").rejections == ("dog",)
    teacher.undo(correction.id)
    assert library.show("red0.jpg").rejections == ()


def test_a_quick_pass_keeps_a_fixed_number_of_tags(library, teaching):
    teacher, ids = teaching(3600, top=2)
    teacher.correct([ids["red0.jpg"], ids["red1.jpg"]], "Ruby", "confirm")
    teacher.questions("Ruby")
    assert tagged(library, "Ruby") & REDS > {"red0.jpg", "red1.jpg"}
    assert {len(library.tags(name)) for name in library.names()} == {2}


def test_many_requests_end_in_one_retag_and_overtake_a_running_one(library, monkeypatch):
    add_reds_and_blues(library, 1)
    library.index()
    started, finished = [], []

    def counted(collection):
        started.append(True)
        if len(started) == 1:
            background.request(0)
        retag(collection)

    monkeypatch.setattr(retagger, "retag", counted)
    background = retagger.Retagger(library.collection, lambda: finished.append(True))
    for delay in (3600, 3600, 0):
        background.request(delay)
    wait_until(lambda: not background.is_busy)
    assert (len(started), len(finished), background.failure) == (2, 1, None)


def test_a_failed_retag_says_why(collection):
    background = retagger.Retagger(collection, pytest.fail)
    background.request(0)
    wait_until(lambda: not background.is_busy)
    assert "There is no index" in background.failure
