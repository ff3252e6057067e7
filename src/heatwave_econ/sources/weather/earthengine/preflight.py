"""A few small requests prove the bands, grid and weights before the long download."""

import math
from dataclasses import asdict, replace
from typing import NamedTuple

import ee
import numpy as np
import pandas as pd
import shapely

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import Survey
from heatwave_econ.core.regions import Regions
from heatwave_econ.sources.weather.earthengine.service import CHECK_DAY, Service
from heatwave_econ.sources.weather.lattice import Box, Window
from heatwave_econ.sources.weather.matching import grid_overlaps
from heatwave_econ.sources.weather.pieces import require_size

MAX_MEAN_GAP_KELVIN = 0.25
_CLEAR_MARGIN = 2  # The best alignment must be this many times better than any other.
_ROCKIES = Box(-112, 35, -100, 43)  # Neighbouring cells differ by degrees there.
_REGIONS_CHECKED = 5
_METRES_A_DEGREE = 111_320
_SERVER_SCALE_METRES = 500  # Without it, geemap would work at ten times the cell size.
_SERVER_PIXELS_ACROSS = 400


class Alignment(NamedTuple):
    rows: int
    columns: int
    """A true cell stands this many rows and columns further on in the daily collection."""
    gap_kelvin: float
    is_clear: bool


def survey_grid(service: Service, box: Box, regions: Regions, variables: set[str]) -> Survey:
    """Find the true points in `box`, and how far from them the daily collection draws its cells.

    The hourly collection's grid is right. One day's maximum from each tells which daily cell
    holds which hourly cell's values. Flat land or a small island cannot tell; mountains can.
    """
    daily, hourly = (_transform(service, variables, is_daily) for is_daily in (True, False))
    if not np.isclose(daily[0], hourly[0]):
        raise InputError(f"{service.daily.name} and {service.hourly.name} now differ in cell size.")
    window = Window.covering(hourly, box)
    require_size(window)
    north, east = daily[5] - hourly[5], daily[2] - hourly[2]

    def align(cells: Window) -> Alignment:
        return best_alignment(
            service.read(service.daily, "tmax", CHECK_DAY, cells, (north, east))[0],
            service.read(service.hourly, "tmax", CHECK_DAY, cells)[0],
        )

    found = align(window)
    if not found.is_clear:
        found = align(Window.covering(hourly, _ROCKIES))
    if not found.is_clear:
        if service.options.cell_positions == "auto" and not service.options.utc_offset_hours:
            raise InputError(
                f"{service.daily.name} matches {service.hourly.name} on {CHECK_DAY[0]:%Y-%m-%d} "
                f"under no one shift of a cell (at best within {found.gap_kelvin:.2f} K), so its "
                "cells cannot be placed. To go on with the service's positions, set "
                "weather.cell_positions to as_published."
            )
        found = found._replace(rows=0, columns=0)
    step = window.step
    drawn_off_by = round(north - found.rows * step, 6), round(east + found.columns * step, 6)
    return Survey(
        window=asdict(window),
        drawn_off_by_degrees=drawn_off_by,
        alignment_is_clear=found.is_clear,
        alignment_gap_kelvin=found.gap_kelvin,
        county_mean_gap_kelvin=_check_weights(service, hourly, drawn_off_by, regions),
    )


def best_alignment(daily: np.ndarray, hourly: np.ndarray) -> Alignment:
    """Match two maps of one day, taken from the same rows and columns of their own grids.

    The two need not agree exactly: the best shift is that whose differences vary least.
    """
    height, width = hourly.shape
    gaps, scatter = {}, {}
    for shift in np.ndindex(3, 3):
        gap = daily[shift[0] :, shift[1] :][: height - 2, : width - 2] - hourly[1:-1, 1:-1]
        gap = gap[np.isfinite(gap)]
        if len(gap) < 25:
            return Alignment(0, 0, math.nan, False)
        gaps[shift], scatter[shift] = np.abs(gap).mean(), np.abs(gap - np.median(gap)).mean()
    best, second = sorted(scatter, key=scatter.__getitem__)[:2]
    is_clear = _CLEAR_MARGIN * scatter[best] + 1e-3 < scatter[second]
    return Alignment(best[0] - 1, best[1] - 1, float(gaps[best]), bool(is_clear))


def _transform(service: Service, variables: set[str], is_daily: bool) -> list[float]:
    collection = service.daily if is_daily else service.hourly
    first = service.transform(collection, "tmax")
    for variable in sorted(variables - {"tmax"}):
        if not np.allclose(service.transform(collection, variable), first):
            raise InputError(f"{collection.name} now has {variable} on another grid than tmax.")
    return first


def _check_weights(
    service: Service, transform: list[float], drawn_off_by: tuple[float, float], regions: Regions
) -> float:
    """Return the largest gap between our means over some regions and the server's, by geemap."""
    import geemap

    patches, scale_metres = _patches(regions)
    assert patches.outlines is not None
    ours = {}
    for at, outline in enumerate(patches.outlines):
        west, south, east, north = Box.around(np.array([outline]))
        cells = Window.covering(transform, Box(west - 1, south, east + 1, north))
        kelvin = service.read(service.daily, "tmax", CHECK_DAY, cells, drawn_off_by).ravel()
        drawn = cells.latitude + drawn_off_by[0], cells.longitude + drawn_off_by[1]
        overlaps = grid_overlaps(patches.take(np.array([at])), *drawn)
        has_value = ~np.isnan(kelvin[overlaps.place])
        if has_value.any():
            weights = overlaps.weight[has_value]
            ours[patches.ids[at]] = np.average(kelvin[overlaps.place][has_value], weights=weights)

    zones = ee.FeatureCollection(
        [
            ee.Feature(ee.Geometry(shapely.geometry.mapping(outline), None, False), {"zone": zone})
            for zone, outline in zip(patches.ids, patches.outlines, strict=True)
        ]
    )
    image = service.image(service.daily, "tmax", CHECK_DAY)
    means = geemap.zonal_stats(
        image, zones, stat_type="MEAN", scale=scale_metres, return_fc=True, verbose=False
    )
    unit = regions.naming.unit
    table = service.ask(f"average a {unit}", lambda: geemap.ee_to_df(means, remove_geom=False))
    theirs = table.reindex(columns=["zone", "mean"]).set_index("zone")["mean"].astype(float)
    gaps = (pd.Series(ours, dtype=float) - theirs).abs().dropna()
    if ours and (gaps.empty or gaps.max() > MAX_MEAN_GAP_KELVIN):
        found = f"differs by {gaps.max():.2f} K in {gaps.idxmax()}" if len(gaps) else "is empty"
        raise InputError(
            f"Earth Engine's own {unit} mean {found}, so pixels would land on the wrong "
            f"{regions.naming.units}. Check that the outlines' projection is right; if it is, "
            "report this as a bug."
        )
    return float(gaps.max())


def _patches(regions: Regions) -> tuple[Regions, float]:
    """Cut some of the larger regions to a size that the server averages quickly, with a scale."""
    assert regions.outlines is not None
    areas = shapely.area(regions.outlines)
    larger = np.flatnonzero(areas >= np.median(areas))
    spread = np.linspace(0, len(larger) - 1, _REGIONS_CHECKED + 2)[1:-1].round().astype(int)
    chosen = regions.take(larger[np.unique(spread)])
    pixel = min(_SERVER_SCALE_METRES / _METRES_A_DEGREE, math.sqrt(areas[larger].min()) / 20)
    x, y = shapely.get_coordinates(shapely.point_on_surface(chosen.outlines)).T
    reach = pixel * _SERVER_PIXELS_ACROSS / 2
    frames = shapely.box(x - reach, y - reach, x + reach, y + reach)
    cut = shapely.intersection(shapely.simplify(chosen.outlines, pixel / 2), frames)
    patches = [max(shapely.get_parts(shape), key=shapely.area) for shape in cut]
    return replace(chosen, outlines=np.array(patches)), pixel * _METRES_A_DEGREE
