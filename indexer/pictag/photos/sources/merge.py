"""Which source wins."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from dcmrm.words import Keyword, word_key
from pictag.photos.content import cause, read_text_file
from pictag.photos.files import PhotoFile, extension
from pictag.photos.formats.stored import Blocks
from pictag.photos.metadata import Metadata
from pictag.photos.sources.dates import best_date, parse_date
from pictag.photos.sources.exif import exif_facts
from pictag.photos.sources.facts import Facts
from pictag.photos.sources.iptc import iptc_facts
from pictag.photos.sources.keywords import KeywordLists, Levels, keys_of
from pictag.photos.sources.pages import mentions_of
from pictag.photos.sources.takeout import takeout_facts
from pictag.photos.sources.values import clean, decode, first_text
from pictag.photos.sources.xmp import Xmp

T = TypeVar("T")

# The IPTC reference image has three, and stock agencies allow fifty.
MAX_KEYWORDS = 2_000
_IPTC_KEYWORD_BYTES = 64


def read_metadata(file: PhotoFile, blocks: Blocks) -> tuple[Metadata, tuple[str, ...]]:
    """A photo's metadata from all its sources, and a warning for each source that cannot be read."""
    warnings: list[str] = []
    xmp, iptc = _embedded(blocks, warnings)
    exif, text = exif_facts(blocks.exif), _png_facts(blocks)
    sources = set() if warnings else {"file"}
    sidecars = [_sidecar(path, lambda data: Xmp(data).facts(), warnings) for path in file.xmp_sidecars]
    takeout = _sidecar(file.takeout_sidecar, takeout_facts, warnings) if file.takeout_sidecar else Facts()
    if None not in (*sidecars, takeout) and (sidecars or (takeout and takeout.keywords.paths)):
        sources.add("sidecar")
    beside, takeout = list(filter(None, sidecars)), takeout or Facts()
    mentions, unread_pages = mentions_of(file)

    # People correct text in editors, which write XMP; the camera knows best what it recorded.
    by_editor = [*beside, takeout, *xmp, iptc, exif, text]
    by_camera = [*beside, exif, *xmp, iptc, text]
    in_file = _file_keywords(xmp, iptc, exif)
    keywords = _keywords(in_file, beside, takeout, extension(file.path))
    if len(keywords) > MAX_KEYWORDS:
        warnings.append(f"it has {len(keywords):,} keywords; only the first {MAX_KEYWORDS:,} are read")
    title = _first(facts.title for facts in by_editor)
    caption = _first((*(facts.caption for facts in by_editor), *(mention.caption for mention in mentions)))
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


def _file_keywords(xmp: Sequence[Facts], iptc: Facts, exif: Facts) -> KeywordLists:
    """The file's lists as one, so that a tag marked in XMP is also known in the IPTC copy."""
    lists = [facts.keywords for facts in xmp]
    flat = [word for found in lists for word in found.flat]
    shadows = {shadow for word in flat if not word.isascii() or len(word) > 32 for shadow in _shadows(word)}
    flat += [word for word in iptc.keywords.flat if word not in shadows]
    paths = tuple(path for found in lists for path in found.paths)
    # Windows writes a hierarchy into its flat lists, with slashes.
    joined = {"/".join(path): "|".join(path) for path in paths}
    flat = [joined.get(word, word) for word in (*flat, *exif.keywords.flat)]
    return KeywordLists(
        tuple(dict.fromkeys(flat)), paths, tuple(tag for found in lists for tag in found.tags)
    )


def _shadows(word: str) -> Iterable[str]:
    """What is left of a keyword in IPTC, which is short and often in an old encoding."""
    for encoding in ("utf-8", "cp1252", "cp1250", "cp1251", "mac-roman", "shift-jis", "gbk", "ascii"):
        data = word.encode(encoding, errors="replace")
        yield from (clean(decode(data)), clean(decode(data[:_IPTC_KEYWORD_BYTES])))


def _keywords(in_file: KeywordLists, sidecars: Sequence[Facts], takeout: Facts, ending: str) -> list[Keyword]:
    for sidecar in sidecars:
        tags = sidecar.keywords.tags
        if len(tags) > 1 and keys_of(tags) <= keys_of(in_file.flat):
            # A program has copied the flat list alone into the file.
            in_file = replace(in_file, tags=in_file.tags + tags)
    own = in_file.owners()
    own_keys = _keys(own)
    beside: list[Levels] = []
    for sidecar in sidecars:
        lists = sidecar.keywords
        listed, copied = lists.owners(), keys_of(lists.copied)
        beside += [levels for levels in listed if word_key(levels[-1]) not in copied]
        if sidecar.made_for not in (None, ending):
            continue
        # A sidecar that shares a keyword with the file began as a copy of the file's list, and so what it
        # lacks was deleted. One that shares none may never have known them.
        is_revision = bool((_keys(listed) - copied - keys_of(lists.added)) & own_keys)
        deleted = (own_keys if is_revision else copied) - _keys(listed)
        own = [levels for levels in own if word_key(levels[-1]) not in deleted]
    beside += takeout.keywords.owners()
    found = dict.fromkeys(
        (*(("file", levels) for levels in own), *(("sidecar", levels) for levels in beside))
    )
    return [Keyword(levels[-1], origin, levels[:-1]) for origin, levels in found]


def _keys(keywords: Iterable[Levels]) -> set[str]:
    return keys_of(levels[-1] for levels in keywords)
