"""What the model learns from. Words are known by their row in the vocabulary."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dcmrm.arrays import Floats, unit
from dcmrm.model.text_space import EncodeTexts, TextSpace, encode_words
from dcmrm.profile import Profile
from dcmrm.regions import NO_REGIONS, Regions
from dcmrm.words import Word

BATCH = 256
# Whoever gives a photo more words than this has not picked them for that photo. Their pairs are not counted.
CROWDED = 100


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The lexicon in a fixed order."""

    words: tuple[Word, ...]
    vectors: Floats | None
    """(V, d) from `word_vectors`, or None when the encoder reads no text."""
    profile: Profile
    space: TextSpace | None = None
    """Without it, the words are only set apart from each other."""
    shares: Floats | None = None
    """(V,): the share of photos that show each word, or zero where that is not known."""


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
    is_corrected: bool = False
    """Whether the owner has confirmed or rejected a word on it."""
    regions: Regions = NO_REGIONS

    def views(self) -> Floats:
        """Its vector, and then its regions' (1 + k, d)."""
        return np.vstack([self.vector, self.regions.vectors(self.vector)], dtype=np.float32)


def batches(photos: Iterable[Photo], words: int = 0) -> Iterator[Sequence[Photo]]:
    """Runs of photos, shorter for a vast lexicon."""
    size, rest = max(1, min(BATCH, 2_000_000 // max(words, 1))), iter(photos)
    return iter(lambda: list(itertools.islice(rest, size)), [])


def stack(photos: Sequence[Photo]) -> Floats:
    return np.stack([photo.vector for photo in photos]).astype(np.float32)


@dataclass(frozen=True)
class Counts:
    """G, f(x) and f(x, y) of Eq. 10. What is not listed is zero; a pair may be listed in either order or both."""

    total: int = 0
    single: Mapping[int, int] = field(default_factory=dict)
    pairs: Mapping[tuple[int, int], int] = field(default_factory=dict)


def count(documents: Iterable[Collection[int]], *, pairs: bool = True) -> Counts:
    """G, f(x) and f(x, y) over sets of words."""
    total, single, together = 0, Counter[int](), Counter[tuple[int, int]]()
    for words in map(set, documents):
        total += 1
        single.update(words)
        if pairs and len(words) <= CROWDED:
            together.update(itertools.combinations(sorted(words), 2))
    return Counts(total, single, together)


def count_said(photos: Iterable[Photo]) -> Counts:
    """The keywords and caption words, over the photos that have any."""
    return count(filter(None, ((*photo.keywords, *photo.captioned) for photo in photos)))


@dataclass(frozen=True)
class Statistics:
    """What was counted over the collection."""

    said: Counts = Counts()
    """Keywords and caption words, over the photos that have any."""
    seen: Counts = Counts()
    """`ZeroShot.seen_words`, over all photos."""
    corpus: Counts = Counts()
    """Words of the passages that corpus extension accepted."""
    text: Counts = Counts()
    """The words of `Photo.text` over all photos, for idf. Pairs are not used."""


def word_vectors(words: Sequence[Word], encode_texts: EncodeTexts, profile: Profile) -> Floats:
    """A unit vector for each word (V, d). A name or a heading does not show what it spells, and gets zeros."""
    readings = [word.texts for word in words]
    encoded = encode_words([text for own in readings for text in own], encode_texts, profile.prompts)
    counts = np.array(list(map(len, readings)), np.int64)
    starts, vectors = np.cumsum(counts) - counts, np.zeros((len(words), encoded.shape[1]), np.float32)
    for row, (start, count) in enumerate(zip(starts, counts, strict=True)):
        if count:
            vectors[row] = encoded[start] if count == 1 else unit(encoded[start : start + count].sum(axis=0))
    return vectors


def make_vocabulary(words: Sequence[Word], profile: Profile, encode_texts: EncodeTexts | None) -> Vocabulary:
    """The vocabulary for an encoder. Pass None for one that reads no text."""
    if encode_texts is None:
        return Vocabulary(tuple(words), None, profile)
    vectors, space = word_vectors(words, encode_texts, profile), TextSpace.of(encode_texts, profile)
    return Vocabulary(tuple(words), vectors, profile, space, space.shares_of(words, vectors))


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
