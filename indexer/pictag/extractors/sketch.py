"""A photo's light and dark in 256 bytes. The encoder tells what a photo shows, and this where it stands."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from dcmrm.arrays import Bools, Floats
from pictag.photo import Extraction

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

SKETCH = "sketch"
CELLS = 16


def sketch_of(picture: Image) -> Extraction:
    """Made along with a still's vector. It is no extractor of its own, so that no photo is decoded for it alone."""
    from PIL.Image import Resampling

    return Extraction(
        "1", packed_vector=picture.convert("L").resize((CELLS, CELLS), Resampling.BOX).tobytes()
    )


def layouts(sketches: NDArray[np.uint8]) -> Floats:
    """Unit vectors (n, 256) whose products outlast a slight crop or shift. A blank picture's is zero."""
    levels = sketches.astype(np.float32)
    return _unit(levels - levels.mean(axis=1, keepdims=True))


def details(sketches: NDArray[np.uint8]) -> Floats:
    """Unit vectors (n, 225) whose products are high only for the very same view, at any size or brightness."""
    levels = sketches.astype(np.float32).reshape(-1, CELLS, CELLS)
    return _unit(np.diff(np.diff(levels, axis=1), axis=2).reshape(-1, (CELLS - 1) ** 2))


def are_graphics(sketches: NDArray[np.uint8]) -> Bools:
    """Whether a quarter of each is one flat tone, like the margins of a page or a screenshot."""
    levels, quarter = np.sort(sketches, axis=1), CELLS**2 // 4
    return np.asarray((levels[:, quarter:] - levels[:, :-quarter]).min(axis=1) <= 1)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6), np.float32)
