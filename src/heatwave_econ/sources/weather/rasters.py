"""Read a raster of people, cropland or other weights from GeoTIFF, NetCDF or Zarr."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from heatwave_econ.config.weather import RasterValues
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
_SHARE = re.compile(r"fraction|share|proportion|percent|%", re.IGNORECASE)
_PER_AREA = re.compile(r"densit|(/ *|per )(k?m|ha|hect|acre|sq)|(k?m|ha)\W*-[12]", re.IGNORECASE)
_PER_CELL = re.compile(
    r"(ha|hectares?|acres?|k?m\W*[2²]|people|persons?|counts?|heads?|t|tonnes?|tons?)"
    r"(( per |/)(grid ?)?(cell|pixel))?",
    re.IGNORECASE,
)
_MOST = {"shares": 1000, "counts": 1e15, "densities": 1e15}  # A share may be in percent.
_FILLS = {255, 2**15 - 1, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 999, 9999, 99999, 999999}


class WeightsFile(NamedTuple):
    path: Path
    holds: RasterValues | None = None
    is_population: bool = False
    """A population may also be a table of points, and is a count unless it says otherwise."""

    def values_are(self, name: str, units: str, description: str) -> RasterValues:
        """Tell counts from values that are per area, by the setting or else by the attributes."""
        if self.is_population:
            return "densities" if _DENSITY.search(f"{name} {units} {description}") else "counts"
        if self.holds:
            return self.holds
        if _PER_CELL.fullmatch(units.strip()):
            return "counts"
        said = description if units in ("", "1") else units
        if _SHARE.search(said):
            return "shares"
        if _PER_AREA.search(said):
            return "densities"
        raise InputError(
            f"{self.path} does not say whether it holds a total for each cell, such as hectares, "
            "or a share of each cell. Set aggregation.weights.holds to counts, shares or densities."
        )


class _Map(NamedTuple):
    grid: Grid
    read: Callable[[slice, slice], np.ndarray]
    holds: RasterValues


def is_map(path: Path) -> bool:
    return path.suffix.lower() in _TIFF or is_gridded(path)


def read_raster(
    source: WeightsFile, outlines: np.ndarray
) -> tuple[Grid, Callable[[np.ndarray, np.ndarray], np.ndarray]]:
    """Return the grid, and a function from the rows and columns that outlines touch to counts."""
    path = source.path
    west, south, east, north = shapely.bounds(shapely.get_parts(outlines)).T
    with (_tiff if path.suffix.lower() in _TIFF else _netcdf)(source) as (grid, read, holds):
        rows = _touched(grid.rows, south, north)
        turns = np.array([[-360], [0], [360]])
        columns = _touched(grid.columns, (west + turns).ravel(), (east + turns).ravel())
        if rows.sum() * columns.sum() > MAX_CELLS:
            raise InputError(f"{path} is over the limit of {MAX_CELLS:,} cells. Coarsen it.")
        if not (rows.any() and columns.any()):
            return grid, lambda row, _: np.zeros(len(row))
        values = np.block([[read(r, c) for c in runs_of(columns)] for r in runs_of(rows)])
    _refuse_fill(values, source, holds)
    values = np.fmax(values, 0)  # Negative numbers mark the sea.
    if holds != "counts":
        km2 = (
            np.prod(grid.cell_degrees) * KM_PER_DEGREE**2 * np.cos(np.radians(grid.latitude[rows]))
        )
        values = values * km2[:, None]
    row_at, column_at = np.cumsum(rows) - 1, np.cumsum(columns) - 1
    return grid, lambda row, column: values[row_at[row], column_at[column]]


def _refuse_fill(values: np.ndarray, source: WeightsFile, holds: RasterValues) -> None:
    """Refuse a largest value that is impossible, or is a usual fill and commoner than all near it.

    A mask that has no other value but zero is taken at its word.
    """
    top = float(np.nanmax(values, initial=0))
    if source.is_population and top > 1e10:
        what = "more people in a cell than on Earth"
    elif top > _MOST[holds]:
        what = f"values up to {top:g}, which are no {holds}"
    elif top in _FILLS and ((values > 0) & (values < top)).any():
        n_top, n_near = (values == top).sum(), ((values > 0.9 * top) & (values < top)).sum()
        if n_top <= max(n_near, 2):
            return
        what = f"{top:.0f} in {n_top:,} cells, which looks like a mark for a gap"
    else:
        return
    raise InputError(f"{source.path} has {what}. Mark its missing value.")


def _touched(edges: Edges, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Tell which rows or columns overlap any of the spans."""
    low, high = edges
    return np.searchsorted(np.sort(starts), high) > np.searchsorted(np.sort(ends), low, "right")


@contextmanager
def _netcdf(source: WeightsFile) -> Iterator[_Map]:
    path = source.path
    with open_container(path) as container:
        maps = {
            name.lower(): array
            for name, array in container.arrays.items()
            if len(long := [d for d, n in zip(array.dims, array.shape, strict=True) if n > 1]) == 2
            and {dim.lower() for dim in long} & set(LATITUDE)
            and {dim.lower() for dim in long} & set(LONGITUDE)
        }
        usual = PEOPLE if source.is_population else ()
        name = next(iter(maps)) if len(maps) == 1 else first_of(usual, maps)
        if name is None:
            raise InputError(
                f"{path} needs one map of weights, for one year; it has "
                f"{some(f'{n} ({some(container.arrays[n].dims)})' for n in container.data_names)}."
            )
        array = maps[name]
        y, x = container.axis(array, LATITUDE), container.axis(array, LONGITUDE)

        def read(rows: slice, columns: slice) -> np.ndarray:
            spans = {y.dims[0]: rows, x.dims[0]: columns}
            values = array.unpack(array.raw(tuple(spans.get(dim, 0) for dim in array.dims)))
            return values if array.dims.index(y.dims[0]) < array.dims.index(x.dims[0]) else values.T

        holds = source.values_are(name, array.label("units"), array.label("long_name"))
        yield _Map(checked_grid(y.values(), x.values(), path), read, holds)


@contextmanager
def _tiff(source: WeightsFile) -> Iterator[_Map]:
    import rasterio
    from rasterio.vrt import WarpedVRT

    path = source.path
    try:
        with ExitStack() as stack:
            with warnings.catch_warnings(action="ignore"):
                file = stack.enter_context(rasterio.open(path, driver="GTiff"))
            if file.transform.is_identity or file.count != 1:
                raise InputError(f"{path} must be a GeoTIFF with one band of weights.")
            holds = source.values_are(path.stem, file.units[0] or "", file.descriptions[0] or "")
            scale, offset = file.scales[0], file.offsets[0]
            if file.crs and not (file.crs.is_geographic and file.transform.is_rectilinear):
                how = rasterio.enums.Resampling["sum" if holds == "counts" else "average"]
                file = stack.enter_context(
                    WarpedVRT(file, crs=4326, resampling=how, dtype="float32")
                )
            width, _, west, _, height, north = file.transform[:6]
            latitude = north + height * (np.arange(file.height) + 0.5)
            longitude = west + width * (np.arange(file.width) + 0.5)

            def read(rows: slice, columns: slice) -> np.ndarray:
                window = (rows.start, rows.stop), (columns.start, columns.stop)
                values = file.read(1, window=window, masked=True, out_dtype="float32")
                return (values * scale + offset).filled(0)

            yield _Map(checked_grid(latitude, longitude, path), read, holds)
    except rasterio.errors.RasterioError as error:
        raise InputError(f"{path} cannot be read as GeoTIFF ({error}). Replace it.") from None
