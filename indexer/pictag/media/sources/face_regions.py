"""Where XMP says that people are in a picture: the regions of the Metadata Working Group, and Microsoft's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pictag.face import Box, Region, upright

# Sizes that were rounded, or that count a RAW file's margins, differ by less.
_SAME_SHAPE = 0.03
MAX_REGIONS = 500


@dataclass(frozen=True)
class WrittenRegion:
    """As it stands in XMP."""

    name: str
    box: Box | None = None
    size: tuple[float, float] | None = None
    """Of the picture on which it was drawn."""
    is_exported: bool = False


@dataclass(frozen=True)
class Shape:
    """A picture's upright size, and its orientation as in EXIF."""

    width: int
    height: int
    orientation: int = 1

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation > 4 else (self.width, self.height)

    def orientation_of(self, size: tuple[float, float] | None) -> int | None:
        """How to turn boxes that were drawn on a picture of this size. None if it has been cut or turned since.

        By the standards they are drawn on the picture as it is stored, but some programs use the upright one.
        """
        for own, orientation in ((self.stored_size, self.orientation), ((self.width, self.height), 1)):
            if size is None or math.isclose(size[0] * own[1], size[1] * own[0], rel_tol=_SAME_SHAPE):
                return orientation
        return None


def checked_box(numbers: Sequence[float | None], *, is_centred: bool) -> Box | None:
    """From the fractions x, y, width and height. It may reach beyond the picture, but its centre may not."""
    values = [own for own in numbers if own is not None and math.isfinite(own)]
    if len(values) != 4 or len(numbers) != 4:
        return None
    x, y, width, height = values
    left, top = (x - width / 2, y - height / 2) if is_centred else (x, y)
    is_sound = all(0 < size <= 2 and 0 <= at + size / 2 <= 1 for at, size in ((left, width), (top, height)))
    return (left, top, width, height) if is_sound else None


def upright_regions(
    in_file: Sequence[WrittenRegion], in_sidecars: Sequence[WrittenRegion], shape: Shape | None
) -> tuple[Region, ...]:
    """One for each name. A sidecar in which a program has drawn regions overrules those of the file."""
    is_overruled = any(own.box and not own.is_exported for own in in_sidecars)
    regions: dict[tuple[str, bool], Region] = {}
    for region in (
        *_turned(in_sidecars, True, shape),
        *_turned(() if is_overruled else in_file, False, shape),
    ):
        key = region.name, region.origin == "export"
        if key not in regions or (region.box and not regions[key].box):
            regions[key] = region
    return tuple(regions.values())[:MAX_REGIONS]


def _turned(written: Sequence[WrittenRegion], is_beside: bool, shape: Shape | None) -> Iterator[Region]:
    for own in written:
        orientation = shape and shape.orientation_of(own.size)
        box = upright(own.box, orientation) if own.box and orientation else None
        yield Region(own.name, box, "export" if own.is_exported else "sidecar" if is_beside else "file")
