"""The paper and its sections for months, ready panels, counts and any model."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from support.manuscript import equations_of, one_pixel
from support.monthly import world
from support.project import says
from support.written_study import ZONES, written_study
from test_paper import FOREIGN, prose_of, unrendered  # noqa: F401

from heatwave_econ.config.analysis import Inference
from heatwave_econ.config.load import defaults, merged, with_defaults
from heatwave_econ.config.ready_features import ReadyGroup
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.core.regions import Naming
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.report.amounts import amounts
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.by_year import feature_by_year, outcome_by_year
from heatwave_econ.report.exhibits.data_tables import growth
from heatwave_econ.report.exhibits.study_maps import growth as outcome_map
from heatwave_econ.report.explorer import explorer_of
from heatwave_econ.report.formats import as_html_paper
from heatwave_econ.report.headline import closing_lines
from heatwave_econ.report.html import as_html
from heatwave_econ.report.map_values import map_layers
from heatwave_econ.report.paper import manuscript
from heatwave_econ.report.results import Results
from heatwave_econ.sections.adaptation.long_difference import long_difference
from heatwave_econ.sections.adaptation.splits import by_period
from heatwave_econ.sections.warming.estimate import estimate_warming
from heatwave_econ.sections.warming.result import even_climates
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.sections.warming.warmed import AboutWarmed, departure, warmed_table
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.workflow import needs
from heatwave_econ.workflow.runs import Runs

MONTHLY = {
    "time": "month",
    "years": {"first": 2008, "last": 2015},
    "heatwaves": None,
    "indices": {
        "dd": {"kind": "degree_days", "edges": [10, 29]},
        "avg": {"kind": "mean", "variable": "tmean"},
    },
    "panel": {"transform": "log", "lags": 0},
    "model": {
        "response": "dd",
        "effects": ["region*month", "parent*year", "zone*year*month"],
        "weather_lags": 1,
        "weights": "acres",
        "cluster": ["region", "parent*year"],
        "by": "zone",
        "horizon": 3,
    },
    "report": {"by_region": False},
}
DISTRICTS = Naming(unit="district", units="districts", parent="province", parents="provinces")


@pytest.fixture(scope="module")
def monthly(tmp_path_factory):
    outcome = Outcome(name="water use", unit="litres")
    folder = tmp_path_factory.mktemp("monthly")
    return written_study(folder, MONTHLY, outcome=outcome, naming=DISTRICTS, planted=1)[0]


def with_paths(results, **paths):
    shown = results.spec, results.report, None, results.scope, results.known_sections
    return Results({**results.paths, **paths}, *shown)


def unsaid(phrases, text):
    return [phrase for phrase in phrases if phrase not in text]


@pytest.mark.usefixtures("unrendered")
def test_a_monthly_paper_counts_months_and_states_the_whole_model(monthly, tmp_path):
    text, found = prose_of(monthly, tmp_path), monthly.estimate
    assert not unsaid(
        [
            "water use in the same month",
            "2,304 district-months",
            "over three months",
            "district-by-month, province-by-year and zone-by-year-by-month fixed effects",
            "districts weighted by acres",
            "Weights by acres",
            f"Where zone is {ZONES[1]}, it is",
            "These effects differ",
            "The response for each value of “zone”",
            "Summed over that month and the next",
            "One more degree day from 10 to 29 °C ",
            "Clustered by district and province-by-year, the standard error is "
            f"{found.headline.std_error_clustered:.3g}",
            "We show no district’s own outcome",
        ],
        text,
    )
    assert not re.findall(r"same year|district-years|[Ee]qual weights|population|usual year", text)
    assert f"zone is {ZONES[0]}" in " ".join(" ".join(closing_lines(monthly)).split())
    equations = equations_of(manuscript(monthly, tmp_path, {}))
    assert "".join(equations[0].split()) == (
        r"y_{it}=\sum_{k=0}^{1}\beta_{kv}^{\top}x_{i,t-k}"
        r"+\kappa_{im}+\tau_{sa}+\mu_{gt}+\varepsilon_{it}."
    )
    by_value = pd.read_csv(tmp_path / "tables/by_value.csv")["Effect"][:2]
    assert by_value.tolist() == pytest.approx([-0.5, -1.5], abs=0.3)
    lags = pd.read_csv(tmp_path / "tables/weather_lags.csv")["Effect"]
    assert lags[2] == pytest.approx(lags[0] + lags[1]) and abs(lags[1]) < 0.2


def test_no_regions_own_outcome_is_shown_unless_it_may_be(monthly):
    def shown(results):
        layers = map_layers(results, atlas_of(results).regions.ids, 10**6)
        in_report = any(layer.name.startswith("outcome:") for layer in layers)
        return [in_report, outcome_map(results) is not None, "Maximum" in growth(results).data]

    allowed = with_paths(monthly)
    allowed.report = monthly.report.changed(by_region=True)
    assert not any(shown(monthly)) and all(shown(allowed))


def test_maps_have_yearly_sums_or_means_and_no_year_that_lacks_a_month(monthly):
    by_year = monthly.levels.tidy().groupby(["region", "year"])
    for name, how in {"dd_over_29": "sum", "avg": "mean"}.items():
        ours = feature_by_year(monthly.levels, monthly.feature(name))
        np.testing.assert_allclose(ours, by_year[name].agg(how).unstack())
    layers = map_layers(monthly, atlas_of(monthly).regions.ids, 10**6)
    (hot,) = (layer for layer in layers if layer.name == "dd_over_29")
    assert hot.label == "Degree days over 29 °C"
    assert hot.about.endswith("summed over the months")
    table = monthly.history.table.copy()
    table.loc[3, "level"] = np.nan
    means = outcome_by_year(replace(monthly.history, table=table), "level").to_numpy()
    np.testing.assert_allclose(means.ravel(), table["level"].to_numpy().reshape(-1, 12).mean(1))


def test_the_hottest_month_is_judged_against_its_own_season(monthly):
    heat = monthly.levels.of("dd_over_29").mean().to_numpy().reshape(-1, 12)
    assert amounts(monthly).peak_period == 12 * 2008 + (heat - heat.mean(axis=0)).argmax()


def test_amounts_take_each_month_at_its_own_level_and_weather(monthly):
    found, n = amounts(monthly), len(monthly.levels.ids)
    year, month = divmod(found.peak_period - 12 * 2008, 12)
    weather = monthly.levels.take(monthly.estimate.names).reshape(2, n, 8, 12)
    slopes = np.repeat([part.coefficients for part in monthly.estimate.by.parts.values()], 12, 0)
    level = monthly.history.table["level"].to_numpy().reshape(n, 8, 12).mean(axis=1)
    usual = weather.mean(axis=2)
    excess = (slopes.T * (weather[:, :, year, month] - usual[:, :, month])).sum(axis=0)
    at_peak = level[:, month] * np.expm1(excess / 100)
    on_average = -level * np.expm1(-slopes[:, 1:] * usual[1] / 100)
    assert found.cases["excess"].mean.estimate == pytest.approx(at_peak.mean(), rel=1e-5)
    assert found.cases["usual"].mean.estimate == pytest.approx(on_average.mean(), rel=1e-5)


@pytest.mark.usefixtures("unrendered")
def test_warming_values_each_month_at_its_own_level_and_slope(monthly, tmp_path):
    ids, names = monthly.levels.ids, monthly.estimate.names
    usual, rise = monthly.levels.take(names), np.array([[1.0], [4.0]]) * (np.arange(12) - 2)
    warmer = usual + np.tile(rise, 8)[:, None]
    departures = {("+2", ""): departure(warmer, usual, np.ones((len(ids), 8), bool))}
    files = ("warmed.parquet", "warming.json", "warming_by_region.parquet")
    results = with_paths(monthly, **{file.partition(".")[0]: tmp_path / file for file in files})
    about = AboutWarmed(features=names, climates=even_climates([2]))
    write_table(warmed_table(departures, names, ids), results.paths["warmed"], about)
    found, by_region = estimate_warming(results, Warming(degrees=[2], add_up=True))

    slopes = np.repeat([part.coefficients for part in monthly.estimate.by.parts.values()], 12, 0)
    level = monthly.history.table["level"].to_numpy().reshape(len(ids), 8, 12).mean(axis=1)
    change = level * np.expm1(slopes @ rise / 100)
    assert found.main.total.estimate == pytest.approx(change.sum() / 12)
    assert found.main.mean.estimate == pytest.approx(change.mean())
    np.testing.assert_allclose(by_region["change"], 100 * change.sum(axis=1) / level.sum(axis=1))
    assert found.main.region_percent.estimate == pytest.approx(by_region["change"].mean())
    write_record(found, results.paths["warming"])
    write_table(by_region, results.paths["warming_by_region"])
    assert "in the average district, in an average month" in prose_of(results, tmp_path, "warming")


@pytest.mark.usefixtures("unrendered")
def test_a_ready_panel_has_no_maps_and_no_word_of_daily_weather(tmp_path):
    temperature = ReadyGroup(column="t", degree=2, unit="°C", words="temperature")
    config = {
        "indices": {"temp": {"kind": "mean", "degree": 2}},
        "panel": {"transform": "level", "lags": 0},
        "model": {"response": "temp", "trends": "region", "trend_degree": 2},
    }
    results, _ = written_study(
        tmp_path,
        config | {"heatwaves": None},
        outcome=Outcome(name="growth", unit="fraction"),
        naming=Naming(unit="nation", units="nations"),
        parents=False,
        planted=0,
        ready=temperature.features("temp"),
    )
    text = prose_of(results, tmp_path)
    assert not unsaid(
        [
            "Does temperature affect growth?",
            "temperature and its square",
            "on average over the sample",
            "Each nation has its own quadratic trend",
            "0.01 is one percentage point",
        ],
        text,
    )
    points = re.search(r"in the same year by ([\d.]+) percentage points", text)[1]
    assert float(points) == pytest.approx(-100 * results.estimate.headline.estimate, rel=0.01)
    absent = r"[Hh]eatwave|\bcells?\b|LASSO|[Pp]ublished|daily|neighbours"
    assert not re.findall(f"{FOREIGN}|{absent}", text.replace("percentage points", ""))
    assert "peak at" not in text

    # With these coefficients the response is highest at 3 °C.
    found = results.estimate
    terms = {
        name: term.changed(estimate=value)
        for (name, term), value in zip(found.terms.items(), (6.0, -1.0), strict=True)
    }
    points = [point.changed(estimate=6 * point.x - point.x**2) for point in found.curve.points]
    peaked = found.changed(terms=terms, curve=found.curve.changed(points=points))
    write_record(peaked, tmp_path / "peaked.json")
    answer = closing_lines(with_paths(results, estimate=tmp_path / "peaked.json"))
    assert says(" ".join(answer), "rises to a peak at about 3 °C, and falls beyond it")

    doc = manuscript(results, tmp_path, {})
    pngs = {f"figures/{png.name}": one_pixel() for png in tmp_path.glob("figures/*.png")}
    page = as_html(as_html_paper(doc, pngs), explorer_of(results), tmp_path)
    assert "Does temperature" in page and "Find your nation" in page and 'id="layers"' not in page


@pytest.mark.usefixtures("unrendered")
def test_effects_on_counts_are_in_percent(tmp_path):
    config = {
        "time": "quarter",
        "years": {"first": 2008, "last": 2015},
        "panel": {"transform": "level", "lags": 0},
        "model": {"family": "poisson", "weights": "population"},
    }
    outcome = Outcome(name="fires", unit="fires", population_name="forest area")
    results, _ = written_study(tmp_path, config, outcome=outcome, naming=DISTRICTS)
    text = prose_of(results, tmp_path)
    assert re.search(r"lowers fires in the same quarter by [12]\.\d+ percent", text)
    said = [
        "Poisson regression of fires",
        "Poisson pseudo-maximum likelihood",
        "in proportion to forest area",
        "Weights by forest",
    ]
    assert not unsaid(said, text)
    assert not re.findall("(?<!generalised )least.squares|population|R²", text)
    assert json.loads((tmp_path / "estimate.json").read_text())["unit"] == "percent"


@settings(max_examples=4)
@given(st.integers(0, 99), st.booleans())
def test_a_long_difference_of_months_weighs_the_seasons_equally(seed, counts):
    made = world(seed, time="quarter", n=30, years=12, counts=counts)
    is_late_winter = made.outcome.eval("year == 2011 and quarter == 4")
    made = made._replace(outcome=made.outcome[~is_late_winter])
    family = "poisson" if counts else "linear"
    panel = made.panel(feature="hot", by="zone", weights="acres", family=family)
    main = estimate(panel, None, with_defaults(Inference, {"sign_flips": 19}))
    found = long_difference(panel, main, [(2000, 2001), (2010, 2011)])

    rows = made.frame().query("year < 2002 or year > 2009").eval("late = 1 * (year > 2005)")
    columns, keys = ["outcome", "hot", "population", "acres"], ["region", "parent", "late"]
    means = rows.groupby([*keys, "quarter"])[columns].mean().groupby(keys).mean().reset_index()
    theirs = smf.glm(
        "outcome ~ hot + C(region) + C(parent):late",
        means,
        family=sm.families.Poisson() if counts else sm.families.Gaussian(),
        offset=np.log(means["population"]) if counts else None,
        var_weights=means.groupby("region")["acres"].transform("first"),
    ).fit()
    expected = theirs.params["hot"] * (100 if counts else 1)
    assert found.headline.estimate == pytest.approx(expected, rel=1e-5)
    assert found.n_obs == 30


def test_a_change_in_the_mix_of_values_is_no_adaptation():
    made = world(time="quarter", years=12, effect=0, rho=0)
    rows = made.frame()
    is_poor = (rows["region"].str[1:].astype(int) < np.where(rows["year"] < 2006, 16, 4)).to_numpy()
    covariates = rows[["region", "year"]].assign(poor=is_poor.astype(int)).drop_duplicates()
    anomaly = rows["hot"] - rows.groupby(["region", "quarter"])["hot"].transform("mean")
    outcome = made.outcome.assign(value=made.outcome["value"] + 3 * is_poor * anomaly)
    heat = made.heat.assign(hot=anomaly)
    panel = made._replace(outcome=outcome, heat=heat, covariates=covariates).panel(
        feature="hot", by="poor"
    )
    inference = with_defaults(Inference, {"sign_flips": 199})
    found = by_period(panel, estimate(panel, None, inference), 2, inference)
    # With their own mixes, the periods would have 2.4 and 0.6.
    assert [part.headline.estimate for part in found.parts] == pytest.approx([1.5, 1.5], abs=0.25)
    assert abs(found.difference.estimate) < 0.3


@pytest.mark.parametrize(
    ("section", "config", "remedy"),
    [
        ("channel", {"time": "month"}, "time: year"),
        ("channel", {"model": {"by": "parent"}}, "model.by: null"),
        ("channel", {"model": {"family": "poisson"}}, "model.family: linear"),
        ("methods", {"model": {"family": "poisson"}}, "model.family: linear"),
    ],
)
def test_a_section_without_meaning_is_refused_before_any_job(section, config, remedy):
    config = merged(defaults(), config | {"panel": {"transform": "level"}})
    with pytest.raises(InputError, match=f"^Cannot run sample: {section} .*`{remedy}`[^\n]*$"):
        needs.checked(Runs(config, lambda: [section]).chosen)
