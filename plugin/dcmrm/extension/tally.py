"""Counting the terms of the accepted text, in memory that does not grow with it."""

import math
from collections import Counter
from dataclasses import dataclass, field

from dcmrm.extension.passages import Passage
from dcmrm.extension.terms import CONTENT, ENTITY, NOUNS, PHRASE, Tagged, Term, phrases

# Past this many, the rarer half is forgotten. The terms that are weighed are far more frequent than those.
MAX_LEMMAS = 100_000


@dataclass(slots=True)
class Lemma:
    """What the accepted text says of one lemma."""

    first: Term
    count: int = 0
    forms: dict[str, int] = field(default_factory=dict)
    places: dict[str, tuple[Passage, int]] = field(default_factory=dict)
    """For each form, the first passage that holds it, and where."""
    nouns: dict[str, int] = field(default_factory=dict)
    """Its forms where it is a noun, a phrase or an entity."""
    beside_shared: bool = False
    """Whether a passage of level 2 holds it."""
    heads: int = 0
    """Its uses as a noun with no further noun after it. `leather` and `polka` have few."""
    capitals: int = 0
    """Its uses with a capital letter, other than at the start of a passage."""

    @property
    def noun_count(self) -> int:
        return sum(self.nouns.values())


def terms_of(tagged: Tagged, language: str) -> list[Term]:
    """A passage's nouns, verbs, adjectives, phrases and entities, each once a place."""
    terms = [term for term in tagged.terms if term.pos in CONTENT]
    terms += phrases(tagged, language)
    if tagged.entities:
        places = {(term.start, term.form) for term in terms}
        terms += [entity for entity in tagged.entities if (entity.start, entity.form) not in places]
    return terms


class Tally:
    def __init__(self) -> None:
        self.lemmas: dict[str, Lemma] = {}
        self.entities: Counter[str] = Counter()
        self.words = 0

    def add(self, tagged: Tagged, terms: list[Term], beside_shared: bool) -> None:
        self.words += len(tagged.terms)
        self.entities.update(entity.form for entity in tagged.entities)
        text, nouns = tagged.passage.text, {term.start for term in tagged.terms if term.pos in NOUNS}
        for term in terms:
            lemma = self.lemmas.get(term.lemma) or self.lemmas.setdefault(term.lemma, Lemma(term))
            lemma.count += 1
            lemma.capitals += term.start > 0 and text[term.start : term.start + 1].isupper()
            lemma.beside_shared |= beside_shared
            if term.form not in lemma.forms:
                lemma.places[term.form] = tagged.passage, term.start
            lemma.forms[term.form] = lemma.forms.get(term.form, 0) + 1
            if term.pos in NOUNS or term.pos in (PHRASE, ENTITY):
                lemma.nouns[term.form] = lemma.nouns.get(term.form, 0) + 1
                lemma.heads += term.end + 1 not in nouns
        if max(len(self.lemmas), len(self.entities)) > MAX_LEMMAS:
            self.lemmas = dict(
                sorted(self.lemmas.items(), key=lambda pair: -pair[1].count)[: MAX_LEMMAS // 2]
            )
            self.entities = Counter(dict(self.entities.most_common(MAX_LEMMAS // 2)))

    def count(self, lemma: str) -> int:
        return self.lemmas[lemma].count if lemma in self.lemmas else 0

    def cohesion(self, phrase: str) -> float:
        """Normalised pointwise mutual information of a phrase's two ends: 0 by chance, 1 if never apart."""
        words, count = phrase.split(), self.count(phrase)
        if len(words) < 2 or count >= self.words:
            return 1.0
        # The rest of `grey heron` is a word, that of `great blue heron` a phrase, and `de terre` is neither.
        rest = self.count(" ".join(words[1:])) or self.count(words[-1])
        chance = max(self.count(words[0]), count) * max(rest, count) / self.words
        return math.log(count / chance) / math.log(self.words / count)
