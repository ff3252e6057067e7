"""Each region's costs equal plain NumPy's, and add up to the paper's."""

import base64

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.estimated_study import estimated_study, settings_with
from support.mapped_study import YEARS, squares

from heatwave_econ.core.histograms import Histogram, edges_of
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.report.amounts import amounts
from heatwave_econ.report.cost_sheet import cost_sheet
from heatwave_econ.report.explorer import explorer_of
from heatwave_econ.report.place_costs import place_costs
from heatwave_econ.sections.warming.result import WarmingResult
from heatwave_econ.study.estimate.valuation import Valuation

REGIONS = squares()
N, SHARE = len(REGIONS), np.linspace(0, 1, len(REGIONS))
PEOPLE = np.linspace(1000, 9000, N)
INCOME = Outcome(name="income", unit="thousands of dollars", per_person=True)
DEGREE_DAYS = {"kind": "degree_days", "edges": [10, 29]}
MODELS = {
    "plain": {},
    "exposure": {"model": {"exposures": ["share"]}},
    "by": {"model": {"by": "zone"}},
    "lags": {"model": {"weather_lags": 1}},
    "poisson": {"model": {"family": "poisson"}, "panel": {"transform": "level"}},
    "levels": {"panel": {"transform": "level"}},
    "months": {"time": "month"},
    "months in levels": {"time": "month", "panel": {"transform": "level"}},
}


def made_up(folder, config, index=DEGREE_DAYS, **more):
    """Give a study in which the last feature lowers the outcome, with its weather and outcome."""
    model = {"response": "dd", **config.get("model", {})}
    config = {**config, "heatwaves": None, "indices": {"dd": index}, "model": model}
    settings, rng = settings_with(config), np.random.default_rng(0)
    per_year, n_features = settings.time.per_year, len(settings.catalogue.features)
    season = np.tile(1 + np.arange(per_year) / 4, len(YEARS))
    weather = rng.gamma(4, 2, (n_features, N, len(season))) * season
    effect = 0.2 * weather[0] - (0.5 + SHARE[:, None]) * weather[-1]
    level = rng.uniform(2000, 4000, (N, 1)) * season
    level = np.round(level * np.exp((effect + rng.normal(size=effect.shape)) / 100))
    covariates = {"share": SHARE, "zone": np.where(SHARE > 0.5, "high", "low")}
    more = {"outcome": INCOME, "people": PEOPLE, "covariates": covariates, **more}
    results = estimated_study(folder, REGIONS, weather, level, config, warmer=1.2 * weather, **more)
    return results, weather, level


def own_slopes(found, region):
    """Give the `[feature, term]` matrix that makes a region's slopes of the coefficients."""
    rows = []
    for name in found.names:
        weights = {name: 1}
        for exposure in found.exposures.values():
            weights[f"{name}:{exposure.column}"] = SHARE[region] - SHARE.mean()
        if found.by:
            weights = {f"{name}:zone={'high' if SHARE[region] > 0.5 else 'low'}": 1}
        rows.append([weights.get(term, 0) for term in found.terms])
    return np.array(rows, float)


def valued(found, region, change, against, level):
    """Value `[feature, season]` weather against another. Give the percent, if any, and the amount.

    The interval moves the coefficients along the numerical gradient of the year's effect.
    """
    slopes, is_logged = own_slopes(found, region), found.unit == "percent"

    def outcomes(beta):
        effects = [beta @ slopes.T @ weather for weather in (change, against)]
        return [np.mean(level * np.exp(one / 100) if is_logged else one) for one in effects]

    def effect(beta):
        after, before = outcomes(beta)
        return np.log(after / before) if is_logged else after - before

    beta, covariance = found.coefficients, np.array(found.covariance)
    gradient = np.array([effect(beta + h) - effect(beta - h) for h in 1e-5 * np.eye(len(beta))])
    step = found.critical.value * covariance @ gradient / np.sqrt(gradient @ covariance @ gradient)
    after, before = np.transpose([outcomes(beta + side * step) for side in (0, -1, 1)])
    return [*(100 * (after / before - 1) if is_logged else []), *(after - before)]


@pytest.mark.parametrize("model", MODELS)
def test_a_regions_costs_are_the_estimate_applied_to_its_own_weather(model, tmp_path):
    results, weather, level = made_up(tmp_path, MODELS[model])
    found, cases = results.estimate, {case.name: case for case in place_costs(results).cases}
    assert [*cases] == ["usual", "worst", "excess", "warming +2"]
    for region in (0, 13, 23):
        own = weather[:, region].reshape(2, len(YEARS), -1)
        means, usual = level[region].reshape(len(YEARS), -1).mean(axis=0), own.mean(axis=1)
        nothing, no_heat = 0 * usual, -usual * [[0], [1]]
        by_year = [valued(found, region, x - usual, nothing, means) for x in own.swapaxes(0, 1)]
        worst = np.argmin([values[0] for values in by_year])
        expected = {
            "usual": valued(found, region, nothing, no_heat, means),
            "worst": valued(found, region, own[:, worst] - usual, no_heat, means),
            "excess": by_year[worst],
        }
        for name, values in expected.items():
            np.testing.assert_allclose(cases[name].table.iloc[region], values, rtol=1e-5)
        assert cases["worst"].years.iloc[region] == YEARS[worst]
        warmer = valued(found, region, 0.2 * usual, nothing, means)
        np.testing.assert_allclose(cases["warming +2"].table.iloc[region], warmer, rtol=0.01)

    def total(name):
        return cases[name].table["amount"] @ PEOPLE

    warming = results.record(WarmingResult, "warming").main
    assert total("warming +2") == pytest.approx(warming.total.estimate)
    if model != "months":  # The paper's average month has no seasons, which a percentage feels.
        paper = amounts(results).cases["usual"]
        assert total("usual") == pytest.approx(paper.total.estimate)
        if paper.percent:
            assert cases["usual"].table["percent"].mean() == pytest.approx(paper.percent.estimate)


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    return Valuation.of(made_up(tmp_path_factory.mktemp("prices"), MODELS["exposure"])[0])


_CHANGES = st.fixed_dictionaries(dict.fromkeys(["dd_10_29", "dd_over_29"], st.integers(-200, 200)))


@given(change=_CHANGES, against=_CHANGES)
def test_any_regional_changes_add_up_and_lie_in_intervals_that_agree(prices, change, against):
    table, whole = prices.by_region(change, against), prices.value(change, against)
    assert table["amount"] @ PEOPLE == pytest.approx(whole.total.estimate, abs=1e-3)
    assert table["percent"].mean() == pytest.approx(whole.percent.estimate, abs=1e-9)
    percents, amounts = table.to_numpy().reshape(N, 2, 3).swapaxes(0, 1)
    assert (np.sign(percents) == np.sign(amounts)).all()
    assert (np.diff(amounts[:, [1, 0, 2]]) >= 0).all()


def test_under_a_smooth_curve_a_year_without_heat_has_no_day_above_the_reference(tmp_path):
    edges = edges_of("tmax")
    days = np.zeros((N, len(edges) - 1))
    days[:, np.searchsorted(edges, [15, 24, 33])] = np.column_stack([[50] * N, [90] * N, SHARE * 8])
    histograms = {"dd": Histogram(edges, REGIONS.ids, days.round())}
    index = {"kind": "polynomial", "variable": "tmax", "degree": 2}
    results, *_ = made_up(tmp_path, {}, index, histograms=histograms)
    usual, found = place_costs(results).cases[0], results.estimate
    assert usual.against == "a year whose daily maximum temperature never passes 24 °C"
    warm, hot = found.predict([24.5, 33.5])["estimate"]
    expected = 100 * np.expm1((90 * warm + (SHARE * 8).round() * hot) / 100)
    np.testing.assert_allclose(usual.table["percent"], expected)


def test_a_mean_temperature_is_set_against_the_regions_coolest_year(tmp_path):
    results, weather, _ = made_up(tmp_path, {}, {"kind": "mean", "variable": "tmean"})
    (usual, excess, _), own = place_costs(results).cases, weather[0]
    slope = results.estimate.headline.estimate / 100
    assert (usual.against, excess.label) == ("its coolest year", "Its worst year")
    assert usual.against_years.tolist() == YEARS[own.argmin(axis=1)].tolist()
    assert excess.years.tolist() == YEARS[own.argmax(axis=1)].tolist()
    above = own.mean(axis=1) - own.min(axis=1)
    np.testing.assert_allclose(usual.table["percent"], 100 * np.expm1(slope * above))


def test_a_year_that_lacks_a_month_is_never_the_worst(tmp_path):
    results, weather, _ = made_up(tmp_path, {"time": "month"})
    worst = place_costs(results).cases[1].years.iloc[0]
    weather[:, 0, 12 * (worst - YEARS[0])] = np.nan
    object.__setattr__(results.levels, "values", weather)
    case = place_costs(results).cases[1]
    assert case.years.iloc[0] != worst and np.isfinite(case.table).all(axis=None)


def test_no_year_is_called_the_worst_if_the_estimate_cannot_value_the_others(tmp_path):
    results, weather, _ = made_up(tmp_path, {})
    weather[0, 0] = 8 + np.array([0, 1, -1, 2, -2, 3, -3, 0])
    object.__setattr__(results.levels, "values", weather)
    terms = results.estimate.terms
    unknown = {"dd_10_29": terms["dd_10_29"].changed(estimate=np.nan)}
    results.estimate = results.estimate.changed(terms=terms | unknown)
    usual, worst, *_ = place_costs(results).cases
    assert np.isfinite(usual.table).all(axis=None)
    assert worst.years.empty and worst.table.isna().all(axis=None)


def test_no_estimate_is_given_without_an_effect_or_where_its_interval_includes_zero(tmp_path):
    def percents(results):
        columns = cost_sheet(results, REGIONS.ids, 10**6).cases[0].columns
        decoded = {n: np.frombuffer(base64.b64decode(text), "<f4") for n, text in columns.items()}
        return pd.DataFrame(decoded)

    results, *_ = made_up(tmp_path, MODELS["exposure"])
    wide = (200 * np.array(results.estimate.covariance)).tolist()
    results.estimate = results.estimate.changed(covariance=wide)
    table = percents(results)
    includes_zero = table["percent_high"] > 0
    assert 0 < includes_zero.sum() < N
    assert table["percent"].isna().equals(includes_zero)
    assert table["amount"].isna().equals(includes_zero)

    results.verdict = results.verdict.changed(significant=False)
    assert percents(results)[["percent", "amount"]].isna().all(axis=None)
    assert percents(results)["amount_low"].equals(table["amount_low"])
    assert "finds no effect" in cost_sheet(results, REGIONS.ids, 10**6).lead
    assert len(cost_sheet(results, REGIONS.ids, 1000).cases) == 1


def test_a_private_outcome_leaves_no_trace_of_a_regions_level_or_people(tmp_path):
    results, *_ = made_up(tmp_path, {"time": "month", "report": {"by_region": False}})
    before = explorer_of(results)
    assert [*before.study.costs.units] == ["percent"]
    results.history.table[["level", "population"]] *= np.linspace(1, 9, N * 96)[:, None]
    assert explorer_of(results).model_dump_json() == before.model_dump_json()
