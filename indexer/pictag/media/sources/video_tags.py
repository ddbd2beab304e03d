"""The tags of a video's container, under the names that FFmpeg gives them."""

import re
from collections.abc import Mapping

from pictag.media.sources.dates import Moment, from_utc, parse_date
from pictag.media.sources.facts import Facts, camera_name, clean, degrees, first_text, place
from pictag.media.sources.keyword_lists import KeywordLists

_APPLE, _ANDROID = "com.apple.quicktime.", "com.android."
# ISO 6709: each angle in degrees, which whole minutes and seconds may follow, and then perhaps a height.
_POINT = re.compile(
    r"([-+])(\d\d?)(\d\d)?(\d\d)?(\.\d+)?([-+])(\d{3}|\d\d?(?!\d))(\d\d)?(\d\d)?(\.\d+)?(?![\d.])", re.ASCII
)


def video_facts(tags: Mapping[str, str], named: Moment | None) -> Facts:
    """`tags` has its names in lower case. `named` is the date in the file's name."""

    def tag(*names: str) -> str:
        return next(filter(None, (clean(tags.get(name, "")) for name in names)), "")

    location = _point(tag(f"{_APPLE}location.iso6709", "location", "location-eng"))
    # Apple's date has the local time, and outlasts an export. Every other container's is in UTC.
    local = parse_date(tag(f"{_APPLE}creationdate"))
    dated, created = (parse_date(tag(*names)) for names in (("date", "date_recorded"), ("creation_time",)))
    offset = tag("com.samsung.android.utc_offset")
    created = created and from_utc(created, offset, named, location and location[1])
    keywords = map(str.strip, re.split("[,;]", tag(f"{_APPLE}keywords", "keywords")))
    return Facts(
        taken=(local, dated if dated and len(dated.parts) > 2 else None),
        created=(created,),
        location=location,
        camera=camera_name(
            tag(f"{_APPLE}make", f"{_ANDROID}manufacturer", "make"),
            tag(f"{_APPLE}model", f"{_ANDROID}model", "model"),
        ),
        title=first_text(tag(f"{_APPLE}title", f"{_APPLE}displayname", "title")),
        caption=first_text(tag(f"{_APPLE}description", "description")),
        keywords=KeywordLists(tuple(filter(None, keywords))),
        context=(tag(f"{_APPLE}comment", "comment"),),
    )


def _point(text: str) -> tuple[float, float] | None:
    if not (match := _POINT.match(text)):
        return None
    angles = []
    for sign, *whole, fraction in (match.groups()[:5], match.groups()[5:]):
        numbers = [float(own) for own in whole if own]
        numbers[-1] += float(fraction or 0)
        angles.append(degrees(numbers, "S" if sign == "-" else "N"))
    return place(*angles)
