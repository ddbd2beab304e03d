"""A large index without photos, for benchmarks of everything but the encoder."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from dcmrm.arrays import Floats, Ints, pack_vector
from dcmrm.regions import pack_region
from dcmrm.words import Annotation, Keyword, Word, reach
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.photo import EMBEDDING, Extraction, Part, StoredFile, StoredPhoto
from pictag.store.schema import IndexSettings
from pictag.store.store import Store, drop
from pictag.tagging.annotator import vocabulary_of
from pictag.vocabulary.lexicon import default_lexicon

LOOK_ALIKES = 500
"""One photo in so many shows one dog, and the next one scene."""
BATCH = 500
_KEYWORDED = 0.1
# Drawing each photo's regions would take as long as writing it. No block of the index holds one twice.
_REGIONS = 10_007


@dataclass(frozen=True)
class Scenes:
    """Each vector is a mix of three words' vectors and noise, with cosines to them like a real photo's.

    The words follow Zipf's law. Two groups of photos look alike, some more and some less.
    """

    words: list[Word]
    centred: Floats
    shares: Floats
    cone: Floats
    """Pictures lie in a cone of their own, away from the texts."""
    looks: Floats

    @classmethod
    def of(cls, collection: Collection) -> "Scenes":
        vocabulary = vocabulary_of(default_lexicon(), collection.open_encoder(DEFAULT_ENCODER))
        words, vectors, random = list(vocabulary.words), vocabulary.vectors, np.random.default_rng(0)
        shares = np.cumsum(1 / (10 + random.permutation(len(words))))
        cone, *looks = random.standard_normal((3, vectors.shape[1])) / np.sqrt(vectors.shape[1])
        return cls(words, vectors - vectors.mean(axis=0), shares, cone, np.array(looks))

    @property
    def common_word(self) -> str:
        """The word that most photos show, the scene among them."""
        return self.words[np.diff(self.shares, prepend=0).argmax()].word

    def draw(self, numbers: range) -> tuple[Ints, Floats]:
        """The rows of the words (n, 3) and the vectors (n, d). The same range always gives the same."""
        random, size = np.random.default_rng([1, numbers.start]), (len(numbers), len(self.cone))
        shown = np.searchsorted(self.shares, random.random((len(numbers), 3)) * self.shares[-1])
        noise = random.standard_normal(size, np.float32) / np.sqrt(size[1])
        spellings = [word.word for word in self.words]
        for group, subject in enumerate(("dog", self.common_word)):
            for at in np.flatnonzero(np.array(numbers) % LOOK_ALIKES == group):
                own = 0.4 + 0.5 * random.random() * (numbers[at] >= 3 * LOOK_ALIKES)
                shown[at, :2] = spellings.index(subject)
                noise[at] = own * noise[at] + np.sqrt(1 - own**2) * self.looks[group]
        vectors = np.float32([0.35, 0.25, 0.2]) @ self.centred[shown] + 0.7 * self.cone + 0.5 * noise
        return shown, (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def fill(collection: Collection, count: int, *, tagged: bool = False, grow: bool = False) -> None:
    """Replace the collection by `count` made-up photos, or `grow` it to that many. A tenth has a keyword.

    If `tagged`, each has its three words as tags, which spares a retag. Its regions are noise.
    """
    encoder, scenes = collection.open_encoder(DEFAULT_ENCODER), Scenes.of(collection)
    if not grow:
        drop(collection.engine, collection.name, collection.mirrors)
    collection.forget_store()
    settings = IndexSettings(encoder.name, encoder.recipe, encoder.dimensions, encoder.metric)
    store = Store.create(
        collection.engine, collection.name, settings, lambda new: new.lexicon.put(default_lexicon())
    )
    store.photos.documents.refresh()
    noise = (
        0.4
        * np.random.default_rng(2).standard_normal((_REGIONS, encoder.dimensions))
        / encoder.dimensions**0.5
    )
    regions = [
        Part("region", (0.1, 0.25, 0.5, 0.36), packed_vector=pack_region(own, 0 * own)) for own in noise
    ]
    parents = {word.word: word.parents for word in scenes.words}

    def write(start: int) -> None:
        numbers = range(start, min(start + BATCH, count))
        random, photos = np.random.default_rng([3, start]), []
        for number, rows, vector, chances in zip(
            numbers, *scenes.draw(numbers), random.random((len(numbers), 6)).tolist(), strict=True
        ):
            shown = [scenes.words[row].word for row in rows]
            parts = tuple(
                regions[(number * encoder.region_count + at) % _REGIONS] for at in range(encoder.region_count)
            )
            digest = hashlib.sha256(f"{number}".encode()).hexdigest()
            file = _file(number, shown[0], chances[:3])
            photos.append(
                StoredPhoto(
                    *(digest, digest[:32], 6000, 4000),
                    {EMBEDDING: Extraction(encoder.recipe, packed_vector=pack_vector(vector), parts=parts)},
                    (file,),
                    annotation=_annotation(file, shown, chances[3:], parents) if tagged else Annotation(),
                )
            )
        store.photos.save(photos, {}).raise_failures()

    # A run that was cut off may lack any of its last few batches. A photo that is there is left as it is.
    first = max(store.photos.count() // BATCH - 3, 0) * BATCH if store.photos.count() < count else count
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(first, count, BATCH)))
    store.photos.documents.refresh()


def path_of(number: int) -> str:
    return f"/photos/{2005 + number % 20}/{number // 200:04d}/IMG_{number:06d}.jpg"


def _file(number: int, word: str, chances: list[float]) -> StoredFile:
    return StoredFile(
        path_of(number),
        "0",
        taken=f"{2005 + number % 20}-{1 + number % 12:02d}-{1 + number % 28:02d}T12:00:00",
        location=(120 * chances[0] - 60, 360 * chances[1] - 180),
        camera=f"Camera {number % 7}",
        keywords=(Keyword(word, "file"),) if chances[2] < _KEYWORDED else (),
    )


def _annotation(file: StoredFile, shown: list[str], chances: list[float], parents: dict) -> Annotation:
    tags = {word: round(0.6 + 0.39 * chance, 4) for word, chance in zip(shown, chances, strict=True)}
    tags |= {own.word: 1.0 for own in file.keywords}
    above = {own: score for word, score in tags.items() for own in reach([word], parents) if own not in tags}
    said = tuple(own.word for own in file.keywords)
    return Annotation(
        tuple(tags.items()),
        tuple(above.items()),
        tuple(reach(said, parents)),
        said=said,
        seen=tuple(sorted(tags)),
    )
