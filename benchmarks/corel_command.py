"""Corel5k as a user would run it: `pictag index --labels`, then the tags that the index holds.

Usage: python -m benchmarks.corel_command DATA [--settings NAME...]

DATA holds corel5k/. The photos are copied into one folder under names made from their content, since a
file's number gives away its theme. The test photos' keywords reach only the scoring.
"""

import argparse
import csv
import hashlib
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.corel_data import print_table
from dcmrm.model.metrics import measure, query_precision
from pictag.exchange.labels import read_labels
from pictag.vocabulary.lexicon import read_lexicon

SETTINGS = {
    "untaught": ("siglip2", 0),
    "three-a-word": ("siglip2", 3),
    "classic": ("classic", None),
    "taught": ("siglip2", None),
}
LENGTHS = (1, 2, 3, 4)


def by_content(labels):
    """A split's rows by their new names, in those names' order."""
    rows = read_labels(labels).rows
    return dict(
        sorted(
            ((f"x{hashlib.sha256(row.path.read_bytes()).hexdigest()}.jpg", row) for row in rows),
            key=lambda pair: pair[0],
        )
    )


def lessons(train, count):
    """The keywords to teach, by file: all of them, or each word on its first `count` photos alone."""
    used, chosen = Counter(), {}
    for name, row in train.items():
        if wanted := [word for word in row.keywords if count is None or used[word] < count]:
            used.update(wanted)
            chosen[name] = wanted
    return chosen


def tags_after_indexing(work, lexicon, photos, keywords, encoder):
    """Each file's tags with their scores, and the seconds that `index` took."""
    for name, row in photos.items():
        shutil.copyfile(row.path, work / name)
    options = ["--lexicon", lexicon, "--top", "5", "--encoder", encoder]
    if keywords:
        with (work / "labels.csv").open("w", newline="") as file:
            rows = [(name, ";".join(own)) for name, own in keywords.items()]
            csv.writer(file).writerows([("file", "tags"), *rows])
        options += ["--labels", work / "labels.csv"]
    own = harness.collection()
    run = harness.pictag(own, "index", work, *options)
    assert not run.result["failed"]
    return {
        Path(photo["path"]).name: {tag["word"]: tag["score"] for tag in photo["tags"]}
        for photo in harness.exported(own)
    }, run.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    arguments = parser.parse_args()
    corel = arguments.data / "corel5k"
    words = [word.word for word in read_lexicon(corel / "words.txt")]
    train, test = by_content(corel / "train.csv"), by_content(corel / "test.csv")
    truth = np.array([[word in row.keywords for word in words] for row in test.values()])

    def row_of(setting):
        encoder, count = SETTINGS[setting]
        keywords = {name: own for name, own in lessons(train, count).items() if name not in test}
        photos = {name: train[name] for name in keywords} | test
        with tempfile.TemporaryDirectory() as work:
            tags, seconds = tags_after_indexing(Path(work), corel / "words.txt", photos, keywords, encoder)
        tagged = np.array([[word in tags[name] for word in words] for name in test])
        scores = np.array([[tags[name].get(word, 0) for word in words] for name in test], np.float32)
        assert (tagged.sum(axis=1) == 5).all()
        found = measure(scores, tagged, truth)
        at_five = [query_precision(scores, truth, length) for length in LENGTHS]
        quality = (found.precision, found.recall, found.f1, found.words_found)
        return (setting, len(keywords), *quality, *at_five, round(seconds))

    headings = ("setting", "labelled", "P", "R", "F1", "N+", *(f"P@5, {n}" for n in LENGTHS), "seconds")
    print_table("Corel5k, five tags a photo", headings, [row_of(each) for each in arguments.settings])


if __name__ == "__main__":
    main()
