"""Placing new words under the words that they are a kind of, so that `dog` still finds a photo tagged `poodle`."""

from collections.abc import Iterator
from dataclasses import replace

from dcmrm.extension.meaning import Dictionary, is_ordinary
from dcmrm.extension.space import Space
from dcmrm.extension.terms import head_of
from dcmrm.words import Word, word_key


def with_parents(
    word: Word, lexicon: Dictionary, dictionary: Dictionary, space: Space, language: str
) -> Word:
    """`lexicon` holds the old words and the new."""
    if known := dictionary.get(word.word):
        parents = list(_nearest_ancestors(known, lexicon, dictionary))
    else:
        head = head_of(word.word, language)
        parents = [lexicon.get(head)] if space.cosine(word.word, head) >= space.limits.kind_from else []
    names = (parent.word for parent in parents if parent and is_ordinary(parent) and parent.word != word.word)
    return replace(word, parents=tuple(dict.fromkeys(names)))


def _nearest_ancestors(word: Word, lexicon: Dictionary, dictionary: Dictionary) -> Iterator[Word | None]:
    for name in word.parents:
        if parent := dictionary.get(word_key(name)):
            present = [own for spelling in (name, *parent.forms) if (own := lexicon.get(word_key(spelling)))]
            yield from present or _nearest_ancestors(parent, lexicon, dictionary)
