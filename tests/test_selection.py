import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.simulate import PLANTED, SELECTION, simulate

import heatwave_econ
from heatwave_econ.core.errors import InputError
from heatwave_econ.stats.effects import FixedEffects, Term, without_singletons
from heatwave_econ.stats.lasso import Problem
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design

WINNER = PLANTED.removesuffix("_count")


@pytest.fixture(scope="module")
def panel():
    return simulate(0, side=8, years=12).panel


@given(
    st.integers(0, 999),
    st.integers(2, 12),
    st.integers(2, 7),
    st.booleans(),
    st.sets(st.sampled_from(["unit trend", "set trend", "exposure", "set periods"])),
    st.sampled_from("CF"),
)
def test_projection_equals_regression_on_dummies(seed, n_units, n_periods, weighted, more, layout):
    rng = np.random.default_rng(seed)
    unit, time = rng.integers(n_units, size=60), rng.integers(n_periods, size=60)
    weight = rng.uniform(0.1, 9, 60) * (rng.random(60) > 0.1) if weighted else None
    values = np.asarray(rng.normal(size=(60, 20)), order=layout)
    period = time + n_periods * (unit // 4) if "set periods" in more else time
    terms = {
        "unit": Term(unit),
        "unit trend": Term(unit, time),
        "period": Term(period),
        "set trend": Term(unit // 2, time),
        "exposure": Term(time, rng.normal(size=n_units)[unit]),
    }
    terms = [term for name, term in terms.items() if name in {"unit", "period", *more}]
    dummies = np.hstack(
        [np.eye(60)[group] * (1 if slope is None else slope[:, None]) for group, slope in terms]
    )
    effects = FixedEffects(terms, weight)
    root = effects.root_weight[:, None]

    def residuals(rows):
        x, y = (root * dummies)[rows], (root * values)[rows]
        return y - x @ np.linalg.lstsq(x, y, rcond=1e-10)[0]

    projected = effects.project(values)
    np.testing.assert_allclose(projected, residuals(slice(None)), atol=1e-10)
    transposed = effects.project(np.eye(60)).T @ values
    np.testing.assert_allclose(effects.project_transposed(values), transposed, atol=1e-10)
    is_dropped = period == period[0]
    factors = effects.without(np.flatnonzero(is_dropped)).lost(projected[is_dropped])
    lost = projected.T @ projected - residuals(~is_dropped).T @ residuals(~is_dropped)
    np.testing.assert_allclose(sum(left.T @ right for left, right in factors), lost, atol=1e-7)


def test_singletons_are_dropped_until_none_is_left():
    unit, period = np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 0, 1, 1, 2])
    assert without_singletons(unit, period).tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("method", ["group_lasso", "sparse_group_lasso"])
def test_fits_equal_asgl_on_the_unreduced_data(panel, method):
    from asgl import Regressor

    fit = getattr(heatwave_econ.select(panel, penalty=0.03, sparse_penalty=0.03), method)
    columns = panel.drop(columns=["fips", "year"])
    dummies = pd.get_dummies(panel[["fips", "year"]].astype(str)).to_numpy(float)
    projected = columns - dummies @ np.linalg.lstsq(dummies, columns)[0]
    x = projected / projected.std(ddof=0)
    y = x.pop("growth")
    groups = pd.factorize(x.columns.str.rpartition("_").get_level_values(0))[0]
    model = Regressor(penalization="sgl", alpha=fit["alpha"], lambda1=0.03, tol=1e-7)
    expected = model.fit(x.to_numpy(), y.to_numpy(), groups).coef_
    found = pd.Series(fit["coefficients"]).reindex(x.columns, fill_value=0)
    assert len(fit["definitions_at_penalty"]) > 1
    np.testing.assert_allclose(found, expected, atol=2e-4)


@given(
    st.integers(0, 999),
    st.sampled_from([0, 0.465, 0.9]),
    st.sampled_from(["penalised", "projected"]),
)
def test_a_group_is_zero_just_above_its_entry_and_not_just_below(seed, alpha, lags):
    design = build_design(simulate(seed, -0.1, side=4, years=10).typed())
    candidates = find_candidates(design, SELECTION.model_copy(update={"lags": lags}))
    problem, (first, gradients) = candidates.problem(alpha), candidates.first_entry(alpha)
    penalties = np.geomspace(2.001 * np.abs(problem.target).max(), first / 4, 100)
    entries, zero = problem.entry_penalties(penalties, problem.path(penalties)), 0 * problem.target

    assert first == pytest.approx(np.nanmax(entries[bool(candidates.lags) :]), rel=1e-6)
    just_below = problem.solve(first * (1 - 1e-6), zero, 1e-14)[len(candidates.lags) :]
    np.testing.assert_allclose(
        just_below / np.abs(just_below).max(), gradients / np.abs(gradients).max(), atol=1e-3
    )
    for group in np.flatnonzero(np.isfinite(entries)):
        above, below = (problem.solve(entries[group] * k, zero) for k in (1.0001, 0.9999))
        assert not above[problem.groups == group].any() and below[problem.groups == group].any()
        assert problem.residual(below, entries[group] * 0.9999) < 1e-7


def test_a_group_that_enters_and_leaves_between_two_penalties_is_found():
    # The third column is close to the mean of the other two, which push it out once both are in.
    gram = np.array([[1, 0, 0.68], [0, 1, 0.68], [0.68, 0.68, 1]])
    problem = Problem(gram, np.array([0.5, 0.38, 0.51]), np.arange(4), 0.0)
    coarse, fine = np.array([1.1, 0.25]), np.geomspace(1.1, 0.25, 500)
    assert problem.path(coarse)[-1, 2] == 0
    entries = problem.entry_penalties(coarse, problem.path(coarse))
    np.testing.assert_allclose(
        entries, problem.entry_penalties(fine, problem.path(fine)), rtol=1e-6
    )
    assert entries[2] == pytest.approx(1.02)


def test_the_planted_feature_is_selected_alone(panel):
    selected = heatwave_econ.select(panel)
    assert (selected.definition, selected.feature) == (WINNER, PLANTED)
    fit = selected.group_lasso
    assert fit["definitions_at_penalty"] == [WINNER]
    assert fit["penalty"] ** 2 == pytest.approx(fit["entry_penalty"] * fit["runner_up_penalty"])


def test_constant_identical_and_collinear_columns_are_reported(panel):
    twin, other = "tmax_p95_w15_d7_moving", "tmin_p90_w15_d3_moving"
    odd = panel.assign(
        **{f"{twin}_{m}": 2 * panel[f"{WINNER}_{m}"] for m in ("days", "longest", "count")},
        **{f"{other}_days_q1": panel[f"{other}_days"] - panel[f"{other}_count"]},
        tmin_p99_w15_d9_fixed_days=0.0,
        tmin_p99_w15_d9_fixed_count=panel["year"] * 0.1,
    )
    selected = heatwave_econ.select(odd)
    assert selected.feature == PLANTED
    assert dict(selected.set_aside) == {
        "constant_features": ["tmin_p99_w15_d9_fixed_days", "tmin_p99_w15_d9_fixed_count"],
        "identical_definitions": {twin: WINNER},
        "collinear_definitions": [other],
    }


def test_one_feature_and_no_lags_is_enough(panel):
    selected = heatwave_econ.select(panel[["fips", "year", "growth", PLANTED]])
    assert (selected.feature, selected.group_lasso["runner_up"]) == (PLANTED, None)


def test_each_selection_setting_changes_the_output(panel):
    usual = heatwave_econ.select(panel)
    assert heatwave_econ.select(panel, penalty=5).group_lasso["definitions_at_penalty"] == []
    assert heatwave_econ.select(panel, sparse_penalty=5).sparse_group_lasso["coefficients"] == {}
    assert "lags" not in heatwave_econ.select(panel, lags="projected").group_lasso["entries"]
    assert len(heatwave_econ.select(panel, path_penalties=10).path) == 20 < len(usual.path)
    sparser = heatwave_econ.select(panel, alpha=0.95).sparse_group_lasso["features_entering"]
    assert len(sparser) < len(usual.sparse_group_lasso["features_entering"])
    for setting in ({"zero_tolerance": 0.5}, {"max_residual": 1e-18}):
        with pytest.raises(InputError, match="from optimal"):
            heatwave_econ.select(panel, **setting)


@pytest.mark.parametrize(
    ("settings", "formula", "weights"),
    [
        ({}, "| fips + year", None),
        ({"time_effects": "state_year"}, "| fips + state^year", None),
        ({"weights": "population"}, "| fips + year", "weight"),
        ({"covariates": ["rain"]}, "+ covariate_rain | fips + year", None),
    ],
)
def test_regression_equals_pyfixest(settings, formula, weights):
    import pyfixest

    simulated = simulate(1, side=8, years=12)
    panel = simulated.panel.merge(simulated.covariates).assign(state=lambda p: p["fips"].str[:2])
    panel = panel[
        (panel["fips"] != panel["fips"][0]) | (panel.index == 0)
    ]  # This leaves a singleton.
    panel["weight"] = panel["fips"].str[2:].astype(float)
    found = heatwave_econ.regress(panel, PLANTED, **settings)
    expected = pyfixest.feols(
        f"growth ~ {PLANTED} + growth_lag1 + growth_lag2 {formula}",
        panel,
        vcov={"CRV1": "fips"},
        fixef_rm="singleton",
        weights=weights,
    ).tidy()
    for name, term in {PLANTED: found, **found["controls"]}.items():
        row = expected.loc[name]
        assert [term["coefficient"], term["std_error"]] == pytest.approx(
            [row["Estimate"], row["Std. Error"]], rel=1e-5
        )
        assert term["interval"] == pytest.approx([row["2.5%"], row["97.5%"]], rel=1e-4)
    assert found["singletons_dropped"] == 1


def test_the_jackknife_removes_most_of_the_bias_in_the_lag():
    panel = simulate(2, side=28, years=9, dropped=0).panel
    plain, corrected = (heatwave_econ.regress(panel, PLANTED, jackknife=j) for j in (False, True))
    bias = [abs(fit["controls"]["growth_lag1"]["coefficient"] + 0.1) for fit in (plain, corrected)]
    assert bias[1] < bias[0] / 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.drop(columns="growth"), "no column growth"),
        (
            lambda p: p.assign(**{PLANTED: p[PLANTED].mask(p.index == 3)}),
            f"missing or infinite values in {PLANTED}",
        ),
        (lambda p: pd.concat([p, p[:1]]), "two rows for"),
        (lambda p: p[["fips", "year", "growth"]], "No feature varies"),
        (lambda p: p[p["year"] == 2003], "too few rows"),
        (lambda p: pd.concat([p, p[["growth"]]], axis=1), "the column growth twice"),
        (lambda p: pd.concat([p, p[[PLANTED]]], axis=1), f"the column {PLANTED} twice"),
        (lambda p: p.assign(growth=p["growth"].mask(p.index == 3, np.inf)), "infinite"),
        (lambda p: p.assign(growth=p["growth"].astype(object).mask(p.index == 3, "(NA)")), "NA"),
        (lambda p: p.assign(year=p["year"] + 0.5), "is no year"),
        (lambda p: p.assign(my_heat=p[PLANTED] ** 2), "my_heat, which names no heatwave"),
    ],
)
def test_a_bad_panel_is_named(panel, spoil, message):
    with pytest.raises(InputError, match=message):
        heatwave_econ.select(spoil(panel))


@pytest.mark.parametrize("bad", [np.nan, 0, -1])
def test_a_weight_that_is_missing_or_not_positive_is_named(panel, bad):
    weighted = panel.assign(weight=np.where(panel["fips"] == panel["fips"][0], bad, 9))
    with pytest.raises(
        InputError, match=f"weight is missing, zero or negative for {panel.fips[0]}"
    ):
        heatwave_econ.regress(weighted, PLANTED, weights="population")


@pytest.mark.parametrize(
    "spell", [int, float, lambda code: f"0500000US{code}"], ids=["int", "float", "prefixed"]
)
def test_the_spelling_of_county_codes_changes_no_estimate(panel, spell):
    usual, spelt = (
        heatwave_econ.regress(p, PLANTED, time_effects="state_year")
        for p in (panel, panel.assign(fips=panel["fips"].map(spell)))
    )
    assert spelt == usual


def test_a_column_of_ones_own_can_compete(panel):
    own = panel.assign(mine=panel[PLANTED], name="a county").drop(columns=PLANTED)
    selected = heatwave_econ.select(own, features=["mine", f"{WINNER}_days"])
    assert (selected.definition, selected.feature) == ("mine", "mine")
    assert selected.tidy()["definition"][0] == "mine" and "selects mine" in repr(selected)
