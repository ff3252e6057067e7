"""Fit one feature under other specifications: other controls and effects, and leads and lags."""

from dataclasses import replace

import numpy as np

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.study.design import build_design
from heatwave_econ.study.regression import least_squares
from heatwave_econ.study.results.assessment import BY_REGION, BY_YEAR, Dynamics, OtherModel

PERIODS_BACK = {"next_year": -1, "this_year": 0, "last_year": 1, "two_years_ago": 2}
MIN_YEARS = 4


def other_models(panel: Panel, feature: str, level: float) -> dict[str, OtherModel]:
    """Fit models that each differ from the main one in one way, if the data allow."""
    model, parents = panel.model, panel.regions.parents
    panels = {}
    if panel.roles.lags:
        panels["no_lags"] = replace(panel, roles=panel.roles.changed(lags=[]))
    has_parents = parents is not None and len(set(parents[np.unique(panel.region)])) > 1
    models = {}
    if model.effects == "auto" and model.time_effects != "year":
        models["year_effects"] = model.changed(time_effects="year")
    elif model.effects == "auto" and has_parents:
        models["parent_year_effects"] = model.changed(time_effects="parent_year")
    # An effect for each region in each year leaves no trend to add or to remove.
    if not any(effect.spans((REGION, YEAR)) for effect in model.fixed_effects(panel.time)):
        trends = "region" if model.trends == "none" else "none"
        models[f"{trends}_trends"] = model.changed(trends=trends, trend_degree=1)
    for name, other in models.items():
        if other.fixed_effects(panel.time) != model.fixed_effects(panel.time):
            panels[name] = replace(panel, model=other)
    fits = {name: _fitted(other, feature, level) for name, other in panels.items()}
    return {name: fit for name, fit in fits.items() if fit}


def _fitted(panel: Panel, feature: str, level: float) -> OtherModel | None:
    try:
        design = build_design(panel, [feature])
    except InputError:
        return None
    if design.constant:
        return None
    fit = least_squares(design, [feature])
    names = [feature, *design.controls]
    return OtherModel(
        terms={
            name: fit.test(BY_REGION, contrast=contrast, level=level)
            for name, contrast in zip(names, np.eye(len(names)), strict=True)
        },
        by_year=fit.test(BY_YEAR, level=level),
        time_effects=panel.model.time_effects,
        trends=panel.model.trends,
        n_obs=len(design.values),
        n_regions=len(np.unique(design.region)),
        within_r_squared=fit.results.rsquared,
    )


def leads_and_lags(panel: Panel, feature: str, level: float) -> Dynamics | None:
    """Fit leads and lags of the weather in levels, with errors by year, if the data allow.

    They count the study's periods. For a differenced outcome, the paper's first difference makes
    this period's and the last one's coefficients cancel; and if the three past ones sum to zero,
    the outcome returns to its path. For one in levels, a transitory effect leaves the two earlier
    periods' coefficients at zero.
    """
    moved = {name: panel.level([feature], back)[:, 0] for name, back in PERIODS_BACK.items()}
    panel = panel.with_candidates(moved)
    if len(np.unique(panel.year)) < MIN_YEARS:
        return None
    try:
        design = build_design(panel, list(PERIODS_BACK))
    except InputError:
        return None
    if design.constant:
        return None
    fit = least_squares(design, list(PERIODS_BACK))
    contrasts = {
        **dict(zip(PERIODS_BACK, np.eye(4), strict=True)),
        "this_plus_last_year": np.array([0, 1, 1, 0]),
        "lasting_effect": np.array([0, 1, 1, 1]),
    }
    tests = {name: fit.test(BY_YEAR, contrast=c, level=level) for name, c in contrasts.items()}
    return Dynamics(n_obs=len(design.values), **tests)
