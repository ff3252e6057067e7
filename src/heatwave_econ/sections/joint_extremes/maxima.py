"""Find each region's block maximum in every year of weather, and what that year was like."""

import numpy as np
import pandas as pd
from scipy import sparse

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import KEYS
from heatwave_econ.io.store import BLOCK, Store
from heatwave_econ.measures.aggregate import Read, by_block, share_matrix
from heatwave_econ.measures.shares import places_of, stored_shares


def measure_maxima(store: Store, weights: Overlaps, measures: Measures) -> pd.DataFrame:
    """Make the table that is saved as maxima.parquet."""
    return block_maxima(store, stored_shares(weights, store), measures)


def block_maxima(store: Store, shares: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    """Give the `highest` and `mean` temperature by region and year, and any daily `rain`.

    The temperature is the daily maximum, or else the mean or the minimum. Each value is taken at
    every place and then averaged. A year with too many missing days is NaN.
    """
    stored = stored_for(measures.quantities, store.variables)
    variable = next((name for name in ("tmax", "tmean", "tmin") if name in stored), None)
    if variable is None:
        raise InputError("joint_extremes needs temperatures. Add heatwaves, or an index of tmax.")
    table = _annual(variable, store, shares, measures)
    if "rain" in stored:
        table["rain"] = _annual("rain", store, shares, measures)["mean"]
    return table.reset_index()


def _annual(variable: str, store: Store, shares: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    """Return one variable's `highest` and `mean` value by region and year."""
    store, shares = places_of(variable, store, shares)
    days = Days(*measures.weather_years, store.days.calendar)
    ids, matrix = share_matrix(shares, store.n_blocks * BLOCK)
    starts, names = days.month_starts[::12], ["highest", "mean"]

    def work(read: Read, block_shares: sparse.csr_array) -> np.ndarray:
        daily = read(store, variable)
        found = np.full((len(starts) - 1, len(names), daily.shape[1]), np.nan)
        for year, values in enumerate(np.split(daily, starts[1:-1])):
            known = len(values) - np.isnan(values).sum(axis=0)
            enough = known >= max(len(values) - measures.max_missing_days, 1)
            both = [np.fmax.reduce(values), np.nansum(values, 0, float) / known.clip(1)]
            found[year] = np.where(enough, both, np.nan)
        return block_shares @ found.reshape(-1, block_shares.shape[1]).T

    years = range(days.first_year, days.last_year + 1)
    values = np.zeros((len(ids), len(years) * len(names)))
    for rows, part in by_block(work, days, matrix, 1):
        values[rows] += part
    keys = pd.MultiIndex.from_product([ids, years], names=KEYS)
    return pd.DataFrame(values.reshape(len(keys), -1), keys, names)
