"""What the model learns from. Words are known by their row in the vocabulary."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.model.foils import FOILS
from dcmrm.words import Word

Metric = Literal["cosine", "l1"]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The lexicon in a fixed order."""

    words: tuple[Word, ...]
    vectors: Floats | None
    """(V, d) from `word_vectors`, or None when the encoder reads no text."""
    metric: Metric
    foils: Floats | None = None
    """The vectors of `FOILS`. Without them a word competes with the lexicon alone."""


@dataclass(frozen=True, eq=False)
class Photo:
    """One photo as the model sees it."""

    id: str
    vector: Floats
    keywords: tuple[int, ...] = ()
    rejections: tuple[int, ...] = ()
    captioned: tuple[int, ...] = ()
    """The words in its title or caption."""
    text: Mapping[int, float] = field(default_factory=dict)
    """Term frequencies over its title, caption, file and folder names and web text."""


@dataclass(frozen=True)
class Counts:
    """G, f(x) and f(x, y) of Eq. 10. What is not listed is zero; a pair may be listed in either order or both."""

    total: int = 0
    single: Mapping[int, int] = field(default_factory=dict)
    pairs: Mapping[tuple[int, int], int] = field(default_factory=dict)


@dataclass(frozen=True)
class Statistics:
    """What the index counted."""

    said: Counts = Counts()
    """Keywords and caption words, over the photos that have any."""
    seen: Counts = Counts()
    """`seen_words`, over all photos."""
    corpus: Counts = Counts()
    """Words of the passages that corpus extension accepted."""
    text: Counts = Counts()
    """The words of `Photo.text` over all photos, for idf. Pairs are not used."""


def prompts(word: Word) -> tuple[str, ...]:
    """The texts that stand in for a word's exemplars. A name has none: it does not show what it spells."""
    if word.is_name:
        return ()
    return (f"a photo of {word.hint or word.word}.",)


def word_vectors(words: Sequence[Word], encode_texts: Callable[[Sequence[str]], Floats]) -> Floats:
    """A unit vector for each word (V, d), and a row of zeros for each name."""
    texts = [prompts(word) for word in words]
    encoded = encode_texts([text for own in texts for text in own])
    vectors = np.zeros((len(words), encoded.shape[1]), np.float32)
    np.add.at(vectors, np.repeat(np.arange(len(words)), [len(own) for own in texts]), encoded)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors


def make_vocabulary(
    words: Sequence[Word], metric: Metric, encode_texts: Callable[[Sequence[str]], Floats] | None
) -> Vocabulary:
    """The vocabulary for an encoder. Pass None for one that reads no text."""
    if encode_texts is None:
        return Vocabulary(tuple(words), None, metric)
    return Vocabulary(tuple(words), word_vectors(words, encode_texts), metric, encode_texts(FOILS))


@dataclass(frozen=True)
class Settings:
    """The defaults are the product's; the others serve the ablation."""

    landmarks: int = 4500
    """At most this many photos are kept as exemplars, which bounds memory and the stored model."""
    fitted_weights: bool = True
    """Whether α of Eq. 7 is also fitted to the keywords."""
    text_weight: float | None = None
    """η2 of Eq. 9. None chooses it by validation."""
    relation_weight: float | None = None
    """The weight of other words in Eq. 6. None chooses it by validation."""
