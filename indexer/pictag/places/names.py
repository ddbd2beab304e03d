"""What a place is called, in any language. A look-up reads one small part of the gazetteer."""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

GAZETTEER = Path(__file__).with_name("gazetteer.npz")
NAME_PARTS = 128

_LETTERS = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
_PLAIN_LETTER = re.compile(f"[{''.join(_LETTERS)}]")
_MARKS = re.compile("[\u0300-\u036f'’‘ʻʼ`]")
_SIGNS = re.compile(r"""[ \t!-/:-@\[-^_{-~–—“”„«»]+""")
_SAINT = re.compile(r"\bst\b")


class Name(NamedTuple):
    """A place that has some name."""

    key: str
    """Of its main name, with its country: `munich|DE`."""
    is_country: bool
    """Or a continent."""
    is_well_known: bool
    """A country, a region or a city of 100,000 people."""


def place_key(name: str) -> str:
    """The form under which spellings meet that differ in case, accents or punctuation. Lines are kept apart."""
    text = _MARKS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    text = _PLAIN_LETTER.sub(lambda match: _LETTERS[match[0]], text)
    return _SAINT.sub("saint", _SIGNS.sub(" ", text)).strip()


def qualified_key(name: str, country_code: str) -> str:
    """Tells Venice in Italy from Venice in Florida, which is not called Venezia."""
    return f"{place_key(name)}|{country_code}"


def named(keys: Iterable[str]) -> dict[str, list[Name]]:
    """By `place_key`: the well-known places of that name, and all that have it as another name, the largest first."""
    found: dict[str, list[Name]] = {}
    if not (wanted := sorted(set(keys), key=part_of)):
        return found
    with np.load(GAZETTEER) as gazetteer:
        for number, own in groupby(wanted, part_of):
            part = gazetteer[f"names-{number}"].tobytes().decode()
            for key in own:
                if (start := part.find(f"\n{key}\t")) >= 0:
                    entries = part[start + 1 : part.index("\n", start + 1)].split("\t")[1:]
                    found[key] = [_name(key, entry) for entry in entries]
    return found


def part_of(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace")) % NAME_PARTS


def _name(key: str, entry: str) -> Name:
    """An entry is a rank and a qualified key, of which a main name leaves out itself."""
    rank, target = entry[0], entry[1:]
    return Name(key + target if target.startswith("|") else target, rank == "2", rank != "0")
