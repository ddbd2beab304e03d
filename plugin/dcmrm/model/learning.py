"""From evidence to a model, with the choices that are made on the owner's own keywords."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.calibration import Calibration
from dcmrm.model.evidence import Photo, Settings, Statistics, Vocabulary
from dcmrm.model.exemplars import Readings
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.metrics import average_precision
from dcmrm.model.relations import Relations
from dcmrm.model.sample import Sample
from dcmrm.model.scoring import Scorer
from dcmrm.model.selection import Selection
from dcmrm.model.tagger import Model
from dcmrm.model.teaching import BATCH, lessons_from, teach
from dcmrm.model.zero_shot import zero_shot_of

BACKGROUND_SIZE = 2000

# The first is the default. True captions would bear an η2 of 4; at 2, a word in a file name gains ninefold at most.
_TEXT_WEIGHTS = (2.0, 0.0, 1.0, 3.0)
_RELATION_WEIGHTS = (0.1, 0.0, 0.3, 1.0)
# People leave many true words unsaid, so a word that one in four would type is nearly always true. Where the
# owner is known to type a word whenever it applies, the threshold is even odds.
_THRESHOLD, _COMPLETE_THRESHOLD = 0.25, 0.5
_RICH_VOCABULARY = 20
_TRIAL_PHOTOS = 1000
# A default gives way only to this many keywords, and to this gain in average precision.
_ENOUGH_KEYWORDS = 50
_CLEAR_GAIN = 0.002


def learn(
    vocabulary: Vocabulary,
    examples: Sequence[Photo],
    background: Sequence[Photo],
    statistics: Statistics,
    settings: Settings | None = None,
) -> Model:
    """Learn from every photo that people spoke of and a sample of the whole collection.

    Where only some photos are used, they are the first by id, so ids should be hashes. Order does not matter.
    """
    settings, size = settings or Settings(), len(vocabulary.words)
    examples, background = (sorted(photos, key=lambda photo: photo.id) for photos in (examples, background))
    zero_shot, hierarchy = zero_shot_of(vocabulary), Hierarchy.of(vocabulary.words)
    lessons = lessons_from(examples, zero_shot, hierarchy)
    exemplars = teach(lessons, background, vocabulary.profile, size, settings)
    sample = Sample.of(lessons, background[:BACKGROUND_SIZE], zero_shot, hierarchy, exemplars)

    taught = exemplars.rows
    is_name = np.array([vocabulary.words[row].is_name for row in taught], bool)
    calibration = Calibration.fit(
        exemplars, sample, zero_shot.known[taught], is_name, vocabulary.profile.teaching
    )
    text_counts = np.zeros(size, np.float32)
    text_counts[list(statistics.text.single)] = list(statistics.text.single.values())
    scorer = Scorer(
        zero_shot,
        hierarchy,
        exemplars,
        calibration,
        Relations.of(statistics, examples, size),
        text_counts,
        statistics.text.total,
        _TEXT_WEIGHTS[0] if settings.text_weight is None else settings.text_weight,
        _RELATION_WEIGHTS[0] if settings.relation_weight is None else settings.relation_weight,
    )
    if settings.text_weight is None and any(photo.text for photo in examples):
        scorer = best_scorer(sample, [replace(scorer, text_weight=weight) for weight in _TEXT_WEIGHTS])
    if settings.relation_weight is None:
        scorer = best_scorer(
            sample, [replace(scorer, relation_weight=weight) for weight in _RELATION_WEIGHTS]
        )

    probabilities = held_out_probabilities(sample, scorer)
    return Model(
        scorer,
        _selection(scorer, probabilities, examples),
        average_precisions(sample, probabilities[:, taught]),
    )


def _selection(scorer: Scorer, probabilities: Floats, examples: Sequence[Photo]) -> Selection:
    exemplars, size = scorer.exemplars, probabilities.shape[1]
    is_own = np.isin(np.arange(size), [row for photo in examples for row in photo.keywords])
    thresholds = np.full(size, _THRESHOLD, np.float32)
    thresholds[exemplars.rows] += (_COMPLETE_THRESHOLD - _THRESHOLD) * scorer.calibration.completeness
    expected = probabilities.sum(axis=0) + 0.01
    confidence = (np.einsum("ij,ij->j", probabilities, probabilities)) / expected
    completeness = exemplars.counts @ scorer.calibration.completeness / max(exemplars.counts.sum(), 1)
    others_weight = float(1 - completeness * is_own.sum() / (is_own.sum() + _RICH_VOCABULARY))
    return Selection(thresholds, expected / (len(probabilities) + 1), confidence, is_own, others_weight)


def held_out_probabilities(sample: Sample, scorer: Scorer, limit: int | None = None) -> Floats:
    """(n, V) for the first `limit` photos."""
    result, read = np.empty_like(sample.zero_shot_odds[:limit]), sample.readings
    for start in range(0, len(result), BATCH):
        part = slice(start, min(start + BATCH, len(result)))
        readings = Readings(read.distance[part], read.fitted[part], read.spared[part])
        result[part] = scorer.steps(sample.photos[part], sample.zero_shot_odds[part], readings).popitem()[1]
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
