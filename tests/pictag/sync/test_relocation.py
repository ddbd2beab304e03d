"""A library that moves, or is copied to a new disk."""

import shutil

import pytest
from PIL import Image

import pictag
from tests.support.pictures import BLUE, RED, drawing


@pytest.fixture
def old(library):
    """The folder of a library in which `2019/red.jpg` is `Rex`."""
    library.add("2019/red.jpg", drawing(1, colour=RED))
    for seed, name in enumerate(["2019/a.jpg", "2020/b.jpg", "2020/c.jpg", "2021/deleted.jpg"], 2):
        library.add(name, seed=seed)
    library.sync()
    pictag.confirm(library.collection, library / "2019/red.jpg", "Rex")
    return library.root


def change(library):
    library.add("2019/red.jpg", drawing(1, colour=RED).resize((200, 150)))
    shutil.rmtree(library / "2021")


def hits(library):
    found = pictag.search(library.collection).hits
    return sorted(own.path for hit in found for own in (hit, *hit.copies))


def on_disk(library):
    return sorted(map(str, library.root.rglob("*.jpg")))


def test_a_moved_library_leaves_no_dead_hit_and_a_resaved_photo_keeps_its_corrections(library, old, tmp_path):
    library.root = old.rename(tmp_path / "new")
    change(library)
    assert library.sync(dry_run=True) == {"moved": 3, "added": 1, "missing": 2}
    assert library.sync() == {"moved": 4, "missing": 1}
    assert hits(library) == on_disk(library)
    assert library.show("2019/red.jpg").keywords == ("Rex",)
    assert str(old / "2021/deleted.jpg") in [
        loss.paths[0] for loss in pictag.preview_prune(library.collection)
    ]
    assert library.sync() == {"unchanged": 4}


def test_a_copied_library_is_followed_when_the_old_disk_goes(library, old, tmp_path):
    library.root = shutil.copytree(old, tmp_path / "new")
    change(library)
    assert library.sync() == {"added": 4}
    assert library.show("2019/red.jpg").keywords == ("Rex",)
    assert len(hits(library)) == 9
    shutil.rmtree(old)
    assert len(pictag.preview_prune(library.collection)) == 3
    assert library.sync() == {"unchanged": 4, "missing": 5}
    assert hits(library) == on_disk(library)
    assert len(pictag.preview_prune(library.collection)) == 5


def test_another_photo_in_the_same_place_gets_no_corrections(library, old, tmp_path):
    library.root = old.rename(tmp_path / "new")
    library.add("2019/red.jpg", drawing(9, colour=BLUE))
    assert library.sync() == {"moved": 4, "added": 1, "missing": 1}
    assert library.show("2019/red.jpg").keywords == ()


def test_a_few_photos_taken_from_a_drive_do_not_hide_the_drive(library, old, tmp_path):
    (tmp_path / "laptop").mkdir()
    shutil.copy(old / "2019/a.jpg", tmp_path / "laptop")
    library.add("2019/more.jpg", seed=8)
    library.sync()
    library.sync(paths=tmp_path / "laptop")
    old.rename(tmp_path / "unplugged")
    assert library.sync(paths=tmp_path / "laptop") == {"unchanged": 1}
    assert [loss.is_whole for loss in pictag.preview_prune(library.collection)] == [False]
    assert len(pictag.preview_prune(library.collection, [old])) == 6


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_library_is_followed_although_every_photo_was_saved_again(library, old, tmp_path, relocate):
    library.root = relocate(old, tmp_path / "new")
    shutil.rmtree(library / "2021")
    for path in on_disk(library):
        Image.open(path).convert("RGB").save(path, quality=80)
    if relocate is shutil.move:
        assert library.sync() == {"moved": 4, "missing": 1}
        assert hits(library) == on_disk(library)
    else:
        assert library.sync() == {"added": 4}
    assert library.show("2019/red.jpg").keywords == ("Rex",)


def test_a_card_with_the_same_names_does_not_hide_a_drive(library, tmp_path):
    for year in (2019, 2020):
        for number in range(3):
            library.add(f"100CANON/IMG_{number}.jpg", seed=year + 10 * number, taken=f"{year}:03:21 11:04:22")
        assert library.sync() == {"added": 3}
        library.root.rename(tmp_path / f"unplugged-{year}")
        library.root = tmp_path / "card"
    assert len(hits(library)) == 6
