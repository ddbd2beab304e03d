"""What one source says about a photo."""

from dataclasses import dataclass, field

from pictag.media.sources.dates import Moment
from pictag.media.sources.keywords import KeywordLists


@dataclass(frozen=True)
class Facts:
    taken: tuple[Moment | None, ...] = ()
    """When the shutter was released, by each field that says so, the most trusted first."""
    created: tuple[Moment | None, ...] = ()
    """When the file was made, which for a scan is another time."""
    location: tuple[float, float] | None = None
    camera: str | None = None
    title: str | None = None
    caption: str | None = None
    rating: int | None = None
    keywords: KeywordLists = field(default_factory=KeywordLists)
    context: tuple[str, ...] = ()
    """Names of places and people, and headlines."""
    made_for: str | None = None
    """The extension of the photo that a shared sidecar belongs to."""
