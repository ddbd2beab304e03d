"""What is stored of a photo's faces. What people said of them stays apart from what was worked out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

FACES = "faces"
"""The extractor whose parts are the faces."""

Box = tuple[float, ...]
"""Left, top, width and height, as fractions of the upright picture."""

FaceState = Literal["confirmed", "inferred", "guessed", "suggested", "unnamed"]
"""`confirmed`: somebody said that this face is the person's. `inferred`: somebody said that the person is in the
photo, and this face was chosen. `suggested`: it may be theirs, and no search finds it by their name."""
SAID, NAMED = ("confirmed", "inferred"), ("confirmed", "inferred", "guessed")


@dataclass(frozen=True)
class Region:
    """A person whom a file or its sidecar names, with their place in the picture if that is known."""

    name: str
    box: Box | None = None
    origin: Literal["file", "sidecar", "export"] = "file"
    """One that an export wrote says only where a name is. Whether it holds is up to the keyword."""


@dataclass(frozen=True)
class FaceLabel:
    """What the owner said of one face. It is kept by its place in the picture, which outlives any face model."""

    box: Box
    time: float | None = None
    name: str | None = None
    """It holds while the photo has this name as a keyword."""
    group: int | None = None
    """The number of a person without a name."""
    is_hidden: bool = False


@dataclass(frozen=True)
class Face:
    """Who a face is taken for. All of it can be worked out again."""

    box: Box
    time: float | None
    version: str
    """Of the extraction from which it was worked out."""
    cluster: int
    state: FaceState = "unnamed"
    name: str | None = None
    group: int | None = None
    """For a face that is unnamed or only suggested."""
    is_hidden: bool = False
    distance: float | None = None
    """From the person of a guess or a suggestion. The threshold is 1."""


def face_version(options: Mapping[str, str]) -> str:
    """Of the faces that an index with these options finds. Vectors of different versions are not comparable."""
    return f"1 {options.get('version', 'dlib')}"


def overlap(box: Box, other: Box) -> float:
    """0 unless two boxes mark the same face, and then the share of their area that they have in common.

    Programs differ in how much of a head they frame, so each need only hold the other's centre.
    """
    shared = 1.0
    for (start, size), (its_start, its_size) in zip(
        (box[::2], box[1::2]), (other[::2], other[1::2]), strict=True
    ):
        if abs(start + size / 2 - its_start - its_size / 2) >= min(size, its_size) / 2:
            return 0
        shared *= min(start + size, its_start + its_size) - max(start, its_start)
    share = shared / (box[2] * box[3] + other[2] * other[3] - shared)
    return share if share > 0.1 else 0


def upright(box: Box, orientation: int) -> Box:
    """A box of the picture as it is stored, in the picture as it is shown. `orientation` is EXIF's."""
    left, top, width, height = box
    if orientation > 4:
        left, top, width, height = top, left, height, width
    left = 1 - left - width if orientation in (2, 3, 6, 7) else left
    top = 1 - top - height if orientation in (3, 4, 7, 8) else top
    return tuple(round(own, 5) for own in (left, top, width, height))


def as_stored(box: Box, orientation: int) -> Box:
    """The inverse of `upright`."""
    return upright(box, {6: 8, 8: 6}.get(orientation, orientation))
