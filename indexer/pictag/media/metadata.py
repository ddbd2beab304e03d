"""What people and cameras wrote about a photo."""

from dataclasses import dataclass

from dcmrm.words import Keyword


@dataclass(frozen=True)
class Metadata:
    taken: str | None = None
    """ISO 8601 in the camera's local time, with the offset where it is known."""
    location: tuple[float, float] | None = None
    """Latitude and longitude in degrees."""
    camera: str | None = None
    title: str | None = None
    caption: str | None = None
    rating: int | None = None
    """1 to 5 stars, or -1 for a rejected photo."""
    keywords: tuple[Keyword, ...] = ()
    """A word comes once for each origin and each place in the hierarchy."""
    context: tuple[str, ...] = ()
    """Further text about it: what saved pages say, and the places and people named in its metadata."""
    sources: frozenset[str] = frozenset()
    """The keyword origins that were present, readable and able to carry keywords."""
