"""Search and tagging on everyday photos, as a user gets them. `scripts/figures` runs it.

Usage: python -m benchmarks.everyday DATA [--half tune] [--parts things tags captions] [--translations FILE]

DATA holds coco/ and flickr300/. Photos are indexed and taught by the command line. Searches go through `Searcher`,
or with --processes each through its own `pictag search`, which gives the same hits far more slowly.
A line of FILE is a Flickr photo's name and its caption in several languages, with tabs between.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import pictag
from benchmarks import everyday_data, harness

PARTS = ("things", "tags", "captions")
# Model-labelled: none is in a photo of either half.
ABSENT = """
    penguin, kangaroo, octopus, flamingo, crocodile, panda, gorilla, peacock, butterfly, seahorse, hedgehog, sushi,
    lobster, submarine, helicopter, steamroller, hovercraft, volcano, pyramid, windmill, sauna, cactus, violin, harp,
    microscope, typewriter, chessboard, astronaut, fireworks, satellite, aardvark, platypus, armadillo, accordion,
    sewing machine, dinosaur, dolphin, tiger, igloo, saxophone
"""
# A hit is right if one of its captions has the pattern. Captions leave much out, so the figures are floors.
DETAILS = {
    "smiling": "smil|laugh|grin",
    "backpack": "back ?pack|hiker",
    "red jacket": r"red (\w+ )?(jacket|coat|suit|top)",
    "sunglasses": "sunglasses",
    "helmet": "helmet",
    "blue shirt": r"blue (\w+[ -])?(shirt|top)",
    "brown dog": r"(brown|tan|golden) (\w+ )*dog",
    "dog on the beach": "dog.*(beach|sand|shore)",
}
LANGUAGES = {
    "dog": ("犬", "собака", "Hund", "perro", "狗"),
    "beach|shore|sand": ("plage", "Strand", "пляж", "海滩"),
    "snow|ski": ("雪", "nieve", "снег"),
    "bike|bicycl|cyclist": ("Fahrrad", "自転車", "велосипед"),
}
BLACK_DOG = r"black (dog|lab|pupp)|black , \w+ dog|dark (colored )?dog"


class Index:
    """One folder's photos."""

    def __init__(self, arguments, name, folder):
        self.own = pictag.Collection(f"{arguments.index}-{name}", home=arguments.home)
        self.folder, self.arguments = folder.resolve(), arguments
        self.options = ["--encoder", arguments.encoder] if arguments.encoder else []

    def __enter__(self):
        run = self.run("index", self.folder, *self.options)
        if count := run.result["added"]:
            size = pictag.status(self.own).bytes / 1e3
            print(
                f"Indexed {count} photos: {run.cpu:.1f} CPU s, {run.megabytes:.0f} MB, an index of {size:,.0f} KB"
            )
        self.searcher = pictag.Searcher(self.own)
        return self

    def __exit__(self, *_):
        if not self.arguments.keep:
            pictag.drop(self.own)

    def run(self, *command):
        return harness.pictag(self.own, *command)

    def find(self, query, limit=None):
        if not self.arguments.processes:
            return [Path(hit.path) for hit in self.searcher.search(query, limit=limit).hits]
        options = ["--json", "--limit", str(limit or 0), "--index", self.own.name, "--", query]
        command = [sys.executable, "-m", "pictag", "search", *options]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
        return [Path(json.loads(line)["path"]) for line in lines]


def quality(found, truth):
    """For tables of photos by words: over all pairs, and from the means over the words."""
    right = (found & truth).sum(axis=0)
    pooled = right.sum() / found.sum(), right.sum() / truth.sum()
    means = (right / np.maximum(found.sum(axis=0), 1)).mean(), (right / truth.sum(axis=0)).mean()
    return "; by word ".join(
        f"P {p:.3f}, R {r:.3f}, F1 {2 * p * r / (p + r):.3f}" for p, r in (pooled, means)
    )


def report_things(index, things, words, truth):
    hits = {word: set(index.find(word)) for word in words}
    found = np.array([[path in hits[word] for word in words] for path in things])
    empty, person = [word for word in words if not hits[word]], words.index("person")
    print(f"Searches for {len(words)} things: {quality(found, truth)}")
    print(f"  wrongly empty: {len(empty) / len(words):.1%} ({', '.join(empty)})")
    print(f"  `person` finds {found[truth[:, person], person].mean():.1%}")
    absent = [word.strip() for word in ABSENT.split(",")]
    wrong = [word for word in absent if index.find(word, 1)]
    print(
        f"  {len(absent)} absent things: {1 - len(wrong) / len(absent):.1%} match nothing ({', '.join(wrong)})"
    )


def report_tags(index, things, words, truth):
    with tempfile.TemporaryDirectory() as folder:
        (lexicon := Path(folder, "words.txt")).write_text("\n".join(words), "utf-8")
        index.run("index", index.folder, "--lexicon", lexicon, "--top", "3")
    tags = {Path(own["path"]): {tag["word"] for tag in own["tags"]} for own in harness.exported(index.own)}
    print(
        "Three tags a photo:",
        quality(np.array([[word in tags[path] for word in words] for path in things]), truth),
    )
    encoder = index.own.encoder
    photos = np.array([encoder.encode_picture(Image.open(path).convert("RGB")) for path in things])
    cosines = photos @ encoder.encode_texts([f"a photo of {word}." for word in words]).T
    print("  the bare cosine:", quality(cosines >= np.sort(cosines, axis=1)[:, [-3]], truth))


def report_captions(index, captions, paths, translations):
    def recall(pairs):
        hits = [(path, index.find(text, 5)) for path, text in pairs]
        return np.mean([[own[:1] == [path], path in own] for path, own in hits], axis=0)

    def precision(pairs):
        hits = [(pattern, path) for query, pattern in pairs for path in index.find(query, 5)]
        right = sum(says(pattern, path) for pattern, path in hits)
        return f"P@5 {right / 5 / len(pairs):.2f}, and {right / max(len(hits), 1):.2f} of the hits given"

    def says(pattern, path):
        return any(re.search(pattern, text.lower()) for text in captions[path])

    print(
        "{} captions: first {:.3f}, R@5 {:.3f}".format(
            len(paths), *recall((own, captions[own][0]) for own in paths)
        )
    )
    if translations:
        names, *languages = zip(
            *(line.split("\t") for line in translations.read_text("utf-8").splitlines()), strict=True
        )
        shares = [
            recall(zip((index.folder / name for name in names), own, strict=True))[1] for own in languages
        ]
        print(
            f"{len(names)} translated captions: R@5 {np.mean(shares):.3f}, by language {np.round(shares, 2)}"
        )
    print("Colours, clothes and expressions:", precision(DETAILS.items()))
    print(
        "Words in other languages:",
        precision([(word, key) for key, own in LANGUAGES.items() for word in own]),
    )
    dogs = [
        path for path in paths if sum(bool(re.search(BLACK_DOG, own.lower())) for own in captions[path]) > 2
    ]
    dogs = [path for path in dogs if not says("and a|white|brown", path)]
    dogs = sorted(dogs, key=lambda path: says("dogs", path))[:3]
    index.run("confirm", *dogs, "Rex")
    named = pictag.search(index.own, "Rex", limit=None).hits
    index.run("forget", *dogs, "Rex")
    others = {Path(hit.path) for hit in named} - set(dogs)
    wrong = sorted(path.name for path in others if not says(BLACK_DOG, path))
    print(
        f"A name taught on {len(dogs)} black dogs: {len(others)} more photos, {len(wrong)} with no black dog",
        *wrong,
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=("report", "tune"), default="report")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--translations", type=Path, metavar="FILE")
    parser.add_argument("--encoder")
    parser.add_argument("--processes", action="store_true")
    parser.add_argument("--index", default="everyday", help="the start of the indices' names")
    parser.add_argument("--keep", action="store_true", help="leave the indices; `tags` changes the lexicon")
    arguments = parser.parse_args()
    arguments.home = pictag.Collection(home=os.environ.get("PICTAG_HOME")).home
    things = everyday_data.coco(arguments.data, arguments.half)
    words = sorted(set().union(*things.values()))
    truth = np.array([[word in own for word in words] for own in things.values()])
    if {"things", "tags"} & {*arguments.parts}:
        with Index(arguments, arguments.half, arguments.data / "coco" / arguments.half) as index:
            for part, report in (("things", report_things), ("tags", report_tags)):
                if part in arguments.parts:
                    report(index, things, words, truth)
    if "captions" in arguments.parts:
        captions = everyday_data.captions(arguments.data)
        with Index(arguments, "flickr", arguments.data / "flickr300" / "images") as index:
            paths = list(captions)[arguments.half == "report" :: 2]
            report_captions(index, captions, paths, arguments.translations)


if __name__ == "__main__":
    main()
