"""From a photo's probabilities to its tags."""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools, Floats
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.spelling import Spelling

MAX_TAGS = 10
"""Beside the photo's own keywords."""
# Two words whose vectors are more alike than this say one thing. Chosen by reading the default lexicon's pairs.
_SAME_THING = 0.3
# `best` was tuned on held-out folds of Corel5k's training photos.
_DOUBT = 0.5
_SHORTLIST = 3


@dataclass(frozen=True, eq=False)
class Selection:
    """What each word is like across the collection."""

    thresholds: Floats
    frequency: Floats
    """The share of photos that are expected to show it."""
    confidence: Floats
    """Its mean probability on those photos."""
    is_taught: Bools

    def best(self, probabilities: Floats, count: int) -> list[int]:
        """`count` words for one photo (V,). Words at zero are ruled out.

        Among the most probable words it takes those that would add most to their own precision and recall.
        A rare word gains much from one right tag and loses much from a wrong one, so it goes first when it
        is likely and last when it is not.
        """
        rows = np.argsort(-probabilities, kind="stable")[: _SHORTLIST * count]
        rows = rows[probabilities[rows] > 0]
        gain = (probabilities[rows] - _DOUBT * self.confidence[rows]) / np.sqrt(self.frequency[rows])
        gain[probabilities[rows] == 1] = np.inf
        return [int(row) for row in rows[np.sort(np.argsort(-gain, kind="stable")[:count])]]

    def deserved(
        self, probabilities: Floats, spelling: Spelling, hierarchy: Hierarchy
    ) -> tuple[list[int], dict[int, int]]:
        """The words that clear their thresholds for one photo, and those that gave way to a near-synonym."""
        passed = np.flatnonzero(probabilities >= self.thresholds)
        rows = passed[np.argsort(-probabilities[passed], kind="stable")].tolist()
        room = MAX_TAGS + int((probabilities == 1).sum())
        likeness = spelling.likeness(rows := rows[: 5 * room])
        kept: dict[int, int] = {}
        displaced = {}
        for at, row in enumerate(rows):
            ancestors = hierarchy.with_ancestors([row])
            rivals = (
                other
                for other, place in kept.items()
                if likeness[at, place] > _SAME_THING
                and other not in ancestors
                and row not in hierarchy.with_ancestors([other])
            )
            if not self.is_taught[row] and (rival := next(rivals, None)) is not None:
                displaced[row] = rival
            elif len(kept) < room:
                kept[row] = at
        return list(kept), displaced
