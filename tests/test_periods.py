"""Weather is measured by month and by quarter."""

import hypothesis
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import obvious

import heatwave_econ as he
from heatwave_econ.config.catalogue import catalogue_of, measures_with
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.levels import TableNotes
from heatwave_econ.core.time import Time

DATES, YEARS = pd.date_range("1996", "2001-12-31"), range(2000, 2002)
SEASONS = {"growing": [4, 9], "winter": [10, 3]}
STATISTICS = ["days", "longest", "count", "excess"]
SPELLS = {"variables": "tmax", "percentiles": 75, "window_days": 5, "baseline_years": 3}
SPELLS |= {"min_days": 3, "above": {"tmax": 20}}
INDICES = {
    "dd": {"kind": "degree_days", "edges": [10, 29]},
    "bins": {"kind": "bins", "edges": [0, 10, 20], "omit": 15},
    "hot": {"kind": "days_above", "variable": "tmax", "thresholds": [25]},
    "frost": {"kind": "days_below", "variable": "tmin", "thresholds": [0]},
    "poly": {"kind": "polynomial", "degree": 3},
    "spl": {"kind": "spline", "knots": [0, 10, 20, 30]},
    "wet": {"kind": "total", "variable": "rain", "degree": 1},
}
SEEDS, FINER = st.integers(0, 10_000), st.sampled_from(["month", "quarter"])
GAPS, ALLOWED = st.sampled_from([0, 0.01, 0.45]), st.sampled_from([0, 1, 180])
FEW = hypothesis.settings(max_examples=12)


def invented(seed, gaps=0.0, places=2):
    rng, shape = np.random.default_rng(seed), (len(DATES), places)
    anomalies = pd.DataFrame(rng.normal(0, 10, shape)).ewm(alpha=0.2, adjust=False).mean()
    tmin = 8 - 12 * np.cos(DATES.day_of_year.to_numpy() / 58.1)[:, None] + anomalies.to_numpy()
    weather = {"tmax": tmin + rng.uniform(6, 10, shape), "tmin": tmin}
    weather["rain"] = rng.gamma(0.2, 15, shape)
    is_gap = (rng.random(shape) < gaps) & (DATES.year >= YEARS[0])[:, None]
    return {name: np.where(is_gap, np.nan, v).astype("f4") for name, v in weather.items()}


def dataset(weather):
    units = {"tmax": "degC", "tmin": "degC", "rain": "mm"}
    data = {v: (("time", "place"), values, {"units": units[v]}) for v, values in weather.items()}
    return xr.Dataset(data, {"time": DATES})


def everything(daily, time, **keywords):
    spells = he.heatwaves(daily, years=YEARS, time=time, **SPELLS, **keywords)
    return spells.merge(he.indices(daily, INDICES, years=YEARS, time=time))


@given(year=st.integers(1800, 2300), time=st.sampled_from(Time))
@FEW
def test_periods_are_those_of_pandas(year, time):
    periods = time.periods(year, year + 1)
    theirs = pd.period_range(f"{year}-01", f"{year + 1}-12", freq=time[0].upper())
    assert [time.label(period) for period in periods] == list(map(str, theirs))
    table = time.key_table(pd.Index(["a"]), periods)
    assert list(table) == time.keys
    assert all((table[name] == getattr(theirs, name)).all() for name in time.columns)
    assert (time.periods_of(table) == periods).all()
    assert (time.period_at(theirs.year, theirs.month) == periods).all()


@given(SEEDS, FINER, GAPS, ALLOWED, st.sampled_from(["", "_q3", "_winter"]), st.booleans())
@FEW
def test_spells_equal_the_obvious_version(seed, time, gaps, allowed, season, crosses):
    settings = {**SPELLS, "baselines": "fixed", "measures": [s + season for s in STATISTICS]}
    settings |= {"max_missing_days": allowed, "cross_new_year": crosses}
    shared = {"years": {"first": 2000, "last": 2001}, "time": time}
    shared["seasons"] = SEASONS if season == "_winter" else None
    weather = invented(seed, gaps)
    found = he.heatwaves(dataset(weather), **shared, **settings)
    expected = obvious.features(weather["tmax"], DATES, measures_with(**shared, heatwaves=settings))
    assert list(found) == list(expected)
    for name, values in found.items():
        assert values.dims == ("year", time, "place")
        np.testing.assert_allclose(values.data.reshape(-1, 2), expected[name], 1e-6, err_msg=name)


@given(SEEDS, FINER, GAPS, ALLOWED, st.sampled_from([None, *SEASONS]))
@FEW
def test_indices_equal_the_obvious_version(seed, time, gaps, allowed, season):
    indices = {name: {**index, "season": season} for name, index in INDICES.items()}
    indices["mean"] = {"kind": "mean", "degree": 2, "season": None}
    indices = {name: {**index, "max_missing_days": allowed} for name, index in indices.items()}
    weather, seasons = invented(seed, gaps), SEASONS if season else None
    daily = dataset(weather).sel(time=slice("2000", None))  # No season needs an earlier year.
    found = he.indices(daily, indices, years=YEARS, time=time, seasons=seasons).to_dataarray()
    expected = [
        obvious.index(weather, DATES, YEARS, SEASONS.get(index["season"], (1, 12)), index, time)
        for index in indices.values()
    ]
    by_period = found.data.reshape(len(found), -1, 2)
    np.testing.assert_allclose(by_period, np.concatenate(expected), 1e-10, 1e-8)


@given(SEEDS, FINER, st.booleans())
@FEW
def test_periods_add_up_to_their_year(seed, time, crosses):
    daily, keywords = dataset(invented(seed)), {"measures": STATISTICS, "cross_new_year": crosses}
    parts, years = (everything(daily, each, **keywords) for each in (time, "year"))
    assert list(parts) == list(years)
    for name, values in parts.items():
        whole = values.max(time) if name.endswith("longest") else values.sum(time)
        np.testing.assert_allclose(whole, years[name], 1e-6, 1e-8, err_msg=name)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_a_month_has_its_own_calendars_days(calendar):
    dates = xr.date_range("2000", "2001", calendar=calendar, inclusive="left")
    tmax = ("time", 30 + np.arange(len(dates)) % 3, {"units": "degC"})
    daily = xr.Dataset({"tmax": tmax}, {"time": dates})
    found = he.indices(daily, x=INDICES["hot"], years=2000, time="month")["x_above_25"]
    assert found.values.tolist() == [np.bincount(dates.month)[1:].tolist()]


def test_a_gap_spoils_its_own_month_and_no_other():
    daily = dataset(invented(0))
    for values in daily.values():
        values.loc["2001-02-10", 0] = np.nan
    is_missing = everything(daily, "month").to_dataarray().isnull()
    assert is_missing.sel(year=2001, month=2).isel(place=0).all()
    assert is_missing.sum() == is_missing.sizes["variable"]


@pytest.mark.parametrize(("time", "season"), [("month", ""), ("year", "_july")])
def test_no_allowance_turns_a_month_without_weather_into_zero(time, season):
    daily, seasons = dataset(invented(0)), {"july": [7, 7]} if season else None
    daily["tmax"].loc["2001-07", 0] = np.nan
    settings = {**SPELLS, "measures": f"days{season}", "max_missing_days": 60}
    found = he.heatwaves(daily, years=YEARS, time=time, seasons=seasons, **settings)
    assert all(values.isnull().sum() == 1 for values in found.values())


def test_shorter_rows_replace_the_default_quarters_but_not_ones_that_are_asked_for():
    def measured(**settings):
        return {f.measure for f in measures_with(**settings).catalogue.features}

    assert measured(time="month") == measured(time="quarter") == {"days", "longest", "count"}
    assert measured(time="month", heatwaves={"measures": ["days", "days_q3"]}) == {
        "days",
        "days_q3",
    }


def test_words_follow_the_period():
    names = ["tmax_above_35_d3_days", "tmax_above_35_d3_count_q3", "wet"]
    days, count, wet = catalogue_of(names, {"wet": INDICES["wet"]}, time=Time.MONTH).features
    assert (days.measure_words, days.unit) == ("heatwave days in the month", "heatwave day")
    assert count.measure_words == "number of heatwaves begun in the month, if in July–September"
    assert wet.measure_words == wet.group.words == "total rain in the month"


@pytest.mark.parametrize(
    ("time", "indices", "message"),
    [
        ("week", {"x": {"kind": "mean"}}, "time: .*'month', not 'week'"),
        ("month", {"x": {"kind": "mean", "season": "q3"}}, "indices.x.season: a month outside"),
        ("quarter", {"x": {"kind": "total", "season": "summer"}}, "summer begins or ends inside"),
        ("quarter", {"quarter": {"kind": "total"}}, "quarter would name two columns"),
    ],
)
def test_what_has_no_meaning_by_period_is_refused(time, indices, message):
    with pytest.raises(InputError, match=message):
        measures_with(time=time, indices=indices, seasons={"summer": [6, 8]})


def test_a_grid_is_aggregated_by_month_and_the_sea_gets_no_weight():
    import geopandas
    import shapely

    weather = invented(0, places=4)
    weather["rain"][:, 3] = np.nan
    cells = {"time": DATES, "lat": [-0.5, 0.5], "lon": [10.5, 11.5]}
    grid = xr.Dataset({"rain": (list(cells), weather["rain"].reshape(-1, 2, 2))}, cells)
    wet = {"kind": "total", "degree": 2, "season": "q3"}
    heat = he.indices(grid, wet=wet, years=YEARS, time="month")
    regions = geopandas.GeoDataFrame({"region": ["a"]}, geometry=[shapely.box(10, -1, 12, 1)])
    table = he.aggregate(heat, regions.set_crs(4326))

    rain = pd.Series(weather["rain"][:, :3].mean(axis=1, dtype=float), DATES)["2000":]
    expected = rain.where(rain.index.quarter == 3, 0).resample("MS").sum()
    assert list(table) == ["region", "year", "month", "wet", "wet_2"]
    assert TableNotes.read(table).time is Time.MONTH
    assert (table["month"] == expected.index.month).all()
    np.testing.assert_allclose(table[["wet", "wet_2"]].T, [expected, expected**2], 1e-6)
    with pytest.raises(InputError, match="yearly is not by month"):
        he.aggregate(heat.assign(yearly=heat["wet"].sum("month")), regions)
    with pytest.raises(InputError, match="must run from 1 to 12"):
        he.aggregate(heat.assign_coords(month=range(12)), regions)
