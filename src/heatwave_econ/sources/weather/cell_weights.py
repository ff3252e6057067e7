"""Weight a region's places by any raster, or by the people in a table of points."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.overlaps import Grid, Overlaps
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.sphere import unit_vectors
from heatwave_econ.io import cells
from heatwave_econ.io.sheets import Sheet, first_of, read_sheet
from heatwave_econ.io.store import Store
from heatwave_econ.sources.keys import Keys, says_total
from heatwave_econ.sources.weather.clipping import cells_between, clip, lines_of
from heatwave_econ.sources.weather.containers import LATITUDE, LONGITUDE
from heatwave_econ.sources.weather.rasters import PEOPLE, WeightsFile, is_map, read_raster

_FAR = 0.15  # This is in Earth radii, and about 950 km.


class _Points(NamedTuple):
    region: np.ndarray
    """This is its position in the regions."""
    latitude: np.ndarray
    longitude: np.ndarray
    weight: np.ndarray
    part: np.ndarray | None = None
    """A table gives this id, which may be that of a part of the region."""


def weigh_store(
    overlaps: Overlaps, regions: Regions, store: Store, source: WeightsFile
) -> Overlaps:
    """Weigh all the places of a store, rain's own places included."""
    weighed = weigh_cells(overlaps, regions, store.has_data(), source)
    if overlaps.rain is None or store.rain is None:
        return weighed
    rain = weigh_cells(overlaps.rain, regions, store.rain.has_data(), source)
    left = sorted({*weighed.on_area_weights, *rain.on_area_weights})
    return replace(weighed, rain=rain, on_area_weights=tuple(left))


def weigh_cells(
    overlaps: Overlaps, regions: Regions, has_data: np.ndarray, source: WeightsFile
) -> Overlaps:
    """Return `overlaps` with the file's weights. `has_data` is by `overlaps.places`.

    A weight counts in the cell that it lies in, or the region's nearest one with data. A region
    that has none keeps area weights.
    """
    path = source.path
    if not (source.is_population or is_map(path)):
        raise InputError(f"aggregation.weights: {path} is no raster. Give GeoTIFF, NetCDF or Zarr.")
    if not source.is_population and overlaps.grid is None:
        raise InputError(
            "aggregation.weights: the weather is a table by region, which has no cells for "
            f"{path} to weigh. Use area, or weather on a grid."
        )
    region = regions.ids.get_indexer(overlaps.region)
    rows = np.flatnonzero(
        has_data[np.searchsorted(overlaps.places, overlaps.place)] & (region >= 0)
    )
    is_studied = np.isin(np.arange(len(regions)), region[rows])
    groups = (
        _from_map(source, regions, is_studied, overlaps.grid)
        if is_map(path)
        else [_from_table(path, regions, is_studied)]
    )
    if overlaps.grid is not None:
        cells_in = KDTree(_in_space(region[rows], *overlaps.grid.centres(overlaps.place[rows])))

    summed, has_any = np.zeros(len(region)), False
    for group in groups:
        has_any |= bool(group.weight.any())
        if overlaps.grid is not None:
            distance, nearest = cells_in.query(_in_space(*group[:3]))
            if group.part is not None and len(distance) and np.median(distance) > _FAR:
                raise InputError(
                    f"{path} places most people far from their {regions.naming.units}. "
                    "Check the signs and the order of latitude and longitude."
                )
            own = _cell_of(overlaps, region, rows, group)
            summed += np.bincount(np.where(own < 0, rows[nearest], own), group.weight, len(summed))
        elif group.part is not None:  # Without ids, nobody can be placed in a region's parts.
            by_part = pd.Series(group.weight).groupby(group.part).sum()
            summed += by_part.reindex(overlaps.place_ids, fill_value=0).to_numpy()[overlaps.place]
    if not has_any:
        none = "places nobody" if source.is_population else "has no value above zero"
        raise InputError(
            f"{path} {none} in the {regions.naming.units} studied. Check its coordinates."
        )

    is_shared = np.isfinite(overlaps.weight)
    each, _ = pd.factorize(overlaps.region)
    is_weighed = np.bincount(each[rows], (summed * is_shared)[rows], each.max() + 1)[each] > 0
    left = np.unique(overlaps.region[rows][(is_shared & ~is_weighed)[rows]])
    weight = np.where(is_weighed & is_shared, summed, overlaps.weight)
    return replace(overlaps, weight=weight, on_area_weights=tuple(left))


def _in_space(region: np.ndarray, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Return points on a unit sphere, with a fourth axis that keeps regions apart."""
    return np.column_stack([unit_vectors(latitude, longitude), 4 * region])


def _cell_of(
    overlaps: Overlaps, region: np.ndarray, rows: np.ndarray, group: _Points
) -> np.ndarray:
    """Return the one of `rows` that each point lies in, or -1."""
    assert overlaps.grid
    place = overlaps.grid.places_at(group.latitude, group.longitude)
    size = overlaps.grid.size + 1
    keys = pd.Index(region[rows] * size + overlaps.place[rows])
    found = keys.get_indexer(group.region * size + place)
    return np.where(found < 0, -1, rows[found])


def _from_map(
    source: WeightsFile, regions: Regions, is_studied: np.ndarray, weather: Grid | None
) -> Iterator[_Points]:
    """A cell's weight is spread evenly over it, and cut by regions and the weather's cells."""
    assert regions.outlines is not None
    studied = np.flatnonzero(is_studied)
    grid, counts_at = read_raster(source, regions.outlines[studied])
    grids = [grid] if weather is None else [grid, weather]
    ys = lines_of(*(each.rows for each in grids))
    xs = lines_of(*(each.columns for each in grids), wraps=True)
    rows, columns = cells_between(ys, grid.rows), cells_between(xs, grid.columns, wraps=True)
    height, width = (high - low for low, high in (grid.rows, grid.columns))
    for pieces in clip(regions.outlines[studied], ys, xs):
        row, column = rows[pieces.row], columns[pieces.column]
        count = np.where((row >= 0) & (column >= 0), counts_at(row, column), 0)
        some = count > 0
        yield _Points(
            studied[pieces.outline[some]],
            ((ys[:-1] + ys[1:]) / 2)[pieces.row[some]],
            ((xs[:-1] + xs[1:]) / 2)[pieces.column[some]],
            (count * pieces.area)[some] / (height[row[some]] * width[column[some]]),
        )


def _from_table(path: Path, regions: Regions, is_studied: np.ndarray) -> _Points:
    wanted = (LATITUDE, LONGITUDE, PEOPLE)
    sheet = read_sheet(
        path,
        lambda names: all(first_of(options, names) for options in wanted),
        "latitude, longitude and population",
    )
    columns = [str(sheet.column(options)) for options in wanted]
    sheet, _ = cells.split_notes(sheet, columns[0], columns)
    sheet = replace(sheet, rows=sheet.rows[~says_total(sheet.rows)])
    points = cells.numbers(sheet, columns[:2]).join(cells.numbers(sheet, columns[2:], large=True))
    for column, (low, high) in zip(columns, [(-90, 90), (-180, 360), (0, 1e10)], strict=True):
        if (wrong := ~points[column].between(low, high)).any():
            raise sheet.error(sheet.rows[column][wrong], "is missing or out of range. Mend it.")
    latitude, longitude, count = points.to_numpy().T
    longitude = np.where(longitude > 180, longitude - 360, longitude)

    owner = {part: whole for whole, parts in regions.parts.items() for part in parts}
    if (part := _ids(sheet, regions)) is not None:
        region = regions.ids.get_indexer(part.map(lambda each: owner.get(each, each)))
    else:
        region = np.full(len(count), -1)
    if regions.outlines is not None and len(stray := np.flatnonzero(region < 0)):
        spots = shapely.STRtree(shapely.points(longitude[stray], latitude[stray]))
        outline, point = spots.query(regions.outlines, predicate="intersects")
        region[stray[point[::-1]]] = outline[::-1]
    kept = (region >= 0) & is_studied[region]
    ids = None if part is None else part.to_numpy(object)[kept]
    return _Points(region[kept], latitude[kept], longitude[kept], count[kept], ids)


def _ids(sheet: Sheet, regions: Regions) -> pd.Series | None:
    """Return the points' regions, if a column gives them. A tract's own `id` does not."""
    keys = Keys(regions)
    usual = [[name] for name in (REGION, regions.naming.unit) if name in sheet.rows]
    for columns in keys.scheme.id_columns(list(sheet.rows), usual):
        if columns not in usual and not keys.scheme.is_decisive(columns):
            continue
        spelt = keys.ids(sheet.rows[columns])
        ids = cells.by_spelling(spelt, lambda each: each.map(keys.scheme.absorbed_into))
        if regions.knows(ids).any() and columns != ["id"]:
            return ids
    return None
