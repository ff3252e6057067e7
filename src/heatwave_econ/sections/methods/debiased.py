"""Estimate the selected feature's effect when many other variables may confound it."""

from dataclasses import replace

import numpy as np

from heatwave_econ.core.panel import Panel
from heatwave_econ.sections.methods.result import Debiased
from heatwave_econ.stats.sparse_fits import (
    Folds,
    elastic_net_path,
    plug_in_lasso,
    year_folds,
)
from heatwave_econ.study.design import build_design, partial_out
from heatwave_econ.study.regression import least_squares, t_test
from heatwave_econ.study.results.assessment import BY_YEAR
from heatwave_econ.study.results.estimates import Estimate
from heatwave_econ.study.roles import COVARIATE, covariate, numeric_covariates


def debiased_effects(panel: Panel, feature: str, folds: int, level: float) -> Debiased:
    """Fit least squares, post-double-selection and double machine learning, clustered by year.

    Candidate controls are the lags, the features of other variables and the user's covariates.
    """
    variable = panel.feature(feature).group.variable
    others = [f.name for f in panel.catalogue.features if f.group.variable != variable]
    offered = {n: panel.column(n) for n in [feature, *filter(panel.can_regress_on, others)]}
    offered |= {
        COVARIATE + name: covariate(panel, name)
        for name in numeric_covariates(panel)
        if COVARIATE + name not in panel.roles.covariates
    }
    with_offered = panel.with_candidates(offered)
    design = build_design(with_offered)
    names = design.lags + design.features[1:]
    values = partial_out(
        design.columns([design.outcome, feature, *names]), design.columns(design.covariates)
    )
    y, heat, year = values[:, 0], values[:, 1], design.clusters[BY_YEAR]
    controls = values[:, 2:]
    controls /= np.sqrt(np.einsum("ij,ij->j", controls, controls) / len(y))

    plain = Debiased(
        least_squares=least_squares(design, [feature]).test(BY_YEAR, level=level),
        n_candidates=len(names),
        n_obs=len(y),
        rows_without_covariates=len(panel) - len(with_offered),
    )
    if not names:
        return plain
    is_kept = (plug_in_lasso(y, controls, year) != 0) | (plug_in_lasso(heat, controls, year) != 0)
    kept = [name for name, keep in zip(names, is_kept, strict=True) if keep]
    chosen = replace(design, lags=[name for name in design.lags if name in kept])
    fit = least_squares(chosen, [feature, *(name for name in kept if name not in design.lags)])
    return plain.changed(
        double_selection=fit.test(BY_YEAR, level=level),
        controls_kept=kept,
        double_ml=double_ml(y, heat, controls, year, folds, level),
    )


def double_ml(
    y: np.ndarray,
    heat: np.ndarray,
    controls: np.ndarray,
    year: np.ndarray,
    folds: int,
    level: float,
) -> Estimate:
    """Partial out by cross-fitting over runs of years, clustered as in Chiang and others
    (2022). It equals DoubleML's, whose memory grows with the square of a year's rows."""
    left, runs = np.array([y, heat]), year_folds(year, max(folds, 3))
    for run in runs:
        is_held = np.isin(year, run)
        taught, held = controls[~is_held], controls[is_held]
        for values, residuals in zip((y, heat), left, strict=True):
            lasso = Folds(values[~is_held], taught, year[~is_held], folds)
            residuals[is_held] -= held @ lasso.cross_validated(elastic_net_path, sparing=False)
    products, squares = (np.bincount(year, left[1] * values) for values in left)
    weight = np.concatenate([np.full(len(run), 1 / len(run) / len(runs)) for run in runs])
    coefficient = weight @ products / (weight @ squares)
    variance = weight @ (products - coefficient * squares) ** 2 / (weight @ squares) ** 2
    return t_test(coefficient, np.sqrt(variance / (len(weight) - 1)), len(weight) - 1, level)
