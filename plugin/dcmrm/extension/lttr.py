"""Corpora of matching structure: a summary and its full text, compared by their local type-token ratio."""

from collections.abc import Sequence
from dataclasses import dataclass

from dcmrm.extension.matching import Match
from dcmrm.extension.terms import CONTENT, Tagged

# The share of a summary's nouns, verbs and adjectives that its full text must have.
MIN_RECALL = 0.4


@dataclass(frozen=True)
class Completion:
    """One portion of the reference, before and after its full text is added."""

    source: str
    line: int
    summary_lttr: float
    full_lttr: float
    growth: float
    """The lemmas that the full text adds, as a share of the summary's."""
    match: Match
    """The summary's content words against the best choice of as many from the full text."""


def local_type_token_ratio(lemmas: Sequence[str]) -> float:
    """Distinct lemmas over words, in one portion of text."""
    return len(set(lemmas)) / len(lemmas) if lemmas else 0.0


def complete(summary: Tagged, full_text: Sequence[Tagged]) -> Completion:
    short = [term.lemma for term in summary.terms]
    full = [term.lemma for tagged in full_text for term in tagged.terms]
    content = {term.lemma for term in summary.terms if term.pos in CONTENT}
    return Completion(
        full_text[0].passage.source,
        full_text[0].passage.line,
        local_type_token_ratio(short),
        local_type_token_ratio(full),
        len(set(full) - set(short)) / max(len(set(short)), 1),
        Match(len(content), len(content), len(content.intersection(full))),
    )
