"""EXIF, with the tags that Windows adds to it."""

from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag

from pictag.media.formats.ifd import Directory, Exif
from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.facts import (
    Facts,
    camera_name,
    clean,
    decode,
    degrees,
    first_text,
    numbers_in,
    place,
    stars,
)
from pictag.media.sources.keyword_lists import KeywordLists


def exif_facts(exif: Exif) -> Facts:
    def text(tag: int) -> str:
        # Some programs put a tag in the wrong one of the two directories.
        return decode(exif.photo.data.get(tag) or exif.main.data.get(tag))

    def windows_text(tag: int) -> str:
        # Little-endian, whatever the byte order of the file.
        return exif.main.data.get(tag, b"").decode("utf-16-le", errors="ignore").partition("\0")[0]

    def date(tag: int, offset: int) -> Moment | None:
        return parse_date(text(tag), text(offset))

    keywords = map(clean, windows_text(Tag.XPKeywords).split(";"))
    title = first_text(windows_text(Tag.XPTitle))
    # Windows writes the title to the description as well.
    description = text(Tag.ImageDescription) if clean(text(Tag.ImageDescription)) != title else ""
    return Facts(
        taken=(date(Tag.DateTimeOriginal, Tag.OffsetTimeOriginal),),
        created=(date(Tag.DateTimeDigitized, Tag.OffsetTimeDigitized),),
        location=place(
            _angle(exif.gps, GPS.GPSLatitude, GPS.GPSLatitudeRef),
            _angle(exif.gps, GPS.GPSLongitude, GPS.GPSLongitudeRef),
        ),
        camera=camera_name(text(Tag.Make), text(Tag.Model)),
        title=title,
        caption=first_text(description, windows_text(Tag.XPComment), windows_text(Tag.XPSubject)),
        rating=stars(exif.main.integer(Tag.Rating), exif.main.integer(Tag.RatingPercent)),
        keywords=KeywordLists(tuple(filter(None, keywords))),
        context=(windows_text(Tag.XPComment), windows_text(Tag.XPSubject)),
    )


def _angle(gps: Directory, tag: int, hemisphere: int) -> float | None:
    # A few programs write the numbers as text.
    parts = gps.numbers(tag) or numbers_in(decode(gps.data.get(tag)))
    return degrees(parts, decode(gps.data.get(hemisphere)))
