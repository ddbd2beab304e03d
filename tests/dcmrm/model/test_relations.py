import math

import numpy as np
import pytest

from dcmrm.model.evidence import Counts, Photo, Statistics, count
from dcmrm.model.relations import NEIGHBOURS, Relations, spread, visual_correlations

COUNTS = Counts(1024, {0: 64, 1: 16, 2: 512}, {(1, 0): 8, (0, 2): 16})


def test_eq_6_passes_probability_to_related_words():
    transition = np.array([[0, 0.5, 0], [0.25, 0, 0], [0, 0, 0]])
    found = spread(np.array([[0.8, 0.2, 0.1]]), transition, 0.5)
    assert found[0] == pytest.approx([0.8 + 0.2 * 0.025, 0.2 + 0.8 * 0.2, 0.1])


def test_a_relation_carries_its_counts_and_a_chance_meeting_is_none():
    relations = Relations.of(Statistics(said=COUNTS), [], 3)
    (found,) = relations.of_word(0)
    assert (found.row, found.own_count, found.count, found.pair_count, found.ccs) == (1, 64, 16, 8, None)
    assert (found.ngd, found.scs, found.strength) == pytest.approx((0.5, 1 / math.e, 0.8 / math.e))
    assert relations.to_word(0) == [found]
    assert relations.transition[0, 1] == pytest.approx(0.8 / (math.e + 0.8))
    assert relations.of_word(2) == []


def test_keywords_count_for_more_than_outside_text():
    (both,) = Relations.of(Statistics(said=COUNTS, corpus=COUNTS), [], 3).of_word(0)
    (outside,) = Relations.of(Statistics(corpus=COUNTS), [], 3).of_word(0)
    assert (both.source, outside.source) == ("said", "corpus")
    assert outside.strength < both.strength


def test_only_what_people_said_passes_probability_on():
    guessed, outside = (Relations.of(Statistics(**{source: COUNTS}), [], 3) for source in ("seen", "corpus"))
    assert (guessed.transition.nnz, outside.transition.nnz) == (0, 0)
    assert (guessed.correlation.nnz, outside.correlation.nnz) == (2, 0)


def test_a_word_keeps_its_strongest_relations():
    counts = count([[0, other] for other in range(1, 31) for _ in range(other)] + [[]] * 5000)
    found = Relations.of(Statistics(said=counts), [], 31).of_word(0)
    assert [each.row for each in found] == list(range(30, 30 - NEIGHBOURS, -1))


def test_ccs_compares_the_photos_of_both_words_with_those_of_each():
    def photos(keywords, values):
        return [Photo("", np.array([value, 1000 * at]), keywords) for at, value in enumerate(values)]

    # The steadier feature has the variances 10/4 for both words, 60/6 for word 0 and 210/6 for word 1.
    examples = photos((0, 1), [-2, -1, 0, 1, 2]) + photos((0,), [-5, 5]) + photos((1, 2), [-10, 10])
    found = visual_correlations(examples, np.array([[0, 1], [1, 2]]), 3)
    assert found[0] == pytest.approx(math.exp(-0.25))
    assert math.isnan(found[1])
