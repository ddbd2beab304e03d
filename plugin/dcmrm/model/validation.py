"""Tries a model on the owner's own keywords, each photo held out of what judges it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools, Floats
from dcmrm.model.evidence import Photo
from dcmrm.model.exemplars import Exemplars, Readings
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.metrics import average_precision
from dcmrm.model.scoring import Scorer
from dcmrm.model.sparse import indicator
from dcmrm.model.spelling import Spelling
from dcmrm.model.teaching import BATCH, Lesson, batches, stack

# Bounds each table of photos by words to 48 MB.
_CELLS = 12_000_000
_TRIAL_PHOTOS = 1000
# A default gives way only to this many keywords, and to this gain in average precision.
_ENOUGH_KEYWORDS = 50
_CLEAR_GAIN = 0.002


@dataclass(frozen=True, eq=False)
class Sample:
    """The landmarks that people spoke of, then some other photos, with the costly part of their scores."""

    photos: list[Photo]
    spelled: Floats
    readings: Readings
    given: Bools
    """(n, T)."""
    judged: Bools
    """(n, T): the photo has keywords, and the word is one of them or is not in its caption either."""

    @classmethod
    def of(
        cls,
        lessons: Sequence[Lesson],
        background: Sequence[Photo],
        spelling: Spelling,
        hierarchy: Hierarchy,
        exemplars: Exemplars,
    ) -> "Sample":
        size, taught, landmarks = len(spelling.known), exemplars.rows, set(exemplars.ids.tolist())
        spoken = {lesson.photo.id for lesson in lessons}
        chosen = [lesson for lesson in lessons if lesson.photo.id in landmarks]
        chosen += [Lesson(photo, set(), set()) for photo in background if photo.id not in spoken]
        chosen = chosen[: _CELLS // max(size, 3 * len(taught), 1)]
        photos = [lesson.photo for lesson in chosen]

        spelled = np.empty((len(photos), size), np.float32)
        readings = np.empty((3, len(photos), len(taught)), np.float32)
        start = 0
        for batch in batches(photos, size):
            part, read = slice(start, start := start + len(batch)), exemplars.read(batch)
            spelled[part] = spelling.log_odds(stack(batch), hierarchy)
            readings[:, part] = read.distance, read.fitted, read.spared

        given, typed = (
            indicator(sets, size)[:, taught].toarray() > 0
            for sets in (
                [lesson.given for lesson in chosen],
                [hierarchy.with_ancestors(photo.keywords) for photo in photos],
            )
        )
        judged = typed.any(axis=1, keepdims=True) & (typed | ~given)
        return cls(photos, spelled, Readings(*readings), given, judged)

    def probabilities(self, scorer: Scorer, limit: int | None = None) -> Floats:
        """(n, V) for the first `limit` photos."""
        result, read = np.empty_like(self.spelled[:limit]), self.readings
        for start in range(0, len(result), BATCH):
            part = slice(start, min(start + BATCH, len(result)))
            readings = Readings(read.distance[part], read.fitted[part], read.spared[part])
            result[part] = scorer.steps(self.photos[part], self.spelled[part], readings).popitem()[1]
        return result

    def best(self, scorers: Sequence[Scorer]) -> Scorer:
        """The scorer that ranks the held-out keywords best, or the first where that is not clear."""
        judged = self.judged[:_TRIAL_PHOTOS]
        truth = self.given[:_TRIAL_PHOTOS][judged]
        if truth.sum() < _ENOUGH_KEYWORDS:
            return scorers[0]
        results = [
            average_precision(
                self.probabilities(scorer, _TRIAL_PHOTOS)[:, scorer.exemplars.rows][judged], truth
            )
            for scorer in scorers
        ]
        results[0] += _CLEAR_GAIN
        return scorers[int(np.argmax(results))]

    def average_precisions(self, probabilities: Floats) -> Floats:
        """For each taught word, from (n, T). NaN below two exemplars."""
        spoken = self.given.any(axis=1)
        # Where every photo with keywords has this one, the rest of the collection is all there is to beat.
        return np.array(
            [
                average_precision(scores[among], truth[among]) if truth.sum() > 1 else np.nan
                for scores, truth in zip(probabilities.T, self.given.T, strict=True)
                for among in [spoken if 2 * truth.sum() < spoken.sum() else slice(None)]
            ],
            np.float32,
        )
