"""What faces cost: the figures of docs/figures.md.

    python -m benchmarks.face_cost photos FOLDER     CPU time of tagging its photos with faces, and of finding those
    python -m benchmarks.face_cost scale [FACES]     time and memory of grouping and naming made-up faces
    python -m benchmarks.face_cost index [FACES]     the same through the engine, with reading and writing

`photos` enlarges each to a JPEG of 12 megapixels with a camera's noise, unless it is that large already.
"""

import argparse
import hashlib
import os
import resource
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from benchmarks import harness
from dcmrm.arrays import pack_vector
from dcmrm.engine.documents import batches
from dcmrm.words import Annotation, Word
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.extractors.extractor import Extractors
from pictag.extractors.faces import Faces
from pictag.face import FACES, FaceLabel, face_version
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.people.identities import Identities
from pictag.people.listing import list_people
from pictag.people.roster import Roster
from pictag.people.update import update_people
from pictag.photo import EMBEDDING, Extraction, Part, StoredFile, StoredPhoto
from pictag.store.face_source import Sheet
from pictag.store.schema import IndexSettings
from pictag.store.store import Store, drop
from tests.support.faces import made_up_faces

PIXELS, NAMED = 12_000_000, 200


def camera_photo(path, target):
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    if (scale := (PIXELS / picture.width / picture.height) ** 0.5) < 1.2:
        return path
    pixels = np.asarray(picture.resize((round(picture.width * scale), round(picture.height * scale))))
    noise = np.random.default_rng(0).integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(target, quality=92)
    return target


def photos(folder, limit, encoder):
    collection = Collection(home=os.environ.get("PICTAG_HOME"))
    tagging, faces = (
        Extractors(collection.open_encoder(encoder)),
        Faces(None, collection.home, collection.progress),
    )
    faces.load()
    rows = []
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for original in sorted(folder.glob("*.jp*g")):
            if len(rows) <= limit and faces.of_still(read_photo(PhotoFile(str(original), ""))):
                file = PhotoFile(str(camera_photo(original, Path(scratch) / "photo.jpg")), "")
                start = time.process_time()
                tagging.of_photo(read_photo(file), {})
                middle, found = time.process_time(), faces.of_still(read_photo(file))
                rows.append((middle - start, time.process_time() - middle, len(found)))
    # The first photo loads the encoder.
    tagged, searched, count = np.mean(rows[1:], axis=0)
    print(
        f"{len(rows) - 1} photos with {count:.1f} faces each. CPU seconds to read and encode one: {tagged:.3f}"
    )
    print(
        f"to read it again and find and describe its faces: {searched:.3f}, or {searched / tagged:.2f} times that"
    )


def made_up(count):
    """Two faces a photo. A fifth are strangers, and the others follow Zipf's law. The most seen have 3 named faces."""
    random, known = np.random.default_rng(0), count // 50
    shares = 1 / np.arange(3, known + 3)
    people = np.where(
        random.random(count) < 0.2,
        known + np.arange(count),
        random.choice(known, count, p=shares / shares.sum()),
    )
    people[1::2] = np.where(people[1::2] == people[::2], known + np.arange(1, count, 2), people[1::2])
    vectors, uses, sheets = made_up_faces(people), Counter(), []
    for at in range(0, count, 2):
        parts = [
            Part("face", (0.1 + 0.5 * own, 0.2, 0.2, 0.3), None, pack_vector(vectors[at + own]))
            for own in range(2)
        ]
        uses[people[at]] += 1
        names = [f"Name{people[at]}"] * int(people[at] < NAMED and uses[people[at]] <= 3)
        labels = [FaceLabel(parts[0].box, name=own) for own in names]
        sheets.append(
            Sheet(hashlib.sha256(b"%d" % at).hexdigest(), face_version({}), parts, labels, names, [], [], ())
        )
    return (
        people,
        sheets,
        [Word(f"Name{own}", origin="user", is_name=True, kind="person") for own in range(NAMED)],
    )


@contextmanager
def measured(title):
    start, cpu = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(
        f"{title}: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} CPU s, peak {peak:.0f} MB"
    )


def scale(count):
    people, sheets, words = made_up(count)
    with measured(f"grouping and naming {count:,} faces"):
        found = list(Identities(sheets, Roster(words), 1).faces())
    clusters = [face.cluster for own in found for face in own]
    both, same, grouped = (
        sum(size * (size - 1) for size in Counter(own).values())
        for own in (zip(clusters, people, strict=True), people, clusters)
    )
    print(f"pairwise precision {both / grouped:.3f}, recall {both / same:.3f}")
    later = [
        replace(sheet, faces=faces * (at >= 50))
        for at, (sheet, faces) in enumerate(zip(sheets, found, strict=True))
    ]
    with measured("again, with 100 of them new"):
        list(Identities(later, Roster(words), max(clusters) + 1).faces())


def index(count):
    collection, (_, sheets, words) = harness.collection(), made_up(count)
    settings = IndexSettings("classic", "made up", 8, "l1", extractor_options={FACES: {}})
    store = Store.create(collection.engine, collection.name, settings, lambda new: new.lexicon.put(words))
    embedding = {EMBEDDING: Extraction("made up", packed_vector=pack_vector(np.ones(8)))}
    for page in batches(sheets, 1_000):
        stored = [
            StoredPhoto(
                own.id,
                own.id,
                4000,
                3000,
                embedding | {FACES: Extraction(own.version, parts=tuple(own.parts))},
                (StoredFile(f"/photos/{own.id}.jpg", "0"),),
                annotation=Annotation(people=tuple(own.said)),
                face_labels=tuple(own.labels),
            )
            for own in page
        ]
        store.photos.save(stored, {}).raise_failures()
    with measured(f"the first update of {count:,} faces"):
        update_people(collection)
    with measured("with nothing new"):
        update_people(collection)
    store.photos.delete(store.photos.get([sheets[-1].id]).values())
    with measured("after one change"):
        update_people(collection)
    with measured("listing the people"):
        list_people(collection, limit=100)
    drop(collection.engine, collection.name, collection.mirrors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("photos", "scale", "index"))
    parser.add_argument("input", nargs="?", default="100000")
    parser.add_argument("--photos", type=int, default=30)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    options = parser.parse_args()
    print(harness.hardware())
    if options.what == "photos":
        photos(Path(options.input), options.photos, options.encoder)
    else:
        {"scale": scale, "index": index}[options.what](int(options.input) // 2 * 2)


if __name__ == "__main__":
    main()
