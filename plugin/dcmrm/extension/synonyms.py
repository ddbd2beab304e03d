"""Level 3: whether two terms that are close in meaning are one word to someone who searches."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, islice

from dcmrm.extension.tally import Tally, terms_of
from dcmrm.extension.terms import CONTENT, Tagged, Term
from dcmrm.profile import MeaningConstants

# The cosine of the words around each, from which the corpus agrees that two terms are one.
SAME_USAGE = 0.1
# An agent, an activity and its gear: `skier`, `skiing` and `ski`.
_DERIVING = ("er", "ers", "ing", "ist", "eur", "euse", "ess")


# Usage has settled by then, and the counts stay small.
MAX_PASSAGES = 200_000
_WINDOW = 25  # characters on either side of a term

_ALIAS = re.compile(
    r",? \(?(?:(?:is|are|est) )?(?:(?:also|sometimes|often|formerly) (?:known as|called)|aussi appelée?s?) "
    r"(?:the |l[ea] |l')?"
)


class Usage:
    def __init__(
        self, passages: Iterable[Tagged], lemmas: Collection[str], tally: Tally, language: str
    ) -> None:
        """Gathers aliases of any term, and the rest for `lemmas`."""
        self.aliases: dict[str, list[str]] = defaultdict(list)
        """The other names that the text gives each term: `the wapiti, also called the elk`."""
        self._tally = tally
        self._contexts: dict[str, Counter[str]] = defaultdict(Counter)
        self._together: Counter[frozenset[str]] = Counter()
        for tagged in islice(passages, MAX_PASSAGES):
            terms = terms_of(tagged, language)
            self._find_aliases(tagged.passage.text, terms)
            found = sorted((term for term in terms if term.lemma in lemmas), key=lambda term: term.start)
            for term in found:
                self._contexts[term.lemma].update(
                    other.lemma
                    for other in tagged.terms
                    if other.pos in CONTENT
                    and (0 < term.start - other.start <= _WINDOW or 0 < other.start - term.end <= _WINDOW)
                )
            pairs = combinations(found, 2)
            self._together.update({frozenset((a.lemma, b.lemma)) for a, b in pairs if a.end < b.start})

    def are_contrasted(self, first: str, second: str) -> bool:
        """Writers pick one of two synonyms. They name siblings and opposites side by side: `cats and dogs`."""
        rarer = min(self._tally.count(first), self._tally.count(second))
        return self._together[frozenset((first, second))] > 0.02 * rarer

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the words around each, weighted by pointwise mutual information."""
        one, other = self._weights(first), self._weights(second)
        lengths = math.hypot(*one.values()) * math.hypot(*other.values())
        return sum(weight * other.get(word, 0) for word, weight in one.items()) / lengths if lengths else 0.0

    def _find_aliases(self, text: str, terms: Sequence[Term]) -> None:
        for words in _ALIAS.finditer(text):
            before = [term for term in terms if term.end == words.start()]
            after = [term for term in terms if term.start == words.end()]
            if before and after:
                first, second = (max(own, key=lambda term: len(term.form)).lemma for own in (before, after))
                self.aliases[first].append(second)
                self.aliases[second].append(first)

    def _weights(self, lemma: str) -> dict[str, float]:
        context = self._contexts[lemma]
        scale = self._tally.words / max(context.total(), 1)
        return {
            word: math.log1p(count) * max(0, math.log(count * scale / max(self._tally.count(word), count)))
            for word, count in context.items()
        }


def rapprochement(
    term: str, target: str, cosine: float, usage: Usage, limits: MeaningConstants
) -> str | None:
    """What makes `term` a synonym of `target`: `meaning`, `usage`, or None."""
    if target in usage.aliases.get(term, ()):
        return "usage"
    if _unspaced(term) == _unspaced(target):
        return "meaning"
    if usage.are_contrasted(term, target):
        return None
    # A shared word brings two phrases close by itself, be they `male duck` and `female duck`.
    shorter, longer = sorted((set(term.split()), set(target.split())), key=len)
    if shorter & longer:
        return "meaning" if shorter < longer and cosine >= limits.same_phrase else None
    if _differ_by_form(term, target):
        return None
    if cosine >= limits.same_meaning:
        return "meaning"
    return (
        "usage" if cosine >= limits.close_meaning and usage.similarity(term, target) >= SAME_USAGE else None
    )


def _differ_by_form(first: str, second: str) -> bool:
    """Whether the spellings show a kind of the other, as `sailboat` does, or a derived word."""
    shorter, longer = sorted((first, second), key=len)
    if longer.endswith(shorter):
        return True
    endings = {next((end for end in _DERIVING if word.endswith(end)), "") for word in (first, second)}
    return first[:3] == second[:3] and len(endings) == 2


def _unspaced(term: str) -> str:
    return term.replace(" ", "").replace("-", "")
