"""Lay boxes of whole degrees around regions, and windows on a global grid. Both may cross 180°."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import shapely

_NEAR_POLE = 89  # Cells that are drawn off-centre would reach past a pole.


class Box(NamedTuple):
    """`east` goes on past 180 where the box crosses the date line."""

    west: int
    south: int
    east: int
    north: int

    @classmethod
    def around(cls, outlines: np.ndarray) -> Self:
        """Return the narrowest box around the outlines.

        >>> Box.around(shapely.box([177.2, -180], -19, [180, -178.4], -16.1))
        Box(west=177, south=-19, east=182, north=-16)
        """
        west, width = narrowest_arc(_degrees_touched(outlines))
        _, south, _, north = shapely.total_bounds(outlines)
        south = min(max(math.floor(south), -_NEAR_POLE), _NEAR_POLE - 1)
        north = max(min(math.ceil(north), _NEAR_POLE), south + 1)
        return cls(west - 180, south, west - 180 + width, north)

    def holds(self, outlines: np.ndarray) -> bool:
        least = Box.around(outlines)
        eastwards = (np.flatnonzero(_degrees_touched(outlines)) - 180 - self.west) % 360
        is_wide_enough = bool((eastwards < self.east - self.west).all())
        return is_wide_enough and self.south <= least.south and least.north <= self.north


GLOBE = Box(-180, -_NEAR_POLE, 180, _NEAR_POLE)


@dataclass(frozen=True)
class Window:
    """A window has cells of `step` degrees, from the outer corner of the north-western one."""

    west: float
    north: float
    step: float
    width: int
    height: int

    @classmethod
    def covering(cls, transform: list[float], box: Box) -> Self:
        """Return the cells of a global grid whose centres are in `box`."""
        step, _, west, _, _, north = transform
        columns = _within(west + step / 2, step, box.west, box.east)[: round(360 / step)]
        rows = _within(step / 2 - north, step, -box.north, -box.south)
        return cls(west + columns[0] * step, north - rows[0] * step, step, len(columns), len(rows))

    @property
    def latitude(self) -> np.ndarray:
        return (self.north - self.step * (np.arange(self.height) + 0.5)).round(6)

    @property
    def longitude(self) -> np.ndarray:
        """Return the longitudes from −180 up to, but not including, 180."""
        onwards = (self.west + self.step * (np.arange(self.width) + 0.5)).round(6)
        return (onwards - 360 * (onwards >= 180)).round(6)

    def sides(self) -> list[range]:
        """Return its columns on each side of the date line."""
        crossings = (np.flatnonzero(np.diff(self.longitude) < 0) + 1).tolist()
        return list(map(range, [0, *crossings], [*crossings, self.width], strict=True))

    def part(self, rows: range, columns: range) -> Self:
        west = self.west + columns[0] * self.step
        west -= 360 * (round(west + self.step / 2, 6) >= 180)
        north = self.north - rows[0] * self.step
        return replace(self, west=west, north=north, width=len(columns), height=len(rows))

    def moved(self, north: float, east: float) -> Self:
        return replace(self, north=self.north + north, west=self.west + east)


def narrowest_arc(is_touched: np.ndarray) -> tuple[int, int]:
    """Return the start and length of the shortest arc of a circle that holds every marked place.

    >>> narrowest_arc(np.array([1, 0, 0, 0, 1, 1], bool))
    (4, 3)
    """
    touched = np.flatnonzero(is_touched)
    gaps_before = np.diff(touched, prepend=touched[-1] - len(is_touched))
    return int(touched[gaps_before.argmax()]), int(len(is_touched) + 1 - gaps_before.max())


def _degrees_touched(outlines: np.ndarray) -> np.ndarray:
    """Tell for each whole degree of longitude from −180 on whether an outline reaches into it."""
    west, _, east, _ = shapely.bounds(shapely.get_parts(outlines)).T
    degrees = np.arange(-180, 180)[:, None]
    return ((degrees + 1 > west) & (degrees < east)).any(axis=1)


def _within(first: float, step: float, low: float, high: float) -> range:
    """Tell which of the points `first + i * step` lie from `low` to `high`."""
    return range(math.ceil((low - first) / step - 0.01), math.floor((high - first) / step + 1.01))
