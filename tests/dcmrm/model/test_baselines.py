import math

import numpy as np
import pytest

from dcmrm.model import baselines

KEYWORDS = np.array([[1, 1], [1, 0]], bool)


def test_crm_shares_a_photo_between_its_keywords():
    assert baselines.multinomial_words(KEYWORDS, 3) == pytest.approx(
        np.array([[3 / 5, 2 / 5], [3 / 4, 1 / 4]])
    )


def test_mbrm_does_not():
    assert baselines.bernoulli_words(KEYWORDS, 8) == pytest.approx(np.array([[1, 0.9], [1, 0.1]]))


def test_each_region_is_explained_by_all_regions_of_a_training_photo():
    test, train = np.array([[[0.0], [1.0]]]), np.array([[[0.0], [2.0]]])
    expected = math.log(1 + math.exp(-2)) + math.log(2 * math.exp(-0.5))
    assert baselines.region_likelihood(test, train, 2)[0, 0] == pytest.approx(expected)


def test_blobs_are_smoothed_by_the_whole_training_set():
    found = baselines.blob_likelihood(np.array([[2.0, 0]]), np.array([[1.0, 1], [0, 2]]), 0.5)
    assert np.exp(found[0]) == pytest.approx([(3 / 8) ** 2, (1 / 8) ** 2])


@pytest.mark.parametrize("name", baselines.BASELINES)
def test_each_baseline_tells_clusters_apart(name):
    random = np.random.default_rng(0)
    centres, kinds = random.normal(size=(3, 2, 8)), np.arange(66) % 3
    photos = (centres[kinds] + 0.1 * random.normal(size=(66, 2, 8))).astype(np.float32)
    scores = baselines.annotate(name, photos[:60], np.eye(3, dtype=bool)[kinds[:60]], photos[60:])
    assert scores.argmax(axis=1).tolist() == kinds[60:].tolist()


@pytest.mark.parametrize("name", baselines.BASELINES)
def test_one_training_photo_is_enough(name):
    photo = np.ones((1, 1, 4), np.float32)
    scores = baselines.annotate(name, photo, np.array([[False, True]]), photo)
    assert scores[0, 1] > scores[0, 0]
