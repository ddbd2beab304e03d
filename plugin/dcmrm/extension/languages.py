"""Telling languages apart by their stop words, which costs a hundredth of what tagging does."""

import re
import runpy
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import spacy.lang

# Text in a language that is not listed matches nothing, so its blocks are rejected by their F.
LANGUAGES = ("en", "fr", "de", "es", "it", "nl", "pt")

_WORD = re.compile(r"[^\W\d_]{2,}")


class LanguageGuesser:
    def __init__(self, expected: str) -> None:
        self._expected = expected
        self._languages: dict[str, list[str]] = defaultdict(list)
        for language in dict.fromkeys((expected, *LANGUAGES)):
            for word in _stop_words(language):
                self._languages[word].append(language)

    def guess(self, text: str) -> str:
        """The expected language, unless another has over twice its stop words, and at least three."""
        votes: Counter[str] = Counter()
        words = set(_WORD.findall(text.lower()))
        votes.update(
            language for word in words & self._languages.keys() for language in self._languages[word]
        )
        language, most = max(votes.items(), key=lambda vote: (vote[1], vote[0]), default=("", 0))
        return language if most >= 3 and most > 2 * votes[self._expected] else self._expected


def _stop_words(language: str) -> Iterable[str]:
    if language not in LANGUAGES:
        return spacy.util.get_lang_class(language).Defaults.stop_words
    # Importing the list would also build each language's tokenizer, which takes two seconds in all.
    module = runpy.run_path(str(Path(spacy.lang.__file__).parent / language / "stop_words.py"))
    return frozenset(module["STOP_WORDS"])
