"""What a catalogue's label says in plain words."""

import re
from functools import cache

from dcmrm.words import Word, word_key
from pictag.vocabulary.lexicon import default_lexicon

_QUALIFIED = re.compile(r"(.+?) ?\((.+)\)")


def plain_phrases(label: str) -> list[str]:
    """`Buildings, ruined` is `ruined buildings`, and `Sunrises & sunsets` is two phrases. A qualifier is left out."""
    text = word_key(split_qualifier(label)[0]).strip("<>")
    # `Horses -- Training`, a heading with its subdivision.
    text = " ".join(reversed(re.split(r" ?(?:--|—) ?", text)))
    if len(parts := re.split(r",? (?:&|and|und|et|or) | ?/ ?", text)) > 1:
        return [own for part in parts for own in part.split(", ") if own] or [text]
    return [" ".join(reversed(text.split(", ")))]


def split_qualifier(label: str) -> tuple[str, str | None]:
    """`Cranes (Birds)` gives `Cranes` and `Birds`."""
    match = _QUALIFIED.fullmatch(label)
    return (match[1], match[2]) if match else (label, None)


def everyday_word(phrase: str) -> Word | None:
    """The word of the default lexicon that a phrase spells, in the singular or the plural."""
    words, key = _everyday(), word_key(phrase)
    return next((words[own] for own in (key, *singulars(key)) if own in words), None)


def singulars(phrase: str) -> list[str]:
    """What an English plural may be the plural of."""
    endings = (("s", ""), ("ies", "y"), ("es", ""), ("ves", "f"), ("ves", "fe"), ("men", "man"))
    return [
        phrase.removesuffix(plural) + singular
        for plural, singular in endings
        if phrase.endswith(plural) and not phrase.endswith("ss")
    ]


@cache
def _everyday() -> dict[str, Word]:
    return {word_key(own): word for word in default_lexicon() for own in (word.word, *word.forms)}
