"""Make small regions and weather, and take files to a store."""

from typing import NamedTuple

import geopandas
import numpy as np
import pandas as pd
import shapely
import xarray as xr

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.regions import Regions
from heatwave_econ.io.store import open_store
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.sources.weather.staging import find_overlaps, stage_weather
from heatwave_econ.sources.weather.weather_files import WeatherFiles

DATES = pd.date_range("1998", "2000-12-31")
LATITUDE, LONGITUDE = [40.0, 39, 38], [-101.0, -100, -99, -98]
AXES = ("time", "latitude", "longitude")


def regions_of(id_column="region", **shapes) -> Regions:
    """Each shape is a geometry or a box's west, south, east and north."""
    outlines = [s if hasattr(s, "area") else shapely.box(*s) for s in shapes.values()]
    return as_regions(
        geopandas.GeoDataFrame({id_column: list(shapes)}, geometry=outlines, crs=4326)
    )


EVERYWHERE = regions_of(all=(-101.5, 37.5, -97.5, 40.5))


def weather(latitude=LATITUDE, longitude=LONGITUDE, dates=DATES):
    """Make seasons and noise, in °C and mm."""
    rng = np.random.default_rng(0)
    shape = (len(dates), len(latitude), len(longitude))
    season = -np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 15) / 365)[:, None, None]
    tmax = 19 + 12 * season + 3 * rng.normal(size=shape)
    tmin = tmax - rng.uniform(6, 14, shape)
    values = {"tmax": tmax, "tmin": tmin, "dew_point": tmin - 2}
    grid = {name: (AXES, v.astype("f4"), {"units": "degC"}) for name, v in values.items()}
    rain = rng.exponential(8, shape) * (rng.random(shape) < 0.4)
    grid["rain"] = (AXES, rain.astype("f4"), {"units": "mm"})
    return xr.Dataset(grid, {"time": dates, "latitude": latitude, "longitude": longitude})


def in_units(grid, scale, shift, label):
    attrs = {"units": label} if label else {}
    return xr.Dataset({v: (grid[v] * scale + shift).drop_attrs().assign_attrs(attrs) for v in grid})


def hourly(grid, offset=0):
    """Make hours whose minimum is the local day's first, and whose maximum is its last."""
    hours = pd.date_range(DATES[0], periods=24 * len(DATES), freq="h") - pd.Timedelta(hours=offset)
    values = ((grid["tmax"] + grid["tmin"]) / 2).values.repeat(24, axis=0)
    values[23::24], values[0::24] = grid["tmax"], grid["tmin"]
    return xr.Dataset({"t2m": (AXES, values, {"units": "degC"})}, {**grid.coords, "time": hours})


class Staged(NamedTuple):
    values: dict
    """Each variable is laid out as `[day, place]`."""
    overlaps: object
    has_data: np.ndarray
    origin: object

    @property
    def shares(self):
        return region_shares(self.overlaps, self.overlaps.places, self.has_data)

    def mean(self, region, variable="tmax"):
        shares = self.shares[self.shares["region"] == region]
        return self.values[variable][:, shares["column"]] @ shares["share"].to_numpy()


def staged(
    folder, regions=EVERYWHERE, variables=("tmax", "tmin"), years=(1998, 2000), allow=0, **options
):
    """Read `folder/in*`, unless `options` name other files."""
    options = {"source": "file", "utc_offset_hours": 0, "path": str(folder / "in*"), **options}
    files = WeatherFiles.of_user(FileWeather(**options), list(variables))
    overlaps = find_overlaps(files, regions)
    stage_weather(files, overlaps, regions, *years, folder / "store.nc", allow)
    with open_store(folder / "store.nc") as store:
        values = {
            v: np.hstack([store.read_block(v, b, store.days) for b in range(store.n_blocks)])
            for v in variables
        }
        assert all(np.isnan(v[:, len(store.places) :]).all() for v in values.values())
        values = {name: v[:, : len(store.places)] for name, v in values.items()}
        return Staged(values, overlaps, store.has_data(), store.origin)


def save(folder, *parts, **options):
    for i, part in enumerate(parts):
        part.to_netcdf(folder / f"in{i}.nc", **options)
    return folder


def assert_holds(found, grid, atol=1e-4):
    """The store has the values of `grid` at each of its places."""
    latitude, longitude = map(xr.DataArray, found.overlaps.grid.centres(found.overlaps.places))
    for variable, values in found.values.items():
        expected = grid[variable].sel(latitude=latitude, longitude=longitude)
        np.testing.assert_allclose(values, expected, rtol=0, atol=atol)
