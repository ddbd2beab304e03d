"""How well a photo has to fit before a search returns it.

There are two steps. The best photo has to pass a gate, or the thing counts as absent. The gate rises with the
number of photos, since the best of many chance fits does. Then the others only have to pass a lower floor.
"""

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.profile import SearchConstants

SHORT = 2
"""Up to this many words are looked for as a word is, and more as a sentence."""


def likely_gate(photos: int, fit: SearchConstants) -> float:
    """The probability that a word needs on some photo, if it is nowhere a tag or a keyword."""
    return _at(photos, fit.likely_gates, fit)


def passing(scores: Floats, words: int, photos: int, fit: SearchConstants) -> int:
    """How many of the best `scores` among `photos` are matches, for `Directions.of` a text of so many words."""
    if not len(scores):
        return 0
    best = float(scores[0])
    if words <= SHORT:
        # Two words say more than one, so that chance fits them less well. A short sentence is the other way round.
        gate = _at(photos, fit.word_gates, fit) - fit.pair_discount * (words > 1)
        floor = max(min(fit.word_floor, gate), fit.word_share * best)
    else:
        gate = _at(photos, fit.sentence_gates, fit) + fit.short_sentence_extra * (words < 5)
        floor = max(fit.sentence_floor, best - fit.sentence_gap)
    return int((scores >= floor).sum()) if best >= gate else 0


def _at(photos: int, gates: tuple[float, ...], fit: SearchConstants) -> float:
    return float(np.interp(np.log(max(photos, 1)), np.log(fit.gate_sizes), gates))
