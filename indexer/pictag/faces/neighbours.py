"""The nearest of many face vectors, in less than quadratic time."""

import math

import numpy as np
from scipy.sparse import csr_array

from dcmrm.arrays import Floats, Ints

# Up to this many pairs all are compared, which takes about a second.
_EXACT_PAIRS = 100_000_000
# The numbers that are compared at once, which bounds the memory.
_BLOCK = 4_000_000
_PROBES, _SAMPLE, _ROUNDS = 12, 30, 5


class Space:
    """Faces (n, d + 1) or means of them, whose last number is the doubt. All faces have one length.

    The distance of two means is the root of the mean squared distance between their faces, plus the mean doubt.
    """

    def __init__(self, faces: Floats) -> None:
        self.length_squared = float(np.square(faces[:1000, :-1]).sum(axis=1).mean()) if len(faces) else 1.0

    def distances(self, some: Floats, others: Floats) -> Floats:
        """(len(some), len(others))."""
        return self._of(some[:, :-1] @ others[:, :-1].T, some[:, -1:] + others[:, -1])

    def between(self, one: Floats, other: Floats) -> float:
        squared = 2 * (self.length_squared - float(one[:-1] @ other[:-1]))
        return math.sqrt(max(squared, 0)) + float(one[-1] + other[-1]) / 2

    def _of(self, products: Floats, doubts: Floats) -> Floats:
        return np.asarray(np.sqrt(np.maximum(2 * (self.length_squared - products), 0)) + doubts / 2)

    def nearest(self, queries: Floats, base: Floats, count: int) -> tuple[Ints, Floats]:
        """For each query `count` rows of `base` and their distances, nearest first. A lacking one is infinitely far.

        A large base is cut into √n cells by k-means, and a query is compared with those of the nearest cells.
        """
        rows, found = np.zeros((len(queries), count), np.int64), np.full((len(queries), count), np.inf, "f")
        for asking, members in self._cells(queries, base):
            candidates, step = base[members], max(1, _BLOCK // (len(members) + count))
            for start in range(0, len(asking), step):
                own = asking[start : start + step]
                distances = np.hstack([found[own], self.distances(queries[own], candidates)])
                best = np.argpartition(distances, count - 1, axis=1)[:, :count]
                kept = np.take_along_axis(rows[own], np.minimum(best, count - 1), 1)
                rows[own] = np.where(best < count, kept, members[np.maximum(best - count, 0)])
                found[own] = np.take_along_axis(distances, best, 1)
        order = np.argsort(found, axis=1, kind="stable")
        return np.take_along_axis(rows, order, 1), np.take_along_axis(found, order, 1)

    def _cells(self, queries: Floats, base: Floats) -> list[tuple[Ints, Ints]]:
        """The queries that look into each cell, and its members."""
        if len(queries) * len(base) <= _EXACT_PAIRS or (count := math.isqrt(len(base))) < 3 * _PROBES:
            return [(np.arange(len(queries)), np.arange(len(base)))] if len(base) else []
        random = np.random.default_rng(0)
        sample = base[random.choice(len(base), count * _SAMPLE, replace=False), :-1]
        middle = sample.mean(axis=0)
        sample = sample - middle
        directions = sample[:count]
        for _ in range(_ROUNDS):
            means, sizes = means_of(sample, _closest(sample, 0 * middle, directions, 1)[:, 0], count)
            directions = np.where(sizes[:, None] > 0, means, directions)
        homes = _closest(base[:, :-1], middle, directions, 1)
        probed = _closest(queries[:, :-1], middle, directions, _PROBES)
        cells = zip(_rows_by_cell(probed, count), _rows_by_cell(homes, count), strict=True)
        return [(asking, members) for asking, members in cells if len(members)]


def means_of(vectors: Floats, labels: Ints, count: int) -> tuple[Floats, Ints]:
    """The mean (count, d) of the vectors with each label, and their number."""
    sizes = np.bincount(labels, minlength=count)
    shares = (1 / sizes[labels]).astype(np.float32), (labels, np.arange(len(labels)))
    return csr_array(shares, (count, len(labels))) @ vectors, sizes


def _closest(vectors: Floats, middle: Floats, directions: Floats, count: int) -> Ints:
    """By the angle, seen from the middle. By distance, a few cells near the middle would take most faces."""
    away = -directions.T / (np.linalg.norm(directions, axis=1) + 1e-9)
    step = _BLOCK // len(directions)
    blocks = ((vectors[start : start + step] - middle) @ away for start in range(0, len(vectors), step))
    return np.vstack([np.argpartition(own, count, axis=1)[:, :count].copy() for own in blocks])


def _rows_by_cell(cells: Ints, count: int) -> list[Ints]:
    order = np.argsort(cells, axis=None, kind="stable")
    return np.split(order // cells.shape[1], np.cumsum(np.bincount(cells.ravel(), minlength=count))[:-1])
