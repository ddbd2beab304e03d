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
# An adjective names a kind if it goes with this share of its noun's uses: `grey heron`, but not `huge wave`.
_MIN_SHARE_OF_HEAD = 0.15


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
    found, fragments = [], _fragments(tally)
    for name, lemma in sorted(tally.lemmas.items(), key=lambda pair: (-pair[1].noun_count, pair[0])):
        if not lemma.nouns:
            break
        candidate = make_candidate(name, lemma.nouns, dictionary)
        spelling = candidate.word.word
        if lexicon.get(spelling) or not is_spelling(spelling):
            continue
        is_sound = name not in fragments and _is_established(name, lemma, tally)
        if candidate.is_known or (is_sound and not judges_a_person(name, language)):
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
    opening, head = tally.lemmas.get(name.split()[0]), tally.count(name.split()[-1])
    if opening and 2 * opening.noun_count < opening.count and lemma.count < _MIN_SHARE_OF_HEAD * head:
        return False
    return lemma.count >= (2 if is_small else 3) and tally.cohesion(name) >= _MIN_COHESION


def _fragments(tally: Tally) -> set[str]:
    """Terms that hardly occur outside a longer one: `link fence`, or the first half of a name."""
    found: set[str] = set()
    for name, lemma in tally.lemmas.items():
        words = name.split()
        if lemma.count > 1 and (len(words) > 2 or name in tally.entities):
            # The last word of `Grey Heron` is a word in its own right.
            parts = [" ".join(words[:-1]), " ".join(words[1:]) if len(words) > 2 else ""]
            found.update(part for part in parts if lemma.count >= 0.8 * tally.count(part))
    return found
