"""Where the faces of a picture are, by YuNet."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from dcmrm.arrays import Floats
from pictag.encoders.runtime import Session

Pixels = NDArray[np.uint8]
"""(height, width, 3), in RGB."""

# Below this score, half of what was found in everyday photos was an animal, a wheel or a hand.
_SURE = 0.8
# A real face of fewer pixels than `_TINY` may score no more than this.
_POSSIBLE, _TINY = 0.45, 32
_MOST_FACES = 300
# The network finds faces of 20 to 300 pixels. So it sees the picture at this size, at a third of it, and so on.
_PIXELS, _STEP = 1_700_000, 3
_STRIDES = (8, 16, 32)
# The share of a smaller box that a better one has to cover to be the same face.
_SAME_FACE = 0.5
_CLOSE_UP = 160


@dataclass(frozen=True, eq=False)
class Detection:
    """In pixels."""

    box: Floats
    """Left, top, width and height."""
    points: Floats
    """(5, 2): the eyes, the tip of the nose and the corners of the mouth, from left to right."""
    score: float

    @property
    def size(self) -> float:
        return math.sqrt(self.box[2] * self.box[3])

    def scaled(self, factor: float) -> "Detection":
        return replace(self, box=self.box * factor, points=self.points * factor)


class Detector:
    """Threads may share it."""

    def __init__(self) -> None:
        self._session = Session(Path(__file__).with_name("yunet.onnx"), remedy="Install pictag again.")

    def detect(self, picture: Pixels) -> list[Detection]:
        """The surest first."""
        height, width = picture.shape[:2]
        scale, level, found = min(1, math.sqrt(_PIXELS / (height * width))), picture, []
        # A tiny face scores low, and gets a second look if the picture has more pixels than are searched.
        least = _POSSIBLE if scale < 1 else _SURE
        while min(height, width) * scale >= 16:
            size = round(width * scale), round(height * scale)
            level = np.asarray(cv2.resize(level, size, interpolation=cv2.INTER_AREA))
            seen = self._candidates(level, least)
            found += [own.scaled(1 / scale) for own in seen if own.score >= _SURE or own.size < _TINY]
            scale, least = scale / _STEP if min(size) > 200 else 0, _SURE
        checked = (own if own.score >= _SURE else self.near(picture, own.box) for own in _distinct(found))
        return _distinct(own for own in checked if own and own.score >= _SURE)

    def near(self, picture: Pixels, box: Floats) -> Detection | None:
        """The face that a close-up shows in about this box, however poor its score."""
        size = max(float(np.sqrt(box[2:].prod())), 8)
        scale, corner = _CLOSE_UP / (2 * size), box[:2] + box[2:] / 2 - size
        close_up = warped(picture, np.c_[np.eye(2), -corner] * scale, _CLOSE_UP)
        same = (
            own
            for own in self._candidates(close_up, _POSSIBLE)
            if abs(own.box[:2] + own.box[2:] / 2 - _CLOSE_UP / 2).max() < _CLOSE_UP / 8
        )
        if (best := max(same, key=lambda own: own.score, default=None)) is None:
            return None
        best = best.scaled(1 / scale)
        return replace(
            best, box=best.box + np.r_[corner, 0, 0], points=(best.points + corner).astype(np.float32)
        )

    def _candidates(self, picture: Pixels, least: float) -> list[Detection]:
        height, width = picture.shape[:2]
        padded = np.zeros((1, 3, height + -height % 32, width + -width % 32), np.float32)
        padded[0, :, :height, :width] = picture.transpose(2, 0, 1)[::-1]
        outputs, found = self._session.outputs({"input": padded}), []
        for level, stride in enumerate(_STRIDES):
            is_face, is_thing, boxes, points = (own[0] for own in outputs[level :: len(_STRIDES)])
            scores = np.sqrt(is_face * is_thing)[:, 0]
            for row in np.flatnonzero(scores >= least):
                cell = np.array(divmod(row, padded.shape[3] // stride)[::-1], np.float32)
                size = np.exp(boxes[row, 2:])
                box = np.r_[cell + boxes[row, :2] - size / 2, size] * stride
                found.append(Detection(box, (points[row].reshape(5, 2) + cell) * stride, float(scores[row])))
        return found


def warped(picture: Pixels, transform: NDArray[np.floating], side: int) -> Pixels:
    """A square of the picture under a similarity transform (2, 3). Beyond its edges the last pixels repeat."""
    # Warping takes single pixels, so a much larger face is first drawn larger and then averaged down.
    factor = min(8, max(1, round(1 / math.hypot(*transform[0, :2]))))
    large = transform * factor + [0, 0, (factor - 1) / 2]
    square = cv2.warpAffine(picture, large, (side * factor,) * 2, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA))


def _distinct(found: Iterable[Detection]) -> list[Detection]:
    """The surest for each face."""
    kept: list[Detection] = []
    for own in sorted(found, key=lambda own: -own.score):
        if not kept or _covered(own.box, np.array([other.box for other in kept])).max() < _SAME_FACE:
            kept.append(own)
    return kept[:_MOST_FACES]


def _covered(box: Floats, others: Floats) -> Floats:
    """The area that a box shares with each other, as a share of the smaller of the two."""
    shared = np.minimum(box[:2] + box[2:], others[:, :2] + others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    return np.asarray(shared.clip(0).prod(axis=1) / np.minimum(box[2:].prod(), others[:, 2:].prod(axis=1)))
