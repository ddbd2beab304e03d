"""Making sense of the terms of an owner's vocabulary."""

from collections.abc import Sequence
from dataclasses import replace

from dcmrm.words import Word


def as_terms(words: Sequence[Word]) -> list[Word]:
    """The words of an owner's file, as the index keeps them."""
    return [replace(word, is_term=True) for word in words]


def broader_terms(word: Word, lexicon: dict[str, Word]) -> tuple[str, ...]:
    """Its parents, with what is above a heading in that heading's place."""
    found, pending, seen = [], list(word.parents), {word.word}
    for name in pending:
        if name not in seen:
            seen.add(name)
            if name in lexicon and lexicon[name].is_heading:
                pending += lexicon[name].parents
            else:
                found.append(name)
    return tuple(found)


def levels_above(word: Word, lexicon: dict[str, Word]) -> tuple[str, ...]:
    """The way down to a term by its first parents, without the headings."""
    levels = [word.word]
    while word := next((lexicon[own] for own in word.parents if own in lexicon and own not in levels), None):  # type: ignore[assignment]
        levels.append(word.word)
    return tuple(own for own in levels[:0:-1] if not lexicon[own].is_heading)
