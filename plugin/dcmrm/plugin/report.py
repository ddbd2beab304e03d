"""What a run did to the documents."""

from dataclasses import dataclass, field

from dcmrm.plugin.foreign import Address

_LISTED_FAILURES = 1_000


@dataclass
class AnnotationReport:
    """Counts of documents."""

    updated: int = 0
    unchanged: int = 0
    """They had these tags already."""
    skipped: int = 0
    """They have no vector, or no image that can be read."""
    encoded: int = 0
    examples: int = 0
    """Those that the model was learnt from."""
    failed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)
    """`index`, `id` and `reason` for the first thousand."""

    def record(self, updated: int, problems: dict[Address, str]) -> None:
        """Count one batch of writes."""
        self.updated += updated
        self.failed += len(problems)
        for address, reason in list(problems.items())[: _LISTED_FAILURES - len(self.failures)]:
            self.failures.append({"index": address.index_name, "id": address.id, "reason": reason})
