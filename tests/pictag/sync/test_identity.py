"""Corrections stay with their picture, whatever happens to names and metadata at once."""

import shutil

import pytest

from pictag.sync import transfer
from pictag.tagging.corrections import confirm
from tests.support.pictures import BLUE, RED, drawing, save_sidecar
from tests.support.system import needs_links


@pytest.fixture(params=[1, 128], ids=["apart", "in one batch"])
def taught(library, monkeypatch, request):
    """`1.jpg` is red and `Anna`; `2.jpg` is blue and `Ben`. Both were scanned on one day."""
    monkeypatch.setattr(transfer, "_BATCH_PHOTOS", request.param)
    add(library, "1.jpg", RED)
    add(library, "2.jpg", BLUE)
    library.sync()
    confirm(library.collection, library / "1.jpg", "Anna", learn=False)
    confirm(library.collection, library / "2.jpg", "Ben", learn=False)
    return library


def add(library, name, colour, **metadata):
    library.add(name, drawing(1, colour=colour), taken="1985:01:01 00:00:00", **metadata)


def keywords(library):
    return {name: " ".join(library.show(name).keywords) for name in library.names()}


def test_renumbering_with_new_metadata(taught):
    (taught / "1.jpg").unlink()
    add(taught, "2.jpg", RED, rating=5)
    add(taught, "3.jpg", BLUE, rating=5)
    assert "missing" not in taught.sync()
    assert keywords(taught) == {"2.jpg": "Anna", "3.jpg": "Ben"}


def test_a_copy_of_the_original_beside_its_edit(taught):
    shutil.copy(taught / "1.jpg", taught / "9.jpg")
    add(taught, "1.jpg", RED, rating=5)
    taught.sync()
    assert keywords(taught) == {"1.jpg": "Anna", "2.jpg": "Ben", "9.jpg": "Anna"}


def test_another_photo_of_the_same_second_and_a_turned_one(taught):
    (taught / "1.jpg").rename(taught / "9.jpg")
    taught.add("1.jpg", drawing(5), taken="1985:01:01 00:00:00")
    taught.add("2.jpg", drawing(1, colour=BLUE), taken="1990:01:01 00:00:00", orientation=6)
    taught.sync()
    assert keywords(taught) == {"1.jpg": "", "2.jpg": "Ben", "9.jpg": "Anna"}


def test_a_correction_before_the_next_run_goes_to_what_the_file_shows(taught):
    (taught / "2.jpg").replace(taught / "1.jpg")
    confirm(taught.collection, taught / "1.jpg", "Rex", learn=False)
    taught.sync()
    assert keywords(taught) == {"1.jpg": "Ben Rex"}


def test_moved_copies_keep_their_own_sidecars(library):
    original = library.add("a/x.jpg")
    shutil.copytree(original.parent, library / "b")
    save_sidecar(library / "b/x.jpg", ["only b"])
    library.sync()
    (library / "a").rename(library / "z")
    (library / "b").rename(library / "c")
    assert library.sync() == {"moved": 2}
    assert keywords(library) == {"c/x.jpg": "only b", "z/x.jpg": ""}


@needs_links
def test_a_move_that_leaves_a_link_behind(library):
    library.add("old/x.jpg")
    library.sync()
    (library / "old").rename(library / "new")
    (library / "old").symlink_to("new")
    assert library.sync() == {"moved": 1}
    assert library.names() == ["new/x.jpg"]


def test_a_photo_that_returns_elsewhere_does_not_cover_for_its_replacement(library):
    first = library.add("a.jpg", drawing(1, colour=RED)).read_bytes()
    library.sync()
    library.add("a.jpg", drawing(2, colour=BLUE))
    library.sync()
    (library / "a.jpg").unlink()
    (library / "b.jpg").write_bytes(first)
    assert library.sync() == {"moved": 1, "missing": 1}
