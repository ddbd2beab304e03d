"""The people of a collection, by any spelling of their names."""

from collections.abc import Iterable

from dcmrm.errors import NotFound, StateError
from dcmrm.words import Word, check_word, word_key
from pictag.collection import Collection
from pictag.face import FACES

Who = str | int
"""A person's name, or the number of a group without one."""


class Roster:
    """Unlike other words, names are not folded by the analyzer: Andrea is not Andreas."""

    def __init__(self, lexicon: Iterable[Word]) -> None:
        self.words = {word.word: word for word in lexicon if word.kind == "person" and not word.removed}
        self._names = {word_key(form): word.word for word in self.words.values() for form in word.forms}
        self._names |= {word_key(name): name for name in self.words}

    def name(self, typed: str) -> str | None:
        """As the lexicon spells it. A name that was merged gives the one that stayed."""
        return typed if typed in self.words else self._names.get(word_key(typed))

    def who(self, typed: Who) -> Who:
        """Raises `NotFound` for an unknown name."""
        text = check_word(str(typed))
        if text.isdecimal():
            return int(text)
        if name := self.name(text):
            return name
        raise NotFound(f"Nobody is called {text!r}. `pictag people` lists the names and the groups' numbers.")


def roster_of(collection: Collection) -> Roster:
    """Raises `StateError` for an index that has never looked for faces."""
    collection.store.reload()
    if FACES not in collection.store.settings.extractor_options:
        raise StateError(
            f"The index {collection.name} has no faces. Find them with `pictag index FOLDER --faces`."
        )
    return Roster(collection.store.lexicon.words())
