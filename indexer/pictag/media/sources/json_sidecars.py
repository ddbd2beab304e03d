"""The JSON sidecars of Google Takeout, and those of exiftool, which osxphotos writes too."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any

from pictag.media.files import name_key
from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.facts import Facts, as_number, clean, first_text, place
from pictag.media.sources.keyword_lists import KeywordLists, split
from pictag.media.sources.xmp import Properties

# exiftool's names for the tags that hold a property, where they are not simply the property's own.
_TAGS = {
    "dc:subject": "Subject Keywords XPKeywords",
    "dc:title": "Title ObjectName XPTitle",
    "dc:description": "Description Caption-Abstract",
    "exif:DateTimeOriginal": "SubSecDateTimeOriginal DateTimeOriginal",
    "photoshop:DateCreated": "DateTimeCreated DateCreated",
    "photoshop:State": "State Province-State",
    "photoshop:Country": "Country Country-PrimaryLocationName",
    "Iptc4xmpCore:Location": "Location Sub-location",
    "MicrosoftPhoto:Rating": "RatingPercent",
    "MPReg:PersonDisplayName": "RegionPersonDisplayName PersonDisplayName",
    "Iptc4xmpExt:PersonName": "PersonInImageName PersonName",
    "acdsee:keywords": "",
    "acdsee:datetime": "",
}


def json_facts(data: bytes, photo: str) -> Facts:
    """What it says of the photo of this name. Raises ValueError unless it is JSON; other JSON gives no facts."""
    try:
        # exiftool leaves the quotes off a keyword such as `1.50`.
        record = json.loads(data, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from error
    if not (isinstance(record, list) or _field(record, "SourceFile")):
        return _takeout(record)
    records = record if isinstance(record, list) else [record]
    for own in records:
        described = _text(own, "SourceFile").replace("\\", "/").rpartition("/")[2]
        if isinstance(own, dict) and (len(records) == 1 or name_key(described) == name_key(photo)):
            return _Exiftool(own).facts()
    return Facts()


class _Exiftool(Properties):
    """One record of `exiftool -json`, with or without `-G`, `-g`, `-n` and `-struct`."""

    def __init__(self, record: dict[str, Any]) -> None:
        self._tags: dict[str, list[str]] = {}
        # Of a tag that several groups have, the one in XMP comes first.
        pending = sorted(record.items(), key=lambda item: not item[0].startswith("XMP"))
        for name, value in pending:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    pending += item.items()
                elif isinstance(item, str) and clean(item):
                    self._tags.setdefault(name.rpartition(":")[2], []).append(clean(item))

    def values(self, name: str) -> list[str]:
        local = name.partition(":")[2]
        names = _TAGS.get(name, local[0].upper() + local[1:]).split()
        return list(dict.fromkeys(value for tag in names for value in self._tags.get(tag, ())))

    def fields(self, name: str) -> list[str]:
        flattened = (
            f"{structure}{name.partition(':')[2]}" for structure in ("LocationShown", "LocationCreated")
        )
        return self.values(name) + [value for tag in flattened for value in self._tags.get(tag, ())]

    def regions(self) -> Iterator[tuple[str, str]]:
        prefix = "" if "RegionName" not in self._tags and "Type" in self._tags else "Region"
        names, kinds = (self._tags.get(prefix + field, []) for field in ("Name", "Type"))
        # A nameless region has a type too, and then the two lists do not line up.
        return zip_longest(names, kinds if len(kinds) == len(names) else (), fillvalue="")


def _takeout(record: Any) -> Facts:
    """`title` is left out because it is the file's name."""
    places = (
        place(as_number(_field(record, name, "latitude")), as_number(_field(record, name, "longitude")))
        for name in ("geoData", "geoDataExif")
    )
    people = _field(record, "people")
    names = [_text(person, "name") for person in people] if isinstance(people, list) else []
    taken, uploaded = (
        _moment(_field(record, name, "timestamp")) for name in ("photoTakenTime", "creationTime")
    )
    return Facts(
        # Google gives the time of the upload to a photo in which it finds no date.
        taken=() if taken == uploaded else (taken,),
        created=(taken,),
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


def _moment(timestamp: Any) -> Moment | None:
    try:
        since = timedelta(seconds=as_number(timestamp) or 0)
        return parse_date((datetime.fromtimestamp(0, UTC) + since).isoformat())
    except (ValueError, OverflowError):
        return None
