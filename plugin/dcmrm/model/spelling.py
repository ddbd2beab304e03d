"""What the word vectors alone say of a photo."""

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.evidence import Vocabulary

SEEN_WORDS = 5


def seen_words(vocabulary: Vocabulary, vectors: Floats) -> list[tuple[int, ...]]:
    """The few words that fit each photo (n, d) best, from its vector and the lexicon alone."""
    if vocabulary.vectors is None:
        return [() for _ in vectors]
    rows = np.flatnonzero(vocabulary.vectors.any(axis=1))
    order = np.argsort(-(vectors @ vocabulary.vectors[rows].T), axis=1, kind="stable")
    return [tuple(best) for best in rows[order[:, :SEEN_WORDS]].tolist()]


def looks_like_name(photos: Floats, spelled: Floats, vocabulary: Vocabulary) -> bool:
    """Whether the photos (n, d) that carry a keyword fail to show the word (d,) that it spells."""
    if vocabulary.vectors is None or not len(photos):
        return False
    better = (photos @ vocabulary.vectors.T > (photos @ spelled)[:, None]).mean(axis=1)
    return bool(np.median(better) > 0.1)
