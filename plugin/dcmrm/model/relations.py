"""Each word's closest words, from the collection's counts (Eq. 10 to 14), and their use in Eq. 6."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.sparse import csr_array

from dcmrm.arrays import Bools, Doubles, Floats, Ints
from dcmrm.model.evidence import Counts, Photo, Statistics, count_said
from dcmrm.model.hierarchy import columns, indicator
from dcmrm.model.word_to_word import (
    combined_correlation,
    content_correlation,
    dynamic_partial_variance,
    normalized_google_distance,
    statistical_correlation,
)

GAMMA = 2.0
SIGMA = 1.0
EPSILON = 0.5
RESULTS = 20
"""M, the photos that stand for a query in Eq. 13."""
NEIGHBOURS = 20
# People's own words are trusted most; outside text says least about these photos.
SOURCES = {"said": 1.0, "seen": 0.5, "corpus": 0.3}
_SAID, _CORPUS = 0, 2
# A pair that met this many times is half believed.
_HALF_SUPPORT = 2
# With fewer photos the smallest variances are those of chance.
_CCS_PHOTOS = 5


@dataclass(frozen=True)
class Relation:
    """How another word relates to the one asked about."""

    row: int
    strength: float
    """S_WWR of Eq. 14, lowered where the pair met seldom or the source is a weak one."""
    source: str
    """Whose counts follow: `said`, `seen` or `corpus`."""
    total: int
    own_count: int
    count: int
    pair_count: int
    ngd: float
    scs: float
    ccs: float | None
    """None where too few photos carry both words."""


@dataclass(frozen=True, eq=False)
class Relations:
    """A table of pairs, by word and then strongest first."""

    size: int
    pairs: Ints
    """(p, 7): the word, the other word, the source's place in `SOURCES`, G, f(x), f(y) and f(x, y)."""
    ccs: Floats
    strength: Floats
    described: int
    """G of `said`, which also counts the photos that have only words that the model is not told of."""

    @classmethod
    def of(cls, statistics: Statistics, examples: Sequence[Photo], size: int) -> "Relations":
        """Each pair is judged by the first source that has it."""
        pairs = np.concatenate(
            [_table(getattr(statistics, name), source, size) for source, name in enumerate(SOURCES)]
        )
        return cls._strongest(pairs, np.full(len(pairs), np.inf), examples, size, statistics.said.total)

    def renewed(self, moved: Ints, touched: Bools, examples: Sequence[Photo]) -> "Relations":
        """With what is said of the `touched` words (V,) counted again. `moved` has each word's new row, or -1."""
        old = np.column_stack([moved[self.pairs[:, :2]], self.pairs[:, 2:]])
        stays = (old[:, :2] >= 0).all(axis=1) & ~(touched[old[:, :2]].any(axis=1) & (old[:, 2] == 0))
        said = count_said(examples)
        said = replace(said, total=max(said.total, self.described))
        new = _table(said, 0, len(touched))
        new = new[touched[new[:, :2]].any(axis=1)]
        ccs = np.concatenate([self.ccs[stays], np.full(len(new), np.inf)])
        return self._strongest(np.concatenate([old[stays], new]), ccs, examples, len(touched), self.described)

    @classmethod
    def _strongest(
        cls, pairs: Ints, ccs: Doubles, examples: Sequence[Photo], size: int, described: int
    ) -> "Relations":
        """`ccs` is infinite where it has yet to be worked out."""
        belief = np.array([*SOURCES.values()])[pairs[:, 2]] * pairs[:, 6] / (pairs[:, 6] + _HALF_SUPPORT)
        scs = statistical_correlation(_ngd(pairs), GAMMA)
        # A corpus's pairs have places of their own, so that they push out none that bears on a score.
        groups = 2 * pairs[:, 0] + (pairs[:, 2] == _CORPUS)
        order = np.lexsort((pairs[:, 1], -belief * scs, pairs[:, 2] != _SAID, groups))
        order = order[np.sort(np.unique(pairs[order, 0] * size + pairs[order, 1], return_index=True)[1])]
        words = groups[order]
        order = order[np.arange(len(order)) - np.searchsorted(words, words) < NEIGHBOURS]

        pairs, ccs = pairs[order], ccs[order]
        ccs[np.isinf(ccs)] = visual_correlations(examples, pairs[np.isinf(ccs), :2], size)
        strength = belief[order] * combined_correlation(scs[order], ccs, EPSILON)
        order = np.lexsort((-strength, pairs[:, 0]))
        return cls(
            size, pairs[order], ccs[order].astype(np.float32), strength[order].astype(np.float32), described
        )

    @cached_property
    def correlation(self) -> csr_array:
        """S_WWR (V, V) in the collection itself, without its diagonal of ones."""
        return self._table(self.pairs[:, 2] != _CORPUS)

    @cached_property
    def transition(self) -> csr_array:
        """P(w|v) of Eq. 4 with v as the row: a word's correlations as shares of their sum, its own included.

        Only what people said counts. Pairs from the encoder's guesses or from a corpus made no tag better.
        """
        said = self._table(self.pairs[:, 2] == _SAID)
        return csr_array(said / (1 + said.sum(axis=1))[:, None])

    def _table(self, kept: Bools) -> csr_array:
        pairs = self.pairs[kept]
        return csr_array((self.strength[kept], (pairs[:, 0], pairs[:, 1])), shape=(self.size, self.size))

    def of_word(self, row: int) -> list[Relation]:
        return [self._relation(at, 0) for at in np.flatnonzero(self.pairs[:, 0] == row)]

    def to_word(self, row: int) -> list[Relation]:
        """The words that count this one among their closest."""
        return [self._relation(at, 1) for at in np.flatnonzero(self.pairs[:, 1] == row)]

    def _relation(self, at: np.integer, side: int) -> Relation:
        pair, ccs = self.pairs[at].tolist(), float(self.ccs[at])
        ngd = float(_ngd(self.pairs[at : at + 1])[0])
        return Relation(
            row=pair[1 - side],
            strength=float(self.strength[at]),
            source=[*SOURCES][pair[2]],
            total=pair[3],
            own_count=pair[4 + side],
            count=pair[5 - side],
            pair_count=pair[6],
            ngd=ngd,
            scs=float(statistical_correlation(ngd, GAMMA)),
            ccs=None if np.isnan(ccs) else ccs,
        )


def spread(relevance: Floats, transition: csr_array | Doubles, weight: float) -> Floats:
    """Eq. 6 as (n, V). `relevance` is P(I|v)·P(v); what other words pass on fills part of the room below 1."""
    passed = np.minimum(weight * (relevance @ transition), 1)
    return np.asarray(relevance + (1 - relevance) * passed, np.float32)


def visual_correlations(examples: Sequence[Photo], pairs: Ints, size: int) -> Doubles:
    """K_CCS for pairs of words (p, 2), from the first photos that carry one word, the other, and both."""
    said = [{*photo.keywords, *photo.captioned} - {*photo.rejections} for photo in examples]
    photos_of = csr_array(indicator(said, size).T)
    enough = np.diff(photos_of.indptr) >= _CCS_PHOTOS

    @cache
    def dpv(x: int, y: int) -> float:
        found = np.intersect1d(columns(photos_of, x), columns(photos_of, y), assume_unique=True)[:RESULTS]
        if len(found) < _CCS_PHOTOS:
            return np.nan
        vectors = np.array([examples[at].vector for at in found])
        return dynamic_partial_variance(vectors, max(1, vectors.shape[1] // 2))

    dpvs = np.full((len(pairs), 3), np.nan)
    for at in np.flatnonzero(enough[pairs].all(axis=1)):
        x, y = sorted(pairs[at].tolist())
        dpvs[at] = dpv(x, x), dpv(y, y), dpv(x, y)
    return content_correlation(dpvs[:, 0], dpvs[:, 1], dpvs[:, 2], SIGMA)


def _table(counts: Counts, source: int, size: int) -> Ints:
    """The rows of `Relations.pairs` for one source, each pair both ways, less those that meet only by chance."""
    single = np.zeros(size, np.int64)
    single[list(counts.single)] = list(counts.single.values())
    words = np.array(list(counts.pairs), np.int64).reshape(-1, 2)
    words, both = np.concatenate([words, words[:, ::-1]]), np.tile(list(counts.pairs.values()), 2)
    constants = np.tile([source, counts.total], (len(words), 1))
    table = np.column_stack([words, constants, single[words], both]).astype(np.int64)
    return np.asarray(table[(words[:, 0] != words[:, 1]) & (_ngd(table) < 1)])


def _ngd(pairs: Ints) -> Doubles:
    return normalized_google_distance(pairs[:, 4], pairs[:, 5], pairs[:, 6], pairs[:, 3])
