import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from pictag.exchange.photo_records import Location, PhotoRecord, Tag
from pictag.exchange.sidecars import write_sidecars
from pictag.exchange.spreadsheet import write_csv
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
