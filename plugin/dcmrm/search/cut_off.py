"""How well a photo has to fit before a search returns it."""

import numpy as np

from dcmrm.arrays import Floats

LIKELY = 0.1
_MAX_LIKELY = 60


def likely_rows(probabilities: Floats) -> list[int]:
    """The words (V,) by which a search finds one photo, best first."""
    rows = np.flatnonzero(probabilities >= LIKELY)
    return rows[np.argsort(-probabilities[rows], kind="stable")][:_MAX_LIKELY].tolist()  # type: ignore[no-any-return]


def passing(scores: Floats) -> int:
    """How many of the cosines, best first, are matches."""
    return int((scores >= 0.06).sum())
