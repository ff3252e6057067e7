"""Look up the values of a table by region and period, for rows of the same or shorter periods."""

import numpy as np
import pandas as pd

from heatwave_econ.core.regions import REGION, YEAR, positions
from heatwave_econ.core.time import Time


def time_of(table: pd.DataFrame, finest: Time) -> Time:
    """Tell which periods a checked table has. In a study of `finest`, none is shorter than that."""
    possible = [time for time in Time if time.per_year <= finest.per_year]
    return next((t for t in reversed(possible) if set(t.columns) <= set(table.columns)), Time.YEAR)


def values_at(table: pd.DataFrame, rows: pd.DataFrame, time: Time, back: int = 0) -> pd.DataFrame:
    """Return the table's variables for each of `rows`, so many periods of `time` earlier.

    A year's value holds in each of its months, and a table without years holds always. What the
    table lacks is NaN.
    """
    own = time_of(table, time)
    held, ids = pd.factorize(table[REGION])
    wanted = positions(rows[REGION], ids)
    is_unknown = wanted < 0
    if YEAR in table:
        periods = (time.periods_of(rows) - back) * own.per_year // time.per_year
        held, wanted = own.periods_of(table) * len(ids) + held, periods * len(ids) + wanted
    found = np.where(is_unknown, -1, pd.Index(held).get_indexer(wanted))
    values = table.drop(columns=own.keys, errors="ignore").reset_index(drop=True)
    return values.reindex(found).set_axis(rows.index)
