"""The Python functions use or refuse every keyword, and take no meaning from a column's name."""

import ast
import inspect
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import heatwave_econ as he
from heatwave_econ.api.keywords import FRAME_KEYWORDS, KEYWORDS
from heatwave_econ.config.analysis import Inference, PanelSettings, Selection
from heatwave_econ.core.model import Model
from heatwave_econ.io import stored
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored import write_panel
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.study.checks.other_models import leads_and_lags
from heatwave_econ.study.estimation_sample import build_panel
from heatwave_econ.study.load import Study

IDS = [f"{state}{county:03d}" for state in (19, 20, 31, 38) for county in range(1, 12, 2)]
KEYS = pd.MultiIndex.from_product([IDS, range(2000, 2014)], names=["fips", "year"])
_rng = np.random.default_rng(0)
HEAT = pd.DataFrame({name: _rng.normal(20, 1, len(KEYS)) for name in ("hot", "wet", "dry")}, KEYS)
OUTCOME = pd.DataFrame(
    {
        "value": 200 - 2 * HEAT["hot"] + _rng.normal(0, 2, len(KEYS)),
        "population": _rng.integers(10, 999, len(IDS)).repeat(14),
    }
)
COVARIATES = pd.DataFrame({name: _rng.random(len(KEYS)) for name in ("price", "share")}, KEYS)
REGIONS = pd.DataFrame(
    {"fips": IDS, "latitude": _rng.uniform(38, 46, 24), "longitude": _rng.uniform(-99, -92, 24)}
)
FRAME = pd.concat([OUTCOME["value"].rename("y"), HEAT, COVARIATES], axis=1).reset_index()
FRAME = FRAME.assign(before=FRAME.groupby("fips")["y"].shift(), people=1 + FRAME.index // 14)
FRAME = FRAME.dropna().sample(frac=0.97, random_state=0)


def built(outcome=OUTCOME, heat=HEAT, covariates=COVARIATES, **settings):
    return he.build_panel(outcome, heat, REGIONS, covariates=covariates, **settings)


def verdict_of(panel, **settings):
    found = he.verdict(panel, sign_flips=19, **settings)
    return [found.rows, found.p, found.t, found.effect, *found.interval]


@pytest.mark.parametrize("name", ["growth", "outcome"])
def test_a_frame_is_tested_as_given_whatever_its_outcome_is_called(name):
    found = verdict_of(FRAME.rename(columns={"y": name}), feature="hot")
    assert found == verdict_of(FRAME, outcome="y", feature="hot")
    assert found[3] == pytest.approx(-2, abs=0.3)


NAMES = ["growth", "outcome", "growth_lag1", "outcome_lag1", "weight", "parent", "latitude"]
NAMES += ["value", "population", "covariate_price", "exposure_share", "wet_2", "wet_10_29"]


@pytest.mark.parametrize("name", NAMES)
def test_the_name_of_a_frames_feature_changes_nothing(name):
    def results(feature):
        frame = FRAME.rename(columns={"hot": feature, "price": "cost", "share": "part"})
        layout = {"outcome": "y", "lag_columns": ["before"], "weight_column": "people"}
        layout["covariates"] = ["cost"]
        selected = he.select(frame, features=[feature, "wet"], path_penalties=10, **layout)
        assert selected.feature == selected.definition == feature
        assert selected.path[feature].iloc[-1] < 0
        fit = he.regress(frame, feature, **layout)
        verdict = verdict_of(frame, features=[feature, "wet"], exposures=["part"], **layout)
        return [*selected.group_lasso.entries.values(), fit.coefficient, fit.std_error, *verdict]

    assert results(name) == pytest.approx(results("hot"))


@pytest.mark.parametrize("name", ["lags", "penalty", "method"])
def test_a_feature_named_as_a_key_of_selections_results_is_refused(name):
    with pytest.raises(he.InputError, match=f"use the name {name}"):
        he.select(built(heat=HEAT.rename(columns={"hot": name})))


def test_a_control_named_as_a_lead_or_lag_stays_a_control():
    found, expected = (
        leads_and_lags(built(heat=HEAT.rename(columns={"wet": name}), controls=[name]), "hot", 0.05)
        for name in ("last_year", "wet")
    )
    assert found == expected


@pytest.mark.parametrize("name", NAMES)
def test_the_name_of_a_panels_feature_changes_nothing(name, tmp_path):
    model = {"weights": "population", "exposures": ["share"], "controls": ["price"]}
    transform = "level" if name.startswith(("outcome", "covariate")) else "growth"

    def results(panel, feature):
        fit = he.regress(panel, feature)
        return [fit.coefficient, fit.std_error, len(panel.catalogue.groups)]

    usual = built(transform=transform, **model)
    renamed = built(heat=HEAT.rename(columns={"hot": name}), transform=transform, **model)
    np.testing.assert_array_equal(renamed.tidy().iloc[:, 1:], usual.tidy().iloc[:, 1:])
    assert results(saved(renamed, tmp_path).panel, name) == results(usual, "hot")


def saved(panel, folder):
    """Store a panel as the workflow does."""
    stems = ("heatwaves", "growth", "covariates", "panel")
    paths = {stem: folder / f"{stem}.parquet" for stem in stems}
    write_levels(panel.levels, paths["heatwaves"], "fips")
    stored.write_history(panel.history, paths["growth"], "fips")
    write_table(panel.covariates, paths["covariates"], id_column="fips")
    write_panel(panel, paths["panel"])
    study = Study(paths)
    study.regions = panel.regions
    return study


@pytest.mark.parametrize(
    "names", [("Rain", "rain"), ("rain", "Rain"), ("rain_change", "rain"), ("growth", "weight")]
)
def test_covariates_with_similar_names_stay_apart(names):
    def results(first, second):
        table = COVARIATES.set_axis([first, second], axis=1)
        panel = built(covariates=table, weights="population", controls=[second])
        fit = he.regress(panel, "hot", covariates=[first])
        frame = FRAME.rename(columns={"price": first, "share": second})
        of_frame = he.regress(frame, "hot", outcome="y", covariates=[second])
        return [fit.coefficient, len(fit.controls), of_frame.coefficient]

    assert results(*names) == pytest.approx(results("price", "share"))


def test_a_table_keeps_the_groups_that_it_was_made_with():
    heat = HEAT.set_axis(["dd_10_29", "dd_over_29", "dd_2"], axis=1)
    panel = built(heat=heat, indices={"dd": {"kind": "degree_days", "edges": [10, 29]}})
    assert list(built(heat=heat).catalogue.groups) == list(heat)
    assert list(built(heat=panel.levels.tidy("fips")).catalogue.groups) == ["dd", "dd_2"]
    assert he.select(panel.tidy(), path_penalties=10).definition == "dd"


def test_an_index_measured_in_python_stays_one_group():
    axes = {"time": xr.date_range("2000", "2013-12-31"), "lat": [38, 46], "lon": [-99, -92]}
    tmax = xr.DataArray(np.random.default_rng(0).normal(20, 5, (5114, 2, 2)), axes)
    daily = xr.Dataset({"tmax": tmax.assign_attrs(units="degC")})
    index = {"warm": {"kind": "mean", "variable": "tmax", "degree": 2}}
    heat = he.aggregate(he.indices(daily, index, years=(2000, 2013)), REGIONS)
    panel = built(heat=heat.assign(mine=1.0, mine_2=2.0))
    assert list(panel.catalogue.groups) == ["warm", "mine", "mine_2"]


def test_lags_are_taken_in_the_order_of_their_years():
    table = built(trim_percentiles=[5, 95]).tidy()
    assert verdict_of(table[table.columns[::-1]], features=["hot"]) == verdict_of(
        table, features=["hot"]
    )


def test_a_frame_and_a_panel_take_the_same_exposure():
    panel = he.build_panel(OUTCOME, HEAT, covariates=COVARIATES, transform="level", lags=0)
    frame = panel.tidy().join(COVARIATES, on=["fips", "year"])
    model = {"features": ["hot"], "exposures": ["share"]}
    expected = he.verdict(panel, sign_flips=19, **model).tidy()["effect"]
    with_exposure = built(transform="level", lags=0, exposures=["share"]).tidy()
    for table in (frame, with_exposure):
        found = he.verdict(table, sign_flips=19, **model).tidy()["effect"]
        np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize("transform", ["growth", "change", "log", "level"])
def test_a_panels_table_gives_the_panels_verdict(transform, tmp_path):
    settings = {"transform": transform, "lags": 0, "trim_percentiles": None}
    panel = he.build_panel(OUTCOME, HEAT, covariates=COVARIATES, **settings)
    expected = pytest.approx(verdict_of(panel), rel=1e-4)
    assert verdict_of(panel.tidy()) == expected
    assert verdict_of(pd.read_parquet(saved(panel, tmp_path).paths["panel"])) == expected
    bare = pd.DataFrame(panel.tidy().to_dict("list"))
    is_differenced = transform in ("growth", "change")
    assert verdict_of(bare, features=list(HEAT), differenced=is_differenced) == expected


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({"y": "growth", "wet": "outcome"}, {}, "both growth and outcome.*outcome="),
        ({}, {}, "no column growth or outcome.*outcome="),
        ({"y": "outcome", "before": "growth_lag1"}, {}, "lag_columns="),
        ({"y": "growth", "before": "growth_lag2"}, {}, "lag_columns="),
        ({"before": "y_lag1"}, {"outcome": "y"}, "lag_columns="),
        ({}, {"outcome": "hot"}, "hot cannot play two parts"),
        ({"wet": "covariate_price"}, {"outcome": "y", "covariates": ["price"]}, "could be"),
        ({"wet": "Price"}, {"outcome": "y", "covariates": ["PRICE"]}, "any of Price, price"),
        ({}, {"outcome": "y", "groups": {"hot": ["wet", "dry"]}}, "both a column and a group"),
        ({}, {"outcome": "y", "feature": "wet"}, "only one of the two"),
    ],
)
def test_an_ambiguous_frame_is_refused_with_the_remedy(columns, keywords, message):
    with pytest.raises(he.InputError, match=message):
        he.verdict(FRAME.rename(columns=columns), features=["hot"], **keywords)


@pytest.mark.parametrize("name", ["weight", "covariate_price", "outcome_lag1"])
def test_a_tables_feature_never_stands_in_for_the_column_that_it_is_named_as(name):
    heat, model = HEAT.rename(columns={"wet": name}), {"weights": "population"}
    table = built(heat=heat, transform="log", lags=1, controls=["price"], **model).tidy()
    with pytest.raises(he.InputError, match=name):
        he.regress(table, "hot", covariates=["price"], **model)


def test_a_column_added_to_a_differenced_table_is_not_assumed_to_be_differenced():
    with pytest.raises(he.InputError, match="differenced=True"):
        he.verdict(built().tidy().assign(mine=1.0), features=["mine"])


def test_a_gap_in_a_frames_feature_is_not_filled():
    gappy = FRAME.assign(hot=FRAME["hot"].mask(FRAME["year"] == 2005))
    with pytest.raises(he.InputError, match="missing or infinite values in hot"):
        he.verdict(gappy, outcome="y", feature="hot")


def test_a_name_that_could_mean_two_things_in_a_panel_is_refused():
    with pytest.raises(he.InputError, match="wet names both a feature and a covariate"):
        built(covariates=COVARIATES.rename(columns={"price": "wet"}), controls=["wet"])
    heat = HEAT.rename(columns={"hot": "dd_over_29", "wet": "dd"})
    with pytest.raises(he.InputError, match="dd names both a column and a group"):
        built(heat=heat, indices={"dd": {"kind": "degree_days", "edges": [10, 29]}})


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("undone", ["controls", "covariates", "weights", "features"])
def test_a_keyword_gives_the_panel_as_if_built_so(undone, is_stored, tmp_path):
    first_six = KEYS.get_level_values("fips").isin(IDS[:6])
    outcome = OUTCOME.assign(population=OUTCOME["population"].mask(first_six))
    heat = HEAT.assign(dry=HEAT["dry"].mask(first_six)) if undone == "features" else HEAT
    first, then = {
        "controls": ({"controls": ["price"]}, {"controls": []}),
        "covariates": ({}, {"covariates": []}),
        "weights": ({"weights": "population"}, {"weights": "equal"}),
        "features": ({}, {"features": ["hot", "wet"]}),
    }[undone]
    panel = built(outcome, heat, COVARIATES.query("year > 2007"), **first)
    if undone == "covariates":  # Only the workflow builds a panel with this setting.
        sources = panel.history, panel.levels, panel.regions, panel.scope
        panel = build_panel(*sources, panel.model.changed(covariates=["price"]), panel.covariates)
    expected = built(outcome, HEAT[then.get("features", list(HEAT))])
    assert len(panel) < len(expected)
    panel = saved(panel, tmp_path).panel if is_stored else panel
    assert verdict_of(panel, **then) == verdict_of(expected)


def test_a_stored_study_reports_the_cut_offs_that_its_panel_used(tmp_path):
    everywhere, panel = built(), built(heat=HEAT.loc[IDS[:12]])
    study = saved(panel, tmp_path)
    stored.write_history(everywhere.history, study.paths["growth"], "fips")
    assert study.history.outcome.cut_offs == panel.outcome.cut_offs != everywhere.outcome.cut_offs
    assert study.history.is_trimmed[:190].equals(panel.history.is_trimmed[:190])


OTHER_VALUES = {
    "transform": "change",
    "base_year": 2000,
    "trim_percentiles": [10, 90],
    "exclude_states": ["IA"],
    "parents": ["IA", "KS"],
    "exclude_parents": ["IA"],
    "feature": "wet",
    "response": "wet",
    "horizon": 1,
    "controls": ["dry"],
    "exposures": ["share"],
    "time_effects": "parent_year",
    "effects": ["region"],
    "trends": "region",
    "trend_degree": 2,
    "weather_lags": 1,
    "cluster": ["region"],
    "by": "parent",
    "family": "poisson",
    "population_column": "people",
    "time": "quarter",
    "weights": "population",
    "covariates": ["price"],
    "jackknife": True,
    "penalty": 0.01,
    "sparse_penalty": 0.01,
    "alpha": 0.9,
    "lags": "projected",
    "path_penalties": 11,
    "zero_tolerance": 0.5,
    "max_residual": 1e-18,
    "seed": 2,
    "level": 0.2,
    "conley_km": [100],
    "sign_flips": 29,
    "resamples": 29,
    "placebos": 29,
    "outcome": "price",
    "lag_columns": ["before"],
    "weight_column": "people",
    "groups": {"both": ["hot", "wet"]},
    "differenced": True,
}
NEEDS = {
    "trend_degree": {"trends": "region"},
    "population_column": {"family": "poisson"},
    "family": {},
}
QUICK = {"sign_flips": 19, "resamples": 19, "placebos": 19, "path_penalties": 10}


@cache
def result_of(function, key, is_frame, beside=None):
    """Describe in full what a function gives, with one keyword changed or with none.

    It is given what the keyword `beside` needs.
    """
    keywords = {name: value for name, value in QUICK.items() if name in KEYWORDS[function]}
    if is_frame:
        keywords["outcome"] = "y"
    keywords |= NEEDS.get(beside, {})
    if key:
        keywords[key] = OTHER_VALUES[key]
    levels = {"transform": "level", "lags": 0} if beside == "family" else {}
    if function == "build_panel":
        panel = built(**levels | keywords | ({"lags": 1} if key == "lags" else {}))
        return repr(
            [
                he.verdict(panel, sign_flips=19).model_dump(),
                panel.roles,
                he.estimate(panel, feature="hot", sign_flips=19).clusters,
                dict(he.regress(panel, "hot")),
            ]
        )
    spells = [f"tmax_p90_w5_d3_fixed_{measure}" for measure in ("days", "count")]
    heat = HEAT.assign(
        **{spells[0]: HEAT["hot"] + HEAT["wet"], spells[1]: HEAT["hot"] - HEAT["wet"]}
    )
    panel = FRAME if is_frame else built(heat=heat.drop(columns="hot"), **levels)
    if function == "regress":
        panel = FRAME if is_frame else built(**levels)
        return he.regress(panel, "hot", **keywords).model_dump_json()
    if is_frame:
        keywords["features"] = ["hot", "wet", "dry"]
    found = getattr(he, function)(panel, **keywords)
    if function == "select":
        return repr([dict(found.group_lasso), dict(found.sparse_group_lasso), found.path.shape])
    return found.model_dump_json()


@pytest.mark.parametrize("function", KEYWORDS)
def test_every_keyword_changes_the_result_or_is_refused(function):
    sections = PanelSettings, Model, Selection, Inference
    every = {key for section in sections for key in section.model_fields} | {*FRAME_KEYWORDS}
    assert every == set(OTHER_VALUES) >= set(KEYWORDS[function])
    taken = inspect.signature(getattr(he, function)).parameters
    for key in sorted(every - set(taken)):
        is_frame = key in FRAME_KEYWORDS and key in KEYWORDS[function]
        if key not in KEYWORDS[function]:
            with pytest.raises(he.InputError, match=f"^{key}: {function} does not use it"):
                result_of(function, key, is_frame)
        elif key in ("zero_tolerance", "max_residual"):
            with pytest.raises(he.InputError, match="from optimal"):
                result_of(function, key, is_frame)
        elif key == "time":
            with pytest.raises(he.InputError, match="is by year, but `time` is quarter"):
                result_of(function, key, is_frame)
        else:
            given = is_frame, key if key in NEEDS else None
            assert result_of(function, key, *given) != result_of(function, None, *given), key


def test_a_keyword_that_cannot_apply_to_the_data_is_refused():
    others = [frame.rename_axis(["region", "year"]) for frame in (OUTCOME, HEAT)]
    for call, message in [
        (lambda: built(transform="log", trim_percentiles=[5, 95]), "only growth and change"),
        (lambda: he.build_panel(*others, exclude_states=["IA"]), "not US counties"),
        (lambda: built(indices={"dd": {"kind": "mean", "variable": "tmax"}}), "none of their"),
        (lambda: he.infer(he.build_panel(*others), conley_km=[100]), "centres"),
        (lambda: he.verdict(built(), outcome="growth"), "only a DataFrame"),
        (lambda: he.verdict(built(), features=[]), "at least one"),
    ]:
        with pytest.raises(he.InputError, match=message):
            call()


def test_features_reopen_the_search_in_a_panel_built_for_one_feature():
    assert verdict_of(built(feature="dry"), features=["hot"]) == verdict_of(
        built(), features=["hot"]
    )


def test_editors_see_every_public_name_and_its_keywords():
    stub = ast.parse(Path(he.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    imports = [line for line in stub.body if isinstance(line, ast.ImportFrom)]
    assert {line.names[0].asname: line.module for line in imports} == {
        name: getattr(he, name).__module__ for name in he.__all__
    }
    for function, keywords in KEYWORDS.items():
        annotation = inspect.signature(getattr(he, function)).parameters["settings"].annotation
        assert list(get_args(annotation)[0].__annotations__) == keywords
    assert he.__version__ == version("heatwave-econ")


def test_importing_the_package_loads_no_library():
    script = "import sys, heatwave_econ; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
