"""Choices and measures made on the owner's own keywords."""

from collections.abc import Sequence

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.exemplars import Readings
from dcmrm.model.metrics import average_precision
from dcmrm.model.sample import Sample
from dcmrm.model.scoring import Scorer
from dcmrm.model.teaching import BATCH

_TRIAL_PHOTOS = 1000
# A default gives way only to this many keywords, and to this gain in average precision.
_ENOUGH_KEYWORDS = 50
_CLEAR_GAIN = 0.002


def held_out_probabilities(sample: Sample, scorer: Scorer, limit: int | None = None) -> Floats:
    """(n, V) for the first `limit` photos."""
    result, read = np.empty_like(sample.spelled[:limit]), sample.readings
    for start in range(0, len(result), BATCH):
        part = slice(start, min(start + BATCH, len(result)))
        readings = Readings(read.distance[part], read.fitted[part], read.spared[part])
        result[part] = scorer.steps(sample.photos[part], sample.spelled[part], readings).popitem()[1]
    return result


def best_scorer(sample: Sample, scorers: Sequence[Scorer]) -> Scorer:
    """The scorer that ranks the held-out keywords best, or the first where that is not clear."""
    judged = sample.judged[:_TRIAL_PHOTOS]
    truth = sample.given[:_TRIAL_PHOTOS][judged]
    if truth.sum() < _ENOUGH_KEYWORDS:
        return scorers[0]
    results = [
        average_precision(
            held_out_probabilities(sample, scorer, _TRIAL_PHOTOS)[:, scorer.exemplars.rows][judged], truth
        )
        for scorer in scorers
    ]
    results[0] += _CLEAR_GAIN
    return scorers[int(np.argmax(results))]


def average_precisions(sample: Sample, probabilities: Floats) -> Floats:
    """For each taught word, from (n, T). NaN below two exemplars."""
    spoken = sample.given.any(axis=1)
    # Where every photo with keywords has this one, the rest of the collection is all there is to beat.
    return np.array(
        [
            average_precision(scores[among], truth[among]) if truth.sum() > 1 else np.nan
            for scores, truth in zip(probabilities.T, sample.given.T, strict=True)
            for among in [spoken if 2 * truth.sum() < spoken.sum() else slice(None)]
        ],
        np.float32,
    )
