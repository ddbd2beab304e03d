"""From a photo's probabilities to its tags."""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools, Floats
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.spelling import Spelling

MAX_TAGS = 10
"""Beside the photo's own keywords."""
# The likeness from which two words say one thing, for an improbable and for a certain word. Chosen by reading
# the default lexicon's pairs: man and woman have 0.33, beach and sea 0.48, sunrise and sunset 0.79.
_SAME_THING = (0.4, 0.75)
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
    is_own: Bools
    """The words that the owner typed."""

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
        limits = np.interp(probabilities[rows], (0, 1), _SAME_THING)
        # A word that the owner uses never gives way, and goes first so that `Dogs` stands in for `dog`.
        kept: list[int] = []
        displaced = {}
        for at in np.argsort(~self.is_own[rows], kind="stable"):
            row = rows[at]
            rivals = [
                rows[other]
                for other in kept
                if likeness[at, other]
                > (_SAME_THING[1] if hierarchy.in_line(row, rows[other]) else limits[at])
            ]
            if rivals and not self.is_own[row]:
                displaced[row] = rivals[0]
            else:
                kept.append(at)
        return [rows[at] for at in sorted(kept)[:room]], displaced
