"""The date in a file's name, as phones, messengers and screenshots write it."""

import os
import re
from datetime import UTC, date, datetime, timedelta

from pictag.media.sources.dates import Moment, parse_date

# `2019-03-17` or `20190317`. Ids and counters have eight digits too, so that form counts from 1990 only.
_DAY = r"(?P<year>\d{4}(?=[-_. ])|199\d|20\d\d)(?P<mark>[-_. ]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
# Telegram's export alone is known to put the day first.
_DAY_FIRST = r"(?<=@)(?P<day>\d\d)-(?P<month>\d\d)-(?P<year>\d{4})"
# `_102030`, `-10-20-30`, ` at 1.20.30 PM`, ` um 10.20.30` or ` 오후 1.20.30`, and perhaps milliseconds.
_TIME = (
    r"(?:(?:[-_T]|\s(?P<word>\D{1,8}?)|\s|(?<=\d{8}))"
    r"(?P<hour>\d\d|(?<=\D)\d(?=[.:]))(?P<colon>[-_.:h]?)(?P<minute>\d\d)(?:(?P=colon)|m)(?P<second>\d\d)(?:\d{3})?"
    r"(?!\d)(?:\s?(?P<half>[AP])\.?\s?M\b)?|(?!\d))"
)
_DATES = [re.compile(rf"(?<!\d){day}{_TIME}", re.IGNORECASE) for day in (_DAY, _DAY_FIRST)]
_HALVES = {"午前": "A", "上午": "A", "오전": "A", "午後": "P", "下午": "P", "오후": "P"}
# Facebook and WeChat count milliseconds since 1970. Without their prefix such a number may be anything.
_MILLISECONDS = re.compile(
    r"(?:FB_IMG_|FB_VID_|mmexport|wx_camera_|microMsg\.)(1\d{12})(?!\d)", re.IGNORECASE
)
# Names whose digits are ids: a UUID, a hash, Flickr's and Facebook's.
_ID = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[0-9]*[a-f])[0-9a-f]{20,}"
    r"|^\d+_(?=[0-9]*[a-f])[0-9a-f]{10}(?![0-9a-z])|^\d+_\d+_\d+_[a-z]\b|^\d+_[0-9a-f]{10}_[a-z]\b",
    re.IGNORECASE,
)


def date_in_name(path: str) -> Moment | None:
    """Only a whole date that is in the calendar, and not in the future."""
    name = _ID.sub(" ", os.path.basename(path))
    found = [_moment(match, name) for pattern in _DATES for match in pattern.finditer(name)]
    if match := _MILLISECONDS.match(name):
        found.append(parse_date(datetime.fromtimestamp(int(match[1]) // 1000, UTC).isoformat()))
    # It is tomorrow already in some time zone.
    latest = (date.today() + timedelta(days=1)).timetuple()[:3]
    return next((own for own in found if own and len(own.parts) > 2 and own.parts[:3] <= latest), None)


def _moment(match: re.Match[str], name: str) -> Moment | None:
    day = "{year}-{month}-{day}".format_map(match.groupdict())
    if not match["hour"] or int(match["hour"]) > 23:
        # More digits that are no time make the whole a number.
        return None if match[0].isdigit() and match["hour"] else parse_date(day)
    half = match["half"] or _HALVES.get((match["word"] or "").strip())
    time = "{hour}:{minute}:{second}".format_map(match.groupdict()) + (f" {half}M" if half else "")
    # Google's Pixel phones name their files in UTC.
    moment = parse_date(f"{day} {time}", "Z" if name.startswith("PXL_") else "")
    return moment or (None if match[0].isdigit() else parse_date(day))
