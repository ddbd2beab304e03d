"""The squares of a web-mercator map, which `area=` names as `zoom/x/y`."""

import math
import re
from typing import NamedTuple

FINEST = 26
"""The zoom at which locations are indexed. Its 52 bits are exact in the doubles that the engines aggregate."""

_NAME = re.compile(r"([0-9]{1,2})/([0-9]{1,8})/([0-9]{1,8})")
# Where the square map ends. What lies nearer to a pole belongs to the first or the last row.
_MAX_LATITUDE = 85.0511287798


class Box(NamedTuple):
    """In degrees."""

    west: float
    south: float
    east: float
    north: float


class Tile(NamedTuple):
    """At a zoom the world is 2**zoom tiles wide and high, counted from the north-west."""

    zoom: int
    x: int
    y: int

    @classmethod
    def at(cls, latitude: float, longitude: float, zoom: int = FINEST) -> "Tile":
        radians = math.radians(min(max(latitude, -_MAX_LATITUDE), _MAX_LATITUDE))
        shares = (longitude + 180) / 360, (1 - math.asinh(math.tan(radians)) / math.pi) / 2
        return cls(zoom, *(min(max(int(share * 2**zoom), 0), 2**zoom - 1) for share in shares))

    @classmethod
    def named(cls, name: str) -> "Tile | None":
        """The inverse of `name`."""
        if not (match := _NAME.fullmatch(name)):
            return None
        tile = cls(*map(int, match.groups()))
        return tile if tile.zoom <= FINEST and max(tile.x, tile.y) < 2**tile.zoom else None

    @classmethod
    def around(cls, code: int, zoom: int = FINEST) -> "Tile":
        """The tile whose `codes` hold this one."""
        bits = f"{code:0{2 * FINEST}b}"[: 2 * zoom]
        return cls(zoom, int("0" + bits[1::2], 2), int("0" + bits[::2], 2))

    @property
    def name(self) -> str:
        return f"{self.zoom}/{self.x}/{self.y}"

    @property
    def codes(self) -> range:
        """The Morton codes of the finest tiles in it. Being whole numbers, they put no point on an edge."""
        size = 4 ** (FINEST - self.zoom)
        first = (2 * int(f"{self.y:b}", 4) + int(f"{self.x:b}", 4)) * size
        return range(first, first + size)

    @property
    def centre(self) -> tuple[float, float]:
        """Latitude and longitude."""
        return self._point(0.5)

    @property
    def box(self) -> Box:
        (north, west), (south, east) = self._point(0), self._point(1)
        return Box(west, -90 if self.y == 2**self.zoom - 1 else south, east, north if self.y else 90)

    def _point(self, step: float) -> tuple[float, float]:
        across, down = (self.x + step) / 2**self.zoom, (self.y + step) / 2**self.zoom
        return math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * down)))), 360 * across - 180
