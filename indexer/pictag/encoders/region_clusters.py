"""A picture's regions, as clusters of the last layer's tokens. Clusters need no grid, so tokens may be merged."""

from functools import cache

import numpy as np

from dcmrm.arrays import Bools, Floats, Ints

# On COCO's training photos twelve found things as well as 36 overlapping windows, and 24 hardly better.
COUNT = 12
ROUNDS = 5
# The share of the picture within which a region's patches support each other.
NEARBY = 0.15
ONE_PART = 0.3


def cluster(tokens: Floats, owners: Ints) -> tuple[Floats, Floats]:
    """How many patches each region has in each token (k, n), and the regions' boxes (k, 4).

    `owners` is the token of each patch, row by row. This is spherical k-means from the farthest tokens, so the
    result is the same every time.
    """
    sizes, points = np.bincount(owners).astype(np.float32), _unit(tokens - tokens.mean(axis=0))
    seeds, nearest = [], points @ _unit(sizes @ points)
    for _ in range(COUNT):
        seeds.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, points @ points[seeds[-1]])
    centres = points[seeds]
    for _ in range(ROUNDS):
        chosen = (points @ centres.T).argmax(axis=1) == np.arange(COUNT)[:, None]
        # A cluster that has lost all its tokens stands for the whole picture.
        weights = (chosen | ~chosen.any(axis=1, keepdims=True)) * sizes
        centres = _unit(weights @ points)
    return weights, _boxes(weights[:, owners] > 0)


def _boxes(patches: Bools) -> Floats:
    """The rectangle with the centre and spread of each region's densest part.

    Some tokens far from a subject carry its meaning, and join its cluster. They must not pull the box away.
    """
    grid = round(patches.shape[1] ** 0.5)
    places, support, belonging = _patch_distances(grid)
    density = (patches * (patches @ support)) ** 4
    # Of two dense parts it takes the denser, and not the gap between them.
    density *= belonging[density.argmax(axis=1)]
    shares = density / density.sum(axis=1, keepdims=True)
    centres = shares @ places
    reach = np.sqrt(3 * np.maximum(shares @ places**2 - centres**2, 0) + (0.5 / grid) ** 2)
    first, last = np.clip(centres - reach, 0, 1), np.clip(centres + reach, 0, 1)
    return np.hstack([first, last - first], dtype=np.float32)


@cache
def _patch_distances(grid: int) -> tuple[Floats, Floats, Floats]:
    """Each patch's centre (p, 2), and how near each two are (p, p) on the scales of `NEARBY` and `ONE_PART`."""
    places = (np.indices((grid, grid))[::-1].reshape(2, -1).T + 0.5) / grid
    squares = np.square(places[:, None] - places).sum(axis=2)
    return places, np.exp(-squares / (2 * NEARBY**2)), np.exp(-squares / (2 * ONE_PART**2))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9))
