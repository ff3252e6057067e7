"""A user's Dataset becomes a table by region."""

import tracemalloc

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from support import obvious

import heatwave_econ as he
from heatwave_econ.config.catalogue import measures_with

DATES = pd.date_range("1998", "2002-12-31")
SPELLS = {"baseline_years": 2, "percentiles": 90, "window_days": 5, "min_days": 3}
WET = {"kind": "total", "degree": 2}


def grid(rows=3, columns=4):
    rng, shape = np.random.default_rng(0), (len(DATES), rows, columns)
    axes = ("time", "lat", "lon")
    return xr.Dataset(
        {
            "tmax": (axes, rng.normal(25, 4, shape).astype("f4"), {"units": "degC"}),
            "pr": (axes, rng.gamma(0.3, 10, shape).astype("f4"), {"units": "mm"}),
        },
        {"time": DATES, "lat": 60.5 - np.arange(rows), "lon": 350.5 + np.arange(columns)},
    )


def boxes(**bounds):
    outlines = [shapely.box(*corners) for corners in bounds.values()]
    return geopandas.GeoDataFrame({"region": list(bounds)}, geometry=outlines, crs=4326)


@pytest.mark.parametrize(
    "years",
    [
        (2000, 2002),
        range(2000, 2003),
        [2000, 2001, 2002],
        np.arange(2000, 2003),
        np.array([2000, 2002]),
        xr.DataArray([2000, 2001, 2002]),
        {"first": np.int64(2000), "last": 2002},
    ],
    ids=lambda years: type(years).__name__,
)
def test_years_and_lists_may_be_any_sequence(years):
    settings = {**SPELLS, "percentiles": np.array([90, 95]), "min_days": range(3, 5)}
    found = he.heatwaves(grid(1, 1), years=years, **settings)
    assert found["year"].values.tolist() == [2000, 2001, 2002] and len(found) == 72


@pytest.mark.parametrize("years", [range(2000, 2003, 2), [2000, 2001, 2003], [], "2000"], ids=str)
def test_years_that_are_no_span_are_refused(years):
    with pytest.raises(he.InputError, match="first, last"):
        he.heatwaves(grid(1, 1), years=years, **SPELLS)


def test_a_date_absent_everywhere_is_a_missing_day_where_that_is_allowed():
    daily, settings = grid(), {**SPELLS, "years": (2000, 2002), "max_missing_days": 1}
    blank = daily.where(daily.time != np.datetime64("2000-12-31"))
    found = he.heatwaves(daily.drop_sel(time="2000-12-31"), **settings)
    xr.testing.assert_identical(found, he.heatwaves(blank, **settings))


@pytest.mark.parametrize("places_at_once", [7, 90])
def test_a_lazy_dataset_is_read_in_slabs(tmp_path, monkeypatch, places_at_once):
    daily = grid(40, 9)
    expected = he.indices(daily, wet=WET, years=(1998, 2002))
    daily.transpose("lon", "time", "lat").to_netcdf(tmp_path / "w.nc")
    monkeypatch.setattr("heatwave_econ.api.daily.SLAB_BYTES", places_at_once * 4 * len(DATES))
    with xr.open_dataset(tmp_path / "w.nc") as lazy:
        tracemalloc.start()
        found = he.indices(lazy, wet=WET, years=(1998, 2002))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    xr.testing.assert_identical(found.transpose("year", "lat", "lon"), expected)
    assert places_at_once > 7 or peak < daily["pr"].nbytes / 4


def test_a_region_is_its_cells_by_area_and_a_power_is_taken_last():
    heat = he.indices(grid(), wet=WET, years=(2000, 2002))
    table = he.aggregate(heat, boxes(a=(-10, 59, -9, 60.5), b=(-8, 58, -7.5, 59)))
    weights = np.array([0.5, 1]) * np.cos(np.radians([60.5, 59.5]))
    expected = [*(heat["wet"].values[:, :2, 0] @ weights / weights.sum()), *heat["wet"][:, 2, 2]]
    assert list(table) == ["region", "year", "wet", "wet_2"]
    np.testing.assert_allclose(table["wet"], expected)
    np.testing.assert_allclose(table["wet_2"], np.square(expected))
    with pytest.raises(he.InputError, match="Keep wet too"):
        he.aggregate(heat[["wet_2"]], boxes(a=(-10, 59, -9, 60)))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda heat: heat.assign(wet_2=heat["wet_2"].copy(data=heat["wet_2"] / 1e6)), "no longer"),
        (
            lambda heat: heat.assign(own=heat["wet"].drop_attrs().where(heat.lat < 60, -9999)),
            "9999",
        ),
    ],
    ids=["a rescaled power", "a mark in a variable of one's own"],
)
def test_what_an_average_would_hide_is_refused(changed, message):
    heat = he.indices(grid(), wet=WET, years=(2000, 2002))
    with pytest.raises(he.InputError, match=message):
        he.aggregate(changed(heat), boxes(a=(-10, 59, -9, 60.5)))


def test_the_sea_gets_no_weight_and_a_gap_or_a_far_region_is_missing():
    daily = grid()
    daily["tmax"][:, 0, 0] = np.nan
    daily["tmax"][-1, 0, 1] = np.nan
    heat = he.heatwaves(daily, years=(2000, 2002), **SPELLS, measures="days", baselines="fixed")
    with pytest.warns(UserWarning, match="no weather for far"):
        table = he.aggregate(heat, boxes(coast=(-9.3, 60, -8, 61), far=(20, 0, 21, 1)))
    [name] = heat
    np.testing.assert_array_equal(table[name], [*heat[name][:2, 0, 1], *[np.nan] * 4])


def test_points_take_their_cell():
    heat = he.indices(grid(), wet=WET, years=(2000, 2002))
    points = pd.DataFrame({"fips": [1001], "latitude": [59.1], "longitude": [-7.2]})
    table = he.aggregate(heat.transpose("lon", "year", "lat"), points)
    assert table["fips"].tolist() == ["01001"] * 3
    np.testing.assert_array_equal(table["wet"], heat["wet"][:, 1, 2])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda heat: heat.rename(lat="row"), "no axis of latitude"),
        (lambda heat: heat.expand_dims(member=2), "Select"),
        (lambda heat: heat.to_dataframe(), "must be an xarray Dataset"),
        (lambda heat: heat.assign_coords(lat=heat["lat"] * 1e5), "projected"),
    ],
)
def test_what_is_no_grid_is_named(spoil, message):
    with pytest.raises(he.InputError, match=message):
        he.aggregate(spoil(he.indices(grid(), wet=WET, years=2000)), boxes(a=(-10, 59, -9, 60)))


def test_real_era5(real):
    cities = xr.load_dataset(real / "formats/era5_five_cities_1990-1993.nc")
    found = he.heatwaves(cities, years=(1992, 1993), baseline_years=2)
    measures = measures_with(
        years={"first": 1992, "last": 1993}, heatwaves={"variables": "tmin", "baseline_years": 2}
    )
    expected = obvious.features(cities["tasmin"].values.T, cities.indexes["time"], measures)
    assert len(found) == 288 and found["location"][0] == "Halifax"
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values)

    rain = he.indices(cities, wet={"kind": "total"}, years=(1990, 1993))["wet"]
    in_mm = (cities["pr"].astype(float).clip(0) * 86400).groupby("time.year").sum()
    np.testing.assert_allclose(rain, in_mm.transpose(*rain.dims), 1e-6)


def test_earth_engines_own_band_names_and_last_day(real):
    table = pd.read_csv(
        real / "formats/earthengine_region_mean.csv", index_col="date", parse_dates=True
    )
    daily = table.rename_axis("time").to_xarray()
    assert len(he.heatwaves(daily, years=(2018, 2019), baseline_years=3)) == 288
    with pytest.raises(he.InputError, match="to 2020-07-09"):
        he.heatwaves(daily, years=(2018, 2020), baseline_years=3)


@pytest.mark.parametrize("places_at_once", [2, 1000])
def test_places_without_weather_change_nothing_at_the_others(monkeypatch, places_at_once):
    time, rng = xr.date_range("2001", "2001-12-31"), np.random.default_rng(0)
    monkeypatch.setattr("heatwave_econ.api.daily.SLAB_BYTES", places_at_once * 8 * len(time))
    values = rng.normal(20, 4, (len(time), 9))
    values[:, [0, 1, 4, 8]] = values[:-1, 5] = values[::100, 6] = np.nan
    daily = xr.Dataset({"tmean": (("time", "place"), values, {"units": "degC"})}, {"time": time})
    mean = {"kind": "mean", "max_missing_days": 5}
    found = he.indices(daily, years=2001, m=mean)["m"].values[0]
    expected = daily["tmean"].mean("time").where(daily["tmean"].count("time") > 1)
    np.testing.assert_allclose(found, expected)
    values[-1, 5] = 500
    with pytest.raises(he.InputError, match="at place 5 on 2001-12-31"):
        he.indices(daily, years=2001, m=mean)
