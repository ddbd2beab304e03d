"""Any history of copies, moves, swaps and deletions, against a model of the disk."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dcmrm.words import Keyword
from pictag.media.metadata import Metadata
from pictag.photo import StoredFile, StoredPhoto
from pictag.sync.placement import UNSETTLED, Placement
from pictag.sync.reading import Reading
from tests.support.library import embedded

PICTURES = 3
# A file is a picture and a version of its metadata.
disks = st.dictionaries(st.sampled_from("abcd"), st.tuples(st.integers(0, PICTURES - 1), st.integers(0, 1)))


def reading_of(path, content, photos):
    picture, version = content
    vector = np.eye(PICTURES)[picture]
    photo = StoredPhoto(f"{picture}.{version}", str(picture), 1, 1, embedded("recipe", vector))
    holders = tuple(own.id for own in photos.values() if any(file.path == path for file in own.current_files))
    return Reading(photo, StoredFile(path, photo.id), Metadata(), holders)


def placed(photos, readings, disk):
    placement = Placement(dict(photos), lambda path: path not in disk, (0.75, 0.87))
    for reading in readings:
        placement.place(reading)
    # The writer places a batch again while a move is unfinished.
    while unsettled := [
        own for own in readings if placement.photos[own.photo.id].file_at(own.file.path).stamp == UNSETTLED
    ]:
        for reading in unsettled:
            placement.place(reading)
    return {identifier: photo for identifier, photo in placement.photos.items() if photo.files}


def corrections(photos):
    return {(photo.picture, keyword.word) for photo in photos.values() for keyword in photo.added_keywords}


@settings(max_examples=500)
@given(st.lists(disks, min_size=2, max_size=5))
def test_every_path_has_its_photo_and_no_correction_is_lost_or_misplaced(history):
    photos = {}
    for step, disk in enumerate(history):
        before, known = corrections(photos), set(photos)
        readings = [reading_of(path, content, photos) for path, content in sorted(disk.items())]
        photos = placed(photos, readings, disk)
        assert corrections(photos) == before
        for new in set(photos) - known:
            assert photos[new].added_keywords or not any(
                picture == photos[new].picture for picture, _ in before
            )
        held = [(file.path, photo.id) for photo in photos.values() for file in photo.current_files]
        assert sorted(own for own in held if own[0] in disk) == [
            (own.file.path, own.photo.id) for own in readings
        ]
        assert placed(photos, readings, disk) == photos, "a batch that is written twice changes nothing"
        photos = {
            key: replace(photo, added_keywords=(*photo.added_keywords, Keyword(f"{key} {step}", "user")))
            for key, photo in photos.items()
        }
