"""The word-to-word relation: Eq. 10 to 14."""

import numpy as np
from numpy.typing import ArrayLike

from dcmrm.arrays import Doubles


def normalized_google_distance(f_x: ArrayLike, f_y: ArrayLike, f_xy: ArrayLike, total: ArrayLike) -> Doubles:
    """NGD (Eq. 10), element by element.

    Words that never meet are infinitely far apart. Two words that are on every photo tell nothing of each
    other: they get 1, as independent words do.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        larger, smaller = np.log(np.maximum(f_x, f_y)), np.log(np.minimum(f_x, f_y))
        room = np.log(total) - smaller
        distance = np.where(room > 0, (larger - np.log(f_xy)) / room, 1.0)
    # Counts taken while photos were being written can disagree with each other.
    return np.where(np.minimum(np.minimum(f_x, f_y), f_xy) > 0, np.maximum(distance, 0.0), np.inf)


def statistical_correlation(ngd: ArrayLike, gamma: float) -> Doubles:
    """K_SCS (Eq. 11), element by element."""
    return np.exp(-gamma * np.asarray(ngd, np.float64))


def dynamic_partial_variance(vectors: ArrayLike, aspects: int) -> float:
    """DPV (Eq. 12): the mean of the `aspects` smallest variances of a set (n, d). NaN below two photos."""
    photos = np.asarray(vectors, np.float64)
    if len(photos) < 2:
        return np.nan
    return float(np.sort(photos.var(axis=0, ddof=1))[:aspects].mean())


def content_correlation(dpv_x: ArrayLike, dpv_y: ArrayLike, dpv_xy: ArrayLike, sigma: float) -> Doubles:
    """K_CCS (Eq. 13), element by element. NaN where a DPV is unknown, or one word's photos do not vary."""
    narrower = np.minimum(dpv_x, dpv_y)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(narrower > 0, np.exp(-sigma * np.asarray(dpv_xy) / narrower), np.nan)


def combined_correlation(scs: Doubles, ccs: Doubles, epsilon: float) -> Doubles:
    """S_WWR (Eq. 14), element by element. SCS stands alone where CCS is unknown."""
    return np.where(np.isnan(ccs), scs, epsilon * scs + (1 - epsilon) * ccs)
