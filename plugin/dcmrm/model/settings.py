"""The choices that a caller may make."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are the product's; the others serve the ablation."""

    landmarks: int = 4500
    """At most this many exemplars carry a fitted weight, which bounds memory and the stored model."""
