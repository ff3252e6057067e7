"""Each source that downloads gives the study what the same weather gives as a user's own file."""

from importlib import import_module
from pathlib import Path

import ee
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support.bare_regions import regions_of
from support.earth_engine import BANDS, PROJECT, EarthEngine
from support.noaa import nclimgrid_files
from support.open_store import AXES, Bucket, write_store
from support.server import Server

from heatwave_econ.config.load import defaults
from heatwave_econ.config.weather import (
    EarthEngineWeather,
    FileWeather,
    NclimgridWeather,
    OpenEra5Weather,
)
from heatwave_econ.io.store import open_store
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.weather.lattice import Box, Window
from heatwave_econ.sources.weather.staging import find_overlaps, stage_weather
from heatwave_econ.sources.weather.weather_files import WeatherFiles

pytestmark = pytest.mark.filterwarnings("ignore:Numcodecs codecs")

HIGH, LOW = list(BANDS["ECMWF/ERA5/DAILY"])[:2]
FIJI = shapely.MultiPolygon(
    [shapely.box(178.2, -17.8, 180, -16.2), shapely.box(-180, -17, -179.4, -16.2)]
)
ISLET = shapely.box(-177.2, -21.2, -176.8, -20.8)


def fetched(kind, source, regions, variables, **changes):
    usual = defaults()["dataset_defaults"]["weather"][source]
    options = kind(source=source, **usual | changes)
    fetch = import_module(options.fetcher).fetch
    return WeatherFiles.of_download(fetch(options, regions, variables, 2012, 2012, Path()))


def by_region(files, regions):
    """Each variable's daily means, through the store."""
    overlaps = find_overlaps(files, regions)
    stage_weather(files, overlaps, regions, 2012, 2012, "store.nc")
    with open_store("store.nc") as store:
        shares = region_shares(overlaps, store.places, store.has_data())
        days = {v: store.read_block(v, 0, store.days)[:, shares["column"]] for v in files.files}
    weights = pd.get_dummies(shares["region"]).mul(shares["share"], axis=0)
    return {variable: pd.DataFrame(values) @ weights for variable, values in days.items()}


@pytest.fixture
def pacific(tmp_path, monkeypatch):
    """Make hourly weather on both sides of the date line, and save it as hours.nc."""
    monkeypatch.chdir(tmp_path)
    hours = pd.date_range("2011-12-31", "2013-01-01 23:00", freq="h")
    axes = dict(zip(AXES, (hours, np.arange(-15.0, -24, -1), np.arange(177.0, 186)), strict=True))
    noise = np.random.default_rng(0).random((3, len(hours), 9, 9), np.float32)
    fields = {"t2m": (295 + 8 * noise[0], "K"), "d2m": (290 + noise[1], "K")}
    fields["tp"] = (noise[2] ** 8 / 300, "m")
    hourly = xr.Dataset({k: (AXES, v, {"units": unit}) for k, (v, unit) in fields.items()}, axes)
    hourly.to_netcdf("hours.nc")
    return hourly


def own_hours(variables, offset=0):
    options = FileWeather(source="file", path=["hours.nc"], utc_offset_hours=offset)
    return WeatherFiles.of_user(options, variables)


def test_the_open_store_equals_the_file_route_across_the_date_line(pacific, tmp_path):
    write_store(tmp_path / "store", [pacific], step=1, chunks=(8736, 3, 3))
    studied, variables = regions_of([FIJI, ISLET]), ["tmax", "tmin", "rain", "dew_point"]
    with Bucket(tmp_path / "store") as bucket:
        changes = {"url": bucket.address, "utc_offset_hours": 12}
        files = fetched(OpenEra5Weather, "era5_open", studied, variables, **changes)
    outside = shapely.box(-179.4, -21.4, -178.6, -19.6)  # It reaches a tile that was not fetched.
    ours = by_region(files, regions_of([FIJI, ISLET, outside]))
    for variable, expected in by_region(own_hours(variables, 12), studied).items():
        atol = 0 if variable in ("tmax", "tmin") else 2e-4
        pd.testing.assert_frame_equal(ours[variable], expected, rtol=1e-12, atol=atol)


def test_earth_engine_equals_the_file_route_across_the_date_line(pacific, tmp_path, monkeypatch):
    monkeypatch.setattr("socket.setdefaulttimeout", lambda _: None)
    days = pacific["t2m"].to_numpy().reshape(-1, 24, 9, 9)
    axes = {"time": pacific.valid_time.values[::24], **{a: pacific[a].values for a in AXES[1:]}}
    grid = xr.Dataset({HIGH: (tuple(axes), days.max(1)), LOW: (tuple(axes), days.min(1))}, axes)
    regions, variables = regions_of([FIJI, ISLET]), ["tmax", "tmin"]
    ee.Reset()
    with EarthEngine(grid) as service:
        account = {"project": PROJECT, "key_file": service.write_key(tmp_path / "key.json")}
        changes = {"url": service.url, **account}
        files = fetched(EarthEngineWeather, "earthengine", regions, variables, **changes)
    ours = by_region(files, regions)
    for variable, expected in by_region(own_hours(variables), regions).items():
        pd.testing.assert_frame_equal(ours[variable], expected, rtol=1e-12)


def test_nclimgrid_reaches_its_counties_in_degrees_and_millimetres(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    days = pd.date_range("2012", "2013-01-31")
    sent = {
        name: pd.DataFrame(rng.uniform(low, low + 15, (len(days), 2)).round(2), days)
        for name, low in {"tmax": 20, "tmin": 2, "prcp": 0}.items()
    }
    regions = regions_of([FIJI, ISLET], ["06001", "17001"])
    served = nclimgrid_files(["04001", "11001"], 2012, 2012, lambda v, dates: sent[v].loc[dates])
    with Server(served) as noaa:
        files = fetched(NclimgridWeather, "nclimgrid", regions, ["tmin", "rain"], url=noaa.url)
    found = by_region(files, regions)
    np.testing.assert_allclose(found["tmin"], sent["tmin"][:366], atol=1e-5)
    np.testing.assert_allclose(found["rain"], sent["prcp"][1:367], atol=1e-5)


@given(st.lists(st.tuples(st.integers(-1800, 1790), st.integers(1, 400)), min_size=1, max_size=5))
def test_a_box_holds_its_regions_and_no_narrower_one_does(spans):
    outlines = np.array([shapely.box(x / 10, 0, min(x + n, 1800) / 10, 1) for x, n in spans])
    box = Box.around(outlines)
    width = box.east - box.west
    assert box.holds(outlines)
    assert not any(Box(x, 0, x + width - 1, 1).holds(outlines) for x in range(-180, 180, 7))
    window = Window.covering([0.1, 0, -180.05, 0, -0.1, 90.05], box)
    parts = [window.part(range(1), side).longitude for side in window.sides()]
    assert np.concatenate(parts).tolist() == window.longitude.tolist()
    assert {x / 10 for x, _ in spans} <= set(window.longitude)
