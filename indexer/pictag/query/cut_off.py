"""How well a photo has to fit before a search returns it.

There are two steps. The best photo has to pass a gate, or the thing counts as absent. The gate rises with the
number of photos, since the best of many chance fits does. Then the others only have to pass a lower floor.

All figures are for SigLIP. They were chosen on Corel5k's training photos and on every other photo of the Flickr
sample, with other words than the benchmark's, so that about one absent word in twenty passes (docs/search.md).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from dcmrm.arrays import Floats

if TYPE_CHECKING:
    from dcmrm.model.selection import Selection

# The floor for a word of the lexicon, by F2: this probability, or this share of its usual one where it shows.
_LIKELY_FLOOR, _LIKELY_SHARE = 0.05, 0.4
_MAX_LIKELY = 50

# The gates at these numbers of photos. Beyond 4,500 they are extrapolated, and flattened to keep rare subjects.
_SIZES = np.log([5, 300, 4_500, 200_000])
_LIKELY_GATES = (0.07, 0.16, 0.27, 0.27)
_WORD_GATES = (0.105, 0.15, 0.175, 0.2)
_SENTENCE_GATES = (0.04, 0.04, 0.055, 0.065)
# Two words say more than one, so that chance fits them less well. A short sentence is the other way round.
_PAIR_DISCOUNT, _SHORT_SENTENCE_EXTRA = 0.035, 0.012
_WORD_FLOOR, _WORD_SHARE = 0.095, 0.5
_SENTENCE_FLOOR, _SENTENCE_GAP = 0.03, 0.07

SHORT = 2
"""Up to this many words are looked for as a word is, and more as a sentence."""


def likely_rows(probabilities: Floats, selection: Selection) -> list[int]:
    """The words (V,) by which a search may find one photo, best first."""
    floors = np.clip(_LIKELY_SHARE * selection.confidence, _LIKELY_FLOOR, selection.thresholds)
    rows = np.flatnonzero(probabilities >= floors)
    return [int(row) for row in rows[np.argsort(-probabilities[rows], kind="stable")][:_MAX_LIKELY]]


def likely_gate(photos: int) -> float:
    """The probability that a word needs on some photo, if it is nowhere a tag or a keyword."""
    return _at(photos, _LIKELY_GATES)


def passing(scores: Floats, words: int, photos: int) -> int:
    """How many of the best `scores` among `photos` are matches, for `Directions.of` a text of so many words."""
    if not len(scores):
        return 0
    best = float(scores[0])
    if words <= SHORT:
        gate = _at(photos, _WORD_GATES) - _PAIR_DISCOUNT * (words > 1)
        floor = max(min(_WORD_FLOOR, gate), _WORD_SHARE * best)
    else:
        gate = _at(photos, _SENTENCE_GATES) + _SHORT_SENTENCE_EXTRA * (words < 5)
        floor = max(_SENTENCE_FLOOR, best - _SENTENCE_GAP)
    return int((scores >= floor).sum()) if best >= gate else 0


def _at(photos: int, gates: tuple[float, ...]) -> float:
    return float(np.interp(np.log(max(photos, 1)), _SIZES, gates))
