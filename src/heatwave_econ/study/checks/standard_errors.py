"""Test one coefficient under every usual assumption about which observations are independent."""

import numpy as np

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.parallel import in_batches
from heatwave_econ.stats.linear import pseudo_inverse
from heatwave_econ.stats.resampling import p_value, sums_by, wild_weights
from heatwave_econ.stats.variance import conley_errors
from heatwave_econ.study.design import Design, partial_out
from heatwave_econ.study.regression import least_squares, t_test
from heatwave_econ.study.results.assessment import (
    BY_PARENT,
    BY_REGION,
    BY_YEAR,
    CLUSTERINGS,
    ErrorTest,
)

MAX_BOOTSTRAP_CLUSTERS = 200  # With more, the t test needs no help.
_CLUSTERS_AT_ONCE = 16
_NORMAL = 1e9  # A t with so many degrees of freedom is normal.


def every_error(
    design: Design, feature: str, settings: Inference, rng: np.random.Generator
) -> dict[str, ErrorTest]:
    """Run a t test under each kind of error, and a wild bootstrap by parent and by year."""
    fit, clusters, regions = least_squares(design, [feature]), design.clusters, design.panel.regions
    tests = {
        name: ErrorTest(**fit.test(*by, level=settings.level))
        for name, by in CLUSTERINGS.items()
        if set(by) <= set(clusters)
    }
    for name in (BY_PARENT, BY_YEAR):
        if name in clusters and clusters[name].max() < MAX_BOOTSTRAP_CLUSTERS:
            weights = wild_weights(rng, settings.sign_flips, clusters[name].max() + 1)
            weights = np.vstack([np.ones(weights.shape[1]), weights])
            t = wild_t(design, feature, clusters[name], weights)
            tests[name] = tests[name].changed(wild_bootstrap_p=float(p_value(t[0], t[1:])))

    if regions.latitude is not None and regions.longitude is not None:
        used = np.unique(design.region)
        influence = np.zeros((len(used), clusters[BY_YEAR].max() + 1))
        np.add.at(influence, (clusters[BY_REGION], clusters[BY_YEAR]), fit.influence[:, 0])
        centres = regions.latitude[used], regions.longitude[used]
        errors = conley_errors(influence, *centres, settings.conley_km)
        for km, error in zip(settings.conley_km, errors, strict=True):
            test = t_test(fit.coefficients[0], error, _NORMAL, settings.level)
            tests[f"conley_{km}km"] = ErrorTest(**test, conley_km=km)
    return tests


def wild_t(design: Design, feature: str, cluster: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return |t|, up to a constant, when residuals under no effect are reweighted by cluster.

    Each draw is a full refit with the fixed effects, but that is linear in the weights, so one
    projection per cluster serves all draws.
    """
    controls, effects = design.columns(design.controls), design.effects
    heat = partial_out(design.columns([feature]), controls)
    residual = partial_out(design.values[:, 0], controls)
    regressors, every, sums = np.hstack([heat, controls]), np.arange(cluster.max() + 1), []
    solver, on_regressors = pseudo_inverse(regressors), sums_by(cluster, heat[:, 0], regressors)
    for some in in_batches(every, _CLUSTERS_AT_ONCE):
        one_cluster_each = (cluster == some[:, None]) * (residual / effects.root_weight)
        refitted = effects.project(one_cluster_each.T, overwrite=True)
        sums.append(sums_by(cluster, heat[:, 0], refitted) - on_regressors @ (solver @ refitted))
    errors = np.linalg.norm(weights @ np.hstack(sums).T, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.abs(weights @ np.bincount(cluster, heat[:, 0] * residual)) / errors
