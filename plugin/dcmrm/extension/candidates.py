"""Which terms of the accepted text are worth weighing for the lexicon."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dcmrm.extension.meaning import Dictionary, judges_a_person
from dcmrm.extension.spelling import Speller, WordList
from dcmrm.extension.tally import Lemma, Tally
from dcmrm.extension.terms import ENTITY, head_of, is_head_first
from dcmrm.extension.word_lists import DESCRIBING, INVISIBLE, VAGUE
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
_TAME = (
    "animal",
    "dog",
    "puppy",
    "cat",
    "kitten",
    "horse",
    "cow",
    "bird",
    "plant",
    "tree",
    "flower",
    "grass",
    "bush",
)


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
    tally: Tally, lexicon: Dictionary, dictionary: Dictionary, language: str, words: WordList
) -> Iterator[Candidate]:
    """The well-formed nouns, phrases and entities that the lexicon lacks, most frequent first."""
    grammar = _Grammar(tally, dictionary, language, words)
    for name, lemma in sorted(tally.lemmas.items(), key=lambda pair: (-pair[1].noun_count, pair[0])):
        if not lemma.nouns:
            break
        candidate = make_candidate(name, lemma.nouns, dictionary)
        spelling = candidate.word.word
        if lexicon.get(spelling) or not is_spelling(spelling):
            continue
        if candidate.is_known or (grammar.is_term(name) and not judges_a_person(name, language)):
            yield candidate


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


class _Grammar:
    """Judges what the dictionary does not vouch for."""

    def __init__(self, tally: Tally, dictionary: Dictionary, language: str, words: WordList) -> None:
        self._tally, self._dictionary, self._language, self._words = tally, dictionary, language, words
        self._fragments, self._speller = _fragments(tally), Speller(words, tally)
        self._is_small = tally.words < _SMALL_CORPUS

    def is_term(self, name: str) -> bool:
        lemma, parts, head = self._tally.lemmas[name], name.split(), head_of(name, self._language)
        if name in self._fragments or head in VAGUE or head in INVISIBLE:
            return False
        if 2 * lemma.heads < lemma.noun_count and not is_head_first(self._language):
            return False
        is_formed = self._is_phrase(name, lemma, head) if len(parts) > 1 else self._is_noun(name, lemma)
        return (
            is_formed
            and not (2 * lemma.capitals > lemma.count and self._is_name(parts, head))
            and all(self._dictionary.get(own) or self._speller.is_right(own) for own in parts)
        )

    def _is_noun(self, name: str, lemma: Lemma) -> bool:
        """`stand`, `white` and `kneels` are tagged as nouns now and then."""
        words = self._words
        is_listed_otherwise = words.nouns and name in words and words.nouns.isdisjoint([name, name[:-1]])
        least = 1 if self._is_small else 2 if name in words else 3
        return lemma.noun_count >= max(least, lemma.count / 2) and not (
            is_listed_otherwise or name in DESCRIBING
        )

    def _is_phrase(self, name: str, lemma: Lemma, head: str) -> bool:
        tally, modifiers = self._tally, [own for own in name.split() if own != head]
        if lemma.first.pos == ENTITY or name in tally.entities:
            return self._is_small or lemma.count > 1
        if lemma.count < (2 if self._is_small else 3) or tally.cohesion(name) < _MIN_COHESION:
            return False
        if is_head_first(self._language):
            return DESCRIBING.isdisjoint(modifiers)
        # A plural before the head is a subject before its verb: `dogs wrestle`.
        if any(
            own.endswith("s") and tally.count(own[:-1]) > tally.count(own)
            for own in {*modifiers} - {"sports"}
        ):
            return False
        adjectives = [own for own in modifiers if own in DESCRIBING or self._is_adjective(own)]
        if self._is_species(head):
            return not adjectives or lemma.count >= _MIN_SHARE_OF_HEAD * tally.count(head)
        describes = any(own in DESCRIBING or own.endswith(("y", "ed")) for own in adjectives)
        is_rare = adjectives and lemma.count < _MIN_SHARE_OF_HEAD * tally.count(head)
        return len(modifiers) == 1 and not (describes or is_rare)

    def _is_adjective(self, word: str) -> bool:
        lemma = self._tally.lemmas.get(word)
        return lemma is not None and 2 * lemma.noun_count < lemma.count

    def _is_name(self, parts: list[str], head: str) -> bool:
        """A person, a place or a make, which looks cannot prove. `Grey Heron` and `Canada Goose` are none."""
        # German writes every noun with a capital letter.
        if self._language == "de" or (len(parts) > 1 and self._is_species(head)):
            return False
        return not all(self._words.is_ordinary(own) or self._dictionary.get(own) for own in parts)

    def _is_species(self, head: str) -> bool:
        """Whether it is a wild animal or plant, whose kinds are named by their looks."""
        word = self._dictionary.get(head)
        above = {own.word for own in self._dictionary.with_ancestors(word)} if word else set()
        return head not in _TAME and not above.isdisjoint(("animal", "plant"))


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
