"""Draw random pairs of regions without listing all, and bin their dependence by distance."""

import numpy as np
import pandas as pd

from heatwave_econ.core.regions import Regions
from heatwave_econ.core.sphere import paired_distances_km, unit_vectors
from heatwave_econ.sections.joint_extremes.extremal import (
    chance_of_both,
    log_max,
    through_margins,
    unit_frechet,
)
from heatwave_econ.sections.joint_extremes.result import RETURN_YEARS, DistanceBin

_EDGES_KM = np.array([0, *25 * 2 ** np.arange(11)])
_DRAWS, _MOST_IN_BAND, _FEWEST_IN_BAND = 300_000, 3000, 10
_RESAMPLES = 999


def draw_pairs(
    group: np.ndarray, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw distinct pairs of positions within a group, in random order. Any region is as likely."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    first = rng.integers(len(group), size=draws)
    second = order[(sizes.cumsum() - sizes)[group[first]] + rng.integers(sizes[group[first]])]
    codes = np.minimum(first, second) * len(group) + np.maximum(first, second)
    return np.divmod(rng.permutation(np.unique(codes[first != second])), len(group))


def km_apart(regions: Regions, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    assert regions.latitude is not None
    assert regions.longitude is not None
    points = unit_vectors(regions.latitude, regions.longitude)
    return paired_distances_km(points[first], points[second])


def by_distance(
    regions: Regions, maxima: np.ndarray, years: np.ndarray, level: float, rng: np.random.Generator
) -> list[DistanceBin]:
    """Estimate θ in bins of distance. The regions are fixed, so only the years are a sample."""
    draws = min(_DRAWS, 5 * len(regions) ** 2)
    first, second = draw_pairs(np.zeros(len(regions), int), draws, rng)
    km, frechet = km_apart(regions, first, second), unit_frechet(maxima, years)
    band, bands = np.searchsorted(_EDGES_KM, km, side="right") - 1, []
    numbers = np.flatnonzero(np.bincount(band) >= _FEWEST_IN_BAND)
    kept = (
        np.isin(band, numbers)
        & (pd.Series(band).groupby(band).cumcount() < _MOST_IN_BAND).to_numpy()
    )
    first, second, km, band = first[kept], second[kept], km[kept], band[kept]
    values = log_max(frechet, first, second) + through_margins(frechet, first, second)
    for number in numbers:
        used = np.flatnonzero(band == number)
        low, theta, high = _with_interval(values[used].mean(axis=0), level, rng)
        bands.append(
            DistanceBin(
                from_km=_EDGES_KM[number],
                to_km=_EDGES_KM[number + 1],
                mean_km=km[used].mean(),
                pairs=len(used),
                theta=theta,
                interval=(low, high),
                chance=chance_of_both(theta, RETURN_YEARS),
            )
        )
    return bands


def _with_interval(yearly: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    """Give θ between its bootstrap-t ends, since a few years can hold a weak dependence."""
    draws = rng.choice(yearly, (_RESAMPLES, len(yearly)))
    t = (draws.mean(axis=1) - yearly.mean()) / draws.std(axis=1).clip(1e-12)
    below, above = np.quantile(t, [1 - level / 2, level / 2]) * yearly.std()
    return np.exp(min(yearly.mean(), np.log(2)) - np.array([below, 0, above])).clip(1, 2)
