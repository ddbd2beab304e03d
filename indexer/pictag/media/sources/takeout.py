"""The JSON sidecars of Google Takeout."""

import json
from datetime import UTC, datetime
from typing import Any

from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.facts import Facts
from pictag.media.sources.keywords import KeywordLists, split
from pictag.media.sources.values import as_number, clean, first_text, place


def takeout_facts(data: bytes) -> Facts:
    """Raises ValueError unless it is JSON. That of another program gives no facts.

    `title` is left out because it is the file's name, and `creationTime` because it is that of the upload.
    """
    try:
        record = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from error
    places = (
        place(as_number(_field(record, name, "latitude")), as_number(_field(record, name, "longitude")))
        for name in ("geoData", "geoDataExif")
    )
    people = _field(record, "people")
    names = [_text(person, "name") for person in people] if isinstance(people, list) else []
    return Facts(
        taken=(_moment(as_number(_field(record, "photoTakenTime", "timestamp"))),),
        location=next(filter(None, places), None),
        caption=first_text(_text(record, "description")),
        keywords=KeywordLists(paths=tuple(("People", *split(name)) for name in names if split(name))),
    )


def _field(record: Any, *names: str) -> Any:
    for name in names:
        record = record.get(name) if isinstance(record, dict) else None
    return record


def _text(record: Any, name: str) -> str:
    value = _field(record, name)
    return clean(value) if isinstance(value, str) else ""


def _moment(seconds: float | None) -> Moment | None:
    try:
        return parse_date(datetime.fromtimestamp(seconds, UTC).isoformat()) if seconds else None
    except (ValueError, OverflowError, OSError):
        return None
