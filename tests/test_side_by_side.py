"""Robustness rows estimate the main run's effect, and compared datasets their own."""

import pandas as pd
import pytest
from support.adapting import crop
from support.written_study import written_study
from test_paper import prose_of, unrendered  # noqa: F401

from heatwave_econ.config.load import merged
from heatwave_econ.io.files import write_record
from heatwave_econ.sections.robustness.estimate import gather_variants
from heatwave_econ.sections.side_by_side import SAME_RESULTS, SAME_SETTINGS
from heatwave_econ.sections.side_by_side.estimate import summarise_run
from heatwave_econ.sections.side_by_side.result import Attempt
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.verdict.decide import decide, find_significance

EXPOSED = {"model": {"exposures": ["share"]}}


def summary(panel, config, main=None):
    feature = panel.candidates[-1]
    return summarise_run(panel, feature, config.selection, config.inference, main)


@pytest.fixture(scope="module")
def main():
    panel, config = crop(EXPOSED, noise=0.01)
    return estimate(panel, None, config.inference)


def test_a_run_gives_its_estimate_and_so_does_a_variant_that_changes_nothing(main):
    panel, config = crop(EXPOSED, noise=0.01)
    for run in (summary(panel, config), summary(panel, config, main)):
        assert [run.effect, *run.search_adjusted_interval] == pytest.approx(
            [main.headline.estimate, *main.headline.interval]
        )


def test_a_run_that_is_given_its_verdict_is_summarised_as_if_it_had_reached_it():
    panel, config = crop(EXPOSED, noise=0.01)
    search, found = decide(panel, config.inference)
    settings = panel.candidates[-1], config.selection, config.inference
    given, reached = summarise_run(panel, *settings, found, search), summarise_run(panel, *settings)
    assert given.model_dump_json() == reached.model_dump_json()


def test_the_test_alone_says_what_the_verdict_does():
    panel, config = crop({"model": {"response": None}}, noise=0.01)
    alone, whole = find_significance(panel, config.inference), decide(panel, config.inference)[0]
    assert len(panel.candidates) > 1 and dict(alone) == {key: whole[key] for key in alone}


def test_a_variant_with_other_regions_and_another_leader_keeps_the_feature_and_exposure(main):
    every = crop()[0].data
    lost = every.loc[every["region"] < "00030", ["region", "year"]].itertuples(False, None)
    named = {"model": {"response": None, "feature": main.names[0], "weights": "population"}}
    run = summary(*crop(merged(EXPOSED, named), noise=0.01, lost=list(lost)), main)
    assert run.search.feature == main.names[0] != run.estimate.headline.feature
    # At the mean exposure of the variant's own regions, it would be -0.2.
    assert run.effect == pytest.approx(-0.5 + 0.4 * 0.5, abs=0.005)
    high = run.estimate.headline.by_exposure["share"].high
    assert high.estimate == pytest.approx(-0.5 + 0.4 * 0.9, abs=0.005)


def test_a_feature_of_the_same_name_and_another_meaning_is_not_the_same_thing(main):
    panel, config = crop({"seasons": {"wet": [6, 9]}, "indices": {"dd": {"season": "wet"}}})
    run = summary(panel, config, main)
    assert set(main.names) <= set(panel.candidates)
    assert run.estimate is None and "does not measure" in run.why_no_estimate


def test_a_control_that_absorbs_one_of_the_group_leaves_the_others_no_meaning(main):
    panel, config = crop()
    panel.levels.values[2] = panel.levels.values[0] + panel.levels.values[1]
    first = main.headline.changed(change={main.names[0]: 1.0})
    run = summary(panel, config, main.changed(headline=first))
    assert run.estimate is None and "from its controls" in run.why_no_estimate


@pytest.mark.usefixtures("unrendered")
def test_the_text_counts_only_the_variants_that_move_the_estimate(tmp_path):
    results, panel = written_study(tmp_path, {"model": {"exposures": ["farm_share"]}})
    spec, feature = results.spec, results.summary.regression.feature

    def attempt(name, config):
        exposed = merged({"model": {"exposures": ["farm_share"]}}, config)
        other = written_study(tmp_path / name, exposed)[1] if config else panel
        arguments = other, feature, spec.selection, spec.inference, results.estimate
        return Attempt(brief=summarise_run(*arguments))

    variants = {
        "main": {},
        "idle": {},
        "regional_trends": {"model": {"trends": "region"}},
        "half_panel_jackknife": {"model": {"jackknife": True}},
        "against": {"model": {"controls": ["tmin_p90_w15_d6_moving"]}},
        "shorter": {"heatwaves": {"min_days": [3]}},
    }
    attempts = {name: attempt(name, config) for name, config in variants.items()}
    found = gather_variants(attempts, {"same": SAME_SETTINGS, "with_rain": "no rain"})
    assert found.skipped["idle"] == SAME_RESULTS and len(found.runs) == 5
    by_region = attempts["regional_trends"].brief.changed(is_weather_by_region=True)
    for run, is_kept in ((attempts["regional_trends"].brief, True), (by_region, False)):
        pair = {"main": attempts["main"], "level": Attempt(brief=run)}
        assert ("level" in gather_variants(pair, {}, of_cells=["level"]).runs) == is_kept
    results.paths["robustness"] = tmp_path / "robustness.json"
    write_record(found, results.paths["robustness"])
    text = prose_of(results, tmp_path, "robustness")
    for phrase in (
        "With “county trends” it is",
        "untouched by “half-panel jackknife”",
        "“shorter” does not measure the same weather",
        "With those held fixed, our estimate is",
        "Against †",
        "We leave out “same” and “idle”",
        "do not allow “with rain”",
        "A high exposure is where farm share is 0.900",
    ):
        assert phrase in text
    effects = pd.read_csv(tmp_path / "tables/robustness.csv").set_index("Variant")["Effect"]
    assert "Idle" not in effects and effects.dropna().is_unique
    assert effects.index[-1] == "Half-panel jackknife" and effects.isna().iloc[-1]
