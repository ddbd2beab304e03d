"""What a term means, as far as a dictionary and the encoder's text vectors tell."""

from collections.abc import Iterable, Sequence

import numpy as np

from dcmrm.arrays import Bools, Floats
from dcmrm.extension.terms import head_of
from dcmrm.extension.word_lists import INVISIBLE, OF_PEOPLE, PEOPLE, SENSITIVE, VISIBLE
from dcmrm.model.text_space import EncodeTexts
from dcmrm.profile import Profile
from dcmrm.words import Word, word_key


class Dictionary:
    """Words by any of their spellings."""

    def __init__(self, words: Iterable[Word] = ()) -> None:
        self._words: dict[str, Word] = {}
        for word in sorted(words, key=lambda word: word.is_name):
            self.add(word)

    def add(self, word: Word) -> None:
        """A spelling stays with the first word that has it, unless it is another word's own."""
        key = word_key(word.word)
        if key not in self._words or word_key(self._words[key].word) != key:
            self._words[key] = word
        for form in word.forms:
            self._words.setdefault(word_key(form), word)

    def get(self, spelling: str) -> Word | None:
        return self._words.get(spelling)

    def with_ancestors(self, word: Word) -> list[Word]:
        """Nearest first."""
        found = [word]
        for own in found:
            found += [new for name in own.parents if (new := self.get(word_key(name))) and new not in found]
        return found

    def same(self, first: str, second: str) -> bool | None:
        """Whether two spellings are of one word. None unless both are known."""
        words = self.get(first), self.get(second)
        return None if None in words else words[0] is words[1]


def plain_spelling(word: Word) -> str:
    """That under which a dictionary knows it: `car` for the term `Automobiles`."""
    return word_key(word.means[0] if len(word.means) == 1 else word.word)


def is_ordinary(word: Word) -> bool:
    """Whether a word means what it spells, and is wanted as a tag. Others are given no forms and no kinds."""
    return not (word.is_name or word.removed or word.is_heading)


def judges_a_person(term: str, language: str) -> bool:
    """Whether a term is listed as a judgement or a guess about a person, or says what sort a person is."""
    words = term.replace("-", " ").split()
    if len(words) < 2:
        return term in OF_PEOPLE or term.removesuffix("s") in OF_PEOPLE
    head = head_of(" ".join(words), language).removesuffix("s")
    return head in OF_PEOPLE or not PEOPLE.isdisjoint([head, *words[1:]])


class Meanings:
    """Text vectors, less what all words' vectors share."""

    def __init__(self, encode_texts: EncodeTexts, profile: Profile) -> None:
        self._encode_texts, self._profile, self.constants = encode_texts, profile, profile.meaning
        examples = self._encoded((*VISIBLE, *INVISIBLE, *SENSITIVE))
        signs = np.repeat([1.0, -1.0], [len(VISIBLE), len(INVISIBLE)])
        self._centre = examples[: len(signs)].mean(axis=0)
        taught = examples[: len(signs)] - self._centre
        self._visible = taught.T @ np.linalg.solve(
            taught @ taught.T + self.constants.ridge * np.eye(len(signs)), signs
        )
        self._examples = unit(examples - self._centre)

    def vectors(self, words: Sequence[Word]) -> Floats:
        """(n, d), not of unit length. Tagging encodes these texts too, so a cache serves both."""
        vectors, spelled = (
            np.zeros((len(words), len(self._centre)), np.float32),
            [bool(own.texts) for own in words],
        )
        vectors[spelled] = self._encoded([word.texts[0] for word in words if word.texts])
        return np.asarray(vectors - self._centre)

    def _encoded(self, words: Sequence[str]) -> Floats:
        return unit(self._encode_texts([self._profile.prompts.of(word) for word in words]))

    def can_be_tags(self, vectors: Floats) -> Bools:
        """Which terms (n, d) can be seen in a picture, and say nothing that should not be guessed of a person."""
        closeness = unit(vectors) @ self._examples.T
        nearest_is_sensitive = closeness.argmax(axis=1) >= len(self._examples) - len(SENSITIVE)
        sensitive = nearest_is_sensitive & (closeness.max(axis=1) >= self.constants.sensitive_from)
        allowed: Bools = (vectors @ self._visible >= self.constants.visible_from) & ~sensitive
        return allowed


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled
