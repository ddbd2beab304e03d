"""Dates in English words: `october 2008`, `17 May 2019`, `last summer`, `christmas`, `from 2018 to 2020`."""

import re
from calendar import monthrange
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from pictag.query.filters import PHOTOGRAPHY, Dates, Span, period_of

MAX_WORDS = 11
"""`between the 17th of May 2019 and 3rd of June 2019` has as many."""

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS, 1)
    for spelling in (name.lower(), name.lower()[:3])
} | {"sept": 9}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Their first months north of the equator.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
# The month and day on which each begins, and its number of days.
_HOLIDAYS = {
    "christmas": (12, 24, 3),
    "xmas": (12, 24, 3),
    "christmas eve": (12, 24, 1),
    "christmas day": (12, 25, 1),
    "boxing day": (12, 26, 1),
    "new years eve": (12, 31, 2),
    "new years day": (1, 1, 1),
    "valentines day": (2, 14, 1),
    "halloween": (10, 31, 1),
}
_NEW_YEAR = ("new year", "new years")
_NUMBERS = {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)  # noqa: SIM905
} | {"a": 1}
# Thirds of a year, a season or a month.
_THIRDS = {"early": 0, "start of": 0, "beginning of": 0, "mid": 1, "middle of": 1, "late": 2, "end of": 2}
# A holiday that moves needs a clause for each year.
_MOVING_YEARS = 40

_MONTH = "|".join(_MONTH_NUMBERS)
_DAY = r"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_DAY_OF_MONTH = [
    re.compile(rf"{_DAY}(?: of)? (?P<month>{_MONTH})"),
    re.compile(rf"(?P<month>{_MONTH}) {_DAY}"),
]
_WITH_YEAR = [
    re.compile(r"(?P<name>.+?)(?: of| in)? (?P<year>\d{4}|'\d\d)(?:[/-](?P<next>\d\d|\d{4}))?"),
    re.compile(r"(?P<year>\d{4}) (?P<name>\D.*)(?P<next>)"),
]
_THIRD = re.compile(rf"(?:the )?({'|'.join(_THIRDS)})[ -](.+)")
_NUMERIC = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})")
_FIRST_WORDS = frozenset(
    word
    for phrase in (
        *(*_MONTH_NUMBERS, *_SEASONS, *_HOLIDAYS, *_NUMBERS, *_THIRDS),
        "easter thanksgiving today yesterday the this last past previous before after since until till from between",
    )
    for word in phrase.split()
) - {"of"}


@dataclass(frozen=True)
class Calendar:
    """What a date's meaning depends on."""

    today: date
    is_southern: Callable[[], bool] = lambda: False
    """Whether summer begins in December. It is asked only for a season."""


def may_start_a_date(word: str) -> bool:
    return word[:1].isdigit() or _plain(word).partition("-")[0] in _FIRST_WORDS


def read_dates(words: Sequence[str], calendar: Calendar) -> Dates | None:
    """The days that these words mean, if all of them together are a date."""
    text = " ".join(map(_plain, words))
    try:
        dates = _open_range(text, calendar) or _period(text, calendar) or _range(text, calendar)
    except (ValueError, OverflowError):
        # Such as 31 February.
        return None
    return dates and replace(dates, text=" ".join(words).rstrip(",;.!?"))


def _plain(word: str) -> str:
    return re.sub(r"(?<=\w)'|(?<!\d)\.$|(?<=\d{4})\.$", "", word.lower().replace("’", "'").rstrip(",;!?"))


def _open_range(text: str, calendar: Calendar) -> Dates | None:
    word, _, rest = text.partition(" ")
    if word not in ("before", "after", "since", "until", "till"):
        return None
    if not (span := _one_span(rest, calendar) or (word == "since" and _one_span(f"this {rest}", calendar))):
        return None
    day = timedelta(1)
    ends = {
        "before": (date.min, span[0] - day),
        "after": (span[1] + day, date.max),
        "since": (span[0], date.max),
    }
    return _spans(ends.get(word, (date.min, span[1])))


def _range(text: str, calendar: Calendar) -> Dates | None:
    match = re.fullmatch(r"between (.+) and (.+)", text) or re.fullmatch(
        r"(?:from )?(.+) (?:to|until|till|through|[-–]) (.+)", text
    )
    if not (match and (end := _one_span(match[2], calendar))):
        return None
    start = _one_span(match[1], calendar)
    # In `May to July 2019` the year holds for both.
    if not start and (occurrence := _occurrence(match[1], calendar)):
        start = max(
            span for span in map(occurrence, range(end[1].year - 1, end[1].year + 2)) if span[0] <= end[1]
        )
    return _spans((min(start[0], end[0]), max(start[1], end[1]))) if start else None


def _one_span(text: str, calendar: Calendar) -> Span | None:
    dates = _period(text, calendar)
    return dates.spans[0] if dates and dates.spans and not dates.is_yearly else None


def _period(text: str, calendar: Calendar) -> Dates | None:
    if span := _relative(text, calendar) or _third(text, calendar):
        return _spans(span)
    if spans := _numbers(text) or _in_a_year(text.removeprefix("the "), calendar):
        return replace(_spans(*spans), may_be_written=True)
    return _every_year(text, calendar)


def _third(text: str, calendar: Calendar) -> Span | None:
    """`early 2019` is January to April, and `late May 2019` the 21st to the 31st."""
    if not ((match := _THIRD.fullmatch(text)) and (span := _one_span(match[2], calendar))):
        return None
    (first, last), third = span, _THIRDS[match[1]]
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    if (last - first).days < 27:
        return None
    step = relativedelta(months=months // 3) if months >= 3 else relativedelta(days=10)
    return first + step * third, last if third == 2 else first + step * (third + 1) - timedelta(1)


def _numbers(text: str) -> list[Span]:
    if text[:4].isdecimal() and int(text[:4]) in PHOTOGRAPHY and (span := period_of(text)):
        return [span]
    if decade := re.fullmatch(r"(?:the )?(18|19|20|')?(\d)0s", text):
        century = decade[1] if decade[1] not in (None, "'") else "19" if decade[2] > "4" else None
        # A man in his 30s, or the 1930s?
        if century and (decade[1] or text.startswith("the")):
            year = int(f"{century}{decade[2]}0")
            return [(date(year, 1, 1), date(year + 9, 12, 31))]
    if (match := _NUMERIC.fullmatch(text)) and int(match[4]) in PHOTOGRAPHY:
        # With slashes, the day comes first in some countries and the month in others.
        orders = [(match[3], match[1])] + [(match[1], match[3])] * (match[2] != ".")
        spans = (period_of(f"{match[4]}-{month}-{day}") for month, day in orders)
        return list(dict.fromkeys(filter(None, spans)))
    return []


def _in_a_year(text: str, calendar: Calendar) -> list[Span]:
    match = _WITH_YEAR[0].fullmatch(text) or _WITH_YEAR[1].fullmatch(text)
    if not (match and (occurrence := _occurrence(match["name"], calendar))):
        return []
    year = int(match["year"].replace("'", "20"))
    year -= 100 * (match["year"][0] == "'" and year > calendar.today.year)
    if year not in PHOTOGRAPHY:
        return []
    first, last = occurrence(year)
    if match["next"]:
        is_across = first.year < last.year and int(match["next"]) % 100 == (year + 1) % 100
        return [occurrence(year + 1 if last.year == year else year)] if is_across else []
    if match["name"] in _SEASONS and first.year < year:
        # Some call the winter of 2020/21 `winter 2021`, and some take a photo in December 2021 and call it that.
        return [(first, last), _month(12, year)]
    return [(first, last)]


def _every_year(text: str, calendar: Calendar) -> Dates | None:
    is_short_month = text in _MONTH_NUMBERS and text.title() not in _MONTHS
    if is_short_month or not (occurrence := _occurrence(text, calendar)):
        return None
    is_day = any(pattern.fullmatch(text) for pattern in _DAY_OF_MONTH)
    is_word = not is_day and (text not in _MONTH_NUMBERS or text in ("may", "march"))
    dates = Dates("", "", may_be_written=True, is_yearly=True, is_also_a_word=is_word)
    if text in ("easter", "thanksgiving"):
        years = range(calendar.today.year - _MOVING_YEARS + 1, calendar.today.year + 1)
        days = "Good Friday to Easter Monday" if text == "easter" else "the fourth Thursday of November"
        return replace(
            dates, meaning=f"{days} of any year since {years[0]}", spans=tuple(map(occurrence, years))
        )
    # A leap year has every day.
    first, last = span = occurrence(2020)
    start, end = 100 * first.month + first.day, 100 * last.month + last.day
    month_days = ((start, end),) if start <= end else ((start, 1231), (101, end))
    return replace(dates, meaning=f"{_described(span, years=False)} of any year", month_days=month_days)


def _occurrence(name: str, calendar: Calendar) -> Callable[[int], Span] | None:
    """For what comes round every year: its days in a given year."""
    if name in _MONTH_NUMBERS:
        return partial(_month, _MONTH_NUMBERS[name])
    if name in _SEASONS:
        start = (_SEASONS[name] + 6 * calendar.is_southern() - 1) % 12 + 1
        return lambda year: (date(year - (start == 12), start, 1), _month((start + 1) % 12 + 1, year)[1])
    if name in _HOLIDAYS:
        month, day, days = _HOLIDAYS[name]
        return lambda year: _days(date(year, month, day), days)
    if name in _NEW_YEAR:
        return lambda year: _days(date(year - 1, 12, 31), 2)
    if name == "easter":
        return lambda year: _days(easter(year) - timedelta(2), 4)
    if name == "thanksgiving":
        return lambda year: _days(date(year, 11, 1) + relativedelta(weekday=TH(4)), 1)
    if match := _DAY_OF_MONTH[0].fullmatch(name) or _DAY_OF_MONTH[1].fullmatch(name):
        return lambda year: _days(date(year, _MONTH_NUMBERS[match["month"]], int(match["day"])), 1)
    return None


def _relative(text: str, calendar: Calendar) -> Span | None:
    today = calendar.today
    if re.fullmatch("today|yesterday|this (morning|afternoon|evening)", text):
        return _unit("day", today, text == "yesterday")
    if text == "last night":
        return _days(today - timedelta(1), 2)
    if match := re.fullmatch(rf"{_COUNT} {_UNIT} ago", text):
        return _unit(match["unit"], today, _count(match["count"]))
    if match := re.fullmatch(r"(this|last|previous) (week|month|year)", text):
        return _unit(match[2], today, match[1] != "this")
    if match := re.fullmatch(rf"(?:the |this )?(?:last|past) (?:{_COUNT} )?{_UNIT}", text):
        # The last day of a holiday is no date.
        is_span = match["count"] or match["unit"] != "day"
        return (today - _length(match["unit"], _count(match["count"] or "1")), today) if is_span else None
    if (match := re.fullmatch(r"(.+?)(?: of)? (this|last) year", text)) and (
        own := _occurrence(match[1], calendar)
    ):
        return own(today.year - (match[2] == "last"))
    word, _, name = text.partition(" ")
    if word not in ("this", "last"):
        return None
    # `last` is the latest that has ended, and `this` the latest that has begun.
    spans = _recent(name, calendar)
    return max(
        (own for own in spans if (own[1] < today if word == "last" else own[0] <= today)), default=None
    )


def _recent(name: str, calendar: Calendar) -> list[Span]:
    today = calendar.today
    if name in (*_WEEKDAYS, "weekend"):
        weekday, days = (5, 2) if name == "weekend" else (_WEEKDAYS.index(name), 1)
        return [_days(today + timedelta(weekday - today.weekday() - 7 * back), days) for back in range(3)]
    occurrence = _occurrence(name, calendar)
    return [occurrence(today.year + ahead) for ahead in (-2, -1, 0, 1)] if occurrence else []


def _count(text: str) -> int:
    return _NUMBERS.get(text) or int(text)


def _length(unit: str, count: int) -> relativedelta:
    days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}[unit]
    return relativedelta(days=days * count, months=months * count)


def _unit(unit: str, today: date, back: int) -> Span:
    """The calendar's day, week, month or year so many before today's. A week begins on Monday."""
    day = today - _length(unit, back)
    if unit == "year":
        return date(day.year, 1, 1), date(day.year, 12, 31)
    if unit == "month":
        return _month(day.month, day.year)
    return _days(day - timedelta(day.weekday()), 7) if unit == "week" else _days(day, 1)


def _month(month: int, year: int) -> Span:
    return date(year, month, 1), date(year, month, monthrange(year, month)[1])


def _days(first: date, count: int) -> Span:
    return first, first + timedelta(count - 1)


def _spans(*spans: Span) -> Dates:
    return Dates("", " or ".join(map(_described, spans)), spans)


def _described(span: Span, *, years: bool = True) -> str:
    """`2019`, `June to August 2021` or `24 to 26 December 2019`."""
    first, last = span
    is_months = first.day == 1 and last == _month(last.month, last.year)[1]
    is_years = years and is_months and (first.month, last.month) == (1, 12)
    shown = slice(2 if is_years else 1 if is_months else 0, 3 if years else 2)
    start, end = ([str(day.day), _MONTHS[day.month - 1], str(day.year)][shown] for day in span)
    if first == date.min or last == date.max:
        return f"up to {' '.join(end)}" if first == date.min else f"from {' '.join(start)} on"
    for own in end[::-1]:
        if start.pop() != own:
            break
    else:
        return " ".join(end)
    differing = [str(first.day), _MONTHS[first.month - 1], str(first.year)][shown][: len(start) + 1]
    return f"{' '.join(differing)} to {' '.join(end)}"
