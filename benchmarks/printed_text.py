"""What reading only the chosen photos finds and costs, and how much a printed word should count towards a tag.

python benchmarks/printed_text.py DATA/coco [--encoder NAME]
"""

import argparse
import csv
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import collection, hardware
from threadpoolctl import threadpool_limits

import pictag
from pictag.extractors.printed_text import PrintedText
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.photo import EMBEDDING, StoredPhoto
from pictag.tagging.annotator import Tagging, records_of
from pictag.tagging.retag import stored_tagging


def choice(reader: PrintedText, photos: Sequence[StoredPhoto], seconds: np.ndarray) -> None:
    """A word has three or more letters. The photos of an upgraded index have no regions."""
    texts = (" ".join(photo.extracted("printed")).lower() for photo in photos)
    words = np.array([len({*re.findall(r"[^\W_]{3,}", text)}) for text in texts])
    halves = np.array([Path(photo.files[0].path).parent.name for photo in photos])
    bare = [
        replace(own, extractions={EMBEDDING: replace(own.extractions[EMBEDDING], parts=())}) for own in photos
    ]
    for name, stored in (("with regions", photos), ("without regions", bare)):
        is_chosen = np.array(reader.chooses(stored))
        for half in ("tune", "report", "all"):
            rows = (halves == half) | (half == "all")
            found, spent = (
                values[rows & is_chosen].sum() / values[rows].sum() for values in (words, seconds)
            )
            print(
                f"{name}, {half}: {is_chosen[rows].sum()} of {rows.sum()} photos, {found:.1%} of "
                f"{words[rows].sum()} words in {spent:.1%} of {seconds[rows].sum():.0f} CPU seconds"
            )


def weight(tagging: Tagging, photos: Sequence[StoredPhoto], folder: Path) -> None:
    """How well each η2 of Eq. 9 predicts whether the thing that a printed word names is in view."""
    with Path(__file__).with_suffix(".tsv").open() as file:
        pairs = list(csv.DictReader((line for line in file if line[0] != "#"), delimiter="\t"))
    by_path = {Path(photo.files[0].path): photo for photo in photos}
    evidence = tagging.annotator.evidence(records_of(by_path[folder / own["file"]] for own in pairs))
    rows = [tagging.annotator.rows[own["word"]] for own in pairs]
    is_shown = np.array([own["is_shown"] == "1" for own in pairs])
    for eta in range(5):
        model = replace(tagging.model, scorer=replace(tagging.model.scorer, text_weight=eta))
        chances = model.probabilities(evidence)[np.arange(len(rows)), rows]
        loss = -np.log(np.where(is_shown, chances, 1 - chances)).mean()
        print(
            f"η2 = {eta}: log loss {loss:.2f}; {chances.sum():.1f} of {len(pairs)} are expected in view, "
            f"and {is_shown.sum()} are"
        )


def main(folder: Path, encoder: str) -> None:
    own = collection()
    pictag.index(own, folder, encoder=encoder)
    reader = PrintedText(own.encoder, own.home, own.progress)
    reader.load()
    photos, seconds = [], []
    with threadpool_limits(1):
        for photo in [found.photo for found in own.store.photos.scan()]:
            start = time.process_time()
            found = reader.extract(read_photo(PhotoFile(photo.files[0].path, "")), photo)
            seconds.append(time.process_time() - start)
            photos.append(replace(photo, extractions={**photo.extractions, reader.name: found}))
    choice(reader, photos, np.array(seconds))
    weight(stored_tagging(own), photos, folder)
    pictag.drop(own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--encoder", default="siglip2")
    arguments = parser.parse_args()
    print(hardware())
    main(arguments.coco.absolute(), arguments.encoder)
