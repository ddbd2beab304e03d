"""Everyday photos with labels: COCO's things, and Flickr8k's captions.

Constants are chosen on `coco/tune` and on the Flickr photos at even places. The others are only reported on.
"""

import csv
from collections import defaultdict
from pathlib import Path

# COCO's words that the default lexicon spells otherwise.
SPELLINGS = {
    "dining table": "table",
    "sports ball": "ball",
    "tennis racket": "racket",
    "remote": "remote control",
    "mouse": "computer mouse",
    "skis": "ski",
    "hair drier": "hair dryer",
}


def coco(data, half):
    """The things in each photo, by its path."""
    with open(data / "coco" / f"{half}.csv", encoding="utf-8", newline="") as file:
        return {
            (data / "coco" / row["file"]).resolve(): set(filter(None, row["tags"].split(";")))
            for row in csv.DictReader(file)
        }


def captions(data):
    """Each Flickr photo's five captions, by its path."""
    found = defaultdict(list)
    with open(data / "flickr300" / "captions.csv", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            found[(data / "flickr300" / row["file"]).resolve()].append(row["caption"])
    return dict(found)


def table(name):
    """The rows of one of the model-labelled files beside the benchmarks."""
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]
