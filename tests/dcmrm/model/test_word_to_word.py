import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.model.word_to_word import (
    combined_correlation,
    content_correlation,
    dynamic_partial_variance,
    normalized_google_distance,
    statistical_correlation,
)


def test_ngd_on_powers_of_two():
    # (6 - 3) / (10 - 4), in bits.
    assert normalized_google_distance(64, 16, 8, 1024) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("f_x", "f_y", "f_xy", "total", "expected"),
    [
        (5, 5, 5, 100, 0),  # always together
        (50, 20, 10, 100, 1),  # independent
        (5, 5, 0, 100, math.inf),  # never together
        (0, 5, 0, 100, math.inf),  # never used
        (100, 10, 10, 100, 1),  # one is on every photo
        (1, 1, 1, 1, 1),  # both are
        (0, 0, 0, 0, math.inf),  # an empty index
        (3, 3, 4, 100, 0),  # counted during a write
    ],
)
def test_ngd_where_the_paper_is_silent(f_x, f_y, f_xy, total, expected):
    assert normalized_google_distance(f_x, f_y, f_xy, total) == pytest.approx(expected)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=30))
def test_scs_is_symmetric_and_within_zero_and_one(photos):
    f_x, f_y = sum(x for x, _ in photos), sum(y for _, y in photos)
    f_xy = sum(x and y for x, y in photos)
    distance = normalized_google_distance(f_x, f_y, f_xy, len(photos))
    assert distance == normalized_google_distance(f_y, f_x, f_xy, len(photos))
    assert 0 <= statistical_correlation(distance, 2) <= 1


def test_scs_falls_exponentially():
    assert statistical_correlation([0, 0.5, math.inf], 2) == pytest.approx([1, 1 / math.e, 0])


def test_dpv_averages_the_steadiest_features():
    # The variances are 100, 1 and 4.
    photos = [[0, 1, 2], [10, 2, 4], [20, 3, 6]]
    assert dynamic_partial_variance(photos, 2) == pytest.approx(2.5)


@pytest.mark.parametrize("count", [0, 1])
def test_dpv_needs_two_photos(count):
    assert math.isnan(dynamic_partial_variance(np.ones((count, 3)), 2))


def test_ccs_compares_with_the_narrower_word():
    assert content_correlation(4, 2, 1, sigma=3) == pytest.approx(math.exp(-1.5))


@pytest.mark.parametrize("dpvs", [(0, 2, 0), (math.nan, 2, 1), (2, 2, math.nan)])
def test_ccs_is_unknown_without_variance(dpvs):
    assert math.isnan(content_correlation(*dpvs, sigma=1))


def test_the_combination_falls_back_on_scs():
    combined = combined_correlation(np.array([0.8, 0.8]), np.array([0.4, math.nan]), 0.25)
    assert combined == pytest.approx([0.5, 0.8])
