"""Fit the declared regression by period or by climate, and test that the effects are equal."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.sections.adaptation.result import Part, Split, years_label
from heatwave_econ.sections.adaptation.settings import Span
from heatwave_econ.study.estimate.equality import Slopes, equality
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.restating import restated
from heatwave_econ.study.estimate.specification import specify
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.sizes import Size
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
        label = f"{values.min():,.1f} to {values.max():,.1f} {unit}".replace("-", "−").strip()
        parts.append((label, (values.min(), values.max()), fitted))
    return _compared(panel, main, parts, inference)


def part_of(
    panel: Panel,
    main: MainEstimate,
    label: str,
    span: tuple[float, float],
    fitted: Fit,
    shares: dict[str, float] | None = None,
) -> Part:
    """`shares` weight the slopes of the values of `model.by`, in place of the part's own rows."""
    found = restated(main, panel, fitted)
    headline: Size = found.headline
    if shares and np.isfinite(headline.estimate):
        (headline,) = found.sizes(found.loadings(main.headline.change, shares=shares))
    return Part(
        label=label,
        span=span,
        headline=headline,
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
    """Under `model.by`, every part takes the whole panel's mix of values, and not its own."""
    shares = {value: at.share for value, at in main.by.parts.items()} if main.by else None
    parts = [part_of(panel, main, *given, shares) for given in fitted_parts]
    if unknown := [part.label for part in parts if np.isnan(part.headline.estimate)]:
        each = f" for each value of {main.by.name}" if main.by else ""
        raise Unavailable(
            f"The weather varies too little in {unknown[0]} to give an effect there{each}."
        )
    own = slice(len(main.names) if main.by else 0, None)  # A mean slope follows from the others.
    compared = [
        Slopes(fitted, [*main.terms][own], len(fitted.years)) for *_, fitted in fitted_parts
    ]
    headline = main.loadings(main.headline.change, shares=shares)[0, own]
    tested = equality(compared, headline, main.level, inference)
    return Split(**tested, parts=parts, rows_left_out=main.n_obs - sum(p.n_obs for p in parts))
