"""The effect through a channel: its interval, the test of its assumption, and how it varies."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.harvests import EFFECT, harvests, northern_gap
from support.simulate import INFERENCE, METHODS
from support.written_study import written_study

from heatwave_econ.config.inputs import ChannelFile
from heatwave_econ.config.load import defaults, merged
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.regions import KEYS, Regions
from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results
from heatwave_econ.sections.channel.result import Channel
from heatwave_econ.sections.channel.two_stage import two_stage
from heatwave_econ.sections.channel.variation import variation
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.sources.outcomes import read_outcome
from heatwave_econ.sources.us.codes import COUNTIES
from heatwave_econ.stats.resampling import p_of_sum, random_signs, ratio_interval
from heatwave_econ.workflow.needs import checked, roles_used
from heatwave_econ.workflow.packaging import package_config
from heatwave_econ.workflow.runs import Runs


def estimated(seed=0, *arguments, **world):
    return two_stage(*harvests(seed, *arguments, **world)[:2], INFERENCE)[0]


def covers(interval):
    return interval[0] <= EFFECT <= interval[1]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), st.integers(4, 20), st.floats(0, 3))
def test_the_interval_spans_just_what_the_test_accepts(seed, years, strength):
    rng = np.random.default_rng(seed)
    top, bottom = rng.normal(size=years), strength + rng.normal(size=years)
    signs = random_signs(rng, 199, years)
    low, high = ratio_interval(top, bottom, signs, 0.05)

    def accepts(value):
        return p_of_sum(top - value * bottom, signs) > 0.05

    assert np.isinf(high) == accepts(1e9)
    if np.isfinite(high):
        assert accepts(low + 1e-7) and accepts(high - 1e-7)
        assert not any(accepts(low - d) or accepts(high + d) for d in np.geomspace(1e-6, 1e3, 30))


@pytest.mark.parametrize("model", [{}, {"weights": "population"}, {"feature": "heat_0"}], ids=str)
def test_both_stages_agree_with_pyfixest(model):
    panel, crop, _ = harvests(1, **model)
    found, rows = two_stage(panel, crop, INFERENCE)
    data = pd.DataFrame(
        {"region": rows.region, "year": rows.year, "z": rows.anomaly / rows.root_weight}
    )
    data = data.merge(panel.data).merge(crop.table[KEYS].assign(crop=crop.values))
    if "feature" in model:  # its level, less each region's own line
        heat = panel.levels.of("heat_0")
        lines = np.polyfit(heat.columns, heat.T, 1).T @ np.vander(heat.columns, 2).T
        data["z"] = (heat - lines).stack().loc[pd.MultiIndex.from_frame(data[KEYS])].to_numpy()

    def fit(formula, name):
        formula = formula.format(lags="growth_lag1 + growth_lag2", effects="region + year")
        slope = pyfixest.feols(formula, data, weights=panel.roles.weight).coef()[name]
        return pytest.approx(slope, rel=1e-5)

    assert found.effect == fit("growth ~ {lags} | {effects} | crop ~ z", "crop")
    assert found.first_stage.estimate == fit("crop ~ z + {lags} | {effects}", "z")
    assert found.least_squares.estimate == fit("growth ~ crop + {lags} | {effects}", "crop")


@pytest.mark.parametrize("strength", [3, 0.5])
def test_the_interval_covers_where_least_squares_does_not(strength):
    found = [estimated(seed, strength) for seed in range(20)]
    assert sum(covers(one.interval) for one in found) >= 18
    assert sum(covers(one.least_squares.interval) for one in found) <= 2
    assert sum(one.where_absent.p <= 0.05 for one in found) <= 3
    bounded = sum(np.isfinite(one.interval).all() for one in found)
    assert bounded == 20 if strength == 3 else bounded < 10


def test_a_direct_effect_shows_where_the_channel_is_absent():
    assert estimated(direct=-1.5).where_absent.p < 0.01


def test_a_years_instrument_owes_nothing_to_its_own_or_later_harvests():
    panel, crop, _ = harvests(2, transform="level", feature=None)
    panel = replace(panel, roles=panel.roles.changed(lags=[]))
    table = crop.table.dropna(subset="level")
    whole = table[table.groupby("region")["year"].transform("size") == 22].copy()
    before = two_stage(panel, replace(crop, table=whole), INFERENCE)[1]
    # Swapping two years leaves each region's mean, and so every earlier row, as it was.
    whole["year"] = whole["year"].replace({2015: 2019, 2019: 2015})
    after = two_stage(panel, replace(crop, table=whole), INFERENCE)[1]
    is_same = np.isclose(before.anomaly, after.anomaly)
    assert is_same[before.year <= 2015].all() and not is_same[before.year > 2015].all()


def test_both_learners_recover_a_planted_difference():
    panel, crop, traits = harvests(1, 5, gap=0.4, years=30)
    traits.iloc[1, 0] = np.nan
    found = variation(two_stage(panel, crop, INFERENCE)[1], traits, INFERENCE, METHODS)
    assert found.regions_without_traits == 1 and set(found.learners) == {"forest", "deep_iv"}
    for learnt in found.learners.values():
        assert 0.2 < northern_gap(learnt, traits) < 0.5  # both shrink it
        assert learnt.p < 0.05 and learnt.upper.estimate - learnt.lower.estimate > 0.2


def test_an_area_that_the_channel_has_in_parts_is_counted_and_not_taken_to_lack_it():
    panel, crop, _ = harvests(0)
    regions = replace(panel.regions, parts={"r001": {"part": 1.0}})
    crop = replace(crop, table=crop.table.replace({"region": {"r001": "part"}}))
    found, usual = two_stage(replace(panel, regions=regions), crop, INFERENCE)[0], estimated(0)
    assert (found.ids_left_out, found.regions, found.regions_absent) == (["part"], 79, 20)
    assert found.rows + found.rows_left_out == usual.rows + usual.rows_left_out == 80 * 19


def test_a_channel_of_too_few_years_is_refused():
    panel, crop, _ = harvests(0)
    with pytest.raises(InputError, match="in 3 of its years"):
        two_stage(panel, replace(crop, table=crop.table.query("year > 2016")), INFERENCE)


def test_its_table_may_lack_years_and_regions_and_its_faults_name_its_own_key(tmp_path):
    ids = pd.Index(["01001", "51003"])
    regions, path = Regions(ids, ids.to_numpy(), naming=COUNTIES), tmp_path / "corn.csv"
    path.write_text("fips,year,corn\n01001,2005,0\n51901,2005,90\n")

    def read(**options):
        options = ChannelFile(path="", deflate=False, **options)
        return read_outcome(path, options, regions, range(2000, 2020), positive=True)

    assert list(read(missing=["0"]).table["region"]) == ["51901"]
    with pytest.raises(InputError, match=r"channel\.transform .* channel\.missing"):
        read()
    with pytest.raises(InputError, match=r"channel\.year_column"):
        read(year_column="when")


def test_the_target_needs_a_channel_and_its_extra_and_nothing_else_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corn.csv").touch()

    def run(target, **dataset):
        return Runs(merged(defaults(), {"datasets": {"sample": dataset}}), lambda: {target}).chosen

    def packaged(target, **dataset):
        return package_config(run(target, **dataset))["datasets"]["sample"]

    assert "channel" not in packaged("replication")
    assert packaged("channel", channel="corn.csv")["channel"]["path"].endswith("channel/corn.csv")
    with pytest.raises(InputError, match=r"needs datasets\.sample\.channel"):
        checked(run("channel", channel=None))
    monkeypatch.setattr("heatwave_econ.core.errors.find_spec", lambda name: None)
    with pytest.raises(InputError, match="`methods` extra"):
        checked(run("channel"))
    other = checked(run("replication"))
    assert "channel" not in roles_used(other, other.sections)


def test_the_section_says_what_it_assumes_and_when_it_fails(tmp_path):
    study = written_study(tmp_path)[0]
    paths = {**study.paths, "channel": tmp_path / "channel.json"}

    def text(found):
        write_record(found, paths["channel"])
        assert read_record(Channel, paths["channel"]).interval == found.interval
        facts, numbers = every_fact(
            Results(paths, study.spec, study.report, None, study.scope, SECTIONS.values())
        )
        mentions = dict.fromkeys(("table", "figure", "cite", "citep"), lambda *_: "")
        return Writer(facts | mentions, numbers, SECTIONS.values()).plain("channel")

    sound, weak, direct = map(text, (estimated(), estimated(1, 0), estimated(direct=-1.5)))
    assert all("through nothing else" in one for one in (sound, direct))
    assert "is unbounded" in weak and "changes by" not in weak and "changes by" in sound
    assert "fails this placebo test" in direct and "fails" not in sound
