"""From evidence to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.calibration import Calibration
from dcmrm.model.evidence import Photo, Settings, Statistics, Vocabulary
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.relations import Relations
from dcmrm.model.sample import Sample
from dcmrm.model.scoring import Scorer
from dcmrm.model.selection import Selection
from dcmrm.model.tagger import Model
from dcmrm.model.teaching import lessons_from, teach
from dcmrm.model.validation import average_precisions, best_scorer, held_out_probabilities
from dcmrm.model.zero_shot import spelling_of

BACKGROUND_SIZE = 2000

# The first is the default. True captions would bear an η2 of 4; at 2, a word in a file name gains ninefold at most.
_TEXT_WEIGHTS = (2.0, 0.0, 1.0, 3.0)
_RELATION_WEIGHTS = (0.1, 0.0, 0.3, 1.0)
# People leave many true words unsaid, so a word that one in four would type is nearly always true. Where the
# owner is known to type a word whenever it applies, the threshold is even odds.
_THRESHOLD, _COMPLETE_THRESHOLD = 0.25, 0.5
_RICH_VOCABULARY = 20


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
    spelling, hierarchy = spelling_of(vocabulary), Hierarchy.of(vocabulary.words)
    lessons = lessons_from(examples, spelling, hierarchy)
    exemplars = teach(lessons, background, vocabulary.metric, size, settings)
    sample = Sample.of(lessons, background[:BACKGROUND_SIZE], spelling, hierarchy, exemplars)

    taught = exemplars.rows
    is_name = np.array([vocabulary.words[row].is_name for row in taught], bool)
    calibration = Calibration.fit(exemplars, sample, spelling.known[taught], is_name)
    text_counts = np.zeros(size, np.float32)
    text_counts[list(statistics.text.single)] = list(statistics.text.single.values())
    scorer = Scorer(
        spelling,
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
