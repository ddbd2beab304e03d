"""A learnt model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model import storage
from dcmrm.model.evidence import Photo
from dcmrm.model.explanation import Accuracy, Relation
from dcmrm.model.scoring import Scorer
from dcmrm.model.selection import Selection
from dcmrm.model.teaching import batches

# 0 and 1 are kept for what the owner said.
_LEAST, _MOST = 1e-30, 0.9999


@dataclass(frozen=True, eq=False)
class Model:
    """Scores every word of a vocabulary for any photo. A photo's result does not depend on its batch."""

    scorer: Scorer
    selection: Selection
    average_precision: Floats
    """Of each taught word on held-out keywords, or NaN."""

    @property
    def thresholds(self) -> Floats:
        """The probability (V,) from which each word is a tag."""
        return self.selection.thresholds

    @cached_property
    def accuracy(self) -> Mapping[int, Accuracy]:
        """For the words with at least two exemplars, one to hold out and one to find it by."""
        exemplars = self.scorer.exemplars
        return {
            int(row): Accuracy(int(count), float(precision))
            for row, count, precision in zip(
                exemplars.rows, exemplars.counts, self.average_precision, strict=True
            )
            if not np.isnan(precision)
        }

    def probabilities(self, photos: Sequence[Photo]) -> Floats:
        """(n, V). A photo's keywords and their ancestors get 1, and its rejections and their kinds 0."""
        size, hierarchy = len(self.thresholds), self.scorer.hierarchy
        parts = [self.scorer.score(batch).popitem()[1] for batch in batches(photos, size)]
        result: Floats = np.clip(np.concatenate([np.zeros((0, size), np.float32), *parts]), _LEAST, _MOST)
        for scores, photo in zip(result, photos, strict=True):
            if photo.keywords or photo.rejections:
                scores[list(hierarchy.with_ancestors({*photo.keywords} - {*photo.rejections}))] = 1
                scores[list(hierarchy.ruled_out(photo))] = 0
        return result

    def choose(self, probabilities: Floats, top: int | None = None) -> list[int]:
        """One photo's tags from its probabilities (V,), best first: `top` of them, or those it deserves."""
        if top:
            return self.selection.best(probabilities, top, self.scorer.hierarchy)
        return self.selection.deserved(probabilities, self.scorer.zero_shot, self.scorer.hierarchy)[0]

    def tag(self, photos: Sequence[Photo], top: int | None = None) -> list[list[tuple[int, float]]]:
        """Each photo's tags as (row, score), best first. A score is above zero, as ranking needs."""
        return [
            [(row, max(round(float(scores[row]), 4), 1e-4)) for row in self.choose(scores, top)]
            for batch in batches(photos, len(self.thresholds))
            for scores in self.probabilities(batch)
        ]

    def related(self, row: int, limit: int = 10) -> list[Relation]:
        """The words closest to this one, strongest first."""
        return self.scorer.relations.of_word(row)[:limit]

    def to_bytes(self) -> bytes:
        return storage.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        return storage.load(cls, data)
