"""Check the estimate under any periods, effects, clusters and family against other libraries."""

import tracemalloc
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from support.monthly import world

import heatwave_econ as he
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.model import Model
from heatwave_econ.core.time import Time
from heatwave_econ.io.parquet import write_table
from heatwave_econ.stats import effects
from heatwave_econ.stats.held_out import YearFolds
from heatwave_econ.study.estimate.forms import rank_forms
from heatwave_econ.study.estimate.valuation import Valuation
from heatwave_econ.study.results.estimate import MainEstimate

WORLD = world(time="quarter", lagged=-0.2)
TABLE = WORLD.frame().eval("time = year - 2004 + quarter / 4")
TABLE["before"] = TABLE.groupby("region")["hot"].shift()
SEASONS = ["region*quarter", "year*quarter"]


def estimate(frame=TABLE, **keywords):
    return he.estimate(frame, **{"time": "quarter", "feature": "hot", "sign_flips": 99} | keywords)


def dummies(table, crossed):
    groups = table.groupby(crossed.split("*")).ngroup()
    return pd.get_dummies(groups).to_numpy(float)


def on_dummies(table, regressors, crossed, trends=(), by="region"):
    """Return the regressors, and then a basis of the dummies and trends."""
    columns = [dummies(table, effect) for effect in crossed]
    columns += [dummies(table, by) * table[["time"]].to_numpy() ** power for power in trends]
    basis, sizes, _ = np.linalg.svd(np.hstack(columns), full_matrices=False)
    return np.column_stack([*regressors, basis[:, sizes > 1e-9 * sizes[0]]])


@pytest.mark.parametrize(
    ("model", "time", "expected"),
    [
        ({}, "year", "region, year"),
        ({}, "month", "region*month, year*month"),
        ({"time_effects": "state_year"}, "year", "region, year*parent"),
        ({"time_effects": "parent_year"}, "month", "region*month, year*parent, year*month"),
        (
            {"effects": ["Year", "quarter", "parent", "region * month"]},
            "month",
            "region*month, year",
        ),
        ({"time_effects": "parent_year", "trends": "parent"}, "year", "region, year*parent"),
        ({"effects": "year", "trends": "parent"}, "year", "year, parent, parent trends"),
    ],
)
def test_effects_are_spelt_out_without_those_that_others_span(model, time, expected):
    assert ", ".join(map(str, with_defaults(Model, model).fixed_effects(Time(time)))) == expected


@pytest.mark.parametrize(
    ("keywords", "crossed", "trends"),
    [
        ({}, SEASONS, []),
        ({"effects": [*SEASONS, "region*year"]}, [*SEASONS, "region*year"], []),
        ({"effects": ["zone*year", "region"], "weights": "acres"}, ["zone*year", "region"], []),
        ({"trends": "region", "trend_degree": 3}, SEASONS, [1, 2, 3]),
    ],
    ids=str,
)
def test_any_effects_give_statsmodels_slope_on_dummies(keywords, crossed, trends):
    columns = on_dummies(TABLE, [TABLE["hot"]], crossed, trends)
    expected = sm.WLS(
        TABLE["outcome"].to_numpy(), columns, TABLE.get(keywords.get("weights"), 1)
    ).fit()
    from_panel = he.estimate(WORLD.panel(feature="hot", **keywords), sign_flips=99)
    for found in (estimate(**keywords), from_panel):
        assert found.headline.estimate == pytest.approx(expected.params[0], rel=1e-8)
        assert found.n_obs == len(TABLE) and found.years == list(range(2000, 2008))


def test_each_lag_and_their_sum_are_statsmodels_with_its_clustered_errors():
    found, rows = estimate(weather_lags=1, cluster="zone*year"), TABLE.dropna()
    columns = on_dummies(rows, [rows["hot"], rows["before"]], SEASONS)
    groups = {"groups": rows.groupby(["zone", "year"]).ngroup(), "use_correction": False}
    expected = sm.OLS(rows["outcome"].to_numpy(), columns).fit(cov_type="cluster", cov_kwds=groups)
    loadings = np.array([[1, 0], [0, 1], [1, 1]])
    errors = np.sqrt(np.diag(loadings @ expected.cov_params()[:2, :2] @ loadings.T))
    sizes = [lagged.headline for lagged in (*found.by_lag, found.cumulative)]
    np.testing.assert_allclose([s.estimate for s in sizes], loadings @ expected.params[:2])
    # There are 24 clusters, and fixest counts 2 slopes, a constant, and 79 and 30 effects.
    correction = np.sqrt(24 / 23 * (len(rows) - 1) / (len(rows) - 112))
    np.testing.assert_allclose([s.std_error_clustered for s in sizes], errors * correction)
    assert list(found.tidy()["term"]) == ["hot", "hot, lag 1", "hot, all lags"]
    assert found.attrition[-1].rows_lost == 20 and found.clusters == {"zone*year": 24}


@pytest.mark.parametrize("cluster", [["region"], ["parent", "year"]], ids=str)
def test_slopes_by_value_and_clustered_errors_are_pyfixests(cluster):
    import pyfixest

    found = estimate(by="zone", cluster=cluster, weights="population", weight_column="acres")
    zones = ["coast", "hills", "plain"]
    table = TABLE.assign(**{zone: TABLE["hot"] * (TABLE["zone"] == zone) for zone in zones})
    formula = f"outcome ~ {' + '.join(zones)} | region^quarter + year^quarter"
    expected = pyfixest.feols(formula, table, {"CRV1": "+".join(cluster)}, weights="acres")
    parts = [found.by.parts[zone].headline for zone in zones]
    np.testing.assert_allclose([part.estimate for part in parts], expected.coef(), rtol=1e-6)
    np.testing.assert_allclose([p.std_error_clustered for p in parts], expected.se(), rtol=1e-5)
    assert found.headline.estimate == pytest.approx(expected.coef() @ [0.35, 0.35, 0.3])
    assert found.terms["hot:zone=hills"].estimate == parts[1].estimate
    assert found.predict({"hot": 2}, by="plain")["estimate"].item() == 2 * parts[2].estimate
    assert MainEstimate.model_validate_json(found.model_dump_json()).by.parts.keys() == {*zones}


def test_equal_slopes_are_rejected_only_where_they_differ_and_each_has_a_curve():
    table = TABLE.eval("hot_2 = hot ** 2").assign(is_poor=TABLE["income_group"] == "poor")
    keywords = {"by": "income_group", "indices": {"hot": {"kind": "mean", "degree": 2}}}
    same, other = (
        estimate(rows, feature=None, response="hot", **keywords)
        for rows in (table, table.eval("outcome = outcome - 2 * hot * is_poor"))
    )
    assert same.by.p_equal > 0.05 > other.by.p_equal
    assert other.by.difference.estimate - same.by.difference.estimate == pytest.approx(2)
    for part in other.by.parts.values():
        x, (linear, square) = part.curve.tidy()["x"], part.coefficients
        expected = linear * (x - other.curve.reference) + square * (x**2 - other.curve.reference**2)
        np.testing.assert_allclose(part.curve.tidy()["estimate"], expected, atol=1e-9)


def test_equal_slopes_are_not_rejected_where_persistence_misleads_the_flips():
    table = world(1008, effect=1, years=16, rho=0.97).frame()
    shocks = np.random.default_rng(11007).normal(size=(5, 192))
    drift = lfilter([0.5], [1, -0.95], shocks).repeat(4, axis=0).ravel()
    table = table.assign(hot=table["hot"] + drift, outcome=table["outcome"] + drift)
    assert estimate(table, time="month", by="zone", sign_flips=199).by.p_equal > 0.05


def test_a_value_that_changes_over_time_gets_an_intercept_of_its_own():
    table = TABLE.assign(dear=(TABLE["price"] > 0) * 8 + 2)
    found = estimate(table, by="dear")
    shifted = estimate(table.eval("outcome = outcome + 50 * dear"), by="dear")
    np.testing.assert_allclose(found.coefficients, shifted.coefficients)
    assert list(found.by.parts) == ["2", "10"]


@cache
def counts():
    """Make counts with two kinds of separation: by an effect, and by the covariate `shut`."""
    table = world(1, time="quarter", n=12, years=6, effect=3, counts=True).frame()
    is_empty = (table["region"] == "r0001") & (table["quarter"] == 2)
    shut = np.isin(table.index, [100, 150, 203]) * (table["year"] - 1999)
    outcome = (table["outcome"] // 8).where(~is_empty & (shut == 0), 0)
    return table.assign(
        outcome=outcome, shut=shut, time=table["year"] + table["quarter"] / 4 - 2003
    )


@pytest.mark.parametrize("keywords", [{}, {"trends": "parent", "weights": "acres"}], ids=str)
def test_poisson_is_statsmodels_on_dummies_without_the_separated_rows(keywords):
    table = counts()
    found = estimate(table, family="poisson", covariates=["shut"], **keywords)
    rows = table[table.groupby(["region", "quarter"])["outcome"].transform("any")]
    rows = rows[rows["shut"] == 0]
    columns = on_dummies(rows, [rows["hot"]], SEASONS, [1] if keywords else [], "parent")
    weights = rows["acres"].to_numpy() if keywords else np.ones(len(rows))
    expected = sm.GLM(
        rows["outcome"].to_numpy(),
        columns,
        sm.families.Poisson(),
        exposure=rows["population"].to_numpy(),
        var_weights=weights,
    ).fit(tol=1e-12)
    assert found.headline.estimate == pytest.approx(100 * expected.params[0], rel=1e-7)
    assert found.unit == "percent" and (rows["outcome"] == 0).any()
    assert "separated" in found.attrition[-1].step and "shut" in found.not_identified
    assert found.attrition[-1].rows_lost == len(table) - len(rows) == 9
    if not keywords:
        import pyfixest

        peer = pyfixest.fepois(
            "outcome ~ hot | region^quarter + year^quarter",
            rows.assign(offset=np.log(rows["population"])),
            {"CRV1": "year"},
            offset="offset",
        )
        error = found.terms["hot"].std_error_by_year
        assert error == pytest.approx(100 * peer.se().item(), rel=1e-4)
        published = he.regress(table, "hot", time="quarter", family="poisson", covariates=[])
        alone = estimate(table, family="poisson")
        assert published.coefficient == pytest.approx(alone.headline.estimate)


@pytest.mark.parametrize("function", [he.estimate, he.regress])
def test_weather_that_the_effects_absorb_is_refused_with_its_name_and_theirs(function):
    table = TABLE.assign(hot=TABLE.groupby(["parent", "year"])["hot"].transform("mean"))
    with pytest.raises(he.InputError, match=r"^(model: )?hot varies .* effects of parent\*year \w"):
        function(table, feature="hot", time="quarter", effects=[*SEASONS, "parent*year"])
    with pytest.raises(he.InputError, match=r"640 effects of region\*year\*quarter alone"):
        function(TABLE, feature="hot", time="quarter", effects=["year", "region*year*quarter"])


def test_a_term_without_a_slope_has_its_reason():
    table = TABLE.eval("a = year * quarter\nb = 2 * hot\nc = 0")
    found = estimate(table, feature=None, response="all", groups={"all": ["hot", "a", "b", "c"]})
    assert found.not_identified == {
        "a": "a varies only as the effects of year*quarter do.",
        "b": "b adds nothing to the controls and the terms before it.",
        "c": "c never varies in the rows used.",
    }


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"effects": []}, "at least one"),
        ({"effects": ["region**year"]}, "cannot read"),
        ({"cluster": ["zone*year", "year*zone"]}, "twice"),
        ({"effects": ["region", "month"]}, "has no month"),
        ({"trend_degree": 2}, "no use without trends"),
        ({"weather_lags": True}, "number of periods"),
        ({"weather_lags": 32}, "no row is left"),
        ({"by": "year"}, "blocks of every test"),
        ({"by": "acres"}, "160 values"),
    ],
    ids=str,
)
def test_a_model_that_cannot_work_is_refused(keywords, message):
    with pytest.raises(he.InputError, match=message):
        estimate(**keywords)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 2**16), st.lists(st.integers(1, 25), min_size=2, max_size=4))
def test_elimination_and_iteration_both_leave_the_residuals_on_dummies(seed, sizes):
    rng = np.random.default_rng(seed)
    terms = [effects.Term(effects.codes(rng.integers(0, n, 90))) for n in sizes]
    terms.append(effects.Term(terms[1].group, rng.normal(size=90)))
    values, root = rng.normal(size=(90, 2)), rng.uniform(0.2, 3, (90, 1))
    root /= np.sqrt((root**2).mean())
    columns = [np.eye(90)[g] * (1 if s is None else s[:, None]) * root for g, s in terms]
    columns, weighted = np.hstack(columns), values * root
    expected = weighted - columns @ np.linalg.lstsq(columns, weighted, rcond=1e-10)[0]
    for room, density in [(0, 0), (10**6, 0), (10**6, 10**6)]:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(effects, "_DENSE_ENTRIES", room)
            patch.setattr(effects, "_DENSE_ENTRIES_A_ROW", 0)
            patch.setattr(effects, "_SPARSE", density)
            found = effects.FixedEffects(terms, root[:, 0] ** 2).project(values)
        np.testing.assert_allclose(found, expected, atol=1e-7)


def test_two_large_effects_take_memory_in_line_with_the_rows():
    rng = np.random.default_rng(0)
    terms = [effects.Term(effects.codes(rng.integers(0, 5000, 40_000))) for _ in range(2)]
    column = sum(rng.normal(size=5000)[term.group] for term in terms)[:, None]
    effects.FixedEffects(terms[:1]).project(column)
    tracemalloc.start()
    left = effects.FixedEffects(terms).project(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert abs(left).max() < 1e-9 and peak < 500 * len(column)


@pytest.mark.parametrize("own", [["region*year"], []], ids=str)
def test_a_held_out_year_of_quarters_has_the_errors_of_a_refit(own):
    crossed, year = [*own, "region*quarter"], TABLE["year"].to_numpy()
    terms = [effects.Term(effects.crossed(*map(TABLE.get, one.split("*")))) for one in crossed]
    y, x = TABLE[["outcome"]].to_numpy(), TABLE[["hot"]].to_numpy()
    folds = YearFolds(terms, year, None, 0)
    found = folds.errors(np.hstack([y, x])[folds.order], [1, 1], [0]).held_out[3, 0]
    columns, is_held = np.hstack([x, *(dummies(TABLE, one) for one in crossed)]), year == 2003
    left = y - columns @ np.linalg.lstsq(columns[~is_held], y[~is_held], rcond=1e-10)[0]
    left = pd.Series(left[:, 0])[is_held]
    if own:
        left -= left.groupby(TABLE["region"]).transform("mean")
    assert found == pytest.approx(left @ left)


@pytest.mark.parametrize("keywords", [{"by": "zone"}, {"family": "poisson"}], ids=str)
def test_the_form_that_acts_is_ranked_first_by_quarter(keywords):
    forms = rank_forms(world(time="quarter", effect=4, counts=True).panel(**keywords))
    assert forms.forms[0].name == "hot" and (forms.n_years, forms.n_obs) == (8, 640)


@pytest.mark.parametrize("by", ["zone", "quarter"])
def test_counts_are_valued_at_each_values_slope_and_each_seasons_level(by, tmp_path):
    simulated = world(time="quarter", effect=3, counts=True)
    panel = simulated.panel(feature="hot", family="poisson", by=by)
    found = he.estimate(panel, sign_flips=19)
    write_table(panel.data, tmp_path / "panel.parquet")
    study = SimpleNamespace(
        estimate=found,
        paths={"panel": tmp_path / "panel.parquet"},
        **{name: getattr(panel, name) for name in ("roles", "history", "outcome")},
    )
    valued = Valuation.of(study).by_region({"hot": 2})
    cells = simulated.frame().groupby(["region", "quarter"])
    slopes = [found.by.parts[str(value)].headline.estimate for value in cells[by].first()]
    expected = cells["outcome"].mean() * np.expm1(2 * np.array(slopes) / 100)
    np.testing.assert_allclose(valued["amount"], expected.groupby("region").mean())


def test_burke_hsiang_and_miguels_curve_is_reproduced(real):
    table = pd.read_csv(real / "published/bhm2015_growth_climate.csv")
    table = table.assign(temp=table["UDel_temp_popweight"], rain=table["UDel_precip_popweight"])
    table = table.dropna(subset=["growthWDI", "temp", "rain"]).rename(columns={"iso": "region"})
    found = he.estimate(
        table.eval("temp_2 = temp ** 2\nrain_2 = rain ** 2"),
        outcome="growthWDI",
        response="temp",
        groups={"temp": ["temp", "temp_2"]},
        controls=["rain", "rain_2"],
        trends="region",
        trend_degree=2,
        cluster=["region"],
    )
    assert found.coefficients == pytest.approx([0.0127183, -0.0004871], abs=5e-8)
    assert [*found.tidy()["std_error_clustered"]] == pytest.approx([0.00374, 0.000117], rel=2e-3)
    assert found.n_obs == 6584


def test_dell_jones_and_olkens_slopes_are_reproduced(real):
    table = pd.read_csv(real / "published/djo2012_table2_sample.csv")
    found = he.estimate(
        table.rename(columns={"fips60_06": "region"}),
        outcome="g",
        feature="wtem",
        by="poor",
        effects=["region", "area*year", "poor*year"],
        cluster=["parent", "area*year"],
    )
    rich, poor = (part.headline for part in found.by.parts.values())
    assert [rich.estimate, poor.estimate] == pytest.approx([0.261, -1.394], abs=5e-4)
    # These are pyfixest's by default. They are 0.293 and 0.386 if no effect counts as a parameter.
    errors = [rich.std_error_clustered, poor.std_error_clustered]
    assert errors == pytest.approx([0.29598, 0.38908], abs=1e-5)
    assert [(loss.rows_lost, loss.rows) for loss in found.attrition] == [(0, 4924), (15, 4909)]
