import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.model import metrics

SCORES = np.array([[0.9, 0.1, 0.0], [0.8, 0.7, 0.0], [0.3, 0.6, 0.0], [0.2, 0.1, 0.5]], np.float32)
TRUTH = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]], bool)


def test_a_small_case():
    quality = metrics.measure(SCORES, metrics.best_columns(SCORES, 1), TRUTH)
    # Word 0 goes to photos 0 and 1, word 1 to photo 2. Word 2 is on no photo, so it is not measured.
    assert list(quality.words) == [0, 1]
    assert (quality.words[0].precision, quality.words[0].recall) == (0.5, 0.5)
    assert (quality.precision, quality.recall, quality.f1, quality.words_found) == (0.25, 0.25, 0.25, 1)
    assert quality.mean_average_precision == pytest.approx(((1 + 2 / 3) / 2 + 1) / 2)
    assert quality.precision_at[1] == 1
    assert quality.precision_at[3] == pytest.approx((2 / 3 + 1 / 3) / 2)
    assert quality.precision_at[5] == pytest.approx((2 / 5 + 1 / 5) / 2)


def test_f1_is_taken_of_the_means():
    truth = np.array([[1, 1], [1, 0]], bool)
    quality = metrics.measure(np.zeros((2, 2), np.float32), np.array([[1, 1], [0, 1]], bool), truth)
    assert [word.f1 for word in quality.words.values()] == pytest.approx([2 / 3, 2 / 3])
    assert quality.f1 == 0.75


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=12), st.randoms())
def test_the_order_of_tied_photos_does_not_matter(photos, random):
    def ranking_quality():
        scores, truth = (np.array(column) for column in zip(*photos, strict=True))
        return metrics.average_precision(scores, truth), metrics.precision_at(scores, truth, 3)

    before = ranking_quality()
    random.shuffle(photos)
    assert ranking_quality() == pytest.approx(before)


def test_calibration_error_weighs_each_bin_by_its_tags():
    scores = np.array([0.95, 0.95, 0.95, 0.25], np.float32)
    truth = np.array([1, 1, 0, 1], bool)
    assert metrics.calibration_error(scores, truth) == pytest.approx(0.75 * (0.95 - 2 / 3) + 0.25 * 0.75)


def test_reliability_counts_every_tag_once():
    found = metrics.reliability(SCORES, SCORES > 0.55, TRUTH)
    assert (found.tags_a_photo, found.precision, found.recall) == pytest.approx((1, 0.5, 2 / 3))


def test_a_query_needs_two_photos_with_all_its_words():
    truth = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0]], bool)
    assert metrics.queries(truth, 2).tolist() == [[0, 1]]
    assert metrics.queries(truth, 3).shape == (0, 3)
    scores = np.array([[0.5, 0.5, 0], [0.9, 0.1, 0], [0.9, 0.2, 0]])
    assert metrics.query_precision(scores, truth, 2, depth=2) == 0.5
