"""How well names and groups follow faces: the figures of docs/figures.md. It needs no engine.

    python benchmarks/faces.py ORL_HALF [--strangers FOLDER...] [--sweep]

ORL_HALF has a folder of portraits for each of 20 people. In each of 20 draws, three photos of 14 people get their
name as a keyword. Faces are taken as they are, and pasted into a camera-sized scene at several widths.
`--strangers` adds the faces of everyday photos, none of which may get a name, and measures how often one of those
faces, given a name, passes it to another. `--sweep` tries other thresholds.
"""

import argparse
import os
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from dcmrm.arrays import pack_vector, unpack_vector
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.extractors.faces import Faces
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.people.identities import Identities
from pictag.people.roster import Roster
from pictag.store.face_source import Sheet

DRAWS, NAMED, EXAMPLES = 20, 14, 3
SCENE, WIDTHS = (3200, 2400), (64, 96, 1900)


def sheets_of(extractor, paths):
    found = (extractor.of_still(read_photo(PhotoFile(str(path), ""))) for path in paths)
    return [Sheet(str(at), "", parts, [], [], [], [], ()) for at, parts in enumerate(found)]


def pasted(paths, width, folder):
    """A portrait's face takes up about four fifths of its width."""
    random = np.random.default_rng(width)
    for number, path in enumerate(paths):
        portrait = Image.open(path).resize((width, width * 112 // 92), Image.Resampling.LANCZOS)
        scene = Image.new("L", SCENE, 60)
        scene.paste(portrait, tuple(random.integers(np.subtract(SCENE, portrait.size)).tolist()))
        scene.save(target := folder / f"{number}.jpg", quality=90)
        yield target


def identified(sheets, names):
    """The faces of each sheet, by its place. `names` has the keywords."""
    rows = [at for at, sheet in enumerate(sheets) if sheet.parts]
    said = [replace(sheets[at], said=[names[at]]) if at in names else sheets[at] for at in rows]
    roster = Roster(Word(name, kind="person") for name in names.values())
    return dict(zip(rows, Identities(said, roster, 1).faces(), strict=True))


def naming(sheets, people):
    """Precision, recall, and recall with the faces that are offered for review."""
    counts, random = Counter(), np.random.default_rng(0)
    for _ in range(DRAWS):
        named = random.choice(np.unique(people), NAMED, replace=False)
        given = {
            int(at): str(own)
            for own in named
            for at in random.choice(np.flatnonzero(people == own), EXAMPLES, False)
        }
        counts["wanted"] += np.isin(people, named).sum() - len(given)
        for at, faces in identified(sheets, given).items():
            for face in () if at in given else faces:
                counts[face.state, at < len(people) and face.name == people[at]] += 1
    right = counts["guessed", True]
    return right / max(1, right + counts["guessed", False]), *(
        own / counts["wanted"] for own in (right, right + counts["suggested", True])
    )


def grouping(sheets, people):
    """Pairwise precision, recall and F1. A stranger's face is nobody else's."""
    faces = [
        (face.group, people[at] if at < len(people) else (at, face.box))
        for at, own in identified(sheets, {}).items()
        for face in own
    ]

    def pairs(values):
        return sum(count * (count - 1) // 2 for count in Counter(values).values())

    precision, recall = (
        pairs(faces) / max(1, pairs(group for group, _ in faces)),
        pairs(faces) / pairs(people),
    )
    return precision, recall, 2 * precision * recall / max(precision + recall, 1e-9)


def mistaken(strangers):
    """The number of faces on other photos that get the name, over every single face as its only exemplar."""
    alone = [replace(sheet, parts=[part]) for sheet in strangers for part in sheet.parts]
    photos = [sheet.id for sheet in alone]
    return sum(
        faces[0].state == "guessed" and photos[other] != photos[at]
        for at in range(len(alone))
        for other, faces in identified(alone, {at: "name"}).items()
    ), len(alone)


def scaled(sheets, threshold):
    """As if the threshold were this many times the model's."""
    return [
        replace(
            sheet,
            parts=[
                replace(own, packed_vector=pack_vector(unpack_vector(own.packed_vector) / threshold))
                for own in sheet.parts
            ],
        )
        for sheet in sheets
    ]


def report(title, sheets, people):
    figures = " ".join(f"{own:8.3f}" for own in (*naming(sheets, people), *grouping(sheets, people)))
    print(
        f"{title:24} {np.mean([bool(own.parts) for own in sheets[: len(people)]]):6.3f} {figures}", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", type=Path)
    parser.add_argument("--strangers", type=Path, nargs="*", default=[])
    parser.add_argument("--sweep", action="store_true")
    options = parser.parse_args()
    collection = Collection(home=os.environ.get("PICTAG_HOME"))
    extractor = Faces(None, collection.home, collection.progress)
    extractor.load()

    paths = sorted(options.half.glob("*/*.png"))
    people, sheets = np.array([path.parent.name for path in paths]), sheets_of(extractor, paths)
    strangers = sheets_of(
        extractor, [path for own in options.strangers for path in sorted(own.glob("*.jpg"))]
    )
    print(f"{'':24}  found  names: P       R  +review groups: P        R       F1")
    for threshold in (0.9, 0.95, 1, 1.05, 1.1) if options.sweep else (1,):
        report(f"threshold {threshold}", scaled(sheets, threshold), people)
        if strangers:
            report("  with the strangers", scaled(sheets + strangers, threshold), people)
            print(
                "  {} wrong names in all, with each of {} strangers in turn as an exemplar".format(
                    *mistaken(scaled(strangers, threshold))
                )
            )
    for width in () if options.sweep else WIDTHS:
        with tempfile.TemporaryDirectory() as folder:
            report(
                f"{width} of {SCENE[0]} pixels",
                sheets_of(extractor, pasted(paths, width, Path(folder))),
                people,
            )


if __name__ == "__main__":
    main()
