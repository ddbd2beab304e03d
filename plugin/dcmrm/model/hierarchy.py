"""Which words are kinds of which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from dcmrm.arrays import Floats
from dcmrm.model.evidence import Photo
from dcmrm.model.sparse import columns, indicator
from dcmrm.words import Word


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Links run between entries of the lexicon, never between spellings: a crane fly is no crane."""

    above: csr_array
    """(V, V): each word's row holds itself and its ancestors."""

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Hierarchy":
        rows = {word.word: row for row, word in enumerate(words)}
        above = indicator(
            [
                {row, *(rows[parent] for parent in word.parents if parent in rows)}
                for row, word in enumerate(words)
            ],
            len(words),
        )
        while (wider := (above @ above).sign()).nnz > above.nnz:
            above = wider
        return cls(above)

    @cached_property
    def below(self) -> csr_array:
        return csr_array(self.above.T)

    @cached_property
    def depths(self) -> list[int]:
        """1 for a word with no parent, and one more for each ancestor."""
        return list(np.diff(self.above.indptr).tolist())

    def with_ancestors(self, rows: Iterable[int]) -> set[int]:
        return {found for row in rows for found in columns(self.above, row).tolist()}

    def with_descendants(self, rows: Iterable[int]) -> set[int]:
        return {found for row in rows for found in columns(self.below, row).tolist()}

    def in_line(self, one: int, other: int) -> bool:
        """Whether either word is a kind of the other."""
        return one in columns(self.above, other) or other in columns(self.above, one)

    def ruled_out(self, photo: Photo) -> set[int]:
        """What is no dog is no beagle either, unless the owner says so."""
        return {*photo.rejections} | (self.with_descendants(photo.rejections) - {*photo.keywords})

    def lift(self, probabilities: Floats) -> Floats:
        """Makes each word (n, V) at least as probable as any kind of it."""
        parents = np.flatnonzero(np.diff(self.below.indptr) > 1)
        by_word = probabilities.T.copy()
        for parent in parents:
            by_word[parent] = by_word[columns(self.below, parent)].max(axis=0)
        return np.ascontiguousarray(by_word.T)
