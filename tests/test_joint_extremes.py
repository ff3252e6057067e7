import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from support.max_stable import explained, husler_reiss, logistic, world
from support.written_study import written_study

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.files import write_record
from heatwave_econ.io.store import create_store
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results
from heatwave_econ.sections.joint_extremes.estimate import extremal_dependence
from heatwave_econ.sections.joint_extremes.exhibits import joint_extremes_table
from heatwave_econ.sections.joint_extremes.extremal import log_max, through_margins, unit_frechet
from heatwave_econ.sections.joint_extremes.invariance import PairedYears
from heatwave_econ.sections.joint_extremes.maxima import block_maxima
from heatwave_econ.sections.joint_extremes.pairs import by_distance, draw_pairs
from heatwave_econ.sections.joint_extremes.settings import JointExtremes
from heatwave_econ.sections.registry import SECTIONS

YEARS = 4000


def estimated(frechet):
    """From margins that differ in place, scale and trend."""
    maxima = np.log(frechet) * [[1], [3]] + 20 + np.linspace(0, 5, frechet.shape[1])
    return np.exp(log_max(unit_frechet(maxima, np.arange(YEARS)), [0], [1]).mean())


@pytest.mark.parametrize("alpha", [0.1, 0.5, 0.8, 0.999])
def test_the_logistic_model_has_two_to_the_alpha(alpha):
    frechet = logistic(alpha, 2, YEARS, np.random.default_rng(0))
    assert estimated(frechet) == pytest.approx(2**alpha, rel=0.025)
    projection = np.log(frechet.max(axis=0)).mean() - np.euler_gamma
    assert projection == pytest.approx(alpha * np.log(2), abs=0.06)


@pytest.mark.parametrize("lam", [0.1, 0.6, 1.2, 3.0])
def test_the_husler_reiss_model_has_twice_the_normal_integral(lam):
    variogram = (2 * lam) ** 2 * (1 - np.eye(2))
    frechet = husler_reiss(variogram, np.ones(YEARS), np.random.default_rng(0))
    assert estimated(frechet) == pytest.approx(2 * ndtr(lam), rel=0.025)


def test_a_shared_trend_is_not_dependence_even_in_a_short_record():
    maxima = np.random.default_rng(0).gumbel(size=(2000, 20)) + np.arange(20)
    yearly = log_max(unit_frechet(maxima, np.arange(20)), np.arange(1000), np.arange(1000, 2000))
    assert np.exp(yearly.mean()) == pytest.approx(2, abs=0.02)


def test_a_shared_trend_is_not_dependence_across_a_gap_in_the_years():
    regions, years = world(0)[0], np.r_[1960:1975, 2005:2020]
    keys = pd.MultiIndex.from_product([regions.ids, years], names=["region", "year"])
    noise = np.random.default_rng(0).gumbel(size=(2, len(keys)))
    maxima = pd.DataFrame({"highest": noise[0], "mean": noise[1]}, keys).reset_index()
    maxima["highest"] += 0.5 * maxima["year"]
    found = extremal_dependence(regions, maxima, None, JointExtremes(), 0.05)
    assert [band.theta for band in found.bands] == pytest.approx([2] * len(found.bands), abs=0.12)


def test_intervals_by_distance_cover_though_all_pairs_share_their_years():
    regions, rng = world(0, each=4)[0], np.random.default_rng(0)
    found = [
        by_distance(regions, np.log(logistic(0.6, 20, 40, rng)), np.arange(40), 0.05, rng)
        for _ in range(30)
    ]
    assert sum(low < 2**0.6 < high for low, high in (bands[-1].interval for bands in found)) >= 25


def test_places_that_take_turns_are_independent_at_most_and_still_have_an_interval():
    maxima = np.random.default_rng(0).normal(size=40) * np.repeat([1, -1], 10)[:, None]
    maxima += np.random.default_rng(1).normal(size=maxima.shape)
    regions = world(0, each=10)[0].take(np.r_[:10, 40:50])
    band = by_distance(regions, maxima, np.arange(40), 0.05, np.random.default_rng(0))[-1]
    assert band.interval[0] < band.theta == pytest.approx(2)


def test_pairs_are_distinct_and_within_a_group_however_many_regions():
    group = np.random.default_rng(0).integers(50, size=200_000)
    first, second = draw_pairs(group, 5000, np.random.default_rng(1))
    assert (first < second).all() and (group[first] == group[second]).all()
    assert 4990 < len(set(zip(first, second, strict=True))) == len(first)


@pytest.mark.parametrize("causes", [(), ("distance",), ("warmth",)], ids=str)
def test_the_invariant_set_lies_within_the_causes_and_finds_a_strong_one(causes):
    found = [set(explained(*world(seed, causes)).causes) for seed in range(10)]
    assert sum(one <= set(causes) for one in found) >= 9
    assert sum(one == set(causes) for one in found) >= 8


@pytest.mark.parametrize("shared", ["place", "year"])
def test_what_pairs_share_is_not_taken_for_a_difference_between_environments(shared):
    rng, group, rejections = np.random.default_rng(0), np.arange(60) // 20, 0
    first, second = draw_pairs(group, 3000, rng)
    for _ in range(40):
        own = rng.normal(size=(60, 1)) if shared == "place" else rng.normal(size=(3, 30))[group]
        response = own[first] + own[second] + rng.normal(size=(len(first), 30))
        paired = PairedYears(
            response, 0 * response, first, second, {}, group[first], np.arange(30) // 10
        )
        rejections += paired.p_values()[()] <= 0.05
    assert rejections <= 5


def test_the_error_of_ranks_is_not_taken_for_a_difference_between_parents():
    rng, group, rejections = np.random.default_rng(0), np.arange(90) // 30, 0
    pairs = draw_pairs(group, 600, rng)
    for _ in range(20):
        frechet = unit_frechet(
            np.log(np.vstack([logistic(0.4, 30, 30, rng) for _ in range(3)])), np.arange(30)
        )
        values = log_max(frechet, *pairs), through_margins(frechet, *pairs)
        paired = PairedYears(*values, *pairs, {}, group[pairs[0]], np.arange(30) // 10)
        rejections += paired.p_values()[()] <= 0.05
    assert rejections <= 2


def test_a_cause_that_is_not_measured_rejects_every_set_until_the_user_gives_it():
    regions, maxima = world(0, ())
    rng = np.random.default_rng(1)
    height = rng.normal(size=len(regions)) * np.where(regions.parents < "2", 1.0, 0.05)
    variogram = 0.05 + 3 * abs(height - height[:, None])
    np.fill_diagonal(variogram, 0)
    maxima["highest"] = np.log(husler_reiss(variogram, np.ones(40), rng)).ravel()
    without = explained(regions, maxima)
    assert without.rejected and not without.causes
    assert not explained(regions, maxima, by_parent=False).rejected
    own = pd.DataFrame({"region": regions.ids, "height": height})
    assert explained(regions, maxima, own).causes == ["covariate_height"]


def test_gaps_are_left_out_and_counted():
    regions, maxima = world(0)
    maxima.loc[maxima["year"] == 1990, "highest"] = np.nan
    maxima.loc[0, "highest"] = np.nan
    maxima.loc[maxima["region"] == "r0001", "highest"] = 30.0
    own = maxima.query("year >= 2000 and region != 'r0002'")[["region", "year"]]
    own["soil"] = np.random.default_rng(0).normal(size=len(own))
    found = explained(regions, maxima[maxima["region"] != "r0003"], own)
    assert (found.regions, found.regions_left_out, len(found.years)) == (67, 3, 39)
    assert (found.tested_regions, found.tested_years) == (66, list(range(2000, 2020)))
    assert list(found.candidates) == ["distance", "climate", "warmth", "rain", "covariate_soil"]


def test_without_parents_the_spans_are_the_environments():
    regions, maxima = world(0, ("warmth",), each=5)
    found = explained(regions, maxima, spans=2)
    assert (found.parents, found.spans, found.causes) == (0, 2, ["warmth"])


def test_what_cannot_be_done_is_refused_with_a_remedy():
    regions, maxima = world(0, each=4)
    own = maxima[["region", "year"]].assign(**dict.fromkeys("abcdef", maxima["rain"]))
    with pytest.raises(InputError, match=r"weather for 5 years in 20\. Add years"):
        explained(regions, maxima.query("year < 1985"))
    with pytest.raises(InputError, match="name up to 5"):
        explained(regions, maxima, own)
    with pytest.raises(InputError, match=r"have no g\. Choose among a"):
        explained(regions, maxima, own, covariates=["g"])
    with pytest.raises(InputError, match="Name fewer"):
        explained(regions, maxima, own.query("year < 1985"), covariates=["a"])


def test_block_maxima_are_those_of_pandas(tmp_path):
    indices = {"t": {"kind": "mean", "variable": "tmax", "max_missing_days": 1}}
    indices["r"] = {"kind": "total"}
    measures = measures_with(years={"first": 2000, "last": 2002}, heatwaves=None, indices=indices)
    days = Days(2000, 2002)
    tmax, rain = np.random.default_rng(0).uniform(0, 30, (2, len(days), 130)).astype(np.float32)
    tmax[0, 0] = tmax[400:402, 1] = np.nan
    shares = pd.DataFrame({"region": [*"aab"], "column": [0, 129, 1], "share": [0.25, 0.75, 1]})
    with create_store(tmp_path / "daily.nc", ["tmax", "rain"], days, np.arange(130)) as store:
        store.write_days("tmax", 0, tmax)
        store.write_days("rain", 0, rain)
        found = block_maxima(store, shares, measures).set_index(["region", "year"])
    by_year, wet = (pd.DataFrame(values).groupby(days.year) for values in (tmax, rain))
    for name, table in {
        "highest": by_year.max(),
        "mean": by_year.mean(),
        "rain": wet.mean(),
    }.items():
        np.testing.assert_allclose(found.loc["a", name], table[[0, 129]] @ [0.25, 0.75], rtol=1e-5)
    assert found.loc["b", "highest"].isna().tolist() == [False, True, False]


def test_the_section_words_each_kind_of_answer(tmp_path):
    study, path = written_study(tmp_path)[0], tmp_path / "joint_extremes.json"
    found = explained(*world(0, ("warmth",), each=5))
    for changes, phrase in [
        ({}, "includes the year’s warmth, which we therefore count among the causes"),
        ({"causes": []}, "No covariate is in every accepted set"),
        ({"causes": [], "rejected": True, "bands": []}, "Every set is rejected"),
    ]:
        write_record(found.changed(**changes), path)
        paths = {**study.paths, "joint_extremes": path}
        results = Results(paths, study.spec, study.report, None, study.scope, SECTIONS.values())
        facts, numbers = every_fact(results)
        facts |= dict.fromkeys(("figure", "table", "citep"), lambda *names: f"<{names[0]}>")
        facts["tables"] = ["joint_causes"]
        assert phrase in Writer(facts, numbers, SECTIONS.values()).plain("joint_extremes")
        assert len(joint_extremes_table(results).rows) == len(found.changed(**changes).bands)
