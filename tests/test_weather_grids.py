"""Gridded weather, however it is laid out, gives the same store."""

import datetime
import os

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from support.weather_inputs import (
    AXES,
    DATES,
    assert_holds,
    hourly,
    in_units,
    regions_of,
    save,
    staged,
    weather,
)

from heatwave_econ.config.measures import Years
from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.store import open_store
from heatwave_econ.sources.weather import boxes
from heatwave_econ.sources.weather.day_map import day_map
from heatwave_econ.sources.weather.weather_files import offers

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated")
GRID = weather()[["tmax", "tmin"]]
HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
PACKED = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 10.0, "_FillValue": -32767}


def with_expver(grid):
    is_final = grid.time < grid.time[700]
    return xr.concat([grid.where(is_final), grid.where(~is_final)], "expver")


def bounded(grid, length, stamp):
    """Stamp each step `stamp` after its start, and give it bounds."""
    start = grid.indexes["time"]
    grid = grid.assign_coords(time=start + stamp)
    grid["time_bnds"] = (("time", "nv"), np.stack([start, start + length], axis=1))
    grid.time.attrs["bounds"] = "time_bnds"
    grid.time.encoding["units"] = "hours since 1900-01-01"
    return grid


def hour_ending(grid):
    hours = hourly(grid)["t2m"]
    return xr.Dataset({"mx2t": hours, "mn2t": hours}).assign_coords(time=hours.time + HOUR)


def curvilinear(grid):
    """Its own x and y could pass for degrees."""
    grid = grid.rename(latitude="y", longitude="x")
    return grid.assign_coords(lat=grid.y + 0.1 * grid.x, lon=grid.x + 0.1 * grid.y)


def in_zone(grid, unit, zone):
    steps = (
        "time",
        np.arange(grid.sizes["time"]),
        {"units": f"{unit} since 1998-1-1 0:00:00 {zone}"},
    )
    return grid.assign_coords(time=steps)


def as_gridmet(grid):
    return [
        grid[v]
        .rename(time="day", latitude="lat", longitude="lon")
        .assign_attrs(long_name=name, standard_name=name)
        .to_dataset(name="air_temperature")
        .assign_coords(crs=[3])
        for v, name in (("tmax", "tmmx"), ("tmin", "tmmn"))
    ]


LAYOUTS = {
    "kelvin": lambda g: [in_units(g, 1, 273.15, "K")],
    "kelvin unlabelled": lambda g: [in_units(g, 1, 273.15, None)],
    "fahrenheit": lambda g: [in_units(g, 1.8, 32, "degF")],
    "fahrenheit unlabelled": lambda g: [in_units(g, 1.8, 32, None)],
    "one file unlabelled": lambda g: [
        g.sel(time="1998"),
        in_units(g.sel(time=slice("1999", None)), 1, 273.15, None),
    ],
    "other names": lambda g: [
        g.rename(tmax="tasmax", tmin="TN", time="valid_time", latitude="lat", longitude="Lon")
    ],
    "0 to 360, south first, transposed": lambda g: [
        g.assign_coords(longitude=g.longitude % 360).sortby("latitude").transpose()
    ],
    "noon stamps, shuffled": lambda g: [
        g.assign_coords(time=DATES + 12 * HOUR).isel(
            time=np.random.default_rng(0).permutation(len(DATES))
        )
    ],
    "a file a variable and year": lambda g: [
        year[[v]] for _, year in g.groupby("time.year") for v in g
    ][::-1],
    "some files of one day": lambda g: [
        *(g.isel(time=[day]) for day in range(12)),
        g.isel(time=slice(12, None)),
    ],
    "an extra axis": lambda g: [g.expand_dims(height=[2])],
    "expver": lambda g: [with_expver(g)],
    "gridMET": as_gridmet,
    "days by an eastern clock": lambda g: [in_zone(g, "days", "+09:00")],
    "stamped at the day's end": lambda g: [bounded(g, DAY, DAY)],
    "stamped at the day's start": lambda g: [bounded(g, DAY, 0 * DAY)],
    "hourly, split within a day": lambda g: [
        hourly(g).isel(time=part) for part in (slice(1000), slice(1000, 1001), slice(1001, None))
    ],
    "hourly extremes, stamped at the hour's end": lambda g: [hour_ending(g)],
    "six-hourly extremes with bounds": lambda g: [
        bounded(
            xr.Dataset(
                {
                    "tmax": (six := hourly(g)["t2m"].coarsen(time=6, coord_func="min")).max(),
                    "tmin": six.min(),
                }
            ),
            6 * HOUR,
            6 * HOUR,
        )
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_values(tmp_path, layout):
    assert_holds(staged(save(tmp_path, *LAYOUTS[layout](GRID))), GRID)


def test_zarr_local_days_and_named_variables_give_the_same(tmp_path):
    GRID.to_zarr(tmp_path / "in.zarr")
    GRID.to_zarr(tmp_path / "old.zarr", zarr_format=2)
    hourly(GRID, -6).to_netcdf(tmp_path / "hours.nc")
    GRID.rename(tmax="hi", tmin="lo").to_netcdf(tmp_path / "named.nc")
    in_units(GRID, 10, 0, None).to_netcdf(tmp_path / "tenths.nc")
    in_zone(hourly(GRID), "hours", "-6:00").to_netcdf(tmp_path / "zoned.nc")
    for v in GRID:
        in_units(GRID, 1, 0, "bananas")[v].rename("t2m").to_netcdf(tmp_path / f"{v}.nc")
    for options in (
        {},
        {"path": str(tmp_path / "old.zarr")},
        {"path": str(tmp_path / "hours.nc"), "utc_offset_hours": -6},
        {"path": str(tmp_path / "zoned.nc"), "utc_offset_hours": -6},
        {"path": str(tmp_path / "named.nc"), "names": {"tmax": "hi", "tmin": "lo"}},
        {"path": str(tmp_path / "tenths.nc"), "units": "0.1C"},
        {"tmax": str(tmp_path / "tmax.nc"), "tmin": str(tmp_path / "tmin.nc"), "units": "C"},
    ):
        assert_holds(staged(tmp_path, **options), GRID)


def test_packed_values_are_unpacked_as_xarray_does(tmp_path):
    gappy = GRID.copy(deep=True)
    gappy["tmax"][5, 1, 1] = np.nan
    save(tmp_path, gappy, encoding=dict.fromkeys(GRID, PACKED), format="NETCDF3_64BIT")
    assert_holds(staged(tmp_path), xr.load_dataset(tmp_path / "in0.nc"), atol=1e-5)


@settings(max_examples=8)
@given(
    st.tuples(st.integers(1, 366), st.integers(1, 14), st.integers(1, 40)),
    st.sampled_from([500, 20_000, 10**8]),
    st.permutations(AXES),
)
def test_chunks_and_the_size_of_reads_change_nothing(tmp_path_factory, chunks, limit, order):
    grid = weather(np.arange(14.0), np.arange(40.0), pd.date_range("2000", "2000-12-31"))[["tmax"]]
    sizes = [max(size, 30 if dim == "time" else 3) for dim, size in zip(AXES, chunks, strict=True)]
    encoding = {"tmax": {"chunksizes": [sizes[AXES.index(dim)] for dim in order]}}
    folder = save(tmp_path_factory.mktemp("chunks"), grid.transpose(*order), encoding=encoding)
    regions = regions_of(west=(0, 1, 12, 13), east=(30, 0, 38, 9))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "_VALUES_IN_MEMORY", limit)
        patch.setattr(boxes, "_VALUES_IN_CACHE", limit // 10)
        assert_holds(staged(folder, regions, ["tmax"], (2000, 2000)), grid, atol=0)


def test_hours_chunked_along_time_are_joined_across_reads(tmp_path, monkeypatch):
    save(tmp_path, hourly(GRID, 5), encoding={"t2m": {"chunksizes": (5000, 1, 2)}})
    monkeypatch.setattr(boxes, "_VALUES_IN_MEMORY", 100)
    monkeypatch.setattr(boxes, "_VALUES_IN_CACHE", 100)
    assert_holds(staged(tmp_path, utc_offset_hours=5), GRID)


def test_files_are_open_one_at_a_time(tmp_path):
    resource = pytest.importorskip("resource")
    save(tmp_path, *(month for _, month in GRID.resample(time="MS")))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    in_use = max(map(int, os.listdir("/dev/fd")))  # noqa: PTH208
    resource.setrlimit(resource.RLIMIT_NOFILE, (in_use + 12, limits[1]))
    try:
        assert_holds(staged(tmp_path), GRID)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("calendar", ["noleap", "360_day"])
def test_model_calendars_read_and_map_a_real_day(tmp_path, calendar):
    model = GRID.convert_calendar(calendar, align_on="year")
    found = staged(save(tmp_path, model))
    assert_holds(found, model)
    wanted, years = datetime.date(2020, 2, 29), Years(first=1999, last=1999)
    with open_store(tmp_path / "store.nc") as store:
        table, about = day_map(store, found.overlaps, found.shares, "tmax", wanted, years)
    assert (about.day, about.cell_degrees) == (datetime.date(1999, 2, 28), (1, 1))
    np.testing.assert_array_equal(
        table["degc"], model["tmax"].sel(time="1999-02-28").values.ravel()
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda g: [g.drop_sel(time="1999-03-04")], "data for 1999-03-04.*max_missing_days: 1"),
        (lambda g: [g.where(g.time != g.time[40])], "no tmax anywhere on 1998-02-10"),
        (lambda g: [g.sel(time=slice("1999", None))], "from 1999-01-01 .* need all of 1998-2000"),
        (lambda g: [g, g.isel(time=[5])], "duplicate steps on 1998-01-06"),
        (lambda g: [in_units(g, 1, 0, "K")], r"weather\.units"),
        (lambda g: [in_units(g, 1, 0, "mm")], "is in 'mm'"),
        (lambda g: [in_units(g, 10, 0, None).round()], "tenths"),
        (lambda g: [g[["tmax"]]], "has no tmin"),
        (lambda g: as_gridmet(g)[:1], "has no tmin"),
        (lambda g: [g[["tmax"]].rename(tmax="t2m")], "does not say whether it is a maximum"),
        (lambda g: [hourly(g).isel(time=slice(None, None, 6))], "4 values a day"),
        (lambda g: [hourly(g).drop_isel(time=30)], "no complete data for 1998-01-02"),
        (lambda g: [hour_ending(g).isel(time=slice(-1))], "2000-12-31. A day's last hour"),
        (lambda g: [g.resample(time="MS").max()], "monthly"),
        (lambda g: [g.assign_coords(longitude=g.longitude + 150)], "covers none of the regions"),
        (lambda g: [g.assign_coords(latitude=g.latitude * 1e5)], "projected grid"),
        (lambda g: [g.assign_coords(latitude=[9.969e36] * 3)], "missing coordinates"),
        (lambda g: [g.assign_coords(longitude=np.zeros(4))], "missing coordinates"),
        (lambda g: [curvilinear(g)], "projected grid"),
        (lambda g: [g.drop_vars("time")], "time axis holds no dates"),
        (lambda g: [g.assign_coords(time=np.arange(len(DATES)) / 365 + 1998)], "is not dates"),
        (lambda g: [g[["tmax"]], g[["tmin"]].sortby("latitude")], "another grid"),
        (lambda g: [g.expand_dims(member=[1, 2])], "has the axes member"),
        (lambda g: [g * np.nan], "no tmax and tmin for any of the regions"),
    ],
)
def test_a_bad_grid_is_named_and_nothing_is_kept(tmp_path, spoil, message):
    with xr.set_options(keep_attrs=True), pytest.raises(InputError, match=message):
        staged(save(tmp_path, *spoil(GRID)))
    assert not list(tmp_path.glob("*store*"))


def test_dates_absent_everywhere_are_missing_days_where_allowed(tmp_path):
    """Daymet has no 31 December in leap years."""
    gone = GRID.time.isin(pd.to_datetime(["1999-03-04", "2000-12-31"]))
    empty = GRID.time != np.datetime64("1998-05-01")
    grid = GRID.assign(tmin=GRID["tmin"].where(empty))
    assert_holds(staged(save(tmp_path, grid.sel(time=~gone)), allow=1), grid.where(~gone))
    with pytest.raises(InputError, match="max_missing_days: 2"):
        staged(save(tmp_path, grid.drop_isel(time=[3, 9])), allow=1)


def test_offers_looks_at_headers(tmp_path):
    save(tmp_path, GRID, weather()[["rain"]].rename(rain="pr"))
    (tmp_path / "t.csv").write_text("title\nfips,date,tmax,PRCP (in)\n1001,2000-01-01,3,0\n")
    for name in ("in*.nc", "t.csv"):
        options = FileWeather(source="file", utc_offset_hours=0, path=str(tmp_path / name))
        assert offers(options, "rain") and not offers(options, "dew_point")
    assert not offers(FileWeather(source="file", utc_offset_hours=0, tmax="absent.nc"), "rain")
