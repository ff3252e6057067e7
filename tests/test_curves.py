"""A group's basis, and the days that lie beneath its curve."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

import heatwave_econ as he
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.features import Feature
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.io.stored_levels import AboutLevels
from heatwave_econ.study.curve_axis import TAIL, curve_axis

DATES, YEARS, SEASONS = pd.date_range("2000", "2007-12-31"), (2000, 2007), {"warm": (4, 9)}
IN_SEASON = (DATES.month >= 4) & (DATES.month <= 9)
DAILY = {
    "bins": {"kind": "bins", "edges": [-30, 10, 15, 20, 25, 55], "season": "warm"},
    "dd": {"kind": "degree_days", "edges": [10, 29], "season": "warm"},
    "home": {
        "kind": "degree_days",
        "variable": "tmean",
        "edges": [18],
        "under": True,
        "season": "warm",
    },
    "hot": {"kind": "days_above", "thresholds": [30, 25.5], "season": "warm"},
    "cold": {"kind": "days_below", "thresholds": [-12.5, 5], "season": "warm"},
    "poly": {"kind": "polynomial", "season": "warm"},
    "spl": {"kind": "spline", "knots": [5, 12, 20, 26], "season": "warm"},
    "rainy": {"kind": "polynomial", "variable": "rain", "degree": 2, "season": "warm"},
}
INDICES = {**DAILY, "wet": {"kind": "total", "degree": 2}}
CATALOGUE = measures_with(indices=INDICES, seasons=SEASONS).catalogue
PLACES = pd.DataFrame({"latitude": [40] * 10 + [41] * 10, "longitude": [*range(10)] * 2})
PLACES["region"] = list("abcdefghijklmnopqrst")


@pytest.fixture(scope="module")
def daily():
    """The northern row of cells is 15 °C colder."""
    rng, shape = np.random.default_rng(0), (len(DATES), 2, 10)
    low = rng.normal(14, 4, shape) - [[0], [15]]
    weather = {"tmin": low, "tmax": low + rng.uniform(4, 14, shape)}
    weather["rain"] = rng.gamma(0.3, 9, shape)
    data = {name: (("time", "lat", "lon"), values) for name, values in weather.items()}
    return xr.Dataset(data, {"time": DATES, "lat": [40, 41], "lon": range(10)})


def southern_panel(daily, **options):
    heat = he.aggregate(he.indices(daily, INDICES, years=YEARS, seasons=SEASONS, **options), PLACES)
    outcome = heat.loc[heat["region"] < "k", ["region", "year"]]
    outcome["value"] = np.random.default_rng(0).normal(size=len(outcome))
    return he.build_panel(
        outcome, heat, PLACES, indices=INDICES, seasons=SEASONS, transform="level", lags=0
    )


@pytest.fixture(scope="module")
def counted(daily):
    return southern_panel(daily, histograms=True)


@pytest.fixture(scope="module")
def uncounted(daily):
    return southern_panel(daily)


@pytest.fixture(scope="module")
def south(daily):
    days = daily.isel(lat=0, time=IN_SEASON)
    return days.assign(tmean=(days["tmax"] + days["tmin"]) / 2)


def test_the_basis_summed_over_the_days_is_the_index():
    rng = np.random.default_rng(0)
    degc, rain = (2 * rng.normal(15, 9, 366)).round() / 2, rng.gamma(0.3, 9, 366).round()
    weather = {"tmax": degc + 2**-14, "tmin": degc - 2**-14, "rain": rain}
    daily = xr.Dataset(
        {v: ("time", values) for v, values in weather.items()}, {"time": DATES[:366]}
    )
    found = he.indices(daily, INDICES, years=2000, seasons=SEASONS)
    for group in INDICES:
        basis = basis_of(CATALOGUE.members(group))
        values = weather.get(basis.group.variable, degc)
        rows = basis.at(values[IN_SEASON[:366]] if basis.is_daily else values.sum())
        np.testing.assert_allclose(rows.sum(axis=0), found[basis.names].to_array()[:, 0], 1e-5)


def test_a_spell_or_a_users_column_has_no_basis():
    assert basis_of(CATALOGUE.members("tmax_p95_w15_d6_moving")) is None
    assert basis_of([Feature.own("dd_over_29")]) is None


@given(st.lists(st.integers(-20, 40), min_size=3, max_size=8, unique=True).map(sorted))
def test_the_spline_spans_scipys_natural_splines_and_is_straight_beyond_its_knots(knots):
    catalogue = measures_with(heatwaves=None, indices={"s": {"kind": "spline", "knots": knots}})
    x = np.linspace(-30, 50, 801)
    ours = np.column_stack([np.ones(len(x)), basis_of(catalogue.catalogue.features).at(x)])
    natural, inside = (
        CubicSpline(knots, np.eye(len(knots)), bc_type="natural"),
        x.clip(knots[0], knots[-1]),
    )
    theirs = natural(inside) + (x - inside)[:, None] * natural(inside, 1)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-5)


@pytest.mark.parametrize(("group", "variable"), [("spl", "tmean"), ("rainy", "rain")])
def test_a_curve_covers_the_days_of_the_regions_studied_and_no_more(
    counted, south, group, variable
):
    axis, values = curve_axis(counted, group), south[variable].to_numpy().ravel()
    np.testing.assert_allclose(axis.counts, np.histogram(values, axis.edges)[0] / 80, 2e-3)
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="inverted_cdf")
    assert axis.edges[0] <= low < axis.edges[1] and axis.edges[-2] <= high < axis.edges[-1]
    assert (axis.x[0], axis.x[-1]) == (axis.edges[0], axis.edges[-1])
    assert not axis.contrasts[axis.x == axis.reference].any()


def test_without_a_histogram_heating_degree_days_reach_the_coldest_seasons_shortfall(
    uncounted, south
):
    shortfall = (18 - south["tmean"]).clip(0).groupby("time.year").mean()
    axis = curve_axis(uncounted, "home")
    assert axis.x[0] == pytest.approx(18 - shortfall.max().item(), abs=1e-4)
    assert axis.reference == 18 < axis.x[-1]


def test_beneath_degree_days_lies_the_time_spent_at_each_temperature(counted, south):
    axis = curve_axis(counted, "dd")
    middle, half = south["tmean"].to_numpy(), (south["tmax"] - south["tmin"]).to_numpy() / 2
    below = np.arccos(((middle - axis.edges[:, None, None]) / half).clip(-1, 1)) / np.pi
    expected = np.diff(below.sum(axis=(1, 2))) / 80
    assert np.abs(axis.counts.cumsum() - expected.cumsum()).max() < 0.01 * 183
    assert axis.reference == 10 and axis.x[-1] > middle.max()


@pytest.mark.parametrize(
    ("group", "variable", "x", "reference"),
    [
        ("bins", "tmean", [-10, 12.5, 17.5, 22.5, 40], 17.5),
        ("hot", "tmax", [23.25, 27.75, 32.25], 23.25),
        ("cold", "tmin", [-3.75, 13.75], 13.75),
    ],
)
def test_steps_count_their_own_days_and_empty_ones_are_not_drawn(
    uncounted, south, group, variable, x, reference
):
    axis = curve_axis(uncounted, group)
    assert (axis.x.tolist(), axis.reference) == (x, reference)
    expected = np.histogram(south[variable], [-99, *axis.edges[1:-1], 99])[0] / 80
    np.testing.assert_allclose(axis.counts, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("group", "low", "high"), [("dd", "tmin", "tmax"), ("poly", "tmean", "tmean")]
)
def test_without_a_histogram_a_curve_keeps_to_values_that_were_reached(
    uncounted, south, group, low, high
):
    axis = curve_axis(uncounted, group)
    assert axis.counts is None and axis.reference in axis.x
    assert south[low].min() <= axis.x[0] < axis.x[-1] <= south[high].max()
    assert axis.contrasts.any(axis=0).all()


def test_a_total_is_drawn_over_the_seasons_that_occurred(uncounted):
    axis, totals = curve_axis(uncounted, "wet"), uncounted.column("wet")
    assert axis.edges[0] <= totals.min() < axis.edges[1]
    assert axis.edges[-2] <= totals.max() < axis.edges[-1]
    assert axis.counts.sum() == pytest.approx(1)
    np.testing.assert_allclose(axis.contrasts[:, 1], axis.x**2 - axis.reference**2)


def test_histograms_that_could_not_be_used_are_refused(daily):
    with pytest.raises(he.InputError, match="histograms: a mean or a total"):
        he.indices(daily, wet={"kind": "total"}, years=YEARS, histograms=True)


def test_a_catalogue_of_an_earlier_release_regains_its_seasons_and_thresholds():
    old = {name: index for name, index in INDICES.items() if name in ("hot", "cold", "dd", "wet")}
    old["july"] = {"kind": "mean", "season": "july"}
    old["winter"] = {"kind": "bins", "edges": [0], "season": "winter"}
    seasons = {**SEASONS, "july": (7, 7), "winter": (12, 2)}
    catalogue = measures_with(indices=old, seasons=seasons).catalogue
    about = AboutLevels(catalogue=catalogue, weather=WeatherOrigin(), planted=None)
    stored = json.loads(about.model_dump_json())
    for feature in stored["catalogue"]["features"]:
        del feature["threshold"], feature["term"]
        del feature["group"]["season"], feature["group"]["knots"]
    assert AboutLevels.model_validate(stored).catalogue.features == catalogue.features


def monthly_panel(daily, months):
    measured = he.indices(
        daily, INDICES, years=YEARS, time="month", seasons=SEASONS, histograms=True
    )
    heat = he.aggregate(measured, PLACES)
    is_kept = (heat["region"] < "k") & heat["month"].isin(months)
    outcome = heat.loc[is_kept, ["region", "year", "month"]]
    outcome["value"] = np.random.default_rng(0).normal(size=len(outcome))
    return he.build_panel(
        outcome, heat, PLACES, indices=INDICES, seasons=SEASONS, transform="level", lags=0
    )


def test_a_daily_curve_has_the_same_axis_by_month_as_by_year(daily, counted):
    panel = monthly_panel(daily, range(1, 13))
    for group in DAILY:
        by_month, by_year = curve_axis(panel, group), curve_axis(counted, group)
        assert by_month.reference == by_year.reference
        np.testing.assert_array_equal(by_month.x, by_year.x)
        np.testing.assert_allclose(by_month.counts, by_year.counts)


def test_a_panel_of_some_months_does_not_borrow_the_others_days(daily):
    panel = monthly_panel(daily, [1, 7, 8])
    assert curve_axis(panel, "bins").counts.sum() == pytest.approx(62)
    smooth = curve_axis(panel, "poly")
    assert smooth.counts is None and 14 < smooth.x.min() < smooth.x.max() < 23
