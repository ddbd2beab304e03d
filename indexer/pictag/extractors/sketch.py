"""A photo's light and dark in 256 bytes. The encoder tells what a photo shows, and this where it stands."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from dcmrm.arrays import Bools, Floats
from pictag.extractors.extractor import Extractor
from pictag.photo import Extraction

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

CELLS = 16


class Sketch(Extractor):
    name, version, needs = "sketch", "1", "small picture"

    def of_picture(self, picture: Image) -> Extraction:
        from PIL.Image import Resampling

        cells = picture.convert("L").resize((CELLS, CELLS), Resampling.BOX)
        return Extraction(self.version, packed_vector=cells.tobytes())

    def of_frames(self, frames: Iterable[tuple[float, Image]]) -> Extraction:
        """None, since two copies of a video have their key frames at different times."""
        return Extraction(self.version)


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
