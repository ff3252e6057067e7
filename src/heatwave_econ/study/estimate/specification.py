"""Lay out the declared regression: its rows, its columns and its fixed effects."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.model import labels_of
from heatwave_econ.core.panel import Panel, add_column
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time
from heatwave_econ.stats.effects import crossed, is_nested
from heatwave_econ.study.design import Effect, by_values, effect_columns, label_rows
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.sizes import Exposure

MIN_YEARS = 4
"""The weather's lags never shorten a study to fewer years than this."""
_LOW_AND_HIGH = (10, 90)
_MOST_VALUES = 200_000_000  # A fit takes about 50 bytes for each value of its regressors.


class By(NamedTuple):
    """The weather has a slope for each of the `labels`, whose positions `column` holds."""

    column: str
    labels: list[str]
    slopes: dict[str, list[str]]
    """Each column of weather enters as these products, one for each label."""


@dataclass(frozen=True, eq=False)
class Specification:
    """This is a regression as fixest would take it. Vary it with `dataclasses.replace`."""

    data: pd.DataFrame
    """It has the keys of `time` and every column that is named below. Any value may be missing."""
    outcome: str
    terms: list[str]
    """These are the regressors of interest."""
    controls: list[str]
    effects: list[Effect]
    """Those with the most groups come first."""
    weight: str | None = None
    exposures: dict[str, Exposure] = field(default_factory=dict)
    weather_lags: int = 0
    time: Time = Time.YEAR
    is_poisson: bool = False
    population: str | None = None
    """A count is in proportion to this."""
    by: By | None = None
    clusters: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each of the user's clusters crosses these columns."""
    lagged: dict[str, list[str]] = field(default_factory=dict)
    """Each feature has these columns, from its own period back."""
    effect_names: dict[Effect, str] = field(default_factory=dict)

    @property
    def stated(self) -> list[str]:
        """List the terms as a result has them: under `by`, the features' mean slopes come first."""
        return [*self.lagged, *self.terms] if self.by else self.terms

    @property
    def blocks(self) -> list[list[str]]:
        """List the features' columns, in the features' order, for each lag and value of `by`."""
        by_lag = [list(block) for block in zip(*self.lagged.values(), strict=True)]
        if (by := self.by) is None:
            return by_lag
        values = range(len(by.labels))
        return [[by.slopes[name][k] for name in block] for block in by_lag for k in values]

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
    """List the features that enter with this one: its whole group, unless it is a spell's."""
    group = panel.feature(feature).group
    if group.choices and not panel.model.response:
        return [feature]
    return panel.catalogue.named(group.name)


def require_room(n_rows: int, n_regressors: int) -> None:
    """Refuse a regression that would take more than about 10 GB, before it is laid out."""
    if n_rows * n_regressors > _MOST_VALUES:
        raise Unavailable(
            f"model: {n_regressors:,} regressors in {n_rows:,} rows are over the limit of "
            f"{_MOST_VALUES:,} values. Give `by` fewer values, or take fewer lags, exposures or "
            "features."
        )


def specify(panel: Panel, features: list[str], weather_lags: int | None = None) -> Specification:
    """Lay out the regression of the outcome on these features, on the rows of `untrimmed(panel)`.

    The weather enters in levels. The outcome's lags and its differencing hold earlier periods'
    effects, so those periods' weather enters too, unless `weather_lags` or the model says how many
    do. Forced features enter likewise. An exposure is interacted with all of that and with the
    periods. Under `by`, each value has its own slope on the features and their lags.
    """
    panel = untrimmed(panel)
    roles, model = panel.roles, panel.model
    if weather_lags is None:
        weather_lags = automatic_lags(panel) if model.weather_lags == "auto" else model.weather_lags
    values, position = by_values(panel) if model.by else ([], np.zeros(len(panel), int))
    n_slopes = max(len(values), 1) + len(roles.exposures)
    require_room(len(panel), (len(features) * n_slopes + len(roles.controls)) * (weather_lags + 1))
    numbers = [name for name in roles.columns if name not in roles.labels.values()]
    columns: dict[str, Any] = {name: panel.data[name].array for name in [*panel.keys, *numbers]}
    add = partial(add_column, columns, reserved=panel.catalogue.names)

    def with_lags(names: list[str]) -> list[str]:
        columns.update(zip(names, panel.level(names).T, strict=True))
        return names + [
            add(f"{name}_lag{back}", values)
            for back in range(1, weather_lags + 1)
            for name, values in zip(names, panel.level(names, back).T, strict=True)
        ]

    weather, n = with_lags(features), len(features)
    forced = with_lags([name for name in roles.controls if name not in features])
    effects, labels = effect_columns(model, panel.time, label_rows(panel))
    named = {name: name if name in panel.keys else add(name, labels[name]) for name in labels}
    # Weather that is given as changes has a level that is known only within a run of periods.
    is_in_runs = not panel.knows_levels
    grouping = named | {REGION: add("run", panel.runs)} if is_in_runs else named
    effect_names = {
        Effect(tuple(grouping[label] for label in by), slope and named[slope]): str(declared)
        for (by, slope), declared in zip(effects, model.fixed_effects(panel.time), strict=True)
    }

    terms: list[str] = []
    earlier: list[str] = []
    exposures = {}
    for column, words in roles.exposures.items():
        by_region = panel.data.groupby(REGION)[column].first().dropna()
        low, high = np.percentile(by_region, _LOW_AND_HIGH)
        exposures[words] = Exposure(column=column, mean=by_region.mean(), low=low, high=high)
        columns[column] = panel.data[column].to_numpy() - by_region.mean()
        products = [add(f"{name}:{column}", columns[name] * columns[column]) for name in weather]
        terms, earlier = terms + products[:n], earlier + products[n:]
        dates = panel.time.columns
        effect_names[Effect(tuple(dates), column)] = f"{words} by {'*'.join(dates)}"

    by = None
    if model.by:
        by = By(add(f"{model.by}_value", position), values, {name: [] for name in weather})
        for k, value in enumerate(values):
            for name in weather:
                product = add(f"{name}:{model.by}={value}", columns[name] * (position == k))
                by.slopes[name].append(product)
                (terms if name in features else earlier).append(product)
    else:
        terms, earlier = weather[:n] + terms, weather[n:] + earlier

    # Without an intercept of its own, a value's or a run's mean would be put down to its weather.
    if own := [*([model.by] if model.by else []), *([REGION] if is_in_runs else [])]:
        needed = Effect(tuple(dict.fromkeys(grouping[label] for label in own)))
        numbered = columns | {named[label]: labels[label] for label in labels}
        groups = (crossed(*map(numbered.get, e.by)) for e in effect_names if not e.slope)
        if not any(is_nested(group, crossed(*map(numbered.get, needed.by))) for group in groups):
            effect_names[needed] = "*".join(dict.fromkeys(own))
    return Specification(
        data=pd.DataFrame(columns, copy=False),
        outcome=roles.outcome,
        terms=terms,
        controls=[*roles.lags, *roles.covariates, *forced, *earlier],
        effects=[*effect_names],
        weight=roles.weight,
        exposures=exposures,
        weather_lags=weather_lags,
        time=panel.time,
        is_poisson=model.family == "poisson",
        population=roles.population,
        by=by,
        clusters={way: tuple(named[label] for label in labels_of(way)) for way in model.cluster},
        lagged={name: weather[k::n] for k, name in enumerate(features)},
        effect_names=effect_names,
    )


def automatic_lags(panel: Panel) -> int:
    """Count the earlier periods of weather that the outcome's lags and its differencing reach."""
    differences = int(panel.outcome.transform.is_differenced)
    first = panel.period.min() - differences if panel.levels is None else panel.levels.periods[0]
    affordable = int(panel.period.max() - first + 1 - MIN_YEARS * panel.time.per_year)
    return max(differences, min(len(panel.roles.lags) + differences, affordable))


def _quoted(name: str) -> str:
    """Put backticks around a name that R would not read. A colon stands for an interaction."""
    return ":".join(
        part if re.fullmatch(r"[A-Za-z][\w.]*", part, re.ASCII) else _in_backticks(part)
        for part in name.split(":", 1)
    )


def _in_backticks(text: str) -> str:
    return "`" + re.sub(r"([`\\])", r"\\\1", text) + "`"
