"""Keep downloaded grids on disk for good, as one NetCDF file, a piece, a variable and year.

A piece such as tmax_1980.nc holds daily values by time, latitude and longitude, at ERA5's true
points: temperatures in kelvin, rain in millimetres.
"""

import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import Receipt, WeatherOrigin
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.units import ZERO_DEGC
from heatwave_econ.core.variables import RAIN, VARIABLES
from heatwave_econ.io.files import FORMAT_VERSION, atomically, require_version
from heatwave_econ.sources.weather.lattice import Window
from heatwave_econ.sources.weather.matching import grid_overlaps

MAX_CELLS = 2_000_000  # A piece of this size takes 2.9 GB.
_ROUNDING_MM = 1.0  # ERA5's packing leaves some sums of rain a little below zero.
_writing = threading.Lock()  # HDF5 is not thread-safe.

Pieces = dict[tuple[str, int], Path]
"""The keys are a variable and a year."""


def pieces_in(folder: Path, variables: Iterable[str], years: Iterable[int]) -> Pieces:
    return {(v, year): folder / f"{v}_{year}.nc" for year in years for v in variables}


def absent(pieces: Pieces) -> Pieces:
    return {key: path for key, path in pieces.items() if not is_stored(path)}


def receipt_of(pieces: Pieces, origin: WeatherOrigin) -> Receipt:
    files: dict[str, list[str]] = {}
    for (variable, _), path in pieces.items():
        files.setdefault(variable, []).append(str(path))
    return Receipt(files=files, raw_files=list(map(str, pieces.values())), origin=origin)


def wholly_fetched(regions: Regions, path: Path) -> Regions:
    """Drop the neighbours of the regions studied that reach into cells which were not fetched."""
    with xr.open_dataarray(path) as piece:
        is_empty = piece[0].isnull().to_numpy().ravel()
        overlaps = grid_overlaps(regions, piece.latitude.to_numpy(), piece.longitude.to_numpy())
    return regions.take(~regions.ids.isin(overlaps.region[is_empty[overlaps.place]]))


def days_of(first_year: int, last_year: int) -> pd.DatetimeIndex:
    return pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31")


def first_stamp(variable: str, day: pd.Timestamp, utc_offset_hours: int) -> pd.Timestamp:
    """Return the first of a day's 24 hourly stamps. Rain is stamped with the end of its hour."""
    return day + pd.Timedelta(hours=(VARIABLES[variable].from_hours == "sum") - utc_offset_hours)


def require_size(window: Window) -> None:
    if (cells := window.width * window.height) > MAX_CELLS:
        raise InputError(
            f"weather: the box around the regions has {cells:,} cells of {window.step:g}°, over "
            f"the limit of {MAX_CELLS:,}. Use collection era5, or list fewer panel.parents."
        )


def is_stored(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with xr.open_dataset(path, engine="netcdf4", decode_times=False) as piece:
            require_version(piece.attrs.get("format_version"), path)
    except OSError:
        raise InputError(f"{path} is damaged. Delete it, and it will be fetched again.") from None
    return True


def as_piece(
    variable: str, values: np.ndarray, days: pd.DatetimeIndex, window: Window
) -> xr.DataArray:
    """Label `[day, row, column]` in ERA5's own units, converting metres of rain in place."""
    if variable == RAIN.name:
        values *= 1000
        values[(values < 0) & (values > -_ROUNDING_MM)] = 0
    coords = {"time": days, "latitude": window.latitude, "longitude": window.longitude}
    unit = "mm" if variable == RAIN.name else "K"
    return xr.DataArray(values, coords, tuple(coords), variable, {"units": unit})


def fault_in(piece: xr.DataArray, may_be_empty: np.ndarray) -> str | None:
    """Describe the first value that is missing outside `may_be_empty`, or that is impossible."""
    low, high = np.add(VARIABLES[str(piece.name)].plausible, ZERO_DEGC * (piece.units == "K"))
    for day, values in zip(piece.indexes["time"], piece.to_numpy(), strict=True):
        is_wrong = (np.isnan(values) & ~may_be_empty) | (values < low) | (values > high)
        if is_wrong.any():
            row, column = np.argwhere(is_wrong)[0]
            value = values[row, column]
            return (
                f"{'a masked cell' if np.isnan(value) else f'{value:g} {piece.units}'} for "
                f"{piece.name} on {day:%Y-%m-%d} at latitude {piece.latitude.item(row):g}, "
                f"longitude {piece.longitude.item(column):g}"
            )
    return None


def write_piece(piece: xr.DataArray, path: Path) -> None:
    dataset = piece.to_dataset().assign_attrs(format_version=FORMAT_VERSION)
    with _writing, atomically(path) as scratch:
        dataset.to_netcdf(scratch, engine="netcdf4")
