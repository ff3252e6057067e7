"""Invent the region's weather."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter

from heatwave_econ.io.files import AnyPath, atomically
from heatwave_econ.sample.geography import EAST, NORTH, SOUTH, WEST

CELL_DEGREES = 1.0
WARMING_DEGC_PER_YEAR = 0.05
BANDS = {
    "tmax": "maximum_2m_air_temperature",
    "tmin": "minimum_2m_air_temperature",
    "rain": "total_precipitation",
    "dew_point": "dewpoint_2m_temperature",
}


def write_weather(
    first_year: int,
    last_year: int,
    seed: int,
    path: AnyPath,
    variables: Collection[str] = ("tmax", "tmin"),
) -> None:
    """Write kelvin and metres, as ERA5 does, with seasons, warming and autocorrelation.

    Each variable is the same whichever others are asked for. Hot spells tend to be dry.
    """
    latitude = np.arange(NORTH, SOUTH - CELL_DEGREES / 2, -CELL_DEGREES)
    longitude = np.arange(WEST, EAST + CELL_DEGREES / 2, CELL_DEGREES)
    time = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31")
    shape = (len(time), len(latitude), len(longitude))

    def anomalies(stream: int) -> np.ndarray:
        noise = np.random.default_rng([seed, stream]).standard_normal(shape, np.float32)
        field = gaussian_filter(noise, 1.0, axes=(1, 2))
        for day in range(1, len(field)):
            field[day] += 0.85 * field[day - 1]
        return field / field.std(axis=0)

    season = -np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 15) / 365.25)[:, None, None]
    warming = WARMING_DEGC_PER_YEAR * (time.year.to_numpy() - last_year)[:, None, None]
    northward = (latitude - SOUTH)[:, None]
    normal = 298 - 0.7 * northward + (9 + 0.3 * northward) * season + warming
    by_day = anomalies(3)
    tmin = normal - 12 + 2 * by_day + 2 * anomalies(4)
    made = {
        "tmax": lambda: normal + 3.5 * by_day,
        "tmin": lambda: tmin,
        "rain": lambda: 0.012 * np.maximum(0.95 * anomalies(7) - 0.3 * by_day - 0.4, 0) ** 1.5,
        "dew_point": lambda: tmin - 2 * np.abs(anomalies(8)),
    }
    axes = ("time", "latitude", "longitude")
    grid = xr.Dataset(
        {
            BANDS[v]: (axes, make().astype(np.float32), {"units": "m" if v == "rain" else "K"})
            for v, make in made.items()
            if v in variables
        },
        {"time": time, "latitude": latitude, "longitude": longitude},
        {"source": "synthetic weather", "synthetic": "true"},
    )
    with atomically(path) as scratch:
        grid.to_netcdf(scratch)
