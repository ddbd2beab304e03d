"""What each encoder loses against fp32 on Corel5k, untaught and taught, at five tags a photo.

Usage: python benchmarks/encoder_accuracy.py DATA VECTORS [--home HOME] [--every N] [--encoders NAME...]

DATA holds corel5k/. Photo vectors are kept in the folder VECTORS by recipe: making them takes about half an
hour of one core. Untaught, the model sees the test photos and no keyword; taught, also the training photos
with theirs. Prints JSON.
"""

import argparse
import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from recipe import HOME

from dcmrm.model.evidence import Photo, make_vocabulary
from dcmrm.model.learning import learn, statistics_of
from dcmrm.model.metrics import measure
from pictag.encoders.catalog import open_encoder
from pictag.exchange.labels import read_labels
from pictag.machine import cores
from pictag.media.read import open_picture
from pictag.vocabulary.lexicon import read_lexicon


def vectors_of(encoder, rows, path):
    def encode(row):
        return encoder.encode_picture(open_picture(row.path, encoder.side))

    if not path.exists():
        with ThreadPoolExecutor(cores()) as pool:
            np.save(path, list(pool.map(encode, rows)))
    return np.load(path)


def photo(row, vector, keywords=()):
    # A file's number gives away its theme, so the id comes from the content.
    return Photo(hashlib.sha256(row.path.read_bytes()).hexdigest(), vector, tuple(keywords))


def quality(vocabulary, examples, photos, truth):
    everything = [*examples, *photos]
    model = learn(vocabulary, examples, everything, statistics_of(vocabulary, everything))
    scores, tagged = model.probabilities(photos), np.zeros_like(truth)
    for chosen, own in zip(tagged, scores, strict=True):
        chosen[model.choose(own, top=5)] = True
    measured = measure(scores, tagged, truth)
    return {"f1": measured.f1, "map": measured.mean_average_precision}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--home", type=Path, default=HOME)
    parser.add_argument("--every", type=int, default=1, help="use every Nth photo, for a quick check")
    parser.add_argument("--encoders", nargs="+", default=["siglip2", "siglip2-fast"])
    arguments = parser.parse_args()
    arguments.vectors.mkdir(parents=True, exist_ok=True)
    corel, every = arguments.data / "corel5k", arguments.every
    words = read_lexicon(corel / "words.txt")
    row_of = {word.word: row for row, word in enumerate(words)}
    train, test = (read_labels(corel / f"{split}.csv").rows[::every] for split in ("train", "test"))
    truth = np.array([[word.word in row.keywords for word in words] for row in test])

    results, reference, exact = {}, None, arguments.encoders[0].partition("-")[0] + "-fp32"
    for name in (exact, *arguments.encoders):
        encoder = open_encoder(name, arguments.home)
        known, unknown = (
            vectors_of(encoder, rows, arguments.vectors / f"{encoder.recipe}-{split}-{len(rows)}.npy")
            for split, rows in (("train", train), ("test", test))
        )
        reference = unknown if reference is None else reference
        vocabulary = make_vocabulary(words, encoder.profile, encoder.encode_texts)
        examples = [
            photo(row, vector, map(row_of.get, row.keywords))
            for row, vector in zip(train, known, strict=True)
            if row.keywords
        ]
        photos = list(map(photo, test, unknown))
        result = results[name] = {"cosine": float((unknown * reference).sum(axis=1).mean())}
        for mode, taught in (("untaught", []), ("taught", examples)):
            result[mode] = quality(vocabulary, taught, photos, truth)
            result[mode]["f1_loss"] = results[exact][mode]["f1"] - result[mode]["f1"]
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
