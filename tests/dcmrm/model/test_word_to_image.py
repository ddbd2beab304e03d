import math

import numpy as np
import pytest
from scipy.sparse import csr_array

from dcmrm.arrays import unit
from dcmrm.model import word_to_image as wir


def test_eq_7_with_l1_distance():
    distance = wir.distances(np.array([[0.0, 0.0]]), np.array([[1.0, -1.0], [3.0, 1.0]]), "l1")
    found = wir.exemplar_similarity(wir.image_similarity(distance, 2), np.array([[0.75], [0.25]]))
    assert found[0, 0] == pytest.approx(0.75 * math.exp(-1) + 0.25 * math.exp(-2))


def test_cosine_distance_ignores_length():
    photos = unit(np.array([[3.0, 4.0], [10.0, 0.0]]))
    assert wir.distances(photos, photos, "cosine") == pytest.approx(np.array([[0, 0.4], [0.4, 0]]), abs=1e-6)


def test_fitted_alpha_solves_the_ridge_equations():
    # [[2, 0.5], [0.5, 2]] α = [1, 0]
    similarity = np.array([[1, 0.5], [0.5, 1]], np.float32)
    alpha, _ = wir.fit_alpha(similarity, np.array([[1], [0]], np.float32), np.ones(2, np.float32))
    assert alpha[:, 0] == pytest.approx([8 / 15, -2 / 15])


def test_an_exemplar_is_scored_as_if_it_had_been_left_out():
    random = np.random.default_rng(0)
    photos, targets, noise = random.random((7, 3)), random.random((7, 2)), random.uniform(0.1, 2, 7)
    similarity = wir.image_similarity(wir.distances(photos, photos, "l1"), 1)
    alpha, own = wir.fit_alpha(similarity.copy(), targets.astype("f"), noise.astype("f"))
    for out in range(7):
        rest = np.arange(7) != out
        refitted = np.linalg.solve(similarity[rest][:, rest] + np.diag(noise[rest]), targets[rest])
        expected = similarity[out, rest] @ refitted
        assert np.where(rest, similarity[out], own[out]) @ alpha == pytest.approx(expected, abs=1e-5)


def test_a_rare_or_repeated_word_weighs_more_but_never_one():
    rare, common, repeated = wir.term_weights(np.array([1, 1, 1000]), np.array([1, 9, 9]), 9)
    assert rare == pytest.approx(math.log(10) / (1 + math.log(10)))
    assert common == pytest.approx(math.log(2) / (1 + math.log(2)))
    assert rare < repeated < 1


def test_eq_8_sums_over_the_words_of_the_text():
    correlation = csr_array([[0, 0.5, 0.2], [0.5, 0, 0.1], [0.2, 0.1, 0]])
    found = wir.text_relatedness(csr_array([[0.6, 0.4, 0]]), correlation)
    assert found[0] == pytest.approx([0.8, 0.7, 0.16])


def test_eq_9_multiplies_the_odds():
    # Odds of 1/4, times (1 + 0.5/0.5)², are even.
    probabilities, relatedness = np.array([0.2, 0.2, 0, 1]), np.array([0.5, 0, 0.5, 0.5])
    assert wir.with_text(probabilities, relatedness, 2) == pytest.approx([0.5, 0.2, 0, 1])
    assert wir.with_text(probabilities, relatedness, 0) == pytest.approx(probabilities)
