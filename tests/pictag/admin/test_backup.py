import gzip
import io
import tarfile
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from pictag.admin.archive import read_archive, write_archive
from pictag.admin.backup import backup, restore
from pictag.admin.status import status
from pictag.collection import Collection
from pictag.exchange.photo_records import records
from pictag.store import dump, indices
from pictag.store.rebuild import text_sources
from pictag.store.schema import FORMAT
from pictag.store.store import NoIndex
from pictag.sync.indexing import index
from tests.support.proxy import PASSING_FAULTS, Exchange, proxy


def contents(collection):
    store = collection.store
    return (
        [found.photo for found in store.photos.scan()],
        store.lexicon.words(),
        [document.source for document in store.texts.scan()],
        store.settings,
    )


def own_indices(collection):
    return indices.own_indices(collection.engine, collection.name)


def rewrite(path, change):
    """The archive with other records and a checksum that fits them."""
    with path.open("rb") as file:
        (_, header), *rest = read_archive(file)
    change(header, rest)
    path.unlink()
    write_archive(path, header, rest)


@pytest.fixture
def archive(taught, tmp_path):
    backup(taught.collection, tmp_path / "photos.backup")
    return tmp_path / "photos.backup"


def test_a_restored_index_is_the_same_and_up_to_date(taught, new_collection, tmp_path):
    store = taught.collection.store
    store.texts.put(
        text_sources(store, [{"id": "1", "kind": "passage", "text": "Dogs on beaches", "words": []}])
    )
    store.state.put([{"id": "some-job", "note": 1}])
    store.texts.refresh()
    (taught / "red2.jpg").unlink()
    taught.index(top=2)
    report = backup(taught.collection, tmp_path / "b")
    copy = new_collection()

    assert restore(copy, tmp_path / "b").photos == report.photos == 6
    assert contents(copy) == contents(taught.collection)
    assert list(records(copy)) == list(records(taught.collection))
    assert list(copy.store.state.get(["some-job", "lease"])) == ["some-job"]
    assert status(copy).model == "current"
    again = index(copy, taught.root)
    assert (again.unchanged, again.missing, again.added + again.updated + again.moved) == (6, 1, 0)


def test_bad_archives_are_refused_before_anything_is_made(archive, new_collection, tmp_path):
    whole, target = archive.read_bytes(), new_collection()
    text = gzip.decompress(whole)
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w:gz") as members:
        members.addfile(tarfile.TarInfo("../outside"))
    cases = [
        (b"", "not a pictag backup"),
        (text, "without unpacking"),
        (tar.getvalue(), "not a pictag backup"),
        (whole[: len(whole) // 2], "cut off"),
        (whole[:-1], "cut off"),
        (whole + whole, "checksum"),
        (gzip.compress(text.replace(b"beagle", b"bagels")), "checksum"),
        (gzip.compress(text[: text.rindex(b"{")]), "checksum"),
        (gzip.compress(text.replace(b'"pictag_backup":1', b'"pictag_backup":2')), "newer format"),
    ]
    for data, cause in cases:
        archive.write_bytes(data)
        with pytest.raises(DcmrmError, match=cause):
            restore(target, archive)
    for change, cause in [
        (lambda header, _: header.update(format=FORMAT + 1), "newer format"),
        (lambda _, rest: rest.append(("../other", {"id": "1"})), "did not write"),
        (lambda _, rest: rest[0][1].pop("files"), "did not write"),
    ]:
        archive.write_bytes(whole)
        rewrite(archive, change)
        with pytest.raises(DcmrmError, match=cause):
            restore(target, archive)
    for path, cause in [(tmp_path, "not a pictag backup"), (tmp_path / "absent", "does not exist")]:
        with pytest.raises(DcmrmError, match=cause):
            restore(target, path)
    assert own_indices(target) == []


@given(st.data())
def test_damage_is_noticed_or_harmless(tmp_path, data):
    path, written = tmp_path / "b", [("state", {"id": str(number)}) for number in range(50)]
    path.unlink(missing_ok=True)
    write_archive(path, {}, written)
    damaged = bytearray(path.read_bytes())
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    with path.open("rb") as file:
        try:
            read = list(read_archive(file))[1:]
        except DcmrmError:
            return
    assert read == written


def test_an_index_that_exists_is_left_alone(taught, archive):
    with pytest.raises(DcmrmError, match="already exists"):
        restore(taught.collection, archive)
    assert len(own_indices(taught.collection)) == 4


def test_a_failed_restore_leaves_nothing(archive, new_collection):
    rewrite(archive, lambda _, rest: rest[3][1].update(width="wide"))
    target = new_collection()
    with pytest.raises(DcmrmError, match="refused"):
        restore(target, archive)
    assert own_indices(target) == []


@pytest.mark.parametrize("next_command", ["index", "restore"])
def test_what_a_killed_restore_left_is_never_taken_up(
    taught, archive, new_collection, monkeypatch, next_command
):
    def die(*_):
        raise KeyboardInterrupt

    target = new_collection()
    with monkeypatch.context() as killed:
        killed.setattr(dump, "_clean_up", lambda *_: None)
        killed.setattr("pictag.store.stored_lexicon.Lexicon.put", die)
        with pytest.raises(KeyboardInterrupt):
            restore(target, archive)
    with pytest.raises(NoIndex):
        status(target)
    if next_command == "index":
        index(target, taught / "blue.jpg", encoder="classic", lexicon=taught.lexicon)
        assert len(contents(target)[0]) == 1
    else:
        restore(target, archive, shards=2)
        assert (status(target).photos, status(target).shards, len(own_indices(target))) == (6, 2, 4)


def test_only_a_backup_is_written_over(taught, archive, tmp_path):
    before = (taught / "blue.jpg").read_bytes()
    for path, cause in [
        (taught / "blue.jpg", "left alone"),
        (tmp_path, "folder"),
        (tmp_path / "a/b", "not exist"),
    ]:
        with pytest.raises(DcmrmError, match=cause):
            backup(taught.collection, path)
    assert (taught / "blue.jpg").read_bytes() == before
    assert backup(taught.collection, archive).photos == 6


def test_a_failed_backup_keeps_the_last_one(taught, archive, engine_url, tmp_path):
    before, names = archive.read_bytes(), set(archive.parent.iterdir())
    with (
        proxy(engine_url, lambda own: Exchange.unauthorized if "--lexicon/" in own.path else None) as server,
        pytest.raises(DcmrmError, match="401"),
    ):
        backup(Collection(taught.collection.name, url=server.url, home=tmp_path / "home"), archive)
    assert (archive.read_bytes(), set(archive.parent.iterdir())) == (before, names)


def test_a_full_disk_does_not_stop_a_backup(taught, tmp_path, engine_url):
    def full(exchange):
        exchange._refuse(429, "cluster_block_exception", "disk usage exceeded flood-stage watermark")

    with proxy(engine_url, lambda own: full if "_bulk" in own.path else None) as server:
        assert (
            backup(
                Collection(taught.collection.name, url=server.url, home=tmp_path / "home"), tmp_path / "b"
            ).photos
            == 6
        )


def test_faults_lose_and_double_nothing(taught, new_collection, engine_url, tmp_path, monkeypatch):
    monkeypatch.setattr(dump, "PAGE_SIZE", 2)
    requests, copy = count(), new_collection()

    def choose(exchange):
        number = next(requests)
        return PASSING_FAULTS[number // 3 % len(PASSING_FAULTS)] if number % 3 == 2 else None

    with proxy(engine_url, choose) as server:
        assert (
            backup(
                Collection(taught.collection.name, url=server.url, home=tmp_path / "home"), tmp_path / "b"
            ).photos
            == 6
        )
        restore(Collection(copy.name, url=server.url, home=tmp_path / "home"), tmp_path / "b")
    assert contents(copy) == contents(taught.collection)
