"""Dates, ratings and places as people type them. None means: not such a value."""

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

FILTER_FIELDS = ("date", "year", "taken", "after", "before", "rating")
DEFAULT_RADIUS_KM = 10.0
NO_YEAR = "none"
"""The value of `year=` for the photos without a date."""

_DATE = re.compile(r"([0-9]{4})(?:([-/.])([0-9]{1,2})(?:\2([0-9]{1,2}))?)?")
_YEARS = re.compile(r"([0-9]{4})[-–]([0-9]{4})")
_RATING = re.compile(r"[0-5]")
_NUMBER = r"[0-9]{1,5}(?:\.[0-9]{1,20})?"
_RADIUS = re.compile(rf"\s*,\s*({_NUMBER})\s*(km|mi|m)$", re.IGNORECASE | re.ASCII)
_POINT = re.compile(rf"([-+]?{_NUMBER})\s*,\s*([-+]?{_NUMBER})")
_KILOMETRES = {"km": 1.0, "m": 0.001, "mi": 1.609344}
# Outside these years four digits are more likely a camera's counter.
PHOTOGRAPHY = range(1826, 2100)


class Range(NamedTuple):
    """The bounds `gte`, `gt`, `lte` and `lt` on a photo's `taken`, `month_day` or `rating`."""

    of: str
    bounds: Mapping[str, int | str]


Span = tuple[date, date]
"""The first and the last day."""


@dataclass(frozen=True)
class Dates:
    """What some words of a query mean as a date."""

    text: str
    """As it was typed."""
    meaning: str
    spans: tuple[Span, ...] = ()
    month_days: tuple[tuple[int, int], ...] = ()
    """Spans of every year, in which 1224 is 24 December."""
    is_yearly: bool = False
    may_be_written: bool = False
    """Whether a keyword or a folder with these words is as good as the date, which `last week` is not."""
    is_also_a_word: bool = False

    @property
    def term(self) -> str | None:
        """The same as a filter in digits, unless it holds in every year."""
        return None if self.is_yearly else " OR ".join(f"date:{_digits(span)}" for span in self.spans)

    @property
    def ranges(self) -> list[Range]:
        """A photo has to be in one of them."""
        return [
            *(Range("taken", {"gte": _start(first), "lte": _end(last)}) for first, last in self.spans),
            *(Range("month_day", {"gte": first, "lte": last}) for first, last in self.month_days),
        ]


def field_filter(field: str, value: str) -> Range | None:
    """The filter for one of `FILTER_FIELDS`."""
    value = value.strip()
    if field == "rating":
        ends = _ends(value)
        if not any(ends) or not all(_RATING.fullmatch(end) for end in ends if end):
            return None
        return Range("rating", {"gte": int(ends[0] or 0), "lte": int(ends[1] or 5)})
    if field in ("after", "before"):
        if not (period := _period(value)):
            return None
        return Range("taken", {"gt": period[1]} if field == "after" else {"lt": period[0]})
    first, last = _ends(value)
    start, end = _period(first), _period(last)
    if not (start or end) or (first and not start) or (last and not end):
        return None
    if start and end:
        start, end = min(start, end), max(start, end, key=lambda period: period[1])
    return Range("taken", ({"gte": start[0]} if start else {}) | ({"lte": end[1]} if end else {}))


def bare_date_filter(text: str) -> Range | None:
    """The filter for a year, a date or a range that was typed without `date:`."""
    if text[:4].isdecimal() and int(text[:4]) in PHOTOGRAPHY:
        return field_filter("date", text)
    return None


def split_radius(value: str) -> tuple[str, float]:
    """The place in the value of `near:`, and the radius in kilometres."""
    if (match := _RADIUS.search(value)) and float(match[1]) > 0:
        return value[: match.start()], float(match[1]) * _KILOMETRES[match[2].lower()]
    return value, DEFAULT_RADIUS_KM


def point_of(place: str) -> tuple[float, float] | None:
    """Latitude and longitude, if the place is written so."""
    match = _POINT.fullmatch(place.strip())
    if match and abs(float(match[1])) <= 90 and abs(float(match[2])) <= 180:
        return float(match[1]), float(match[2])
    return None


def _ends(value: str) -> tuple[str, str]:
    """Both ends of `a..b`, `a..`, `..b` or `a`. An open end is empty."""
    if years := _YEARS.fullmatch(value):
        return years[1], years[2]
    first, dots, last = value.partition("..")
    return first, last if dots else first


def period_of(text: str) -> Span | None:
    """That of a year, a month or a day in digits."""
    if not (match := _DATE.fullmatch(text)):
        return None
    year, month, day = match[1], match[3], match[4]
    try:
        first = date(int(year), int(month or 1), int(day or 1))
    except ValueError:
        return None
    last_month = int(month or 12)
    last = date(first.year, last_month, int(day or calendar.monthrange(first.year, last_month)[1]))
    return first, last


def _period(text: str) -> tuple[str, str] | None:
    """Its first and last second."""
    return (_start(span[0]), _end(span[1])) if (span := period_of(text)) else None


def _digits(span: Span) -> str:
    """The shortest of `2019`, `2019-05..2019-07` and `2019-05-17..` that says it."""
    for length in (4, 7, 10):
        ends = [str(day)[:length] for day in span]
        if all((period_of(own) or span)[at] == span[at] for at, own in enumerate(ends)):
            break
    first, last = ("" if day in (date.min, date.max) else own for day, own in zip(span, ends, strict=True))
    return first if first == last else f"{first}..{last}"


def _start(day: date) -> str:
    return f"{day}T00:00:00"


def _end(day: date) -> str:
    return f"{day}T23:59:59"
