"""The store cuts ERA5 into chunks of about a year of hours over a tile of some cells."""

import datetime

import numpy as np
import pandas as pd
import shapely

from heatwave_econ.core.records import Record
from heatwave_econ.sources.weather.lattice import Window, narrowest_arc

FIELDS = {"t2m": ("tmax", "tmin"), "d2m": ("dew_point",), "tp": ("rain",)}
"""Each of the store's hourly arrays gives these daily variables."""

Tile = tuple[int, int]
"""A tile is a chunk's row and column, counted from the north and from Greenwich."""


class Layout(Record):
    """In a snapshot, latitudes fall from 90 and longitudes rise from 0, by `step` degrees."""

    snapshot: str
    first_hour: datetime.datetime
    hours: int
    step: float
    chunk_hours: int
    chunk_rows: int
    chunk_columns: int

    @property
    def rows(self) -> int:
        return round(180 / self.step) + 1

    @property
    def columns(self) -> int:
        return round(360 / self.step)

    def position(self, stamp: pd.Timestamp) -> int:
        return (stamp - self.first_hour) // pd.Timedelta(hours=1)

    def stamp(self, position: int) -> pd.Timestamp:
        return pd.Timestamp(self.first_hour) + pd.Timedelta(hours=position)

    def hours_of(self, chunk: int) -> range:
        return range(self.hours)[chunk * self.chunk_hours :][: self.chunk_hours]

    def cells_of(self, tile: Tile) -> tuple[range, range]:
        return (
            range(self.rows)[tile[0] * self.chunk_rows :][: self.chunk_rows],
            range(self.columns)[tile[1] * self.chunk_columns :][: self.chunk_columns],
        )

    def tiles_touching(self, outlines: np.ndarray) -> list[Tile]:
        _, lowest, _, highest = (90 - shapely.total_bounds(outlines)) / self.step
        starts = np.arange(0, self.rows, self.chunk_rows)
        starts = starts[(starts < lowest + 1) & (starts + self.chunk_rows > highest)]
        corners = np.meshgrid(starts, range(0, self.columns, self.chunk_columns), indexing="ij")
        rows, columns = map(np.ravel, corners)
        north, west = 90 - (rows - 0.5) * self.step, (columns - 0.5) * self.step
        south = north - self.chunk_rows * self.step
        east = west + np.minimum(self.chunk_columns, self.columns - columns) * self.step
        tree = shapely.STRtree(shapely.get_parts(outlines))
        touched = [
            tree.query(shapely.box(west - turn, south, east - turn, north), "intersects")[0]
            for turn in (0, 360)
        ]
        return [
            (int(rows[i] // self.chunk_rows), int(columns[i] // self.chunk_columns))
            for i in np.union1d(*touched)
        ]

    def window_of(self, tiles: list[Tile]) -> Window:
        """Find the narrowest window that holds the tiles whole."""
        rows, columns = np.zeros(self.rows, bool), np.zeros(self.columns, bool)
        for in_rows, in_columns in map(self.cells_of, tiles):
            rows[in_rows] = columns[in_columns] = True
        top, bottom = np.flatnonzero(rows)[[0, -1]].tolist()
        start, width = narrowest_arc(columns)
        west = (start * self.step + 180) % 360 - 180 - self.step / 2
        return Window(west, 90 - (top - 0.5) * self.step, self.step, width, bottom - top + 1)

    def place_in(self, window: Window, tile: Tile) -> tuple[slice, slice]:
        rows, columns = self.cells_of(tile)
        row = rows[0] - round((90 - window.north) / self.step + 0.5)
        column = (columns[0] - round(window.west / self.step + 0.5)) % self.columns
        return slice(row, row + len(rows)), slice(column, column + len(columns))
