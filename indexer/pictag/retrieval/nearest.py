"""The photos nearest to a vector: by the engine where it can, and else by an exact scan."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dcmrm.arrays import Floats, Ints
from dcmrm.engine.client import Json
from dcmrm.regions import Regions
from pictag.retrieval.view import View
from pictag.store.queries import WINDOW
from pictag.store.vector_cache import Vectors

_BLOCK_ROWS = 2_000


class Candidates(NamedTuple):
    """Photos by their whole vectors (n, d), best first."""

    ids: Sequence[str]
    scores: Floats
    vectors: Floats
    regions: Sequence[Regions]


class Nearest:
    """Scores are cosines, or 1 / (1 + distance) under the metric L1."""

    def __init__(self, view: View) -> None:
        self._view = view

    def to(self, vector: Floats, count: int | None, within: Json | None = None) -> Candidates:
        """The best `count` present photos, or all, among those that match `within`."""
        if self._view.dialect.nearest and count is not None and count <= WINDOW:
            found = self._view.queries.nearest(vector, count, within)
            vectors = np.array([own for own, _ in found.values()], np.float32).reshape(-1, len(vector))
            scores = self._scores(vectors, vector)
            order, ids = np.argsort(-scores, kind="stable"), list(found)
            regions = [found[ids[at]][1] for at in order]
            return Candidates([ids[at] for at in order], scores[order], vectors[order], regions)
        cached = self._view.vector_cache.current()
        scores = self._scores(cached.vectors, vector)
        rows = np.flatnonzero(cached.marks >= 0)
        count = len(rows) if count is None else count
        if within and len(rows) > count:
            rows = self._matching(cached, _best(scores, rows, len(rows)), count, within)
        rows = _best(scores, rows, count)
        ids = cached.ids[rows].astype(str).tolist()
        return Candidates(ids, scores[rows], cached.vectors[rows], [*map(cached.regions, rows.tolist())])

    def _scores(self, vectors: Floats, vector: Floats) -> Floats:
        if self._view.settings.metric == "cosine":
            return np.asarray(vectors @ (vector / np.linalg.norm(vector)).astype(np.float32))
        distances = np.empty(len(vectors), np.float32)
        for start in range(0, len(vectors), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            distances[block] = np.abs(vectors[block] - vector).sum(axis=1)
        return np.asarray(1 / (1 + distances), np.float32)

    def _matching(self, cached: Vectors, rows: Ints, count: int, within: Json) -> Ints:
        """At least the first `count` of the rows that match. A narrow filter is listed, and a wide one asked."""
        queries, matches = self._view.queries, self._view.photos.count(within)
        if matches**2 <= count * len(rows):
            found = queries.ids(within)
        else:
            found, step = [], min(WINDOW, 2 * count * len(rows) // matches + 1)
            for start in range(0, len(rows), step):
                found += queries.ids(within, cached.ids[rows[start : start + step]].astype(str).tolist())
                if len(found) >= count:
                    break
        return np.array(sorted(cached.rows[own] for own in found if own in cached.rows), np.int64)


def _best(scores: Floats, rows: Ints, count: int) -> Ints:
    if len(rows) > count:
        rows = np.sort(rows[np.argpartition(-scores[rows], count)[:count]])
    return rows[np.argsort(-scores[rows], kind="stable")]
