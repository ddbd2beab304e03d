"""How well `search` finds the Flickr sample's photos, with no caption in the index.

Usage: python -m benchmarks.search_quality DATA [--vectors FILE] [--index NAME] [--keep] [--words-only]

DATA holds flickr300/. The cut-off was chosen on the photos at even places, with other absent words and with
the present words whose CRC is even, so the photos at odd places are also reported alone. The bare encoder is
fp32 SigLIP on a full decode. Its photo vectors take minutes, and are kept in FILE (.npy) if that is given.
"""

import argparse
import csv
import os
import re
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import harness
from dcmrm.engine.finder import WordFinder
from dcmrm.model.hierarchy import Hierarchy
from pictag.collection import Collection
from pictag.retrieval.searcher import Searcher
from pictag.store.store import drop
from pictag.sync.indexing import index

# Chosen by a language model. No caption has any of them, which `main` checks.
ABSENT = """
    giraffe, elephant, penguin, zebra, kangaroo, octopus, flamingo, crocodile, panda, camel, gorilla, peacock,
    butterfly, seahorse, hedgehog, lasagna, sushi, pineapple, croissant, lobster, submarine, helicopter,
    steamroller, locomotive, hovercraft, volcano, pyramid, lighthouse, windmill, sauna, cactus, daffodil,
    piano, violin, harp, laptop, microscope, typewriter, chandelier, chessboard, astronaut, fireworks, satellite,
    aardvark, platypus, armadillo, accordion, sewing machine, cathedral, dinosaur
"""
GRAMMAR = """
    the and with into onto over under near next its are was were being that this these those there his her their
    some while who which for from two three four one down through out off has have other another each around
    behind front along across against side above outside inside him they them
"""
# A word is present if this many of one photo's five captions use it, and common if this many photos' do at all.
AGREEING, COMMON = 3, 15


def read_captions(folder):
    captions = defaultdict(list)
    with open(folder / "captions.csv", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            captions[str(folder / row["file"])].append(row["caption"])
    return captions


def bare_encoder(own, captions, kept):
    """A function from texts to their cosines with each photo."""
    encoder = own.open_encoder("siglip-fp32")
    if kept and kept.exists():
        photos = np.load(kept)
    else:
        photos = np.array([encoder.encode_picture(Image.open(path).convert("RGB")) for path in captions])
        if kept:
            np.save(kept, photos)
    return lambda texts: encoder.encode_texts(texts) @ photos.T


def bare_ranks(cosines, captions):
    scores = np.array([cosines(texts) for texts in captions.values()])
    return np.array([(rows > rows[:, [place]]).sum(axis=1) for place, rows in enumerate(scores)])


def report_sentences(found, captions, bare):
    def rank(path, caption):
        paths = found(caption, 5)
        return paths.index(path) if path in paths else 5

    ranks = np.array([[rank(path, caption) for caption in texts] for path, texts in captions.items()])
    print("| captions | R@1 | R@5 | bare fp32 R@1 | bare fp32 R@5 |\n|---|---|---|---|---|")
    for name, photos in (("all", slice(None)), ("of the odd photos", slice(1, None, 2))):
        shares = [f"{(own[photos] < top).mean():.3f}" for own in (ranks, bare) for top in (1, 5)]
        print(f"| {ranks[photos].size:,} {name} | {' | '.join(shares)} |")


def report_common(own, found, captions, cosines):
    """A hit is right if a caption has the word or a kind of it. Captions leave much out, so this is a floor."""
    words = own.store.lexicon.words()
    finder, hierarchy = WordFinder(own.store.analyzer, words), Hierarchy.of(words)
    said = {path: {row for rows in finder.find(texts) for row in rows} for path, texts in captions.items()}
    shown = {path: hierarchy.with_ancestors(rows) for path, rows in said.items()}
    common = [
        row
        for row, count in Counter(row for rows in said.values() for row in rows).items()
        if count >= COMMON
    ]
    paths = np.array(list(captions))
    searches = {
        "`search`": lambda word: found(word, 10),
        "`search --all`": lambda word: found(word, 10, cut_off=False),
        "bare fp32": lambda word: paths[np.argsort(-cosines([f"a photo of {word}."])[0])[:10]],
    }
    print(f"\n| {len(common)} common words | P@10 | of the hits given | words under 0.5 |\n|---|---|---|---|")
    for name, search in searches.items():
        right = {words[row].word: [row in shown[path] for path in search(words[row].word)] for row in common}
        total, given = sum(map(sum, right.values())), sum(map(len, right.values()))
        poor = ", ".join(f"{word} {sum(hits)}/{len(hits)}" for word, hits in right.items() if sum(hits) < 5)
        print(f"| {name} | {total / 10 / len(common):.3f} | {total / given:.3f} | {poor} |")


def report_cut_off(own, found, captions):
    def report(title, words, wrong):
        print(f"{title}: {len(wrong)} of {len(words)} ({len(wrong) / len(words):.1%}) {', '.join(wrong)}")

    absent = [word.strip() for word in ABSENT.split(",")]
    everything = " ".join(caption.lower() for texts in captions.values() for caption in texts)
    assert not [word for word in absent if re.search(rf"\b{word}s?\b", everything)]
    report("\nAbsent words that find something", absent, [word for word in absent if found(word, 1)])
    agreed = Counter(
        word
        for texts in captions.values()
        for word, count in Counter(
            word for text in texts for word in {*re.findall("[a-z]{3,}", text.lower())}
        ).items()
        if count >= AGREEING and word not in GRAMMAR.split() and zlib.crc32(word.encode()) % 2
    )
    emptied = {word for word in agreed if not found(word, 1)}
    known = WordFinder(own.store.analyzer, own.store.lexicon.words()).match(list(agreed))
    for title, words in (
        ("Present words that find nothing", set(agreed)),
        ("  of the lexicon", {word for word, rows in zip(agreed, known, strict=True) if rows}),
        ("  present in two photos or more", {word for word, photos in agreed.items() if photos > 1}),
    ):
        report(title, words, sorted(words & emptied))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--index", default=harness.INDEX, help="the index to make, or to bring up to date")
    parser.add_argument("--keep", action="store_true", help="leave the index for the next run")
    parser.add_argument(
        "--words-only", action="store_true", help="leave out the captions, which take minutes"
    )
    arguments = parser.parse_args()
    folder = (arguments.data / "flickr300").resolve()
    captions = read_captions(folder)
    own = Collection(arguments.index, home=os.environ.get("PICTAG_HOME"))
    if not arguments.keep:
        drop(own.engine, own.name)
    index(own, folder / "images")
    searcher = Searcher(own)
    assert searcher.search().total == len(captions), "the index has other photos too"

    def found(query, limit, cut_off=True):
        return [hit.path for hit in searcher.search(query, limit=limit, cut_off=cut_off).hits]

    cosines = bare_encoder(own, captions, arguments.vectors)
    if not arguments.words_only:
        report_sentences(found, captions, bare_ranks(cosines, captions))
    report_common(own, found, captions, cosines)
    report_cut_off(own, found, captions)
    if not arguments.keep:
        drop(own.engine, own.name)


if __name__ == "__main__":
    main()
