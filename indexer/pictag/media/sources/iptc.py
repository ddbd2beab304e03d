"""IPTC's old records, which Picasa and every Adobe program still write, and how they stand to the XMP."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import md5

from dcmrm.words import word_key
from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.facts import Facts, clean, decode, first_text
from pictag.media.sources.keyword_lists import (
    IPTC_KEYWORD_BYTES,
    KeywordLists,
    is_tag,
    keys_of,
    unjoined,
)

_TITLE, _STATUS, _KEYWORDS, _DATE, _TIME, _DIGITAL_DATE, _DIGITAL_TIME = 5, 7, 25, 55, 60, 62, 63
_CITY, _SUBLOCATION, _STATE, _COUNTRY, _HEADLINE, _CAPTION = 90, 92, 95, 101, 105, 120
_RECORD_START, _APPLICATION_RECORD = 0x1C, 2
_IPTC_RESOURCE, _DIGEST_RESOURCE = b"\x04\x04", b"\x04\x25"
_CAPTION_BYTES = 2_000


class Iptc:
    """From bare records, or from Photoshop's resources. Raises ValueError if they are cut off.

    A program that writes IPTC and XMP alike stores a digest of the records. By the guidelines of the Metadata
    Working Group, the XMP wins while that digest holds, and the records win once it no longer does.
    """

    def __init__(self, block: bytes = b"", resources: bytes = b"") -> None:
        is_bare = block[:1] == bytes([_RECORD_START])
        self._data = block if is_bare else _resource(block, _IPTC_RESOURCE)
        self._digest = _resource(resources if is_bare else block, _DIGEST_RESOURCE)
        self._fields, self._end = _fields(self._data)
        # Apple's programs store the digest of nothing, whatever the records are.
        has_digest = bool(self._fields and any(self._digest)) and not self._has_digest(b"")
        self._is_in_step = has_digest and (
            self._has_digest(self._data) or self._has_digest(self._data[: self._end])
        )
        self.is_edited = has_digest and not self._is_in_step

    def __bool__(self) -> bool:
        return bool(self._fields)

    def facts(self, xmp: Facts) -> Facts:
        """With the XMP's spelling of a text that the records hold cut short or garbled."""

        def text(number: int) -> str:
            return next(iter(self._texts(number)), "")

        def date(day: int, time: int) -> Moment | None:
            # IPTC demands an offset, so editors make one up: zero, or that of the computer.
            return parse_date(f"{text(day)} {re.split('[-+Z]', text(time))[0]}")

        def whole(own: str | None, other: str | None) -> str | None:
            return other if own and other and word_key(own) in keys_of(_copies(other)) else own

        return Facts(
            taken=(date(_DATE, _TIME),),
            created=(date(_DIGITAL_DATE, _DIGITAL_TIME),),
            title=whole(first_text(text(_TITLE), text(_HEADLINE)), xmp.title),
            caption=whole(first_text(text(_CAPTION)), xmp.caption),
            place=(text(_SUBLOCATION), text(_CITY), text(_STATE), text(_COUNTRY)),
            places=tuple(map(text, (_SUBLOCATION, _CITY, _STATE, _COUNTRY))),
            marks=(text(_STATUS),),
            context=(text(_HEADLINE),),
        )

    def merged_keywords(self, xmp: Facts) -> KeywordLists:
        """The XMP's lists, with what these records add to them or have taken out."""
        lists = xmp.keywords
        if self._is_in_step and lists.flat:
            return lists
        known = keys_of(word for words in (lists.flat, *lists.paths) for word in words)
        own = unjoined(self._texts(_KEYWORDS), known)
        if not own:
            return lists
        copies = {word: keys_of(_copies(word)) for word in lists.flat}
        known_copies, own_keys = set().union(*copies.values()), keys_of(own)
        new = [word for word in own if word_key(word) not in known_copies]
        # Many files have a stale digest for good, and get new keywords in their XMP alone.
        if self.is_edited and (new or self._was_edited_since(xmp)):
            gone = keys_of(word for word in lists.flat if own_keys.isdisjoint(copies[word]))
            lists = replace(
                lists,
                flat=tuple(word for word in lists.flat if word_key(word) not in gone),
                paths=tuple(path for path in lists.paths if is_tag(path) or word_key(path[-1]) not in gone),
            )
        return replace(lists, flat=(*lists.flat, *new))

    def _was_edited_since(self, xmp: Facts) -> bool:
        """Whether the texts disagree, or the digest is that of these records with the XMP's keywords."""
        own = self.facts(xmp)
        if any(a and b and a != b for a, b in ((own.title, xmp.title), (own.caption, xmp.caption))):
            return True
        spans = self._fields[_KEYWORDS]
        words = (word.encode()[:IPTC_KEYWORD_BYTES] for word in xmp.keywords.flat)
        records = b"".join(
            bytes([_RECORD_START, _APPLICATION_RECORD, _KEYWORDS, 0, len(w)]) + w for w in words
        )
        return self._has_digest(
            self._data[: spans[0].start - 5] + records + self._data[spans[-1].stop : self._end]
        )

    def _has_digest(self, data: bytes) -> bool:
        # A TIFF pads the records to a multiple of four bytes.
        padded = (data, data + bytes(-len(data) % 4))
        return self._digest in (md5(own, usedforsecurity=False).digest() for own in padded)

    def _texts(self, number: int) -> Sequence[str]:
        return list(filter(None, (clean(decode(self._data[span])) for span in self._fields.get(number, ()))))


def _copies(text: str) -> Iterable[str]:
    """What may be left of a text in IPTC, which is short and often in an old encoding."""
    encodings = ("utf-8", "cp1252", "cp1250", "cp1251", "mac-roman", "shift-jis", "gbk", "ascii")
    for encoding in encodings[:1] if text.isascii() else encodings:
        data = text.encode(encoding, errors="replace")
        yield from (clean(decode(cut)) for cut in {data, data[:IPTC_KEYWORD_BYTES], data[:_CAPTION_BYTES]})


def _resource(block: bytes, kind: bytes) -> bytes:
    """A resource is `8BIM`, a type, a name and data, the last two with their lengths and padded to even."""
    position = 0
    while (position := block.find(b"8BIM", position)) >= 0:
        start = position + 6 + (int.from_bytes(block[position + 6 : position + 7]) + 2 & ~1) + 4
        end = start + int.from_bytes(block[start - 4 : start])
        if block[position + 4 : position + 6] == kind:
            return block[start:end]
        position = end
    return b""


def _fields(records: bytes) -> tuple[dict[int, list[slice]], int]:
    """Where the values of each field lie, and where the records end."""
    fields: dict[int, list[slice]] = {}
    position = 0
    while position + 5 <= len(records) and records[position] == _RECORD_START:
        record, number = records[position + 1 : position + 3]
        start, length = position + 5, int.from_bytes(records[position + 3 : position + 5])
        if length & 0x8000:
            # The rest is the length of the real length.
            start += length & 0x7FFF
            length = int.from_bytes(records[position + 5 : start])
        position = start + length
        if position > len(records):
            raise ValueError("it is cut off")
        if record == _APPLICATION_RECORD:
            fields.setdefault(number, []).append(slice(start, position))
    return fields, position
