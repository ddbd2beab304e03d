"""Corpora of matching structure: a summary and its full text, compared by their local type-token ratio."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from dcmrm.extension.reference import Match
from dcmrm.extension.terms import CONTENT, Tagged

# The share of a summary's nouns, verbs and adjectives that its full text must have. Not tuned: unrelated texts
# share almost none.
MIN_RECALL = 0.4
_LISTED = 100


@dataclass(frozen=True)
class Portion:
    """One item's summary, and the full text that completes it."""

    source: str
    line: int
    summary_lttr: float
    full_lttr: float
    growth: float
    """The distinct words that the full text adds, as a share of the summary's."""


def local_type_token_ratio(words: Sequence[str]) -> float:
    """Distinct words over words, in one portion of text."""
    return len(set(words)) / len(words) if words else 0.0


def compare(summary: str, full_text: str, source: str, line: int) -> Portion:
    short, full = (re.findall(r"\w+", text.lower()) for text in (summary, full_text))
    growth = len(set(full) - set(short)) / max(len(set(short)), 1)
    return Portion(source, line, local_type_token_ratio(short), local_type_token_ratio(full), growth)


def recall(summary: Tagged, full_text: Sequence[Tagged]) -> Match:
    """A summary's content words against the best choice of as many from its full text."""
    content = {term.lemma for term in summary.terms if term.pos in CONTENT}
    found = content.intersection(term.lemma for tagged in full_text for term in tagged.terms)
    return Match(len(content), len(content), len(found))


@dataclass
class Portions:
    """The means over any number of portions, and the first few in full."""

    count: int = 0
    summary_lttr: float = 0.0
    full_lttr: float = 0.0
    growth: float = 0.0
    first: list[Portion] = field(default_factory=list)

    def add(self, portion: Portion) -> None:
        self.count += 1
        self.summary_lttr += (portion.summary_lttr - self.summary_lttr) / self.count
        self.full_lttr += (portion.full_lttr - self.full_lttr) / self.count
        self.growth += (portion.growth - self.growth) / self.count
        if len(self.first) < _LISTED:
            self.first.append(portion)
