"""Turn features on a grid into a table by region and period."""

import warnings
from collections.abc import Hashable, Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from heatwave_econ.config.load import with_defaults
from heatwave_econ.config.locations import without_secrets
from heatwave_econ.config.weather import Aggregation
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.histograms import Histogram, packed
from heatwave_econ.core.levels import TableNotes
from heatwave_econ.core.missing_marks import suspected_mark
from heatwave_econ.core.overlaps import Grid
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.time import Time
from heatwave_econ.measures.aggregate import share_matrix, weighted_mean
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.sources.weather.cell_weights import weigh_cells
from heatwave_econ.sources.weather.matching import checked_grid, grid_overlaps
from heatwave_econ.sources.weather.rasters import WeightsFile


def aggregate(
    heat: xr.Dataset,
    regions: pd.DataFrame | Regions,
    *,
    weights: str | Path | Mapping[str, Any] = "area",
) -> pd.DataFrame:
    """Average features on a grid over regions, weighing each cell by its area or by a raster.

    Cells that never have data, as at sea, get no weight. A period that is missing in any other
    cell of a region is missing for the region. A power of an index is taken after the average.

    Parameters
    ----------
    heat
        This holds variables by `year`, `latitude` and `longitude` (or `lat` and `lon`), as
        `heatwaves` and `indices` give them. Join several with `xarray.merge`; your own variables
        may be among them. Where that joins two grids, each variable is averaged over its own cells.
        All may also be by `month`, or all by `quarter`.
    regions
        Give a GeoDataFrame of outlines; or points, which take the cell that they lie in, as a
        GeoDataFrame or as `latitude` and `longitude` columns. The id column is `fips` or `region`.
    weights
        Give the path of a raster, such as cropland or people, to weigh the cells within each
        outline. If its attributes do not say what it holds, give `{"path": ..., "holds": ...}`,
        with `"counts"`, `"shares"` or `"densities"`. A region in which it has no weight keeps area
        weights, and a warning names it.

    Returns
    -------
    The table has the id, `year`, any `month` or `quarter`, and the features in levels, as
    `build_panel` takes them, with a row for every region and period. A region with no weather has
    NaN, and a warning names it. Its `attrs` carry any histograms of days.

    Examples
    --------
    >>> days = (("year", "lat", "lon"), [[[1, 2], [3, 4]]])
    >>> heat = xr.Dataset({"days": days}, {"year": [2001], "lat": [10, 11], "lon": [70, 71]})
    >>> aggregate(heat, pd.DataFrame({"region": ["a"], "latitude": [10.9], "longitude": [70.2]}))
      region  year  days
    0      a  2001   3.0
    """
    heat = heat.to_dataset() if isinstance(heat, xr.DataArray) and heat.name else heat
    if not isinstance(heat, xr.Dataset) or YEAR not in heat.indexes:
        raise InputError("heat must be an xarray Dataset with a `year` dimension.")
    rows, columns = _axis(heat, "latitude", "lat"), _axis(heat, "longitude", "lon")
    grid = checked_grid(rows.to_numpy(), columns.to_numpy(), "heat")
    # Each `heat[name]` goes through all the variables, which is slow if there are thousands.
    held = dict(heat.data_vars.variables)
    yearly = {name: data for name, data in held.items() if YEAR in data.dims}
    time = _time_of(yearly, heat)
    when, cells = time.columns, (*rows.dims, *columns.dims)
    dims, periods = (*when, *cells), [heat.indexes[dim] for dim in when]
    if len(set(dims)) < len(dims):
        raise InputError("heat is at stations, not on a grid. Use heat.to_dataframe() instead.")
    names = list(yearly)
    if odd := [name for name in names if set(held[name].dims) != set(dims)]:
        found = some(heat[odd[0]].dims)
        raise InputError(f"heat: {odd[0]} is by {found}. Select, so that it is by {some(dims)}.")
    if not names:
        raise InputError("heat has no variable by year.")

    for name in names:
        _check_values(held, name)

    known = as_regions(regions)
    raster = _raster(weights, known)
    means = np.full((len(names), len(known), prod(map(len, periods))), np.nan)
    lacking: set[str] = set()
    histograms: dict[str, Histogram] = {}
    filled = {name: _has_values(held[name], cells) for name in names}
    for own_names, kept_rows, kept_columns in _by_own_grid(filled, grid):
        own = checked_grid(grid.latitude[kept_rows], grid.longitude[kept_columns], "heat")
        part = heat
        if own.size < grid.size:
            part = heat.isel({cells[0]: kept_rows, cells[1]: kept_columns})
        has_data = np.ones(own.size, bool)
        for name in own_names:
            if (at_times := filled[name][np.ix_(kept_rows, kept_columns)].ravel()).any():
                has_data &= at_times
        ids, shares = share_matrix(_shares(known, own, has_data, raster), own.size)
        lacking.update(known.ids.difference(ids))
        by_region, at = shares.tocsr(), known.ids.get_indexer(ids)
        for name in own_names:
            base, power = held[name].attrs.get("power_of", name), held[name].attrs.get("power", 1)
            maps = part.variables[base].transpose(*dims).to_numpy().reshape(-1, own.size)
            means[names.index(name), at] = weighted_mean(maps, by_region).T ** power
        own_groups = {held[name].attrs.get("feature_group") for name in own_names}
        for name, days in part.variables.items():
            if (group := days.attrs.get("histogram_of")) and group in own_groups:
                histograms[group] = _histogram(part[name], cells, ids, by_region)
    if lacking:
        absent = some(sorted(lacking))
        warnings.warn(f"heat has no weather for {absent}; their rows are NaN.", stacklevel=2)
    id_column = known.naming.id_column
    keys = pd.MultiIndex.from_product([known.ids, *periods], names=[id_column, *when])
    body = pd.DataFrame(means.reshape(len(names), -1).T, columns=names, copy=False)
    groups: dict[str, list[str]] = {}
    for name in names:
        if group := held[name].attrs.get("feature_group"):
            groups.setdefault(group, []).append(str(name))
    notes = TableNotes(groups=groups, histograms=packed(histograms), time=time)
    return notes.attach(pd.concat([keys.to_frame(index=False), body], axis=1))


def _check_values(held: Mapping[Hashable, xr.Variable], name: Hashable) -> None:
    """Refuse what an average would hide: a mark for a gap, or an edit that it would undo."""
    data = held[name]
    if "feature_group" not in data.attrs:
        accepted = np.ravel(data.attrs.get("not_missing", []))
        if (mark := suspected_mark(data.to_numpy(), accepted)) is not None:
            raise InputError(
                f"heat: {name} holds {mark:.12g}, which looks like a mark for a gap. If it is one, "
                f"make it NaN. If it is true, set its attrs['not_missing'] to [{mark:.12g}]."
            )
    if (base := data.attrs.get("power_of")) is None:
        return
    if base not in held:
        raise InputError(f"heat: {name} is a power of the average of {base}. Keep {base} too.")
    given, power = data.to_numpy(), data.attrs.get("power", 1)
    expected = held[base].transpose(*data.dims).to_numpy().astype(float) ** power
    if not np.allclose(given, expected, rtol=1e-3, equal_nan=True):
        raise InputError(
            f"heat: {name} is no longer a power of {base}, from whose average it is made. Change "
            "them after aggregating."
        )


def _time_of(yearly: Mapping[Hashable, xr.Variable], heat: xr.Dataset) -> Time:
    """Tell what a period is by the dimensions that the variables have beside `year`."""
    dims = {dim for data in yearly.values() for dim in data.dims}
    time = next((time for time in (Time.MONTH, Time.QUARTER) if time in dims), Time.YEAR)
    if time is Time.YEAR:
        return time
    for name, data in yearly.items():
        if time not in data.dims:
            raise InputError(f"heat: {name} is not by {time}, as others are. Aggregate it apart.")
    numbers = heat.indexes.get(time.value)
    if numbers is None or not numbers.isin(range(1, time.per_year + 1)).all():
        raise InputError(
            f"heat: the coordinate `{time}` must run from 1 to {time.per_year}. Set it."
        )
    return time


def _histogram(
    days: xr.DataArray, cells: tuple[Hashable, ...], ids: pd.Index, shares: sparse.csr_array
) -> Histogram:
    axes = [dim for dim in days.dims if dim not in cells]
    if len(axes) != 1 or days.sizes[axes[0]] < 2:
        raise InputError(f"heat: {days.name} is no longer a histogram for each cell. Drop it.")
    starts = days[axes[0]].to_numpy()
    maps = days.variable.transpose(*axes, *cells).to_numpy().reshape(len(starts), -1)
    edges = np.append(starts, 2 * starts[-1] - starts[-2])
    return Histogram(edges, ids, weighted_mean(maps, shares).T)


def _has_values(data: xr.Variable, cells: tuple[Hashable, ...]) -> np.ndarray:
    maps = data.transpose(..., *cells).to_numpy()
    return np.asarray(~np.isnan(maps).all(axis=tuple(range(maps.ndim - 2))))


def _by_own_grid(
    filled: Mapping[Hashable, np.ndarray], grid: Grid
) -> Iterator[tuple[list[Hashable], np.ndarray, np.ndarray]]:
    """Yield the variables that share a grid, with masks of its rows and columns.

    `filled` marks the cells in which each has values. Merging two grids interleaves their
    coordinates, so a variable's own lie further apart than the merged ones, as a mask's do not.
    """
    anywhere = np.logical_or.reduce(list(filled.values()))

    def own_lines(has_values: np.ndarray, centres: np.ndarray, across: int) -> np.ndarray:
        own, merged = has_values.any(axis=across), anywhere.any(axis=across)
        if own.sum() < 2:
            return np.ones(len(centres), bool)
        step, merged_step = (np.diff(np.sort(centres[kept])).min() for kept in (own, merged))
        return np.asarray(own) if step > 1.01 * merged_step else np.ones(len(centres), bool)

    groups: dict[bytes, tuple[list[Hashable], np.ndarray, np.ndarray]] = {}
    for name, has_values in filled.items():
        rows = own_lines(has_values, grid.latitude, 1)
        columns = own_lines(has_values, grid.longitude, 0)
        groups.setdefault(rows.tobytes() + columns.tobytes(), ([], rows, columns))[0].append(name)
    yield from groups.values()


def _axis(heat: xr.Dataset, name: str, short: str) -> xr.DataArray:
    for label, coordinate in heat.coords.items():
        spellings = {str(label).lower(), coordinate.attrs.get("standard_name")}
        if spellings & {name, short} and coordinate.ndim == 1:
            return coordinate
    raise InputError(
        f"heat has no axis of {name}; it has {some(heat.coords)}. Rename it, or regrid to degrees. "
        "If it is by region already, use heat.to_dataframe().reset_index() instead."
    )


def _raster(weights: str | Path | Mapping[str, Any], regions: Regions) -> WeightsFile | None:
    if weights == "population":
        raise InputError("weights: give the path of a raster of people, in place of 'population'.")
    given = dict(weights) if isinstance(weights, Mapping) else str(weights)
    if isinstance(given, dict) and "path" in given:
        given["path"] = str(given["path"])
    if not (raster := with_defaults(Aggregation, {"weights": given}).raster):
        return None
    if raster.name:
        raise InputError("weights: name is the paper's word for a raster. Drop it here.")
    if regions.outlines is None:
        raise InputError("weights: a point has one cell, so nothing is weighed. Give outlines.")
    if not (path := Path(raster.path).expanduser()).exists():
        raise InputError(f"weights: there is no file {without_secrets(raster.path)} on disk.")
    return WeightsFile(path, raster.holds)


def _shares(
    regions: Regions, grid: Grid, has_data: np.ndarray, raster: WeightsFile | None
) -> pd.DataFrame:
    if regions.outlines is not None:
        overlaps = grid_overlaps(regions, grid.latitude, grid.longitude)
        if raster:
            overlaps = weigh_cells(overlaps, regions, has_data[overlaps.places], raster)
            if left := some(overlaps.on_area_weights):
                message = f"{raster.path} has no weight in {left}; they keep area weights."
                warnings.warn(message, stacklevel=3)
        return region_shares(overlaps, np.arange(grid.size), has_data)
    if regions.latitude is None or regions.longitude is None:
        raise InputError("regions needs outlines, or the columns `latitude` and `longitude`.")
    places = grid.places_at(regions.latitude, regions.longitude)
    is_found = (places >= 0) & has_data[places]
    if not is_found.any():
        raise InputError("No point of regions lies in a cell of heat that has data. Check both.")
    return pd.DataFrame({REGION: regions.ids, "column": places, "share": 1.0})[is_found]
