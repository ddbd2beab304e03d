"""What extension by captions does to tags: on flickr300 from a lexicon of 50 words, and on Corel5k.

python -m benchmarks.extension_search DATA flickr|corel [--vectors FOLDER]
"""

import argparse
import csv
import os
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dcmrm.arrays import pack_vector
from dcmrm.engine.finder import WordFinder
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.passages import Passage
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.model.metrics import measure
from dcmrm.words import Keyword, Word
from pictag.collection import Collection
from pictag.corpora.pipelines import load_pipeline
from pictag.extension.judging import Request
from pictag.extension.runs import extend, undo
from pictag.media.read import open_picture
from pictag.photo import EMBEDDING, Extraction, StoredFile, StoredPhoto
from pictag.store.schema import IndexSettings
from pictag.store.store import Store, drop
from pictag.tagging.retag import retag

FIRST_PAGE = 10


def rows_of(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


@contextmanager
def indexed(
    arguments: argparse.Namespace,
    folder: Path,
    keywords: dict[str, list[str]],
    words: list[str],
    top: int | None,
) -> Iterator[Collection]:
    """An index of the photos with these keywords, and with no caption or file name."""
    collection = Collection(f"benchmark-{uuid.uuid4().hex[:8]}", url=arguments.url, home=arguments.home)
    encoder = collection.open_encoder("siglip")
    vectors = {}
    for path in arguments.vectors.glob("*.npz") if arguments.vectors else ():
        with np.load(path) as saved:
            vectors |= dict(zip(saved["files"], saved["vectors"], strict=True))
    photos = []
    for name, own in keywords.items():
        vector = vectors.get(f"{folder.name}/{name}")
        if vector is None:
            vector = encoder.encode_picture(open_picture(str(folder / name), encoder.side))
        file = StoredFile(f"/{name}", "", keywords=tuple(Keyword(word, "file") for word in own))
        photos.append(
            StoredPhoto(
                name,
                name,
                1,
                1,
                {EMBEDDING: Extraction(encoder.recipe, packed_vector=pack_vector(vector))},
                (file,),
            )
        )
    settings = IndexSettings(encoder.name, encoder.recipe, encoder.dimensions, encoder.metric, top)
    try:
        store = Store.create(collection.engine, collection.name, settings)
        store.lexicon.put([Word(word) for word in words])
        store.photos.save(photos, {}).raise_failures()
        retag(collection)
        yield collection
    finally:
        drop(collection.engine, collection.name)


def tags_of(collection: Collection) -> dict[str, dict[str, float]]:
    return {found.photo.id: dict(found.photo.annotation.tags) for found in collection.store.photos.scan()}


def flickr(arguments: argparse.Namespace, corpus: Path) -> None:
    """A photo is right for a noun if one of its five captions has it. No caption is in the index."""
    lemmatiser = Lemmatiser(load_pipeline("en", Collection(home=arguments.home).home))
    rows = rows_of(arguments.data / "flickr300" / "captions.csv")
    right, nouns = defaultdict(set), Counter[str]()
    for tagged in lemmatiser.tag(Passage(caption, name) for name, caption in rows):
        nouns.update(term.form for term in tagged.terms if term.pos == "NOUN")
        for term in tagged.terms:
            right[term.form].add(tagged.passage.source)
            right[term.lemma].add(tagged.passage.source)
    lemma_of = {
        form: terms[0].lemma
        for form, terms in zip(nouns, lemmatiser.tag_entries(nouns), strict=True)
        if terms
    }
    sample = lemmatiser.tag(map(Passage, corpus.read_text(encoding="utf-8").splitlines()[::10]))
    common = Counter(term.lemma for own in sample for term in own.terms if term.pos == "NOUN")
    first = [word for word, _ in common.most_common(50)]

    def report(collection: Collection, name: str) -> None:
        store, tags = collection.store, tags_of(collection)
        words = store.lexicon.words()
        ranks = {}
        for noun, own in zip(nouns, WordFinder(store.analyzer, words).match(list(nouns)), strict=True):
            scores = {
                photo: max((t.get(words[row].word, 0) for row in own), default=0) for photo, t in tags.items()
            }
            hits = sorted(filter(scores.get, scores), key=lambda photo: -scores[photo])
            wanted = right[noun] | right[lemma_of.get(noun, noun)]
            ranks[noun] = next((rank for rank, photo in enumerate(hits) if photo in wanted), FIRST_PAGE)
        found = [noun for noun, rank in ranks.items() if rank < FIRST_PAGE]
        given = [photo in right[word] for photo, own in tags.items() for word in own if word in first]
        reached = [
            own.photo.id in right[word]
            for own in store.photos.scan()
            for word in dict(own.photo.annotation.tags + own.photo.annotation.parents)
            if word in first
        ]
        shares = (
            len(found) / len(nouns),
            list(ranks.values()).count(0) / len(nouns),
            sum(nouns[noun] for noun in found) / nouns.total(),
        )
        cells = [f"{share:.1%}" for share in shares] + [
            f"{sum(own)} of {len(own)}" for own in (given, reached)
        ]
        print(f"| {name} | {len(words):,} | {' | '.join(cells)} |", flush=True)

    print(f"{len(nouns)} distinct nouns. The first 50 words: {' '.join(first)}")
    print(
        "| | words | nouns found | found first | by occurrence | right tags of the first 50 | with their kinds |"
    )
    with indexed(
        arguments, arguments.data / "flickr300", {name: [] for name, _ in rows}, first, None
    ) as collection:
        report(collection, "before")
        for level in arguments.levels:
            done = extend(collection, Request([corpus], settings=ExtensionSettings(level)))
            report(collection, f"level {level}")
            print(done.blocks, done.levels[-1])
            undo(collection)


def corel(arguments: argparse.Namespace, corpus: Path) -> None:
    """Five tags a photo, measured on the 260 words."""
    folder = arguments.data / "corel5k"
    words = (folder / "words.txt").read_text(encoding="utf-8").split()
    train, test = (
        {name: tags.split(";") for name, tags in rows_of(folder / f"{part}.csv")}
        for part in ("train", "test")
    )

    def report(collection: Collection, name: str) -> None:
        tags = tags_of(collection)
        scores = np.array([[tags[photo].get(word, 0) for word in words] for photo in test], np.float32)
        given = np.array([[word in tags[photo] for word in words] for photo in test])
        quality = measure(scores, given, np.array([[word in own for word in words] for own in test.values()]))
        figures = " | ".join(f"{value:.3f}" for value in (quality.precision, quality.recall, quality.f1))
        print(
            f"| {name} | {figures} | {quality.words_found} | {5 - given.sum() / len(test):.2f} |", flush=True
        )

    print("| | P | R | F1 | N+ | new words among a photo's five tags |")
    with indexed(arguments, folder, train | {name: [] for name in test}, words, 5) as collection:
        report(collection, "before")
        for name, settings in (
            ("--max-terms 0", ExtensionSettings(max_terms=0)),
            ("defaults", ExtensionSettings()),
        ):
            done = extend(collection, Request([corpus], settings=settings))
            report(collection, name)
            print(done.blocks, f"{len(done.words)} words, {done.passages} passages")
            undo(collection)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("collection", choices=["flickr", "corel"])
    parser.add_argument("--corpus", type=Path, help="by default the sample captions")
    parser.add_argument("--levels", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--vectors", type=Path, help="a folder of .npz files with `files` and `vectors`")
    parser.add_argument("--home", type=Path, default=os.environ.get("PICTAG_HOME"))
    parser.add_argument("--url")
    arguments = parser.parse_args()
    corpus = arguments.corpus or arguments.data / "text" / "corpora" / "en_photo_captions.txt"
    (flickr if arguments.collection == "flickr" else corel)(arguments, corpus)


if __name__ == "__main__":
    main()
