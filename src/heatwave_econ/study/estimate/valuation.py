"""Value a change in the estimate's features: in the outcome's units, in percent and in total."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.io.parquet import read_table
from heatwave_econ.study.design import PARENT, by_labels
from heatwave_econ.study.load import Study
from heatwave_econ.study.results.estimate import Coefficients, Values
from heatwave_econ.study.results.sizes import Size

_EFFECTS_TRIED = 201  # If regions move in opposite directions, a sum's extreme lies inside.


class Value(NamedTuple):
    """This is what a change in the weather does to the same period's outcome."""

    effect: Size
    """This is the mean over the regions, in the unit of the estimate."""
    percent: Size | None
    """This is the mean of the regions' changes in percent. Only a logged outcome has it."""
    mean: Size
    """This is the mean change in the outcome's own unit, over people if there is a total."""
    total: Size | None
    """This is the change for all people together. Only an outcome per person has it."""


@dataclass(frozen=True, eq=False)
class Valuation:
    """Arrays go by `ids`. Levels and people are each region's means over the study.

    A `change` gives each feature one value for all regions, or is a table with a row for each id.
    Changes, levels and amounts are those of one period. By season, an id is a region and a month or
    quarter of the year, so that a total is that of a whole year.
    """

    estimate: Coefficients
    exposures: pd.DataFrame
    """This has a row for each region, and a column for each of the estimate's exposures."""
    years: np.ndarray
    level: np.ndarray
    people: np.ndarray | None
    """This is None unless the outcome is per person, and so has a total."""
    is_logged: bool
    """It is true if effects are in percent, as they are for counts too."""
    shares: pd.DataFrame | None = None
    """Under `model.by`, each value has this share of a region's rows."""

    @classmethod
    def of(cls, study: Study, *, by_season: bool = False) -> Valuation:
        estimate, roles, time = study.estimate, study.roles, study.estimate.time
        keys = [key for key in time.keys if key != YEAR] if by_season else [REGION]
        columns = roles.exposures
        rows = read_table(study.paths["panel"], [*time.keys, *columns, *roles.labels.values()])
        exposures = rows.groupby(keys, sort=False).first()[[*columns]].dropna()
        history, years = study.history.table, np.unique(rows[YEAR])
        means = history[history[YEAR].isin(years)].groupby(keys)[["level", "population"]].mean()
        level, people = means.loc[exposures.index].to_numpy(float).T
        has_total = study.outcome.per_person and np.isfinite(people).all()
        shares = None
        if by := estimate.model.by:
            labels = by_labels(by, rows, roles, study.regions if by == PARENT else None)
            shares = pd.crosstab([rows[key] for key in keys], labels, normalize="index")
            shares = shares.loc[exposures.index]
        return cls(
            estimate=estimate,
            exposures=exposures.rename(columns=columns),
            years=years,
            level=level,
            people=people if has_total else None,
            is_logged=study.outcome.transform.is_logged or estimate.model.family == "poisson",
            shares=shares,
        )

    @property
    def ids(self) -> pd.Index:
        return self.exposures.index

    @cached_property
    def weight(self) -> np.ndarray:
        return np.ones(len(self.ids)) if self.people is None else self.people

    def loadings(self, change: Values) -> np.ndarray:
        """Return the `[region, term]` multipliers of the estimate's terms."""
        if isinstance(change, pd.DataFrame):
            change = change.loc[self.ids]
        loadings = self.estimate.loadings(change, self.exposures, self.shares)
        return np.broadcast_to(loadings, (len(self.ids), loadings.shape[1]))

    def value(self, change: Values, against: Values | None = None) -> Value:
        """Value a departure from the usual weather, against the usual or another departure."""
        equal = np.full(len(self.ids), 1 / len(self.ids))
        between = self._between(change, against)
        return Value(
            effect=self.estimate.sizes(equal @ between)[0],
            percent=self._sum_of_percents(between, equal) if self.is_logged else None,
            mean=self.amount(change, self.weight / self.weight.sum(), against),
            total=None if self.people is None else self.amount(change, self.people, against),
        )

    def by_region(self, change: Values) -> pd.DataFrame:
        """Tabulate each region's `effect`, its `low` and `high` ends, and the `amount` that it is.

        The amount is in the outcome's own unit. A logged outcome has its `percent` too.
        """
        sizes = self.estimate.sizes(self.loadings(change))
        rows = [(size.estimate, *size.interval) for size in sizes]
        table = pd.DataFrame(rows, self.ids, ["effect", "low", "high"])
        if not self.is_logged:
            return table.assign(amount=table["effect"])
        share = np.expm1(table["effect"] / 100)
        return table.assign(amount=self.level * share, percent=100 * share)

    def amount(self, change: Values, weights: np.ndarray, against: Values | None = None) -> Size:
        """Add up the regions' changes in the outcome's own unit, each times its weight."""
        if not self.is_logged:
            return self.estimate.sizes(weights @ self._between(change, against))[0]
        weights = weights * self.level / 100
        if against is None:
            return self.percent(change, weights)
        both = np.vstack([self.loadings(change), self.loadings(against)])
        return self._sum_of_percents(both, np.concatenate([weights, -weights]))

    def percent(self, change: Values, weights: np.ndarray) -> Size:
        """Add up the regions' changes in percent of a logged outcome, each times its weight."""
        return self._sum_of_percents(self.loadings(change), weights)

    def _between(self, change: Values, against: Values | None) -> np.ndarray:
        return self.loadings(change) - (0 if against is None else self.loadings(against))

    def _sum_of_percents(self, loadings: np.ndarray, weights: np.ndarray) -> Size:
        """Turn each row's effect into percent, and add those up with their weights.

        The error is the delta method's. The interval is the range of the sum as the coefficients
        move, by their critical value, in the direction that changes it most. So no loss in it
        exceeds 100%, and for one region it is the effect's own interval, in percent.
        """
        loadings, estimate = loadings[weights != 0], self.estimate
        weights = weights[weights != 0]
        effects, _ = estimate.moments(loadings)
        gradient = (weights * np.exp(effects / 100)) @ loadings
        linear = estimate.sizes(gradient)[0]
        value = 100 * weights @ np.expm1(effects / 100)
        size = estimate.critical.size(value, linear.std_error)
        if not np.isfinite(size.interval).all() or not size.std_error:
            return size
        per_error = loadings @ np.nan_to_num(estimate.covariance) @ gradient / size.std_error
        errors = np.linspace(-1, 1, _EFFECTS_TRIED) * estimate.critical.value
        sums = 100 * np.expm1((effects + np.outer(errors, per_error)) / 100) @ weights
        return size.changed(interval=(float(sums.min()), float(sums.max())), p=np.nan)
