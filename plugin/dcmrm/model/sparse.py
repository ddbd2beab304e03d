"""Sets of words and of photos as sparse matrices."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_array

from dcmrm.arrays import Ints


def indicator(sets: Sequence[Collection[int]], width: int) -> csr_array:
    """A row for each set, with ones in its members' columns."""
    members = np.array([member for each in sets for member in sorted(each)], np.int32)
    starts = np.cumsum([0, *map(len, sets)], dtype=np.int32)
    return csr_array((np.ones(len(members), np.float32), members, starts), shape=(len(sets), width))


def columns(matrix: csr_array, row: int | np.integer) -> Ints:
    """The columns that a row fills."""
    return np.asarray(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])
