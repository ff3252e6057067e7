import hypothesis
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from support import obvious

import heatwave_econ as he
from heatwave_econ.config.catalogue import catalogue_of, measures_with
from heatwave_econ.config.load import defaults, merged
from heatwave_econ.measures.humidity import wet_bulb
from heatwave_econ.workflow.runs import Runs

DATES = pd.date_range("1999", "2001-12-31")
YEARS = range(2000, 2002)


def invented(seed, decimals=7, gaps=0.0, dtype=np.float32, places=3):
    rng, shape = np.random.default_rng(seed), (len(DATES), places)
    tmin = 8 - 12 * np.cos(DATES.day_of_year.to_numpy() / 58.1)[:, None] + rng.normal(0, 4, shape)
    tmax = tmin + rng.gamma(3, 3, shape) * (rng.random(shape) > 0.02)
    weather = {"tmax": tmax, "tmin": tmin, "rain": rng.gamma(0.2, 15, shape)}
    return {
        name: np.where(rng.random(shape) < gaps, np.nan, values.round(decimals)).astype(dtype)
        for name, values in weather.items()
    }


def dataset(weather, **units):
    units = {"tmax": "degC", "tmin": "degC", "dew_point": "degC", "rain": "mm", **units}
    data = {v: (("time", "place"), values, {"units": units[v]}) for v, values in weather.items()}
    return xr.Dataset(data, {"time": DATES})


VALUES = st.lists(st.integers(-100, 350), min_size=1, max_size=4, unique=True).map(
    lambda tenths: [value / 10 for value in sorted(tenths)]
)
KNOTS = st.lists(st.integers(-10, 35), min_size=3, max_size=7, unique=True).map(sorted)
VARIABLE = st.sampled_from(["tmax", "tmin", "tmean", "rain"])
KINDS = {
    "degree_days": {"edges": VALUES, "under": st.booleans()},
    "bins": {"variable": VARIABLE, "edges": VALUES, "omit": st.integers(-20, 40)},
    "days_above": {"variable": VARIABLE, "thresholds": VALUES},
    "days_below": {"variable": VARIABLE, "thresholds": VALUES},
    "polynomial": {"variable": VARIABLE, "degree": st.integers(1, 6)},
    "spline": {"variable": VARIABLE, "knots": KNOTS},
    "mean": {"variable": VARIABLE, "degree": st.integers(1, 3)},
    "total": {"variable": VARIABLE, "degree": st.integers(1, 3)},
}


@pytest.mark.parametrize("kind", KINDS)
@given(
    data=st.data(),
    seed=st.integers(0, 1000),
    months=st.tuples(st.integers(1, 12), st.integers(1, 12)),
    decimals=st.sampled_from([0, 1, 7]),
    gaps=st.sampled_from([0, 0.003, 0.1]),
    allowed=st.sampled_from([0, 2, 180]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
@hypothesis.settings(max_examples=20)
def test_indices_equal_the_obvious_version(
    kind, data, seed, months, decimals, gaps, allowed, dtype
):
    settings = data.draw(st.fixed_dictionaries(KINDS[kind]))
    settings |= {"kind": kind, "season": "own", "max_missing_days": allowed}
    weather = invented(seed, decimals, gaps, dtype)
    found = he.indices(dataset(weather), x=settings, seasons={"own": months}, years=YEARS)
    weather["rain"] = weather["rain"].astype(np.float32)  # Rain is measured as it would be stored.
    expected = obvious.index(weather, DATES, YEARS, months, settings)
    np.testing.assert_allclose(found.to_array(), expected, rtol=1e-10, atol=1e-8)


def test_degree_days_are_the_area_under_a_sine_wave():
    weather = invented(0, dtype=float, places=1)
    high, low = (weather[v][DATES.year == 2000] for v in ("tmax", "tmin"))
    degc = (high + low) / 2 + (high - low) / 2 * np.sin(np.linspace(0, 2 * np.pi, 4001)[1:])
    expected = [(degc.clip(10, 29) - 10).mean(axis=1).sum(), (degc - 29).clip(0).mean(axis=1).sum()]
    found = he.indices(dataset(weather), dd={"kind": "degree_days", "edges": [10, 29]}, years=2000)
    assert [found["dd_10_29"].item(), found["dd_over_29"].item()] == pytest.approx(expected, 1e-6)


def test_heating_and_cooling_degree_days_come_from_the_daily_mean():
    weather = invented(0, dtype=float, places=1)
    excess = ((weather["tmax"] + weather["tmin"]) / 2)[DATES.year == 2000] - 18
    settings = {"kind": "degree_days", "variable": "tmean", "edges": [18], "under": True}
    found = he.indices(dataset(weather), dd=settings, years=2000)
    expected = [-excess[excess < 0].sum(), excess[excess > 0].sum()]
    assert [found["dd_under_18"].item(), found["dd_over_18"].item()] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:.*version of xclim")
def test_indices_and_fixed_spells_agree_with_xclim():
    from xclim import compute as xclim

    daily = dataset(invented(0, decimals=1, dtype=float), rain="mm/d").sel(time=slice("2000", None))
    tmax, tmin = daily["tmax"], daily["tmin"]
    tmean = ((tmax + tmin) / 2).assign_attrs(units="degC")
    wanted = {
        "hot": {"kind": "days_above", "thresholds": 30},
        "frost": {"kind": "days_below", "thresholds": 0},
        "average": {"kind": "mean"},
        "wet": {"kind": "total"},
    }
    spells = {"above": {"tmax": 27}, "below": {"tmin": -2}, "percentiles": [], "min_days": 3}
    found = he.indices(daily, wanted, years=YEARS).merge(he.heatwaves(daily, years=YEARS, **spells))
    hot = {"thresh": "27 degC", "window": 3, "freq": "YS"}
    expected = {
        "hot_above_30": xclim.tx_days_above(tmax, "30 degC"),
        "frost_below_0": xclim.frost_days(tmin),
        "average": xclim.tg_mean(tmean),
        "wet": xclim.precip_accumulation(daily["rain"]),
        "tmax_above_27_d3_count": xclim.hot_spell_frequency(tmax, **hot),
        "tmax_above_27_d3_days": xclim.hot_spell_total_length(tmax, **hot),
        "tmax_above_27_d3_longest": xclim.hot_spell_max_length(tmax, **hot),
        "tmin_below_minus2_d3_days": xclim.cold_spell_days(tmin, "-2 degC", 3, "YS"),
    }
    for name, values in expected.items():
        assert values.min() > 0
        np.testing.assert_allclose(found[name], values.transpose("time", ...), 1e-6, err_msg=name)


def test_wet_bulb_solves_the_psychrometers_equation_and_is_near_stulls_fit():
    def saturation(degc):
        return 6.1094 * np.exp(17.625 * degc / (243.04 + degc))

    rng = np.random.default_rng(0)
    air = rng.uniform(-50, 56, 600)
    dew = air - rng.uniform(0, 1, 600) ** 2 * (air + 60) * 0.8
    exact = [
        brentq(lambda w, t=t, d=d: saturation(w) - saturation(d) - 0.668745 * (t - w), d - 1, t + 1)
        for t, d in zip(air, dew, strict=True)
    ]
    found = wet_bulb(air, dew)
    np.testing.assert_allclose(found, exact, atol=1e-3)

    rh = 100 * saturation(dew) / saturation(air)
    stull = air * np.arctan(0.151977 * (rh + 8.313659) ** 0.5) - 4.686035
    stull += np.arctan(air + rh) - np.arctan(rh - 1.676331)
    stull += 0.00391838 * rh**1.5 * np.arctan(0.023101 * rh)
    assert np.abs(found - stull)[(air > 10) & (air < 45) & (rh > 10)].max() < 1
    assert np.isnan(wet_bulb(np.array([np.nan, 20]), np.array([10, np.nan]))).all()


def test_units_make_no_difference():
    weather = invented(0, dtype=float)
    weather["dew_point"] = weather["tmin"] - 1
    other = {
        "tmax": weather["tmax"] + 273.15,
        "tmin": weather["tmin"] * 1.8 + 32,
        "dew_point": weather["dew_point"] + 273.15,
        "rain": weather["rain"] / 86400,
    }
    wanted = {
        "dd": {"kind": "degree_days", "edges": 20},
        "wet": {"kind": "total"},
        "muggy": {"kind": "mean", "variable": "wet_bulb"},
    }
    given = dataset(other, tmax="K", tmin="", dew_point="kelvin", rain="kg m-2 s-1")
    found, expected = (he.indices(d, wanted, years=YEARS) for d in (given, dataset(weather)))
    xr.testing.assert_allclose(found, expected, rtol=1e-5)
    mixed = dataset({**weather, "tmax": other["tmax"]}, tmax="K")
    xr.testing.assert_allclose(he.indices(mixed, wanted, years=YEARS), expected, rtol=1e-5)


def test_a_gap_is_missing_or_an_average_day_and_never_zero():
    rain = np.full((len(DATES), 1), 2.0)
    rain[DATES == "2000-06-10"] = rain[DATES == "2001-01-10"] = np.nan

    def june(**options):
        index = {"kind": "total", "season": "june", **options}
        found = he.indices(dataset({"rain": rain}), x=index, seasons={"june": (6, 6)}, years=YEARS)
        return found["x"].values[:, 0]

    np.testing.assert_array_equal(june(), [np.nan, 60])
    np.testing.assert_allclose(june(max_missing_days=1), [60, 60])


def test_only_the_weather_that_is_needed_is_asked_for():
    def needs(**settings):
        measures = measures_with(seasons={"winter": [12, 2]}, **settings)
        return measures.variables, measures.weather_years

    rain = {"wet": {"kind": "total", "season": "winter"}}
    assert needs() == (["tmax", "tmin"], (1980, 2019))
    assert needs(heatwaves=None, indices=rain) == (["rain"], (1999, 2019))
    assert needs(heatwaves={"measures": "days_winter"})[1] == (1979, 2019)
    assert needs(heatwaves={"baselines": "fixed", "baseline_period": [1991, 2020]})[1] == (
        1991,
        2020,
    )
    muggy = {"percentiles": [], "above": {"wet_bulb": 28}}
    assert needs(heatwaves=muggy) == (["tmax", "dew_point"], (2000, 2019))


def test_a_tables_columns_fall_into_the_groups_of_the_settings_and_not_of_their_names():
    wanted = {
        "dd": {"kind": "degree_days", "edges": [-2.5, 10, 29]},
        "t_2": {"kind": "bins", "edges": [0, 15, 20]},
        "wet": {"kind": "total", "degree": 3},
        "hot": {"kind": "days_above", "thresholds": [30, 35]},
    }
    true = measures_with(indices=wanted).catalogue
    assert catalogue_of(true.names, wanted) == true
    assert list(catalogue_of(["dd_10_29", "dd_over_29"]).groups) == ["dd_10_29", "dd_over_29"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"indices": {"dd": {"kind": "degree_days", "edges": [29, 10]}}}, "edges must rise"),
        ({"indices": {"dd": {"kind": "degree_days", "edges": [50, 86]}}}, "Convert it from °F"),
        ({"indices": {"dd": {"kind": "degree_day", "edges": 10}}}, "^indices.dd.*degree_days"),
        ({"indices": {"dd": {"edges": 10}}}, "^indices.dd.*kind.*degree_days"),
        ({"indices": {"s": {"kind": "spline", "knots": [0, 10]}}}, "give 3 to 12 knots"),
        ({"indices": {"s": {"kind": "spline", "knots": [0, 20, 10]}}}, "knots must rise"),
        ({"indices": {"s": {"kind": "spline", "knots": [32, 50, 86]}}}, "Convert it from °F"),
        ({"indices": {"p": {"kind": "polynomial", "degree": 7}}}, "^indices.p.degree"),
        ({"indices": {"kind": "mean"}}, "a name and then its settings"),
        ({"indices": {"dd": {"kind": "bins"}}}, "^indices.dd.edges is missing"),
        ({"indices": {"h": {"kind": "days_above", "threshold": 3}}}, "Did you mean thresholds"),
        ({"indices": {"m": {"kind": "mean", "season": "growing"}}}, "season 'growing' is unknown"),
        ({"indices": {"year": {"kind": "mean"}}}, "year would name two columns"),
        ({"indices": {"a": {"kind": "mean", "degree": 2}, "a_2": {"kind": "total"}}}, "a_2 would"),
        ({"indices": {"a b": {"kind": "mean"}}}, "letters, digits and _"),
        ({"seasons": {"growing": [4, 5, 6]}}, "first and last month"),
        ({"seasons": {"growing": ["April", "May"]}}, "first and last month"),
        ({"seasons": {"q1": [1, 2]}}, "q1 is a quarter"),
        ({"heatwaves": None}, "something to measure"),
    ],
    ids=str,
)
def test_faults_in_the_settings_are_named(settings, message):
    with pytest.raises(he.InputError, match=message):
        measures_with(**settings)


def test_the_usual_measures_are_forced_in_beside_a_studys_own_controls():
    own = {"heatwaves": None, "indices": {"m": {"kind": "mean"}}, "model": {"controls": "smoke"}}
    runs = Runs(merged(defaults(), own))
    with_rain = runs["sample/robustness/with_rain"].settings
    assert with_rain.model.controls == ["smoke", "usual_rain"]
    assert with_rain.catalogue.names == ["m", "usual_rain", "usual_rain_2"]
    assert runs["sample/robustness/type_8_quantiles"].settings.heatwaves is None
