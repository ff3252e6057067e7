import numpy as np
import pandas as pd
import pytest
from doubleml import DoubleMLData, DoubleMLPLR
from sklearn.base import BaseEstimator, RegressorMixin
from support.simulate import (
    INFERENCE,
    METHODS,
    PLANTED,
    SELECTION,
    climate,
    simulate,
)

from heatwave_econ.sections.methods.acyclic import learn_graph
from heatwave_econ.sections.methods.climates import k_medians, usual_temperature
from heatwave_econ.sections.methods.debiased import debiased_effects, double_ml
from heatwave_econ.sections.methods.heterogeneity import who_is_hurt
from heatwave_econ.sections.methods.network import network_weights
from heatwave_econ.sections.methods.selectors import SELECTORS, Evidence
from heatwave_econ.stats import sparse_fits


def evidence(simulated, settings=METHODS):
    return Evidence(simulated.typed(), SELECTION, INFERENCE, settings)


def hurt(simulated, seed=0, settings=METHODS):
    return who_is_hurt(simulated.typed(), PLANTED, *climate(simulated.areas, seed), settings, 0.05)


@pytest.fixture(scope="module")
def planted():
    return evidence(simulate(0, -0.7))


@pytest.fixture(scope="module")
def nothing():
    return evidence(simulate(1, 0))


@pytest.mark.parametrize("method", SELECTORS)
def test_each_selector_finds_a_planted_feature_and_else_nothing(method, planted, nothing):
    assert SELECTORS[method](planted).summarised(planted.panel.catalogue)["feature"] == PLANTED
    assert dict(SELECTORS[method](nothing).summarised(nothing.panel.catalogue)) == {
        "definition": None,
        "feature": None,
        "definitions": {},
    }


def test_a_booster_that_has_fitted_noise_picks_nothing():
    picks = [SELECTORS["gradient_boosting"](evidence(simulate(seed, 0))) for seed in range(10, 18)]
    assert sum(bool(pick.features) for pick in picks) <= 1


def test_the_blanket_points_the_planted_feature_at_growth(planted):
    graph = planted.blanket.graph
    assert {"tail": PLANTED, "head": "growth", "directed": True} in map(dict, graph.edges)
    assert all(edge.tail != "growth" for edge in graph["edges"])


def test_paths_from_cross_products_equal_those_from_rows(planted):
    from asgl import Regressor
    from sklearn.linear_model import ElasticNet

    (y, x), (gram, target) = planted.standardised, planted.folds.problem()
    penalty = sparse_fits.SHARES[30] * np.abs(target).max() / 0.5
    expected = ElasticNet(penalty, l1_ratio=0.5, fit_intercept=False, tol=1e-10).fit(x, y).coef_
    np.testing.assert_allclose(
        sparse_fits.elastic_net_path(gram, target, 0.5)[30], expected, atol=1e-4
    )

    ridge = np.linalg.solve(gram + 0.1 * np.eye(len(gram)), target).reshape(-1, 3)
    weights = np.linalg.norm(ridge, axis=1).max() / np.linalg.norm(ridge, axis=1)
    largest = (2 * np.linalg.norm(target.reshape(-1, 3), axis=1) / weights).max() / np.sqrt(3)
    model = Regressor(
        penalization="agl",
        lambda1=float(sparse_fits.SHARES[45] * largest),
        group_weights=weights,
        fit_intercept=False,
        tol=1e-7,
    )
    found = sparse_fits.adaptive_group_path(gram, target, planted.candidates.starts)[45]
    np.testing.assert_allclose(found, model.fit(x, y, np.arange(24) // 3).coef_, atol=1e-4)


def test_folds_are_runs_of_whole_years():
    folds = sparse_fits.year_folds(np.tile(np.arange(2001, 2008), 4), 3)
    assert [fold.tolist() for fold in folds] == [[2001, 2002, 2003], [2004, 2005], [2006, 2007]]


def test_debiased_intervals_cover_where_least_squares_does_not():
    covered = {"least_squares": 0, "double_selection": 0, "double_ml": 0}
    for seed in range(15):
        simulated = simulate(seed, confounding=0.5)
        found = debiased_effects(simulated.typed(), PLANTED, 3, 0.05)
        for name in covered:
            covered[name] += found[name]["interval"][0] < -0.5 < found[name]["interval"][1]
    assert covered["least_squares"] == 0
    assert min(covered["double_selection"], covered["double_ml"]) >= 12


class YearLasso(RegressorMixin, BaseEstimator):
    """Reads each row's year from the first column."""

    def fit(self, x, y):
        folds = sparse_fits.Folds(y, x[:, 1:], x[:, 0], 3)
        self.coef_ = folds.cross_validated(sparse_fits.elastic_net_path, sparing=False)
        return self

    def predict(self, x):
        return x[:, 1:] @ self.coef_


def test_double_machine_learning_equals_doubleml():
    rng = np.random.default_rng(0)
    year, controls = rng.integers(0, 11, 600), rng.normal(size=(600, 8))
    heat = controls[:, 0] + rng.normal(size=600)
    y = controls[:, 0] - heat * rng.normal(1, 0.3, 11)[year] + rng.normal(size=600)
    data = DoubleMLData.from_arrays(np.column_stack([year, controls]), y, heat, cluster_vars=year)
    theirs = DoubleMLPLR(data, YearLasso(), YearLasso(), n_folds=3, draw_sample_splitting=False)
    runs = sparse_fits.year_folds(year, 3)
    theirs.set_sample_splitting(
        [[(np.flatnonzero(~np.isin(year, k)), np.flatnonzero(np.isin(year, k))) for k in runs]],
        [[([np.setdiff1d(year, k)], [k]) for k in runs]],
    ).fit()
    ours = double_ml(y, heat, controls, year, 3, 0.05)
    assert ours.coefficient == pytest.approx(theirs.coef[0], rel=1e-10)
    assert ours.std_error == pytest.approx(theirs.se[0] * np.sqrt(11 / 10), rel=1e-10)


def test_planted_differences_are_found():
    simulated = simulate(0, gradient=1.0)
    found = hurt(simulated)
    forest, regions = found["forest"], found["regions"]
    assert forest["p"] < 0.001 and regions["p_equal"] < 0.001
    assert max(forest["importance"], key=forest["importance"].get) == "usual temperature"
    assert np.corrcoef(list(forest["effects"].values()), simulated.areas["latitude"])[0, 1] > 0.8
    assert regions["effects"]["3"]["coefficient"] < regions["effects"]["1"]["coefficient"]


def test_differences_are_rarely_reported_where_there_are_none():
    results = [hurt(simulate(seed, side=8), seed) for seed in range(20)]
    assert sum(found["forest"]["p"] < 0.05 for found in results) <= 3
    assert sum(found["regions"]["p_equal"] < 0.05 for found in results) <= 3


@pytest.mark.parametrize(
    "change", [{"seed": 5}, {"folds": 3}, {"trees": 16}, {"climate_regions": 2}], ids=str
)
def test_each_methods_setting_changes_the_output(change):
    simulated = simulate(0, side=8)
    assert hurt(simulated, settings=METHODS.model_copy(update=change)) != hurt(simulated)


def test_k_medians_is_not_led_by_an_outlier():
    points = np.concatenate([np.zeros(20), np.full(20, 10.0), [60]])[:, None]
    assert k_medians(points, 2, np.random.default_rng(0)).tolist() == [0] * 20 + [1] * 21


@pytest.mark.parametrize("method", ["sparse_network", "acyclic_graph"])
def test_the_network_and_the_graph_rarely_pick_under_no_effect(method):
    picks = [SELECTORS[method](evidence(simulate(seed, 0, side=8))) for seed in range(20, 28)]
    assert sum(bool(pick.features) for pick in picks) <= 1


def test_the_network_finds_an_effect_that_no_line_shows():
    x = np.random.default_rng(0).normal(size=(3000, 13))
    y = abs(x[:, 4]) + 0.6 * x[:, 12]
    sizes = network_weights((y - y.mean()) / y.std(), x[:, :12], np.full(12, 0.06), 0)
    assert np.flatnonzero(sizes).tolist() == [4]


def test_a_known_graph_is_learnt_with_its_arrows():
    true = np.zeros((5, 5))
    true[[3, 3, 0, 4, 1], [0, 4, 1, 1, 2]] = [1.0, -0.8, 0.9, 0.7, -1.1]
    mixing = np.linalg.inv(np.eye(5) - true)  # equal noise, so that the arrows can be known
    np.testing.assert_allclose(
        learn_graph(mixing.T @ mixing, np.full((5, 5), 0.02)), true, atol=0.1
    )


def test_cross_validation_agrees_with_scikit_learn_on_the_rows(planted):
    from sklearn.linear_model import lasso_path

    (y, x), year, losses = planted.standardised, planted.year, 0

    def path(rows):
        penalties = sparse_fits.SHARES * abs(y[rows] @ x[rows]).max() / rows.sum()
        return lasso_path(x[rows], y[rows], alphas=penalties, tol=1e-8)[1]

    for run in sparse_fits.year_folds(year, METHODS.folds):
        out = np.isin(year, run)
        losses += ((x[out] @ path(~out) - y[out, None]) ** 2).sum(axis=0)
    found = planted.folds.cross_validated(sparse_fits.elastic_net_path, sparing=False)
    np.testing.assert_allclose(found, path(year >= 0)[:, losses.argmin()], atol=1e-4)


def test_usual_temperature_leaves_out_rain():
    normals = pd.DataFrame({"tmax_1": [20.0], "tmin_1": [10.0], "rain_1": [90.0]})
    assert usual_temperature(normals).tolist() == [15]
