"""Which photos of a large collection a relearnt model may tag differently, from their vectors alone.

Scoring every photo costs a product with every landmark, which is much of a full retag. But a word's score moves
near the corrected photos, or among those that look like the word. So the photos are ranked by those likenesses,
each stretch of a ranking is probed, and only the stretches where a probe's score has moved are scored in full.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

from dcmrm.arrays import Bools, Floats, Ints
from dcmrm.model.evidence import Photo, batches
from dcmrm.model.selection import TAG_FROM
from dcmrm.model.tagger import Model
from dcmrm.regions import NO_REGIONS, Regions
from dcmrm.words import MATCH_FROM

# The head of a ranking is always scored. Each further stretch is half as long as all before it.
_HEAD, _PROBES = 400, 64
# How far a probability has to move for its stretch to be scored and its photo to be tagged again. Fitting α anew
# moves a common word by about half as much everywhere.
_MOVED = 0.015
_LINES = (MATCH_FROM, TAG_FROM)
_SEEDS, _BLOCK = 24, 10_000


@dataclass(frozen=True, eq=False)
class Vectors:
    """A whole collection. The arrays may lie on a disk."""

    ids: NDArray[np.bytes_]
    vectors: Floats
    regions: Callable[[int], Regions] = lambda _: NO_REGIONS
    """Those of the photo at a place."""

    def photos(self, places: Ints) -> list[Photo]:
        ids, vectors = self.ids[places].astype(str).tolist(), np.asarray(self.vectors[places])
        return [
            Photo(id, vector, regions=self.regions(place))
            for id, vector, place in zip(ids, vectors, places.tolist(), strict=True)
        ]


def rankings(model: Model, rows: Ints, collection: Vectors, photos: Sequence[Photo] = ()) -> list[Ints]:
    """The collection, best first, by its likeness to the words' vectors, to their exemplars, and to `photos`."""
    zero_shot, exemplars = model.scorer.zero_shot, model.scorer.exemplars
    own = np.unique(exemplars.given[np.isin(exemplars.rows, rows)].indices)
    groups = [
        zero_shot.directions[rows[zero_shot.known[rows]]],
        exemplars.vectors[own],
        [one.vector for one in photos],
    ]
    seeds = [np.array(group[:: len(group) // _SEEDS + 1], np.float32) for group in groups if len(group)]
    if not seeds:
        return []
    starts, together, parts = np.cumsum([0, *map(len, seeds[:-1])]), np.concatenate(seeds), []
    for start in range(0, len(collection.ids), _BLOCK):
        block = collection.vectors[start : start + _BLOCK]
        apart = cdist(block, together, "cityblock") if exemplars.metric == "l1" else -(block @ together.T)
        parts.append(np.minimum.reduceat(apart, starts, axis=1))
    return list(np.argsort(np.concatenate(parts), axis=0).T)


def affected(
    old: Model,
    new: Model,
    moved: Ints,
    touched: Bools,
    floor: float,
    photos: Sequence[Photo],
    collection: Vectors,
    *,
    same_words: bool = False,
) -> list[str]:
    """The ids of the photos on which a touched word has moved, above the floor. See `relearn` for the rest.

    With `same_words` in both models, the costly log-odds of the word vectors are worked out once.
    """
    rows, earlier = np.flatnonzero(touched), np.full(len(touched), -1)
    if not len(rows):
        return []
    earlier[moved[moved >= 0]] = np.flatnonzero(moved >= 0)
    existed = earlier[rows] >= 0
    before, after = _by_picture(old, earlier[rows][existed]), _by_picture(new, rows)
    is_scored, crossed, has_moved = np.zeros((3, len(collection.ids)), bool)

    def moves(places: Ints) -> bool:
        rest = places[~is_scored[places]]
        for batch in batches(collection.photos(rest), len(touched)):
            log_odds = new.scorer.zero_shot.log_odds(batch, new.scorer.hierarchy)
            now, (at, rest) = after(batch, log_odds), np.split(rest, [len(batch)])
            then = np.zeros_like(now)
            if existed.any():
                if not same_words:
                    log_odds = old.scorer.zero_shot.log_odds(batch, old.scorer.hierarchy)
                then[:, existed] = before(batch, log_odds)
            # Text and related words can raise a word, so half the floor counts.
            counts = np.maximum(now, then) >= floor / 2
            has_moved[at] = (counts & (np.abs(now - then) > _MOVED)).any(axis=1)
            crossed[at] = (np.digitize(now, _LINES) != np.digitize(then, _LINES)).any(axis=1)
        is_scored[places] = True
        return bool(has_moved[places].any())

    for ranking in rankings(new, rows, collection, photos):
        start = 0
        while len(stretch := ranking[start : start + max(_HEAD, start // 2)]):
            if not start or moves(stretch[:: len(stretch) // _PROBES + 1]):
                moves(stretch)
            start += len(stretch)
    return list(collection.ids[has_moved | crossed].astype(str).tolist())


def _by_picture(model: Model, rows: Ints) -> Callable[[Sequence[Photo], Floats], Floats]:
    """Gives some words' probabilities (n, k) from all words' log-odds (n, V), exemplars and rejections."""
    scorer = model.scorer
    words = np.isin(scorer.exemplars.rows, rows)
    if scorer.calibration.is_name[words].any():
        words |= scorer.calibration.is_name
    exemplars, calibration = scorer.exemplars.quick(words), scorer.calibration.only(words)

    def score(photos: Sequence[Photo], log_odds: Floats) -> Floats:
        result: Floats = expit(log_odds)
        if words.any():
            readings = exemplars.read(photos)
            result[:, exemplars.rows] = (
                calibration.probabilities(log_odds[:, exemplars.rows], readings) * readings.spared
            )
        return result[:, rows]

    return score
