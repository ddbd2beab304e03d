"""Which terms of the accepted text are worth weighing for the lexicon."""

import re
from dataclasses import dataclass

from dcmrm.extension.meaning import Dictionary, judges_a_person
from dcmrm.extension.tally import Lemma, Tally
from dcmrm.extension.terms import ENTITY
from dcmrm.words import Word

# Letters, with single spaces, hyphens or apostrophes between them: nothing that means anything in an analyzer rule.
_SPELLING = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*")
_LENGTHS = range(2, 61)
# In more text than this, a term that is used once is often a slip of the pen.
_SMALL_CORPUS = 20_000
# In captions `black dog` and `red shirt` reach 0.5, and `tennis ball` 0.75.
_MIN_COHESION = 0.55


@dataclass(frozen=True)
class Candidate:
    lemma: str
    word: Word
    """As it would join the lexicon, with its other forms."""
    is_known: bool
    """Whether the dictionary vouches for it."""


def is_spelling(text: str) -> bool:
    return len(text) in _LENGTHS and _SPELLING.fullmatch(text) is not None


def find_candidates(
    tally: Tally, lexicon: Dictionary, dictionary: Dictionary, language: str
) -> list[Candidate]:
    """The nouns, phrases and entities that the lexicon lacks, most frequent first."""
    found = []
    for name, lemma in sorted(tally.lemmas.items(), key=lambda pair: (-pair[1].noun_count, pair[0])):
        if not lemma.nouns:
            break
        candidate = make_candidate(name, lemma.nouns, dictionary)
        spelling = candidate.word.word
        if lexicon.get(spelling) or not is_spelling(spelling):
            continue
        if candidate.is_known or (
            _is_established(name, lemma, tally) and not judges_a_person(name, language)
        ):
            found.append(candidate)
    return found


def make_candidate(lemma: str, forms: dict[str, int], dictionary: Dictionary) -> Candidate:
    """A word is spelled as its lemma, unless it lives in the plural, as `jeans` and `goggles` do."""
    usual = max(forms, key=forms.__getitem__)
    lives_in_plural = forms[usual] >= max(5, 0.95 * sum(forms.values())) and usual.startswith(lemma)
    spelling = usual if not dictionary.get(lemma) and (dictionary.get(usual) or lives_in_plural) else lemma
    others = [
        form for form in sorted(forms) if form != spelling and dictionary.same(form, spelling) is not False
    ]
    known = dictionary.get(spelling)
    hint = known.hint if known else None
    word = Word(spelling, forms=tuple(filter(is_spelling, others)), hint=hint, origin="extension")
    return Candidate(lemma, word, known is not None)


def _is_established(name: str, lemma: Lemma, tally: Tally) -> bool:
    is_small = tally.words < _SMALL_CORPUS
    if " " not in name:
        # `stand` and `white` are tagged as nouns now and then.
        return lemma.noun_count >= max(1 if is_small else 2, lemma.count / 3)
    if lemma.first.pos == ENTITY or name in tally.entities:
        return is_small or lemma.count > 1
    return lemma.count >= (2 if is_small else 3) and tally.cohesion(name) >= _MIN_COHESION
