"""Read a population grid from GeoTIFF, NetCDF or Zarr, around the regions alone."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from heatwave_econ.core.days import runs_of
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.overlaps import Edges, Grid
from heatwave_econ.core.sphere import KM_PER_DEGREE
from heatwave_econ.io.sheets import first_of
from heatwave_econ.sources.weather.containers import LATITUDE, LONGITUDE, open_container
from heatwave_econ.sources.weather.matching import checked_grid
from heatwave_econ.sources.weather.weather_files import is_gridded

MAX_CELLS = 100_000_000  # This counts the rows and columns that regions touch.
PEOPLE = ("population", "pop", "people", "pop10", "pop20", "population_count", "total_population")
_TIFF = (".tif", ".tiff")
_DENSITY = re.compile(r"densit|km\W*-?2|km²|square k|per km", re.IGNORECASE)


class _Map(NamedTuple):
    grid: Grid
    read: Callable[[slice, slice], np.ndarray]
    labels: str


def is_map(path: Path) -> bool:
    return path.suffix.lower() in _TIFF or is_gridded(path)


def read_people_map(
    path: Path, outlines: np.ndarray
) -> tuple[Grid, Callable[[np.ndarray, np.ndarray], np.ndarray]]:
    """Return the grid, and a function from the rows and columns that outlines touch to people."""
    west, south, east, north = shapely.bounds(shapely.get_parts(outlines)).T
    with (_tiff if path.suffix.lower() in _TIFF else _netcdf)(path) as (grid, read, labels):
        rows = _touched(grid.rows, south, north)
        turns = np.array([[-360], [0], [360]])
        columns = _touched(grid.columns, (west + turns).ravel(), (east + turns).ravel())
        if rows.sum() * columns.sum() > MAX_CELLS:
            raise InputError(f"{path} is over the limit of {MAX_CELLS:,} cells. Coarsen it.")
        if not (rows.any() and columns.any()):
            return grid, lambda row, _: np.zeros(len(row))
        people = np.block([[read(r, c) for c in runs_of(columns)] for r in runs_of(rows)])
    if np.isposinf(people).any() or np.nanmax(people, initial=0) > 1e10:
        raise InputError(f"{path} has more people in a cell than on Earth. Mark its missing value.")
    people = np.fmax(people, 0)  # Negative numbers mark the sea.
    if _DENSITY.search(labels):
        km2 = (
            np.prod(grid.cell_degrees) * KM_PER_DEGREE**2 * np.cos(np.radians(grid.latitude[rows]))
        )
        people = people * km2[:, None]
    row_at, column_at = np.cumsum(rows) - 1, np.cumsum(columns) - 1
    return grid, lambda row, column: people[row_at[row], column_at[column]]


def _touched(edges: Edges, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Tell which rows or columns overlap any of the spans."""
    low, high = edges
    return np.searchsorted(np.sort(starts), high) > np.searchsorted(np.sort(ends), low, "right")


@contextmanager
def _netcdf(path: Path) -> Iterator[_Map]:
    with open_container(path) as container:
        maps = {
            name.lower(): array
            for name, array in container.arrays.items()
            if len(long := [d for d, n in zip(array.dims, array.shape, strict=True) if n > 1]) == 2
            and {dim.lower() for dim in long} & set(LATITUDE)
            and {dim.lower() for dim in long} & set(LONGITUDE)
        }
        name = next(iter(maps)) if len(maps) == 1 else first_of(PEOPLE, maps)
        if name is None:
            raise InputError(
                f"{path} needs one map of people per cell, for one year; it has "
                f"{some(f'{n} ({some(container.arrays[n].dims)})' for n in container.data_names)}."
            )
        array = maps[name]
        y, x = container.axis(array, LATITUDE), container.axis(array, LONGITUDE)

        def read(rows: slice, columns: slice) -> np.ndarray:
            spans = {y.dims[0]: rows, x.dims[0]: columns}
            values = array.unpack(array.raw(tuple(spans.get(dim, 0) for dim in array.dims)))
            return values if array.dims.index(y.dims[0]) < array.dims.index(x.dims[0]) else values.T

        labels = " ".join([name, array.label("units"), array.label("long_name")])
        yield _Map(checked_grid(y.values(), x.values(), path), read, labels)


@contextmanager
def _tiff(path: Path) -> Iterator[_Map]:
    import rasterio
    from rasterio.vrt import WarpedVRT

    try:
        with ExitStack() as stack:
            with warnings.catch_warnings(action="ignore"):
                file = stack.enter_context(rasterio.open(path, driver="GTiff"))
            if file.transform.is_identity or file.count != 1:
                raise InputError(f"{path} must be a GeoTIFF with one band of people per cell.")
            labels = f"{path.stem} {file.units[0]} {file.descriptions[0]}"
            if file.crs and not (file.crs.is_geographic and file.transform.is_rectilinear):
                how = rasterio.enums.Resampling["average" if _DENSITY.search(labels) else "sum"]
                file = stack.enter_context(
                    WarpedVRT(file, crs=4326, resampling=how, dtype="float32")
                )
            width, _, west, _, height, north = file.transform[:6]
            latitude = north + height * (np.arange(file.height) + 0.5)
            longitude = west + width * (np.arange(file.width) + 0.5)

            def read(rows: slice, columns: slice) -> np.ndarray:
                window = (rows.start, rows.stop), (columns.start, columns.stop)
                people = file.read(1, window=window, masked=True, out_dtype="float32")
                return people.filled(0) * file.scales[0]

            yield _Map(checked_grid(latitude, longitude, path), read, labels)
    except rasterio.errors.RasterioError as error:
        raise InputError(f"{path} cannot be read as GeoTIFF ({error}). Replace it.") from None
