"""From a photo's probabilities (V,) to its tags."""

from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Bools, Floats, Ints
from dcmrm.model.hierarchy import FROM_CORPUS, TERM, Hierarchy, columns
from dcmrm.model.zero_shot import ZeroShot
from dcmrm.words import MATCH_FROM

TAG_FROM = 0.6
"""From this probability a word can be a tag. On everyday photos six in seven such tags are right."""
MAX_TAGS = 10
"""Beside the photo's own keywords."""
# A parent merely follows from a kind that has this share of its probability.
_FOLLOWS = 0.8
# `best` was tuned on held-out folds of Corel5k's training photos.
_DOUBT = 0.6
_SHORTLIST = 3
_HOPELESS = 1e-6
# Room for the words that give way.
_SPARE = 40
_MAX_LIKELY = 100


@dataclass(frozen=True, eq=False)
class Selection:
    """What each word is like across the collection."""

    frequency: Floats
    """The share of photos for which it is expected to be picked."""
    confidence: Floats
    """Its mean chance of that on those photos."""
    discounts: Floats
    """The odds that it is picked, as a share of the odds that it shows."""
    is_own: Bools
    """The words that the owner typed."""
    others_weight: float
    """What the remaining words count for in `best`: little, if the owner has a rich and thorough vocabulary."""

    def best(self, probabilities: Floats, count: int, hierarchy: Hierarchy) -> list[int]:
        """`count` words, best first. Words at zero are ruled out.

        Among the most probable words it takes those that would add most to their own precision and recall.
        A rare word gains much from one right tag and loses much from a wrong one, so it goes first when it
        is likely and last when it is not.
        """
        worth = picked(probabilities, self.discounts) * np.where(self.is_own, 1, self.others_weight)
        worth *= ~hierarchy.is_heading
        probable = _highest(worth, _SHORTLIST * count + _SPARE)
        implied = self._implied(probable, probabilities, hierarchy)
        rows = np.array(sorted(probable, key=implied.__contains__)[: _SHORTLIST * count], np.int64)
        gain = (worth[rows] - _DOUBT * self.confidence[rows]) / np.sqrt(self.frequency[rows])
        gain[probabilities[rows] == 1] = np.inf
        gain[worth[rows] < _HOPELESS] = np.finfo(np.float32).min
        gain[[row in implied for row in rows]] = -np.inf
        return _in_order(rows[np.argsort(-gain, kind="stable")[:count]].tolist(), probabilities, hierarchy)

    def deserved(
        self, probabilities: Floats, zero_shot: ZeroShot, hierarchy: Hierarchy
    ) -> tuple[list[int], dict[int, int]]:
        """The words that clear the threshold, best first, and for each that gave way, to which word."""
        room = MAX_TAGS + int((probabilities[self.is_own] == 1).sum())
        standing = hierarchy.standing
        passed = _highest(
            probabilities * ((probabilities >= TAG_FROM) & ~hierarchy.is_heading), room + _SPARE
        )
        displaced = self._implied(passed, probabilities, hierarchy)
        # A word that the owner uses never gives way, and goes first so that it stands in for one that is like it.
        rows = sorted(
            (row for row in passed if row not in displaced),
            key=lambda row: (not self.is_own[row], -standing[row]),
        )
        same_thing = zero_shot.constants.same_thing
        likeness, limits = zero_shot.likeness(rows), np.interp(probabilities[rows], (0, 1), same_thing)
        kept: list[int] = []
        for at, row in enumerate(rows):
            rivals = {
                rows[other]: likeness[at, other]
                for other in ([] if self.is_own[row] else kept)
                if likeness[at, other] > same_thing[0]
                and (likeness[at, other] > same_thing[1] or not hierarchy.in_line(row, rows[other]))
            }
            # A probable word may stand beside one that is much like it, as `bicycle` by `cycling`, but not two.
            families = sum(len(hierarchy.with_ancestors([rival]) & rivals.keys()) == 1 for rival in rivals)
            if families > 1 or max(rivals.values(), default=0) > limits[at]:
                displaced[row] = max(rivals, key=rivals.__getitem__)
            else:
                kept.append(at)
        # A corpus's words take only the places that are left.
        ordered = _in_order([rows[at] for at in kept], probabilities, hierarchy)
        placed = sorted(ordered, key=lambda row: standing[row] == FROM_CORPUS and not self.is_own[row])[:room]
        return _in_order(placed, probabilities, hierarchy), displaced

    def _implied(self, rows: list[int], probabilities: Floats, hierarchy: Hierarchy) -> dict[int, int]:
        """Parents that say nothing more than a kind of theirs, with that kind.

        That is a topmost word, as `animal` beside `dog`, or any word above one that the owner uses. In the owner's
        vocabulary it is any term above one that holds. No word gives way to one from a corpus.
        """
        implied: dict[int, int] = {}
        standing = hierarchy.standing
        for row in rows:
            for parent in columns(hierarchy.above, row).tolist() if hierarchy.depths[row] > 1 else ():
                if parent == row or (
                    standing[row] == FROM_CORPUS < standing[parent] and not self.is_own[row]
                ):
                    continue
                is_narrower_term = standing[row] >= TERM and probabilities[row] >= TAG_FROM
                if (is_narrower_term and not (self.is_own[parent] and probabilities[parent] == 1)) or (
                    not self.is_own[parent]
                    and (self.is_own[row] or hierarchy.depths[parent] == 1)
                    and probabilities[row] >= _FOLLOWS * probabilities[parent]
                ):
                    implied.setdefault(parent, row)
        return implied


def picked(probabilities: Floats, discounts: Floats) -> Floats:
    """The chance that a person would pick each word as one of a photo's few."""
    return np.asarray(probabilities * discounts / (probabilities * discounts + (1 - probabilities)))


def likely(probabilities: Floats) -> list[int]:
    """The words by which a search finds the photo, best first."""
    return _highest(probabilities * (probabilities >= MATCH_FROM), _MAX_LIKELY)


def _highest(values: Floats, count: int) -> list[int]:
    """The places of the highest values above zero. A tie goes to the earlier place."""
    cut = np.partition(values, -count)[-count] if count < len(values) else 0
    places: Ints = np.flatnonzero((values >= cut) & (values > 0))
    return list(places[np.argsort(-values[places], kind="stable")[:count]].tolist())


def _in_order(rows: list[int], probabilities: Floats, hierarchy: Hierarchy) -> list[int]:
    return sorted(rows, key=lambda row: (-probabilities[row], -hierarchy.depths[row], row))
