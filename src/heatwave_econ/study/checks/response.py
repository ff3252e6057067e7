"""Estimate the dose-response curve of a day's temperature, from bins or degree days."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.features import Feature
from heatwave_econ.core.panel import Panel
from heatwave_econ.stats.linear import pseudo_inverse
from heatwave_econ.stats.variance import error_by_year
from heatwave_econ.study.design import Design, build_design
from heatwave_econ.study.regression import t_test
from heatwave_econ.study.results.assessment import BY_REGION, BY_YEAR, Band

MIN_YEARS = 4
BELOW_DEGC, BEYOND_DEGC = 5, 10  # A curve of degree days runs this far past its edges.

Days = dict[float, np.ndarray]
"""This maps a value of the weather to what one such day adds to each feature."""


def response_curves(panel: Panel, level: float) -> dict[str, list[Band]]:
    """Return a curve for each index. One that the data cannot fit is left out."""
    curves = {
        name: _curve(panel, panel.catalogue.members(name), level)
        for name, group in panel.catalogue.groups.items()
        if group.kind in _DAYS
    }
    return {name: curve for name, curve in curves.items() if len(curve) > 1}


def _curve(panel: Panel, features: list[Feature], level: float) -> list[Band]:
    """Estimate the same year's effect, with the model's weights and the verdict's kind of error.

    The index enters in levels, beside each earlier year that the outcome's lags and its
    differencing hold: without those, the slopes would be biased.
    """
    names = [feature.name for feature in features]
    years_back = len(panel.roles.lags) + panel.outcome.transform.is_differenced
    columns = {
        f"{name}, {back} years back" if back else name: values
        for back in range(years_back + 1)
        for name, values in zip(names, panel.level(names, back).T, strict=True)
    }
    others = [name for name in panel.roles.controls if name not in names]
    free = replace(panel, roles=panel.roles.changed(controls=others))
    try:
        design = build_design(free.with_candidates(columns), list(columns))
    except InputError:
        return []
    varies = np.isin(names, design.features)
    regressors, outcome = design.columns(design.features + design.controls), design.values[:, 0]
    n_years, scale = design.clusters[BY_YEAR].max() + 1, np.linalg.norm(regressors, axis=0)
    if not varies.any() or n_years < MIN_YEARS:
        return []
    if np.linalg.matrix_rank(regressors / scale, 1e-8) < len(scale):
        return []
    weights = pseudo_inverse(regressors)
    residual = _as_map(design, outcome - regressors @ (weights @ outcome))

    bands = []
    for x, added in _DAYS[features[0].group.kind](features).items():
        if not added.any():
            bands.append(Band(x=x, effect=0, interval=(0, 0)))
        elif not added[~varies].any():
            influence = added[varies] @ weights[: varies.sum()]
            error = error_by_year(_as_map(design, influence), residual)
            test = t_test(influence @ outcome, error, n_years - 1, level)
            bands.append(Band(x=x, effect=test.coefficient, interval=test.interval))
    return bands


def _as_map(design: Design, values: np.ndarray) -> np.ndarray:
    region, year = design.clusters[BY_REGION], design.clusters[BY_YEAR]
    whole = np.zeros((region.max() + 1, year.max() + 1))
    whole[region, year] = values
    return whole


def _spans(features: list[Feature]) -> np.ndarray:
    return np.array([feature.span for feature in features], float)


def _in_bins(features: list[Feature]) -> Days:
    """A bin stands at its middle, and an open one as if it were as wide as its neighbour."""
    spans = _spans(features)
    edges = np.unique(spans[np.isfinite(spans)])
    widths = np.diff(edges) if len(edges) > 1 else [2.0]
    ends = [edges[0] - widths[0], *edges, edges[-1] + widths[-1]]
    middles = [(low + high) / 2 for low, high in pairwise(ends)]
    return {x: 1.0 * ((spans[:, 0] <= x) & (x < spans[:, 1])) for x in middles}


def _at_steady_temperatures(features: list[Feature]) -> Days:
    low, high = _spans(features).T
    steps = np.arange(np.ceil(low.min()) - BELOW_DEGC, low.max() + BEYOND_DEGC + 0.5)
    return {x: np.clip(x, low, high) - low for x in np.union1d(steps, low)}


_DAYS = {"bins": _in_bins, "degree_days": _at_steady_temperatures}
