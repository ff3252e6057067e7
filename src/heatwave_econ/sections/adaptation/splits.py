"""Fit the declared regression by period or by climate, and test that the effects are equal."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.sections.adaptation.result import Part, Split, years_label
from heatwave_econ.sections.adaptation.settings import Span
from heatwave_econ.stats.effects import codes
from heatwave_econ.stats.year_blocks import covariance_by_year, joint_p
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.restating import restated
from heatwave_econ.study.estimate.specification import specify
from heatwave_econ.study.results.estimate import Critical, MainEstimate, Term
from heatwave_econ.study.roles import MIN_REGIONS

MIN_YEARS = 6
"""With fewer years, flips of their signs cannot reject at 5%."""


def by_period(
    panel: Panel, main: MainEstimate, periods: int | list[Span], inference: Inference
) -> Split:
    """Cut the estimate's years into so many runs of equal length, or into these spans.

    Raise `Unavailable` if any has too few.
    """
    every = np.array(main.years)
    if isinstance(periods, int):
        runs = np.array_split(every, periods)
    else:
        runs = [every[(first <= every) & (every <= last)] for first, last in periods]
    if (fewest := min(map(len, runs))) < MIN_YEARS:
        raise Unavailable(
            f"Each period needs {MIN_YEARS} of the estimate's years, which run from {every[0]} to "
            f"{every[-1]}, and the shortest would have {fewest or 'none'}."
        )
    whole, parts = specify(panel, main.names), []
    for years in runs:
        fitted = fit(whole.where(whole.data[YEAR].isin(years)))
        parts.append((years_label(years[0], years[-1]), (years[0], years[-1]), fitted))
    return _compared(panel, main, parts, inference)


def by_climate(
    panel: Panel,
    main: MainEstimate,
    usual: pd.Series,
    climates: int,
    inference: Inference,
    unit: str = "°C",
) -> Split:
    """Sort the regions into sets of equal size by `usual`, which is indexed by region.

    Regions with the same value stay together. Raise `Unavailable` if years or regions are few.
    """
    whole, units = specify(panel, main.names), panel.regions.naming.units
    usual = usual.reindex(whole.data[REGION].unique()).dropna()
    if len(main.years) < MIN_YEARS:
        raise Unavailable(
            f"The estimate has {len(main.years)} years, and a test between climates needs "
            f"{MIN_YEARS}."
        )
    climate = (usual.rank(method="min") - 1) * climates // max(len(usual), 1)
    if climate.nunique() < climates or climate.value_counts().min() < MIN_REGIONS:
        raise Unavailable(
            f"The {len(usual):,} {units} do not make {climates} climates with {MIN_REGIONS} or "
            "more in each."
        )
    parts = []
    for _, values in usual.groupby(climate):
        fitted = fit(whole.where(whole.data[REGION].isin(values.index)))
        label = f"{values.min():,.1f} to {values.max():,.1f} {unit}".replace("-", "−")
        parts.append((label, (values.min(), values.max()), fitted))
    return _compared(panel, main, parts, inference)


def part_of(
    panel: Panel, main: MainEstimate, label: str, span: tuple[float, float], fitted: Fit
) -> Part:
    found = restated(main, panel, fitted)
    return Part(
        label=label,
        span=span,
        headline=found.headline,
        terms=found.terms,
        n_obs=fitted.n_obs,
        n_regions=fitted.rows[REGION].nunique(),
    )


def _compared(
    panel: Panel,
    main: MainEstimate,
    fitted_parts: list[tuple[str, tuple[float, float], Fit]],
    inference: Inference,
) -> Split:
    """Test across the parts' rows together, since those of one year share their shocks."""
    parts = [part_of(panel, main, *given) for given in fitted_parts]
    if unknown := [part.label for part in parts if np.isnan(part.headline.estimate)]:
        raise Unavailable(f"The weather varies too little in {unknown[0]} to give an effect there.")
    fits = [fitted for *_, fitted in fitted_parts]
    keys = pd.concat([fitted.rows[[REGION, YEAR]] for fitted in fits])
    residual, year = np.concatenate([fitted.residual for fitted in fits]), keys[YEAR].to_numpy()
    rows = residual, codes(keys[REGION].to_numpy()), year

    def p_equal(loadings: np.ndarray) -> float:
        rng = np.random.default_rng(inference.seed)
        return joint_p(*_differences(fits, loadings), *rows, inference.sign_flips, rng)

    headline = main.loadings(main.headline.change)
    gaps, influence = _differences(fits, headline)
    error = np.sqrt(covariance_by_year(influence[:, -1:], *rows)[0, 0])
    # The search was for the common effect, so it does not widen a difference's interval.
    freedom = min(len(fitted.years) for fitted in fits) - 1
    difference = Critical(level=main.level, degrees_of_freedom=freedom).size(gaps[-1], error)
    scores = np.bincount(codes(year), influence[:, -1] * residual)
    by_year = float(np.sqrt(scores @ scores * len(scores) / (len(scores) - 1)))
    is_shared = [all(name in fitted.columns for fitted in fits) for name in main.terms]
    p = p_equal(headline)
    if len(parts) == 2:  # Flips of a short period's years reject a little too often.
        p = max(p, difference.p)
    return Split(
        parts=parts,
        difference=Term(**difference, std_error_by_year=by_year),
        p_equal=p,
        p_equal_terms=p_equal(np.eye(len(is_shared))[is_shared]),
        rows_left_out=main.n_obs - len(residual),
    )


def _differences(fits: list[Fit], loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each later part's values of `loadings[quantity, term]` less the first part's.

    They come with their influence, as `[row, difference]` over the rows of one part after another.
    """
    values, influences = [], []
    for fitted in fits:
        terms = fitted.specification.terms
        values.append(loadings @ fitted.coefficients[terms].fillna(0).to_numpy())
        influences.append(fitted.influence(terms) @ loadings.T)
    contrasts = np.column_stack([-np.ones(len(fits) - 1), np.eye(len(fits) - 1)])
    stacked = [np.kron(signs, part) for signs, part in zip(contrasts.T, influences, strict=True)]
    return (contrasts @ values).ravel(), np.vstack(stacked)
