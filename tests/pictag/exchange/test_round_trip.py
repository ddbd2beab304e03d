"""Labels files and exports, passed to `index` again after somebody has edited them."""

import csv
import io
import os
import shutil
from dataclasses import replace

import pytest

from dcmrm.words import Keyword
from pictag.exchange.photo_records import records
from pictag.exchange.spreadsheet import COLUMNS, write_csv
from pictag.tagging.corrections import confirm, forget, reject
from tests.support.pictures import BLUE, RED, drawing
from tests.support.system import needs_any_name

OLD_COLUMNS = COLUMNS[:-1]


@pytest.fixture
def pets(library):
    """The files r0 to r2 say `cat` and b0 to b2 `beach`; r3, r4, b3 and b4 have that as a guess."""
    for letter, colour, word in (("r", RED, "cat"), ("b", BLUE, "beach")):
        for seed in range(5):
            library.add(f"{letter}{seed}.jpg", drawing(seed, colour=colour), keywords=[word] * (seed < 3))
    library.index(top=1)
    assert (library.tags("r4.jpg"), library.tags("b4.jpg")) == (["cat"], ["beach"])
    return library


def export(library):
    text = io.StringIO(newline="")
    write_csv(records(library.collection, missing=True), text)
    return {os.path.basename(row["path"]): row for row in csv.DictReader(io.StringIO(text.getvalue()))}


def apply(library, rows, columns=COLUMNS, delimiter=",", **options):
    sheet = library.root.parent / "sheet.csv"
    with sheet.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows.values())
    library.collection.progress.notes.clear()
    return library.index(labels=sheet, **options).failed


def label(library, rows, name="labels.csv", **options):
    (library / name).write_text("file,tags\n" + rows.replace(" ", "\n"))
    return library.index(labels=library / name, learn=False, **options).failed


def said(library):
    """Each file's keywords, and its rejections after a `-`."""
    return {
        os.path.basename(own.path): sorted([*own.keywords, *(f"-{word}" for word in own.rejections)])
        for own in records(library.collection, missing=True)
    }


def changes(library, before):
    return {name: words for name, words in said(library).items() if words != before[name]}


def test_an_unedited_export_changes_nothing_whichever_columns_are_left(pets):
    for word in ("a;b", "=1+1", "'90s", "Paris, France", "Zoë", "'-"):
        confirm(pets.collection, pets / "r0.jpg", word, learn=False)
    reject(pets.collection, pets / "r1.jpg", "cat")
    (pets / "b4.jpg").unlink()
    pets.index()
    rows, before = export(pets), pets.stored()
    for columns in (
        COLUMNS,
        ("note", *COLUMNS[::-1]),
        OLD_COLUMNS,
        ("path", "tags", "pictag_baseline"),
        ("path", "tags", "scores"),
        ("path", "keywords", "tags"),
    ):
        assert not apply(pets, rows, columns, ";")
        assert pets.stored() == before
        assert [note for note in pets.collection.progress.notes if "line" in note] == []
    assert export(pets) == rows


def cut_down(library, rows, heading):
    """The rows with `path` under this heading, and `tags`."""
    return apply(
        library, {name: row | {heading: row["path"]} for name, row in rows.items()}, (heading, "tags")
    )


@pytest.mark.parametrize("heading", ["path", "file"])
def test_bare_guesses_do_not_become_keywords(pets, heading):
    rows = export(pets)
    edited = {name: row | {"tags": f"2019;{row['tags']}"} for name, row in rows.items()}
    relative = {name: row | {"path": f"library/{name}"} for name, row in edited.items()}
    before = pets.stored()
    for own in (rows, edited, relative):
        [failure] = cut_down(pets, own, heading)
        assert "own guesses" in failure.reason
        assert pets.stored() == before


@pytest.mark.parametrize("heading", ["path", "file"])
def test_nor_after_the_rows_were_sorted_and_edited(pets, heading):
    pets.index(top=6)
    rows = {name: row | {"tags": row["tags"].partition(";")[2]} for name, row in sorted(export(pets).items())}
    before = pets.stored()
    assert len(cut_down(pets, rows, heading)) == 1
    assert pets.stored() == before


def test_labels_that_agree_with_the_guesses_apply(pets):
    assert not label(pets, "r3.jpg,cat r4.jpg,cat b3.jpg,beach")
    assert not label(pets, f"{pets / 'b4.jpg'},beach", "absolute.csv")
    assert "own guesses, as on line 2" in pets.collection.progress.notes[-2]
    assert all(said(pets).values())


def test_an_edited_export_changes_what_was_edited(pets):
    confirm(pets.collection, pets / "b0.jpg", "Rex", learn=False)
    reject(pets.collection, pets / "b1.jpg", "dog", learn=False)
    reject(pets.collection, pets / "b2.jpg", "beach", learn=False)
    label(pets, "r2.jpg,old;007")
    pets.index()
    rows, before = export(pets), said(pets)
    wrong, right = rows["r4.jpg"]["tags"], rows["b3.jpg"]["tags"]
    rows["r0.jpg"]["keywords"] = ""
    rows["r1.jpg"]["keywords"] += "; Tom"
    rows["r2.jpg"]["keywords"] = "007;cat"
    rows["r3.jpg"]["tags"] += ";sofa"
    rows["r4.jpg"]["tags"] = ""
    rows["b0.jpg"]["keywords"] = "beach"
    rows["b1.jpg"]["rejections"] = "cat"
    rows["b2.jpg"]["rejections"] = ""
    rows["b3.jpg"] |= {"keywords": right, "tags": ""}
    for counts in (
        "9 photos changed. Keywords: 4 added, 3 removed. Rejections: 3 added, 2 removed",
        "0 photos",
    ):
        assert not apply(pets, rows)
        assert changes(pets, before) == {
            "r0.jpg": ["-cat"],
            "r1.jpg": ["Tom", "cat"],
            "r2.jpg": ["007", "cat"],
            "r3.jpg": ["sofa"],
            "r4.jpg": [f"-{wrong}"],
            "b0.jpg": ["beach"],
            "b1.jpg": ["-cat", "beach"],
            "b2.jpg": ["beach"],
            "b3.jpg": [right],
        }
        [note] = pets.collection.progress.notes
        assert note.startswith(f"Labels: {counts}")
    assert wrong not in pets.tags("r4.jpg")
    rows = export(pets)
    rows["r0.jpg"]["rejections"] = ""
    apply(pets, rows)
    assert said(pets)["r0.jpg"] == ["cat"]


@pytest.mark.parametrize("columns", [COLUMNS, OLD_COLUMNS], ids=["baseline", "none"])
def test_what_happened_since_the_export_survives(pets, columns):
    reject(pets.collection, pets / "b1.jpg", "dog", learn=False)
    rows = export(pets)
    rows["r3.jpg"]["tags"] = ""
    rows["r4.jpg"]["keywords"] = "Tom"
    rows["b4.jpg"]["keywords"] = "Tom"
    for name, word in (("r3", "cat"), ("b0", "Rex"), ("b1", "dog")):
        confirm(pets.collection, pets / f"{name}.jpg", word, learn=False)
    for name, word in (("r4", "Tom"), ("r0", "cat"), ("b3", "beach")):
        reject(pets.collection, pets / f"{name}.jpg", word, learn=False)
    pets.index(top=2)
    before = said(pets)
    assert not apply(pets, rows, columns)
    assert changes(pets, before) == {"b4.jpg": ["Tom"]}


@pytest.mark.parametrize("columns", [COLUMNS, OLD_COLUMNS], ids=["baseline", "none"])
def test_a_sheet_passed_again_undoes_no_later_correction(pets, columns):
    rows = export(pets)
    rows["r0.jpg"]["keywords"] = ""
    rows["r3.jpg"]["keywords"] = "Tom"
    rows["r4.jpg"]["tags"] = ""
    apply(pets, rows, columns, learn=False)
    confirm(pets.collection, pets / "r0.jpg", "cat", learn=False)
    forget(pets.collection, pets / "r3.jpg", "Tom", learn=False)
    forget(pets.collection, pets / "r4.jpg", "cat", learn=False)
    before = said(pets)
    rows["b3.jpg"]["keywords"] = "Rex"
    assert not apply(pets, rows, columns, learn=False)
    assert changes(pets, before) == {"b3.jpg": ["Rex"]}


def test_correcting_a_sheet_corrects_the_index(pets):
    confirm(pets.collection, pets / "b0.jpg", "Rex", learn=False)
    first, rows, before = export(pets), export(pets), said(pets)
    first["r0.jpg"]["keywords"] = first["b0.jpg"]["keywords"] = first["r4.jpg"]["tags"] = ""
    first["r3.jpg"]["keywords"] = "Tmo"
    apply(pets, first, learn=False)
    edited = said(pets)
    apply(pets, rows, learn=False)
    assert said(pets) == edited != before
    rows["r3.jpg"]["keywords"] = "Tom"
    apply(pets, rows, learn=False)
    assert changes(pets, before) == {"r3.jpg": ["Tom"]}


def test_an_export_without_a_baseline_takes_the_edits_that_its_scores_prove(pets):
    rows, before = export(pets), said(pets)
    rows["r0.jpg"]["keywords"] = ""
    rows["r1.jpg"]["rejections"] = "cat"
    rows["r3.jpg"]["tags"] += ";sofa"
    rows["r4.jpg"]["tags"] = ""
    rows["b3.jpg"] |= {"keywords": "Rex", "rejections": "dog"}
    for _ in range(2):
        assert not apply(pets, rows, OLD_COLUMNS)
        assert changes(pets, before) == {
            "r0.jpg": ["-cat"],
            "r1.jpg": ["-cat"],
            "r3.jpg": ["sofa"],
            "r4.jpg": ["-cat"],
            "b3.jpg": ["-dog", "Rex"],
        }


@needs_any_name
def test_copies_share_an_edit_and_only_an_edited_row_needs_its_photo(pets):
    shutil.copy(pets / "r4.jpg", pets / "copy.jpg")
    os.rename(pets / "b2.jpg", os.fsencode(pets.root) + b"/\xe9.jpg")
    pets.index()
    rows = export(pets)
    for name in ("b3.jpg", "b4.jpg"):
        (pets / name).rename(pets / f"moved-{name}")
    (pets / "r3.jpg").unlink()
    pets.index()
    before = said(pets)
    for name in ("copy.jpg", "b4.jpg", "r3.jpg", "\\udce9.jpg"):
        rows[name]["keywords"] += ";Tom"
    [failure] = apply(pets, rows)
    assert failure.path.endswith("b4.jpg")
    assert changes(pets, before) == {
        **{name: ["Tom"] for name in ("copy.jpg", "r4.jpg", "r3.jpg")},
        "\udce9.jpg": ["Tom", "beach"],
    }


def test_correcting_a_labels_file_corrects_the_index_and_spares_other_sources(pets):
    before = said(pets)
    label(pets, "r0.jpg,cat;Tom;typo;Rex;both r3.jpg,a r4.jpg,b b3.jpg,c b4.jpg,d")
    label(pets, "r0.jpg,both", "other.csv")
    confirm(pets.collection, pets / "r0.jpg", "Rex", learn=False)
    assert not label(pets, "r0.jpg,Tom r3.jpg, b3.jpg,c b4.jpg,d")
    assert changes(pets, before) == {
        "r0.jpg": ["Rex", "Tom", "both", "cat"],
        "b3.jpg": ["c"],
        "b4.jpg": ["d"],
    }


def test_a_row_that_fails_removes_nothing(pets):
    label(pets, "r3.jpg,x r3.jpg,y r4.jpg,Tom b3.jpg,Rex b4.jpg,Rex;sun b0.jpg,q b1.jpg,q b2.jpg,q")
    (pets / "b3.jpg").rename(pets / "renamed.jpg")
    pets.index(learn=False)
    before = said(pets)
    rows = 'r3.jpg,x r3.jpg,y,z r4.jpg,"Tom b3.jpg,Rex b4.jpg,sun b0.jpg,q b1.jpg,q b2.jpg,q'
    assert len(label(pets, rows)) == 3
    assert changes(pets, before) == {"b4.jpg": ["sun"]}


def test_a_new_list_under_an_old_name_removes_nothing(pets):
    label(pets, "r3.jpg,Tom r4.jpg,Tom")
    for _ in range(2):
        label(pets, "b2.jpg,Rex b3.jpg,Rex b4.jpg,Rex")
        assert said(pets)["r3.jpg"] == said(pets)["r4.jpg"] == ["Tom"]


def test_a_file_takes_over_its_keywords_after_a_move_and_from_before_they_had_a_source(pets):
    photos = pets.collection.store.photos
    unsourced = (Keyword("early", "labels"), Keyword("other", "labels"))
    photos.change(photos.scan(), lambda read: [replace(own, added_keywords=unsourced) for own in read])
    label(pets, "r3.jpg,early;Tom;Rex", "first.csv")
    (pets / "first.csv").unlink()
    label(pets, "r3.jpg,early;Tom;Rex")
    label(pets, "r3.jpg,Rex")
    assert said(pets)["r3.jpg"] == ["Rex", "other"]


def test_workers_keep_each_others_keywords(pets):
    for number in range(4):
        shutil.copy(pets / "r4.jpg", pets / f"c{number}.jpg")
    pets.index(learn=False)
    before = said(pets)
    copies = " ".join(f"c{number}.jpg,w{number}" for number in range(4))
    for rows in ("r3.jpg,Tom;typo b3.jpg,Rex;typo", "r3.jpg,Tom b3.jpg,Rex"):
        for number in range(3):
            assert not label(pets, f"{copies} {rows}", shard=(number, 3))
    assert changes(pets, before) == {
        **{f"{name}.jpg": ["w0", "w1", "w2", "w3"] for name in ("r4", "c0", "c1", "c2", "c3")},
        "r3.jpg": ["Tom"],
        "b3.jpg": ["Rex"],
    }


def test_forget_removes_a_labels_files_keyword_but_first_lifts_its_rejection(library):
    photo = library.add("a.jpg")
    (library / "labels.csv").write_text("file,tags\na.jpg,cat;beach\n")
    library.index(labels=library / "labels.csv")
    reject(library.collection, photo, "cat")
    for left in (("cat", "beach"), ("beach",)):
        forget(library.collection, photo, "cat")
        assert library.show("a.jpg").keywords == left
