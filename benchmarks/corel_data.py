"""Corel5k as the model's evidence."""

import argparse
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.recipe import HOME
from dcmrm.model.evidence import Photo
from dcmrm.model.trials import Trial
from dcmrm.regions import Regions, pack_region
from pictag.encoders.catalog import open_encoder
from pictag.exchange.labels import read_labels
from pictag.media.read import open_picture
from pictag.tagging.annotator import vocabulary_of
from pictag.vocabulary.lexicon import read_lexicon


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds corel5k/")
    parser.add_argument("vectors", type=Path, help="a folder that keeps the photos' vectors between runs")
    parser.add_argument("--home", type=Path, default=HOME)
    parser.add_argument("--every", type=int, default=1, help="use every Nth photo, for a quick check")
    parser.add_argument("--validation", action="store_true", help="test on a ninth of the training photos")
    return parser


def load(arguments, encoder_name):
    """The standard split, or with --validation one that never touches the test photos."""
    encoder, folder = open_encoder(encoder_name, arguments.home), arguments.data / "corel5k"
    words = read_lexicon(folder / "words.txt")
    row_of = {word.word: row for row, word in enumerate(words)}

    def photos(split):
        rows = read_labels(folder / f"{split}.csv").rows[:: arguments.every]
        views = _views(encoder, rows, arguments.vectors / f"{encoder.recipe}-{split}-{len(rows)}.npy")
        # A file's number gives away its theme, so id and order come from the content, as in an index.
        found = [
            Photo(
                hashlib.sha256(row.path.read_bytes()).hexdigest(),
                vector,
                tuple(map(row_of.get, row.keywords)),
                regions=Regions(b"".join(pack_region(region, vector) for region in regions)),
            )
            for row, (vector, *regions) in zip(rows, views, strict=True)
        ]
        return sorted(found, key=lambda photo: photo.id)

    trial = Trial(vocabulary_of(words, encoder), photos("train"), [], np.arange(len(words)))
    return held_out(trial) if arguments.validation else replace(trial, test=photos("test"))


def held_out(trial):
    """A trial on a ninth of the training photos."""
    return replace(trial, train=[own for at, own in enumerate(trial.train) if at % 9], test=trial.train[::9])


def print_table(title, headings, rows):
    """In Markdown."""
    print(f"\n{title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)


def _views(encoder, rows, path):
    def encode(row):
        return np.vstack(encoder.encode_regions(open_picture(row.path, encoder.side))[:2], dtype=np.float16)

    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            np.save(path, list(pool.map(encode, rows)))
    return np.load(path).astype(np.float32)
