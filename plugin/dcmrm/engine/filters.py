"""The analyzer's token filters in Python, for an Elasticsearch that was built without `analysis-common`."""

import re
import unicodedata
from collections.abc import Callable, Mapping

from dcmrm.engine.client import Json

# What Lucene's ASCII folding does to the common Latin letters that have no decomposition.
_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "’": "'"}
)


def token_filter(analysis: Json, analyzer: str, forms: Mapping[str, str]) -> Callable[[str], str]:
    """What the analyzer, followed by the forms, does to a token that is already in lower case."""
    rules = [
        (re.compile(rule["pattern"]), rule["replacement"].replace("$1", r"\g<1>"))
        for name in analysis["analyzer"][analyzer]["filter"]
        if (rule := analysis["filter"].get(name))
    ]

    def apply(term: str) -> str:
        term = "".join(map(_fold, term.translate(_LETTERS)))
        for pattern, replacement in rules:
            term = pattern.sub(replacement, term)
        return forms.get(term, term)

    return apply


def _fold(letter: str) -> str:
    return unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode() or letter
