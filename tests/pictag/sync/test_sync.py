import os
import shutil
import unicodedata

import pytest

from dcmrm.errors import DcmrmError
from pictag.admin.migrate import migrate
from pictag.admin.prune import preview_prune
from pictag.exchange.photo_records import records
from pictag.media.read import open_picture
from pictag.retrieval.searcher import search
from pictag.sync import reading
from pictag.tagging.corrections import confirm, reject
from tests.support.pictures import BLUE, RED, drawing, save_sidecar
from tests.support.system import needs_any_name, needs_links, needs_posix


def correct(library, name):
    confirm(library.collection, library / name, "Rex")
    reject(library.collection, library / name, "beach")


def is_corrected(library, name):
    record = library.show(name)
    return "Rex" in record.keywords and record.rejections == ("beach",)


def test_siglip_takes_a_heic_thumbnail_and_the_digest_is_no_encoders(library, shared_data):
    path = shutil.copy(shared_data / "camera/formats/iphone_15_pro.heic", library.root)

    def expected(**options):
        encoder = library.collection.encoder
        vector = encoder.encode_picture(open_picture(path, encoder.side, **options))
        return pytest.approx(vector.tolist(), rel=1e-3, abs=1e-6)  # Stored in half precision.

    library.index(encoder="siglip2")
    (fast,) = library.stored()
    assert fast.vector.tolist() == expected(quick=True)
    migrate(library.collection, encoder="classic")
    assert library.stored()[0].vector.tolist() == expected()
    assert library.stored()[0].picture == fast.picture


def test_a_rescan_opens_no_photo_and_writes_nothing(library, monkeypatch):
    for seed in range(3):
        library.add(f"{seed}.jpg", seed=seed, keywords=["cat"])
    assert library.sync() == {"added": 3}
    store = library.collection.store
    before = list(store.photos.scan()), store.state.get(["model"])
    monkeypatch.delattr(reading, "read_photo")
    assert library.sync() == {"unchanged": 3}
    assert (list(store.photos.scan()), store.state.get(["model"])) == before


def test_copies_are_encoded_once_and_each_path_is_shown(library, encoded):
    original = library.add("a.jpg")
    shutil.copy(original, library / "b.jpg")
    assert library.sync() == {"added": 2}
    shutil.copy(original, library / "c.jpg")
    save_sidecar(library / "c.jpg", ["only here"])
    assert library.sync() == {"added": 1, "unchanged": 2}
    assert len(encoded) == 1
    assert library.names() == ["a.jpg", "b.jpg", "c.jpg"]
    assert [library.show(name).keywords for name in ("a.jpg", "c.jpg")] == [(), ("only here",)]
    original.unlink()
    assert library.sync() == {"unchanged": 2, "missing": 1}
    assert library.names() == ["b.jpg", "c.jpg"]


def test_moves_and_swaps_keep_the_vector_and_the_corrections(library, encoded, tmp_path):
    a, b = library.add("a.jpg", seed=1), library.add("b.jpg", seed=2)
    library.sync()
    correct(library, "a.jpg")
    a.rename(library / "x")
    b.rename(a)
    (library / "x").rename(b)
    assert library.sync() == {"moved": 2}
    assert (is_corrected(library, "a.jpg"), is_corrected(library, "b.jpg")) == (False, True)
    library.root = library.root.rename(tmp_path / "elsewhere")
    assert library.sync() == {"moved": 2}
    assert is_corrected(library, "b.jpg")
    assert len(encoded) == 2
    assert [len(photo.files) for photo in library.stored()] == [1, 1]


def test_a_move_without_its_sidecar_keeps_the_sidecars_keywords(library):
    save_sidecar(library.add("a.jpg"), ["Oma"])
    library.sync()
    (library / "a.jpg").rename(library / "b.jpg")
    assert library.sync() == {"moved": 1}
    assert library.show("b.jpg").keywords == ("Oma",)


def test_an_edit_of_metadata_keeps_corrections_without_encoding(library, encoded):
    library.add("a.jpg", keywords=["old", "kept"])
    library.sync()
    correct(library, "a.jpg")
    library.add("a.jpg", keywords=["kept", "new"], title="A title")
    assert library.sync() == {"updated": 1}
    assert library.show("a.jpg").keywords == ("kept", "new", "Rex")
    assert is_corrected(library, "a.jpg")
    assert (len(encoded), len(library.stored())) == (1, 1)


def test_a_program_that_strips_metadata_loses_no_keyword(library):
    library.add("a.jpg", keywords=["Oma"])
    library.sync()
    library.add("a.jpg")
    library.sync()
    assert library.show("a.jpg").keywords == ("Oma",)


def test_a_rename_with_new_metadata_is_a_move(library):
    library.add("a.jpg")
    library.sync()
    correct(library, "a.jpg")
    (library / "a.jpg").unlink()
    library.add("b.jpg", title="Renamed")
    assert library.sync() == {"moved": 1}
    assert is_corrected(library, "b.jpg")


def test_a_retouched_photo_keeps_corrections_and_another_photo_does_not_get_them(library):
    picture = drawing(1, colour=RED)
    library.add("a.jpg", picture)
    library.sync()
    correct(library, "a.jpg")
    library.add("a.jpg", picture.resize((200, 150)))
    assert library.sync() == {"updated": 1}
    assert is_corrected(library, "a.jpg")
    retouched = (library / "a.jpg").read_bytes()
    library.add("a.jpg", drawing(2, colour=BLUE))
    assert library.sync() == {"updated": 1}
    assert library.show("a.jpg").keywords == ()
    assert library.names() == ["a.jpg"]
    (library / "from the backup.jpg").write_bytes(retouched)
    library.sync()
    assert is_corrected(library, "from the backup.jpg")


def test_a_late_sidecar_is_read_without_encoding_and_a_broken_one_loses_nothing(library, encoded):
    photo = library.add("a.jpg")
    library.sync()
    sidecar = save_sidecar(photo, ["Places|France|Paris"])
    assert library.sync() == {"updated": 1}
    sidecar.write_text("<x:xmpmeta")
    assert "failed" not in library.sync()
    assert library.show("a.jpg").keywords == ("Paris",)
    assert any("a.jpg" in note for note in library.collection.progress.notes)
    assert len(encoded) == 1


def test_an_empty_mount_point_hides_photos_and_loses_nothing(library, encoded, tmp_path):
    library.add("a.jpg", seed=1)
    library.add("sub/b.jpg", seed=2)
    library.sync()
    correct(library, "a.jpg")
    before = library.stored()
    library.root.rename(tmp_path / "unmounted")
    library.root.mkdir()
    assert library.sync() == {"missing": 2}
    assert "mounted" in library.collection.progress.notes[-1]
    assert library.names() == []
    assert library.show("a.jpg").missing
    assert len(list(records(library.collection, missing=True))) == 2
    (tmp_path / "unmounted").rename(library.root)
    assert library.sync() == {"unchanged": 2}
    assert library.stored() == before
    assert len(encoded) == 2


def test_other_roots_are_left_alone(library):
    for seed, name in enumerate(["trip/a.jpg", "trip 2/b.jpg"]):
        library.add(name, seed=seed)
    library.sync()
    (library / "trip 2/b.jpg").unlink()
    assert library.sync(paths=library / "trip") == {"unchanged": 1}
    assert len(library.names()) == 2


def test_a_newly_excluded_folder_is_hidden_and_comes_back_with_its_corrections(library, encoded):
    for seed, name in enumerate(["a.jpg", "private/b.jpg", "private/c.jpg"]):
        library.add(name, seed=seed, keywords=["cat"])
    library.sync()
    for name in ("private/b.jpg", "private/c.jpg"):
        correct(library, name)
    dry = library.index(exclude=["private/"], dry_run=True)
    assert [change.kind for change in dry.changes] == ["excluded"] * 2
    assert library.sync(exclude=["private/"]) == {"unchanged": 1}
    assert library.names() == ["a.jpg"]
    assert [search(library.collection, word).total for word in ("cat", "Rex", "folder:private")] == [1, 0, 0]
    assert len(preview_prune(library.collection)) == 2
    library.add("private/c.jpg", seed=2, keywords=["cat"], title="Edited meanwhile")
    assert library.sync() == {"unchanged": 2, "updated": 1}
    assert is_corrected(library, "private/b.jpg")
    assert is_corrected(library, "private/c.jpg")
    assert len(encoded) == 3


def test_a_photo_that_is_now_only_in_the_cloud_stays_and_is_no_failure(library):
    library.add("a.jpg")
    library.sync()
    (library / "a.jpg").rename(library / "copy.jpg")
    for name in (".a.jpg.icloud", ".new.jpg.icloud"):
        (library / name).write_bytes(b"bplist00")
    assert library.sync() == {"unchanged": 1, "added": 1}
    assert library.names() == ["a.jpg", "copy.jpg"]
    assert "only in the cloud" in library.collection.progress.notes[-1]


def test_a_hidden_folder_that_was_named_stays(library):
    library.add("a.jpg")
    library.add(".diary/b.jpg", seed=2)
    library.sync(paths=library / ".diary")
    library.sync()
    assert library.names() == [".diary/b.jpg", "a.jpg"]


def test_a_dry_run_lists_what_the_run_then_does(library, encoded):
    for seed in range(4):
        library.add(f"{seed}.jpg", seed=seed)
    assert library.sync(dry_run=True) == {"added": 4}
    with pytest.raises(DcmrmError, match="no index"):
        library.names()
    library.sync()
    (library / "0.jpg").rename(library / "moved.jpg")
    (library / "1.jpg").unlink()
    library.add("2.jpg", seed=2, title="Edited")
    library.add("new.jpg", seed=7)
    before, report = library.stored(), library.index(dry_run=True)
    assert {(change.kind, os.path.basename(change.path)) for change in report.changes} == {
        ("moved", "moved.jpg"),
        ("missing", "1.jpg"),
        ("updated", "2.jpg"),
        ("added", "new.jpg"),
    }
    assert (library.stored(), len(encoded)) == (before, 4)
    assert library.sync() == {"added": 1, "updated": 1, "moved": 1, "unchanged": 1, "missing": 1}


@needs_any_name
def test_odd_names_are_indexed_and_found_again(library):
    names = [unicodedata.normalize("NFD", "Café.jpg"), os.fsdecode(b"caf\xe9.jpg"), "tab\tand\nline %2E*.jpg"]
    for seed, name in enumerate(names):
        library.add(name, seed=seed)
    assert library.sync() == {"added": 3}
    assert library.sync() == {"unchanged": 3}
    assert library.names() == sorted(names)
    assert [library.show(name).path for name in [*names, "Café.jpg"]] == [
        str(library / name) for name in [*names, names[0]]
    ]


@needs_links
def test_a_photo_is_found_through_a_link_to_its_folder(library, tmp_path):
    library.add("a.jpg")
    library.sync()
    (tmp_path / "link").symlink_to(library.root)
    assert library.show("../link/a.jpg").path == str(library / "a.jpg")


@needs_posix("named pipes")
def test_bad_files_are_listed_and_the_rest_goes_on(library):
    good = library.add("good.jpg", keywords=["cat"])
    (library / "empty.jpg").touch()
    (library / "cut.jpg").write_bytes(good.read_bytes()[:700])
    (library / "._good.jpg").write_bytes(b"\0\5\26\7")
    os.mkfifo(library / "pipe.jpg")
    report = library.index([library.root, library / "typo"])
    assert report.added == 1
    assert sorted(os.path.basename(own.path) for own in report.failed) == [
        "cut.jpg",
        "empty.jpg",
        "pipe.jpg",
        "typo",
    ]
    good.write_bytes(b"spoilt")
    library.index()
    assert library.show("good.jpg").keywords == ("cat",)


def test_two_workers_give_the_same_index_as_one(library, new_collection):
    for seed in range(12):
        library.add(f"{seed}.jpg", seed=seed % 10, keywords=["cat"] * (seed % 10 < 3))
    library.sync()
    alone, library.collection = library.stored(), new_collection()
    counts = [library.sync(shard=(number, 2))["added"] for number in range(2)]
    assert sum(counts) == 12
    assert library.stored() == alone


def test_an_index_that_never_got_a_photo_does_not_fix_the_settings(library):
    library.sync(shards=2)
    library.add("a.jpg")
    assert library.sync(shards=1) == {"added": 1}
