"""Which source wins."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

from PIL.ExifTags import Base as Tag

from pictag.media.content import cause, read_text_file
from pictag.media.files import PhotoFile
from pictag.media.formats.stored import Blocks
from pictag.media.metadata import Metadata
from pictag.media.sources.dates import best_date, parse_date
from pictag.media.sources.exif import exif_facts
from pictag.media.sources.facts import Facts
from pictag.media.sources.iptc import iptc_facts
from pictag.media.sources.keyword_merge import file_keywords, merge_keywords
from pictag.media.sources.pages import mentions_of
from pictag.media.sources.takeout import takeout_facts
from pictag.media.sources.values import clean, decode, first_text
from pictag.media.sources.xmp import Xmp

T = TypeVar("T")

# Stock agencies allow about fifty.
MAX_KEYWORDS = 2_000


def read_metadata(file: PhotoFile, blocks: Blocks) -> tuple[Metadata, tuple[str, ...]]:
    """A photo's metadata from all its sources, and a warning for each source that cannot be read."""
    warnings: list[str] = []
    xmp, iptc = _embedded(blocks, warnings)
    exif, text = exif_facts(blocks.exif), _png_facts(blocks)
    # A file with no place for keywords may have been stripped, which does not say that they were wrong.
    has_lists = xmp or iptc != Facts() or Tag.XPKeywords in blocks.exif.main.data
    sources = {"file"} if has_lists and not warnings else set()
    sidecars = {path: _sidecar(path, lambda data: Xmp(data).facts(), warnings) for path in file.xmp_sidecars}
    takeout = _sidecar(file.takeout_sidecar, takeout_facts, warnings) if file.takeout_sidecar else Facts()
    if None not in (*sidecars.values(), takeout) and (sidecars or (takeout and takeout.keywords.paths)):
        sources.add("sidecar")
    readable = {path: facts for path, facts in sidecars.items() if facts}
    beside, takeout = readable.values(), takeout or Facts()
    mentions, unread_pages = mentions_of(file)

    # People correct text in editors, which write XMP; the camera knows best what it recorded.
    by_editor = [*beside, takeout, *xmp, iptc, exif, text]
    by_camera = [*beside, exif, *xmp, iptc, text]
    in_file = file_keywords(xmp, iptc, exif) if has_lists else None
    keywords = merge_keywords(file.path, in_file, readable, takeout)
    if len(keywords) > MAX_KEYWORDS:
        warnings.append(f"it has {len(keywords):,} keywords; only the first {MAX_KEYWORDS:,} are read")
    title = _first(facts.title for facts in by_editor)
    caption = _first(
        (*(facts.caption for facts in by_editor), *(clean(mention.caption) for mention in mentions))
    )
    context = [
        *(line for facts in by_editor for line in (*facts.context, *facts.keywords.withheld())),
        *(line for mention in mentions for line in mention.texts),
    ]
    dates = (
        *(moment for facts in by_camera for moment in facts.taken),
        *(moment for facts in (exif, *xmp, iptc, text, *beside) for moment in facts.created),
    )
    metadata = Metadata(
        taken=best_date(dates) or best_date(takeout.taken),
        location=_first(facts.location for facts in (*beside, takeout, exif, *xmp)),
        camera=_first(facts.camera for facts in (exif, *xmp, *beside)),
        title=title,
        caption=caption,
        rating=_first(facts.rating for facts in by_editor),
        keywords=tuple(keywords[:MAX_KEYWORDS]),
        context=tuple(
            line for line in dict.fromkeys(map(clean, context)) if line not in ("", title, caption)
        ),
        sources=frozenset(sources),
    )
    return metadata, (*warnings, *unread_pages)


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value), None)


def _embedded(blocks: Blocks, warnings: list[str]) -> tuple[list[Facts], Facts]:
    if not blocks.is_whole:
        warnings.append("some of its metadata is damaged or too large, and is left out")
    xmp = []
    for packet in (packet for packet in blocks.xmp if packet.strip(b"\0 \r\n")):
        try:
            parsed = Xmp(packet, lenient=True)
        except ValueError as error:
            warnings.append(f"its XMP is left out: {error}")
            continue
        xmp.append(parsed.facts())
        if parsed.fault:
            warnings.append(f"its XMP is damaged, and may be read in part: {parsed.fault}")
    try:
        return xmp, iptc_facts(blocks.iptc)
    except ValueError as error:
        warnings.append(f"its IPTC block is left out: {error}")
        return xmp, Facts()


def _png_facts(blocks: Blocks) -> Facts:
    title, caption, date = (
        decode(blocks.text.get(name)) for name in ("title", "description", "creation time")
    )
    return Facts(created=(parse_date(date),), title=first_text(title), caption=first_text(caption))


def _sidecar(path: str, parse: Callable[[bytes], Facts], warnings: list[str]) -> Facts | None:
    try:
        return parse(read_text_file(path))
    except (OSError, ValueError) as error:
        warnings.append(
            f"the sidecar {os.path.basename(path)} is left out: {cause(error)}; repair or remove it"
        )
        return None
