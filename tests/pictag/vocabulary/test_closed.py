"""An archive's work with a closed vocabulary, from the first run to the export."""

import pytest
from PIL import ImageOps

from dcmrm.errors import NotFound
from pictag.exchange.photo_records import records
from pictag.exchange.sidecars import write_sidecars
from pictag.media.sources.xmp import Xmp
from pictag.retrieval.searcher import search
from pictag.review.teacher import Teacher
from pictag.tagging.corrections import accept, confirm, forget, reject
from pictag.vocabulary.editing import add_words, list_words
from pictag.vocabulary.lexicon import read_lexicon
from tests.support.pictures import BLUE, GREEN, RED, drawing

LIST = "[WHAT]\n\tWildlife\n\t\tHerons\n\t\t\t{Ardeidae}\n\t\tDogs\n\tAirplanes\n\tAutomobiles\n"


@pytest.fixture
def archive(library):
    """Two of the red photos are herons, and the third is so like the first that it gets that tag."""
    library.lexicon.write_text(LIST)
    for seed, (name, colour) in enumerate(zip("abcdefgh", [RED] * 3 + [BLUE] * 3 + [GREEN] * 2, strict=True)):
        keywords = {"a": ["Ardeidae", "Lake Ohrid"], "b": ["herons"], "d": ["regatta"], "e": ["regatta"]}
        picture = ImageOps.mirror(drawing(0, colour=RED)) if name == "c" else drawing(seed, colour=colour)
        library.add(f"{name}.jpg", picture, keywords=keywords.get(name, []))
    return library


def found(library, query):
    return "".join(sorted(hit.path[-5] for hit in search(library.collection, query).hits))


def listed(library):
    return {word.word: word for word in list_words(library.collection)}


def test_only_terms_are_tags_and_other_words_are_refused(archive, tmp_path):
    collection, photo = archive.collection, archive / "g.jpg"
    archive.index()
    confirm(collection, archive / "f.jpg", "regatta")
    confirm(collection, photo, "Ardeidae")
    assert archive.show("g.jpg").keywords == ("Herons",)
    forget(collection, photo, "Ardeidae")
    assert {"regatta", "Lake Ohrid"} == listed(archive).keys() - {
        word.word for word in read_lexicon(archive.lexicon)
    }

    archive.index(closed=True)
    archive.index(lexicon=None)
    assert {tag.word for record in records(collection) for tag in record.tags} == {"Herons"}
    assert (found(archive, "regatta"), found(archive, '"Lake Ohrid"')) == ("def", "a")
    assert archive.show("a.jpg").keywords == ("Ardeidae", "Lake Ohrid")
    for typed, nearest in {
        "Airplnes": "Airplanes",
        "car": "Automobiles",
        "beagle": "Dogs",
        "WHAT": "",
    }.items():
        with pytest.raises(NotFound, match=f"'{typed}' is not a term .* The nearest: '{nearest}"):
            confirm(collection, photo, typed)
    with pytest.raises(NotFound, match="The nearest: 'Herons'"):
        reject(collection, photo, "Hreons")
    reject(collection, archive / "d.jpg", "regatta")
    confirm(collection, photo, "airplane")
    assert (archive.show("d.jpg").keywords, archive.show("g.jpg").keywords) == ((), ("Airplanes",))

    (tmp_path / "labels.csv").write_text("file,tags\nlibrary/h.jpg,Automobils;Dogs\n")
    (failure,) = archive.index(labels=tmp_path / "labels.csv").failed
    assert "The nearest: 'Automobiles'" in failure.reason
    assert archive.show("h.jpg").keywords == ("Dogs",)

    add_words(collection, ["Regattas"], parents=["what"])
    assert (listed(archive)["Regattas"].headings, archive.tags("e.jpg")) == (("WHAT",), ["Regattas"])
    archive.index(closed=False)
    assert "Lake Ohrid" in listed(archive)


def test_review_by_photo_and_export(archive, pictag, tmp_path):
    def sidecar(name):
        return Xmp((archive / f"{name}.jpg.xmp").read_bytes()).values("lr:hierarchicalSubject")

    collection = archive.collection
    pictag("index", archive.root, "--encoder", "classic", "--lexicon", archive.lexicon, "--closed")
    assert (found(archive, "is:untagged"), found(archive, "is:unreviewed")) == ("defgh", "cdefgh")
    assert found(archive, "is:unreviewed -is:untagged") == found(archive, "Wildlife is:Unreviewed") == "c"
    write_sidecars(collection)
    assert list(sidecar("c")) == ["pictag|Wildlife|Herons"]
    archive.index()
    assert archive.show("c.jpg").keywords == ()
    write_sidecars(collection, confirmed=True)
    assert list(sidecar("c")) == []
    assert sum(bool(record.tags) for record in records(collection, confirmed=True)) == 2

    teacher = Teacher(collection)
    (hit,) = (own for own in archive.stored() if own.files[0].path.endswith("c.jpg"))
    accepted = teacher.accept([hit.id])
    assert archive.show("c.jpg").keywords == ("Herons",)
    teacher.undo(accepted.id)
    teacher.close()
    assert archive.show("c.jpg").keywords == ()

    assert pictag.json("accept", archive / "c.jpg") == [
        {"path": str(archive / "c.jpg"), "accepted": ["Herons"]}
    ]
    assert accept(collection, archive / "c.jpg") == {str(archive / "c.jpg"): ()}
    reject(collection, archive / "g.jpg", "Dogs")
    assert found(archive, "is:unreviewed") == "defh"
    pictag("export", "--format", "xmp", "--confirmed")
    assert list(sidecar("c")) == ["Wildlife|Herons"]
    archive.index()
    forget(collection, archive / "c.jpg", "Herons")
    assert archive.show("c.jpg").keywords == ()

    pictag("words", "export", tmp_path / "out.txt", "--format", "lightroom")
    assert set(read_lexicon(tmp_path / "out.txt")) == set(read_lexicon(archive.lexicon))
