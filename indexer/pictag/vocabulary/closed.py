"""A closed vocabulary: which words are its terms, and what to say of one that is not."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from dcmrm.engine.finder import WordFinder
from dcmrm.errors import NotFound
from dcmrm.words import Word, word_key
from pictag.store.store import Store
from pictag.vocabulary.everyday import everyday_word, with_wider
from pictag.vocabulary.labels import plain_phrases

NEAREST = 3
# Of 100. `Airplnes` has 94 with `Airplanes`, and `Boats` 60 with `Bears`.
_ALIKE = 70


class ClosedVocabulary:
    """The terms of an index, as they are when it is first asked."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def outside(self, typed: Iterable[str]) -> set[str]:
        """Those that are no term and no synonym of one."""
        words = list(set(typed))
        return {own for own, rows in zip(words, self._finder.match(words), strict=True) if not rows}

    def nearest(self, typed: str) -> list[str]:
        """The terms that mean the same or something wider, and then those that are spelled most like it."""
        from rapidfuzz import fuzz, process

        spellings = {
            key: word.word
            for word in reversed(self._terms)
            for own in (word.word, *word.forms, *word.means)
            for key in (word_key(own), *plain_phrases(own))
        }
        meant = {known.word: term for key, term in spellings.items() if (known := everyday_word(key))}
        found = [meant[own.word] for own in with_wider(everyday_word(typed)) if own.word in meant][:1]
        scored = process.extract(word_key(typed), list(spellings), scorer=fuzz.WRatio, limit=10 * NEAREST)
        found += [spellings[key] for key, score, _ in scored if score >= _ALIKE]
        return list(dict.fromkeys(found or (spellings[key] for key, _, _ in scored)))[:NEAREST]

    def refusal(self, typed: str) -> NotFound:
        nearest = ", ".join(map(repr, self.nearest(typed)))
        return NotFound(
            f"{typed!r} is not a term of the closed vocabulary. The nearest: {nearest or 'none'}. "
            "Use a term, or add this one with `pictag words add`."
        )

    @cached_property
    def _terms(self) -> Sequence[Word]:
        return [word for word in self._store.lexicon.words() if is_usable(word)]

    @cached_property
    def _finder(self) -> WordFinder:
        return WordFinder(self._store.analyzer, self._terms)


def is_usable(word: Word) -> bool:
    """Whether a closed vocabulary lets a person give it to a photo."""
    return not (word.removed or word.is_heading or word.origin == "keyword")
