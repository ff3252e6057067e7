"""Extract the one day of temperature that the paper maps."""

import datetime
from importlib import import_module

import numpy as np
import pandas as pd

from heatwave_econ.config.measures import Years
from heatwave_econ.config.weather import FetchedWeather, Weather
from heatwave_econ.core.origin import AboutDay
from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.store import Store


def day_map(
    store: Store,
    overlaps: Overlaps,
    shares: pd.DataFrame,
    variable: str,
    wanted: datetime.date,
    years: Years,
    options: Weather | None = None,
) -> tuple[pd.DataFrame, AboutDay]:
    """Return `degc` by `latitude` and `longitude`, or by `region` where the weather is a table.

    The day moves to the nearest study year, and back to a date that the real calendar has and
    the data hold. A source that can is shown for the whole globe. Weather that lacks `variable`
    shows its first.
    """
    if variable not in store.variables:
        variable = store.variables[0]
    year = min(max(wanted.year, years.first), years.last)
    date = year * 10000 + wanted.month * 100 + wanted.day
    index = int(np.searchsorted(store.days.dates, date, side="right")) - 1
    while index and not (
        _real(store, index) and np.isfinite(store.read_day(variable, index)).any()
    ):
        index -= 1
    day = pd.Timestamp(str(store.days.dates[index])).date()

    is_global = False
    if isinstance(options, FetchedWeather) and (is_global := options.maps_globe):
        globe = import_module(options.fetcher).global_day(options, variable, day, store.origin)
        table = globe.rename("degc").to_dataframe().reset_index()
    elif overlaps.grid is not None:
        latitude, longitude = overlaps.grid.centres(store.places)
        degc = store.read_day(variable, index)
        table = pd.DataFrame({"latitude": latitude, "longitude": longitude, "degc": degc})
    else:
        parts = shares["share"] * store.read_day(variable, index)[shares["column"]]
        table = parts.groupby(shares[REGION]).sum(skipna=False).reset_index(name="degc")
    degrees = overlaps.cell_degrees
    return table, AboutDay(day=day, variable=variable, cell_degrees=degrees, is_global=is_global)


def _real(store: Store, index: int) -> bool:
    """A model's 29 or 30 February may have no real date."""
    return not pd.isna(pd.to_datetime(str(store.days.dates[index]), errors="coerce"))
