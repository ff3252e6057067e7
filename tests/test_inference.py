import numpy as np
import pandas as pd
import pytest
from support.simulate import INFERENCE, PLANTED, SELECTION, simulate

import heatwave_econ
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.checks.other_models import leads_and_lags
from heatwave_econ.study.checks.placebo import Placebos, placebo_test
from heatwave_econ.study.checks.standard_errors import wild_t
from heatwave_econ.study.design import build_design
from heatwave_econ.study.procedure import follow_procedure
from heatwave_econ.study.regression import least_squares

FORMULA = f"growth ~ {PLANTED} + growth_lag1 + growth_lag2 | fips + year"


def assessed(simulated, **changes):
    settings = INFERENCE.model_copy(update=changes)
    return assess(simulated.typed(), SELECTION, settings)


def candidates_of(panel):
    return find_candidates(build_design(panel), SELECTION)


@pytest.fixture(scope="module")
def simulated():
    return simulate(0)


@pytest.fixture(scope="module")
def inference(simulated):
    return assessed(simulated)


@pytest.mark.parametrize(
    ("name", "clusters"),
    [
        ("county", "fips"),
        ("state", "state"),
        ("year", "year"),
        ("two_way", "fips+year"),
        ("state_and_year", "state+year"),
    ],
)
def test_clustered_errors_equal_pyfixest(simulated, inference, name, clusters):
    import pyfixest

    panel = simulated.panel.assign(state=simulated.panel["fips"].str[:2])
    expected = pyfixest.feols(FORMULA, panel, vcov={"CRV1": clusters}).tidy().loc[PLANTED]
    test = inference["tests"][name]
    assert test["std_error"] == pytest.approx(expected["Std. Error"], rel=1e-6)
    assert test["interval"] == pytest.approx([expected["2.5%"], expected["97.5%"]], rel=1e-6)


def test_conley_errors_equal_the_double_sum(simulated, inference, monkeypatch):
    monkeypatch.setattr("heatwave_econ.stats.variance._PLACES_AT_ONCE", 50)
    design = build_design(simulated.typed())
    influence = least_squares(design, [PLANTED]).influence[:, 0]
    rows = simulated.panel.merge(simulated.areas, "left")
    lat, lon = (np.radians(rows[name].to_numpy()) for name in ("latitude", "longitude"))
    haversine = (
        np.sin((lat - lat[:, None]) / 2) ** 2
        + np.outer(np.cos(lat), np.cos(lat)) * np.sin((lon - lon[:, None]) / 2) ** 2
    )
    km = 2 * 6371 * np.arcsin(np.sqrt(haversine))
    same_year, same_county = (
        np.equal.outer(*[pd.factorize(rows[k])[0]] * 2) for k in ("year", "fips")
    )
    found = assessed(simulated, conley_km=[150, 700])["std_errors"]
    for cut_off in (150, 700):
        kernel = np.where(same_county, 1, same_year * np.clip(1 - km / cut_off, 0, 1))
        assert found[f"conley_{cut_off}km"] == pytest.approx(
            np.sqrt(influence @ kernel @ influence), rel=1e-5
        )


@pytest.mark.parametrize("by", ["state", "year"])
def test_wild_bootstrap_equals_refitting_each_draw(simulated, by):
    design = build_design(simulated.typed(), [PLANTED])
    cluster, lags = design.clusters[by], design.columns(design.lags)
    residual = design.values[:, 0] - lags @ np.linalg.lstsq(lags, design.values[:, 0])[0]
    weights = np.random.default_rng(0).choice([-1.0, 1.0], (4, cluster.max() + 1))
    expected = []
    for draw in weights:
        panel = simulated.panel.assign(
            growth=simulated.panel["growth"] + (draw[cluster] - 1) * residual
        )
        test = least_squares(build_design(simulated.typed(panel), [PLANTED]), [PLANTED]).test(
            by, level=0.05
        )
        expected.append(abs(test["coefficient"] / test["std_error"]))
    ratios = wild_t(design, PLANTED, cluster, weights) / expected
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-8)


def test_the_planted_feature_is_significant_and_stable(inference):
    winner, (low, high) = PLANTED.removesuffix("_count"), inference["search_adjusted_interval"]
    assert inference["feature"] == PLANTED
    assert inference["search_adjusted_p"] < 0.01 and low < -0.5 < high < 0
    assert inference["selection_frequency"][winner] > 0.9
    assert set(inference["winner_without_year"].values()) == {winner}
    assert inference["stability"]["year"]["choices"]["variable"]["tmax"] > 0.9
    assert inference["placebo"]["p"] == 0.01
    assert len(inference["every_definition"]) == 8


def test_without_an_effect_the_published_procedure_mostly_finds_one():
    panels = (simulate(seed, 0, side=8).typed() for seed in range(20))
    fits = [follow_procedure(candidates_of(panel), SELECTION)[0].regression for panel in panels]
    assert np.mean([fit.p < 0.05 for fit in fits]) > 0.5


def test_five_years_cannot_reject_and_say_so():
    inference = assessed(simulate(0, -3, years=5))
    assert not inference["search"]["can_reject"] and not inference["search"]["significant"]
    assert inference["search_adjusted_interval"] == (-np.inf, np.inf)
    assert inference["leads_and_lags"] is None and "leads_and_lags" in inference.left_out


def test_each_inference_setting_changes_the_output_and_the_seed_fixes_it(simulated, inference):
    assert assessed(simulated).model_dump_json() == inference.model_dump_json()
    other = assessed(simulated, seed=2)
    assert other["search"]["critical_t"] != inference["search"]["critical_t"]
    other = assessed(simulated, level=0.2, sign_flips=19, placebos=19, resamples=21)
    assert other["tests"]["year"]["interval"][0] > inference["tests"]["year"]["interval"][0]
    assert (other["search_adjusted_p"], other["placebo"]["p"]) == (0.05, 0.05)


def test_resamples_disagree_when_nothing_is_planted():
    shares = assessed(simulate(3, 0), resamples=21)["stability"]["state"]["definitions"]
    wins = 21 * np.array(list(shares.values()))
    np.testing.assert_allclose(wins, wins.round())
    assert wins.sum() == pytest.approx(21) and wins.max() < 21


def test_leaving_a_year_out_equals_selecting_again():
    simulated = simulate(3, 0, side=8, years=9)
    winners, panel = assessed(simulated)["winner_without_year"], simulated.panel
    assert winners == {
        year: heatwave_econ.select(panel[panel["year"] != year]).definition for year in winners
    }
    assert len(set(winners.values())) > 1


@pytest.mark.parametrize("transform", ["growth", "level"])
@pytest.mark.parametrize(
    ("model", "dropped", "tolerance"),
    [({}, 0, 1e-9), ({"trends": "region"}, 0, 1e-9), ({}, 0.02, 0.04)],
)
def test_a_placebo_equals_the_study_on_moved_weather(transform, model, dropped, tolerance):
    simulated, rng = simulate(4, side=8), np.random.default_rng(0)
    order, heat = rng.permutation(20), simulated.heat
    keys = pd.MultiIndex.from_product([simulated.areas["fips"], range(1998, 2020)])
    outcome = pd.Series(
        rng.lognormal(size=len(keys)), keys.set_names(["fips", "year"]), name="value"
    )
    outcome = outcome.sample(frac=1 - dropped, random_state=0)
    real, moved = (
        heatwave_econ.build_panel(outcome, h, transform=transform, trim_percentiles=None, **model)
        for h in (heat, heat.assign(year=2000 + np.argsort(order)[heat["year"] - 2000]))
    )
    expected, placebos = candidates_of(moved).moments, Placebos(candidates_of(real))
    products, squares = placebos.moments(order[None])
    np.testing.assert_allclose(products[0], expected[:3], atol=1e-7)
    np.testing.assert_allclose(squares[0], np.diag(expected), rtol=tolerance)
    fit = heatwave_econ.regress(moved, PLANTED)
    t = placebos.region_t(order[None], np.array([placebos.candidates.features.index(PLANTED)]))
    assert t[0] == pytest.approx(fit.coefficient / fit.std_error * fit.small_sample_factor**0.5)


def test_one_parent_is_neither_resampled_nor_clustered_on(simulated):
    frame = simulated.panel[simulated.panel["fips"].str[:2] == simulated.panel["fips"][0][:2]]
    found = assess(simulated.typed(frame), SELECTION, INFERENCE)
    assert list(found.stability) == ["year"] and "state" not in found.tests
    assert found.selection_frequency == found.stability["year"].definitions


def test_a_level_effect_is_told_from_a_growth_effect(simulated):
    level = leads_and_lags(simulated.typed(), PLANTED, 0.05)
    assert (
        level["this_year"]["p"]
        < 0.001
        < 0.05
        < min(level["lasting_effect"]["p"], level["next_year"]["p"])
    )
    hot = simulated.panel[["fips", "year"]].merge(simulated.heat)[PLANTED]
    lasting = simulated.panel.assign(growth=simulated.panel["growth"] - 0.5 * hot)
    assert leads_and_lags(simulated.typed(lasting), PLANTED, 0.05)["lasting_effect"]["p"] < 0.001


def biennial(seed, *, has_all_weather):
    """Make a panel with no effect, whose outcome is known in even years only."""
    rng = np.random.default_rng(seed)
    keys = pd.MultiIndex.from_product([range(20), range(2000, 2021)], names=["region", "year"])
    is_even = keys.get_level_values("year") % 2 == 0
    weather = pd.DataFrame({"hot": rng.normal(size=len(keys)) * np.where(is_even, 1, 5)}, keys)
    outcome = pd.Series(rng.normal(size=len(keys)), keys, name="value")[is_even]
    weather = weather if has_all_weather else weather[is_even]
    return outcome, weather


def in_levels(outcome, weather):
    return candidates_of(heatwave_econ.build_panel(outcome, weather, transform="level", lags=0))


def test_a_placebos_variance_is_that_of_the_years_that_have_an_outcome():
    outcome, weather = biennial(0, has_all_weather=True)
    order, moved = np.roll(np.arange(21), 1), weather.reset_index()
    moved["year"] = 2000 + np.argsort(order)[moved["year"] - 2000]
    squares = Placebos(in_levels(outcome, weather)).moments(order[None])[1]
    np.testing.assert_allclose(squares[0], np.diag(in_levels(outcome, moved).moments))


def test_placebos_move_only_the_years_that_have_weather():
    outcome, weather = biennial(1, has_all_weather=False)

    def renumbered(table):
        return table.rename(index=lambda year: 1000 + year // 2, level="year")

    gappy, annual = (
        placebo_test(in_levels(*tables), 0.5, 39, np.random.default_rng(0))
        for tables in ((outcome, weather), (renumbered(outcome), renumbered(weather)))
    )
    assert gappy.entry_penalties == pytest.approx(annual.entry_penalties, abs=1e-5)


@pytest.mark.parametrize("unit", [1e9, 1e16])
def test_a_covariates_unit_changes_nothing(unit):
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(20), range(2000, 2012)], names=["region", "year"])
    table = pd.DataFrame(rng.normal(size=(240, 5)), keys, ["hot", "wet", "price", "gdp", "value"])
    table["wet"] += table["price"]
    table["value"] += 3 * table["price"] - table["hot"]

    def results(gdp):
        panel = heatwave_econ.build_panel(
            table["value"],
            table[["hot", "wet"]],
            covariates=table[["price"]].assign(gdp=gdp),
            controls=["price", "gdp"],
            transform="level",
            lags=0,
        )
        found = assess(panel, SELECTION, INFERENCE)
        fit = heatwave_econ.regress(panel, "hot")
        numbers = [found.placebo.real_entry_penalty, found.placebo.real_county_t, found.search.t]
        numbers += [found.tests["year"].std_error, fit.coefficient, fit.std_error]
        return numbers, {found.feature, *found.winner_without_year.values()}

    numbers, winners = results(unit * table["gdp"])
    assert winners == {"hot"} and numbers == pytest.approx(results(table["gdp"])[0], rel=1e-6)
