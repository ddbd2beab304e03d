"""The relevance models that the paper compares with (Eq. 2): CMRM, CRM and MBRM.

Photos are (n, regions, features) and keywords (n, V). Each model returns P(w|I) as (test photos, V).
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.special import logsumexp, softmax

from dcmrm.arrays import Bools, Doubles, Floats
from dcmrm.model.metrics import best_columns, measure

BASELINES = ("CMRM", "CRM", "MBRM")
BLOBS = 500
"""As in CMRM's own experiments."""
# Bounds a batch's table of distances between regions to 64 MB.
_CELLS = 16_000_000
_VALIDATION_PHOTOS = 500
_BANDWIDTHS = (0.02, 0.04, 0.08, 0.16, 0.32)
_BLOB_SMOOTHING = (0.1, 0.5, 0.9)


def multinomial_words(keywords: Bools, smoothing: float) -> Doubles:
    """CRM's P(w|J): a photo's keywords share its probability, with `smoothing` words drawn from all photos."""
    overall = keywords.sum(axis=0) / keywords.sum()
    return np.asarray((keywords + smoothing * overall) / (keywords.sum(axis=1, keepdims=True) + smoothing))


def bernoulli_words(keywords: Bools, weight: float) -> Doubles:
    """MBRM's P(w|J): each word is present or not, whatever the photo's other keywords."""
    return np.asarray((weight * keywords + keywords.sum(axis=0)) / (weight + len(keywords)))


def region_likelihood(test: Floats, train: Floats, bandwidth: float) -> Doubles:
    """log P(I|J) of CRM and MBRM (test, train), up to a constant: a Gaussian kernel on each region of J."""
    own, other = test.reshape(-1, test.shape[2]), train.reshape(-1, train.shape[2])
    squares = (own**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * own @ other.T
    kernels = (-squares / bandwidth).reshape(len(test), test.shape[1], len(train), train.shape[1])
    return np.asarray(logsumexp(kernels, axis=3).sum(axis=1), np.float64)


def blob_likelihood(test: Doubles, train: Doubles, smoothing: float) -> Doubles:
    """log P(I|J) of CMRM (test, train), from each photo's count of each blob."""
    overall = (train.sum(axis=0) + 1e-9) / train.sum()
    given = (1 - smoothing) * train / train.sum(axis=1, keepdims=True) + smoothing * overall
    return np.asarray(test @ np.log(given).T)


def annotate(name: str, train: Floats, keywords: Bools, test: Floats) -> Floats:
    """One of `BASELINES`, its parameters chosen on a tenth of the training photos that is held out."""
    held = np.zeros(len(train), bool)
    held[:: max(10, len(train) // _VALIDATION_PHOTOS)] = True
    if not keywords[~held].any():
        held[:] = False

    likelihood, widths = _likelihood(name, train[~held])
    choices = _word_models(name, keywords[~held])
    results = {}
    for width in widths if held.any() else ():
        for choice, scores in enumerate(_expect(likelihood, width, train[held], len(train), choices)):
            results[width, choice] = measure(scores, best_columns(scores, 5), keywords[held]).f1
    width, choice = max(results, key=results.__getitem__, default=(widths[0], 0))

    likelihood, _ = _likelihood(name, train)
    return _expect(likelihood, width, test, len(train), [_word_models(name, keywords)[choice]])[0]


def _word_models(name: str, keywords: Bools) -> list[Floats]:
    if name == "MBRM":
        models = [bernoulli_words(keywords, ratio * len(keywords)) for ratio in (10, 100)]
    else:
        models = [multinomial_words(keywords, smoothing) for smoothing in (0.5, 0.05)]
    return [model.astype(np.float32) for model in models]


def _likelihood(name: str, train: Floats) -> tuple[Callable[[Floats, float], Doubles], tuple[float, ...]]:
    """log P(I|J) as a function of test photos and one parameter, and the values of it to try."""
    regions = train.reshape(-1, train.shape[2])
    if name != "CMRM":
        spread = float(regions.var(axis=0).sum()) or 1.0
        return lambda test, width: region_likelihood(test, train, width * spread), _BANDWIDTHS

    with warnings.catch_warnings(action="ignore"):  # An empty blob does no harm.
        blobs, _ = kmeans2(regions, min(BLOBS, len(regions) // 5 + 1), minit="points", seed=0)

    def count(photos: Floats) -> Doubles:
        nearest = vq(photos.reshape(-1, photos.shape[2]), blobs)[0].reshape(len(photos), -1)
        return np.array([np.bincount(row, minlength=len(blobs)) for row in nearest], float)

    counts = count(train)
    return lambda test, smoothing: blob_likelihood(count(test), counts, smoothing), _BLOB_SMOOTHING


def _expect(
    likelihood: Callable[[Floats, float], Doubles],
    width: float,
    test: Floats,
    size: int,
    models: list[Floats],
) -> list[Floats]:
    """Eq. 2 for each model of the words, with a uniform P(J), divided by P(I)."""
    step = max(1, _CELLS // (size * test.shape[1] ** 2))
    parts: list[list[Floats]] = [[] for _ in models]
    for start in range(0, len(test), step):
        posterior = softmax(likelihood(test[start : start + step], width), axis=1).astype(np.float32)
        # Subnormal numbers would make the product a hundred times slower.
        posterior[posterior < 1e-20] = 0
        for part, model in zip(parts, models, strict=True):
            part.append(posterior @ model)
    return [np.concatenate(part) for part in parts]
