"""A RAW file with its JPEG, and a Live Photo with its clip, are one result and share corrections."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import pictag
from dcmrm.words import Keyword
from pictag.media.shots import belong_together, joined
from pictag.photo import Extraction, StoredFile, StoredPhoto
from pictag.tagging.corrections import Correction
from tests.support.command import Command
from tests.support.pictures import save_dng, save_sidecar

NOON = "2020-05-01T12:00:00"


def photo(path, taken=NOON, camera="Acme One", duration=None, **fields):
    extractions = {"video": Extraction("1", {"kind": ["video"], "duration": [duration]})} if duration else {}
    return StoredPhoto(
        path, path, 1, 1, extractions, (StoredFile(path, "", taken=taken, camera=camera),), **fields
    )


@pytest.mark.parametrize(
    ("other", "look_alike", "is_one_shot"),
    [
        (photo("/a/img_1.CR3"), False, True),
        (photo("/a/RAW/IMG_1.dng"), False, True),
        (photo("/a/IMG_1.dng", camera="One"), False, True),
        (photo("/a/IMG_1.dng", camera="Acme Two"), True, False),
        (photo("/a/IMG_1.dng", "2020-05-01T13:00:00"), True, False),
        (photo("/a/IMG_1.dng", None, None), True, True),
        (photo("/a/IMG_1.dng", None, None), False, False),
        (photo("/b/IMG_1.dng", None, None), True, False),
        (photo("/a/IMG_2.dng"), True, False),
        (photo("/a/IMG_1.heic"), True, False),
        (photo("/a/IMG_1.MOV", "2020-05-01T11:59:58+02:00", duration="2.9"), False, True),
        (photo("/a/IMG_1.MOV", "2020-05-01T09:59:58+00:00", None, "2.9"), True, True),
        (photo("/a/IMG_1.MOV", "2020-05-01T09:59:58+00:00", None, "2.9"), False, False),
        (photo("/a/IMG_1.MOV", "2020-05-01T12:10:00", duration="2.9"), True, False),
        (photo("/a/IMG_1.MOV", duration="40"), True, False),
    ],
)
def test_a_shot_needs_one_name_camera_and_time(other, look_alike, is_one_shot):
    still = photo("/a/IMG_1.JPG")
    assert (
        belong_together(still, other, look_alike) == belong_together(other, still, look_alike) == is_one_shot
    )


def test_the_newer_verdict_holds_for_all_and_of_two_as_old_neither_is_lost():
    cat, dog = (Keyword("cat", "user"),), (Keyword("dog", "user"),)
    raw = photo("/a/1.dng", added_keywords=cat + dog)
    still, raw = joined([raw, photo("/a/1.jpg", rejections=cat)])
    assert [(own.added_keywords, own.rejections) for own in (still, raw)] == [(dog, cat), (cat + dog, ())]
    assert joined([still, raw]) == [still, raw]
    after = joined([still, replace(raw, added_keywords=(), rejections=dog)])
    assert [(own.added_keywords, own.rejections) for own in after] == [((), dog), ((), dog)]


def files(library, query=""):
    results = pictag.search(library.collection, query, facets=True)
    assert results.total == len(results.hits) == sum(own.count for own in results.facets["kind"])
    return sorted([Path(path).name for path in hit.files] for hit in results.hits)


def test_a_shot_is_one_result_through_corrections_and_until_a_file_goes(library):
    taken = f"<exif:DateTimeOriginal>{NOON}</exif:DateTimeOriginal>"
    save_sidecar(save_dng(library / "1.dng"), body=taken)
    library.sync()
    pictag.confirm(library.collection, library / "1.dng", "beagle")
    library.add("1.jpg", taken="2020:05:01 12:00:00", camera="Acme One")
    library.add("older/1.jpg", seed=2, taken="2011:05:01 12:00:00", camera="Acme One")
    library.sync()
    both = [["1.jpg", "1.dng"]]
    assert files(library) == [["1.jpg"], *both]
    assert files(library, "keyword:dog") == files(library, "keyword:heron") == files(library, "1.dng") == both
    assert library.show("1.jpg").keywords == ("beagle",)

    pictag.reject(library.collection, library / "1.dng", "heron")
    pictag.forget(library.collection, library / "1.jpg", "beagle")
    assert files(library, "heron") == files(library, "keyword:beagle") == []
    correction = Correction(library.collection.store, "cat")
    identifier = pictag.search(library.collection, "2020").hits[0].id
    assert list(correction.make([identifier], "confirm", None)) == [identifier]
    assert library.show("1.dng").keywords == ("cat",)
    correction.undo(library.collection.store, None)
    assert library.sync() == {"unchanged": 3}
    assert [(own.keywords, own.rejections) for own in map(library.show, both[0])] == [((), ("heron",))] * 2

    (library / "1.jpg").unlink()
    library.sync()
    assert files(library) == [["1.dng"], ["1.jpg"]]


def test_a_cameras_pair_is_one_line_of_a_search(library, shared_data):
    shutil.copytree(shared_data / "reported/raw-and-jpeg", library.root, dirs_exist_ok=True)
    library.sync()
    (hit,) = Command(library.collection).json("search")
    assert hit["files"] == [hit["path"], str(library / "IMG_1.dng")]
