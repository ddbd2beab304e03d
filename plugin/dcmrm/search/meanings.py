"""Which words of the lexicon somebody means by what they type."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from dcmrm.words import Word, word_key

# Bounds a request's clauses. More words share a key only as spellings of one keyword.
_MAX_MEANINGS = 3


class Meanings:
    """A lexicon by the analyzer's keys. Each entry is a word with the keys of its spellings."""

    def __init__(self, entries: Iterable[tuple[Word, Sequence[str]]]) -> None:
        self.words: dict[str, Word] = {}
        self._keys: dict[str, Sequence[str]] = {}
        self._by_key: dict[str, list[Word]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._name_terms: set[str] = set()
        for word, keys in sorted(entries, key=lambda entry: entry[0].word):
            self.words[word.word], self._keys[word.word] = word, keys
            for key in keys:
                self._by_key[key].append(word)
            for parent in word.parents:
                self._children[parent].append(word.word)
            if word.is_name:
                self._name_terms.update(term for key in keys for term in key.split())
        self.longest = max((len(key.split()) for key in self._by_key), default=1)

    def of(self, key: str, typed: str) -> tuple[Word, ...]:
        """`Tiger` is the name alone, while `tiger` and `tigers` are the name and the animal.

        Among the lexicon's own words with one key, such as `glass` and `glasses`, the spelling decides.
        """
        words = self._by_key.get(key, [])
        if len(words) < 2:
            return tuple(words)
        if names := [word for word in words if word.is_name and word.word == typed]:
            return tuple(names)
        owners = [word for word in words if word.origin == "keyword" or word.is_name]
        plain = [word for word in words if word not in owners]
        spelled = [word for word in plain if word_key(typed) in map(word_key, (word.word, *word.forms))]
        return (*(spelled or plain), *owners)[:_MAX_MEANINGS]

    def is_in_a_name(self, key: str) -> bool:
        """Such as `Anna` of `Anna Müller`."""
        return key in self._name_terms

    def kinds(self, words: Iterable[Word]) -> tuple[str, ...]:
        """The words and all words below them. Owners' hierarchies can form cycles."""
        reached = [word.word for word in words]
        seen = set(reached)
        for word in reached:
            new = [child for child in self._children.get(word, ()) if child not in seen]
            seen.update(new)
            reached += new
        return tuple(reached)

    def own_keys(self, words: Sequence[Word]) -> tuple[str, ...]:
        """The keys of these words' spellings, but for one that a different word of the lexicon has too."""
        return tuple(
            key
            for word in words
            for key in self._keys[word.word]
            if all(other in words or other.origin == "keyword" for other in self._by_key[key])
        )
