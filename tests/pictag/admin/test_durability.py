"""What people said outlives the engine's data, and what they took back stays taken back."""

import shutil

import numpy as np
import pytest

import pictag
from dcmrm.extension.passages import digest_of
from pictag.admin.archive import read_archive, write_archive
from pictag.collection import Collection
from pictag.encoders.text_vectors import TextCache
from pictag.extension.workspace import open_workspace
from pictag.store import indices, store
from pictag.web.thumbnails import Thumbnails
from tests.conftest import Notes
from tests.support.library import Library
from tests.support.pictures import RED, drawing, save_photo


@pytest.fixture
def collection(engine_url, index_name, tmp_path):
    """With a home of its own, since a drop empties the home's caches."""
    own = Collection(index_name, url=engine_url, home=tmp_path / "home", progress=Notes())
    yield own
    store.drop(own.engine, own.name)
    indices.delete_index(own.engine, indices.index_of(own.name, "state", 0))


@pytest.fixture
def other(taught, tmp_path):
    """The same index, from a second computer."""
    own = taught.collection
    return Library(Collection(own.name, url=own.url, home=tmp_path / "other", progress=Notes()), tmp_path)


def said(library):
    library.collection.forget_store()
    return {
        photo.files[0].path.rpartition("/")[2]: words
        for photo in library.stored()
        if (
            words := [own.word for own in photo.added_keywords] + [f"-{own.word}" for own in photo.rejections]
        )
    }


def lose(library):
    store.drop(library.collection.engine, library.collection.name)
    library.collection.forget_store()


def empty(library, part="photos"):
    own = library.collection
    path = f"/{indices.alias_of(own.name, part)}/_delete_by_query"
    own.engine.request("POST", path, {"query": {"match_all": {}}}, {"refresh": "true"})


TAUGHT = {"red2.jpg": ["東京"], "red3.jpg": ["-Müller"]}


def test_a_lost_index_comes_back_with_missing_moved_and_edited_photos(taught, tmp_path):
    collection = taught.collection
    (tmp_path / "labels.csv").write_text("file,keywords\nlibrary/red0.jpg,Lucy\n")
    taught.index(labels=tmp_path / "labels.csv", top=2)
    pictag.add_words(collection, ["Rex"], parents=["dog"], forms=["Rexy"], is_name=True)
    pictag.remove_words(collection, ["beach"])
    words = [word for word in collection.store.lexicon.words() if word.origin != "keyword"]
    lose(taught)
    (taught / "red0.jpg").unlink()
    (taught / "red2.jpg").rename(taught / "moved.jpg")
    (taught / "red3.jpg").unlink()
    taught.add("edited.jpg", drawing(3, colour=RED), caption="Edited")

    pictag.index(collection, taught.root)

    assert said(taught) == {"red0.jpg": ["Lucy"], "moved.jpg": ["東京"], "edited.jpg": ["-Müller"]}
    assert len(list(collection.store.photos.labelled_by(str(tmp_path / "labels.csv")))) == 1
    assert [word for word in collection.store.lexicon.words() if word.origin != "keyword"] == words
    status = pictag.status(collection)
    assert (status.encoder, status.top, status.photos, status.missing) == ("classic", 2, 5, 1)
    assert any("corrections of 4 photos" in note for note in collection.progress.notes)


def test_an_emptied_part_is_filled_again_but_not_with_what_was_forgotten_or_pruned(taught):
    collection = taught.collection
    pictag.confirm(collection, taught / "blue.jpg", "sea", learn=False)
    pictag.forget(collection, taught / "red3.jpg", "Müller", learn=False)
    pictag.add_words(collection, ["Rex"])
    (taught / "red2.jpg").unlink()
    pictag.prune(collection, pictag.preview_prune(collection, [taught.root]))
    empty(taught)
    empty(taught, "lexicon")
    taught.index(lexicon=None)
    assert said(taught) == {"blue.jpg": ["sea"]}
    assert {"Rex", "beagle"} <= {word.word for word in collection.store.lexicon.words()}

    indices.delete_index(collection.engine, collection.store.index.name)
    taught.index()
    assert said(taught) == {"blue.jpg": ["sea"]}
    assert len(indices.own_indices(collection.engine, collection.name)) == 4


def test_a_drop_stays_a_drop_and_leaves_nothing_in_the_home(taught):
    collection = taught.collection
    pictag.search(collection, "", like=taught / "red0.jpg")
    Thumbnails(collection.home).get(taught.stored()[0])
    with open_workspace(collection.home, digest_of("a dry run")):
        pass
    texts = TextCache(collection.home / "models" / "any-text.sqlite")
    texts.write({"a photo of Müller": np.ones(4)})
    owners = save_photo(collection.home / "thumbnails" / "19" / "mine.webp")
    assert pictag.drop(collection)
    left = {path: path.read_bytes() for path in collection.home.rglob("*") if path.is_file()}
    assert {path.name for path in left if left[path]} == {owners.name, "any-text.sqlite"}
    assert not any("Müller".encode() in data for data in left.values())
    assert indices.describe(collection.engine, f"{collection.name}*") == []
    taught.index()
    assert said(taught) == {}


def test_work_from_another_computer_is_never_overridden(taught, other):
    pictag.forget(other.collection, taught / "red3.jpg", "Müller", learn=False)
    pictag.confirm(other.collection, taught / "blue.jpg", "sea", learn=False)
    (taught / "red2.jpg").unlink()
    pictag.prune(other.collection, pictag.preview_prune(other.collection, [taught.root]))
    taught.index()
    assert said(taught) == {"blue.jpg": ["sea"]}

    # The other computer, which has not seen this, is the first to notice the loss.
    pictag.confirm(taught.collection, taught / "red0.jpg", "Rex", learn=False)
    lose(taught)
    other.index()
    pictag.reject(other.collection, taught / "red0.jpg", "cat", learn=False)
    taught.index()
    assert said(taught) == {"blue.jpg": ["sea"], "red0.jpg": ["Rex", "-cat"]}

    pictag.drop(other.collection)
    taught.index()
    assert said(taught) == {}


def test_a_damaged_copy_stops_nothing_and_is_filled_again(taught):
    taught.collection.store.mirror.path.write_bytes(b"damaged" * 1000)
    pictag.confirm(taught.collection, taught / "blue.jpg", "sea", learn=False)
    assert any("second copy" in note for note in taught.collection.progress.notes)
    pictag.add_words(taught.collection, ["Rex"])
    taught.index()
    lose(taught)
    taught.index()
    assert "Rex" in [word.word for word in pictag.list_words(taught.collection)]
    assert said(taught) == TAUGHT | {"blue.jpg": ["sea"]}


def test_a_restore_after_a_loss_keeps_later_work_and_after_a_drop_does_not(taught, tmp_path):
    collection = taught.collection
    pictag.backup(collection, tmp_path / "b")
    pictag.confirm(collection, taught / "blue.jpg", "sea", learn=False)
    pictag.forget(collection, taught / "red3.jpg", "Müller", learn=False)
    lose(taught)
    pictag.restore(collection, tmp_path / "b")
    assert said(taught) == {"red2.jpg": ["東京"], "blue.jpg": ["sea"]}
    pictag.drop(collection)
    pictag.restore(collection, tmp_path / "b")
    assert said(taught) == TAUGHT
    lose(taught)
    taught.index()
    assert said(taught) == TAUGHT


def test_a_backup_keeps_the_earlier_one_only_if_it_lacks_its_work(taught, tmp_path):
    collection, path = taught.collection, tmp_path / "photos.backup"
    pictag.backup(collection, path)
    pictag.confirm(collection, taught / "blue.jpg", "sea", learn=False)
    taught.add("red3.jpg", drawing(3, colour=RED), caption="Edited")
    taught.index()
    assert pictag.backup(collection, path).kept is None
    good = path.read_bytes()
    with path.open("rb") as file:
        (_, header), *records = read_archive(file)
    empty(taught)
    kept = pictag.backup(collection, path).kept
    assert pictag.backup(collection, path).kept is None
    word = next(source for part, source in records if part == "lexicon")
    for number in range(8):
        write_archive(path, header, [("lexicon", word | {"word": str(number), "origin": "user"})])
    assert len(list(tmp_path.glob("photos.backup.earlier-*"))) == 3
    with open(kept, "rb") as file:
        assert file.read() == good


def test_the_data_of_a_running_node_is_deleted_and_a_later_drop_reaches_every_home(own_home, tmp_path):
    library = Library(Collection(home=own_home), tmp_path)
    library.add("a.jpg")
    library.index()
    pictag.confirm(library.collection, library / "a.jpg", "Rex", learn=False)
    node = library.collection.node
    # Moved first, since the node goes on writing there.
    shutil.rmtree(node.status().data.rename(own_home / "node" / "gone"), ignore_errors=True)
    assert library.sync() == {"unchanged": 1}
    assert said(library) == {"a.jpg": ["Rex"]}

    elsewhere = Library(Collection(url=node.start(), home=tmp_path / "far"), tmp_path)
    elsewhere.index()
    pictag.drop(library.collection)
    elsewhere.index()
    assert said(elsewhere) == {}


def test_each_damaged_part_of_a_real_node(own_home, tmp_path):
    """The node takes seconds to start, so one test damages it in every way."""
    names = ["photos", "lexicon", "texts", "state", "running", "unknown"]
    libraries = {}
    for name in names:
        (tmp_path / name).mkdir()
        libraries[name] = Library(Collection(name, home=own_home, progress=Notes()), tmp_path / name)
    node = libraries["photos"].collection.node
    files = {}
    for name, library in libraries.items():
        for seed in range(6):
            library.add(f"{seed}.jpg", seed=seed)
        library.index(shards=2 if name == "photos" else None)
        pictag.confirm(library.collection, library / "0.jpg", "Rex", learn=False)
        pictag.remove_words(library.collection, ["beach"])
        engine, part = library.collection.engine, name if name in names[:4] else "photos"
        (index,) = indices.describe(engine, indices.alias_of(name, part))
        engine.request("POST", f"/{index.name}/_flush")
        files[name] = next(node.status().data.rglob(index.uuid)) / "0" / "index"
    assert {own.check: own.status for own in pictag.doctor(library.collection)}["access"] == "ok"
    node.stop()
    for name, folder in files.items():
        for path in folder.glob("*.cfs" if name == "running" else "segments_*"):
            path.write_bytes(_with_spoilt_fields(path.read_bytes()) if name == "running" else b"\0" * 200)
    libraries["unknown"].collection.mirrors.erase()

    for name, library in libraries.items():
        collection = library.collection = Collection(name, home=own_home, progress=Notes())
        target = tmp_path / f"{name}.backup"
        if name in names[1:4]:
            assert any(f"{name} part" in own.detail for own in pictag.doctor(collection))
            assert pictag.backup(collection, target).photos == 6
            assert pictag.search(collection, "Rex").hits
            assert any(f"{name} part" in note and "made anew" in note for note in collection.progress.notes)
        else:
            with pytest.raises(pictag.DcmrmError, match="photos part"):
                pictag.search(collection, "Rex")
            with pytest.raises(pictag.DcmrmError, match="photos part"):
                pictag.backup(collection, target)
            with target.open("rb") as file:
                assert any(source.get("corrected") for _, source in read_archive(file)) == (name != "unknown")
            library.index()
        assert said(library) == ({} if name == "unknown" else {"0.jpg": ["Rex"]})
        assert "beach" not in [word.word for word in pictag.list_words(collection)]
        assert (pictag.status(collection).photos, pictag.status(collection).model) == (6, "current")
        assert not any("drop" in note for note in collection.progress.notes)
        pictag.migrate(collection)
        assert len(indices.own_indices(collection.engine, name)) == (5 if name == "unknown" else 4)


def _with_spoilt_fields(data):
    """Damage in the stored documents, which the engine does not notice until it reads them."""
    start = data.index(b"Lucene90StoredFieldsFastData") + 50
    return data[:start] + b"\xff" * 200 + data[start + 200 :]
