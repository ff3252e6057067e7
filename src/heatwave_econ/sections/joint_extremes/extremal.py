"""The extremal coefficient θ of two series of maxima is 1 if they move as one, and 2 if apart.

With unit Fréchet margins, P(max(Z₁, Z₂) ≤ z) = exp(-θ/z), so log max(Z₁, Z₂) is log θ plus a
standard Gumbel variable. Each log Z is standard Gumbel too. Hence the log-max projection less the
mean of the two logarithms, which is |log Z₁ - log Z₂| / 2, has the mean log θ.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata


def anomalies(values: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Remove each place's linear trend from `[place, year]`, for unit variance in every year."""
    steps = years - years[0]
    line = np.linalg.qr(np.column_stack([np.ones(len(steps)), steps]))[0]
    # The line passes nearer to the first and last years, which would seem the more dependent.
    left = (values - values @ line @ line.T) / np.sqrt(1 - (line**2).sum(axis=1))
    spread = left.std(axis=1, keepdims=True)
    return np.divide(left, spread, np.zeros_like(left), where=spread > 1e-9 * abs(values).max())


def unit_frechet(
    maxima: np.ndarray, years: np.ndarray, covariates: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """Make `[place, year]` unit Fréchet by ranks, net of trends and a slope on each covariate.

    What shifts the margins would otherwise pass for dependence.
    """
    left = anomalies(maxima, years)
    if len(covariates):
        x = np.column_stack([anomalies(covariate, years).ravel() for covariate in covariates])
        left -= (x @ np.linalg.lstsq(x, left.ravel())[0]).reshape(left.shape)
    return _quantiles(rankdata(left, axis=1), left.shape[1])


def log_max(frechet: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the log-max projection as `[pair, year]`, which has the mean log θ.

    Ranks spread less than the values that they stand for, so it is scaled to be exact for
    independent places, as it is for identical ones.
    """
    n_years, logs = frechet.shape[1], np.log(frechet)
    scores = np.log(_quantiles(np.arange(1, n_years + 1), n_years))
    return abs(logs[first] - logs[second]) * np.log(2) / abs(scores - scores[:, None]).mean()


def through_margins(frechet: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give by `[pair, year]` what a year adds to the others' `log_max` by moving their ranks.

    A variance that leaves this jackknife out is far too small where many places move together.
    """
    whole, n_years = log_max(frechet, first, second), frechet.shape[1]
    added = whole.sum(axis=1, keepdims=True) - whole
    for year in range(n_years):
        ranks = rankdata(np.delete(frechet, year, axis=1), axis=1)
        added[:, year] -= log_max(_quantiles(ranks, n_years - 1), first, second).sum(axis=1)
    return added - added.mean(axis=1, keepdims=True)


def chance_of_both(theta: float, years: float) -> float:
    """Give the chance that a place passes its return level of `years`, if the other does.

    >>> [round(chance_of_both(theta, 10), 3) for theta in (1, 1.5, 2)]
    [1.0, 0.538, 0.1]
    """
    below = 1 - 1 / years
    return (1 - 2 * below + below**theta) * years


def _quantiles(ranks: np.ndarray, n: int) -> np.ndarray:
    return -1 / np.log((ranks - 0.44) / (n + 0.12))  # These are Gringorten's positions.
