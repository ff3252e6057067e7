"""Specify the fixed effects and project them out of a panel, as every estimate needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Panel, Roles, free_name
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.time import Time, quarter_of
from heatwave_econ.stats.effects import FixedEffects, Term, codes, crossed, without_singletons
from heatwave_econ.stats.linear import has_vanished, pseudo_inverse
from heatwave_econ.stats.poisson import fit_poisson
from heatwave_econ.study.results.assessment import BY_PARENT, BY_REGION, BY_YEAR

PARENT = "parent"
_MOST_VALUES = 60


@dataclass(frozen=True, eq=False)
class Design:
    panel: Panel
    kept: np.ndarray
    """This marks the panel's rows that are used: all but singletons and separated rows."""
    effects: FixedEffects
    names: list[str]
    values: np.ndarray
    """The projected `[row, name]` hold the outcome, its lags, other controls, then the features."""
    lags: list[str]
    covariates: list[str]
    """These are the forced covariates and features."""
    constant: list[str]
    """The effects explain these features entirely."""

    @property
    def outcome(self) -> str:
        return self.names[0]

    @property
    def controls(self) -> list[str]:
        return self.lags + self.covariates

    @cached_property
    def features(self) -> list[str]:
        constant = set(self.constant)
        return [name for name in self.names[1 + len(self.controls) :] if name not in constant]

    @property
    def region(self) -> np.ndarray:
        """Return each row's position in the panel's regions."""
        return self.panel.region[self.kept]

    @property
    def year(self) -> np.ndarray:
        return self.panel.year[self.kept]

    @cached_property
    def clusters(self) -> dict[str, np.ndarray]:
        """Number each row's cluster from zero. Parents are clusters only if there are several."""
        parent = codes(parent_codes(self.panel.regions, self.region))
        by_parent = {BY_PARENT: parent} if parent.any() else {}
        return {BY_REGION: codes(self.region), **by_parent, BY_YEAR: codes(self.year)}

    def features_like(self, name: str) -> list[str]:
        """Return the features that take the same measure of a group of the same kind."""
        one, others = self.panel.feature(name), map(self.panel.feature, self.features)
        return [
            f.name for f in others if (f.measure, f.group.kind) == (one.measure, one.group.kind)
        ]

    def positions(self, names: list[str]) -> np.ndarray:
        return self._names.get_indexer(names)

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.names)

    def columns(self, names: list[str]) -> np.ndarray:
        return self.values if names == self.names else self.values.T[self.positions(names)].T


class Effect(NamedTuple):
    """Each combination of the columns `by` has an intercept, or a slope on the column `slope`."""

    by: tuple[str, ...]
    slope: str | None = None


def label_rows(panel: Panel) -> dict[str, np.ndarray]:
    """Return each row's labels: its region, parent, year and season, and the model's covariates."""
    rows = {REGION: panel.region, PARENT: parent_codes(panel.regions, panel.region)}
    rows |= {key: panel.data[key].to_numpy(np.int64) for key in panel.time.columns}
    named = {name: panel.data[panel.roles.labels[name]] for name in panel.model.label_columns}
    return rows | {name: codes(column) for name, column in named.items()}


def by_labels(by: str, rows: pd.DataFrame, roles: Roles, regions: Regions | None) -> pd.Series:
    """Return, as text, the value of `model.by` in each of a panel's rows."""
    if by == PARENT:
        assert regions is not None
        return rows[REGION].map(pd.Series(regions.parents, regions.ids)).astype(str)
    if by == Time.QUARTER and Time.MONTH in rows:
        return quarter_of(rows[Time.MONTH]).astype(str)
    return rows[roles.labels.get(by, by)].astype(str)


def by_values(panel: Panel) -> tuple[list[str], np.ndarray]:
    """List the values of `model.by`, with numbers in their order, and each row's place there."""
    by = panel.model.by
    assert by is not None
    labels = by_labels(by, panel.data, panel.roles, panel.regions)
    position, distinct = pd.factorize(labels, sort=True)
    if len(distinct) < 2:
        raise Unavailable(f"model.by: {by} is {distinct[0]} in every row. Drop the setting.")
    if len(distinct) > _MOST_VALUES:
        raise InputError(
            f"model.by: {by} has {len(distinct):,} values, and at most {_MOST_VALUES} can have "
            "slopes of their own. Group them, or name it in model.exposures."
        )
    order = np.argsort(pd.to_numeric(distinct, errors="coerce").to_numpy(float), kind="stable")
    return distinct[order].tolist(), np.argsort(order)[position]


def effect_columns(
    model: Model, time: Time, rows: Mapping[str, np.ndarray]
) -> tuple[list[Effect], dict[str, np.ndarray]]:
    """Lay out the model's effects and trends for rows with the labels of `label_rows`.

    The columns are those labels, and the powers of time, in years from the middle of the rows.
    """
    columns = dict(rows)
    if time is Time.MONTH:
        columns["quarter"] = quarter_of(rows["month"])
    if absent := [label for label in model.labels if label not in columns]:
        raise Unavailable(
            f"model: the rows are {time.plural}, so nothing can go by {absent[0]}. Drop it, or set "
            f"time: {absent[0]}."
        )
    date = rows[YEAR] + (0 if time is Time.YEAR else (rows[time] - 1) / time.per_year)
    effects = []
    for by, power in model.fixed_effects(time):
        slope = free_name("time" if power == 1 else f"time_{power}", columns) if power else None
        if slope:
            columns[slope] = (date - date.mean()) ** power
        effects.append(Effect(by, slope))
    return effects, columns


def model_terms(model: Model, time: Time, rows: Mapping[str, np.ndarray]) -> list[Term]:
    """Return the model's effects and trends, in the order of `model.fixed_effects`, for rows with
    the labels of `label_rows`."""
    return terms_of(*effect_columns(model, time, rows))


def terms_of(effects: list[Effect], rows: Mapping[str, np.ndarray] | pd.DataFrame) -> list[Term]:
    """Return the effects as `FixedEffects` takes them, for a table that has their columns."""

    @cache  # `FixedEffects` knows a unit's terms by their sharing one array.
    def groups(by: tuple[str, ...]) -> np.ndarray:
        return crossed(*(rows[label] for label in by))

    return [
        Term(groups(by), None if slope is None else np.asarray(rows[slope], float))
        for by, slope in effects
    ]


def absorbing_effects(effects: Mapping[str, Term], column: np.ndarray) -> str:
    """Name, for a message, effects that explain a column entirely and of which none is spare."""
    needed = dict(effects)
    for name in reversed([*effects]):
        if others := [term for other, term in needed.items() if other != name]:
            left = FixedEffects(others).project(column[:, None])
            if has_vanished(np.vdot(left, left), column @ column):
                del needed[name]
    return f"the effects of {' and '.join(needed)}"


def too_few_rows(effects: Mapping[str, Term]) -> Unavailable:
    """Blame the effect with the most groups for leaving nothing to estimate from."""
    name = max(effects, key=lambda name: effects[name].group.max(initial=0))
    group = effects[name].group
    return Unavailable(
        f"The panel has too few rows for its fixed effects: {len(group):,} rows, and "
        f"{len(np.unique(group)):,} effects of {name} alone. Add years or regions, or change "
        "model.effects."
    )


def working_response(
    panel: Panel, features: list[str], rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return an outcome in percent, and weights, whose least squares is the Poisson regression.

    That has these features, the controls and the effects. A row that is separated, or that `rows`
    does not mark, has no weight.
    """
    roles, rows = panel.roles, np.ones(len(panel), bool) if rows is None else rows
    names = [roles.outcome, *roles.lags, *roles.covariates, *roles.controls, *features]
    columns = np.column_stack([panel.column(name)[rows] for name in names])
    _require_finite(names, columns.sum(axis=0))
    people, scale = (
        panel.column(name)[rows] if name else np.ones(len(columns))
        for name in (roles.population, roles.weight)
    )
    labels = {name: label[rows] for name, label in label_rows(panel).items()}
    counts, regressors = columns[:, 0], columns[:, 1:]
    terms = model_terms(panel.model, panel.time, labels)
    means, slopes = fit_poisson(counts, np.log(people), regressors, terms, scale)
    values, weight = np.zeros((2, len(panel)))
    values[rows] = 100 * (regressors @ slopes + counts / np.where(means > 0, means, 1) - 1)
    weight[rows] = means * scale
    return values, weight


def _require_finite(names: list[str], sums: np.ndarray) -> None:
    if not np.isfinite(sums).all():
        gappy = some(np.array(names)[~np.isfinite(sums)])
        raise InputError(f"The panel has missing or infinite values in {gappy}. Drop those rows.")


def build_design(
    panel: Panel, features: list[str] | None = None, rows: np.ndarray | None = None
) -> Design:
    """Project `features`, or all candidates, with the outcome and controls.

    `rows` marks the rows to use, if not all. A count gives way to its `working_response`, which
    has no weather unless `features` lists some.
    """
    roles, model = panel.roles, panel.model
    outcome = panel.column(roles.outcome)
    weight = panel.column(roles.weight) if roles.weight else None
    if model.family == "poisson":
        outcome, weight = working_response(panel, features or [], rows)
        rows = weight > 0
    features = panel.candidates if features is None else features
    forced = [*roles.covariates, *roles.controls]
    names = [roles.outcome, *roles.lags, *forced, *features]

    labels, effect_names = label_rows(panel), [*map(str, model.fixed_effects(panel.time))]
    kept = np.ones(len(panel), bool) if rows is None else rows.copy()
    terms = everywhere = model_terms(model, panel.time, labels)
    kept[kept] = without_singletons(*(term.group[kept] for term in terms if term.slope is None))
    if kept.any() and not kept.all():
        terms = model_terms(model, panel.time, {n: label[kept] for n, label in labels.items()})
    if kept.sum() <= sum(int(t.group.max(initial=0)) + 1 for t in terms) + len(roles.lags) + 1:
        raise too_few_rows(dict(zip(effect_names, everywhere, strict=True)))
    effects = FixedEffects(terms, None if weight is None else weight[kept])

    raw, used = np.empty((len(names), kept.sum())), np.flatnonzero(kept)
    raw[0] = outcome[kept]
    for column, name in zip(raw[1:], names[1:], strict=True):
        panel.column(name).take(used, out=column, mode="clip")  # This mode needs no buffer.
    sizes = np.einsum("ij,ij->i", raw, raw)
    _require_finite(names, sizes)
    values = effects.project(raw.T, overwrite=True)
    vanished = has_vanished(np.einsum("ij,ij->j", values, values), sizes)
    constant = [name for name, is_gone in zip(names, vanished, strict=True) if is_gone]
    # A forced bin that no day falls in, or a repeat of others, has nothing to control for.
    varying = {
        name: values[:, names.index(name)] for name in roles.controls if name not in constant
    }
    if idle := set(roles.controls) - _independent(varying):
        values = _without(values, [name in idle for name in names])
        names, forced, constant = (
            [n for n in c if n not in idle] for c in (names, forced, constant)
        )
    absorbed = [name for name in constant if name not in features]
    if features and set(features) <= set(constant):
        absorbed += [name for name in features if np.ptp(panel.column(name)[kept])]
    if absorbed:
        named = dict(zip(effect_names, terms, strict=True))
        raise Unavailable(
            f"{some(absorbed)} varies only as the fixed effects do: "
            f"{absorbing_effects(named, panel.column(absorbed[0])[kept])} absorb {absorbed[0]}. "
            "Drop it, or change model.effects."
        )
    return Design(panel, kept, effects, names, values, roles.lags, forced, constant)


def partial_out(values: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """Return the residuals of `values` on `controls`, which may have no columns."""
    if not controls.shape[1]:
        return values
    return values - controls @ (pseudo_inverse(controls) @ values)


def _without(values: np.ndarray, is_dropped: list[bool]) -> np.ndarray:
    """Close up the other columns in place, since a copy would double the memory."""
    kept = np.flatnonzero(~np.array(is_dropped))
    for new, old in enumerate(kept):
        values[:, new] = values[:, old]
    return values[:, : len(kept)]


def _independent(columns: dict[str, np.ndarray]) -> set[str]:
    """Name the columns that are no weighted sum of earlier ones."""
    basis: dict[str, np.ndarray] = {}
    for name, column in columns.items():
        left = column / np.linalg.norm(column)
        for other in basis.values():
            left -= (other @ left) * other
        if (size := np.linalg.norm(left)) > 1e-8:
            basis[name] = left / size
    return set(basis)


def parent_codes(regions: Regions, region: np.ndarray) -> np.ndarray:
    """Number each row's parent in the order of the regions. Without parents, all rows share one."""
    if regions.parents is None:
        return np.zeros(len(region), int)
    return pd.factorize(regions.parents, use_na_sentinel=False)[0][region]
