"""A large index without photos, for benchmarks of everything but the encoder."""

import hashlib
from collections.abc import Iterator

import numpy as np

from dcmrm.arrays import Floats, pack_vector
from dcmrm.engine.documents import batches
from dcmrm.words import Keyword, Word
from pictag.collection import Collection
from pictag.photo import EMBEDDING, Extraction, StoredFile, StoredPhoto
from pictag.store.schema import IndexSettings
from pictag.store.store import Store, drop
from pictag.tagging.annotator import vocabulary_of
from pictag.vocabulary.lexicon import default_lexicon

LOOK_ALIKES = 500
"""One photo in so many shows one dog, and the next one scene."""


def fill(collection: Collection, count: int, keyworded: float = 0.1, seed: int = 0) -> None:
    """Replace the collection by `count` made-up photos with no tags yet: run `retag` next.

    Each vector is a mix of three words' vectors and noise, with cosines to them like a real photo's. The
    words follow Zipf's law, and a share of the photos has the first of them as a keyword. Two groups of
    photos look alike, some more and some less.
    """
    encoder, words = collection.open_encoder("siglip"), default_lexicon()
    vectors = vocabulary_of(words, encoder).vectors
    assert vectors is not None
    drop(collection.engine, collection.name)
    collection.forget_store()
    settings = IndexSettings(encoder.name, encoder.recipe, encoder.dimensions, encoder.metric)
    store = Store.create(collection.engine, collection.name, settings, lambda new: new.lexicon.put(words))
    for batch in batches(_photos(words, vectors, encoder.recipe, count, keyworded, seed), 1000):
        store.photos.save(batch, {}).raise_failures()
    store.photos.documents.refresh()


def path_of(number: int) -> str:
    return f"/photos/{2005 + number % 20}/{number // 200:04d}/IMG_{number:06d}.jpg"


def common_word(seed: int = 0) -> str:
    """The word that most photos show, the scene among them."""
    words = default_lexicon()
    return words[np.random.default_rng(seed).permutation(len(words)).argmin()].word


def _photos(
    words: list[Word], vectors: Floats, recipe: str, count: int, keyworded: float, seed: int
) -> Iterator[StoredPhoto]:
    random = np.random.default_rng(seed)
    centred = vectors - vectors.mean(axis=0)
    shares = np.cumsum(1 / (10 + random.permutation(len(words))))
    # Pictures lie in a cone of their own, away from the texts.
    cone = random.standard_normal(vectors.shape[1]) / np.sqrt(vectors.shape[1])
    rows = {word.word: row for row, word in enumerate(words)}
    subjects = [rows["dog"], rows[common_word(seed)]]
    looks = random.standard_normal((2, len(cone))) / np.sqrt(len(cone))
    for number in range(count):
        shown = np.searchsorted(shares, random.random(3) * shares[-1])
        noise = random.standard_normal(len(cone)) / np.sqrt(len(cone))
        if (group := number % LOOK_ALIKES) < len(subjects):
            own = 0.4 + 0.5 * random.random() * (number >= 3 * LOOK_ALIKES)
            shown[:2], noise = subjects[group], own * noise + np.sqrt(1 - own**2) * looks[group]
        vector = np.array([0.35, 0.25, 0.2]) @ centred[shown] + 0.7 * cone + 0.5 * noise
        year = 2005 + number % 20
        file = StoredFile(
            path_of(number),
            "0",
            taken=f"{year}-{1 + number % 12:02d}-{1 + number % 28:02d}T12:00:00",
            location=(float(random.uniform(-60, 60)), float(random.uniform(-180, 180))),
            camera=f"Camera {number % 7}",
            keywords=(Keyword(words[shown[0]].word, "file"),) if random.random() < keyworded else (),
        )
        digest = hashlib.sha256(f"{seed} {number}".encode()).hexdigest()
        packed = pack_vector(vector / np.linalg.norm(vector))
        yield StoredPhoto(
            digest, digest[:32], 6000, 4000, {EMBEDDING: Extraction(recipe, packed_vector=packed)}, (file,)
        )
