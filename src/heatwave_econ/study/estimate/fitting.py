"""Fit a specification by pyfixest, and keep what any covariance of its coefficients needs."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from heatwave_econ.core.panel import Loss
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.time import Time
from heatwave_econ.stats.effects import (
    FixedEffects,
    Term,
    count_parameters,
    crossed,
    without_singletons,
)
from heatwave_econ.stats.linear import has_vanished
from heatwave_econ.stats.poisson import fit_poisson
from heatwave_econ.stats.variance import clustered_covariance
from heatwave_econ.stats.year_blocks import (
    covariance_by_year,
    effective_degrees_of_freedom,
    joint_p,
)
from heatwave_econ.study.design import absorbing_effects, terms_of
from heatwave_econ.study.estimate.specification import Specification

_FEWEST_YEARS = 3  # Two years' residuals mirror each other, and so tell nothing of the error.
_COLLINEAR = 1e-11  # A column that the others leave this share of adds nothing to them.
_EXPLAINS = 1e-4  # A smaller standardised slope on a collinear column is rounding.
AVAILABLE, ALONE = "Rows available", "Alone in a fixed effect"
_SEPARATED = "no count, and predicted exactly (separated)"

type Named = Sequence[str] | Mapping[str, Sequence[str]]
"""These name coefficients, or sums of them. Under `by`, a feature's name means its mean slope."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Arrays have the rows that were used, net of the effects and times the root of the weights.

    A Poisson regression is its last step of least squares, on 100 times the working response.
    """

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
    response: np.ndarray
    """This is what least squares explained, before the effects and the weights."""
    weight: np.ndarray | None
    """Least squares had these weights."""
    absorbed: list[str]
    """The effects explain these regressors entirely."""
    aliased: frozenset[str] = frozenset()
    """These `columns` stand in for a collinear one too, so their slopes are not their own."""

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
        """Return each row's series, which is its region in one season, and its calendar year."""
        return places_of(self.rows, self.specification.time)

    def estimates(self, names: Named) -> np.ndarray:
        """Return these coefficients, with NaN for any that is not identified."""
        loadings, is_known = self._loadings(names)
        return np.where(is_known, self.coefficients[[*self.columns]].to_numpy() @ loadings, np.nan)

    def influence(self, names: Named) -> np.ndarray:
        """Return `[row, name]`, whose sum times the errors is each coefficient's own error.

        It is zero for a coefficient that is not identified.
        """
        if self.columns.empty:
            return np.zeros((self.n_obs, len(names)))
        return self.columns.to_numpy() @ (self._inverse @ self._loadings(names)[0])

    def covariance(self, names: Named) -> np.ndarray:
        """Return the covariance that allows for any dependence within a year and for persistence.

        Name only the coefficients that are used together, since it is more cautious with more.
        """
        return self._among(
            names if len(self.years) >= _FEWEST_YEARS else dict.fromkeys(names, ()),
            lambda influence: covariance_by_year(influence, self.residual, *self.places),
        )

    @cached_property
    def degrees_of_freedom(self) -> int:
        """Count those of the terms' t distribution, which are fewer if a few years weigh most."""
        return self.degrees_of_freedom_of(self.specification.terms)

    def degrees_of_freedom_of(self, names: Named) -> int:
        if not self.n_obs:
            return 0
        return effective_degrees_of_freedom(self.influence(names), self.residual, self.places[1])

    def clustered(self, names: Named, *by: str | tuple[str, ...]) -> np.ndarray:
        """Return the covariance as fixest clusters it by these columns, with its correction.

        A tuple crosses several columns.
        """
        return self._among(names, lambda influence: self.clustered_from(influence, *by))

    def clustered_from(self, influence: np.ndarray, *by: str | tuple[str, ...]) -> np.ndarray:
        clusters = [self.cluster(way) for way in by]
        parameters = self.columns.shape[1] + count_parameters(self.effects, *clusters)
        return clustered_covariance(influence, self.residual, parameters, *clusters)

    def cluster(self, by: str | tuple[str, ...]) -> np.ndarray:
        return crossed(*(self.rows[name] for name in ([by] if isinstance(by, str) else by)))

    def joint_p(self, names: list[str], flips: int, rng: np.random.Generator) -> float:
        """Test that all of these coefficients that are identified are zero."""
        known = [name for name in names if self._is_identified(name)]
        if not known or len(self.years) < _FEWEST_YEARS:
            return np.nan
        values, influence = self.coefficients[known].to_numpy(), self.influence(known)
        return joint_p(values, influence, self.residual, *self.places, flips, rng)

    def why_unknown(self, name: str) -> str:
        """Say in a sentence why a regressor is not identified."""
        column = self.rows[name].to_numpy(float)
        if not len(column) or not np.ptp(column):
            return f"{name} never varies in the rows used."
        if name in self.aliased:
            return f"{name} cannot be told from a term that is collinear with it."
        if name not in self.absorbed:
            return f"{name} adds nothing to the controls and the terms before it."
        effects = named_effects(self.specification, self.effects)
        return f"{name} varies only as {absorbing_effects(effects, column)} do."

    def _is_identified(self, name: str) -> bool:
        return name in self.columns and name not in self.aliased

    def _among(self, names: Named, of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Find a covariance from the influence of the identified names. The others get NaN."""
        is_known = self._loadings(names)[1]
        covariance = np.full((len(names), len(names)), np.nan)
        if is_known.any():
            covariance[np.ix_(is_known, is_known)] = of(self.influence(names)[:, is_known])
        return covariance

    def _loadings(self, names: Named) -> tuple[np.ndarray, np.ndarray]:
        """Return the `[column, name]` multipliers of the slopes, and which names are identified."""
        sums = names.values() if isinstance(names, Mapping) else [[name] for name in names]
        loadings = np.zeros((self.columns.shape[1], len(names)))
        for loading, parts in zip(loadings.T, sums, strict=True):
            shares = [self._shares(part) for part in parts]
            if all(shares):
                for column, share in chain(*(one.items() for one in shares)):
                    loading[self.columns.columns.get_loc(column)] += share
        return loadings, loadings.any(axis=0)

    def _shares(self, name: str) -> dict[str, float]:
        """A mean slope weights the values by their rows, among those that identify the slope."""
        by = self.specification.by
        if by is None or name not in by.slopes:
            return {name: 1.0} if self._is_identified(name) else {}
        slopes = zip(by.slopes[name], self.rows_by_value, strict=True)
        rows = {column: n_rows for column, n_rows in slopes if self._is_identified(column)}
        return {column: n_rows / sum(rows.values()) for column, n_rows in rows.items()}

    @cached_property
    def rows_by_value(self) -> np.ndarray:
        by = self.specification.by
        assert by is not None
        return np.bincount(self.rows[by.column], minlength=len(by.labels))

    @cached_property
    def _inverse(self) -> np.ndarray:
        columns = self.columns.to_numpy()
        gram = columns.T @ columns
        lengths = np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
        return np.linalg.inv(gram / lengths) / lengths


def places_of(rows: pd.DataFrame, time: Time) -> tuple[np.ndarray, np.ndarray]:
    """Number the series that have one row a year, and return them with each row's year."""
    return crossed(*(rows[key] for key in time.keys if key != YEAR)), rows[YEAR].to_numpy()


def named_effects(specification: Specification, terms: list[Term]) -> dict[str, Term]:
    names = (specification.effect_names.get(e, "*".join(e.by)) for e in specification.effects)
    return dict(zip(names, terms, strict=True))


def fit(specification: Specification) -> Fit:
    """Fit the regression. Rows with a gap, singletons and separated rows are dropped and counted.

    The effects and trends are projected out before pyfixest is called. A regressor that adds
    nothing to the controls and to the terms before it is not identified.
    """
    data, names = specification.data, [*specification.controls, *specification.terms]
    used, attrition, means = _usable_rows(specification)
    rows = data if used.all() else data[used]
    coefficients = pd.Series(np.nan, [*specification.terms, *specification.controls])
    if rows.empty:
        nothing = pd.DataFrame(), np.zeros(0), np.nan, np.zeros(0), None
        return Fit(specification, used, attrition, [], coefficients, *nothing, absorbed=[])

    effects = terms_of(specification.effects, rows)
    response, weight = rows[specification.outcome].to_numpy(float), _weight(specification, rows)
    if means is not None:
        response = 100 * (np.log(means) - _offset(specification, rows) + response / means - 1)
        weight = means if weight is None else weight * means
    raw = rows[[specification.outcome, *names]].to_numpy(float, copy=True)
    raw[:, 0] = response
    sizes = np.einsum("ij,ij->j", raw, raw)
    values = FixedEffects(effects, weight).project(raw, overwrite=True)
    varies = ~has_vanished(np.einsum("ij,ij->j", values, values), sizes)
    outcome, columns = values[:, 0], pd.DataFrame(values[:, 1:], columns=names, copy=False)
    columns, absorbed = columns.loc[:, varies[1:]], list(columns.columns[~varies[1:]])
    residual, aliased = outcome, frozenset[str]()
    if not columns.empty:
        slopes, residual = _least_squares(outcome, columns)
        aliased = _aliased(specification, columns, slopes.index)
        columns = columns[slopes.index]
        coefficients[slopes.index] = slopes
    explained = 1 - residual @ residual / (outcome @ outcome) if varies[0] else np.nan
    found = coefficients, columns, residual, explained, response, weight, absorbed, aliased
    return Fit(specification, used, attrition, effects, *found)


def _aliased(specification: Specification, columns: pd.DataFrame, kept: pd.Index) -> frozenset[str]:
    """Find the weather's slopes that are measured against another reference than their fellows.

    A feature that is dropped as collinear becomes the reference of those that explain it. That is
    harmless only if it is dropped at every lag and for every value of `by`.
    """
    blocks = specification.blocks
    dropped = [
        name
        for of_feature in zip(*blocks, strict=True)
        if kept.isin(of_feature).any()
        for name in of_feature
        if name in columns and name not in kept
    ]
    if not dropped:
        return frozenset()
    gram = columns.T @ columns
    correlations = gram / np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
    shares = np.linalg.solve(correlations.loc[kept, kept], correlations.loc[kept, dropped])
    return frozenset(kept[np.abs(shares).max(axis=1) > _EXPLAINS]).intersection(chain(*blocks))


def _weight(specification: Specification, rows: pd.DataFrame) -> np.ndarray | None:
    return rows[specification.weight].to_numpy(float) if specification.weight else None


def _offset(specification: Specification, rows: pd.DataFrame) -> np.ndarray:
    if specification.population is None:
        return np.zeros(len(rows))
    return np.log(rows[specification.population].to_numpy(float))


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


def _usable_rows(specification: Specification) -> tuple[np.ndarray, list[Loss], np.ndarray | None]:
    """Mark the rows, and count the others. Finding a count's rows also gives their means."""
    data, effects = specification.data, specification.effects
    kept = np.ones(len(data), bool)
    losses = [Loss.of(AVAILABLE, 0, data[REGION])]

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

    def drop_singletons() -> None:
        is_alone = kept.copy()
        is_alone[kept] = ~without_singletons(*(group[kept] for group in groups))
        drop(ALONE, is_alone)

    drop_singletons()
    if not specification.is_poisson or not kept.any():
        return kept, losses, None
    rows, means = data[kept], np.zeros(len(data))
    means[kept] = fit_poisson(
        rows[specification.outcome].to_numpy(float),
        _offset(specification, rows),
        rows[regressors].to_numpy(float),
        terms_of(effects, rows),
        _weight(specification, rows),
    ).means
    drop(_SEPARATED, means == 0)
    drop_singletons()
    return kept, losses, means[kept]
