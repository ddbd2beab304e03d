"""The choices that a caller may make."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are the product's; the others serve the ablation."""

    landmarks: int = 4500
    """At most this many photos are kept as exemplars, which bounds memory and the stored model."""
    fitted_weights: bool = True
    """Whether α of Eq. 7 is also fitted to the keywords."""
    text_weight: float | None = None
    """η2 of Eq. 9. None chooses it by validation."""
    relation_weight: float | None = None
    """The weight of other words in Eq. 6. None chooses it by validation."""
