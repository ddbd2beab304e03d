"""Which words are kinds of which."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from dcmrm.arrays import Bools, Floats, Ints
from dcmrm.model.evidence import Photo
from dcmrm.words import Word, reach

# A word bears on the scores of its nearest ancestors only, so that a long chain of parents costs no square.
MAX_ANCESTORS = 32

FROM_CORPUS, ORDINARY, TERM, ADDED = range(4)
"""A word's standing: from an extension, from the default lexicon, from the owner's file, or added by the owner."""
_STANDING = {"extension": FROM_CORPUS, "user": ADDED}


def indicator(sets: Sequence[Collection[int]], width: int) -> csr_array:
    """A row for each set, with ones in its members' columns."""
    members = np.array([member for each in sets for member in sorted(each)], np.int32)
    starts = np.cumsum([0, *map(len, sets)], dtype=np.int32)
    return csr_array((np.ones(len(members), np.float32), members, starts), shape=(len(sets), width))


def columns(matrix: csr_array, row: int | np.integer) -> Ints:
    """The columns that a row fills."""
    return np.asarray(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Links run between entries of the lexicon, never between spellings: a crane fly is no crane."""

    above: csr_array
    """(V, V): each word's row holds itself and its ancestors."""
    is_heading: Bools
    """The words that only group others, and are never tags."""
    standing: Ints
    """Of two words that say one thing, the one that stands higher is the tag."""

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Hierarchy":
        rows = {word.word: row for row, word in enumerate(words)}
        parents = {rows[word.word]: [rows[own] for own in word.parents if own in rows] for word in words}
        above = [list(islice(reach([row], parents), 1 + MAX_ANCESTORS)) for row in range(len(words))]
        standing = [_STANDING.get(word.origin, TERM if word.is_term else ORDINARY) for word in words]
        is_heading = np.array([word.is_heading or word.is_category for word in words], bool)
        return cls(indicator(above, len(words)), is_heading, np.array(standing, np.int64))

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

    def kinship(self, rows: Sequence[int]) -> tuple[Bools, Bools]:
        """For each pair of words (n, n), whether they are `in_line`, and whether any word is above both."""
        ancestors = [self._ancestors[row] for row in rows]
        names, places = np.unique([each for own in ancestors for each in own], return_inverse=True)
        table = np.zeros((len(rows), len(names)), np.float32)
        table[np.repeat(np.arange(len(rows)), list(map(len, ancestors))), places] = 1
        is_below = table[:, np.searchsorted(names, rows)] > 0
        return is_below | is_below.T, table @ table.T > 0

    @cached_property
    def _ancestors(self) -> list[list[int]]:
        """Words are not akin for standing under one heading."""
        rows = ((row, columns(self.above, row)) for row in range(len(self.depths)))
        return [own[~self.is_heading[own] | (own == row)].tolist() for row, own in rows]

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
