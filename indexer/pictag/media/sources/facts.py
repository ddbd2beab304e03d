"""What one source says about a photo, and the cleaning of its text, camera, rating and place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pictag.media.sources.dates import Moment
from pictag.media.sources.face_regions import WrittenRegion
from pictag.media.sources.keyword_lists import KeywordLists

# A long newspaper caption has 2,000 characters.
MAX_TEXT_LENGTH = 10_000
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
# What cameras write where the caption goes.
_PLACEHOLDER = re.compile(
    r"(?-i:[A-Z]+ ){0,2}digital (still ?)?camera|sony dsc|default|exif_jpeg_\w+|dcim[\\/].*|[\W_]*"
    r"|<.*(samsung|digimax|kenox|vluu).*>|samsung( csc| camera pictures)?|my beautiful picture|untitled"
    r"|(?-i:cof|dav|sdr|hdr|mde|ptr|bsh|rhdr|rbt|nor|smart|edf|fbt|oznor\w*)|created with (the )?gimp",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Facts:
    taken: tuple[Moment | None, ...] = ()
    """When the shutter was released, by each field that says so, the most trusted first."""
    created: tuple[Moment | None, ...] = ()
    """When the file was made, which for a scan is another time."""
    location: tuple[float, float] | None = None
    place: tuple[str, str, str, str] = ("", "", "", "")
    """The sublocation, city, state and country."""
    camera: str | None = None
    title: str | None = None
    caption: str | None = None
    rating: int | None = None
    """Zero if the source says that the photo has no stars."""
    keywords: KeywordLists = field(default_factory=KeywordLists)
    people: tuple[str, ...] = ()
    regions: tuple[WrittenRegion, ...] = ()
    """The same people, each with their place in the picture where that is given."""
    places: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    """An editor's colour label and status."""
    context: tuple[str, ...] = ()
    """Other text, such as headlines and events."""
    made_for: str | None = None
    """The extension of the photo that a shared sidecar belongs to."""


def decode(data: bytes | None) -> str:
    """EXIF and IPTC text: UTF-8 from today's programs, mostly undeclared; Windows-1252 from old ones."""
    data = (data or b"").partition(b"\0")[0]
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        # IPTC cuts a long value at a number of bytes, even within a character.
        is_cut = error.reason == "unexpected end of data" and not data[: error.start].isascii()
        return data[: error.start].decode() if is_cut else data.decode("cp1252", errors="replace")


def clean(text: str) -> str:
    return _UNPRINTABLE.sub("", text).strip()[:MAX_TEXT_LENGTH]


def first_text(*texts: str) -> str | None:
    """The first that a person may have written."""
    return next(
        (text for text in map(clean, texts) if not (text.isascii() and _PLACEHOLDER.fullmatch(text))), None
    )


def camera_name(make: str, model: str) -> str | None:
    """`Apple iPhone 7`, and `NIKON D3100` rather than `NIKON CORPORATION NIKON D3100`."""
    make, model = " ".join(clean(make).split()), " ".join(clean(model).split())
    brand = re.sub(r"[ ,]+(imaging|optical|corp|co\b|company|inc\b|ltd).*", "", make, flags=re.IGNORECASE)
    is_named = any(len(word) > 2 and word in model.lower().split() for word in brand.lower().split())
    return (
        model if is_named or model.lower().startswith(brand.lower()) else f"{brand} {model}"
    ).strip() or None


def stars(rating: object, percent: object = None) -> int | None:
    """0 to 5, or -1 for rejected. Windows writes 1, 25, 50, 75 and 99 per cent."""
    if (number := as_number(rating)) is not None:
        return round(number) if -1 <= number <= 5 else None
    share = as_number(percent)
    return round(share / 25) + (share > 0) if share is not None and 0 <= share <= 100 else None


def as_number(value: object) -> float | None:
    """A number, or its text, which may be a fraction."""
    above, _, below = str(value).partition("/")
    try:
        return float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        return None


def numbers_in(text: str) -> list[float]:
    numbers = map(as_number, re.findall(r"-?[\d./]+(?:[eE]-\d+)?", text))
    return [number for number in numbers if number is not None]


def degrees(numbers: Sequence[float], hemisphere: str) -> float | None:
    """From degrees, minutes and seconds, of which the last two may be missing."""
    if not 1 <= len(numbers) <= 3:
        return None
    angle = sum(abs(number) / 60**place for place, number in enumerate(numbers))
    return -angle if hemisphere.strip()[:1].upper() in ("S", "W") or numbers[0] < 0 else angle


def place(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    """Cameras without a fix, and Google Photos, write zero for both."""
    if latitude is None or longitude is None or latitude == longitude == 0:
        return None
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None
