"""Putting a lexicon file's words into an index that has words already."""

from collections.abc import Sequence

from dcmrm.engine.texts_runs import with_extension_forms
from dcmrm.words import Word
from pictag.jobs.collection import Collection


def use_lexicon(collection: Collection, words: Sequence[Word]) -> None:
    """Put these in place of the last lexicon file's words. What the owner added or removed stays so."""
    store = collection.store
    words = with_extension_forms(store, words)

    def merged(stored: list[Word]) -> list[Word]:
        own = {word.word: word for word in stored if word.origin != "lexicon"}
        own |= {word.word: word for word in words}
        own |= {word.word: word for word in stored if word.origin == "user" or word.removed}
        return sorted(own.values(), key=lambda word: word.word)

    if merged(stored := store.lexicon.words()) != stored:
        with store.lease.held(collection.progress):
            store.lexicon.replace(merged(store.lexicon.words()))
