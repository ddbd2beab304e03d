import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from pictag.exchange.labels import read_labels
from pictag.exchange.photo_records import Location, PhotoRecord, Tag
from pictag.exchange.sidecars import write_sidecars
from pictag.exchange.spreadsheet import edits, read_lists, write_csv
from pictag.tagging.corrections import confirm
from tests.support.pictures import RED, drawing


@given(st.text(st.sampled_from('=+-@\t\r\n ",;a1'), min_size=1))
def test_no_cell_is_a_formula_and_numbers_stay_numbers(text):
    place = Location(-33.9, -70.6)
    record = PhotoRecord(
        "/a.jpg", 4, 3, None, place, text, text, text, (text,), (Tag(text, 0.5),), -1, (), False
    )
    output = io.StringIO(newline="")
    write_csv([record], output)
    (row,) = csv.DictReader(io.StringIO(output.getvalue(), newline=""))
    for column in ("camera", "title", "caption", "keywords", "tags"):
        assert row[column] in (text, f"'{text}")
        assert not row[column].lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert (row["latitude"], row["rating"], row["taken"]) == ("-33.9", "-1", "")


def test_exported_tags_do_not_come_back_as_keywords(library):
    photos = [
        library.add(f"{seed}.jpg", drawing(seed, colour=RED), keywords=["cat"] * (seed < 3))
        for seed in range(5)
    ]
    library.index(top=1)
    confirm(library.collection, photos[0], "Rex")
    before = [(library.show(photo.name), photo.read_bytes()) for photo in photos]
    assert library.tags("4.jpg")
    assert write_sidecars(library.collection).written == 5
    assert write_sidecars(library.collection).unchanged == 5
    library.index()
    assert [(library.show(photo.name), photo.read_bytes()) for photo in photos] == before


def sheet(keywords=(), tags=(), rejections=(), count=1):
    output = io.StringIO(newline="")
    scored = tuple(Tag(word, 0.5) for word in tags)
    record = PhotoRecord(
        "", 4, 3, None, None, None, None, "a\n" * 150, keywords, scored, None, rejections, False
    )
    write_csv([replace(record, path=f"/{number}.jpg") for number in range(count)], output)
    return list(csv.DictReader(io.StringIO(output.getvalue(), newline="")))


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """The edits that saved rows are taken for, or the first problem."""
    path = tmp_path_factory.mktemp("sheet") / "sheet.csv"

    def edited(rows, delimiter=","):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
        labels = read_labels(path)
        if labels.problems:
            return labels.problems[0].reason
        [row] = labels.rows
        return dict(edits(row.baseline, read_lists(row.cells, row.baseline)).values())

    return edited


words = st.text(st.sampled_from("aAé=-' ;,\"01\t\r\n"), min_size=1, max_size=5).filter(str.strip)
lists = st.lists(words, max_size=4, unique=True).map(tuple)


@settings(max_examples=300)
@given(lists, lists, st.sampled_from(",;\t"))
def test_only_the_word_that_was_typed_is_an_edit(edited, keywords, tags, delimiter):
    [row] = sheet(keywords, tags, ("=no",))
    assert edited([row], delimiter) == {}
    assert edited([row | {"keywords": row["keywords"] + ";Rex"}], delimiter) == {"Rex": ("Rex",)}


@pytest.mark.parametrize(
    ("word", "written", "is_edit"),
    [
        ("007", "7", False),
        ("1.10", "1,1", False),
        ("171E2", "1.71E+04", False),
        ("1234123412341234", "1.23412E+15", False),
        ("2019-05-01", "5/1/2019", False),
        ("2019-05-01", "01.05.2019", False),
        ("2019-05-01", "43586", False),
        ("Zo\u00eb", "Zoe\u0308", False),
        ("Zoe\u0308", "Zo\u00eb", False),
        ("May 2019", "May-19", False),
        ("1/2", "2-Jan", False),
        ("10:30", "10:30:00 AM", False),
        ("true", "TRUE", False),
        ("=x", "=x", False),
        ("'90s", "90s", False),
        ("1987", "1988", True),
        ("1987", "1987-05", True),
        ("2019-05", "2019-05-01", True),
        ("2019-05-01", "2019-01-05", True),
        ("May 2019", "June 2019", True),
        ("Route 66", "Highway 66", True),
    ],
)
def test_a_value_that_a_spreadsheet_wrote_in_its_own_way_is_no_edit(edited, word, written, is_edit):
    [row] = sheet((word,))
    assert edited([row | {"keywords": written}]) == ({word: (), written: (written,)} if is_edit else {})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"keywords": "Rex;a;b"}, {"Rex": ("Rex",)}),
        ({"keywords": "rex"}, {"a;b": ()}),
        ({"keywords": "a;b", "tags": "dog"}, {"rex": None}),
        ({"tags": "Dog"}, {}),
        ({"tags": "rex", "rejections": "cat;dog"}, {"dog": None}),
        ({"tags": "dog;rex;cat"}, {"cat": ("cat",)}),
        ({"keywords": "rex;a;b;'=x;Paris, France;"}, {"=x": ("=x",), "Paris, France": ("Paris, France",)}),
    ],
)
def test_what_an_edit_means(edited, cells, expected):
    assert edited([sheet(("rex", "a;b"), ("dog", "rex"), ("cat",))[0] | cells]) == expected


def test_a_row_that_cannot_be_trusted_says_why(edited):
    row, other = sheet(("Zoë",), ("dog",), count=2)
    garbled = {key: cell.encode().decode("cp1252") for key, cell in row.items()}
    slipped = dict(zip(row, [*(cell for key, cell in row.items() if key != "title"), ""], strict=True))
    for rows, reason in (
        ([row | {"tags": "dog, sofa"}], "separated by commas"),
        ([row | {"tags": "#NAME?"}], "formula"),
        ([row | {"tags": "dog;x", "rejections": "X"}], "both"),
        ([row | {"pictag_baseline": row["pictag_baseline"].replace("e", "f")}], "was changed"),
        ([row | {"path": other["path"], "tags": ""}], "sort whole rows"),
        ([row, row | {"tags": ""}], "same photo"),
        ([garbled], "UTF-8"),
        ([slipped], "slipped"),
    ):
        assert reason in edited(rows)
    with pytest.raises(DcmrmError, match="`tags` is empty in every row"):
        edited([own | {"tags": ""} for own in sheet(tags=("dog",), count=21)])
