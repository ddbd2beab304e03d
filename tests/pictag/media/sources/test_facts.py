import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictag.media.sources.dates import best_date, parse_date
from pictag.media.sources.facts import camera_name, decode, first_text, stars


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019:03:21 11:04:22", "2019-03-21T11:04:22"),
        ("2019-03-21T11:04:22.729626112+01:00", "2019-03-21T11:04:22+01:00"),
        ("2019/03/21 11:04", "2019-03-21T11:04:00"),
        ("2019.03.21 11.04.22", "2019-03-21T11:04:22"),
        ("2019: 3: 1  1: 4: 2", "2019-03-01T01:04:02"),
        ("2019:03:21:11:04:22", "2019-03-21T11:04:22"),
        ("20190321 110422-0530", "2019-03-21T11:04:22-05:30"),
        ("20190321110422", "2019-03-21T11:04:22"),
        ("2019-03-21T11:04:22Z", "2019-03-21T11:04:22+00:00"),
        ("2019:03:21 1:04:22 PM", "2019-03-21T13:04:22"),
        ("2019:03:21 24:04:22", "2019-03-21T00:04:22"),
        ("2019:03:21   :  :  ", "2019-03-21T00:00:00"),
        ("Thu, 21 Mar 2019 11:04:22 +0100", "2019-03-21T11:04:22+01:00"),
        ("Thu Mar 21 11:04:22 2019", "2019-03-21T11:04:22"),
        ("1965", "1965-01-01T00:00:00"),
        ("19650700", "1965-07-01T00:00:00"),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("1970:01:01 00:00:00", None),
        ("2019:02:30 11:04:22", None),
        ("01/02/2019", None),
        ("21032019", None),
        ("20191", None),
        ("", None),
    ],
)
def test_date_spellings(text, expected):
    assert best_date([parse_date(text)]) == expected


@given(st.text("0123456789:-+T .Z", max_size=26) | st.text())
def test_any_text_gives_a_date_or_none(text):
    date = best_date([parse_date(text)])
    assert date is None or len(date) in (19, 25)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["2019:03:21 11:04:22", "2019-03-21T11:04:22+01:00"], "2019-03-21T11:04:22+01:00"),
        (["2019:03:21 11:04:22", "2019-03-21T12:04:22+01:00"], "2019-03-21T11:04:22"),
        (["2019-03-21", "2019-03-21T11:04:22"], "2019-03-21T11:04:22"),
        (["1965", "2019-03-21T11:04:22"], "1965-01-01T00:00:00"),
    ],
)
def test_a_later_date_completes_the_first_only_if_it_agrees(texts, expected):
    assert best_date(map(parse_date, texts)) == expected


@pytest.mark.parametrize(
    ("make", "model", "name"),
    [
        ("NIKON CORPORATION", "NIKON D3100", "NIKON D3100"),
        ("OLYMPUS OPTICAL CO.,LTD", "C4100Z  ", "OLYMPUS C4100Z"),
        ("EASTMAN KODAK COMPANY", "KODAK DX4530", "KODAK DX4530"),
        ("Apple", "iPhone 7", "Apple iPhone 7"),
        ("", "X100", "X100"),
        ("Canon", "", "Canon"),
        ("", " ", None),
    ],
)
def test_camera_names(make, model, name):
    assert camera_name(make, model) == name


def test_what_cameras_write_is_no_caption():
    assert first_text("OLYMPUS DIGITAL CAMERA  ", "   ", "SONY DSC", "DCIM\\100GOPRO", "cof") is None
    for caption in ("東京", "🙂", "My first digital camera", "Smart"):
        assert first_text(caption) == caption


def test_text_encodings():
    assert decode("Müller".encode()) == decode("Müller\0junk".encode("cp1252")) == "Müller"
    assert decode("café".encode("cp1252")) == "café"
    assert decode("東京都".encode()[:-1]) == "東京"


def test_ratings():
    assert [stars(text) for text in ("-1", "0", "1.0", "5", "9", "nan", "")] == [
        -1,
        0,
        1,
        5,
        None,
        None,
        None,
    ]
    assert [stars(None, percent) for percent in (0, 1, 25, 50, 75, 99)] == [0, 1, 2, 3, 4, 5]
