"""Cluster regions by their monthly normals, and estimate the effect in each climate."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import fdtrc

from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION
from heatwave_econ.sections.methods.result import Climates
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.stats.resampling import sums_by
from heatwave_econ.study.design import Design, build_design, partial_out
from heatwave_econ.study.regression import least_squares
from heatwave_econ.study.results.assessment import BY_YEAR

_STARTS = 20


def k_medians(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Keep the best labels of several starts by L1 distance, numbered from the lowest median."""
    distinct, fits = np.unique(points, axis=0), []
    for _ in range(_STARTS):
        medians = rng.choice(distinct, min(k, len(distinct)), replace=False)
        for _ in range(100):
            distances = cdist(points, medians, "cityblock")
            labels, before = distances.argmin(axis=1), medians
            medians = np.array([np.median(points[labels == j], axis=0) for j in np.unique(labels)])
            if np.array_equal(medians, before):
                break
        fits.append((distances.min(axis=1).sum(), medians))
    medians = min(fits, key=lambda fit: fit[0])[1]
    return cdist(points, medians[medians.mean(axis=1).argsort()], "cityblock").argmin(axis=1)


def usual_temperature(normals: pd.DataFrame) -> pd.Series:
    """Average each region's normals of temperature, leaving out those of rain and the dew point."""
    return normals.filter(regex="^t(max|min|mean)_").mean(axis=1)


def effects_by_climate(
    panel: Panel, feature: str, normals: pd.DataFrame, settings: Methods, level: float
) -> Climates:
    """Fit a slope for each climate, clustered by year, and test that all are equal."""
    rng = np.random.default_rng(settings.seed)
    labels = k_medians(normals.to_numpy(), settings.climate_regions, rng)
    climate = pd.Series(labels + 1, normals.index)
    of_row = panel.data[REGION].map(climate)
    slopes = {str(n): panel.column(feature) * (of_row == n).to_numpy() for n in np.unique(climate)}
    design = build_design(panel.with_candidates(slopes))
    fit, k = least_squares(design, design.features), len(design.features)
    tests = [fit.test(BY_YEAR, contrast=contrast, level=level) for contrast in np.eye(k)]
    return Climates(
        effects=dict(zip(design.features, tests, strict=True)),
        p_equal=_p_equal(design),
        usual_degc=usual_temperature(normals).groupby(climate.astype(str)).mean().to_dict(),
        of_county=climate.to_dict(),
    )


def _p_equal(design: Design) -> float | None:
    """Apply Hotelling's test to each year's scores under one common slope.

    With so few years, a Wald test from the fit with separate slopes rejects too often.
    """
    slopes = design.columns(design.features)
    common = np.column_stack([slopes.sum(axis=1), design.columns(design.controls)])
    residual, gaps = partial_out(design.values[:, 0], common), partial_out(slopes[:, 1:], common)
    scores = sums_by(design.clusters[BY_YEAR], residual, gaps)
    years, k = scores.shape
    if not 0 < k < years - 1:
        return None
    mean = scores.mean(axis=0)
    t_squared = years * mean @ np.linalg.pinv(np.atleast_2d(np.cov(scores.T))) @ mean
    return fdtrc(k, years - k, t_squared * (years - k) / (k * (years - 1)))
