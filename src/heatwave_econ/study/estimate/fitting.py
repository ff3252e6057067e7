"""Fit a specification by pyfixest, and keep what any covariance of its coefficients needs."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from heatwave_econ.core.panel import Loss
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.stats.effects import FixedEffects, Term, codes
from heatwave_econ.stats.resampling import sums_by
from heatwave_econ.stats.variance import small_sample_factor
from heatwave_econ.stats.year_blocks import (
    covariance_by_year,
    effective_degrees_of_freedom,
    joint_p,
)
from heatwave_econ.study.design import terms_of
from heatwave_econ.study.estimate.specification import Specification

_VANISHED = 1e-20  # Rounding leaves at most this share of a constant's sum of squares.
_FEWEST_YEARS = 3  # Two years' residuals mirror each other, and so tell nothing of the error.
_COLLINEAR = 1e-11  # A column that the others leave this share of adds nothing to them.


@dataclass(frozen=True, eq=False)
class Fit:
    """Arrays have the rows that were used, net of the effects and times the root of the weights."""

    specification: Specification
    used: np.ndarray
    """This marks those rows in `specification.data`."""
    attrition: list[Loss]
    effects: list[Term]
    coefficients: pd.Series
    """These go by name, terms first. One that the data do not identify is NaN."""
    columns: pd.DataFrame
    """These are the regressors that are identified."""
    residual: np.ndarray
    within_r_squared: float

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.specification.data[self.used]

    @property
    def n_obs(self) -> int:
        return len(self.residual)

    @cached_property
    def years(self) -> np.ndarray:
        return np.unique(self.rows[YEAR])

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's region, as a code, and its calendar year."""
        return codes(self.rows[REGION]), self.rows[YEAR].to_numpy()

    def influence(self, names: list[str]) -> np.ndarray:
        """Return `[row, name]`, whose sum times the errors is each coefficient's own error.

        It is zero for a coefficient that is not identified.
        """
        if self.columns.empty:
            return np.zeros((self.n_obs, len(names)))
        chosen = np.equal.outer(self.columns.columns.to_numpy(object), np.array(names, object))
        return self.columns.to_numpy() @ (self._inverse @ chosen)

    def covariance(self, names: list[str]) -> np.ndarray:
        """Return the covariance that allows for any dependence within a year and for persistence.

        Name only the coefficients that are used together, since it is more cautious with more.
        """
        known = self._identified(names) if len(self.years) >= _FEWEST_YEARS else []
        if not known:
            return _among(names, [], np.zeros((0, 0)))
        found = covariance_by_year(self.influence(known), self.residual, *self.places)
        return _among(names, known, found)

    @cached_property
    def degrees_of_freedom(self) -> int:
        """Count those of the terms' t distribution, which are fewer if a few years weigh most."""
        if not self.n_obs:
            return 0
        influence = self.influence(self.specification.terms)
        return effective_degrees_of_freedom(influence, self.residual, self.places[1])

    def clustered(self, names: list[str], by: str) -> np.ndarray:
        """Return the covariance as fixest clusters it by this column, with its correction."""
        if not (known := self._identified(names)):
            return _among(names, [], np.zeros((0, 0)))
        cluster = codes(self.rows[by])
        sums = sums_by(cluster, self.residual, self.influence(known))
        parameters = self.columns.shape[1] + _parameters(self.effects, cluster)
        factor = small_sample_factor(self.n_obs, len(sums), parameters)
        return _among(names, known, factor * sums.T @ sums)

    def joint_p(self, names: list[str], flips: int, rng: np.random.Generator) -> float:
        """Test that all of these coefficients that are identified are zero."""
        known = self._identified(names)
        if not known or len(self.years) < _FEWEST_YEARS:
            return np.nan
        values, influence = self.coefficients[known].to_numpy(), self.influence(known)
        return joint_p(values, influence, self.residual, *self.places, flips, rng)

    def _identified(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self.columns]

    @cached_property
    def _inverse(self) -> np.ndarray:
        columns = self.columns.to_numpy()
        gram = columns.T @ columns
        lengths = np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
        return np.linalg.inv(gram / lengths) / lengths


def _among(names: list[str], known: list[str], covariance: np.ndarray) -> np.ndarray:
    """Spread the covariance of the `known` names over all of them, with NaN for the others."""
    return pd.DataFrame(covariance, known, known).reindex(index=names, columns=names).to_numpy()


def fit(specification: Specification) -> Fit:
    """Fit by least squares. Rows with a missing value, and singletons, are dropped and counted.

    pyfixest has no varying slopes, so the effects and trends are projected out before it is called.
    A regressor that adds nothing to the controls and to the terms before it is not identified.
    """
    data, names = specification.data, [*specification.controls, *specification.terms]
    used, attrition = _usable_rows(specification)
    rows = data if used.all() else data[used]
    coefficients = pd.Series(np.nan, [*specification.terms, *specification.controls])
    if rows.empty:
        nothing = pd.DataFrame(), np.zeros(0), np.nan
        return Fit(specification, used, attrition, [], coefficients, *nothing)

    effects = terms_of(specification.effects, rows)
    weight = rows[specification.weight].to_numpy(float) if specification.weight else None
    raw = rows[[specification.outcome, *names]].to_numpy(float, copy=True)
    sizes = np.einsum("ij,ij->j", raw, raw)
    values = FixedEffects(effects, weight).project(raw, overwrite=True)
    varies = np.einsum("ij,ij->j", values, values) > _VANISHED * sizes
    outcome, columns = values[:, 0], pd.DataFrame(values[:, 1:], columns=names, copy=False)
    columns = columns.loc[:, varies[1:]]
    residual = outcome
    if not columns.empty:
        slopes, residual = _least_squares(outcome, columns)
        coefficients[slopes.index], columns = slopes, columns[slopes.index]
    explained = 1 - residual @ residual / (outcome @ outcome) if varies[0] else np.nan
    return Fit(specification, used, attrition, effects, coefficients, columns, residual, explained)


def _least_squares(outcome: np.ndarray, columns: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """Return the slopes of the columns that are not collinear with earlier ones, and the residual.

    pyfixest gets plain names and columns of length one, since its tolerance is absolute.
    """
    from pyfixest import feols

    lengths = np.linalg.norm(columns, axis=0)
    plain = pd.Index([f"x{k}" for k in range(len(lengths))])
    data = pd.DataFrame(columns.to_numpy() / lengths, columns=plain, copy=False).assign(y=outcome)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The result itself shows which columns were dropped.
        model = feols(f"y ~ 0 + {' + '.join(plain)}", data, collin_tol=_COLLINEAR, copy_data=False)
    kept = plain.get_indexer(model.coef().index)
    return pd.Series(model.coef().to_numpy() / lengths[kept], columns.columns[kept]), model.resid()


def _usable_rows(specification: Specification) -> tuple[np.ndarray, list[Loss]]:
    data, effects = specification.data, specification.effects
    kept = np.ones(len(data), bool)
    losses = [Loss.of("rows available", 0, data[REGION])]

    def drop(reason: str, applies: np.ndarray) -> None:
        if (lost := kept & applies).any():
            kept[lost] = False
            losses.append(Loss.of(reason, lost.sum(), data[REGION][kept]))

    def lacks(names: list[str]) -> np.ndarray:
        return ~np.isfinite(data[names].to_numpy(float)).all(axis=1)

    weight = [specification.weight] if specification.weight else []
    drop("an exposure missing", lacks([e.column for e in specification.exposures.values()]))
    drop("the outcome or a weight missing", lacks([specification.outcome, *weight]))
    regressors = [*specification.terms, *specification.controls]
    drop("earlier weather or another regressor missing", lacks(regressors))

    groups = [term.group for term in terms_of(effects, data) if term.slope is None]
    shared = kept.copy()
    while (alone := shared & np.any([np.bincount(g, shared)[g] < 2 for g in groups], axis=0)).any():
        shared &= ~alone
    drop("alone in a fixed effect", ~shared)
    return kept, losses


def _parameters(effects: list[Term], cluster: np.ndarray) -> int:
    """Count the effects as fixest does: a constant, and those that the clusters do not nest."""
    count = 1
    for group, slope in effects:
        groups = int(group.max()) + 1
        if slope is not None:
            count += groups
        elif len(pd.unique(group.astype(np.int64) * (int(cluster.max()) + 1) + cluster)) > groups:
            count += groups - 1
    return count
