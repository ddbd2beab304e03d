"""The records in which the model accounts for itself."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Relation:
    """How another word relates to the one asked about."""

    row: int
    strength: float
    """S_WWR of Eq. 14, lowered where the pair met seldom or the source is a weak one."""
    source: str
    """Whose counts follow: `said`, `seen` or `corpus`."""
    total: int
    own_count: int
    count: int
    pair_count: int
    ngd: float
    scs: float
    ccs: float | None
    """None where too few photos carry both words."""


@dataclass(frozen=True)
class Accuracy:
    """How a taught word did on photos whose keywords were held out."""

    examples: int
    average_precision: float


@dataclass(frozen=True)
class Step:
    """One source of evidence."""

    source: str
    probability: float
    """With this source and all before it."""
    added: float


@dataclass(frozen=True)
class Neighbour:
    """A photo that carries the word, or on which it was rejected."""

    id: str
    rejected: bool
    similarity: float
    """S_IIR of Eq. 7."""
    share: float
    """Its part of the sum in Eq. 7 under fixed α. Zero for a rejection."""
    fitted: float
    """Its term of that sum under fitted α."""


@dataclass(frozen=True)
class Term:
    """A word of the photo's text."""

    row: int
    weight: float
    """β of Eq. 8."""
    correlation: float
    added: float


@dataclass(frozen=True)
class Support:
    """What a related word passed on through Eq. 6."""

    relation: Relation
    probability: float
    added: float


Verdict = Literal["keyword", "given", "rejected", "unknown", "below threshold", "redundant", "outranked"]


@dataclass(frozen=True)
class Explanation:
    """Why a photo did or did not get a word."""

    row: int
    tagged: bool
    verdict: Verdict
    """`unknown` is a word with neither a vector nor an exemplar."""
    because_of: int | None
    """The word that took its place, or the kind of it that raised it."""
    probability: float
    threshold: float
    steps: tuple[Step, ...]
    exemplars: tuple[Neighbour, ...]
    text: tuple[Term, ...]
    related: tuple[Support, ...]
