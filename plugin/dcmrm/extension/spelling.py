"""Telling a word from a slip of the pen."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dcmrm.extension.tally import Tally

# A word that the corpus uses this many times as often as one that is a letter off is what was meant.
_COMMONER = 5
_SHORTEST_PART = 4


@dataclass(frozen=True)
class WordList:
    """A language's words. Not every language has any."""

    nouns: Set[str] = frozenset()
    others: Set[str] = frozenset()
    """Adjectives and verbs. Like `nouns`, they include names, in lower case."""
    is_ordinary: Callable[[str], bool] = field(default=lambda word: False)
    """Whether a word is a common one, and is written without a capital letter."""

    def __contains__(self, word: str) -> bool:
        return word in self.nouns or word in self.others or self.is_ordinary(word)

    @cached_property
    def all(self) -> list[str]:
        return [*self.nouns, *self.others]


class Speller:
    def __init__(self, words: WordList, tally: Tally) -> None:
        self._words, self._tally = words, tally

    def is_right(self, word: str) -> bool:
        """A listed word, or one that is no near miss of another: `wakeboarder`, but not `skiier`."""
        if word in self._words:
            return True
        if "-" in word:
            return all(map(self.is_right, word.split("-")))
        if process.extractOne(word, self._words.all, scorer=OSA.distance, score_cutoff=1):
            return self._is_compound(word)
        near = process.extract(word, self._used, scorer=OSA.distance, score_cutoff=1, limit=None)
        return all(self._tally.count(other) < _COMMONER * self._tally.count(word) for other, *_ in near)

    def _is_compound(self, word: str) -> bool:
        cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        return any(self._words.is_ordinary(word[:at]) and self._words.is_ordinary(word[at:]) for at in cuts)

    @cached_property
    def _used(self) -> list[str]:
        return [
            name for name, own in self._tally.lemmas.items() if own.count >= _COMMONER and " " not in name
        ]
