"""Forms of the weather are ranked by their error on held-out years."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import heatwave_econ as he
from heatwave_econ.study.estimate.forms import rank_forms

N, YEARS = 24, range(2000, 2012)
IDS = [f"r{i:02d}" for i in range(N)]
KEYS = pd.MultiIndex.from_product([IDS, YEARS], names=["region", "year"])
REGIONS = pd.DataFrame({"region": IDS, "parent": [f"p{i % 3}" for i in range(N)]})
SPELLS = [f"tmax_p{p}_w5_d3_fixed_{m}" for p in (90, 95) for m in ("days", "count", "longest")]
DD = {"dd": {"kind": "degree_days", "edges": [10, 29]}}
FORMS = {
    **DD,
    "bins": {"kind": "bins", "edges": [10, 15, 20, 25, 30]},
    "poly": {"kind": "polynomial", "degree": 3},
    "spl": {"kind": "spline", "knots": [15, 26, 28, 30]},
    "mean": {"kind": "mean", "degree": 2},
}


def noisy_study(seed, spells=SPELLS, **model):
    """Return an unbalanced panel whose outcome depends on little, with its weather and traits."""
    rng = np.random.default_rng(seed)
    names = [*spells, "dd_10_29", "dd_over_29", "rare"]
    heat = pd.DataFrame(rng.gamma(2, 3, (len(KEYS), len(names))), KEYS, names)
    heat["rare"] *= KEYS.get_level_values("year") == 2005
    heat.loc[("r03", 2006), "dd_10_29"] = np.nan
    people = rng.lognormal(8, 1, N).repeat(len(YEARS))
    outcome = pd.DataFrame({"value": rng.normal(100, 3, len(KEYS)), "population": people}, KEYS)
    outcome["value"] -= 0.2 * heat["dd_over_29"]
    is_short = (KEYS.get_level_values("region") == "r07") & (KEYS.get_level_values("year") > 2003)
    outcome = outcome[(rng.random(len(KEYS)) > 0.04) & ~is_short]
    traits = pd.DataFrame({"region": IDS, "farms": rng.random(N)})
    settings = {"transform": "level", "lags": 0, "trim_percentiles": None, **model}
    panel = he.build_panel(outcome, heat, REGIONS, covariates=traits, indices=DD, **settings)
    return panel, heat


def refitted(panel, heat, options):
    """Give each held-out row's weight and error, from a regression on dummies for each year."""
    model, roles, lags = panel.model, panel.roles, len(panel.roles.lags)
    rows = panel.data.assign(parent=panel.regions.parents[panel.region])

    def weather(names):
        backs = range(lags + panel.outcome.transform.is_differenced + 1)
        keys = (pd.MultiIndex.from_arrays([rows["region"], rows["year"] - back]) for back in backs)
        return np.hstack([heat[names].reindex(earlier).to_numpy() for earlier in keys])

    def dummies(*by):
        return pd.get_dummies(rows.groupby(list(by)).ngroup()).to_numpy(float)

    rows = rows[np.isfinite(weather(list(heat))).all(axis=1)]
    rows = rows[rows.groupby("region")["year"].transform("size") > 1]
    year, y = rows["year"].to_numpy(), rows[roles.outcome].to_numpy()
    root = np.sqrt(rows[roles.weight].to_numpy()) if roles.weight else np.ones(len(rows))
    scales = [1, *(rows[[column]].to_numpy() for column in roles.exposures)]
    periods = dummies("year") if model.time_effects == "year" else dummies("year", "parent")
    periods = np.hstack([periods, *(dummies("year") * scale for scale in scales[1:])])
    others = [dummies("region"), periods, rows[roles.lags], weather(roles.controls)]
    if model.trends != "none":
        others.append(dummies(model.trends) * (year - 2005)[:, None])

    def residuals(x, values, used):
        slopes = np.linalg.lstsq((x * root[:, None])[used], (values * root)[used], 1e-10)[0]
        return values - x @ slopes

    designs = [np.hstack([*others, *(weather(o) * s for s in scales)]) for o in options]
    found = []
    for held in np.unique(year):
        is_training = (year < held) | (year > held + lags)
        kept = pd.Series(is_training).groupby(rows["region"].to_numpy()).transform("sum")
        is_scored = (year == held) & (kept.to_numpy() > (model.trends == "region"))
        fits = [residuals(x, y, is_training) for x in designs]
        best = min(fits, key=lambda left: ((left * root)[is_training] ** 2).sum())
        errors = {"error": residuals(periods, best, is_scored), "weight": root**2, "year": year}
        found.append(pd.DataFrame(errors)[is_scored])
    return pd.concat(found)


def rmse_of(rows):
    return np.average(rows["error"] ** 2, weights=rows["weight"]) ** 0.5


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"trends": "region", "weights": "population"},
        {"time_effects": "parent_year", "controls": ["dd_10_29"], "lags": 1},
        {"trends": "parent", "exposures": ["farms"]},
        {"transform": "change", "lags": 1, "weights": "population"},
    ],
    ids=str,
)
def test_errors_equal_those_of_refits_on_dummies_without_each_year(model):
    panel, heat = noisy_study(0, **model)
    free = [name for name in ("dd_10_29", "dd_over_29") if name not in panel.roles.controls]
    options = {"none": [[]], "dd": [free], "heatwave": [[name] for name in SPELLS]}
    expected = {name: refitted(panel, heat, listed) for name, listed in options.items()}
    ranking = rank_forms(panel)
    found = {form.name: form for form in ranking.forms}
    for name, rows in expected.items():
        assert found[name].rmse == pytest.approx(rmse_of(rows), 1e-7)
        reduction = 100 - 100 * rmse_of(rows) / rmse_of(expected["none"])
        assert found[name].reduction_pct == pytest.approx(reduction, abs=1e-5)
    assert ranking.n_obs == len(expected["none"]) == len(panel) - ranking.rows_left_out
    assert sum(found["heatwave"].chosen.values()) == ranking.n_years
    assert [form.rmse for form in ranking.forms] == sorted(form.rmse for form in found.values())


def test_a_feature_of_one_year_predicts_nothing_in_it():
    forms = {form.name: form for form in rank_forms(noisy_study(0)[0]).forms}
    assert forms["rare"].rmse == pytest.approx(forms["none"].rmse, 0.01)


def test_the_standard_error_is_near_a_jackknifes_over_years():
    panel, heat = noisy_study(1, weights="population")
    best, *others = rank_forms(panel).forms
    assert (best.name, best.excess, best.std_error) == ("dd", 0, 0)
    none, dd = (refitted(panel, heat, [o]) for o in ([], ["dd_10_29", "dd_over_29"]))
    gaps = [rmse_of(none[none["year"] != y]) - rmse_of(dd[dd["year"] != y]) for y in YEARS]
    [found] = [form for form in others if form.name == "none"]
    assert found.std_error == pytest.approx(np.std(gaps) * (len(YEARS) - 1) ** 0.5, 0.05)


def test_the_best_of_many_idle_heatwaves_gains_nothing_from_being_chosen():
    """Chosen on all years, it would beat no weather almost every time."""
    many = [f"tmax_p{p}_w{w}_d3_fixed_days" for p in range(80, 100) for w in (5, 15, 31)]
    forms = [form for seed in range(6) for form in rank_forms(noisy_study(seed, many)[0]).forms]
    assert np.mean([form.reduction_pct for form in forms if form.kind == "heatwave"]) < 0


@pytest.mark.parametrize("seed", range(2))
def test_batches_of_columns_change_no_ranking(seed, monkeypatch):
    panel, _ = noisy_study(seed, lags=1)
    expected = rank_forms(panel).forms
    monkeypatch.setattr("heatwave_econ.study.estimate.forms._COLUMNS_AT_ONCE", 3)
    found = rank_forms(panel).forms
    assert [(f.name, f.chosen) for f in found] == [(f.name, f.chosen) for f in expected]
    assert [f.rmse for f in found] == pytest.approx([f.rmse for f in expected])


def test_a_named_heatwave_stands_for_its_kind():
    panel, _ = noisy_study(0, feature=SPELLS[1])
    forms = {form.name: form for form in rank_forms(panel).forms}
    assert set(forms) == {"none", "dd", "rare", SPELLS[1]}
    assert (forms[SPELLS[1]].n_candidates, forms[SPELLS[1]].chosen) == (1, {})


def test_spells_alone_or_too_few_years_have_no_ranking():
    panel, _ = noisy_study(0)
    assert rank_forms(replace(panel, catalogue=panel.catalogue.only(SPELLS))) is None
    assert rank_forms(panel.where(panel.year < 2003)) is None


@pytest.fixture(scope="module")
def measured():
    rng, dates = np.random.default_rng(0), pd.date_range("2000", "2011-12-31")
    climate = rng.uniform(10, 20, N) + rng.normal(0, 1, (len(YEARS), N))[dates.year - 2000]
    seasons = -9 * np.cos(dates.day_of_year.to_numpy() / 58.1)[:, None]
    middle = climate + seasons + rng.normal(0, 4, (len(dates), N))
    half = rng.uniform(2, 9, middle.shape)
    weather = {"tmax": middle + half, "tmin": middle - half}
    data = {name: (("time", "region"), v, {"units": "degC"}) for name, v in weather.items()}
    daily = xr.Dataset(data, {"time": dates, "region": IDS})
    spells = he.heatwaves(daily, years=YEARS, percentiles=[], above={"tmax": [30, 35]})
    return spells.merge(he.indices(daily, FORMS, years=YEARS)).to_dataframe(["region", "year"])


@pytest.mark.parametrize(
    ("form", "slopes"),
    [
        ("dd", {"dd_10_29": 0.03, "dd_over_29": -0.4}),
        ("bins", {"bins_under_10": -0.3, "bins_20_25": 0.3, "bins_over_30": -0.8}),
        ("poly", {"poly_1": -0.1, "poly_2": 0.015, "poly_3": -0.0004}),
        ("spl", {"spl_1": 0.02, "spl_2": 0.1, "spl_3": -9}),
        ("mean", {"mean": 12, "mean_2": -0.5}),
        ("heatwave", {"tmax_above_35_d3_days": -1}),
    ],
)
def test_the_true_form_wins(measured, form, slopes):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 1, (N, len(YEARS))) + rng.normal(0, 9, (N, 1)) + rng.normal(0, 9, 12)
    outcome = (measured[list(slopes)] @ pd.Series(slopes) + noise.ravel()).rename("value")
    panel = he.build_panel(outcome, measured, indices=FORMS, transform="level", lags=0)
    best, second, *_ = rank_forms(panel).forms
    assert best.name == form and second.excess > 2 * second.std_error
    assert best.rmse == pytest.approx(1, abs=0.15)
