"""Value a change in the estimate's features: in the outcome's units, in percent and in total."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.regions import YEAR
from heatwave_econ.io.parquet import read_table
from heatwave_econ.study.load import Study
from heatwave_econ.study.results.estimate import Coefficients, Values
from heatwave_econ.study.results.sizes import Size

if TYPE_CHECKING:
    from scipy import sparse

_EFFECTS_TRIED = 201  # If regions move in opposite directions, a sum's extreme lies inside.
ENDS = ("", "_low", "_high")
"""A table by region names the columns of an estimate and of its interval with these."""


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
    """Arrays go by `ids`. Levels and people are each id's means over the study.

    A `change` gives each feature one value for all regions, or is a table with a row for each id.
    Changes, levels and amounts are those of one period. An id is a region or, with shorter rows, a
    region in one month or quarter of the year, so that a total is that of a whole year.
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
    def of(cls, study: Study) -> Valuation:
        estimate, roles, time = study.estimate, study.roles, study.estimate.time
        keys = [key for key in time.keys if key != YEAR]
        columns = roles.exposures
        rows = read_table(study.paths["panel"], [*time.keys, *columns, *roles.labels.values()])
        exposures = rows.groupby(keys, sort=False).first()[[*columns]].dropna()
        history, years = study.history.table, np.unique(rows[YEAR])
        means = history[history[YEAR].isin(years)].groupby(keys)[["level", "population"]].mean()
        level, people = means.loc[exposures.index].to_numpy(float).T
        has_total = study.outcome.per_person and np.isfinite(people).all()
        shares = None
        if by := estimate.model.by:
            from heatwave_econ.study.design import PARENT, by_labels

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

    def in_season(self, season: int) -> Valuation:
        """Keep one month or quarter of the year, so that the ids are regions."""
        if self.ids.nlevels == 1:
            return self
        kept = self.ids.get_level_values(1) == season
        return replace(
            self,
            exposures=self.exposures[kept].droplevel(1),
            level=self.level[kept],
            people=None if self.people is None else self.people[kept],
            shares=None if self.shares is None else self.shares[kept].droplevel(1),
        )

    @property
    def ids(self) -> pd.Index:
        return self.exposures.index

    @cached_property
    def weight(self) -> np.ndarray:
        return np.ones(len(self.ids)) if self.people is None else self.people

    @cached_property
    def regions(self) -> pd.Index:
        return self.ids.unique(0)

    @cached_property
    def owners(self) -> np.ndarray:
        """Give the position of each id's region among `regions`."""
        return self.regions.get_indexer(self.ids.get_level_values(0))

    @cached_property
    def season_shares(self) -> sparse.csr_array:
        """Give each season's `[region, id]` weight in its year: by the outcome, if it is logged."""
        from scipy import sparse

        size = self.level if self.is_logged else np.ones(len(self.ids))
        size = np.where(np.bincount(self.owners, size)[self.owners] > 0, size, 1)
        shares = size / np.bincount(self.owners, size)[self.owners]
        return sparse.csr_array((shares, (self.owners, np.arange(len(size)))))

    def over_seasons(self, values: np.ndarray) -> pd.Series:
        """Average the values of each region's ids."""
        return pd.Series(np.bincount(self.owners, values) / np.bincount(self.owners), self.regions)

    def loadings(self, change: Values) -> np.ndarray:
        """Return the `[region, term]` multipliers of the estimate's terms."""
        if isinstance(change, pd.DataFrame) and change.index is not self.ids:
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

    def by_region(self, change: Values, against: Values | None = None) -> pd.DataFrame:
        """Tabulate what `value` gives for each region alone, over all of its seasons.

        The columns are the `amount`, which is for one period and in the outcome's own unit, and
        for a logged outcome the `percent`. Each has `ENDS`, found as in `_sum_of_percents`.
        """
        estimate, shares = self.estimate, self.season_shares
        sides = np.array([0, -1, 1]) * estimate.critical.value
        if not self.is_logged:
            values, errors = estimate.moments(shares @ self._between(change, against))
            return self.with_amounts(values[:, None] + np.outer(errors, sides))
        both = [self.loadings(change), self.loadings({} if against is None else against)]
        ratios = [np.exp(estimate.moments(loadings)[0] / 100)[:, None] for loadings in both]
        own, other = (shares @ (r * x) / (shares @ r) for r, x in zip(ratios, both, strict=True))
        errors = estimate.moments(own - other)[1][:, None]
        steps = (own - other) @ np.nan_to_num(estimate.covariance) / np.where(errors, errors, 1)
        after, before = (
            shares @ (ratio * np.exp(np.outer((x * steps[self.owners]).sum(axis=1), sides) / 100))
            for ratio, x in zip(ratios, both, strict=True)
        )
        return self.with_amounts(100 * (after / before - 1), before)

    def with_amounts(self, changes: np.ndarray, base: np.ndarray | float = 1) -> pd.DataFrame:
        """Lay out `[region, end]` changes as `by_region` does.

        If the outcome is logged, they are in percent of `base` times the region's mean level.
        """
        columns = {"amount": changes}
        if self.is_logged:
            level = self.over_seasons(self.level).to_numpy()[:, None]
            amounts = changes / 100 * base * level
            # A base that moves with the coefficients can turn the order of the ends.
            ends = amounts[:, 0], amounts.min(axis=1), amounts.max(axis=1)
            columns = {"percent": changes, "amount": np.column_stack(ends)}
        names = [name + end for name in columns for end in ENDS]
        return pd.DataFrame(np.hstack([*columns.values()]), self.regions, names)

    def yearly_effects(self, changes: np.ndarray) -> np.ndarray:
        """Turn `[id, year, feature]` changes into `[region, year]` effects, without errors."""
        units = (self.loadings({name: 1}) for name in self.estimate.names)
        slopes = np.column_stack([self.estimate.moments(unit)[0] for unit in units])
        # A feature that never changes adds nothing, although it has no slope.
        effects = np.where(changes == 0, 0, changes * slopes[:, None]).sum(axis=2)
        if not self.is_logged:
            return self.season_shares @ effects
        return 100 * np.log(self.season_shares @ np.exp(effects / 100))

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
