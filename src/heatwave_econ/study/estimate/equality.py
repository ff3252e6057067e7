"""Test that parts of a panel have the same effect, whether one regression or several gave them."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from heatwave_econ.config.analysis import Inference
from heatwave_econ.stats.effects import codes
from heatwave_econ.stats.linear import whitening
from heatwave_econ.stats.variance import root_of
from heatwave_econ.stats.year_blocks import covariance_by_year, joint_p
from heatwave_econ.study.estimate.fitting import Fit, places_of
from heatwave_econ.study.results.estimate import Equality
from heatwave_econ.study.results.sizes import Critical, Term


class Slopes(NamedTuple):
    """One part has these coefficients of a fit, which rest on so many years."""

    fitted: Fit
    names: list[str]
    n_years: int


def equality(
    parts: list[Slopes], headline: np.ndarray, level: float, settings: Inference
) -> Equality:
    """Compare the parts' `headline[term]` loadings, and their terms, where they are identified.

    The test takes all of the fits' rows together, since those of one year share their shocks.
    """
    fits = list(dict.fromkeys(part.fitted for part in parts))
    time = fits[0].specification.time
    residual = np.concatenate([fitted.residual for fitted in fits])
    place, year = places_of(pd.concat([fitted.rows[time.keys] for fitted in fits]), time)

    def p_equal(compared: list[Slopes], loadings: np.ndarray) -> float:
        if not len(loadings):
            return np.nan
        rng, rows = np.random.default_rng(settings.seed), (residual, place, year)
        gaps, influence = _differences(compared, fits, loadings)
        p = joint_p(gaps, influence, *rows, settings.sign_flips, rng)
        if len(fits) > 1:
            return p
        # Values of `by` may share weather that persists, and flips alone then reject too often.
        return max(p, _wald_p(gaps, covariance_by_year(influence, *rows), compared))

    is_known = np.isfinite([part.fitted.estimates(part.names) for part in parts])
    compared = list(compress(parts, is_known[:, headline != 0].all(axis=1)))
    # The search was for the common effect, so it does not widen a difference's interval.
    freedom = min((part.n_years for part in compared), default=1) - 1
    critical = Critical(level=level, degrees_of_freedom=freedom)
    if len(compared) < 2 or freedom < 2:
        unknown = Term(**critical.size(np.nan, np.nan), std_error_by_year=np.nan)
        return Equality(difference=unknown, p_equal=np.nan, p_equal_terms=np.nan)

    (gap,), influence = _differences([compared[0], compared[-1]], fits, headline[None])
    size = critical.size(gap, np.sqrt(covariance_by_year(influence, residual, place, year).item()))
    scores = np.bincount(codes(year), influence[:, 0] * residual)
    by_year = float(np.sqrt(scores @ scores * len(scores) / (len(scores) - 1)))
    clustered = np.nan
    if len(fits) == 1 and (ways := fits[0].specification.clusters.values()):
        clustered = root_of(fits[0].clustered_from(influence, *ways).item())
    p = p_equal(compared, headline[None])
    if len(compared) == 2:  # Flips of a short period's years reject a little too often.
        p = max(p, size.p)
    has_terms = is_known.any(axis=1)
    shared = np.eye(len(headline))[is_known[has_terms].all(axis=0)]
    return Equality(
        difference=Term(**size, std_error_by_year=by_year, std_error_clustered=clustered),
        p_equal=p,
        p_equal_terms=p_equal(list(compress(parts, has_terms)), shared),
    )


def _wald_p(gaps: np.ndarray, covariance: np.ndarray, parts: list[Slopes]) -> float:
    standard = gaps @ whitening(covariance)
    freedom = min(part.n_years for part in parts) - 1
    return float(fdtrc(len(standard), freedom, np.mean(standard**2))) if len(standard) else np.nan


def _differences(
    parts: list[Slopes], fits: list[Fit], loadings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each later part's values of `loadings[quantity, term]` less the first part's.

    They come with their influence, as `[row, difference]` over the rows of one fit after another.
    """
    values, starts = [], np.cumsum([0, *(fitted.n_obs for fitted in fits)])
    influence = np.zeros((starts[-1], len(parts), len(loadings)))
    for k, (fitted, names, _) in enumerate(parts):
        values.append(loadings @ np.nan_to_num(fitted.estimates(names)))
        start = starts[fits.index(fitted)]
        influence[start : start + fitted.n_obs, k] = fitted.influence(names) @ loadings.T
    gaps = np.array(values[1:]) - values[0]
    return gaps.ravel(), (influence[:, 1:] - influence[:, :1]).reshape(starts[-1], -1)
