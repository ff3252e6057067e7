"""Give each region's shares of the stored places, and cut the regions into tiles."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.histograms import Histogram
from heatwave_econ.core.levels import Levels, OnDemand
from heatwave_econ.core.overlaps import Grid, Overlaps
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import RAIN
from heatwave_econ.io.store import Store

HALF, TENTH = 0.5 + 1e-9, 0.1


def stored_shares(overlaps: Overlaps, store: Store) -> pd.DataFrame:
    """Return the `region_shares` of a store's places, with a column `is_rain`.

    That marks the rows of rain's own places, if it has any. A region then needs both kinds.
    """
    shares = region_shares(overlaps, store.places, store.has_data()).assign(is_rain=False)
    if overlaps.rain is None or store.rain is None:
        return shares
    rain = region_shares(overlaps.rain, store.rain.places, store.rain.has_data())
    both = pd.concat([shares, rain.assign(is_rain=True)], ignore_index=True)
    both = both[both[REGION].isin(shares[REGION]) & both[REGION].isin(rain[REGION])]
    if both.empty:
        raise InputError("weather: no region has both temperature and rain. Check their areas.")
    return both.reset_index(drop=True)


def places_of(variable: str, store: Store, shares: pd.DataFrame) -> tuple[Store, pd.DataFrame]:
    """Return the part of the store that holds `variable`, and its rows of `stored_shares`."""
    if store.rain is None:
        return store, shares
    if variable == RAIN.name:
        return store.rain, shares[shares["is_rain"]]
    return store, shares[~shares["is_rain"]]


def region_shares(overlaps: Overlaps, places: np.ndarray, has_data: np.ndarray) -> pd.DataFrame:
    """Return `region`, the `column` in ascending `places`, and a `share` that sums to one.

    Places that never have data get no share. A region is left out if a mask hides too much of it.
    """
    column = np.searchsorted(places, overlaps.place)
    region, _ = pd.factorize(overlaps.region)
    weight = np.where(has_data[column], overlaps.weight, 0)
    stands_alone = np.isinf(weight)
    is_overruled = np.bincount(region, stands_alone)[region] > 0
    is_covered = _is_covered(overlaps, region, column, has_data, places[has_data])
    weight = np.where(is_overruled, stands_alone, weight * is_covered[region])
    kept = weight > 0
    share = weight[kept] / np.bincount(region, weight)[region[kept]]
    return pd.DataFrame({REGION: overlaps.region[kept], "column": column[kept], "share": share})


def _is_covered(
    overlaps: Overlaps,
    region: np.ndarray,
    column: np.ndarray,
    has_data: np.ndarray,
    with_data: np.ndarray,
) -> np.ndarray:
    """Tell which regions have enough cells with data.

    A land-only grid lacks the cells on a shore, whereas a mask lacks those inland too.
    """
    area = np.where(np.isfinite(overlaps.area), overlaps.area, 0)
    whole = np.bincount(region, area)

    def at_most(limit: float, marked: np.ndarray) -> np.ndarray:
        return np.bincount(region, area * marked) <= limit * whole

    is_empty = ~has_data[column]
    if overlaps.grid is None:
        return at_most(HALF, is_empty)
    is_far = is_empty.copy()
    is_far[is_empty] = ~_next_to(with_data, overlaps.place[is_empty], overlaps.grid)
    land = np.bincount(column, overlaps.cover)[column]
    is_sliver = at_most(TENTH, ~is_empty)[region]
    is_inland = is_empty & (land > np.where(is_sliver, HALF, 1 - TENTH))
    return at_most(HALF, is_inland | is_far) & at_most(TENTH, is_inland & is_far)


def _next_to(targets: np.ndarray, places: np.ndarray, grid: Grid) -> np.ndarray:
    """Tell whether each of `places` has one of `targets` among the eight cells around it."""
    latitude, longitude = grid.centres(places)
    height, width = grid.cell_degrees
    steps = product((-height, 0, height), (-width, 0, width))
    around = [grid.places_at(latitude + north, longitude + east) for north, east in steps]
    return np.logical_or.reduce(np.isin(around, targets))


def tile_of(shares: pd.DataFrame, tile: int, tiles: int) -> pd.DataFrame:
    """Return the shares of one of `tiles` bands of whole regions with about equally many cells.

    A cell on a border is measured on both sides, so no result depends on the number of tiles.
    """
    regions = shares.groupby(REGION)["column"].agg(["min", "size"]).sort_values(["min", REGION])
    band = (regions["size"].cumsum() - regions["size"]) * tiles // regions["size"].sum()
    return shares[shares[REGION].map(band) == tile]


def join_levels(levels: list[Levels]) -> Levels:
    first, *others = tiles = [tile for tile in levels if len(tile.ids)]
    ids = first.ids.append([tile.ids for tile in others]).sort_values()
    shape = (len(first.catalogue.features), len(ids), len(first.periods))
    order = np.argsort(np.concatenate([ids.get_indexer(tile.ids) for tile in tiles]))
    values = OnDemand(shape, lambda k: np.vstack([tile.values[k] for tile in tiles])[order])
    joined: dict[Histogram, Histogram] = {}
    for group, own in first.histograms.items():
        days = np.vstack([tile.histograms[group].days for tile in tiles])[order]
        joined[own] = Histogram(own.edges, ids, days)
    histograms = {group: joined[own] for group, own in first.histograms.items()}
    return replace(first, ids=ids, values=values, histograms=histograms)


def mean_rates(rates: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the share of hot days by month, over all regions."""
    by_month = pd.concat(rates).sort_values(REGION).drop(columns=REGION).groupby("month").mean()
    return by_month.reset_index()
