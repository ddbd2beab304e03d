"""What a run did."""

from dataclasses import dataclass, field
from typing import Literal

from pictag.media.files import Failure

Kind = Literal["added", "updated", "moved", "unchanged", "missing", "excluded"]


@dataclass(frozen=True)
class Change:
    """What happens to one path."""

    kind: Kind
    path: str


@dataclass
class IndexReport:
    """Counts of paths: a photo with two copies counts twice."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    unchanged: int = 0
    missing: int = 0
    """All that are missing under the roots, since this run or an earlier one."""
    failed: list[Failure] = field(default_factory=list)
    extracted: dict[str, int] = field(default_factory=dict)
    """How many photos each slow extractor has read, by its name."""
    changes: list[Change] = field(default_factory=list)
    """Listed by a dry run only."""
