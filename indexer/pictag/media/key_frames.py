"""Choosing the frames that stand for a video."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from dcmrm.arrays import Floats
from pictag.media.formats.stored import Frame

SHORT_SECONDS = 180
"""Up to this length, a video is looked at closely."""
# Each frame costs as much as a photo. A short video may need the first number, and a longer one gets the second.
MAX_FRAMES, LONG_VIDEO_FRAMES = 64, 32
# Frames are compared by this many cells along each edge, and are the same if no cell differs by more than noise.
_CELLS = 32
_NOISE = 10


def key_frames(samples: Iterable[Frame], duration: float) -> list[Frame]:
    """A bounded number, in their order. Of too many, those go that are most like the one before them."""
    most = MAX_FRAMES if duration <= SHORT_SECONDS else LONG_VIDEO_FRAMES
    kept: list[tuple[Frame, Floats]] = []
    for frame in samples:
        cells = np.asarray(frame[1].resize((_CELLS, _CELLS), Image.Resampling.BOX), np.float32)
        if not kept or np.abs(cells - kept[-1][1]).max() > _NOISE:
            kept.append((frame, cells))
        if len(kept) > most:
            changes = np.abs(np.diff([own for _, own in kept], axis=0)).mean(axis=(1, 2, 3))
            del kept[int(changes.argmin()) + 1]
    return [frame for frame, _ in kept]
