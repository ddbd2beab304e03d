"""Labels files as the model's evidence, without a trace in the index."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.errors import DcmrmError
from dcmrm.model.evidence import Photo, Vocabulary, word_vectors
from dcmrm.model.spelling import looks_like_name
from dcmrm.records import StoredPhoto
from dcmrm.words import Word, word_key
from pictag.jobs.annotator import Annotator
from pictag.jobs.collection import AnyPath, Collection
from pictag.jobs.lookup import locate_all, why_unknown
from pictag.labels import read_labels
from pictag.photos.files import Failure

Labelled = list[tuple[StoredPhoto, set[str]]]


def labelled_photos(
    collection: Collection, annotator: Annotator, train: AnyPath | None, test: AnyPath | None
) -> tuple[Vocabulary, list[list[Photo] | None], tuple[Failure, ...]]:
    """The vocabulary with the files' new words at its end, each file's photos by id, and the rows left out."""
    failed: list[Failure] = []
    files = [None if path is None else _read(collection, Path(path), failed) for path in (train, test)]
    if new := _new_words(collection, annotator, files[0] or [], files[1] or []):
        annotator = Annotator([*annotator.words, *new], collection.store.analyzer, collection.encoder)
    photos = [None if file is None else _evidence(annotator, file) for file in files]
    return annotator.vocabulary, photos, tuple(failed)


def _read(collection: Collection, path: Path, failed: list[Failure]) -> Labelled:
    labels = read_labels(path)
    located = locate_all(collection.store, [str(row.path) for row in labels.rows])
    problems = [(problem.line, problem.reason) for problem in labels.problems]
    photos: dict[str, tuple[StoredPhoto, set[str]]] = {}
    for row in labels.rows:
        if found := located.get(str(row.path)):
            photos.setdefault(found[0].id, (found[0], set()))[1].update(row.keywords)
        else:
            problems.append((row.line, f"{row.path} {why_unknown(str(row.path), collection.name)}"))
    if not any(keywords for _, keywords in photos.values()):
        raise DcmrmError(
            f"{path} gives no keyword to any photo of the index {collection.name}. "
            "Check its paths, and add its photos with `pictag index`."
        )
    failed += [Failure(str(path), f"line {line}: {reason}") for line, reason in sorted(problems)]
    return [photos[id] for id in sorted(photos)]


def _new_words(collection: Collection, annotator: Annotator, train: Labelled, test: Labelled) -> list[Word]:
    """Only the training photos may say that a word is a name."""
    spellings: dict[str, str] = {}
    vectors: dict[str, list[Floats]] = defaultdict(list)
    for number, (photo, keywords) in enumerate(train + test):
        for keyword in sorted(keywords):
            if annotator.row_of(keyword) is None:
                spellings.setdefault(word_key(keyword), keyword)
                vectors[word_key(keyword)] += [photo.vector] * (number < len(train))
    words = [Word(spelling, origin="keyword") for spelling in spellings.values()]
    if not (words and collection.encoder.reads_text):
        return words
    spelled = word_vectors(words, collection.encoder.encode_texts)
    return [
        replace(word, is_name=looks_like_name(np.array(vectors[key]), vector, annotator.vocabulary))
        for key, word, vector in zip(spellings, words, spelled, strict=True)
    ]


def _evidence(annotator: Annotator, labelled: Labelled) -> list[Photo]:
    photos = annotator.evidence([photo for photo, _ in labelled])
    rows = [{row for row in map(annotator.row_of, words) if row is not None} for _, words in labelled]
    return [
        replace(photo, keywords=tuple(sorted(own)), rejections=(), captioned=())
        for photo, own in zip(photos, rows, strict=True)
    ]
