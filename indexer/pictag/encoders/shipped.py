"""The default lexicon's text vectors, which come with the package. Encoding them is a third of a first run."""

from collections.abc import Mapping, Set
from pathlib import Path

import numpy as np

from dcmrm.arrays import Floats


def read_shipped(recipe: str, texts: Set[str]) -> dict[str, Floats]:
    """The vectors of those texts that the package has for this recipe."""
    if not texts or not _path(recipe).exists():
        return {}
    with np.load(_path(recipe)) as stored:
        pairs = zip(stored["texts"].tolist(), stored["vectors"], strict=True)
        found = {text: vector.astype(np.float32) for text, vector in pairs if text in texts}
    return {text: vector / np.linalg.norm(vector) for text, vector in found.items()}


def write_shipped(recipe: str, vectors: Mapping[str, Floats]) -> None:
    """For `scripts/word-vectors`."""
    np.savez_compressed(_path(recipe), texts=[*vectors], vectors=np.array([*vectors.values()], np.float16))


def _path(recipe: str) -> Path:
    return Path(__file__).with_name(f"{recipe}.npz")
