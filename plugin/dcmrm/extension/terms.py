"""Terms: the words and phrases of a passage, each with its lemma and part of speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dcmrm.extension.passages import Passage

NOUNS = frozenset({"NOUN", "PROPN"})
CONTENT = NOUNS | {"VERB", "ADJ"}
PHRASE = "PHRASE"
ENTITY = "ENTITY"

MAX_PHRASE_WORDS = 3

_IN_PHRASE = NOUNS | {"ADJ"}
# Languages that put the head of a phrase first, and the word that may join two nouns: `pomme de terre`.
_HEAD_FIRST = {"fr": {"de", "à"}, "es": {"de"}, "pt": {"de"}, "it": {"di", "da"}, "ca": {"de"}, "ro": {"de"}}


class Term(NamedTuple):
    """One occurrence of a word or phrase. Form and lemma are in lower case."""

    form: str
    lemma: str
    pos: str
    """A Universal Dependencies tag, `PHRASE` or `ENTITY`."""
    start: int = 0
    """Its offset in the passage."""

    @property
    def end(self) -> int:
        return self.start + len(self.form)


@dataclass(frozen=True)
class Tagged:
    passage: Passage
    terms: tuple[Term, ...]
    """Its words in order, without punctuation."""
    entities: tuple[Term, ...] = ()


def phrases(tagged: Tagged, language: str) -> Iterator[Term]:
    """Runs of adjectives and nouns around a head noun. A phrase's lemma inflects the head alone."""
    text, terms, links = tagged.passage.text, tagged.terms, _HEAD_FIRST.get(language)
    for first, opening in enumerate(terms):
        if opening.pos not in (NOUNS if links else _IN_PHRASE) or _continues(text, opening):
            continue
        for last in range(first + 1, min(first + MAX_PHRASE_WORDS, len(terms))):
            before, term = terms[last - 1], terms[last]
            if text[before.end : term.start] not in (" ", "-"):
                break
            if links and last == first + 1 and term.form in links:
                continue
            if term.pos not in _IN_PHRASE:
                break
            if links or term.pos in NOUNS:
                yield _phrase(text, terms[first : last + 1], bool(links))


def head_of(lemma: str, language: str) -> str:
    """The word that a phrase is a kind of: `heron` for `grey heron`."""
    return lemma.split()[0 if language in _HEAD_FIRST else -1]


def is_head_first(language: str) -> bool:
    return language in _HEAD_FIRST


def _continues(text: str, term: Term) -> bool:
    """Whether a term is the second half of a hyphenated word."""
    return text[term.start - 1 : term.start] == "-"


def _phrase(text: str, terms: Sequence[Term], head_first: bool) -> Term:
    first, last = terms[0], terms[-1]
    form = text[first.start : last.start].lower() + last.form
    if not head_first:
        return Term(form, form.removesuffix(last.form) + last.lemma, PHRASE, first.start)
    if first.form == first.lemma:
        return Term(form, form, PHRASE, first.start)
    # Adjectives agree with the head.
    rest = [term.lemma if term.pos == "ADJ" else term.form for term in terms[1:]]
    return Term(form, " ".join([first.lemma, *rest]), PHRASE, first.start)
