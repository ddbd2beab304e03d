"""Which strings are ordinary English words. NOTICE credits the list."""

import gzip
import re
import unicodedata
from functools import cache
from pathlib import Path
from string import ascii_lowercase


def spelled_words(text: str) -> list[str]:
    """Without case and accents, but unlike the analyzer's terms with their endings, so that letters can be counted."""
    return re.findall(
        r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text.casefold()))
    )


def is_english(key: str) -> bool:
    """Whether all its words are in a dictionary in lower case, as `nice` is and `paris` is not."""
    return _words().issuperset(key.split())


def one_letter_off(word: str) -> tuple[str, ...]:
    """The English words that have one letter more, less or different."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    edits = {
        start + letter + end[skipped:]
        for start, end in cuts
        for letter in ("", *ascii_lowercase)
        for skipped in (0, 1)
    }
    return tuple(sorted(edits & _words() - {word}))


@cache
def _words() -> frozenset[str]:
    return frozenset(
        gzip.decompress(Path(__file__).with_name("english.txt.gz").read_bytes()).decode().split()
    )
