from dcmrm.words import Keyword
from pictag.exchange.sidecars import write_sidecars
from pictag.media.sidecar_writer import SidecarWriter
from pictag.media.sources.keyword_lists import KeywordLists
from pictag.media.sources.xmp import Xmp
from pictag.media.xmp_update import updated_sidecar
from pictag.tagging.corrections import confirm, forget
from tests.support.pictures import save_sidecar
from tests.support.reading import exiftool_tags


def test_forget_removes_a_confirmation_after_export_and_index(library):
    photo = library.add("a.jpg", keywords=["beach"])
    library.index()
    for word in ("Rex", "a|b", "c/d"):
        confirm(library.collection, photo, word, learn=False)
    write_sidecars(library.collection)
    library.index()
    assert set(library.show("a.jpg").keywords) == {"beach", "Rex", "a|b", "c/d"}
    for word in ("Rex", "a|b", "c/d"):
        forget(library.collection, photo, word, learn=False)
    assert library.show("a.jpg").keywords == ("beach",)
    photo.touch()
    library.index()
    assert library.show("a.jpg").keywords == ("beach",)
    write_sidecars(library.collection)
    assert "Added" not in exiftool_tags(f"{photo}.xmp")
    assert "Rex" not in (library / "a.jpg.xmp").read_text("utf-8")


def test_a_newer_sidecar_and_an_export_lose_no_keyword(library):
    photo = library.add("a.jpg", keywords=["beach", "Anna", "Ben"])
    library.index()
    sidecar = save_sidecar(photo, ["beach", "sun"])
    library.index()
    sidecar.unlink()
    write_sidecars(library.collection)
    library.index()
    assert set(library.show("a.jpg").keywords) == {"beach", "Anna", "Ben", "sun"}


def test_the_report_names_what_was_skipped(library):
    managed = library.add("Photos Library.photoslibrary/originals/0/a.jpg", keywords=["beach"])
    raw = library.add("b.jpg", seed=1, keywords=["beach"]).rename(library / "b.nef")
    library.index()
    report = write_sidecars(library.collection)
    assert (report.written, report.unchanged, report.failed) == (0, 0, [])
    assert [skipped.path for skipped in report.skipped] == [str(managed), str(raw)]
    assert write_sidecars(library.collection, raw_sidecars=True).written == 1
    assert list(library.root.rglob("*.xmp")) == [library / "b.xmp"]


def test_a_keyword_that_was_taken_out_of_a_sidecar_stays_out(library):
    photo = library.add("a.jpg", keywords=["beach", "Anna"])
    save_sidecar(photo, ["beach", "Anna"])
    library.index()
    for _ in range(2):
        save_sidecar(photo, ["beach"])
        library.index()
        assert library.show("a.jpg").keywords == ("beach",)


def test_a_new_index_takes_an_exported_confirmation_as_one(library):
    photo = library.add("a.jpg")
    SidecarWriter().write(photo, [Keyword("a|b", "user")], [])
    library.index()
    assert library.show("a.jpg").keywords == ("a|b",)
    forget(library.collection, photo, "a|b", learn=False)
    photo.touch()
    library.index()
    assert library.show("a.jpg").keywords == ()


def test_the_levels_above_a_tag_do_not_come_back_as_keywords():
    paths = (("pictag", "Wildlife", "Herons"), ("Coast",))
    # Lightroom puts every level into the flat list. Without `pictag` there, somebody has typed the word.
    assert KeywordLists(("pictag", "Wildlife", "Herons", "Coast"), paths).owners() == [("Coast",)]
    assert KeywordLists(("Wildlife", "Herons", "Coast"), paths).owners() == [("Wildlife",), ("Coast",)]


def test_a_confirmation_moves_to_its_place_in_the_hierarchy():
    flat = updated_sidecar(None, [Keyword("Herons", "user")], [])
    placed = updated_sidecar(flat, [Keyword("Herons", "user", ("Wildlife",))], [])
    assert list(Xmp(placed).values("lr:hierarchicalSubject")) == ["Wildlife|Herons"]
