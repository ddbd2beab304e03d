"""The vectors of a photo's regions, or of a clip's frames, at four bits a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats

# In standard deviations. It gave the least error on COCO's training photos: 0.1 in a word's log-odds.
_STEP = 0.45
_LEVELS = np.array([[byte & 15, byte >> 4] for byte in range(256)], np.float32) - 7.5
# So many photos' regions stay in the processor's cache.
_BLOCK = 16


@dataclass(frozen=True)
class Regions:
    """Each is kept as its difference from the whole photo's vector."""

    packed: bytes = b""
    """What `pack_region` gave for each, one after another."""
    are_frames: bool = False
    """A frame is a whole picture, while a region is seen within its photo."""

    def vectors(self, whole: Floats) -> Floats:
        """(k, d)."""
        return np.asarray(whole + _differences(self.packed, len(whole)), np.float32)


NO_REGIONS = Regions()


def pack_region(vector: Floats, whole: Floats) -> bytes:
    """For vectors (d,), in d / 2 + 4 bytes."""
    difference = np.concatenate([vector - whole, np.zeros(len(whole) % 2, np.float32)])
    step = max(_STEP * float(np.sqrt(np.mean(difference**2))), 1e-12)
    levels = np.clip(np.floor(difference / step) + 8, 0, 15).astype(np.uint8)
    return np.array((step, levels[::2] | levels[1::2] << 4), _layout(len(whole))).tobytes()


def region_products(photos: Sequence[Regions], axes: Floats) -> Floats:
    """For photos with k regions each: by how much these exceed the whole along some axes (a, d), as (n, k, a)."""
    blocks = (
        b"".join(own.packed for own in photos[at : at + _BLOCK]) for at in range(0, len(photos), _BLOCK)
    )
    products = np.concatenate([_differences(block, axes.shape[1]) @ axes.T for block in blocks])
    return products.reshape(len(photos), len(products) // len(photos), len(axes))


def _differences(packed: bytes, dimensions: int) -> Floats:
    rows = np.frombuffer(packed, _layout(dimensions))
    levels = _LEVELS.take(rows["levels"], axis=0).reshape(len(rows), 2 * rows["levels"].shape[1])
    return np.asarray(rows["step"][:, None] * levels[:, :dimensions])


def _layout(dimensions: int) -> "np.dtype[np.void]":
    return np.dtype([("step", "<f4"), ("levels", np.uint8, ((dimensions + 1) // 2,))])
