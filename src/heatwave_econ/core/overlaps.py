"""Overlaps say which places of the weather data belong to which region, and with what weight.

A place is a cell of a grid, numbered row by row, or one id of a table by region and day.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Edges = tuple[np.ndarray, np.ndarray]
"""These are the low and the high edge of each row or column, in degrees."""

_HOLE = 1.5  # A step this many times the usual one is a hole in an axis.


@dataclass(frozen=True, eq=False)
class Grid:
    """This holds the centres of cells, in the files' own order and range of longitude."""

    latitude: np.ndarray
    longitude: np.ndarray

    @cached_property
    def rows(self) -> Edges:
        return _edges(self.latitude)

    @cached_property
    def columns(self) -> Edges:
        """Return the edges in one unbroken stretch of at most 360°, which may pass ±180°."""
        around = np.sort(self.longitude % 360)
        start = around[np.argmax(np.diff(around, prepend=around[-1] - 360))]
        turned = self.longitude + 360 * np.ceil((start - self.longitude) / 360 - 1e-9)
        return _edges(turned - 360 * (start >= 180))

    @property
    def cell_degrees(self) -> tuple[float, float]:
        height, width = (float(np.median(high - low)) for low, high in (self.rows, self.columns))
        return height, width

    @property
    def size(self) -> int:
        return len(self.latitude) * len(self.longitude)

    def matches(self, other: Grid) -> bool:
        """Tell whether both have the same cells in the same order, but for rounding."""
        pairs = (self.latitude, other.latitude), (self.longitude, other.longitude)
        return all(len(a) == len(b) and np.abs(a - b).max() <= 1e-4 for a, b in pairs)

    def places_at(self, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
        """Return the cell that holds each point, or -1."""
        row, column = cells_at(latitude, self.rows), cells_at(longitude, self.columns, wraps=True)
        return np.where((row < 0) | (column < 0), -1, row * len(self.longitude) + column)

    def centres(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the latitudes, and the longitudes within ±180°."""
        row, column = np.divmod(places, len(self.longitude))
        longitude = self.longitude[column]
        return self.latitude[row], longitude - 360 * np.floor((longitude + 180) / 360)

    def describe(self, place: int) -> str:
        row, column = divmod(place, len(self.longitude))
        return f"latitude {self.latitude[row]:g}, longitude {self.longitude[column]:g}"


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Each array has one value for each pair of a region and a place in it, sorted by both."""

    region: np.ndarray
    place: np.ndarray
    area: np.ndarray
    """This is the pair's size, in a unit that only its own region's other pairs need share."""
    cover: np.ndarray
    """This share of the place lies in the region."""
    weight: np.ndarray
    """This is area or people. An infinite one stands alone for its region, if it has data."""
    grid: Grid | None = None
    place_ids: tuple[str, ...] = ()
    """For a table, this gives the id that each place's number stands for."""
    on_area_weights: tuple[str, ...] = ()
    """A population file places nobody in these regions."""
    rain: Overlaps | None = None
    """These are the overlaps of rain, if it comes on other places than the temperatures."""

    @cached_property
    def places(self) -> np.ndarray:
        """Return the places in ascending order, as the store holds them."""
        return np.unique(self.place)

    @property
    def cell_degrees(self) -> tuple[float, float] | None:
        return None if self.grid is None else self.grid.cell_degrees

    def describe(self, place: int, unit: str) -> str:
        """Name a place in a message. `unit` is what a region is called."""
        return self.grid.describe(place) if self.grid else f"{unit} {self.place_ids[place]}"


def cells_at(degrees: np.ndarray, edges: Edges, *, wraps: bool = False) -> np.ndarray:
    """Return the row or column at each of `degrees`, or -1. Longitudes wrap."""
    low, high = edges
    if wraps:
        degrees = (degrees - low.min()) % 360 + low.min()
    wide = np.flatnonzero(high > low)
    order = wide[np.argsort(low[wide])]
    cell = order[np.searchsorted(low[order], degrees, side="right") - 1]
    return np.where((low[cell] <= degrees) & (degrees < high[cell]), cell, -1)


def _edges(centres: np.ndarray) -> Edges:
    """Put edges halfway to each neighbour, but not across a hole. A repeat gets no width.

    >>> [edge.tolist() for edge in _edges(np.array([9.0, 2, 1, 0]))]
    [[8.5, 1.5, 0.5, -0.5], [9.5, 2.5, 1.5, 0.5]]
    """
    _, first = np.unique(centres.round(6), return_index=True)
    ascending = centres[first]
    steps = np.diff(ascending)
    middles = (ascending[:-1] + ascending[1:]) / 2
    usual = np.quantile(steps, 0.5, method="lower")
    widens_smoothly = np.all(np.abs(np.diff(np.log(steps))) < np.log(_HOLE))
    is_hole = (steps > _HOLE * usual) & ~widens_smoothly
    half = np.where(is_hole, usual, steps) / 2
    low, high = centres.copy(), centres.copy()
    low[first] = np.r_[ascending[0] - half[0], np.where(is_hole, ascending[1:] - half, middles)]
    high[first] = np.r_[np.where(is_hole, ascending[:-1] + half, middles), ascending[-1] + half[-1]]
    return low, high
