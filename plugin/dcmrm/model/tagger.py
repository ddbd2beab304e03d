"""A learnt model."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.evidence import Photo
from dcmrm.model.explanation import Accuracy, Relation


@dataclass(frozen=True, eq=False)
class Model:
    """Scores every word of a vocabulary for any photo."""

    directions: Floats
    thresholds: Floats

    @property
    def accuracy(self) -> Mapping[int, Accuracy]:
        return {}

    def probabilities(self, photos: Sequence[Photo]) -> Floats:
        """(n, V)."""
        if not photos:
            return np.zeros((0, len(self.thresholds)), np.float32)
        scores = np.exp(
            50.0 * (np.stack([photo.vector for photo in photos]) @ self.directions.T).astype(float)
        )
        result: Floats = np.sqrt(scores / scores.sum(axis=1, keepdims=True)).astype(np.float32)
        for row, photo in zip(result, photos, strict=True):
            row[list(photo.rejections)] = 0
        return result

    def tag(self, photos: Sequence[Photo], top: int | None = None) -> list[list[tuple[int, float]]]:
        """Each photo's tags as (row, score), best first."""
        return [
            [
                (int(row), max(round(float(scores[row]), 4), 1e-4))
                for row in np.argsort(-scores, kind="stable")[: top or 10]
                if scores[row] > (0 if top else self.thresholds[row])
            ]
            for scores in self.probabilities(photos)
        ]

    def related(self, row: int, limit: int = 10) -> list[Relation]:
        return []

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, directions=self.directions, thresholds=self.thresholds)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        return cls(**np.load(io.BytesIO(data)))
