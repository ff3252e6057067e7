"""The Python interface makes the right panel and estimates from an outcome and weather."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.written_study import INCOME, written_study

import heatwave_econ as he
from heatwave_econ.config.load import defaults, merged, parse_settings
from heatwave_econ.config.unused import refuse_unused_settings
from heatwave_econ.io.stored import read_regions, write_regions
from heatwave_econ.report.headline import closing_lines
from heatwave_econ.report.results import Results

FEATURE, OTHER = "tmax_p90_w5_d3_fixed_days", "tmin_p90_w5_d3_fixed_days"
COUNTIES = [f"20{n:03d}" for n in range(1, 30, 2)] + ["02020"]
TRANSFORMS = ["growth", "change", "log", "level"]


def tables(seed=0, ids=COUNTIES, id_column="fips"):
    rng = np.random.default_rng(seed)
    keys = pd.MultiIndex.from_product([sorted(ids), range(1998, 2008)], names=[id_column, "year"])
    keys = keys.to_frame(index=False)
    heat = keys.assign(**{name: rng.random(len(keys)) for name in (FEATURE, OTHER)})
    value = rng.lognormal(10 - 0.1 * heat[FEATURE], 0.05)
    outcome = keys.assign(value=value, population=rng.integers(9, 99, len(keys)))
    return outcome, heat.query("year >= 2000").copy()


def districts(n=24, per_parent=6, seed=0):
    rng, ids = np.random.default_rng(seed), [f"d{i}" for i in range(n)]
    centres = {"latitude": rng.uniform(-20, -10, n), "longitude": rng.uniform(170, 180, n)}
    regions = pd.DataFrame({"region": ids, "parent": np.arange(n) // per_parent, **centres})
    return *tables(seed, ids, "region"), regions


def lost(panel):
    return {loss.step: loss.rows_lost for loss in panel.attrition}


@given(st.integers(0, 999), st.integers(0, 2), st.sampled_from(TRANSFORMS))
def test_every_row_is_right_or_counted_as_lost(seed, lags, transform):
    outcome, heat = tables(seed)
    outcome = outcome.sample(frac=0.95, random_state=seed)
    heat.loc[heat.sample(3, random_state=seed).index, FEATURE] = np.nan
    panel = he.build_panel(outcome, heat.drop(columns=OTHER), lags=lags, transform=transform)

    def entered(table, column, scale=lambda value: value):
        values = {(f, y): scale(v) for f, y, v in table[["fips", "year", column]].to_numpy()}
        if transform in ("log", "level"):
            return values
        return {
            (f, y): v - values[f, y - 1] for (f, y), v in values.items() if (f, y - 1) in values
        }

    scale = (lambda value: 100 * np.log(value)) if transform in ("growth", "log") else float
    y = entered(outcome[outcome["year"] >= 2000 - lags], "value", scale)
    x, is_trimmed = entered(heat, FEATURE), transform in ("growth", "change")
    low, high = np.percentile(list(y.values()), [1, 99] if is_trimmed else [0, 100])
    expected = [
        (f, year, *(y[f, year - k] for k in range(lags + 1)), x[f, year])
        for f, year in sorted(x)
        if f != "02020"
        and np.isfinite(x[f, year])
        and all(low <= y.get((f, year - k), np.nan) <= high for k in range(lags + 1))
    ]
    table = panel.tidy()
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, columns=table.columns))
    assert sum(lost(panel).values()) + len(expected) == (8 - is_trimmed) * len(COUNTIES)


@pytest.mark.parametrize(
    ("transform", "model", "terms", "effects"),
    [
        *((transform, {}, "", "year") for transform in TRANSFORMS),
        ("log", {"time_effects": "parent_year"}, "", "parent^year"),
        ("log", {"trends": "region"}, "region", "year"),
        ("level", {"trends": "parent", "weights": "population"}, "parent", "year"),
        ("growth", {"trends": "region", "time_effects": "parent_year"}, "region", "parent^year"),
        ("change", {"controls": [OTHER, "rain"]}, "", "year"),
    ],
)
def test_estimates_and_errors_equal_pyfixest(transform, model, terms, effects):
    import pyfixest

    outcome, heat, regions = districts()
    rain = heat[["region", "year"]].assign(rain=np.random.default_rng(1).random(len(heat)))
    panel = he.build_panel(
        outcome.sample(frac=0.97, random_state=0), heat, regions, covariates=rain,
        transform=transform, lags=1, **model,
    )  # fmt: skip
    fit, table = he.regress(panel, FEATURE), panel.tidy().merge(regions)
    names = [FEATURE, *fit.controls]
    if terms:
        slopes = pd.get_dummies(table[terms], prefix="slope").mul(table["year"] - 2004, axis=0)
        table, names = table.join(slopes), [*names, *slopes]
    expected = pyfixest.feols(
        f"{panel.roles.outcome} ~ {' + '.join(names)} | region + {effects}",
        table,
        weights=panel.roles.weight,
        vcov={"CRV1": "region"},
        collin_tol=1e-6,
    )
    found = fit.tidy().set_index("term")
    np.testing.assert_allclose(found["coefficient"], expected.coef()[found.index], rtol=1e-5)
    np.testing.assert_allclose(found["std_error"], expected.se()[found.index], rtol=1e-5)
    tests = he.infer(panel, feature=FEATURE, sign_flips=19, placebos=19).tests
    for key, cluster in {"state": "parent", "year": "year"}.items():
        error = expected.vcov({"CRV1": cluster}).se()[FEATURE]
        assert tests[key].std_error == pytest.approx(error, rel=1e-5)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from(TRANSFORMS), st.sampled_from(["year", "parent_year"]))
def test_relabelling_the_ids_changes_no_estimate(seed, transform, time_effects):
    frames, rng = districts(seed=seed), np.random.default_rng(seed)
    codes = rng.choice(np.arange(1000, 9000), 24, replace=False)  # some look like Alaska's
    names = dict(zip(frames[2]["region"], (f"{code:05d}" for code in codes), strict=True))
    renamed = [frame.assign(region=frame["region"].map(names)) for frame in frames]
    renamed[2]["parent"] = renamed[2]["parent"].map(dict(enumerate(["HI", "DC", "AK", "x"])))

    def estimates(frames):
        panel = he.build_panel(*frames, transform=transform, time_effects=time_effects)
        found = he.infer(panel, sign_flips=99, placebos=19, resamples=19)
        verdict = found.search
        return [verdict.p, verdict.effect, *verdict.interval, *found.tidy().iloc[:, 1:3].stack()]

    np.testing.assert_allclose(estimates(renamed), estimates(frames), rtol=1e-4)


def test_more_than_a_hundred_parents_keep_effects_of_their_own():
    outcome, heat, regions = districts(360, 3)
    panel = he.build_panel(outcome, heat, regions, transform="log", lags=0)
    table = panel.tidy().merge(regions)[["region", "parent", "year", "outcome", FEATURE]]
    within = table[["outcome", FEATURE]]
    for by in (["region"], ["parent", "year"]):  # one pass is exact, since the panel is balanced
        within = within - within.groupby([table[key] for key in by]).transform("mean")
    expected = within.prod(axis=1).sum() / (within[FEATURE] ** 2).sum()
    fit = he.regress(panel, FEATURE, time_effects="parent_year")
    assert fit.coefficient == pytest.approx(expected)


def test_each_panel_setting_changes_the_output():
    outcome, heat = tables()
    usual = he.build_panel(outcome, heat)
    assert len(he.build_panel(outcome, heat, trim_percentiles=None)) == 7 * 15 > len(usual)
    assert len(he.build_panel(outcome, heat, trim_percentiles=[5, 95])) < len(usual)
    assert he.build_panel(outcome, heat, exclude_states=[]).n_regions == usual.n_regions + 1
    weights = he.build_panel(outcome, heat, weights="population").tidy().groupby("fips")["weight"]
    assert weights.nunique().max() == 1 < weights.first().nunique()


def test_a_study_can_be_limited_to_some_parents():
    frames = districts()
    for choice in ({"parents": [0, 3]}, {"exclude_parents": [1, 2]}):
        panel = he.build_panel(*frames, transform="level", **choice)
        assert set(panel.regions.parents[panel.region]) == {"0", "3"}
        assert lost(panel)["Parent excluded"] == 12 * 8
    with pytest.raises(he.InputError, match="9 is no parent of any region"):
        he.build_panel(*frames, exclude_parents=[9])


def test_a_covariate_enters_as_given_or_as_the_features_do():
    outcome, heat = tables()
    rain = heat[["fips", "year"]].assign(Rain=heat[OTHER]).query("year != 2004")
    panel = he.build_panel(outcome, heat, covariates=rain, trim_percentiles=None, controls="rain")
    np.testing.assert_allclose(panel.data["covariate_rain_change"], panel.column(OTHER))
    assert lost(panel)["A covariate or weight missing"] == 2 * 15

    panel = he.build_panel(outcome, heat, covariates=rain, trim_percentiles=None)
    assert len(panel) == 7 * 15
    assert he.regress(panel, FEATURE, covariates=["rain"]).n_obs == 6 * 15


def test_an_id_that_is_no_region_is_counted_and_moves_no_cut_off():
    outcome, heat, regions = districts()
    world = outcome.query("region == 'd0'").assign(region="World", value=10.0 ** np.arange(10))
    alone, beside = (
        he.build_panel(o, heat, regions) for o in (outcome, pd.concat([outcome, world]))
    )
    assert beside.outcome.cut_offs == alone.outcome.cut_offs
    assert sum(lost(beside).values()) - sum(lost(alone).values()) == 7


def test_zeros_and_negatives_are_values_unless_the_outcome_is_logged():
    outcome, heat = tables()
    outcome.loc[[5, 6], "value"] = 0, -3
    assert {0, -3} < set(
        he.build_panel(outcome, heat, transform="level", exclude_states=[]).data["outcome"]
    )
    with pytest.raises(he.InputError, match=r"0 for 02020 in 2003.*Use level or change"):
        he.build_panel(outcome, heat)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lag": 1}, "lag: no such setting. Did you mean lags"),
        ({"feature": FEATURE + "s"}, f"is not measured; {FEATURE}"),
        ({"controls": ["rain"]}, "no table of covariates"),
        ({"trends": "parent"}, "need each region's parent"),
    ],
)
def test_a_model_that_the_data_cannot_serve_is_named(changes, message):
    with pytest.raises(he.InputError, match=message):
        he.build_panel(*districts()[:2], **changes)


def test_an_empty_panel_names_the_step_that_emptied_it():
    outcome, heat = tables()
    with pytest.raises(he.InputError, match="Gaps in this or last year's weather"):
        he.build_panel(outcome, heat.assign(**{FEATURE: np.nan}))


def counties_of(*states):
    """Make twelve counties a state, whose outcome is the more volatile the later the state."""
    outcome, heat = tables(ids=[f"{state}{n:03d}" for state in states for n in range(1, 24, 2)])
    power = 1 + outcome["fips"].str[:2].map(states.index)
    return outcome.assign(value=(outcome["value"] / 22_000) ** power), heat


@pytest.mark.parametrize(
    ("choice", "held"),
    [
        ({"parents": ["KS"]}, ("20",)),
        ({"exclude_states": ["ND", "AK"]}, ("20",)),
        ({"exclude_parents": ["ND", "AK"]}, ("20",)),
        ({"exclude_parents": ["ND"]}, ("20", "02")),
        ({"exclude_states": ["AK", "HI", "DC", "ND"]}, ("20", "02")),
    ],
)
def test_a_study_of_some_parents_is_that_of_a_table_of_them_alone(choice, held):
    outcome, heat = counties_of("20", "02", "38")
    outcome.loc[outcome["fips"] == "38001", "value"] = -1  # Its logarithm is never needed.
    whole = he.build_panel(outcome, heat, **choice)
    alone = he.build_panel(outcome[outcome["fips"].str.startswith(held)], heat)
    assert whole.outcome.cut_offs == alone.outcome.cut_offs
    pd.testing.assert_frame_equal(whole.tidy(), alone.tidy())
    assert whole.regions_lost == {"State excluded": 24}
    assert lost(whole)["Growth missing"] == 0


@pytest.mark.parametrize("lacking", ["outline", "weather", "values of weather"])
@pytest.mark.parametrize("states", [("20", "38"), ("20", "02", "38")])
def test_regions_that_cannot_be_studied_move_no_cut_off(lacking, states):
    outcome, heat = counties_of(*states)
    regions = heat[["fips"]].drop_duplicates()

    def kansas(table):
        return table[table["fips"].str.startswith("20")]

    given = {
        "outline": (heat, kansas(regions)),
        "weather": (kansas(heat), regions),
        "values of weather": (heat.assign(**{OTHER: kansas(heat)[OTHER]}), regions),
    }[lacking]
    whole, alone = he.build_panel(outcome, *given), he.build_panel(kansas(outcome), kansas(heat))
    assert whole.outcome.cut_offs == alone.outcome.cut_offs
    pd.testing.assert_frame_equal(whole.tidy(), alone.tidy())


def test_a_state_to_exclude_that_would_stay_in_is_refused():
    outcome, heat = counties_of("20", "38")
    assert he.build_panel(outcome, heat, exclude_states=["tx"]).n_regions == 24
    with pytest.raises(he.InputError, match="KANSAS is no postal code"):
        he.build_panel(outcome, heat, exclude_states=["Kansas"])
    zones = heat[["fips"]].drop_duplicates().assign(parent=np.arange(24) % 3)
    with pytest.raises(he.InputError, match="KS would stay in"):
        he.build_panel(outcome, heat, zones, exclude_states=["KS"])


@pytest.mark.parametrize(
    ("unused", "remedy"),
    [
        (
            {"panel": {"transform": "log", "trim_percentiles": [5, 95]}},
            {"panel": {"transform": "growth"}},
        ),
        ({"panel": {"exclude_states": ["TX"]}}, {"dataset": "sample"}),
        ({"panel": {"base_year": 2000}}, {"dataset": "sample"}),
        (
            {"model": {"feature": FEATURE}, "selection": {"penalty": 0.1}},
            {"model": {"feature": None}},
        ),
    ],
)
def test_a_changed_setting_that_no_run_uses_is_refused(unused, remedy):
    files = {"weather": {"source": "file", "path": "w.nc"}, "regions": "r.gpkg", "outcome": "y.csv"}
    own = merged(defaults(), {"dataset": "mine", "datasets": {"mine": files}})

    def check(*configs):
        parsed = [parse_settings(merged(own, config)) for config in configs]
        refuse_unused_settings(parsed[0], [(n, run) for run in parsed for n in run.datasets])

    check({})
    check(merged(unused, remedy))
    if "dataset" not in remedy:  # A variant that uses the setting is enough.
        check(unused, merged(unused, remedy))
    with pytest.raises(he.InputError, match="would change nothing"):
        check(unused)


def test_the_published_cut_offs_pool_alaska():
    outcome, heat = counties_of("20", "02")
    growth = 100 * np.log(outcome["value"]).groupby(outcome["fips"]).diff().dropna()
    panel = he.build_panel(outcome, heat)
    assert panel.outcome.cut_offs == pytest.approx(np.percentile(growth, [1, 99]))
    assert panel.n_regions == 12


def test_a_panel_says_how_many_regions_it_lost_and_why():
    outcome, heat, regions = districts()
    heat = heat[~heat["region"].isin(["d1", "d2", "d3"])]
    heat.loc[heat["region"] == "d4", FEATURE] = np.nan
    rain = regions[["region"]].assign(rain=np.arange(24.0)).query("region != 'd5'")
    panel = he.build_panel(
        outcome.query("region not in ['d0', 'd23']"), heat, regions, covariates=rain,
        transform="log", controls=["rain"], exclude_parents=[3],
    )  # fmt: skip
    assert panel.regions_lost == {
        "Not in the outcome's table": 1,
        "Parent excluded": 5,
        "No outline or no weather for the area": 3,
        "Gaps in the weather": 1,
        "A covariate or weight missing": 1,
    }
    assert "11 of 23 regions: parent excluded (5); no outline or no weather" in repr(panel)


def test_regions_beyond_the_bounds_are_not_counted_as_lacking_an_outline(tmp_path):
    outcome, heat, regions = districts()
    whole = he.build_panel(outcome, heat, regions, transform="log").regions
    kept = whole.take(~whole.ids.isin(["d1", "d2", "d3"]))
    write_regions(
        replace(kept, bounds="east of 100°W", out_of_bounds=["d1", "d2"]), tmp_path / "r.parquet"
    )
    panel = he.build_panel(outcome, heat, read_regions(tmp_path / "r.parquet"), transform="log")
    assert panel.regions_lost == {
        "Not east of 100°W": 2,
        "No outline or no weather for the area": 1,
    }


def test_the_terminal_says_what_was_lost_or_assumed_even_without_a_verdict(tmp_path):
    marks = {"marks_read_as_missing": {"(D)": 2, "-": 1200}, "marks_read_as_zero": {"0*": 3}}
    whole, panel = written_study(tmp_path, outcome=INCOME.changed(**marks))
    paths = {stem: whole.paths[stem] for stem in ("summary", "heatwaves", "growth", "regions")}
    results = Results(paths, whole.spec, whole.report, None, whole.scope)
    assert not [line for line in closing_lines(results) if line.startswith(("Left out", "Units"))]

    results.summary = whole.summary.changed(
        regions_lost={"Gaps in the weather": 7},
        weather=whole.weather.changed(guessed_units={"tmax": "F"}),
    )
    assert {
        f"Left out   7 of {panel.n_regions + 7} counties: gaps in the weather (7).",
        "Marks      The outcome's values read as missing: '-' (1,200), '(D)' (2); "
        "as zero: '0*' (3).",
        "Units      The weather names no unit. By its values, it has tmax in F.",
    } <= set(closing_lines(results))
