"""From evidence to a model."""

from collections.abc import Sequence

import numpy as np

from dcmrm.model.evidence import Photo, Statistics, Vocabulary
from dcmrm.model.settings import Settings
from dcmrm.model.tagger import Model

BACKGROUND_SIZE = 4000


def learn(
    vocabulary: Vocabulary,
    examples: Sequence[Photo],
    background: Sequence[Photo],
    statistics: Statistics,
    settings: Settings | None = None,
) -> Model:
    """Learn from every photo that people spoke of and a sample of the whole collection."""
    size = len(vocabulary.words)
    if vocabulary.vectors is None:
        directions = np.zeros((size, len([*examples, *background][0].vector)), np.float32)
    else:
        directions = vocabulary.vectors.copy()
    for photo in examples:
        directions[list(photo.keywords)] += 0.01 * photo.vector / np.linalg.norm(photo.vector)
    return Model(directions, np.full(size, 0.15, np.float32))
