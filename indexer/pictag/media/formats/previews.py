"""Whether the small picture that a file carries still shows its main image. An editor may change only the latter."""

import numpy as np
from PIL import Image, ImageChops

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture."""

# Cells are about this share of the picture's longer edge, since some phones frame their preview 1% tighter.
_CELLS_ACROSS = 32
# In levels out of 255, as the mean over the cells and the colours. Five phones' own thumbnails differ by 0.8 to 4.2.
_MAX_DIFFERENCE = 6


def has_same_shape(size: tuple[int, int], main: tuple[int, int]) -> bool:
    """To within 1%: Sony's preview of a 3:2 photo has 1,616 × 1,080 pixels."""
    return abs(size[0] * main[1] - size[1] * main[0]) <= 0.01 * size[0] * main[1]


def shows(preview: Image.Image, part: Image.Image, box: Box) -> bool:
    """Whether it has, in that box, the light and the colours of a part of the main image."""
    left, top, right, bottom = (share * edge for share, edge in zip(box, 2 * preview.size, strict=True))
    cell = max(preview.size) / _CELLS_ACROSS
    cells = max(1, round((right - left) / cell)), max(1, round((bottom - top) / cell))
    ours = preview.resize(cells, Image.Resampling.BOX, (left, top, right, bottom))
    theirs = part.resize(cells, Image.Resampling.BOX)
    differences = np.asarray(ImageChops.difference(ours.convert("RGB"), theirs.convert("RGB")))
    return bool(differences.mean() <= _MAX_DIFFERENCE)
