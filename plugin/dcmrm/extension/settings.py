"""The options of a corpus extension."""

from dataclasses import dataclass

from dcmrm.errors import UsageError

MIN_BLOCK_SIZE = 20
MAX_BLOCK_SIZE = 1_000_000


@dataclass(frozen=True)
class ExtensionSettings:
    level: int = 3
    language: str | None = None
    """A code such as `fr`. By default that of the reference's sentences, or else English."""
    block_size: int = 1_000
    """In words. Blocks of 100 barely tell one kind of text from another."""
    limit: float | None = None
    """The F from which a block is accepted. By default 0.5, and less for a short reference or a word list."""
    max_terms: int = 1_500
    """How many of the most frequent new terms are weighed for the lexicon. Each is encoded once."""

    def __post_init__(self) -> None:
        if self.level not in (1, 2, 3):
            raise UsageError(f"There is no level {self.level}. Use 1, 2 or 3.")
        if not MIN_BLOCK_SIZE <= self.block_size <= MAX_BLOCK_SIZE:
            raise UsageError(f"The block size must be from {MIN_BLOCK_SIZE} to {MAX_BLOCK_SIZE:,} words.")
        if self.limit is not None and not 0 <= self.limit <= 1:
            raise UsageError(f"The limit is an F-measure, so it must be from 0 to 1, not {self.limit}.")
        if not 0 <= self.max_terms <= 10_000:
            raise UsageError("The number of terms to weigh must be from 0 to 10,000.")
