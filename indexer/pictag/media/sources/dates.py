"""Dates as cameras and editors spell them, and the choice among a photo's several dates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

# The year comes first in every standard. A date that starts otherwise is ambiguous, and is passed over.
_DATE = re.compile(
    r"(\d{4})(?:[-:/.] ?(\d\d?)(?:[-:/.] ?(\d\d?))?)?(?!\d)"
    r"(?:[T :_]+(\d\d?)[:.]? ?(\d\d?)(?:[:.]? ?(\d\d?)(?:[.,]\d*)?)?)? *([AP]M)? *(.*)",
    re.IGNORECASE | re.ASCII,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(0?\d|1[0-4]):?([0-5]\d)?", re.ASCII)
# From the first photograph on. Other years come from a broken clock.
_FIRST_YEAR, _LAST_YEAR = 1826, 2099
# Where the clocks of Unix and of QuickTime start: a date that was never set.
_EPOCHS = ((1970, 1, 1, 0, 0, 0), (1904, 1, 1, 0, 0, 0))
_UTC = "+00:00"


@dataclass(frozen=True)
class Moment:
    parts: tuple[int, ...]
    """Year, month, day, hour, minute and second on the camera's clock, as far as they are known."""
    offset: str = ""

    def isoformat(self) -> str:
        """What is unknown is filled with the start of the year, month or day."""
        year, month, day, hour, minute, second = self.parts + (0, 1, 1, 0, 0, 0)[len(self.parts) :]
        return datetime(year, month, day, hour, minute, second).isoformat() + self.offset


def parse_date(text: str, offset: str = "") -> Moment | None:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3 ", text.strip())
    match = _DATE.fullmatch(text)
    if match is None:
        try:
            # PNG asks for the spelling of e-mail.
            match = _DATE.fullmatch(parsedate_to_datetime(text).isoformat())
        except (ValueError, OverflowError):
            return None
    assert match is not None
    parts = [int(part) for part in match.groups()[:6] if part is not None]
    if 0 in parts[1:3]:
        # IPTC writes an unknown month or day as 00.
        parts = parts[: parts.index(0, 1)]
    if len(parts) > 3 and match[7]:
        parts[3] = parts[3] % 12 + 12 * (match[7].upper() == "PM")
    if len(parts) > 3:
        # Some phones count the first hour of the day as 24.
        parts[3] = 0 if parts[3] == 24 else parts[3]
    moment = Moment(tuple(parts), (_offset(match[8]) or _offset(offset)) if len(parts) > 3 else "")
    if not parts or not _FIRST_YEAR <= parts[0] <= _LAST_YEAR or moment.parts in _EPOCHS:
        return None
    try:
        moment.isoformat()
    except ValueError:
        return None
    return moment


def best_date(
    recorded: Iterable[Moment | None],
    sidecars: Iterable[Sequence[Moment | None]] = (),
    longitude: float | None = None,
) -> str | None:
    """The date of the first sidecar that corrects the file's, or else the first of the file's."""
    camera = _completed(recorded)
    said = []
    for moments in sidecars:
        clock = camera or next((moment for moment in moments if moment and moment.offset != _UTC), None)
        said.append(_completed(moment and _on_local_clock(moment, clock, longitude) for moment in moments))
    # Most sidecars only repeat the camera's date, which must not hide another sidecar's correction.
    said.sort(key=lambda moment: bool(moment and camera and moment.parts == camera.parts))
    best = _completed((*said, camera))
    return best.isoformat() if best else None


def from_utc(moment: Moment, offset: str, named: Moment | None, longitude: float | None) -> Moment | None:
    """A video's time on the local clock: by its stated `offset`, the time in its name, or else its longitude."""
    if moment.offset != _UTC:
        return moment
    instant = datetime.fromisoformat(moment.isoformat())
    if zone := _offset(offset):
        return parse_date(instant.astimezone(datetime.strptime(zone, "%z").tzinfo).isoformat())
    if named and len(named.parts) > 3 and not named.offset:
        # Android names a video when it starts and stamps it when it ends, so the two differ by no whole zone.
        ahead = datetime.fromisoformat(named.isoformat()).replace(tzinfo=UTC) - instant
        if timedelta(hours=-12) <= ahead <= timedelta(hours=14):
            return named
    return _on_local_clock(moment, None, longitude)


def _completed(moments: Iterable[Moment | None]) -> Moment | None:
    """The first one, with the time of day or the offset of a later one that agrees with it."""
    best = None
    for moment in filter(None, moments):
        if best is None or (moment.parts[: len(best.parts)] == best.parts and not best.offset):
            best = moment
    return best


def _on_local_clock(moment: Moment, camera: Moment | None, longitude: float | None) -> Moment | None:
    """A date in UTC names an instant, which may be another day or year where the photo was taken."""
    if moment.offset != _UTC:
        return moment
    instant = datetime.fromisoformat(moment.isoformat())
    if camera and len(camera.parts) > 3:
        clock = datetime.fromisoformat(camera.isoformat())
        ahead = (clock.replace(tzinfo=UTC) - instant).total_seconds()
        # Time zones lie whole quarters of an hour apart, and phones stamp a photo a little before or after.
        zone = round(ahead / 900) * 900
        is_zone = abs(ahead - zone) <= 60 and -12 * 3600 <= zone <= 14 * 3600
        if is_zone and (
            clock.tzinfo is None or zone in (0, (clock.utcoffset() or timedelta()).total_seconds())
        ):
            return camera
        if clock.tzinfo:
            return parse_date(instant.astimezone(clock.tzinfo).isoformat())
    # The longitude gives the zone only to an hour or two, so it is used only to get the day right.
    local = instant.astimezone(timezone(timedelta(hours=round((longitude or 0) / 15))))
    return moment if local.date() == instant.date() else parse_date(local.isoformat())


def _offset(text: str) -> str:
    text = text.strip().upper()
    if match := _OFFSET.fullmatch(text):
        return f"{match[1]}{int(match[2]):02}:{match[3] or '00'}"
    return _UTC if text in ("Z", "UTC", "GMT") else ""
