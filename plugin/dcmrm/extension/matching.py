"""How well a candidate block matches the reference: the paper's distance, P, R and F.

A term is adequate when the reference has its lemma with the same part of speech or, failing that, its lemma.
The second test includes the first, so lemmas alone are compared.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from dcmrm.extension.terms import NOUNS, Term

# How many of a candidate's terms one term of the reference can make adequate. At 1, captions of the same
# source only reach F = 0.55; with no bound, `the` and `of` lift a novel to 0.50. This leaves the paper's
# 0.5 midway between them. Chosen on the first 250 kB of each English sample corpus.
REPEATS = 3


@dataclass(frozen=True)
class Match:
    m: int
    """The terms of the reference block."""
    n: int
    """The terms of the candidate block."""
    k: int
    """The candidate's adequate terms: at most m, and at most n."""

    @property
    def distance(self) -> int:
        """Eq. 1."""
        return self.m + self.n - 2 * self.k

    @property
    def precision(self) -> float:
        return self.k / self.n if self.n else 0.0

    @property
    def recall(self) -> float:
        return self.k / self.m if self.m else 0.0

    @property
    def f(self) -> float:
        """1 - distance / (m + n)."""
        return 2 * self.k / (self.m + self.n) if self.k else 0.0


class TextMatcher:
    """Running text cut into equal blocks, as an inverted index from each lemma to the blocks that have it."""

    def __init__(self, lemmas: Sequence[str], block_size: int) -> None:
        self.size = min(block_size, len(lemmas))
        self._columns = {lemma: column for column, lemma in enumerate(dict.fromkeys(lemmas))}
        stream = np.fromiter(map(self._columns.__getitem__, lemmas), np.int32, len(lemmas))
        # The last block starts early, so that it is full.
        starts = np.minimum(np.arange(0, len(lemmas), self.size), len(lemmas) - self.size)
        columns = stream[starts[:, None] + np.arange(self.size)].ravel()
        rows = np.repeat(np.arange(len(starts)), self.size)
        self._counts = csc_array((np.ones(len(rows), np.int32), (rows, columns)))

    def match(self, terms: Sequence[Term]) -> Match:
        """The match with the reference block that gives the highest F."""
        n = len(terms)
        # A short block could never recall a whole one, so it faces a share of it that is as long as itself.
        m = n if n < 0.9 * self.size else self.size
        counts = Counter(self._columns[term.lemma] for term in terms if term.lemma in self._columns)
        if not counts:
            return Match(m, n, 0)
        postings = self._counts[:, list(counts)]
        wanted = np.repeat(list(counts.values()), np.diff(postings.indptr))
        adequate = np.minimum(wanted, np.ceil(postings.data * (REPEATS * m / self.size)))
        return Match(m, n, min(m, int(np.bincount(postings.indices, adequate).max())))


class ListMatcher:
    """Keywords, queries or a lexicon. They have no grammar and no repeats, so they face a block's nouns."""

    def __init__(self, lemmas: Collection[str]) -> None:
        self._lemmas = frozenset(lemmas)

    def match(self, terms: Sequence[Term]) -> Match:
        nouns = [term.lemma for term in terms if term.pos in NOUNS]
        return Match(len(nouns), len(nouns), sum(map(self._lemmas.__contains__, nouns)))
