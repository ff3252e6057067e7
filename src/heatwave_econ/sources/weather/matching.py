"""Match regions with the places of the weather data: a grid's cells, or a table's ids."""

import numpy as np
import shapely

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.overlaps import Grid, Overlaps
from heatwave_econ.core.regions import Regions
from heatwave_econ.sources.weather.clipping import cells_between, clip, lines_of

MIN_COVERAGE = 0.9  # The grid must cover this share of a region's area to stand for it.


def grid_overlaps(regions: Regions, latitude: np.ndarray, longitude: np.ndarray) -> Overlaps:
    """Weigh each cell by its area in the region. A region mostly off the grid gets no cells."""
    if regions.outlines is None:
        raise InputError("Matching a grid with regions needs their outlines. Give a GeoDataFrame.")
    grid = checked_grid(latitude, longitude, "The weather")
    ys, xs = lines_of(grid.rows), lines_of(grid.columns, wraps=True)
    rows, columns = cells_between(ys, grid.rows), cells_between(xs, grid.columns, wraps=True)
    n_cells = len(grid.latitude) * len(grid.longitude)
    keys, areas = [np.empty(0, int)], [np.empty(0)]
    for pieces in clip(regions.outlines, ys, xs):
        row, column = rows[pieces.row], columns[pieces.column]
        on_grid = (row >= 0) & (column >= 0)
        keys.append((pieces.outline * n_cells + row * len(grid.longitude) + column)[on_grid])
        areas.append(pieces.area[on_grid])
    pairs, index = np.unique(np.concatenate(keys), return_inverse=True)
    region, place = np.divmod(pairs, n_cells)
    area = np.bincount(index, np.concatenate(areas))

    covered = np.bincount(region, area, len(regions)) / shapely.area(regions.outlines)
    kept = covered[region] >= MIN_COVERAGE - 1e-9
    if not kept.any():
        raise InputError(
            f"The weather grid (latitude {grid.latitude.min():g} to {grid.latitude.max():g}, "
            f"longitude {grid.longitude.min():g} to {grid.longitude.max():g}) covers none of the "
            f"{regions.naming.units}. Use weather for the area that the outlines are in."
        )
    region, place, area = region[kept], place[kept], area[kept]
    row, column = np.divmod(place, len(grid.longitude))
    (south, north), (west, east) = grid.rows, grid.columns
    cover = area / ((north - south)[row] * (east - west)[column])
    weight = area * np.cos(np.radians(grid.latitude[row]))
    return Overlaps(regions.ids.to_numpy(object)[region], place, weight, cover, weight, grid)


def table_overlaps(regions: Regions) -> Overlaps:
    """Match regions with weather by region, which may give a joined region whole or in parts."""
    # A joined region's own series, where the table has one, outweighs those of its parts.
    pairs = [
        (region, place, km2)
        for region in regions.ids
        for place, km2 in sorted({region: np.inf, **regions.parts.get(region, {})}.items())
    ]
    region, ids, km2 = zip(*pairs, strict=True)
    place_ids, place = np.unique(np.array(ids, object), return_inverse=True)
    area = np.array(km2)
    whole = np.ones(len(area))
    return Overlaps(np.array(region, object), place, area, whole, area, None, tuple(place_ids))


def checked_grid(latitude: np.ndarray, longitude: np.ndarray, source: object) -> Grid:
    latitude, longitude = np.asarray(latitude, float), np.asarray(longitude, float)
    for name, axis, limit in (("latitude", latitude, 90.001), ("longitude", longitude, 360.5)):
        if not (np.abs(axis) < 1e30).all() or (len(axis) > 1 and not axis.any()):
            raise InputError(f"{source} has missing coordinates in {name}. Replace the file.")
        if (np.abs(axis) > limit).any():
            raise InputError(f"{source} is on a projected grid. Regrid it to degrees.")
        if len(np.unique(axis % 360)) < 2:
            raise InputError(f"{source} needs two or more cells each way, to tell their size.")
        if len(np.unique(axis)) < len(axis):
            raise InputError(f"{source} has a {name} twice. Keep one of each.")
    return Grid(latitude, longitude)
