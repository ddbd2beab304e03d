"""Putting faces that look alike into clusters, with no names given."""

import numpy as np

from dcmrm.arrays import Bools, Floats, Ints
from pictag.faces.neighbours import Space, means_of

# Stricter than naming, since a cluster of two people is harder to mend than two clusters of one.
SAME = 0.95
_NEIGHBOURS = 6
# Two faces of one picture are two people, but for a mirror or a collage now and then.
_CLASHES = 0.1


def cluster(faces: Floats, pictures: Ints, earlier: Ints, first_number: int) -> Ints:
    """The number of each face's cluster, by average linkage. `pictures` numbers the picture that each is from.

    `earlier` has the numbers of the last time, and 0 for a new face. Those clusters only grow and join, and then
    the largest one's number stays. Only what has changed looks for neighbours.
    """
    numbers, is_new = earlier.copy(), earlier == 0
    numbers[is_new] = -1 - np.arange(is_new.sum())
    space, changed = Space(faces), numbers[is_new]
    while len(changed):
        distinct, labels = np.unique(numbers, return_inverse=True)
        clusters = _Clusters(faces, pictures, labels, distinct > 0, space)
        grown = clusters.join_neighbours(np.searchsorted(distinct, changed))
        roots = np.array([clusters.root(own) for own in range(len(distinct))])
        numbers, changed = distinct[roots[labels]], distinct[np.unique(roots[grown])]
    # The largest new clusters get the shortest numbers.
    _, labels, sizes = np.unique(-numbers[numbers < 0], return_inverse=True, return_counts=True)
    numbers[numbers < 0] = first_number + np.argsort(np.argsort(-sizes, kind="stable"))[labels]
    return numbers


class _Clusters:
    """A disjoint-set forest, whose roots have their faces' mean and pictures."""

    def __init__(self, faces: Floats, pictures: Ints, labels: Ints, is_old: Bools, space: Space) -> None:
        self._means, sizes = means_of(faces, labels, len(is_old))
        self._space, self._sizes, self._is_old = space, sizes.tolist(), is_old.tolist()
        self._parents = list(range(len(sizes)))
        self._pictures: list[set[int]] = [set() for _ in self._parents]
        for label, picture in zip(labels.tolist(), pictures.tolist(), strict=True):
            self._pictures[label].add(picture)

    def root(self, own: int) -> int:
        while self._parents[own] != own:
            self._parents[own] = self._parents[self._parents[own]]
            own = self._parents[own]
        return own

    def join_neighbours(self, changed: Ints) -> list[int]:
        """Returns those that have grown. The nearest pairs go first, and each is measured again as it stands."""
        rows, distances = self._space.nearest(self._means[changed], self._means, _NEIGHBOURS)
        asking, place = np.nonzero(distances < SAME)
        order = np.argsort(distances[asking, place], kind="stable")
        grown = []
        for pair in zip(changed[asking[order]].tolist(), rows[asking, place][order].tolist(), strict=True):
            small, large = sorted(map(self.root, pair), key=lambda own: (self._is_old[own], self._sizes[own]))
            if small != large and self._join(small, large):
                grown.append(large)
        return grown

    def _join(self, small: int, large: int) -> bool:
        means, sizes, pictures = self._means, self._sizes, self._pictures
        if self._space.between(means[small], means[large]) >= SAME:
            return False
        if len(pictures[small] & pictures[large]) > _CLASHES * min(sizes[small], sizes[large]):
            return False
        sizes[large] += sizes[small]
        means[large] += (means[small] - means[large]) * (sizes[small] / sizes[large])
        pictures[large] |= pictures[small]
        pictures[small], self._parents[small] = set(), large
        return True


def halves(faces: Floats) -> Ints:
    """The rows of the smaller of the two parts in which some faces differ most, by 2-means."""
    centred = faces[:, :-1] - faces[:, :-1].mean(axis=0)
    side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    for _ in range(10):
        if side.any() and not side.all():
            one, other = centred[side].mean(axis=0), centred[~side].mean(axis=0)
            side = (centred - (one + other) / 2) @ (one - other) > 0
    return np.flatnonzero(side if side.mean() <= 0.5 else ~side)
