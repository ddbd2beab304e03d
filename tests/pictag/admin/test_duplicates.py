"""Groups of near-identical photos."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import pictag
from dcmrm.profile import SIGLIP2
from pictag.admin.duplicates import Likeness
from pictag.admin.neighbours import leaves
from pictag.extractors.sketch import Sketch
from pictag.store.outlines import Outline
from tests.support.command import Command
from tests.support.pictures import DNG_SIZE, drawing, quadrants, real_photo, save_dng, save_sidecar
from tests.support.system import needs_links


def groups(vectors, sketches=None, durations=None):
    """Of made-up photos, the earlier being the better."""
    rows, nothing = np.arange(len(vectors)), [None] * len(vectors)
    known = [
        Outline("", 1, Sketch(None).of_picture(picture).packed_vector if picture else b"", duration)
        for picture, duration in zip(sketches or nothing, durations or nothing, strict=True)
    ]
    likeness = Likeness(known, np.array(vectors, np.float32), rows, SIGLIP2)
    return [own for own in likeness.groups(likeness.graph(), rows.tolist()) if len(own) > 1]


@needs_links
def test_the_original_leads_its_copies_and_no_file_changes(library):
    cat = real_photo("chelsea")
    library.add("z-original.jpg", cat, camera="Acme One")
    library.add("a-messenger.jpg", cat.resize((338, 225)))
    shutil.copy(library / "z-original.jpg", library / "z-original copy.jpg")
    library.add("coffee.jpg", real_photo("coffee"))
    (library / "link.jpg").symlink_to(library / "coffee.jpg")
    library.add("shot.jpg", quadrants(DNG_SIZE), taken="2020:05:01 12:00:00", camera="Acme One")
    taken = "<exif:DateTimeOriginal>2020-05-01T12:00:00</exif:DateTimeOriginal>"
    save_sidecar(save_dng(library / "shot.dng"), body=taken)
    library.index()
    before = {path: path.read_bytes() for path in library.root.iterdir()}

    (group,) = Command(library.collection).json("duplicates")
    assert [(Path(own["path"]).name, own["is_exact"], own["width"]) for own in group["files"]] == [
        ("z-original.jpg", False, 451),
        ("z-original copy.jpg", True, 451),
        ("a-messenger.jpg", False, 338),
    ]
    assert {path: path.read_bytes() for path in library.root.iterdir()} == before

    # A file that is gone must never pass for the copy to keep.
    for name in ("z-original.jpg", "z-original copy.jpg"):
        (library / name).unlink()
    assert Path(pictag.duplicates(library.collection)[0][0].path).name == "a-messenger.jpg"
    library.index()
    assert pictag.duplicates(library.collection) == []


def test_a_raw_file_is_no_duplicate_of_its_jpeg():
    known = [Outline("", 1, b"", None), Outline("", 1, b"", None, is_listed=False)]
    assert not Likeness(known, np.ones((2, 4), np.float32), np.arange(2), SIGLIP2).graph().nnz


def test_a_slow_pan_is_not_one_group():
    angles = np.arange(6) * 0.2
    assert groups(np.column_stack([np.cos(angles), np.sin(angles)])) == [[0, 1], [2, 3], [4, 5]]


def test_equal_vectors_need_the_same_layout_or_length():
    def page(seed):
        picture, chance = Image.new("L", (320, 320), 255), np.random.default_rng(seed)
        for top in range(60, 260, 20):
            ImageDraw.Draw(picture).rectangle((60, top, chance.integers(160, 260), top + 8), 0)
        return picture

    equal = [[1, 0]] * 4
    assert groups(equal, [drawing(1), drawing(2), drawing(1).reduce(2), drawing(3)]) == [[0, 2]]
    assert groups(equal, [page(1), page(2), page(3), page(2).reduce(2)]) == [[1, 3]]
    assert groups(equal, durations=[12, None, 12.1, 30]) == [[0, 2]]


def test_twins_meet_in_a_small_share_of_all_pairs():
    chance, count, twins = np.random.default_rng(0), 16_000, 500
    vectors = chance.standard_normal((count, 64), np.float32)
    vectors[:twins] = vectors[-twins:] + 0.2 * chance.standard_normal((twins, 64), np.float32)
    found = list(leaves(vectors.__getitem__, np.arange(count), trees=12))
    met = np.concatenate([np.intersect1d(own, own - (count - twins)) for own in found])
    assert len(set(met)) >= 0.99 * twins
    assert sum(len(own) ** 2 for own in found) <= 12 * 256 * count
