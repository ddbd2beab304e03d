"""An index of photos whose vectors are kept between runs. It holds no file name, caption or keyword of theirs."""

import argparse
import hashlib
import pickle
import uuid
from contextlib import contextmanager
from pathlib import Path

from benchmarks.recipe import HOME
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.extractors.embedding import Embedding
from pictag.media.read import open_picture
from pictag.photo import EMBEDDING, StoredFile, StoredPhoto
from pictag.store.schema import IndexSettings
from pictag.store.store import Store, drop


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("vectors", type=Path, help="a folder that keeps the photos' vectors between runs")
    parser.add_argument("--home", type=Path, default=HOME)
    return parser


def embeddings(encoder, paths, folder):
    """Each photo's id and extraction, by its path."""
    kept = folder / f"{encoder.recipe}-embeddings.pickle"
    known = pickle.loads(kept.read_bytes()) if kept.exists() else {}
    ids = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
    if missing := [path for path in paths if ids[path] not in known]:
        for path in missing:
            known[ids[path]] = Embedding(encoder).of_picture(open_picture(path, encoder.side))
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(known))
    return {path: (own, known[own]) for path, own in ids.items()}


@contextmanager
def indexed(arguments, paths):
    """The collection, with no lexicon and no tags yet, and each photo's path by its id."""
    collection = Collection(f"benchmark-{uuid.uuid4().hex[:8]}", home=arguments.home)
    encoder = collection.open_encoder(DEFAULT_ENCODER)
    found = embeddings(encoder, paths, arguments.vectors)
    photos = {
        id: StoredPhoto(id, id, 1, 1, {EMBEDDING: own}, (StoredFile(f"/{id}", ""),))
        for id, own in found.values()
    }
    settings = IndexSettings(encoder.name, encoder.recipe, encoder.dimensions, encoder.metric)
    try:
        store = Store.create(collection.engine, collection.name, settings)
        store.photos.save(list(photos.values()), {}).raise_failures()
        yield collection, {id: path for path, (id, _) in found.items()}
    finally:
        drop(collection.engine, collection.name, collection.mirrors)
