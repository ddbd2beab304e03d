"""Dates in words, read on Tuesday 14 July 2026."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictag.query.dates import Calendar, read_dates
from pictag.query.filters import field_filter

CALENDAR = Calendar(date(2026, 7, 14))
TERMS = {
    "october 2008": "2008-10",
    "Oct. 2008": "2008-10",
    "2008 October": "2008-10",
    "17 May 2019": "2019-05-17",
    "May 17th, 2019": "2019-05-17",
    "the 4th of July '76": "1976-07-04",
    "17.5.2019": "2019-05-17",
    "5/17/2019": "2019-05-17",
    "5/6/2019": "2019-06-05 OR date:2019-05-06",
    "summer 2021": "2021-06..2021-08",
    "the summer of 1969": "1969-06..1969-08",
    "winter 2019/20": "2019-12..2020-02",
    "winter 2020": "2019-12..2020-02 OR date:2020-12",
    "last summer": "2025-06..2025-08",
    "this summer": "2026-06..2026-08",
    "last winter": "2025-12..2026-02",
    "last july": "2025-07",
    "last june": "2026-06",
    "may last year": "2025-05",
    "yesterday": "2026-07-13",
    "last night": "2026-07-13..2026-07-14",
    "early 2019": "2019-01..2019-04",
    "mid-2019": "2019-05..2019-08",
    "the end of last year": "2025-09..2025-12",
    "late summer 2021": "2021-08",
    "late May 2019": "2019-05-21..2019-05-31",
    "last week": "2026-07-06..2026-07-12",
    "last weekend": "2026-07-11..2026-07-12",
    "last tuesday": "2026-07-07",
    "the past week": "2026-07-07..2026-07-14",
    "last 30 days": "2026-06-14..2026-07-14",
    "last month": "2026-06",
    "two years ago": "2024",
    "christmas 2019": "2019-12-24..2019-12-26",
    "New Year's Eve 1999": "1999-12-31..2000-01-01",
    "easter 2019": "2019-04-19..2019-04-22",
    "thanksgiving 2018": "2018-11-22",
    "the 80s": "1980..1989",
    "2010s": "2010..2019",
    "before 2019": "..2018",
    "after May 2019": "2019-06..",
    "since christmas": "2025-12-24..",
    "from 2018 to 2020": "2018..2020",
    "between November and February 2020": "2019-11..2020-02",
}


@pytest.mark.parametrize(("text", "term"), TERMS.items())
def test_a_date_in_words_is_a_filter_in_digits(text, term):
    assert read_dates(text.split(), CALENDAR).term == f"date:{term}"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("christmas", "24 to 26 December of any year"),
        ("winter", "December to February of any year"),
        ("29 February", "29 February of any year"),
        ("last winter", "December 2025 to February 2026"),
        ("summer 2021", "June to August 2021"),
        ("before May 2019", "up to April 2019"),
        ("from may 2019 to may 2020", "May 2019 to May 2020"),
    ],
)
def test_the_reading_is_told_in_words(text, meaning):
    assert read_dates(text.split(), CALENDAR).meaning == meaning


@pytest.mark.parametrize(
    "text",
    ["31 February 2019", "may 1234", "jan", "30s", "the last day", "last supper", "2 dogs", "2018 and 2020"],
)
def test_other_words_are_no_date(text):
    assert read_dates(text.split(), CALENDAR) is None


def test_south_of_the_equator_summer_begins_in_december():
    southern = Calendar(CALENDAR.today, lambda: True)
    assert read_dates(["last", "summer"], southern).term == "date:2025-12..2026-02"


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.sampled_from(["%d %B %Y", "%b %d, %Y", "%d.%m.%Y"]))
def test_any_day_is_read_as_its_filter(day, spelling):
    assert read_dates(day.strftime(spelling).split(), CALENDAR).ranges == [field_filter("date", str(day))]


@given(
    st.lists(
        st.sampled_from(sorted({word for text in TERMS for word in text.split()} | {"999", "²"})), max_size=5
    )
)
def test_any_words_are_no_date_or_one_that_ends_after_it_begins(words):
    dates = read_dates(words, CALENDAR)
    assert dates is None or (dates.ranges and all(first <= last for first, last in dates.spans))
