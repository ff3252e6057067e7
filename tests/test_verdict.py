import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import orth
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from support.simulate import INFERENCE

import heatwave_econ as he
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.sphere import distances_km, unit_vectors
from heatwave_econ.stats.neighbours import spatial_whitener
from heatwave_econ.stats.resampling import critical_value, p_value, sums_by
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.verdict.decide import run_test
from heatwave_econ.study.verdict.gls import every_view
from heatwave_econ.study.verdict.panel_arrays import panel_arrays
from heatwave_econ.study.verdict.slopes import view_slope


class Lattice:
    """These regions share weather and shocks with their neighbours, as `[region, year]` arrays.

    `twin` is nearly `hot`, `near` is somewhat like it, and `far` has nothing to do with it.
    """

    def __init__(self, seed, side=7, years=20):
        self.rng, self.side = np.random.default_rng(seed), side
        self.years, self.shape = 2000 + np.arange(years), (side * side, years)
        row, column = np.divmod(np.arange(side * side), side)
        self.ids = np.array([f"r{i:03d}" for i in range(side * side)])
        self.regions = pd.DataFrame(
            {"region": self.ids, "latitude": 30 + row, "longitude": column, "parent": row // 3}
        )
        hot = self.field()
        self.heat = {"hot": hot, "twin": hot + 0.02 * self.field()}
        self.heat |= {"near": hot + self.field(), "far": self.field()}
        self.farms = self.rng.uniform(size=(side * side, 1))
        self.spread = self.rng.lognormal(0, 0.5, self.farms.shape)
        self.shocks = self.spread * (self.field() + self.rng.normal(size=self.shape)) / 2

    def field(self):
        noise = self.rng.normal(size=(self.side, self.side, len(self.years)))
        smooth = gaussian_filter(noise, 1.0, axes=(0, 1), mode="wrap")
        return (smooth / smooth.std()).reshape(self.shape)

    def outcome(self, effect=0.0, dynamics="passes"):
        """Return the outcome in levels, with random-walk errors. `effect` is the same year's."""
        later = {"passes": [1], "lasts": [1, -1], "published": [1, 0.4]}[dynamics]
        return self.shocks.cumsum(axis=1) + effect * lfilter([1], later, self.heat["hot"])

    def panel(self, outcome, missing=0.0, centres=True, **settings):
        keys = pd.MultiIndex.from_product([self.ids, self.years], names=["region", "year"])
        outcome = np.where(np.random.default_rng(0).random(self.shape) < missing, np.nan, outcome)
        people = np.broadcast_to(1 + 9 * self.farms**4, self.shape)
        return he.build_panel(
            pd.DataFrame({"value": outcome.ravel(), "population": people.ravel()}, keys),
            pd.DataFrame({name: values.ravel() for name, values in self.heat.items()}, keys),
            self.regions if centres else None,
            covariates=pd.DataFrame({"region": self.ids, "farms": self.farms[:, 0]}),
            **{"transform": "change", "lags": 0, "trim_percentiles": None, **settings},
        )


def judged(panel, **settings):
    return he.verdict(panel, sign_flips=199, **settings)


def p_of(panel):
    """Run the test alone, which is quicker."""
    return run_test(panel, INFERENCE.changed(sign_flips=199))[1].p.min()


def test_memory_does_not_grow_with_the_features_times_the_pairs_of_years():
    def peak_bytes(n_features):
        world = Lattice(0, side=4, years=80)
        world.heat |= {f"noise{i}": world.field() for i in range(n_features)}
        panel = world.panel(world.outcome())
        tracemalloc.start()
        judged(panel)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(0)  # The first call also pays for imports.
    assert peak_bytes(320) < 2 * peak_bytes(32)


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"weights": "population", "trends": "region"},
        {"time_effects": "parent_year"},
        {"trends": "parent", "controls": ["near"]},
    ],
)
def test_every_view_equals_generalised_least_squares_in_statsmodels(model):
    import statsmodels.api as sm

    world = Lattice(0, side=5, years=12)
    panel = world.panel(world.outcome(-1), missing=0.04, lags=1, exposures=["farms"], **model)
    arrays = panel_arrays(panel)
    is_row = arrays.weight > 0
    region, year = np.nonzero(is_row)
    parent = world.regions["parent"].to_numpy()[region]

    def dummies(group, slope=1):
        return pd.get_dummies(group).to_numpy(float) * np.reshape(slope, (-1, 1))

    effects = [dummies(region), dummies(parent * 99 + year if "time_effects" in model else year)]
    if "trends" in model:
        effects.append(dummies(region if model["trends"] == "region" else parent, year))
    for gls in every_view(arrays):
        exposure = world.farms / gls.exposure_at if gls.exposure else np.ones((25, 1))
        heat = arrays.timeline.lagged(arrays.weather(["hot"])[0] * exposure, range(5))
        columns = np.dstack([arrays.outcome, heat, arrays.controls])[is_row]
        fixed = orth(np.hstack([*effects, dummies(year, exposure[region, 0])]))
        weight = gls.weight[is_row]
        within = np.column_stack([sm.WLS(c, fixed, weight).fit().resid for c in columns.T])
        whitener = np.eye(25) if gls.whitener is None else gls.whitener.toarray()
        root = whitener[np.ix_(region, region)] * np.equal.outer(year, year) * np.sqrt(weight)
        fit = sm.GLS(within[:, 0], within[:, 1:], np.linalg.inv(root.T @ root)).fit()
        assert view_slope(gls, "hot").value == pytest.approx(fit.params[0], rel=1e-6)


def test_the_effect_is_the_textbook_regression_where_every_lag_is_known():
    import statsmodels.formula.api as smf

    world = Lattice(1, side=5)
    panel = world.panel(world.outcome(-1, "published"), lags=3, feature="hot")
    rows = panel.data.assign(**{f"x{k}": panel.level(["hot"], k)[:, 0] for k in range(5)})
    terms = [*(f"x{k}" for k in range(5)), *panel.roles.lags, "C(region)", "C(year)"]
    fit = smf.ols(f"outcome ~ {' + '.join(terms)}", rows).fit(
        "pinv", "cluster", {"groups": rows["year"]}, use_t=False
    )
    view = judged(panel).views[0]
    assert view.effect == pytest.approx(fit.params["x0"], rel=1e-5)
    assert view.std_error == pytest.approx(fit.bse["x0"], rel=0.35)


def test_whitening_nearly_undoes_a_known_correlation_with_few_entries():
    rng = np.random.default_rng(0)
    points = unit_vectors(rng.uniform(0, 10, 400), rng.uniform(175, 185, 400))
    correlation = 0.7 * np.exp(-distances_km(points, points) / 200) + 0.3 * np.eye(400)
    maps = np.linalg.cholesky(correlation) @ rng.normal(size=(400, 200))
    whitener = spatial_whitener(points, maps, maps != 0)
    left = whitener @ correlation @ whitener.T - np.eye(400)
    assert np.linalg.norm(left) < 0.06 * np.linalg.norm(correlation - np.eye(400))
    assert whitener.nnz <= 21 * 400
    flipped = spatial_whitener(points, maps * rng.choice([-1, 1], 200), maps != 0)
    np.testing.assert_allclose(flipped.toarray(), whitener.toarray(), atol=1e-9)


def test_the_test_keeps_its_level_with_persistent_errors_and_trending_weather():
    p = []
    for seed in range(60):
        world = Lattice(seed, side=5)
        world.heat = {name: x + x[:, :1] * np.linspace(0, 2, 20) for name, x in world.heat.items()}
        p.append(p_of(world.panel(world.outcome(), transform="level")))
    assert np.mean(np.less_equal(p, 0.05)) <= 0.1 and 0.42 < np.mean(p) < 0.68


@pytest.mark.parametrize(
    ("dynamics", "remains", "words"),
    [
        ("passes", 0, ["passes"]),
        ("lasts", -0.5, ["lasts"]),
        ("published", -0.08, ["passes", "fades"]),
    ],
)
def test_the_effect_is_unbiased_and_covered_whatever_follows(dynamics, remains, words):
    worlds = [Lattice(seed) for seed in range(15)]
    model = {"lags": 2, "feature": "hot", "horizon": 2}
    found = [judged(w.panel(w.outcome(-0.5, dynamics), **model)) for w in worlds]
    assert np.mean([v.effect for v in found]) == pytest.approx(-0.5, abs=0.03)
    assert sum(v.interval[0] < -0.5 < v.interval[1] < 0 for v in found) >= 13
    assert sum(v.persistence in words for v in found) >= 12
    assert np.mean([v.remaining for v in found]) == pytest.approx(remains, abs=0.06)
    assert {(v.features, v.years, v.rows) for v in found} == {(1, 17, 17 * 49)}


def test_the_detectable_effect_is_found_most_of_the_time_and_a_third_of_it_is_not():
    found = []
    for world in map(Lattice, range(20)):
        size = judged(world.panel(world.outcome(), feature="hot")).detectable
        panels = (world.panel(world.outcome(-size * k), feature="hot") for k in (1, 1 / 3))
        found.append([p_of(panel) <= 0.05 for panel in panels])
    at_it, below_it = np.mean(found, axis=0)
    assert 0.65 <= at_it <= 0.95 and below_it <= 0.35


def test_the_set_holds_what_cannot_be_told_from_the_winner_and_nothing_else():
    world = Lattice(2)
    found = judged(world.panel(world.outcome(-0.5)))
    assert found.p <= 0.01 and found.plausible_definitions[0] == found.feature
    assert set(found.plausible_definitions) == {"hot", "twin"} and found.definitions == 4
    assert found.max_t_p["hot"] < 0.05 < found.max_t_p["far"]
    assert judged(world.panel(world.outcome(-50))).feature == "hot"
    assert len(judged(world.panel(world.outcome())).plausible_definitions) == 4


def test_an_effect_through_an_exposure_is_stated_at_its_mean():
    world = Lattice(3)
    outcome, mean = world.outcome(-2 * world.farms), world.farms[2:].mean()
    world.farms[:2] = np.nan
    found = judged(world.panel(outcome, exposures=["farms"]))
    assert found.view.exposure == "farms" and found.view.exposure_at == pytest.approx(mean)
    assert found.effect == pytest.approx(-2 * mean, rel=0.1)
    assert found.tidy()["regions"].tolist() == [49] * 3 + [47] * 3


def test_a_boom_for_the_exposed_in_hot_years_is_no_effect():
    world = Lattice(4)
    national = world.rng.normal(size=20)
    world.heat = {"hot": world.heat["hot"] + 3 * national}
    quiet, boom = (
        judged(world.panel(world.outcome() + size * world.farms * national, exposures=["farms"]))
        for size in (0, 5)
    )
    assert boom.p > 0.05 and boom.views[3].effect == pytest.approx(quiet.views[3].effect, abs=0.01)


def test_local_weights_see_an_effect_confined_to_volatile_regions():
    world = Lattice(5, side=10)
    is_volatile = np.arange(100)[:, None] < 40
    world.shocks *= np.where(is_volatile, 10, 1) / world.spread
    found = judged(world.panel(world.outcome(-2 * is_volatile), feature="hot"))
    assert found.significant and found.view.weights != "efficient" and found.views[2].p > 0.05


@pytest.mark.parametrize("dynamics", ["passes", "lasts"])
def test_a_forced_control_takes_its_effect_from_the_features_like_it(dynamics):
    world = Lattice(6)
    world.heat["same"] = 2 * world.heat["hot"]
    del world.heat["twin"]
    outcome = world.outcome(-3, dynamics)
    assert judged(world.panel(outcome, feature="near")).significant
    found = judged(world.panel(outcome, controls=["hot"]))
    assert not found.significant and list(found.max_t_p) == ["near", "far"]


@settings(max_examples=5, deadline=None)
@given(st.integers(0, 99), st.sampled_from([1e-6, 1e3]), st.sampled_from([1e-3, 1e9]))
def test_ids_order_and_units_change_nothing(seed, per_heat, per_outcome):
    world = Lattice(seed, side=5)
    outcome = world.outcome(-0.2)
    before = judged(world.panel(outcome, missing=0.05))
    world.ids = world.regions["region"] = np.char.add("é", world.rng.permutation(25).astype(str))
    world.heat = {name: (x + 30) * per_heat for name, x in world.heat.items()}
    after = judged(world.panel(outcome * per_outcome, missing=0.05))
    assert (after.p, after.feature) == (before.p, before.feature)
    rescaled = np.multiply([*after.interval, after.detectable], per_heat / per_outcome)
    np.testing.assert_allclose(rescaled, [*before.interval, before.detectable], rtol=1e-3)


def test_levels_gaps_and_bare_tables_give_the_same_answer():
    world = Lattice(7)
    outcome = world.outcome(-0.5)
    world.heat["hot"][3, 5] = np.nan
    del world.heat["twin"]
    bare = world.panel(outcome, missing=0.1, centres=False)
    for found in [
        judged(world.panel(outcome, transform="level", lags=2, missing=0.1)),
        judged(bare.tidy().rename(columns={"outcome": "growth"}), features=list(world.heat)),
    ]:
        assert found.feature == "hot" and found.effect == pytest.approx(-0.5, abs=0.15)
    assert [view.weights for view in found.views] == ["equal", "efficient"]


def on_dates(world, outcome, is_kept):
    return np.where(is_kept(world.years), outcome, np.nan)


SPACINGS = {
    "every second year": lambda year: year % 2 == 0,
    "every third year": lambda year: year % 3 == 0,
    "every fifth year": lambda year: year % 5 == 0,
    "annual, then every fourth": lambda year: (year < 2012) | (year % 4 == 0),
}


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize(
    ("response", "word"), [([-1, -1, -1], "lasts"), ([-1, -1, 0, 0], "passes"), ([-1], "passes")]
)
def test_two_years_later_means_calendar_years(spacing, response, word):
    world = Lattice(11, side=5, years=61)
    outcome = world.shocks / 4 + lfilter(response, [1], world.heat["hot"])
    panel = world.panel(on_dates(world, outcome, SPACINGS[spacing]), transform="level")
    found = judged(panel, feature="hot", horizon=2)
    assert found.view.effect == pytest.approx(-1, abs=0.07)
    assert found.interval[0] < -1 < found.interval[1] < 0
    assert found.remaining == pytest.approx([*response, 0, 0][2], abs=0.07)
    assert found.persistence == word


def test_what_remains_is_unknown_if_the_weather_two_years_before_is():
    world = Lattice(12, side=5, years=40)
    outcome, every_third = world.outcome(-4), SPACINGS["every third year"]
    world.heat = {"hot": on_dates(world, world.heat["hot"], every_third)}
    found = judged(world.panel(on_dates(world, outcome, every_third), transform="level"))
    assert found.significant and found.view.effect == pytest.approx(-4, abs=0.2)
    assert found.interval[0] < -4 < found.interval[1]
    assert np.isnan(found.remaining) and found.remaining_interval == (-np.inf, np.inf)
    assert (found.persistence, found.dynamics.judged_at) == ("passes", 3)


def test_a_regions_trend_changes_nothing_at_uneven_dates():
    world, uneven = Lattice(13, side=5, years=30), SPACINGS["annual, then every fourth"]
    outcome, trends = world.outcome(-0.5), 5 * world.farms * (world.years - 2000)
    plain, trending = (
        judged(world.panel(on_dates(world, y, uneven), transform="level", trends="region"))
        for y in (outcome, outcome + trends)
    )
    assert [trending.t, *trending.interval] == pytest.approx([plain.t, *plain.interval], rel=1e-5)


@pytest.mark.parametrize(
    ("shift", "is_at_mean", "changes_sign"),
    [(-1, True, False), (-0.3, True, True), (0.3, True, True), (0, False, True)],
)
def test_the_effect_has_its_true_sign_for_any_exposure(shift, is_at_mean, changes_sign):
    world = Lattice(3)
    world.farms += shift - world.farms.mean()
    found = judged(world.panel(world.outcome(4 * world.farms), exposures=["farms"], feature="hot"))
    view, stated_at = found.view, shift if is_at_mean else world.farms.std()
    assert [view.exposure_mean, view.exposure_at] == pytest.approx([shift, stated_at])
    assert view.exposure_changes_sign == changes_sign
    assert view.effect == pytest.approx(4 * stated_at, rel=0.1)
    assert found.effect == pytest.approx(4 * shift, abs=0.1)


def test_five_years_cannot_reject_and_the_record_survives_json():
    world = Lattice(8, years=6)
    found = judged(world.panel(world.outcome(-5)))
    assert not found.can_reject and not found.significant and found.p >= 1 / 16
    assert found.interval == (-np.inf, np.inf) and found.detectable == np.inf
    assert Verdict.model_validate_json(found.model_dump_json()) == found
    assert repr(found).startswith("No evidence of an effect")


def test_features_that_cannot_vary_are_set_aside_or_refused():
    world = Lattice(9, side=4)
    world.heat |= {"never": np.zeros(world.shape), "fixed": 0.1 + world.farms + world.years / 7}
    assert judged(world.panel(world.outcome())).features == 4
    with pytest.raises(he.InputError, match="leave nothing of fixed"):
        judged(world.panel(world.outcome(), feature="fixed"))
    with pytest.raises(he.InputError, match="leave nothing of the outcome"):
        judged(world.panel(world.farms * world.years))
    with pytest.raises(he.InputError, match="none to test"):
        judged(world.panel(world.outcome(), controls=list(world.heat)))


@given(st.integers(0, 999), st.sampled_from([0.01, 0.05, 0.2]))
def test_the_critical_value_inverts_the_p_value_and_sums_follow_clusters(seed, level):
    rng = np.random.default_rng(seed)
    draws, cluster, values = rng.random(199), np.arange(199) % 7, rng.normal(size=(199, 40))
    cut = critical_value(draws, level)
    assert p_value(cut + 1e-6, draws) <= level < p_value(cut, draws)
    expected = pd.DataFrame(values * draws[:, None]).groupby(cluster).sum()
    np.testing.assert_allclose(sums_by(cluster, draws, values), expected)


@pytest.mark.parametrize("dynamics", ["passes", "lasts"])
def test_an_overwhelming_effect_of_weather_with_one_pattern_is_found(dynamics):
    world = Lattice(10, years=40)
    world.heat["hot"] = world.field()[:, :1] * world.rng.normal(size=40) + world.field() / 3
    assert judged(world.panel(world.outcome(-100, dynamics), feature="hot")).p <= 0.01


@pytest.mark.parametrize("power", [1, 2])
def test_growth_that_drifts_with_each_regions_warming_is_no_effect(power):
    p = []
    for seed in range(10):
        world = Lattice(seed, side=6, years=40)
        warming = world.field()[:, :1] * np.linspace(0, 1, 40) ** power
        world.heat = {"hot": world.heat["hot"] + 3 * warming}
        p.append(p_of(world.panel(world.outcome() + 2 * warming.cumsum(axis=1))))
    assert np.sum(np.less_equal(p, 0.05)) <= 1


def as_one_group(panel, name="day"):
    group = panel.catalogue.features[0].group.changed(name=name)
    features = [feature.changed(group=group) for feature in panel.catalogue.features]
    return replace(panel, catalogue=Catalogue(features=features))


def test_a_named_group_shows_an_effect_that_none_of_its_members_does():
    world = Lattice(14, years=14)
    gap = world.field() / 30
    world.heat = {f"other{k}": world.field() for k in range(14)} | {"hot": world.heat["hot"]}
    world.heat |= {"twin": world.heat["hot"] + gap, "repeat": 2 * world.heat["hot"]}
    panel = as_one_group(world.panel(world.outcome() + 30 * gap))
    found = judged(panel, response="day")
    assert found.p <= 0.01 and (found.response, found.features, found.years) == ("day", 17, 13)
    assert min(found.max_t_p.values()) > 0.05 and p_of(panel) > 0.05
    assert "all of day together" in repr(found)


def test_the_verdicts_sizes_are_the_estimates():
    world = Lattice(15, side=5)
    panel = world.panel(world.outcome(-1), lags=2, trim_percentiles=(5, 95))
    found, headline = judged(panel), he.estimate(panel, sign_flips=199).headline
    assert (found.effect, found.interval) == (headline.estimate, headline.interval)
    reach = found.interval[1] - found.effect
    assert reach == pytest.approx(found.interval_critical * headline.std_error)
