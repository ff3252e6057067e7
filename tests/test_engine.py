import hypothesis
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import example, given
from hypothesis import strategies as st
from support import obvious

import heatwave_econ
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError
from heatwave_econ.measures.families import families
from heatwave_econ.measures.family import Block

SEASONS = {"growing": [4, 9], "winter": [12, 2], "harvest_year": [7, 6]}
MEASURES = [s + p for s in ("days", "longest", "count") for p in ("", "_q1", "_q2", "_q3", "_q4")]
OTHERS = ["excess", "excess_q3"] + [
    f"{statistic}_{season}"
    for statistic in ("days", "longest", "count", "excess")
    for season in SEASONS
]
ONE = {
    "percentiles": 90,
    "window_days": 5,
    "min_days": 3,
    "baselines": "fixed",
    "baseline_years": 3,
}
NAME = "tmax_p90_w5_d3_fixed"


def weather(seed, dates, places, dtype=np.float32):
    values = np.random.default_rng(seed).normal(size=(len(dates), places))
    for day in range(1, len(values)):
        values[day] += 0.8 * values[day - 1]
    return (2 * values - 10 * np.cos(dates.day_of_year.to_numpy() / 58.1)[:, None]).astype(dtype)


def dataset(values, dates):
    return xr.Dataset({"tmax": (("time", "place"), values)}, {"time": dates})


def some_of(values, most=2):
    return st.lists(values, min_size=1, max_size=most, unique=True)


def measured(measures, values, reference=None):
    days = Days(*measures.weather_years)
    block = Block({"tmax": values}, None if reference is None else Block({"tmax": reference}))
    return {
        name: found
        for family in families(measures, days, measures.catalogue.groups)
        for name, found in zip(family.features, family.measure(block).features, strict=True)
    }


def assert_obvious(seed, first, n_years, settings, decimals, gaps, dtype):
    years = {"first": first, "last": first + n_years - 1}
    measures = measures_with(
        years=years, heatwaves={**settings, "variables": ["tmax"]}, seasons=SEASONS
    )
    dates = pd.to_datetime(Days(*measures.weather_years).dates.astype(str))
    values = weather(seed, dates, 2, dtype).round(decimals)
    values[np.random.default_rng(seed).random(values.shape) < gaps] = np.nan

    found, expected = measured(measures, values), obvious.features(values, dates, measures)
    assert sorted(found) == sorted(expected) == sorted(measures.catalogue.names)
    for name in expected:
        tolerance = 1e-6 if "excess" in name else 0
        np.testing.assert_allclose(found[name], expected[name], tolerance, tolerance, err_msg=name)


CHOICES = {
    "percentiles": some_of(
        st.sampled_from([50, 75, 90, 92.5, 95, 99.9])
        | st.floats(50, 99.9).map(lambda p: round(p, 3))
    ),
    "window_days": some_of(st.sampled_from([1, 3, 5, 15, 31])),
    "min_days": some_of(st.integers(1, 7)),
    "baselines": some_of(st.sampled_from(["fixed", "moving"])),
    "baseline_years": st.integers(1, 6),
    "measures": some_of(st.sampled_from(MEASURES), 5),
    "quantile_type": st.sampled_from([7, 8]),
    "remove_seasonal_cycle": st.booleans(),
    "cross_new_year": st.booleans(),
    "max_missing_days": st.sampled_from([0, 3, 180]),
}
WEATHER = {
    "seed": st.integers(0, 2**32 - 1),
    "n_years": st.integers(1, 3),
    "decimals": st.sampled_from([0, 1, 7]),
    "gaps": st.sampled_from([0, 0, 0.001, 0.15]),
    "dtype": st.sampled_from([np.float32, np.float64]),
}


@given(
    first=st.sampled_from([1899, 1999, 2000, 2003]),
    settings=st.fixed_dictionaries(CHOICES),
    **WEATHER,
)
@example(
    seed=1, first=2000, n_years=2, settings={"measures": MEASURES}, decimals=7, gaps=0, dtype="f4"
)
@hypothesis.settings(max_examples=25)
def test_features_equal_the_obvious_version(seed, first, n_years, settings, decimals, gaps, dtype):
    assert_obvious(seed, first, n_years, settings, decimals, gaps, dtype)


@given(
    settings=st.fixed_dictionaries(
        {
            **CHOICES,
            "percentiles": st.lists(st.sampled_from([50, 90, 99.9]), max_size=1),
            "cold_percentiles": some_of(st.sampled_from([1, 5, 10, 12.5, 50]), 1),
            "window_days": some_of(st.sampled_from([1, 5, 7]), 1),
            "baselines": st.sampled_from([["fixed"], ["moving", "fixed"]]),
            "baseline_years": st.integers(2, 4),
            "baseline_period": st.sampled_from([None, (1997, 2001), (2000, 2001), (2002, 2004)]),
            "above": st.sampled_from([{}, {"tmax": [8.1, -3]}]),
            "below": st.sampled_from([{}, {"tmax": [-9]}]),
            "measures": some_of(st.sampled_from(OTHERS), 3).map(lambda m: [*m, "longest"]),
        }
    ),
    **WEATHER,
)
@hypothesis.settings(max_examples=25)
def test_other_spells_equal_the_obvious_version(seed, n_years, settings, decimals, gaps, dtype):
    assert_obvious(seed, 2000, n_years, settings, decimals, gaps, dtype)


def test_excess_follows_a_baseline_that_moves_past_its_own_length():
    settings = {"measures": "excess", "baselines": "moving", "baseline_years": 3, "min_days": 2}
    assert_obvious(0, 2000, 8, settings, 1, 0, np.float32)


def test_years_inside_a_pinned_baseline_are_as_often_hot_as_those_outside():
    """Judged against their own days too, they would have 4.4% where the others have 6.7%."""
    dates = pd.date_range("1990", "2009-12-31")
    values = np.random.default_rng(0).normal(size=(len(dates), 96))
    settings = {**ONE, "percentiles": 95, "min_days": 1, "baseline_period": (1990, 1999)}
    del settings["baseline_years"]
    found = heatwave_econ.heatwaves(dataset(values, dates), years=(1990, 2009), **settings)
    share = found["tmax_p95_w5_d1_fixed_days"] / 365
    assert float(share[:10].mean()) == pytest.approx(float(share[10:].mean()), abs=0.004)


@pytest.mark.parametrize("cycle", [False, True])
def test_thresholds_can_be_held_at_those_of_other_weather(cycle):
    settings = {**ONE, "variables": "tmax", "measures": ["days", "excess"]}
    measures = measures_with(
        years={"first": 2000, "last": 2000}, heatwaves={**settings, "remove_seasonal_cycle": cycle}
    )
    dates = pd.date_range("1997", "2000-12-31")
    values = weather(0, dates, 3)
    held = measured(measures, values + 2, values)
    spliced = measured(measures, np.where((dates.year == 2000)[:, None], values + 2, values))
    np.testing.assert_equal(held, spliced)
    assert (held[f"{NAME}_days"] > measured(measures, values)[f"{NAME}_days"]).all()


@pytest.mark.parametrize(("quantile_type", "alpha"), [(7, 1), (8, 1 / 3)])
def test_thresholds_agree_with_xclim(quantile_type, alpha):
    from xclim.core.calendar import percentile_doy

    dates = xr.date_range("1990-01-01", "2000-12-31", calendar="noleap", use_cftime=True)
    values = np.random.default_rng(0).normal(size=(len(dates), 2))
    baseline = dataset(values, dates)["tmax"][:-365].assign_attrs(units="K")
    threshold = (
        percentile_doy(baseline, 15, 95, alpha=alpha, beta=alpha)
        .squeeze()
        .transpose("dayofyear", ...)
    )
    # Away from New Year, where xclim does not wrap, sit just above and just below its thresholds.
    values[-365:] = -50
    values[-358:-7] = threshold[7:-7] + np.array([1e-9, -1e-9])
    settings = {**ONE, "percentiles": 95, "window_days": 15, "min_days": 1, "baseline_years": 10}
    found = heatwave_econ.heatwaves(
        dataset(values, dates), years=(2000, 2000), quantile_type=quantile_type, **settings
    )
    assert found["tmax_p95_w15_d1_fixed_days"].values.tolist() == [[351, 0]]


def flat(hot_days, first=2004, last=2005, **settings):
    """Measure constant weather with some days raised."""
    dates = pd.date_range(f"{first - 3}-01-01", f"{last}-12-31")
    values = pd.Series(10.0, dates)
    for span, value in hot_days.items():
        values[span.split(":")[0] : span.split(":")[-1]] = value
    daily = dataset(values.to_numpy()[:, None], dates)
    found = heatwave_econ.heatwaves(
        daily, years=(first, last), **{**ONE, "measures": MEASURES, **settings}
    )
    return {name.removeprefix(NAME + "_"): found[name].values[:, 0].tolist() for name in found}


def test_a_tie_is_not_hot():
    assert flat({})["days"] == [0, 0]


def test_a_leap_day_is_a_real_day():
    assert flat({"2004-02-28:2004-03-01": 11})["longest"] == [3, 0]


def test_a_day_counts_to_its_quarter_and_a_heatwave_to_its_first_days():
    found = flat({"2004-03-30:2004-04-03": 11})
    assert [found[m][0] for m in ("days_q1", "days_q2", "count_q1", "count_q2", "longest_q1")] == [
        2,
        3,
        1,
        0,
        5,
    ]


def test_runs_are_cut_at_new_year_unless_allowed_to_cross():
    run = {"2004-12-25:2005-01-02": 11}
    cut, crossing = flat(run), flat(run, cross_new_year=True)
    assert (cut["days"], cut["longest"]) == ([7, 0], [7, 0])
    assert (crossing["days"], crossing["longest"], crossing["count"]) == ([7, 2], [9, 0], [1, 0])


def test_a_season_across_new_year_belongs_to_the_year_it_ends_in_and_keeps_its_runs():
    measures = ["days_winter", "longest_winter", "longest"]
    found = flat({"2004-12-25:2005-01-02": 11}, measures=measures, seasons=SEASONS)
    assert [found[measure] for measure in measures] == [[0, 9], [0, 9], [7, 0]]


def test_december_window_includes_january_and_the_reverse():
    assert flat({"2004-12-29:2004-12-31": 11})["count"] == [1, 0]
    assert flat({"2004-12-29:2004-12-31": 11, "2001-01-01:2001-01-02": 30})["count"] == [0, 0]
    assert flat({"2004-01-01:2004-01-03": 11, "2003-12-30:2003-12-31": 30})["count"] == [0, 0]


def test_a_gap_is_missing_not_zero_unless_allowed():
    gap = {"2005-07-01": np.nan}
    np.testing.assert_array_equal(flat(gap)["count"], [0, np.nan])
    assert flat(gap, max_missing_days=1)["count"] == [0, 0]


@pytest.mark.parametrize(
    "change",
    [
        {"percentiles": 80},
        {"window_days": 31},
        {"min_days": 2},
        {"baselines": "moving"},
        {"baseline_years": 2},
        {"measures": "count_q4"},
        {"quantile_type": 8},
        {"remove_seasonal_cycle": True},
    ],
    ids=str,
)
def test_each_setting_changes_the_features(change):
    dates = pd.date_range("1997", "2002-12-31")
    daily = dataset(weather(0, dates, 5), dates)
    before, after = (
        heatwave_econ.heatwaves(daily, years=(2000, 2002), **{**ONE, "measures": "days", **c})
        .to_array()
        .values
        for c in ({}, change)
    )
    assert not np.array_equal(before, after)


def test_results_keep_their_labels_whatever_the_layout_order_or_threads():
    dates = pd.date_range("1996", "2001-12-31")
    values = weather(1, dates, 150).reshape(-1, 10, 15)
    daily = xr.Dataset(
        {"TASMIN": (("time", "y", "x"), values)}, {"time": dates, "x": np.arange(15) * 2}
    )
    whole = heatwave_econ.heatwaves(daily, years={"first": 2000, "last": 2001}, threads=1, **ONE)
    backwards = daily.transpose("y", "time", "x").isel(time=slice(None, None, -1))
    xr.testing.assert_identical(
        whole, heatwave_econ.heatwaves(backwards, first=2000, last=2001, **ONE)
    )
    single = heatwave_econ.heatwaves(daily.isel(y=9, x=14), years=(2000, 2001), **ONE)
    xr.testing.assert_equal(whole.isel(y=9, x=14), single)
    assert whole["tmin_p90_w5_d3_fixed_days"].dims == ("year", "y", "x")


@pytest.mark.parametrize(
    ("calendar", "days"), [("360_day", 360), ("noleap", 365), ("all_leap", 366)]
)
def test_model_calendars_count_their_own_days(calendar, days):
    dates = xr.date_range("1997", periods=4 * days, calendar=calendar, use_cftime=True)
    values = (dates.year == 2000).astype(float)[:, None]
    found = heatwave_econ.heatwaves(dataset(values, dates), years=(2000, 2000), **ONE)
    assert found[f"{NAME}_longest"].item() == days


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.drop_sel(time="1999-05-04"), "1999-05-04"),
        (lambda d: d.sel(time=slice("2000-03")), "runs from 1997-01-01 to 2000-03-31"),
        (lambda d: xr.concat([d, d.isel(time=[3])], "time"), "several steps on 1997-01-04"),
        (lambda d: d.where(d.time != d.time[9], -9999), "place 0 on 1997-01-10 comes to -9999"),
        (lambda d: d.where(d.time != d.time[9], -99), "1997-01-10 comes to -99 °C.*NaN"),
        (lambda d: (d * 1.8 + 62).where(d.time != d.time[9], -99), r"\(-99 °F\), too cold"),
        (lambda d: d.assign(tmin=d["tmax"] + 8), "swapped"),
        (lambda d: d.rename(tmax="rain"), "no tmax"),
        (lambda d: d.astype(str), "no numbers"),
        (lambda d: d["tmax"], "Dataset"),
    ],
)
def test_bad_weather_is_named(spoil, message):
    dates = pd.date_range("1997", "2000-12-31")
    with pytest.raises(InputError, match=message):
        heatwave_econ.heatwaves(
            spoil(dataset(weather(0, dates, 1), dates)), years=(2000, 2000), **ONE
        )
