import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.extension.blocks import cut
from dcmrm.extension.passages import Passage
from dcmrm.extension.reference import REPEATS, ListMatcher, Match, TextMatcher
from dcmrm.extension.terms import Tagged, Term

LEMMAS = st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=80)


def nouns(lemmas):
    return [Term(lemma, lemma, "NOUN") for lemma in lemmas]


def test_the_papers_equations():
    match = Match(m=10, n=6, k=4)
    assert (match.distance, match.recall, match.precision) == (8, 0.4, pytest.approx(2 / 3))
    assert match.f == 1 - 8 / 16


def test_the_same_lemma_is_adequate_under_another_part_of_speech():
    assert TextMatcher(["mort"], 20).match([Term("morte", "mort", "ADJ")]).f == 1


def test_one_word_repeated_does_not_match_a_block():
    assert TextMatcher(list("abcdefghij"), 10).match(nouns("a" * 10)) == Match(10, 10, REPEATS)


@given(LEMMAS, LEMMAS, st.integers(1, 30))
def test_the_inverted_index_agrees_with_comparing_every_block(reference, candidate, size):
    match = TextMatcher(reference, size).match(nouns(candidate))
    size = min(size, len(reference))
    blocks = [Counter(reference[: start + size][-size:]) for start in range(0, len(reference), size)]
    best = max(
        sum(
            min(count, math.ceil(block[own] * (REPEATS * match.m / size)))
            for own, count in Counter(candidate).items()
        )
        for block in blocks
    )
    assert match.k == min(best, match.m)
    assert all(0 <= value <= 1 for value in (match.f, match.precision, match.recall))


def test_a_word_list_faces_nouns_only():
    terms = [Term("the", "the", "DET"), *nouns(["heron", "tendency"])]
    assert ListMatcher({"heron", "the"}).match(terms) == Match(2, 2, 1)


def sizes(lengths, size):
    passages = [Tagged(Passage("", source), tuple(nouns("a" * length))) for source, length in lengths]
    return [sum(len(own.terms) for own in block) for block in cut(passages, size)]


def test_scraps_never_stand_alone():
    assert sizes([("a", 10)] * 21 + [("b", 10)] * 13 + [("c", 10), ("d", 10), ("e", 50)], 100) == [
        100,
        110,
        100,
        30,
        20,
        50,
    ]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 150))), st.integers(20, 200))
def test_cutting_loses_no_passage(lengths, size):
    passages = [
        Tagged(Passage("", own, position=at), tuple(nouns("a" * n))) for at, (own, n) in enumerate(lengths)
    ]
    assert [own for block in cut(passages, size) for own in block] == passages
