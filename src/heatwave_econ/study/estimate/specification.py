"""Lay out the declared regression: its rows, its columns and its fixed effects."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from heatwave_econ.core.panel import Panel, free_name
from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.study.design import Effect, effect_columns, label_rows
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.estimate import Exposure

MIN_YEARS = 4
"""The weather's lags never shorten a study to fewer years than this."""
_LOW_AND_HIGH = (10, 90)
_NO_DAYS = 1e-3  # Rounding moves a season's number of days by less than this.


@dataclass(frozen=True, eq=False)
class Specification:
    """This is a regression as fixest would take it. Vary it with `dataclasses.replace`."""

    data: pd.DataFrame
    """It has `region`, `year` and every column that is named below. Any value may be missing."""
    outcome: str
    terms: list[str]
    """These are the regressors of interest."""
    controls: list[str]
    effects: list[Effect]
    """Those with the most groups come first."""
    weight: str | None = None
    exposures: dict[str, Exposure] = field(default_factory=dict)
    weather_lags: int = 0

    @property
    def formula(self) -> str:
        regressors = " + ".join(map(_quoted, [*self.terms, *self.controls]))
        effects = " + ".join(
            "^".join(map(_quoted, by)) + (f"[[{_quoted(slope)}]]" if slope else "")
            for by, slope in self.effects
        )
        return f"{_quoted(self.outcome)} ~ {regressors} | {effects}"

    def where(self, is_kept: np.ndarray | pd.Series) -> Self:
        return replace(self, data=self.data[np.asarray(is_kept)])


def response_features(panel: Panel, feature: str) -> list[str]:
    """List the features that enter with this one: its whole group, unless it is a spell's.

    If no day falls in the bin that an index omits, the commonest bin is the reference instead.
    """
    group = panel.feature(feature).group
    if group.choices and not panel.model.response:
        return [feature]
    names = panel.catalogue.named(group.name)
    is_in_levels = panel.levels is not None or not panel.outcome.transform.is_differenced
    if group.kind == "bins" and len(names) > 1 and is_in_levels:
        days = pd.DataFrame(panel.level(names), panel.year, names).dropna()
        totals = days.sum(axis=1).groupby(level=0)
        if (totals.max() - totals.min()).max() < _NO_DAYS < totals.min().min():
            names.remove(days.mean().idxmax())
    return names


def specify(panel: Panel, features: list[str], weather_lags: int | None = None) -> Specification:
    """Lay out the regression of the outcome on these features, on the rows of `untrimmed(panel)`.

    The weather enters in levels. The outcome's lags and its differencing hold earlier years'
    effects, so those years' weather enters too, unless `weather_lags` says how many do. Forced
    features enter likewise. An exposure is interacted with all of that and with the years.
    """
    panel = untrimmed(panel)
    roles = panel.roles
    reach = automatic_lags(panel) if weather_lags is None else weather_lags
    columns = {name: panel.data[name].to_numpy() for name in [*KEYS, *roles.columns]}

    def add(name: str, values: np.ndarray) -> str:
        name = free_name(name, {*columns, *panel.catalogue.by_name})
        columns[name] = values
        return name

    def with_lags(names: list[str]) -> list[str]:
        columns.update(zip(names, panel.level(names).T, strict=True))
        return names + [
            add(f"{name}_lag{back}", values)
            for back in range(1, reach + 1)
            for name, values in zip(names, panel.level(names, back).T, strict=True)
        ]

    weather = with_lags(features)
    forced = with_lags([name for name in roles.controls if name not in features])
    terms, earlier = weather[: len(features)], weather[len(features) :]
    effects, labels = effect_columns(panel.model, panel.time, label_rows(panel))
    named = {n: n if n in KEYS else add(n, values) for n, values in labels.items()}
    effects = [Effect(tuple(named[n] for n in by), slope and named[slope]) for by, slope in effects]
    if panel.levels is None and panel.outcome.transform.is_differenced:
        # Weather that is given as changes has a level that is known only within a run of years.
        run = add("run", panel.runs)
        effects = [Effect((run,), e.slope) if e.by == (REGION,) else e for e in effects]
    exposures = {}
    for column, words in roles.exposures.items():
        by_region = panel.data.groupby(REGION)[column].first().dropna()
        low, high = np.percentile(by_region, _LOW_AND_HIGH)
        exposures[words] = Exposure(column=column, mean=by_region.mean(), low=low, high=high)
        columns[column] = columns[column] - by_region.mean()
        products = [add(f"{name}:{column}", columns[name] * columns[column]) for name in weather]
        terms, earlier = terms + products[: len(features)], earlier + products[len(features) :]
        effects.append(Effect((YEAR,), column))
    return Specification(
        data=pd.DataFrame(columns),
        outcome=roles.outcome,
        terms=terms,
        controls=[*roles.lags, *roles.covariates, *forced, *earlier],
        effects=effects,
        weight=roles.weight,
        exposures=exposures,
        weather_lags=reach,
    )


def automatic_lags(panel: Panel) -> int:
    """Count the earlier years of weather that the outcome's lags and its differencing reach."""
    differences = int(panel.outcome.transform.is_differenced)
    first = panel.year.min() - differences if panel.levels is None else panel.levels.years[0]
    affordable = int(panel.year.max() - first + 1 - MIN_YEARS)
    return max(differences, min(len(panel.roles.lags) + differences, affordable))


def _quoted(name: str) -> str:
    """Put backticks around a name that R would not read. A colon stands for an interaction."""
    parts = name.split(":")
    return ":".join(p if re.fullmatch(r"[A-Za-z][\w.]*", p, re.ASCII) else f"`{p}`" for p in parts)
