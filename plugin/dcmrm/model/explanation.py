"""The records in which the model accounts for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Relation:
    """How another word relates to the one asked about."""

    row: int
    strength: float
    """S_WWR of Eq. 14, within 0 and 1."""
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
