"""How the accepted text uses terms that are close in meaning: the evidence of level 3's indirect step."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations, islice

from dcmrm.extension.tally import Tally, terms_of
from dcmrm.extension.terms import CONTENT, Tagged

# Usage has settled by then, and the counts stay small.
MAX_PASSAGES = 200_000
_WINDOW = 25  # characters on either side of a term

_ALIAS = re.compile(
    r"\b(?:known as|also called|sometimes called|often called|aussi appelée?s?|appelée?s? aussi)\b"
)
_MAX_ALIAS_GAP = 40


class Usage:
    def __init__(
        self, passages: Iterable[Tagged], lemmas: Collection[str], tally: Tally, language: str
    ) -> None:
        self._tally = tally
        self._contexts: dict[str, Counter[str]] = defaultdict(Counter)
        self._together: Counter[frozenset[str]] = Counter()
        self._aliases: set[frozenset[str]] = set()
        for tagged in islice(passages, MAX_PASSAGES if lemmas else 0):
            found = sorted(
                (t for t in terms_of(tagged, language) if t.lemma in lemmas), key=lambda t: t.start
            )
            for term in found:
                end = term.start + len(term.form)
                self._contexts[term.lemma].update(
                    other.lemma
                    for other in tagged.terms
                    if other.pos in CONTENT
                    and (
                        term.start - _WINDOW <= other.start < term.start or end < other.start <= end + _WINDOW
                    )
                )
            pairs = set()
            for first, second in combinations(found, 2):
                end = first.start + len(first.form)
                if end < second.start and first.lemma != second.lemma:
                    pairs.add(pair := frozenset((first.lemma, second.lemma)))
                    if second.start - end <= _MAX_ALIAS_GAP and _ALIAS.search(
                        tagged.passage.text, end, second.start
                    ):
                        self._aliases.add(pair)
            self._together.update(pairs)

    def are_aliases(self, first: str, second: str) -> bool:
        """Whether the text says so: `the moose, known as the elk`."""
        return frozenset((first, second)) in self._aliases

    def are_contrasted(self, first: str, second: str) -> bool:
        """Writers pick one of two synonyms. They name siblings and opposites side by side: `cats and dogs`."""
        rarer = min(self._tally.count(first), self._tally.count(second))
        return self._together[frozenset((first, second))] > 0.02 * rarer

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the words around each, weighted by pointwise mutual information."""
        one, other = self._weights(first), self._weights(second)
        lengths = math.hypot(*one.values()) * math.hypot(*other.values())
        return sum(weight * other.get(word, 0) for word, weight in one.items()) / lengths if lengths else 0.0

    def _weights(self, lemma: str) -> dict[str, float]:
        context = self._contexts[lemma]
        scale = self._tally.words / max(context.total(), 1)
        return {
            word: math.log1p(count) * max(0, math.log(count * scale / max(self._tally.count(word), count)))
            for word, count in context.items()
        }
