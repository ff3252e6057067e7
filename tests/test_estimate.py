"""The declared regression, against statsmodels on dummies and against its own formula."""

import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from statsmodels.regression.linear_model import WLS
from support.project import Project

import heatwave_econ as he
from heatwave_econ.study.estimate.valuation import Valuation
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.sizes import Critical

INDICES = {
    "dd": {"kind": "degree_days", "edges": [10, 29]},
    "temp": {"kind": "mean", "degree": 2},
}
SPELLS = [f"tmax_p90_w5_d3_fixed_{measure}" for measure in ("days", "count")]
IDS = [f"r{k:02d}" for k in range(18)]
KEYS = pd.MultiIndex.from_product([IDS, range(2000, 2016)], names=["region", "year"])
_rng = np.random.default_rng(0)
HEAT = pd.DataFrame(_rng.normal(size=(len(KEYS), 4)), KEYS, ["dd_10_29", "dd_over_29", *SPELLS])
HEAT["dd_over_29"] += HEAT["dd_10_29"]
HEAT = HEAT.assign(temp=_rng.normal(15, 2, len(KEYS)), temp_2=lambda heat: heat["temp"] ** 2)
TRAITS = pd.DataFrame(
    {"region": IDS, "parent": np.arange(18) % 3, "share": _rng.random(18) - 0.8}
).assign(population=_rng.integers(1, 50, 18))
TABLE = HEAT.reset_index().merge(TRAITS).assign(price=_rng.normal(size=len(KEYS)))
TABLE["y"] = TABLE.eval("0.5 * dd_10_29 - (2 + share) * dd_over_29") + _rng.normal(size=len(KEYS))
TABLE = TABLE.assign(value=100 * np.exp(TABLE["y"] / 100))
GAPPY = TABLE.assign(value=TABLE["value"].mask(_rng.random(len(KEYS)) < 0.03))


def built(table=GAPPY, heat=HEAT, **settings):
    return he.build_panel(
        table[["region", "year", "value", "population"]],
        heat,
        TRAITS[["region", "parent"]],
        covariates=table[["region", "year", "share", "price"]],
        indices=INDICES,
        **settings,
    )


def lagged(name, lags):
    return [f"{name}_lag{back}" for back in range(1, lags + 1)]


def laid_out(is_differenced):
    """Make the regression's columns by pandas alone."""
    table = GAPPY.assign(y=100 * np.log(GAPPY["value"]), time=GAPPY["year"] - 2008)
    if is_differenced:
        table["y"] = table.groupby("region")["y"].diff()
    for name in ["y", *HEAT]:
        for back, column in enumerate(lagged(name, 3), 1):
            table[column] = table.groupby("region")[name].shift(back)
    return table.assign(share=table["share"] - TRAITS["share"].mean())


@cache
def exposed():
    return he.estimate(built(transform="log", lags=0), response="dd", exposures=["share"])


@pytest.mark.parametrize(
    ("settings", "dummies"),
    [
        ({}, "C(year)"),
        ({"transform": "log", "lags": 0, "weights": "population"}, "C(year)"),
        ({"lags": 1, "trends": "region"}, "C(year) + C(region):time"),
        ({"transform": "log", "lags": 1, "trends": "parent"}, "C(year) + C(parent):time"),
        ({"lags": 0, "time_effects": "parent_year"}, "C(year):C(parent)"),
        ({"lags": 0, "controls": ["temp"]}, "C(year) + temp + temp_2 + temp_lag1 + temp_2_lag1"),
        ({"lags": 1, "exposures": ["share"]}, "C(year) + C(year):share"),
    ],
    ids=str,
)
def test_the_estimate_is_statsmodels_regression_on_dummies_and_untrimmed_rows(settings, dummies):
    is_differenced, lags = "transform" not in settings, settings.get("lags", 2)
    names = ["dd_10_29", "dd_over_29"]
    weather = names + [c for name in names for c in lagged(name, lags + is_differenced)]
    if "exposures" in settings:
        weather += [f"{name}:share" for name in weather]
    table = laid_out(is_differenced)
    model = smf.wls(
        f"y ~ {' + '.join([*weather, *lagged('y', lags)])} + C(region) + {dummies}",
        table,
        weights=table["population"] if "weights" in settings else np.ones(len(table)),
    )
    # Some dummies are redundant, and a pseudo-inverse takes their rounding errors for variation.
    _, triangle, order = linalg.qr(model.wexog, mode="economic", pivoting=True)
    kept = order[np.abs(np.diag(triangle)) > 1e-10 * abs(triangle[0, 0])]
    expected = WLS(model.endog, model.data.orig_exog.iloc[:, kept], model.weights).fit()
    panel = built(**settings)
    found = he.estimate(panel, response="dd")
    terms = [name.replace("exposure_", "") for name in found.terms]
    np.testing.assert_allclose(found.coefficients, expected.params[terms], rtol=1e-7)
    assert found.n_obs == expected.nobs == found.attrition[-1].rows
    assert (found.attrition[0].rows > len(panel)) == is_differenced
    assert found.attrition[0].rows - sum(loss.rows_lost for loss in found.attrition) == found.n_obs


@pytest.mark.parametrize("settings", [{}, {"weights": "population"}], ids=str)
def test_the_formula_gives_the_same_terms_and_errors_by_year_in_pyfixest(settings):
    import pyfixest

    found = he.estimate(built(**settings), feature="dd_over_29")
    table = laid_out(True).rename(columns=lambda c: c.replace("y_lag", "growth_lag"))
    table = table.rename(columns={"y": "growth", "population": "weight"})
    expected = pyfixest.feols(found.formula, table, {"CRV1": "year"}, weights=found.weights).tidy()
    table = found.tidy().set_index("term")
    assert list(table.index) == ["dd_10_29", "dd_over_29"]
    np.testing.assert_allclose(
        table[["estimate", "std_error_by_year"]],
        expected.loc[table.index, ["Estimate", "Std. Error"]],
        rtol=1e-5,
    )


def test_a_search_chooses_only_the_group_and_widens_every_interval():
    panel = built(TABLE, transform="log", lags=0)
    searched, named = he.estimate(panel, sign_flips=999), he.estimate(panel, response="dd")
    assert searched.searched and searched.test_rejects and not named.searched
    assert searched.headline.feature == named.headline.feature == "dd_over_29"
    assert searched.covariance == named.covariance
    assert searched.headline.interval[0] < named.headline.interval[0]
    assert searched.headline.p > named.headline.p and searched.joint_p > named.joint_p
    assert not searched.is_size_unclear and "holds zero" not in str(searched)
    weak = searched.changed(headline=searched.headline.changed(interval=(-3, 1)))
    assert weak.is_size_unclear and "holds zero" in str(weak)


def test_the_verdict_states_the_estimates_sizes():
    panel = built(exposures=["share"])
    found, reached = (f(panel, sign_flips=99, horizon=2) for f in (he.estimate, he.verdict))
    assert (reached.effect, reached.interval) == (found.headline.estimate, found.headline.interval)
    assert found.dynamics == reached.dynamics and found.dynamics.horizon == 2
    assert he.estimate(panel, sign_flips=99).headline == found.headline


def test_a_spells_feature_stands_alone_unless_its_definition_is_the_response():
    panel = built(response="dd")
    assert he.estimate(panel, feature=SPELLS[0]).names == SPELLS[:1]
    assert he.estimate(panel, response="tmax_p90_w5_d3_fixed").names == SPELLS


def test_the_headline_is_the_mean_over_regions_with_the_ends_of_the_exposure_beside_it():
    found, shares = exposed(), TRAITS[["share"]]
    by_region = found.predict({"dd_over_29": 1}, shares)
    assert by_region["estimate"].mean() == pytest.approx(found.headline.estimate)
    ends, beside = np.percentile(shares, [10, 90]), found.headline.by_exposure["share"]
    for size, truth in zip((beside.low, beside.high), -2 - ends, strict=True):
        assert size.interval[0] < truth < size.interval[1]
    assert beside.difference.estimate == pytest.approx(beside.high.estimate - beside.low.estimate)


def test_a_region_without_its_exposure_is_counted():
    table = TABLE.assign(share=TABLE["share"].mask(TABLE["region"] == "r00"))
    found = he.estimate(built(table, transform="log", lags=0), response="dd", exposures=["share"])
    assert (found.attrition[1].step, found.attrition[1].rows_lost) == ("An exposure missing", 16)
    assert found.n_regions == 17


def test_powers_are_headed_by_their_mean_marginal_effect():
    found = he.estimate(built(TABLE, transform="log", lags=0), feature="temp_2")
    slope, bend = found.coefficients
    assert found.headline.estimate == pytest.approx(slope + 2 * bend * HEAT["temp"].mean())
    assert found.headline.feature == "temp" and not found.curve.per_day
    assert found.plot().axes[-1].get_ylabel() == "Share of years"


@given(st.floats(-9, 9), st.floats(-9, 9), st.floats(-2, 2))
def test_any_size_follows_from_the_terms_and_their_covariance(first, second, share):
    found = exposed()
    size = found.size({"dd_10_29": first, "dd_over_29": second}, {"share": share})
    weights = np.kron([1, share - TRAITS["share"].mean()], [first, second])
    assert size.estimate == pytest.approx(weights @ found.tidy()["estimate"])
    assert size.std_error**2 == pytest.approx(weights @ found.covariance @ weights)


@given(st.floats(0.1, 6), st.floats(0, 5), st.integers(4, 60))
def test_an_interval_excludes_zero_just_when_its_p_value_is_below_the_level(t, search, freedom):
    named = Critical(level=0.05, degrees_of_freedom=freedom)
    critical = named.reaching(search)
    assert critical.value == pytest.approx(max(search, named.value))
    if abs(t - critical.value) > 1e-6:
        assert critical.size(t, 1).excludes_zero == (critical.size(t, 1).p < 0.05)


def test_a_frame_in_levels_or_in_differences_gives_the_panels_estimate():
    for settings in ({"transform": "log", "lags": 0}, {"lags": 1, "trim_percentiles": None}):
        panel = built(TABLE, **settings)
        whole = he.estimate(panel, response="dd")
        frame = panel.tidy().sample(frac=1, random_state=0)
        if settings["lags"]:
            whole = he.estimate(panel.where(panel.year > 2002), response="dd")
        for keywords in ({"response": "dd"}, {"feature": "dd_over_29"}):
            np.testing.assert_allclose(
                he.estimate(frame, **keywords).coefficients, whole.coefficients
            )


def test_a_frame_has_a_curve_if_its_indices_are_given():
    keywords = {"outcome": "y", "response": "dd"}
    plain = he.estimate(TABLE, groups={"dd": ["dd_10_29", "dd_over_29"]}, **keywords)
    found = he.estimate(TABLE, indices=INDICES, **keywords)
    assert plain.curve is None and plain.terms == found.terms and plain.plot().axes
    slopes = found.coefficients
    assert found.predict([10, 31])["estimate"].tolist() == pytest.approx([0, slopes @ [19, 2]])
    np.testing.assert_allclose(found.predict(TABLE)["estimate"], TABLE[found.names] @ slopes)


def test_a_term_that_never_varies_is_missing_and_spoils_only_the_sizes_that_need_it():
    found = he.estimate(built(heat=HEAT.assign(dd_over_29=0.0)), response="dd")
    assert np.isnan(found.terms["dd_over_29"].estimate) and found.headline.feature == "dd_10_29"
    assert found.size({"dd_10_29": 1, "dd_over_29": 1}).interval == (-np.inf, np.inf)
    assert np.isfinite(found.headline.interval).all() and "--" in found.to_latex()
    again = MainEstimate.model_validate_json(found.model_dump_json())
    assert again.model_dump_json() == found.model_dump_json() and again.headline == found.headline


def test_a_short_study_keeps_four_years_and_says_how_far_the_weather_reaches():
    found = he.estimate(built(heat=HEAT.query("year > 2010"), lags=3), response="dd")
    assert (found.weather_lags, found.years) == (1, [2012, 2013, 2014, 2015])


@pytest.mark.parametrize("name", ["time", "parent", "growth_lag1", "a b+c", "y", "x0"])
def test_no_features_name_or_unit_changes_the_estimate(name):
    def headline(called, unit):
        heat = HEAT.assign(**{called: unit * HEAT["dd_over_29"]})
        panel = built(heat=heat, trends="parent", exposures=["share"], lags=1)
        found = he.estimate(panel, feature=called, sign_flips=19).headline
        return unit * np.array([found.estimate, *found.interval])

    np.testing.assert_allclose(headline(name, 1e9), headline("mine", 1), rtol=1e-7)


def test_forced_features_of_temperature_join_the_terms_for_warming():
    settings = {"transform": "log", "lags": 0, "exposures": ["share"], "controls": ["temp"]}
    found = he.estimate(built(**settings), response="dd")
    joint = found.with_forced
    assert joint.names == [*found.names, "temp", "temp_2"] and exposed().with_forced is None
    change = {"dd_over_29": 2, "temp": 1}
    expected = found.size({"dd_over_29": 2}, {"share": 1}).estimate + found.controls["temp"]
    assert joint.size(change, {"share": 1}).estimate == pytest.approx(expected)


def test_the_latex_table_has_every_term_and_says_if_it_is_synthetic():
    found = exposed()
    table = found.changed(synthetic=True).to_latex()
    assert r"dd\_over\_29:exposure\_share & " in table and r"95\% interval" in table
    assert f"${found.headline.estimate:.3g}$" in table
    assert "Synthetic" in table and "Synthetic" not in found.to_latex()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: built(response="d"), "d is not measured; dd"),
        (lambda: built(response="dd_over_29"), "Name its group, dd"),
        (lambda: built(response="dd", feature="temp"), "Give only one"),
        (lambda: built(response="dd", controls=["dd_10_29"]), "part of the response"),
        (lambda: he.estimate(built(), response="dd", features=["temp"]), "only one of the two"),
        (lambda: he.estimate(built(), indices=INDICES), "only a DataFrame"),
        (lambda: exposed().predict({"dd": 1}), "has no dd"),
        (lambda: exposed().predict(TABLE[["dd_10_29"]]), "no column dd_over_29"),
    ],
)
def test_what_cannot_be_estimated_is_refused(call, message):
    with pytest.raises(he.InputError, match=message):
        call()


def test_a_valuation_adds_up_each_regions_own_change():
    found, level, people = exposed(), np.linspace(50, 90, 18), TRAITS["population"].to_numpy()
    shares = TRAITS.set_index("region")[["share"]]
    prices = Valuation(found, shares, np.arange(2000, 2016), level, people, is_logged=True)
    change = pd.DataFrame({"dd_10_29": 9.0, "dd_over_29": np.arange(18.0)}, IDS)
    share = shares["share"] - shares["share"].mean()

    def percent(b):
        return 100 * np.expm1((change @ b[:2] + share * (change @ b[2:])) / 100)

    value = prices.value(change[::-1])
    assert value.percent.estimate == pytest.approx(percent(found.coefficients).mean())
    assert value.total.estimate == pytest.approx(
        percent(found.coefficients) @ (level * people / 100)
    )
    assert value.mean.estimate == pytest.approx(value.total.estimate / people.sum())
    np.testing.assert_allclose(prices.by_region(change)["percent"], percent(found.coefficients))
    draws = np.random.default_rng(0).multivariate_normal(found.coefficients, found.covariance, 400)
    spread = np.std([percent(draw).mean() for draw in draws])
    assert value.percent.std_error == pytest.approx(spread, rel=0.1)

    between = prices.value({}, against=change)
    assert between.total.estimate == pytest.approx(-value.total.estimate)
    assert between.total.interval == pytest.approx(-np.flip(value.total.interval))
    assert between.effect.estimate == pytest.approx(-value.effect.estimate)

    alone = prices.percent(change, np.eye(18)[-1])
    ends = prices.by_region(change).iloc[-1][["percent_low", "percent_high"]]
    assert alone.interval == pytest.approx(ends.tolist())
    plain = Valuation(found, shares, prices.years, level, None, is_logged=False).value(change)
    assert plain.mean == plain.effect and plain.total is plain.percent is None


@pytest.mark.skipif("HEATWAVE_ECON_STATION_TABLE" not in os.environ, reason="needs county weather")
def test_corn_has_the_values_of_a_separate_implementation(real, tmp_path):
    growing = {"season": "growing"}
    edges = {"edges": list(range(15, 37, 3)), "omit": 25}
    dataset = {
        "weather": {"source": "file", "path": os.environ["HEATWAVE_ECON_STATION_TABLE"]},
        "counties": {"path": str(real / "census/cb_2018_us_county_5m.zip"), "combine_areas": False},
        "outcome": {
            "path": str(real / "crops/corn_county_yield.csv"),
            "value_column": "yield_bu_acre",
            "missing": [0],
        },
    }
    config = {
        "dataset": "corn",
        "datasets": {"corn": dataset},
        "years": {"first": 1970, "last": 2019},
        "heatwaves": None,
        "seasons": {"growing": [4, 9]},
        "indices": {
            "dd": {"kind": "degree_days", "edges": [10, 29], **growing},
            "bins": {"kind": "bins", "variable": "tmax", **edges, **growing},
            "wet": {"kind": "total", "degree": 2, **growing},
        },
        "panel": {"transform": "log", "lags": 0},
        "model": {"response": "bins", "controls": ["wet"]},
        "inference": {"sign_flips": 199, "resamples": 19, "placebos": 19},
    }
    project = Project(tmp_path, config)
    project.run("results/corn/estimate.json")
    found = project.json("estimate.json")
    terms = pd.DataFrame(found["terms"]).T
    expected = [-0.326, -0.280, -0.117, -0.118, 0.258, -0.172, -0.663, -0.972]
    assert found["n_obs"] == 102_794
    assert terms["estimate"].tolist() == pytest.approx(expected, abs=6e-4)
    assert terms["std_error_by_year"].iloc[-1] == pytest.approx(0.145, rel=0.02)
    terms = he.estimate(he.load(project.path("")).panel, response="dd").tidy()
    assert terms["estimate"].tolist() == pytest.approx([0.0315, -0.4275], abs=6e-5)
    assert terms["std_error_by_year"].tolist() == pytest.approx([0.0108, 0.042], rel=0.02)
