"""Climate regions from monthly normals, and the effect of heat in each."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import fdtrc

from heatwave_econ.config.schema import Model
from heatwave_econ.definitions import is_feature
from heatwave_econ.study.design import build_design
from heatwave_econ.study.regression import least_squares
from heatwave_econ.tables import Notes

_STARTS = 20


def k_medians(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """The best labels of several starts by L1 distance, numbered from the lowest median up."""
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


def effects_by_region(
    panel: pd.DataFrame, feature: str, region: pd.Series, model: Model, level: float
) -> Notes:
    """One regression with a slope a region, clustered by year, and a test that all are equal."""
    slopes = {
        str(label): panel[feature] * (panel["fips"].map(region) == label)
        for label in np.unique(region)
    }
    rows = panel[[name for name in panel if not is_feature(name)]].assign(**slopes)
    design = build_design(rows, model, list(slopes))
    fit, k = least_squares(design, design.features), len(design.features)
    tests = [fit.test("year", contrast=contrast, level=level) for contrast in np.eye(k)]

    # Hotelling's test: with so few years, the usual chi-squared would reject too often.
    year = design.clusters["year"]
    gaps: np.ndarray = np.diff(fit.coefficients[:k])
    scores: np.ndarray = np.diff([np.bincount(year, fit.influence[:, j]) for j in range(k)], axis=0)
    spare = year.max() + 1 - len(gaps)
    p = None
    if len(gaps) and spare > 1:
        wald = gaps @ np.linalg.pinv(scores @ scores.T) @ gaps
        p = fdtrc(len(gaps), spare, wald * spare / (year.max() + 1) / len(gaps))
    return {"effects": dict(zip(design.features, tests, strict=True)), "p_equal": p}
