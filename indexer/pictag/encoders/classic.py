"""The paper's 64 colour and texture features, for the whole picture and for four regions of it.

Each has 44 colour correlogram values, 14 texture moments and 6 colour moments.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from dcmrm.errors import UsageError
from dcmrm.profile import CLASSIC
from pictag.encoders.protocol import without_regions

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

    from dcmrm.arrays import Floats

    Pixels = NDArray[np.uint8]

GREYS = 4
COLOURS = 44
# OpenCV's hue runs to 180. The bins are narrow from red to green, where soil, skin and plants lie.
HUE_EDGES = (6, 13, 19, 27, 42, 75, 100, 112, 135, 168)
DISTANCES = (1, 3, 5, 7)
# (top, bottom, left, right): the whole, three bands and the centre. A mirror image keeps them all.
REGIONS = (
    (0, 1, 0, 1),
    (0, 1 / 3, 0, 1),
    (1 / 3, 2 / 3, 0, 1),
    (2 / 3, 1, 0, 1),
    (1 / 4, 3 / 4, 1 / 4, 3 / 4),
)
NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


class ClassicEncoder:
    """Needs no download and reads no text: every word has to be taught."""

    name = "classic"
    recipe = "classic-1"
    dimensions = 5 * 64
    metric: Literal["l1"] = "l1"
    profile = CLASSIC
    side = 128
    quick = False
    reads_text = False
    is_downloaded = True
    region_count = 0

    def load(self) -> None:
        """Import OpenCV, which commands that encode nothing do without."""
        import cv2  # noqa: F401

    def encode_picture(self, picture: Image) -> Floats:
        """An upright RGB picture as a vector (320,), to be compared by L1 distance."""
        return describe(picture, self.side)

    def encode_regions(self, picture: Image) -> tuple[Floats, Floats, Floats]:
        return without_regions(self.encode_picture(picture))

    def encode_texts(self, texts: Sequence[str], *, cache: bool = True) -> Floats:
        raise UsageError("The classic encoder reads no text. Make an index with --encoder siglip2 for that.")

    def release_text_model(self) -> None:
        """There is none."""


def describe(picture: Image, side: int) -> Floats:
    """The features of each region (320,), at a fixed scale so that a photo's size does not matter."""
    import cv2
    from PIL.Image import Resampling

    long_side = side * 3 // 2
    size = (long_side, side) if picture.width >= picture.height else (side, long_side)
    rgb = np.asarray(picture.resize(size, Resampling.BOX))
    colours = quantise(rgb)
    coherence = same_colour_share(colours)
    texture = local_texture((cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) / 255).astype(np.float32))
    luv = (cv2.cvtColor(rgb, cv2.COLOR_RGB2Luv) / 255).astype(np.float32)
    height, width = colours.shape
    features = []
    for top, bottom, left, right in REGIONS:
        region = np.s_[
            round(top * height) : round(bottom * height), round(left * width) : round(right * width)
        ]
        # Weighing the three groups gained nothing on held-out folds of Corel5k's training photos.
        features += [
            correlogram(colours[region], coherence[region]),
            np.sqrt(moments(texture[region])),
            moments(luv[region]),
        ]
    return np.concatenate(features, dtype=np.float32)


def quantise(rgb: Pixels) -> Pixels:
    """Each pixel's colour: four greys, then ten hues, each pale or vivid and dark or light."""
    import cv2

    hue, saturation, value = np.moveaxis(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), 2, 0)
    hue_bin = np.digitize(hue, HUE_EDGES) % len(HUE_EDGES)
    coloured = GREYS + 4 * hue_bin + 2 * (saturation >= 115) + (value >= 140)
    grey = np.digitize(value, (40, 110, 190))
    return np.asarray(np.where((saturation < 30) | (value < 40), grey, coloured), np.uint8)


def same_colour_share(colours: Pixels) -> Floats:
    """For each pixel, the share of the pixels `DISTANCES` away along both axes that have its colour."""
    reach = max(DISTANCES)
    padded = np.pad(colours, reach, mode="reflect")
    height, width = colours.shape
    same = np.zeros(colours.shape, np.float32)
    for distance in DISTANCES:
        for down, across in ((distance, 0), (-distance, 0), (0, distance), (0, -distance)):
            same += padded[reach + down :, reach + across :][:height, :width] == colours
    same /= 4 * len(DISTANCES)
    return same


def correlogram(colours: Pixels, coherence: Floats) -> Floats:
    """The root of the share of nearby pixel pairs that both have each colour (44,).

    The textbook form divides by the colour's area, which lets a few stray pixels weigh as much as the sky.
    """
    pairs = np.bincount(colours.ravel(), coherence.ravel(), COLOURS)
    return np.asarray(np.sqrt(pairs / colours.size), np.float32)


def local_texture(grey: Floats) -> Floats:
    """Seven strengths a pixel (h, w, 7): the Fourier terms of the ring of its neighbours, without their mean."""
    import cv2

    angles = np.arange(8) * np.pi / 4
    waves = [wave(k * angles) for k in (1, 2, 3) for wave in (np.cos, np.sin)] + [np.cos(4 * angles)]
    kernels = np.zeros((7, 3, 3), np.float32)
    down, across = np.transpose(NEIGHBOURS)
    kernels[:, down, across] = waves
    return np.abs(np.dstack([cv2.filter2D(grey, -1, kernel) for kernel in kernels]), dtype=np.float32)


def moments(channels: Floats) -> Floats:
    """The mean of each channel, then its standard deviation."""
    flat = np.ascontiguousarray(channels.reshape(-1, channels.shape[2]).T)
    return np.concatenate([flat.mean(axis=1), flat.std(axis=1)], dtype=np.float32)
