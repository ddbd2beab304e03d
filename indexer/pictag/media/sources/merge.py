"""Which source wins, and which keywords a photo has from its file and its sidecars together."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from difflib import get_close_matches
from typing import TypeVar

from PIL.ExifTags import Base as Tag

from dcmrm.words import Keyword, KeywordKind, word_key
from pictag.media.content import cause, read_text_file
from pictag.media.files import PhotoFile, extension
from pictag.media.formats.stored import Blocks
from pictag.media.metadata import Metadata
from pictag.media.sidecar_names import stem
from pictag.media.sources.dates import best_date, parse_date
from pictag.media.sources.exif import exif_facts
from pictag.media.sources.face_regions import Shape, upright_regions
from pictag.media.sources.facts import Facts, clean, decode, first_text
from pictag.media.sources.iptc import Iptc
from pictag.media.sources.json_sidecars import json_facts
from pictag.media.sources.keyword_lists import (
    HEADINGS,
    KeywordLists,
    Levels,
    keys_of,
    kind_under,
    leaf_keys,
    unjoined,
)
from pictag.media.sources.name_dates import date_in_name
from pictag.media.sources.pages import mentions_of
from pictag.media.sources.video_tags import video_facts
from pictag.media.sources.xmp import Xmp

T = TypeVar("T")

# Stock agencies allow about fifty.
MAX_KEYWORDS = 2_000
# Copying a folder leaves a photo and its sidecar less than this apart, in either order.
_SAME_TIME_SECONDS = 60
# One letter left out of a word of six or more, or one wrong in a word of ten.
_RESPELLED = 0.9
# People delete these after an import, and an XMP sidecar that lacks their keywords has never had them.
_JSON = "json"


def read_metadata(
    file: PhotoFile, blocks: Blocks, shape: Shape | None = None
) -> tuple[Metadata, tuple[str, ...]]:
    """A photo's metadata from all its sources, and a warning for each source that cannot be read."""
    warnings: list[str] = []
    xmp, iptc = _embedded(blocks, warnings)
    named = date_in_name(file.path)
    # A video's tags have the place that EXIF has in a still.
    exif = video_facts(blocks.tags, named) if blocks.tags else exif_facts(blocks.exif)
    text = _png_facts(blocks)
    # A file with no place for keywords may have been stripped, which does not say that they were wrong.
    has_lists = bool(xmp or iptc or Tag.XPKeywords in blocks.exif.main.data or exif.keywords.flat)
    sources = {"file"} if has_lists and not warnings else set()
    found = {path: _sidecar(path, lambda data: Xmp(data).facts(), warnings) for path in file.xmp_sidecars}
    if path := file.takeout_sidecar:
        found[path] = _sidecar(path, lambda data: json_facts(data, os.path.basename(file.path)), warnings)
    sidecars = {path: facts for path, facts in found.items() if facts}
    beside = list(sidecars.values())
    if file.xmp_sidecars and sidecars.keys() >= {*file.xmp_sidecars}:
        sources.add("sidecar")
    if path in sidecars and sidecars[path].keywords.owners():
        sources.add(_JSON)
    mentions, unread_pages = mentions_of(file)

    main = replace(xmp[0] if xmp else Facts(), keywords=_united([facts.keywords for facts in xmp]))
    edited = [iptc.facts(main), *xmp] if iptc.is_edited else [*xmp, iptc.facts(main)]
    # People correct text in editors; the camera knows best what it recorded.
    by_editor, by_camera = [*beside, *edited, exif, text], [exif, *edited, text]
    in_file = iptc.merged_keywords(main)
    in_file = replace(in_file, flat=(*in_file.flat, *unjoined(exif.keywords.flat, keys_of(in_file.flat))))
    keywords, exported = _keywords(file.path, in_file if has_lists else None, sidecars)
    if len(keywords) > MAX_KEYWORDS:
        warnings.append(f"it has {len(keywords):,} keywords; only the first {MAX_KEYWORDS:,} are read")
    title = _first(facts.title for facts in by_editor)
    caption = _first(
        (*(facts.caption for facts in by_editor), *(clean(own.caption) or None for own in mentions))
    )
    context = [
        *(
            line
            for own in by_editor
            for line in (*own.context, *own.places, *own.people, *own.keywords.withheld())
        ),
        *(line for mention in mentions for line in mention.texts),
    ]
    location = _first(facts.location for facts in (*beside, exif, *xmp))
    recorded = [moment for facts in by_camera for moment in facts.taken]
    recorded += [moment for facts in by_camera for moment in facts.created]
    longitude = location[1] if location else None
    metadata = Metadata(
        # The name comes before a sidecar's time of making, which is that of the upload or the import.
        taken=best_date(recorded, (facts.taken for facts in beside), longitude)
        or best_date((), [[named]], longitude)
        or best_date((), (facts.created for facts in beside), longitude),
        location=location,
        place=next((facts.place for facts in by_editor if any(facts.place)), Facts.place),
        camera=_first(facts.camera for facts in (exif, *xmp, *beside)),
        title=title,
        caption=caption,
        rating=_first(facts.rating for facts in by_editor) or None,
        keywords=_with_kinds(keywords[:MAX_KEYWORDS], by_editor),
        context=tuple(
            line for line in dict.fromkeys(map(clean, context)) if line not in ("", title, caption)
        ),
        sources=frozenset(sources),
        exported=_with_kinds(exported[:MAX_KEYWORDS], by_editor),
        mirrored=frozenset(_mirrored(file.path, in_file, sidecars)),
        regions=upright_regions(
            [own for facts in xmp for own in facts.regions],
            [own for facts in beside for own in facts.regions],
            shape,
        ),
    )
    return metadata, (*warnings, *unread_pages)


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _embedded(blocks: Blocks, warnings: list[str]) -> tuple[list[Facts], Iptc]:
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
        return xmp, Iptc(blocks.iptc, blocks.exif.main.data.get(Tag.ImageResources, b""))
    except ValueError as error:
        warnings.append(f"its IPTC block is left out: {error}")
        return xmp, Iptc()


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


def _united(packets: Sequence[KeywordLists]) -> KeywordLists:
    return KeywordLists(*(sum(lists, ()) for lists in zip(*map(astuple, packets), strict=True)))


def _keywords(
    path: str, in_file: KeywordLists | None, sidecars: Mapping[str, Facts]
) -> tuple[list[Keyword], list[Keyword]]:
    """The keywords of the photo at `path`, and apart from them the confirmations that an export wrote.

    `in_file` is None for a file with no place for keywords. Then the copies that an export made count.
    """
    is_stripped, in_file = in_file is None, in_file or KeywordLists()
    for lists in (sidecar.keywords for sidecar in sidecars.values()):
        written = (*lists.tags, *lists.added)
        if lists.tags and len(written) > 1 and keys_of(written) <= keys_of(in_file.flat):
            # A program has copied the sidecar's lists into the file, without the export's records.
            in_file = replace(in_file, tags=in_file.tags + lists.tags, added=in_file.added + lists.added)
    own, exported = _apart(in_file)
    beside: list[tuple[Levels, str | None]] = []
    for sidecar_path, sidecar in sidecars.items():
        (listed, added), copied = _apart(sidecar.keywords), keys_of(sidecar.keywords.copied)
        exported += added
        source = _JSON if extension(sidecar_path) == _JSON else None
        beside += [(levels, source) for levels in listed if is_stripped or word_key(levels[-1]) not in copied]
        if sidecar.made_for in (None, extension(path)):
            # That a sidecar lacks a keyword proves nothing, unless it had the keyword or has it respelled.
            keys = leaf_keys(listed)
            removed = (copied - keys - sidecar.keywords.bookkeeping_keys()) | _respelled(
                path, sidecar_path, own, keys
            )
            own = [levels for levels in own if word_key(levels[-1]) not in removed]
    keywords = [
        *(_keyword(levels, "file") for levels in own),
        *(_keyword(levels, "sidecar", source) for levels, source in beside),
    ]
    return list(dict.fromkeys(keywords)), list(dict.fromkeys(_keyword(levels, "user") for levels in exported))


def _keyword(levels: Levels, origin: str, source: str | None = None) -> Keyword:
    return Keyword(
        levels[-1], origin, tuple(own for own in levels[:-1] if own not in HEADINGS), source=source
    )


def _apart(lists: KeywordLists) -> tuple[list[Levels], list[Levels]]:
    """The keywords that people wrote there, and those that an export added, as they were typed."""
    typed, owners = {word_key(word): word for word in lists.added}, lists.owners()
    return (
        [levels for levels in owners if word_key(levels[-1]) not in typed],
        [(*levels[:-1], word) for levels in owners if (word := typed.get(word_key(levels[-1])))],
    )


def _respelled(photo: str, sidecar: str, own: Sequence[Levels], listed: set[str]) -> set[str]:
    """The one word that a newer sidecar spells a little otherwise, if it has all the file's other keywords."""
    keys = leaf_keys(own)
    lacking = [levels[-1] for levels in own if word_key(levels[-1]) not in listed]
    # Names and numbers that differ by a letter are other names and numbers.
    if len(lacking) != 1 or len(keys) < 2 or not (lacking[0].isalpha() and lacking[0].islower()):
        return set()
    try:
        is_newer = os.stat(sidecar).st_mtime + _SAME_TIME_SECONDS >= os.stat(photo).st_mtime
    except OSError:
        return set()
    return (
        keys_of(lacking)
        if is_newer and get_close_matches(lacking[0], listed - keys, 1, _RESPELLED)
        else set()
    )


def _mirrored(path: str, in_file: KeywordLists, sidecars: Mapping[str, Facts]) -> Iterable[str]:
    for sidecar, facts in sidecars.items():
        lists = facts.keywords
        if facts.made_for in (None, extension(path)):
            ending = os.path.basename(sidecar)[len(stem(os.path.basename(path))) :].lower()
            keys = leaf_keys(lists.owners()) - keys_of((*lists.copied, *lists.added, *lists.carried))
            yield from (f"{ending}/{key}" for key in keys and keys & leaf_keys(in_file.owners()))


def _with_kinds(keywords: Sequence[Keyword], sources: Sequence[Facts]) -> tuple[Keyword, ...]:
    # In the label's own spelling only, since a photo with the label `Red` may also show something `red`.
    marks = {mark for facts in sources for mark in facts.marks}
    kinds: dict[str, KeywordKind] = {word_key(own.word): "mark" for own in keywords if own.word in marks}
    kinds |= {word_key(name): "place" for facts in sources for name in facts.places}
    kinds |= {word_key(name): "person" for facts in sources for name in facts.people}
    kinds |= {word_key(own.name): "person" for facts in sources for own in facts.regions}
    kinds |= {word_key(own.word): kind for own in keywords if (kind := kind_under(own.ancestors))}
    return tuple(
        replace(own, kind=kind_under(own.ancestors) or kinds.get(word_key(own.word))) for own in keywords
    )
