"""Make pieces from the store's chunks, fetching each chunk once.

Chunks do not end with years, nor with local days. So each is reduced to daily values as it
arrives, and that part is kept until every year that it touches is in a piece.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.records import Record
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.download import read_kept
from heatwave_econ.io.files import atomically
from heatwave_econ.sources.weather import pieces
from heatwave_econ.sources.weather.earthmover.layout import FIELDS, Layout, Tile

TILES_FILE = "tiles.json"
# Each statistic has a way to join values, and a value that changes nothing.
_JOINS: dict[str, tuple[np.ufunc, float]] = {
    "max": (np.maximum, -np.inf),
    "min": (np.minimum, np.inf),
    "sum": (np.add, 0),
    "mean": (np.add, 0),
}

Part = tuple[str, int, Tile]
"""A part is one field, one chunk in time and one tile."""


class Tiles(Record):
    """A folder's pieces hold these tiles. Their other cells are NaN."""

    tiles: list[Tile]


@dataclass(frozen=True)
class ChunkCache:
    """The cache holds all that is kept of one snapshot with one kind of day."""

    root: Path
    layout: Layout
    utc_offset_hours: int

    def folders(self) -> dict[Path, list[Tile]]:
        listings = {path: read_kept(Tiles, path) for path in self.root.glob(f"*/{TILES_FILE}")}
        return {path.parent: held.tiles for path, held in sorted(listings.items()) if held}

    def folder_of(self, tiles: list[Tile]) -> Path:
        return self.root / hashlib.sha256(repr(tiles).encode()).hexdigest()[:10]

    def hours_of(self, field: str, year: int) -> range:
        start, stop = (self._start(field, pd.Timestamp(y, 1, 1)) for y in (year, year + 1))
        return range(start, stop)

    def holders(self, field: str, year: int) -> dict[Tile, Path]:
        """Give the folder of each tile that is in that year's pieces already."""
        return {
            tile: folder
            for folder, tiles in self.folders().items()
            if all(p.exists() for p in pieces.pieces_in(folder, FIELDS[field], [year]).values())
            for tile in tiles
        }

    def absent_parts(self, field: str, year: int, tiles: list[Tile]) -> list[Part]:
        held = self.holders(field, year)
        parts = [(field, c, t) for c in self._chunks(field, year) for t in tiles if t not in held]
        return [part for part in parts if not self._path(part).exists()]

    def keep(self, part: Part, read: Callable[[str, int, Tile], np.ndarray]) -> None:
        """Store `[variable, day, row, column]`. The first and last day may be incomplete."""
        field, chunk, _ = part
        hourly, days = read(*part), self._days(field, chunk)
        before = self.layout.hours_of(chunk).start - self._start(field, days[0])
        starts = np.maximum(24 * np.arange(len(days)) - before, 0)
        daily = []
        for how in (VARIABLES[variable].from_hours for variable in FIELDS[field]):
            joined = _JOINS[how][0].reduceat(hourly, starts, dtype=float)
            daily.append(joined / 24 if how == "mean" else joined)
        with atomically(self._path(part)) as scratch, scratch.open("wb") as file:
            np.save(file, np.array(daily, np.float32))

    def write_year(self, field: str, year: int, tiles: list[Tile]) -> None:
        """Join parts, and tiles of other pieces, into the year's pieces."""
        layout, days = self.layout, pieces.days_of(year, year)
        window, held = layout.window_of(tiles), self.holders(field, year)
        wanted = pieces.pieces_in(self.folder_of(tiles), FIELDS[field], [year])
        for (variable, _), path in pieces.absent(wanted).items():
            values = np.full((len(days), window.height, window.width), np.nan, np.float32)
            is_far = np.ones(values.shape[1:], bool)
            for tile in tiles:
                is_far[layout.place_in(window, tile)] = False
                if tile not in held:
                    values[:, *layout.place_in(window, tile)] = self._join(
                        field, variable, year, tile
                    )
            piece = pieces.as_piece(variable, values, days, window)
            for folder in {held[tile] for tile in tiles if tile in held}:
                theirs = layout.window_of(self.folders()[folder])
                pieces.is_stored(folder / path.name)
                earlier = xr.load_dataarray(folder / path.name).to_numpy()
                for tile in (tile for tile in tiles if held.get(tile) == folder):
                    ours = layout.place_in(window, tile)
                    piece[:, *ours] = earlier[:, *layout.place_in(theirs, tile)]
            if fault := pieces.fault_in(piece, may_be_empty=is_far):
                raise InputError(
                    f"Snapshot {layout.snapshot} of the open ERA5 store has {fault}. Study other "
                    "years, set weather.snapshot to a later one, or use the dataset era5."
                )
            pieces.write_piece(piece, path)
        self._drop_used_parts(field, year, tiles)

    def _join(self, field: str, variable: str, year: int, tile: Tile) -> np.ndarray:
        join, neutral = _JOINS[VARIABLES[variable].from_hours]
        new_year, n_days = pd.Timestamp(year, 1, 1), len(self.hours_of(field, year)) // 24
        values = np.full((n_days, *map(len, self.layout.cells_of(tile))), neutral, np.float32)
        for chunk in self._chunks(field, year):
            path = self._path((field, chunk, tile))
            try:
                daily = np.load(path)[FIELDS[field].index(variable)]
            except ValueError, EOFError:
                raise InputError(f"{path} is damaged. Delete it, to fetch it again.") from None
            first = (self._days(field, chunk)[0] - new_year).days
            inside = values[max(first, 0) : first + len(daily)]
            join(inside, daily[max(-first, 0) :][: len(inside)], out=inside)
        return values

    def _drop_used_parts(self, field: str, year: int, tiles: list[Tile]) -> None:
        for chunk in self._chunks(field, year):
            held = [self.holders(field, y) for y in self._days(field, chunk).year.unique()]
            for tile in set(tiles).intersection(*held):
                self._path((field, chunk, tile)).unlink(missing_ok=True)

    def _start(self, field: str, day: pd.Timestamp) -> int:
        stamp = pieces.first_stamp(FIELDS[field][0], day, self.utc_offset_hours)
        return self.layout.position(stamp)

    def _chunks(self, field: str, year: int) -> range:
        hours, size = self.hours_of(field, year), self.layout.chunk_hours
        return range(hours[0] // size, hours[-1] // size + 1)

    def _days(self, field: str, chunk: int) -> pd.DatetimeIndex:
        """List the days that have an hour in the chunk."""
        origin, hours = self.layout.stamp(0).normalize(), self.layout.hours_of(chunk)
        first, last = ((h - self._start(field, origin)) // 24 for h in (hours[0], hours[-1]))
        return pd.date_range(origin + pd.Timedelta(days=first), periods=last - first + 1)

    def _path(self, part: Part) -> Path:
        field, chunk, (row, column) = part
        return self.root / "parts" / f"{field}_{chunk}_{row}_{column}.npy"
