"""IPTC's old records, which Picasa and every Adobe program still write."""

import re
from collections import defaultdict

from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.facts import Facts
from pictag.media.sources.keywords import KeywordLists
from pictag.media.sources.values import clean, decode, first_text

_TITLE, _KEYWORDS, _DATE, _TIME, _DIGITAL_DATE, _DIGITAL_TIME = 5, 25, 55, 60, 62, 63
_CITY, _SUBLOCATION, _STATE, _COUNTRY, _HEADLINE, _CAPTION = 90, 92, 95, 101, 105, 120
_RECORD_START, _APPLICATION_RECORD = 0x1C, 2
_IPTC_RESOURCE = b"\x04\x04"


def iptc_facts(block: bytes) -> Facts:
    """From bare records, or from Photoshop's resources. Raises ValueError if they are cut off."""
    fields = _fields(block if block[:1] == bytes([_RECORD_START]) else _from_resources(block))
    if not fields:
        return Facts()

    def text(number: int) -> str:
        return next(iter(fields[number]), "")

    def date(day: int, time: int) -> Moment | None:
        # IPTC demands an offset, so editors make one up: zero, or that of the computer.
        return parse_date(f"{text(day)} {re.split('[-+Z]', text(time))[0]}")

    return Facts(
        taken=(date(_DATE, _TIME),),
        created=(date(_DIGITAL_DATE, _DIGITAL_TIME),),
        title=first_text(text(_TITLE), text(_HEADLINE)),
        caption=first_text(text(_CAPTION)),
        keywords=KeywordLists(tuple(filter(None, fields[_KEYWORDS]))),
        context=tuple(map(text, (_HEADLINE, _SUBLOCATION, _CITY, _STATE, _COUNTRY))),
    )


def _from_resources(block: bytes) -> bytes:
    """A resource is `8BIM`, a type, a name and data, the last two with their lengths and padded to even."""
    position = 0
    while (position := block.find(b"8BIM", position)) >= 0:
        start = position + 6 + (int.from_bytes(block[position + 6 : position + 7]) + 2 & ~1) + 4
        end = start + int.from_bytes(block[start - 4 : start])
        if block[position + 4 : position + 6] == _IPTC_RESOURCE:
            return block[start:end]
        position = end
    return b""


def _fields(records: bytes) -> defaultdict[int, list[str]]:
    fields = defaultdict(list)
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
            fields[number].append(clean(decode(records[start:position])))
    return fields
