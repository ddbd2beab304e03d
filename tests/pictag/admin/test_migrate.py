from dataclasses import replace
from pathlib import Path

import pytest

from dcmrm.errors import DcmrmError
from pictag.admin import migrate as migrating
from pictag.admin.migrate import migrate
from pictag.admin.status import status
from pictag.collection import Collection
from pictag.encoders.classic import ClassicEncoder
from pictag.exchange.photo_records import records
from pictag.retrieval.searcher import Searcher
from pictag.store import rebuild
from pictag.tagging.corrections import confirm
from pictag.tagging.retag import stored_tagging
from tests.support.pictures import GREEN, RED, drawing, real_photo


@pytest.fixture
def upgrade(taught, monkeypatch):
    """As after an upgrade that changed the encoder's recipe. `encoded` grows with each picture."""

    class Upgrade:
        encoded = 0
        before_each = staticmethod(lambda: None)

    def counting(self, picture, encode=ClassicEncoder.encode_picture):
        Upgrade.before_each()
        Upgrade.encoded += 1
        return encode(self, picture)

    monkeypatch.setattr(ClassicEncoder, "recipe", "classic-next")
    monkeypatch.setattr(ClassicEncoder, "encode_picture", counting)
    monkeypatch.setattr(rebuild, "_BATCH_SIZE", 2)
    return Upgrade


def another(collection):
    return Collection(collection.name, url=collection.url, home=collection.home)


def test_another_layout_reads_no_file_and_keeps_everything(taught, tmp_path):
    collection, before = taught.collection, list(records(taught.collection))
    taught.root.rename(tmp_path / "away")
    assert migrate(collection, shards=2).encoded == 0
    rebuilt = collection.store.index.name
    migrate(collection, replicas=0)

    assert collection.store.index.name == rebuilt
    settings = collection.engine.request("GET", f"/{collection.name}--*/_settings")
    assert settings[rebuilt]["settings"]["index"]["number_of_shards"] == "2"
    assert [own["settings"]["index"]["auto_expand_replicas"] for own in settings.values()] == ["false"] * 4
    assert (status(collection).replicas, status(collection).model) == (0, "current")
    assert list(records(collection)) == before


def test_another_encoder_tags_and_searches_beside_a_photo_that_waits(library, tmp_path):
    collection = library.collection
    library.lexicon.write_text("cat\nrocket\ncoffee\n")
    for number, name in enumerate(("chelsea", "rocket", "coffee"), 1):
        library.add(f"{number}.jpg", real_photo(name))
    library.index(top=1)
    confirm(collection, library / "3.jpg", "coffee")
    (library / "3.jpg").rename(tmp_path / "away.jpg")
    searcher = Searcher(another(collection))
    searcher.search("coffee")

    def found(query="", **options):
        return [Path(hit.path).name for hit in searcher.search(query, **options).hits]

    assert migrate(collection, encoder="siglip").encoded == 2
    assert "`pictag admin migrate --encoder siglip2`" in status(collection).advice
    assert (library.tags("1.jpg"), library.tags("2.jpg")) == (["cat"], ["rocket"])
    assert (found("coffee")[0], found("a kitten with green eyes")[0]) == ("3.jpg", "1.jpg")
    *_, last = searcher.search(like=library / "2.jpg").hits
    assert (Path(last.path).name, last.score) == ("3.jpg", pytest.approx(0, abs=1e-4))
    (tmp_path / "away.jpg").rename(library / "3.jpg")
    assert library.sync(encoder=None) == {"unchanged": 2, "updated": 1}


def test_a_second_run_encodes_only_the_rest_and_keeps_corrections_made_between(taught, upgrade):
    def stop_at_the_fifth():
        if upgrade.encoded == 4:
            raise KeyboardInterrupt

    upgrade.before_each = stop_at_the_fifth
    with pytest.raises(KeyboardInterrupt):
        migrate(taught.collection, workers=1)
    photos = another(taught.collection).store.photos
    photos.change(list(photos.scan()), lambda read: [replace(photo, rejections=()) for photo in read])
    upgrade.before_each = lambda: None

    assert migrate(taught.collection).encoded == 2
    assert upgrade.encoded == 6
    assert {(photo.recipe, photo.rejections) for photo in taught.stored()} == {("classic-next", ())}


def test_photos_that_cannot_be_read_wait_with_their_corrections(taught, upgrade, tmp_path):
    (taught / "red2.jpg").rename(tmp_path / "away.jpg")
    (taught / "blue.jpg").unlink()
    taught.add("red0.jpg", drawing(7, colour=GREEN))
    taught.add("red3.jpg", drawing(3, colour=RED), title="Only the metadata is new")

    report = migrate(taught.collection)
    assert (report.encoded, report.to_encode) == (4, 2)
    assert "2 photos are missing" in taught.collection.progress.notes[-1]

    (tmp_path / "away.jpg").rename(taught / "red2.jpg")
    taught.index()
    assert (upgrade.encoded, status(taught.collection).to_encode) == (6, 0)
    assert taught.show("red2.jpg").keywords == ("東京",)
    assert status(taught.collection).with_rejections == 1


def test_the_old_model_never_meets_the_new_vectors(taught, upgrade, monkeypatch):
    def fail(_):
        raise DcmrmError("killed before the retag")

    monkeypatch.setattr(migrating, "retag_if_needed", fail)
    with pytest.raises(DcmrmError, match="killed"):
        migrate(taught.collection)
    assert stored_tagging(another(taught.collection)) is None
    assert taught.sync() == {"unchanged": 7}
    assert status(taught.collection).model == "current"
