"""Finding close pairs among many vectors with a forest of random projection trees, in n log n time."""

from collections.abc import Callable, Iterator

import numpy as np

from dcmrm.arrays import Floats, Ints

# Only the rows of a leaf are compared. The closer a pair, the fewer trees it takes to put it in one.
_LEAF_ROWS = 256
# Up to this many rows are one leaf.
_FEW_ROWS = 1_500
# The trees split along the directions in which the vectors differ most. The others hold most of a copy's noise.
_DIRECTIONS, _SAMPLE_ROWS = 48, 4_000
# In one leaf. Thousands of equal frames then give a connected graph, and not millions of pairs.
_MOST_NEIGHBOURS = 8
_BATCH_ROWS = 4_096


def leaves(vectors_at: Callable[[Ints], Floats], rows: Ints, trees: int) -> Iterator[Ints]:
    """Small sets of rows, such that two close vectors nearly always meet in one. The same on every run."""
    if len(rows) <= _FEW_ROWS:
        yield rows
        return
    chance = np.random.default_rng(0)
    sample = vectors_at(rows[:: len(rows) // _SAMPLE_ROWS + 1])
    sample = sample - sample.mean(axis=0)
    directions = np.linalg.eigh(sample.T @ sample)[1][:, -_DIRECTIONS:]
    batches = np.array_split(rows, len(rows) // _BATCH_ROWS + 1)
    points = np.concatenate([vectors_at(batch) @ directions for batch in batches])
    for _ in range(trees):
        pending = [np.arange(len(rows))]
        while pending:
            if len(node := pending.pop()) <= _LEAF_ROWS:
                yield np.sort(rows[node])
                continue
            one, other = points[chance.choice(node, 2, replace=False)]
            node = chance.permutation(node)
            order = np.argsort(points[node] @ (one - other), kind="stable")
            pending += np.array_split(node[order], 2)


def close_pairs(rows: Ints, closeness: Floats) -> Ints:
    """The pairs (m, 2) of these rows whose `closeness` (n, n) is above zero, at most a few for each. Overwrites it."""
    np.fill_diagonal(closeness, 0)
    wanted = np.flatnonzero((closeness > 0).any(axis=1))
    best = np.argsort(-closeness[wanted], axis=1)[:, :_MOST_NEIGHBOURS]
    is_close = np.take_along_axis(closeness[wanted], best, axis=1) > 0
    return np.column_stack([np.broadcast_to(rows[wanted, None], best.shape)[is_close], rows[best[is_close]]])
