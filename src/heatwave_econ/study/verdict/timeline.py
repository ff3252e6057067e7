"""Lag, centre and detrend `[region, date]` arrays, and gather their periods into whole years."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatwave_econ.core.time import Time
from heatwave_econ.stats.year_blocks import slow_basis
from heatwave_econ.study.changes import elapsed_periods

_ROUNDING = 1e-12  # Single precision leaves this share of a constant's sum of squares.


@dataclass(frozen=True, eq=False)
class Timeline:
    """A *date* is a period that has rows, or another that supplies only lags.

    Dates are consecutive, unless an outcome in levels skips some periods in all regions. It then
    changes from date to date. A *season* is a month or quarter of the year, or else the whole year.
    """

    time: Time
    dates: np.ndarray
    periods: np.ndarray
    """These are the positions, among the dates, of those that have rows."""
    has_date_effects: bool
    """It is true if the model takes out what all regions share at a date."""

    @cached_property
    def elapsed(self) -> np.ndarray:
        """Count the calendar periods that each date's change spans."""
        return elapsed_periods(self.dates)

    @property
    def skips_periods(self) -> bool:
        return bool((self.elapsed > 1).any())

    @cached_property
    def years(self) -> np.ndarray:
        """List the calendar years that have rows. They are the blocks of the test."""
        return np.unique(self.time.year_of(self.dates[self.periods]))

    @cached_property
    def block(self) -> np.ndarray:
        """Return each period's position in `years`."""
        return np.searchsorted(self.years, self.time.year_of(self.dates[self.periods]))

    @cached_property
    def seasons(self) -> list[np.ndarray]:
        """List, for each season that has rows, its positions among the periods."""
        season = self.time.within_year(self.dates[self.periods])
        return [np.flatnonzero(season == one) for one in np.unique(season)]

    @property
    def years_apart(self) -> np.ndarray:
        """Return the `[year, year]` distances, which count only the years that have dates."""
        position = np.searchsorted(np.unique(self.time.year_of(self.dates)), self.years)
        return abs(position - position[:, None])

    @cached_property
    def onto_drifts(self) -> np.ndarray:
        """Return the `[period, period]` projection on changes whose rate drifts slowly.

        Each season drifts by itself, as summers may warm faster than springs.
        """
        years, elapsed = self.years[self.block], self.elapsed[self.periods, None]
        return self._onto([slow_basis(years[own]) * elapsed[own] for own in self.seasons])

    def onto_seasons(self, columns: np.ndarray) -> np.ndarray:
        """Return the projection on `columns[period, k]`, with coefficients for each season."""
        return self._onto([columns[own] for own in self.seasons])

    def by_year(self, values: np.ndarray) -> np.ndarray:
        """Turn `[region, period]` into `[place, year]`, where a place is a region in a season."""
        stacked = np.zeros((len(self.seasons), len(values), len(self.years)))
        for of_season, own in zip(stacked, self.seasons, strict=True):
            of_season[:, self.block[own]] = values[:, own]
        return stacked.reshape(-1, len(self.years))

    def year_totals(self, values: np.ndarray) -> np.ndarray:
        """Replace each of `[region, period]` by the region's total in that year."""
        starts = np.searchsorted(self.block, np.arange(len(self.years)))
        return np.add.reduceat(values, starts, axis=1)[:, self.block]

    def lagged(self, by_date: np.ndarray, lags: range) -> np.ndarray:
        """Return `[region, period, lag]`, with zero, the usual anomaly, before the first date.

        Such a lag does not predict this period's weather, so the first ones need not be dropped.
        """
        return _lagged(by_date, self.periods, lags)

    def lag_polynomial(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the `[period, date]` matrix that adds up current and lagged values with these."""
        lags = self.lagged(np.eye(len(self.dates)), range(len(coefficients)))
        return np.einsum("stl,l->ts", lags, coefficients)

    @property
    def calendar(self) -> np.ndarray:
        """List every period from the first date to the last."""
        return np.arange(self.dates[0], self.dates[-1] + 1)

    def aggregated(self, by_calendar: np.ndarray, lags: range) -> np.ndarray:
        """Sum each calendar lag over the periods that a change spans, as `[region, date, lag]`."""
        lagged = _lagged(by_calendar, np.arange(by_calendar.shape[1]), lags)
        return np.add.reduceat(lagged, np.append(0, self.dates[:-1] - self.dates[0] + 1), axis=1)

    def anomalies(self, values: np.ndarray, dates: np.ndarray) -> np.ndarray:
        """Take each region's mean in each season from `[region, date]`, with zero where missing.

        Each date's mean goes too, unless the model learns from the weather that all regions share.
        """
        left, is_known = less_seasonal_means(values, self._in_season(dates))
        if self.has_date_effects:
            totals = np.ones(len(left), left.dtype) @ left
            if is_known is None:
                left -= totals / len(left)
            else:
                left -= is_known * (totals / is_known.sum(axis=0).clip(1))
        known = values if is_known is None else values[is_known]
        return left if np.vdot(left, left) > _ROUNDING * np.vdot(known, known) else 0 * left

    def change_anomalies(self, changes: np.ndarray) -> np.ndarray:
        """Take anomalies of changes, in which a region's drift grows with the periods elapsed."""
        if self.skips_periods:
            in_season = self._in_season(self.dates)
            spans = np.isfinite(changes) * self.elapsed @ in_season
            drift = np.nan_to_num(changes) @ in_season / spans.clip(1)
            changes = changes - drift @ in_season.T * self.elapsed
        return self.anomalies(changes, self.dates)

    def _in_season(self, dates: np.ndarray) -> np.ndarray:
        season = self.time.within_year(dates)
        return np.equal.outer(season, np.unique(season)).astype(float)

    def _onto(self, bases: list[np.ndarray]) -> np.ndarray:
        projection = np.zeros((len(self.periods), len(self.periods)))
        for own, basis in zip(self.seasons, bases, strict=True):
            projection[np.ix_(own, own)] = basis @ np.linalg.pinv(basis)
        return projection


def less_seasonal_means(
    values: np.ndarray, in_season: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Centre `[region, date]` within each season of `in_season[date, season]`, with zero in gaps.

    The mask of the known values comes second, or None if all are known.
    """
    is_known, in_season = np.isfinite(values), in_season.astype(values.dtype)
    if is_known.all():
        return values - (values @ in_season / in_season.sum(axis=0)) @ in_season.T, None
    values = np.where(is_known, values, 0)
    means = values @ in_season / (is_known @ in_season).clip(1)
    return is_known * (values - means @ in_season.T), is_known


def _lagged(by_date: np.ndarray, positions: np.ndarray, lags: range) -> np.ndarray:
    date = positions[:, None] - np.array(lags)
    return np.where(date >= 0, by_date[:, date.clip(0)], 0).astype(float, copy=False)
