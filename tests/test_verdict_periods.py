"""Check the test, the dynamics and the published checks by month, with any effects, on counts."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.literal_verdict import Inputs, LiteralVerdict, dummies
from support.monthly import world
from support.simulate import INFERENCE, SELECTION
from test_verdict_equations import FLIPS, close, column

import heatwave_econ as he
from heatwave_econ.core.errors import InputError
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.checks.placebo import Placebos
from heatwave_econ.study.design import build_design
from heatwave_econ.study.verdict.decide import run_test

FEW = INFERENCE.changed(sign_flips=199, placebos=19, resamples=19)
CASES = {
    "months, with parents' years": {
        "time": "month", "years": 6, "effects": ["region*month", "parent*year"],
        "controls": ["wet"], "weights": "population",
    },
    "quarterly changes with gaps": {
        "transform": "change", "lags": 1, "missing": 0.04, "trends": "region", "trend_degree": 2,
    },
    "no effects of regions": {"effects": ["parent", "zone*year", "quarter"], "missing": 0.03},
    "lags and by": {"weather_lags": 1, "by": "income_group", "lagged": 2.0, "effect": 0.0},
    "no first quarters": {"skipped": 0, "trends": "parent", "trend_degree": 2},
    "years, with a curved trend": {
        "time": "year", "years": 14, "effects": ["region", "zone*year"], "trends": "region",
        "trend_degree": 3, "weather_lags": 4, "controls": ["wet"],
    },
    "counts": {"family": "poisson", "effect": 5.0, "controls": ["wet"]},
}  # fmt: skip


def study(
    time="quarter", n=10, years=7, effect=0.2, lagged=0.0, transform="level", lags=0, missing=0.0,
    skipped=None, **model,
):  # fmt: skip
    """Make a small panel, and give its verdict and the same data as plain values."""
    is_count = "family" in model
    made = world(1, time=time, n=n, years=years, effect=effect, lagged=lagged, counts=is_count)
    per_year, first = made.time.per_year, 2000 * made.time.per_year
    level = made.outcome["value"].to_numpy(float, copy=True).reshape(n, -1)
    level[np.random.default_rng(0).random(level.shape) < missing] = np.nan
    if skipped is not None:
        level[:, skipped::per_year] = np.nan
    made = made._replace(outcome=made.outcome.assign(value=level.ravel()))
    panel = made.panel(transform=transform, lags=lags, trim_percentiles=None, **model)

    def series(values):
        cells = np.ndenumerate(np.reshape(values, (n, -1)))
        return {(i, first + t): value for (i, t), value in cells if not np.isnan(value)}

    parents, people = np.arange(n) * 5 // n, made.outcome["population"].to_numpy()
    labels = {
        "region": lambda i, _: i,
        "parent": lambda i, _: parents[i],
        "zone": lambda i, _: i % 3,
        "year": lambda _, t: t // per_year,
        time: lambda _, t: t % per_year if per_year > 1 else t,
    }
    crossed = [effect.split("*") for effect in model.get("effects", [f"year*{time}"])]
    effects = [lambda i, t, by=by: tuple(labels[name](i, t) for name in by) for by in crossed]
    known = series(np.diff(level, prepend=np.nan) if transform == "change" else level)
    means = None
    if is_count:
        import statsmodels.api as sm

        groups = [[(i, t % per_year) for i, t in known], [t for _, t in known]]
        columns = np.column_stack([made.heat["wet"], dummies(groups[0]), dummies(groups[1])[:, 4:]])
        fit = sm.GLM(level.ravel(), columns, sm.families.Poisson(), exposure=people).fit(tol=1e-12)
        known = series(100 * (fit.params[0] * columns[:, 0] + level.ravel() / fit.mu - 1))
        means = series(fit.mu)
    rows = [(i, t) for i, t in known if all((i, t - lag) in known for lag in range(lags + 1))]
    inputs = Inputs(
        rows=rows,
        outcome={(i, t - lag): known[i, t - lag] for i, t in rows for lag in range(lags + 1)},
        is_differenced=transform == "change",
        weather={name: series(made.heat[name].to_numpy()) for name in ("hot", "wet")},
        parents=parents,
        centres=made.regions[["latitude", "longitude"]].to_numpy(),
        weights=people.reshape(n, -1).mean(axis=1) if "weights" in model else np.ones(n),
        forced=model.get("controls", []),
        per_year=per_year,
        effects=effects,
        has_date_effects=any({"year", time} <= set(by) for by in crossed),
        trends=model.get("trends", "none"),
        trend_degree=model.get("trend_degree", 1),
        weather_lags=model.get("weather_lags", 0),
        by=np.resize(["poor", "rich"], n) if "by" in model else None,
        means=means,
    )
    return he.verdict(panel, sign_flips=FLIPS, seed=0), inputs


@cache
def both(case):
    found, inputs = study(**CASES[case])
    return found, LiteralVerdict(inputs, FLIPS)


def p_of(panel):
    return run_test(panel, FEW)[1].p.min()


def with_outcome(made, values):
    return made._replace(outcome=made.outcome.assign(value=np.asarray(values)))


@pytest.mark.parametrize("case", CASES)
def test_every_view_equals_the_literal_equations(case):
    found, literal = both(case)
    assert [(v.weights, v.feature, (v.by_value, v.weather_lag)) for v in found.views] == [
        (v.weights, v.feature, v.part) for v in literal.views
    ]
    for name in ("t", "p", "effect", "std_error", "interval"):
        assert column(found, name) == close(column(literal, name)), name
    assert [found.critical_t, found.interval_critical] == close(
        [literal.critical_t, literal.critical]
    )
    assert (found.rows, found.years) == (len(literal.rows), len(literal.years))


def test_a_change_has_the_effects_of_the_date_before_too():
    found, literal = both("no effects of regions")
    unguarded = LiteralVerdict(literal.inputs, FLIPS, without="effects of the date before")
    assert column(unguarded, "t") != pytest.approx(column(found, "t"), rel=0.01)


@settings(max_examples=3, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_what_the_declared_effects_absorb_cannot_move_the_test(seed):
    made, rng = world(seed, time="quarter", n=10, effect=0.1), np.random.default_rng(seed)
    seasons = rng.normal(0, 50, (10, 1, 4)) + rng.normal(0, 50, (1, 8, 4))
    moved = with_outcome(made, made.outcome["value"] + seasons.ravel())
    before, after = (run_test(w.panel(), FEW)[1].t for w in (made, moved))
    np.testing.assert_allclose(after, before, atol=1e-5)


def test_by_sees_effects_that_cancel_between_its_values():
    made = world(2, time="quarter", years=12, effect=0.0)
    sign = np.where(made.frame()["income_group"] == "poor", 1, -1)
    made = with_outcome(made, made.outcome["value"] + 0.6 * sign * made.heat["hot"])
    assert (
        p_of(made.panel(feature="hot", by="income_group"))
        < 0.02
        < 0.2
        < p_of(made.panel(feature="hot"))
    )


def test_the_declared_lags_of_the_weather_are_tested_and_named():
    made = world(3, time="quarter", years=12, effect=0.0, rho=0.9)
    later = made.heat.groupby("region")["hot"].shift(3).fillna(made.heat["hot"])
    made = with_outcome(made, made.outcome["value"] + 0.3 * later)
    found = he.verdict(made.panel(feature="hot", weather_lags=3), sign_flips=199)
    assert found.significant and found.view.weather_lag == 3
    assert p_of(made.panel(feature="hot")) > 0.1


def test_weather_that_all_regions_share_is_tested_if_no_effect_absorbs_it():
    made = world(4, n=10, years=10, effect=0.0)
    shared = np.tile(np.random.default_rng(0).normal(size=120), 10)
    made = with_outcome(made, made.outcome["value"] + shared)
    made = made._replace(heat=made.heat.assign(hot=shared))
    assert p_of(made.panel(feature="hot", effects=["region*month", "year"])) < 0.02


def test_many_months_do_not_make_up_for_few_years():
    found = he.verdict(world(0, n=10, years=4, effect=5).panel(), sign_flips=199)
    assert (found.years, found.p, found.can_reject) == (4, 1 / 8, False)
    made = world(0, n=10, years=2)
    outcome = made.outcome[(made.outcome["year"] == 2000) == (made.outcome["month"] > 6)]
    with pytest.raises(InputError, match="same month of two years or more"):
        p_of(made._replace(outcome=outcome).panel(effects=["region", "year"]))


@pytest.mark.parametrize(
    "model",
    [{"effects": ["region*month", "parent*year"]}, {"transform": "change"}, {"family": "poisson"}],
)
def test_the_dynamic_response_goes_by_months(model):
    made = world(5, n=10, years=12, effect=12.0, lagged=6.0, counts="family" in model)
    found = he.verdict(made.panel(feature="hot", horizon=3, trim_percentiles=None, **model))
    effects = found.dynamics.tidy()["effect"]
    np.testing.assert_allclose(effects, [12, 6, 0, 0], atol=1.5 if "family" in model else 0.5)
    assert (found.persistence, found.dynamics.time) == ("passes", "month")
    assert "in the same month" in repr(found)


def test_the_dynamic_response_under_by_is_the_mean_over_the_rows():
    made = world(5, time="quarter", n=10, years=24, effect=0.0)
    is_poor = made.frame()["income_group"] == "poor"
    hot = made.heat["hot"] * np.where(is_poor, 4, 1)
    later = np.roll(hot.to_numpy().reshape(10, -1), 1, axis=1).ravel()
    made = with_outcome(made, made.outcome["value"] + is_poor * (hot + later))
    panel = made._replace(heat=made.heat.assign(hot=hot)).panel(feature="hot", by="income_group")
    found = he.verdict(panel, horizon=2, weather_lags=1, sign_flips=199).dynamics
    np.testing.assert_allclose(found.tidy()["effect"], [0.5, 0.5, 0], atol=0.15)


@pytest.mark.parametrize("family", ["linear", "poisson"])
def test_the_published_regression_and_its_errors_equal_pyfixest(family):
    import pyfixest

    made = world(6, time="quarter", effect=3.0, counts=family == "poisson")
    panel = made.panel(effects=["region*quarter", "zone*year"], family=family)
    found, frame = assess(panel, SELECTION, FEW), made.frame()
    frame["offset"] = np.log(frame["population"])
    formula = "outcome ~ hot | region^quarter + zone^year"
    if family == "poisson":
        fit, scale = pyfixest.fepois(formula, frame, offset="offset", iwls_tol=1e-12), 100
    else:
        fit, scale = pyfixest.feols(formula, frame), 1
    for name, by in {"county": "region", "state": "parent", "year": "year"}.items():
        expected = scale * fit.vcov({"CRV1": by}).tidy().loc["hot", ["Estimate", "Std. Error"]]
        test = found.tests[name]
        assert [test.coefficient, test.std_error] == pytest.approx(expected.tolist(), rel=1e-4)
    assert he.regress(panel, "hot").std_error == pytest.approx(found.tests["county"].std_error)
    assert list(found.winner_without_year) == list(range(2000, 2008)) and not found.left_out
    assert found.leads_and_lags.n_obs == 20 * (32 - 3)


@pytest.mark.parametrize("transform", ["level", "change"])
def test_a_placebo_equals_the_regression_on_whole_years_that_were_moved(transform):
    made, order = world(7, n=10, years=6), np.array([3, 0, 5, 1, 2, 4])
    model = {"transform": transform, "trim_percentiles": None, "feature": "hot", "lags": 1}
    model["effects"] = ["region*month", "parent*year"]
    hot = made.heat["hot"].to_numpy().reshape(10, 6, 12)[:, order]
    moved = made._replace(heat=made.heat.assign(hot=hot.ravel())).panel(**model)
    placebos = Placebos(find_candidates(build_design(made.panel(**model)), SELECTION))
    expected = he.regress(moved, "hot")
    t = expected.coefficient / expected.std_error * expected.small_sample_factor**0.5
    assert placebos.region_t(order[None], np.zeros(1, int))[0] == pytest.approx(t)
    moments = find_candidates(build_design(moved), SELECTION).moments
    assert placebos.moments(order[None])[0][0, 0, -1] == pytest.approx(moments[0, -1])


def test_conley_errors_join_the_periods_of_a_year():
    made = world(8, time="quarter", n=10)
    regions = made.regions.assign(latitude=40.0, longitude=0.0)
    found = assess(made._replace(regions=regions).panel(feature="hot"), SELECTION, FEW)
    hot, outcome = build_design(made.panel(), ["hot"]).columns(["hot", "outcome"]).T
    scores = pd.Series(hot * (outcome - hot * (hot @ outcome) / (hot @ hot)) / (hot @ hot))
    by_year, by_region, by_both = (
        (scores.groupby([made.outcome[key] for key in keys]).sum() ** 2).sum()
        for keys in (["year"], ["region"], ["region", "year"])
    )
    assert found.std_errors["conley_500km"] == pytest.approx((by_year + by_region - by_both) ** 0.5)


@pytest.mark.parametrize(
    ("model", "checks"),
    [({"response": "hot"}, {"placebo", "stability"}), ({"effects": ["year"]}, {"placebo"})],
)
def test_a_check_without_meaning_is_left_out_with_its_reason(model, checks):
    made = world(9, time="quarter", n=10)
    panel = made._replace(regions=made.regions[["region"]]).panel(**model)
    found = assess(panel, SELECTION, FEW)
    assert found.placebo is None and set(found.left_out) == {*checks, "conley"}
    assert not found.search.uses_neighbours
