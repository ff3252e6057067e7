"""Share the regions between jobs, and put their results together again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from heatwave_econ.core.levels import Levels, OnDemand
from heatwave_econ.core.regions import REGION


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
    shape = (len(first.catalogue.features), len(ids), len(first.years))
    order = np.argsort(np.concatenate([ids.get_indexer(tile.ids) for tile in tiles]))
    values = OnDemand(shape, lambda k: np.vstack([tile.values[k] for tile in tiles])[order])
    return replace(first, ids=ids, values=values)


def mean_rates(rates: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the share of hot days by month, over all regions."""
    by_month = pd.concat(rates).sort_values(REGION).drop(columns=REGION).groupby("month").mean()
    return by_month.reset_index()
