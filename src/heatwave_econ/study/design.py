"""Specify the fixed effects and project them out of a panel, as every estimate needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.stats.effects import FixedEffects, Term, codes, without_singletons
from heatwave_econ.stats.linear import pseudo_inverse
from heatwave_econ.study.results.assessment import BY_PARENT, BY_REGION, BY_YEAR

_VANISHED = 1e-20  # Rounding leaves at most this share of a constant's sum of squares.


@dataclass(frozen=True, eq=False)
class Design:
    panel: Panel
    kept: np.ndarray
    """This marks the panel's rows that are used, which are all but singletons."""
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


def model_effects(model: Model, parent: str = "parent", time: str = "time") -> list[Effect]:
    """Specify the model's fixed effects and trends, given the columns of parents and of time."""
    effects = [Effect((REGION,))]
    if model.trends == "region":
        effects.append(Effect((REGION,), time))
    effects.append(Effect((YEAR,) if model.time_effects == "year" else (YEAR, parent)))
    if model.trends == "parent" and model.time_effects == "year":
        effects.append(Effect((parent,), time))
    return effects


def terms_of(effects: list[Effect], rows: Mapping[str, np.ndarray] | pd.DataFrame) -> list[Term]:
    """Return the effects as `FixedEffects` takes them, for a table that has their columns."""

    @cache  # `FixedEffects` knows a unit's terms by their sharing one array.
    def groups(by: tuple[str, ...]) -> np.ndarray:
        last = codes(rows[by[-1]])
        if len(by) == 1:
            return last
        return codes(groups(by[:-1]).astype(np.int64) * (int(last.max(initial=0)) + 1) + last)

    return [
        Term(groups(by), None if slope is None else np.asarray(rows[slope], float))
        for by, slope in effects
    ]


def effect_terms(
    model: Model,
    regions: Regions,
    region: np.ndarray,
    year: np.ndarray,
    elapsed: np.ndarray | None = None,
) -> list[Term]:
    """Return the model's fixed effects and trends for rows of these regions and calendar years.

    For rows that are changes over `elapsed` years, a region's effect counts once for each of them.
    """
    parent, time = parent_codes(regions, region), year - year.mean()
    rows = {REGION: region, YEAR: year, "parent": parent, "time": time}
    unit, *others = terms_of(model_effects(model), rows)
    return [Term(unit.group, elapsed), *others]


def build_design(
    panel: Panel, features: list[str] | None = None, rows: np.ndarray | None = None
) -> Design:
    """Project `features`, or all candidates, with the outcome and controls.

    `rows` marks the rows to use, if not all.
    """
    roles, model = panel.roles, panel.model
    features = panel.candidates if features is None else features
    forced = [*roles.covariates, *roles.controls]
    names = [roles.outcome, *roles.lags, *forced, *features]

    region, period = panel.region, _periods(model, panel.regions, panel.region, panel.year)
    kept = np.ones(len(panel), bool) if rows is None else rows.copy()
    kept[kept] = without_singletons(region[kept], period[kept])
    per_region = 2 if model.trends == "region" else 1
    n_effects = per_region * len(np.unique(region[kept])) + len(np.unique(period[kept]))
    if kept.sum() <= n_effects + len(roles.lags) + 1:
        raise InputError("The panel has too few rows for its fixed effects. Add years or regions.")
    weight = panel.data[roles.weight].to_numpy(float)[kept] if roles.weight else None
    terms = effect_terms(model, panel.regions, region[kept], panel.year[kept])
    effects = FixedEffects(terms, weight)

    raw = np.empty((len(names), kept.sum()))
    for column, name in zip(raw, names, strict=True):
        np.compress(kept, panel.column(name), out=column)
    sizes = np.einsum("ij,ij->i", raw, raw)
    if not np.isfinite(sizes).all():
        gappy = some(np.array(names)[~np.isfinite(sizes)])
        raise InputError(f"The panel has missing or infinite values in {gappy}. Drop those rows.")
    values = effects.project(raw.T, overwrite=True)
    vanished = np.einsum("ij,ij->j", values, values) <= _VANISHED * sizes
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
    if essential := [name for name in constant if name not in features]:
        raise InputError(
            f"{some(essential)} varies only as the fixed effects do (by {panel.regions.naming.unit}"
            ", by year or along a trend), so cannot be used."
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


def _periods(model: Model, regions: Regions, region: np.ndarray, year: np.ndarray) -> np.ndarray:
    """Label each row's time effect, which is its year or its parent's year."""
    if model.time_effects == "year":
        return year
    parent = parent_codes(regions, region)
    return year * (parent.max(initial=0) + 1) + parent


def parent_codes(regions: Regions, region: np.ndarray) -> np.ndarray:
    """Number each row's parent in the order of the regions. Without parents, all rows share one."""
    if regions.parents is None:
        return np.zeros(len(region), int)
    return pd.factorize(regions.parents, use_na_sentinel=False)[0][region]
