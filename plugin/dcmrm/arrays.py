"""The array types that pass between modules, and how a vector is stored."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Halves = NDArray[np.float16]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def pack_vector(vector: Floats) -> bytes:
    """As little-endian 16-bit floats, whose rounding is far below the encoder's own."""
    return vector.astype("<f2").tobytes()


def unpack_vector(packed: bytes) -> Floats:
    """The inverse of `pack_vector`."""
    return np.frombuffer(packed, "<f2").astype(np.float32)
