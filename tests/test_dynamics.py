"""Check the response over later years, its band, and the persistence that it names."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from test_verdict import Lattice, judged

import heatwave_econ as he
from heatwave_econ.study.estimate.dynamics import _persistence
from heatwave_econ.study.results.dynamics import Step


def respond(world, path, noise=1.0):
    """Return an outcome in levels whose response follows `path`, and then keeps its last value."""
    return noise * world.outcome() + lfilter(np.diff(path, prepend=0), [1, -1], world.heat["hot"])


def test_the_response_equals_a_distributed_lag_by_feasible_gls_on_dummies():
    import statsmodels.api as sm

    world = Lattice(0, side=5, years=16)
    outcome = respond(world, [-1, -0.5, -0.2]) + world.field()
    found = judged(world.panel(outcome, feature="hot", horizon=3))

    heat = world.heat["hot"] - world.heat["hot"][:, 1:].mean(axis=1, keepdims=True)
    lags = [np.pad(heat, [(0, 0), (k, 0)])[:, 1:16].ravel() for k in range(4)]
    region, year = np.indices((25, 15)).reshape(2, -1)
    dummies = np.hstack([pd.get_dummies(region), pd.get_dummies(year)]).astype(float)
    within = [sm.OLS(x, dummies).fit().resid for x in [np.diff(outcome).ravel(), *lags]]

    def earlier(values):
        by_year = values.reshape(25, 15)
        return np.column_stack(
            [np.pad(by_year, [(0, 0), (k, 0)])[:, :15].ravel() for k in (1, 2, 3)]
        )

    errors = sm.OLS(within[0], np.transpose(within[1:])).fit().resid
    rho = sm.OLS(errors, earlier(errors)).fit().params
    y, *x = (values - earlier(values) @ rho for values in within)
    expected = sm.OLS(y, np.column_stack([*x, dummies])).fit().params[:4].cumsum()

    table = found.dynamics.tidy()
    np.testing.assert_allclose(table["effect"][1:], expected[1:], atol=1e-5)
    assert tuple(table.loc[0, ["effect", "low", "high"]]) == (found.effect, *found.interval)
    assert (table["band_low"] < table["low"]).all() and (table["high"] < table["band_high"]).all()
    assert found.remaining == table.loc[2, "effect"] and found.dynamics.n_obs == 25 * 15
    drawn = [line.get_ydata() for line in found.dynamics.plot().axes[0].lines]
    assert any(np.array_equal(values, table["effect"]) for values in drawn)


@pytest.mark.parametrize("transform", ["change", "level"])
@pytest.mark.parametrize(
    ("path", "word", "judged_at"),
    [([-1, 0], "passes", 1), ([-1, -1, -1, 0], "passes", 3), ([-1, -0.5], "fades", 5)],
)
def test_the_band_holds_the_whole_path_and_names_it(transform, path, word, judged_at):
    world = Lattice(1, years=40)
    outcome = respond(world, path, noise=0.1)
    panel = world.panel(outcome, missing=0.03, transform=transform, weights="population")
    found = judged(panel, feature="hot").dynamics
    table, truth = found.tidy(), np.pad(path, (0, 6 - len(path)), "edge")
    np.testing.assert_allclose(table["effect"][1:], truth[1:], atol=0.08)
    assert ((table["band_low"] < truth) & (truth < table["band_high"]))[1:].all()
    assert (found.persistence, found.judged_at) == (word, judged_at)


def test_a_control_and_an_exposure_are_held_fixed_in_every_year():
    world = Lattice(2, years=30)
    lasting = world.heat["near"].cumsum(axis=1)
    outcome = world.farms * respond(world, [-2], noise=0.1) + lasting
    panel = world.panel(outcome, feature="hot", controls=["near"], exposures=["farms"])
    found = judged(panel).dynamics
    np.testing.assert_allclose(found.tidy()["effect"], -2 * world.farms.mean(), atol=0.03)
    assert found.persistence == "lasts"


def test_a_table_of_changes_gives_the_response_that_its_panel_does():
    world = Lattice(3, years=30)
    panel = world.panel(respond(world, [-1, -0.4], noise=0.1), missing=0.02, feature="hot")
    bare = he.verdict(panel.tidy(), outcome="outcome", feature="hot", sign_flips=199)
    np.testing.assert_allclose(bare.dynamics.tidy()["effect"], [-1, *5 * [-0.4]], atol=0.1)


def test_no_persistence_is_named_while_the_estimates_interval_holds_zero():
    world = Lattice(3)
    world.farms -= world.farms.mean()
    outcome = world.outcome(4 * world.farms)
    found = judged(world.panel(outcome, exposures=["farms"], feature="hot"))
    assert found.significant and found.interval[0] < 0 < found.interval[1]
    assert found.persistence == "unclear"


def test_the_horizon_is_the_one_asked_for_as_far_as_the_years_allow():
    world = Lattice(4, side=5, years=12)
    short, long = (judged(world.panel(world.outcome(-1), horizon=h)) for h in (0, 30))
    assert short.dynamics.horizon == 0 and short.persistence == "unclear"
    assert np.isnan(short.remaining)
    assert (long.dynamics.horizon, long.dynamics.horizon_asked) == (8, 30)


@settings(max_examples=200, deadline=None)
@given(st.lists(st.floats(-2, 2), min_size=1, max_size=5), st.floats(0.01, 0.3), st.booleans())
def test_a_label_never_says_more_than_the_band(later, error, is_harm):
    effects = np.array([-1.0 if is_harm else 1.0, *later])
    bands = effects[:, None] + [-3 * error, 3 * error]
    steps = [
        Step(periods_later=k, effect=effect, std_error=error, interval=band, band=band)
        for k, (effect, band) in enumerate(zip(effects, bands.tolist(), strict=True))
    ]
    word, at = _persistence(steps, effects, error**2 * np.eye(len(steps)), 3.0)
    low, high = np.sort(bands / effects[0]).T
    if word in ("lasts", "fades"):
        assert low[-1] > 0
    if word in ("passes", "fades"):
        assert high[at] < 1
    if word == "passes":
        assert (low[at:] <= 0).all()


def test_lags_that_would_not_fit_in_memory_are_refused(monkeypatch):
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(10), range(2000, 2015)], names=["region", "year"])
    outcome = pd.Series(rng.normal(size=len(keys)), keys, name="value")
    heat = pd.DataFrame({"x": rng.normal(size=len(keys))}, keys)
    panel = he.build_panel(outcome, heat, transform="level", lags=0)
    monkeypatch.setattr("heatwave_econ.study.estimate.specification._MOST_VALUES", 2 * len(keys))
    with pytest.raises(he.InputError, match="over the limit"):
        he.verdict(panel)
