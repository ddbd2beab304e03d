"""An index that the first release made. It is never made anew: users have such indices.

`format-1.zip` holds its four indices as the engine gave them, its export, and its drawn photos.
"""

import json
import shutil
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest

import pictag
from dcmrm.engine.documents import Documents
from pictag.encoders.classic import ClassicEncoder
from pictag.store import rebuild
from pictag.store.migration import photo_of
from pictag.store.stored_lexicon import Lexicon
from tests.support.pictures import save_sidecar

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format-1.zip"


@pytest.fixture
def old(collection):
    """`collection` as that index."""
    with zipfile.ZipFile(FIXTURE) as archive:
        indices = json.loads(archive.read("indices.json").decode().replace("format-1", collection.name))
    for name, index in indices.items():
        collection.engine.request("PUT", f"/{name}", index["body"])
        documents = Documents(collection.engine, name, is_alias=False)
        documents.put(index["documents"])
        documents.refresh()
    return collection


def said(records):
    return {own["path"]: json.dumps(own | {"tags": None}) for own in records}


def check_whole(collection):
    records = [asdict(record) for record in pictag.records(collection, missing=True)]
    with zipfile.ZipFile(FIXTURE) as archive:
        earlier = json.loads(archive.read("records.json"))
    assert said({name: own[name] for name in earlier[0]} for own in records) == said(earlier)
    gone = pictag.show(collection, "/Library/photos/blue4.jpg")
    assert (gone.missing, gone.keywords, gone.rejections) == (True, ("Biscuit",), ("ёлка",))
    words = {word.word: word for word in pictag.list_words(collection)}
    assert (words["heron"].forms, "sofa" in words) == (("egret",), False)
    status = pictag.status(collection)
    assert (status.format, status.model, status.passages > 0) == (2, "current", True)
    assert len(pictag.list_extensions(collection)) == 1
    assert (found(collection, "ελλαδα"), found(collection, "keyword:C++")) == (["green0"], ["blue0"])


def found(collection, query):
    return [Path(hit.path).stem for hit in pictag.search(collection, query).hits]


def test_the_first_use_upgrades_it_whole_and_takes_back_facts_that_had_spread(old):
    assert found(old, "1987") == ["red0"]
    check_whole(old)
    assert "green0" in found(old, "geese")
    pictag.confirm(old, "/Library/photos/red2.jpg", "Rex")
    assert "Rex" in pictag.show(old, "/Library/photos/red2.jpg").keywords


@pytest.mark.parametrize(
    ("owner", "step"), [(rebuild, "text_sources"), (rebuild, "_switch"), (Lexicon, "replace")]
)
def test_an_upgrade_that_is_cut_off_goes_on(old, monkeypatch, owner, step):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            pictag.status(old)
    check_whole(old)


def test_the_next_run_encodes_nothing(old, tmp_path, monkeypatch):
    shutil.unpack_archive(FIXTURE, tmp_path)
    monkeypatch.delattr(ClassicEncoder, "encode_picture")
    position = "<exif:GPSLatitude>48,51.5N</exif:GPSLatitude><exif:GPSLongitude>2,17.7E</exif:GPSLongitude>"
    save_sidecar(tmp_path / "photos/red4.jpg", body=position)
    report = pictag.index(old, tmp_path / "photos")
    assert (report.moved, report.added, report.failed) == (14, 0, [])
    assert pictag.show(old, tmp_path / "photos/red4.jpg").rejections == ("beagle",)
    assert pictag.show(old, tmp_path / "photos/green2.jpg").keywords == ("Picnic",)
    assert found(old, "place:Paris") == ["red4"]


def test_darktables_notes_go_without_a_file_being_read():
    with zipfile.ZipFile(FIXTURE) as archive:
        indices = json.loads(archive.read("indices.json"))
    source = next(own for index in indices.values() for own in index["documents"] if "vector" in own)
    notes = [("darktable", "sidecar", []), ("format", "sidecar", ["darktable"])]
    own = [("darktable", "file", []), ("Heathland", "sidecar", ["Places"])]
    source["files"][0]["keywords"] = [
        dict(zip(("word", "origin", "ancestors"), k, strict=True)) for k in notes + own
    ]
    assert [(k.word, k.origin, [*k.ancestors]) for k in photo_of(source, 1).files[0].keywords] == own
