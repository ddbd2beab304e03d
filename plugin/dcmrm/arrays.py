"""The array types that pass between modules, and how a vector is stored."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Halves = NDArray[np.float16]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def unit(vectors: ArrayLike) -> Doubles:
    """Rows of length one, or zero. Products are taken in double precision, so that batches agree."""
    rows = np.asarray(vectors, np.float64)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))


def pack_vector(vector: Floats) -> bytes:
    """As little-endian 16-bit floats, whose rounding is far below the encoder's own."""
    return vector.astype("<f2").tobytes()


def unpack_vector(packed: bytes) -> Floats:
    """The inverse of `pack_vector`."""
    return np.frombuffer(packed, "<f2").astype(np.float32)
