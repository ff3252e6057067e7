"""Fit the paper's regression as it is reported: by statsmodels, with errors clustered by region."""

import numpy as np

from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.core.panel import Panel
from heatwave_econ.stats.variance import small_sample_factor
from heatwave_econ.study.design import Design, build_design
from heatwave_econ.study.regression import least_squares, t_test
from heatwave_econ.study.results.assessment import BY_REGION
from heatwave_econ.study.results.estimates import Regression


def reported_regression(panel: Panel, feature: str) -> Regression:
    design = build_design(panel, [feature])
    if not _is_identified(design):
        raise InputError(f"{feature} or a control adds nothing to the other columns. Drop it.")
    return _regression(design, feature)


def regression_if_possible(panel: Panel, feature: str = PAPER_FEATURE) -> Regression | None:
    """Return None if the panel lacks the feature, forces it in, or has no variation in it."""
    if not panel.can_regress_on(feature):
        return None
    design = build_design(panel, [feature])
    return _regression(design, feature) if _is_identified(design) else None


def _is_identified(design: Design) -> bool:
    regressors = design.values[:, 1:]
    return not design.constant and (
        np.linalg.matrix_rank(regressors / regressors.std(axis=0)) == regressors.shape[1]
    )


def _regression(design: Design, feature: str) -> Regression:
    names, region = [feature, *design.controls], design.clusters[BY_REGION]
    fit = least_squares(design, [feature])
    robust = fit.results.get_robustcov_results(
        "cluster", groups=region.astype(int), use_correction=False
    )
    n_rows, n_regions = len(region), int(region.max()) + 1
    factor = small_sample_factor(n_rows, n_regions, len(names) + design.effects.parameters(region))
    coefficients = uncorrected = fit.coefficients
    if design.panel.model.jackknife:
        coefficients = 2 * coefficients - _mean_of_halves(design.panel, feature, names)
    terms = {
        name: t_test(coefficient, error * np.sqrt(factor), n_regions - 1, 0.05)
        for name, coefficient, error in zip(
            names, coefficients, robust.bse / fit.scale, strict=True
        )
    }
    return Regression(
        **terms.pop(feature),
        feature=feature,
        controls=terms,
        jackknife_correction=coefficients[0] - uncorrected[0],
        n_obs=n_rows,
        n_regions=n_regions,
        singletons_dropped=len(design.panel) - n_rows,
        small_sample_factor=factor,
        within_r_squared=fit.results.rsquared,
    )


def _mean_of_halves(panel: Panel, feature: str, names: list[str]) -> np.ndarray:
    """Average the halves' estimates, for the split-panel jackknife (Dhaene and Jochmans 2015).

    Bias of order 1/T is twice as large in each half of the years.
    """
    is_early = panel.year <= np.median(np.unique(panel.year))
    halves = [build_design(panel, [feature], half) for half in (is_early, ~is_early)]
    if any(half.constant or half.controls != names[1:] for half in halves):
        raise Unavailable(
            f"model.jackknife: {feature} or a control does not vary in one half of the years."
        )
    return np.mean([least_squares(half, [feature]).coefficients for half in halves], axis=0)
