"""Give a panel the columns that a model names: weights, covariates, exposures and labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.lookup import time_of, values_at
from heatwave_econ.core.model import BUILT_IN, Model, Transform
from heatwave_econ.core.outcome import WEIGHT, Outcome
from heatwave_econ.core.panel import Loss, Panel, add_column, free_name
from heatwave_econ.core.regions import REGION, YEAR, Naming
from heatwave_econ.core.time import Time
from heatwave_econ.sources.labels import as_labels

MIN_REGIONS = 10
COVARIATE, EXPOSURE, LABEL, POPULATION = "covariate_", "exposure_", "label_", "population"
_LACKS_A_COVARIATE, _LACKS_A_LABEL = "A covariate or weight missing", "A group's label missing"
_HAS_NO_WEIGHT, _LACKS_PEOPLE = "A weight of zero", "Population missing or zero"
LACKS_A_COLUMN = (_LACKS_A_COVARIATE, _HAS_NO_WEIGHT, _LACKS_A_LABEL, _LACKS_PEOPLE)
"""Another model may regain the rows that were lost at these steps."""


def with_model(panel: Panel, model: Model) -> Panel:
    """Give the panel's rows a model's columns. Rows that lack one are dropped and counted."""
    check_model(panel, model)
    data = panel.data[[*panel.keys, panel.roles.outcome, *panel.roles.lags]]
    add = partial(add_column, data, reserved=panel.catalogue.names)
    weight = population = None
    if model.weight_column:
        weight = add(f"{WEIGHT}_{model.weights.lower()}", _own_weights(panel, model.weights))
    elif model.weights == "population":
        weight = add(WEIGHT, _population_weights(panel))
    if model.family == "poisson" and (people := _population(panel)) is not None:
        population = add(POPULATION, people)
    covariates = {
        add(COVARIATE + name, values): label.replace("_", " ")
        for name, label, values in _forced_covariates(panel, model)
    }
    labels = {name: add(LABEL + name, _labels(panel, name)) for name in model.label_columns}

    reasons = {}
    if needed := ([*covariates] if weight is None else [weight, *covariates]):
        reasons[_LACKS_A_COVARIATE] = data[needed].isna().any(axis=1)
    if model.weight_column:
        reasons[_HAS_NO_WEIGHT] = data[weight] == 0
    if labels:
        reasons[_LACKS_A_LABEL] = data[[*labels.values()]].isna().any(axis=1)
    if population:
        reasons[_LACKS_PEOPLE] = ~(data[population] > 0)
    kept, losses = attrition(data[REGION], reasons, panel.attrition, panel.regions.naming)

    exposures: dict[str, str] = {}
    for name in _columns_named(panel, model.exposures, "exposures"):
        spelling = _spelling(panel, name)
        column = add(EXPOSURE + spelling, exposure(_series(panel, name), data[REGION]))
        exposures[column] = free_name(spelling.replace("_", " "), exposures.values())
    roles = panel.roles.changed(
        covariates=covariates,
        controls=forced_features(panel.catalogue, model),
        exposures=exposures,
        weight=weight,
        weight_name=weight_name(model, panel.outcome),
        population=population,
        labels=labels,
    )
    data = pd.concat([data, panel.data.filter(panel.catalogue.names)], axis=1)
    panel = replace(panel, data=data, roles=roles, model=model, attrition=losses)
    return panel if kept.all() else panel.where(kept)


def weight_name(model: Model, outcome: Outcome) -> str:
    return model.weight_column.replace("_", " ") if model.weight_column else outcome.population_name


def column_named(name: str, columns: Iterable[str]) -> str | None:
    """Find the column of exactly this name, or else the one that differs only in case."""
    alike = [column for column in columns if column.lower() == name.lower()]
    if name in alike:
        return name
    if len(alike) > 1:
        raise InputError(
            f"model: {name} could be any of {some(alike)}. Spell it as the table does."
        )
    return alike[0] if alike else None


def forced_features(catalogue: Catalogue, model: Model) -> list[str]:
    """List the features that `model.controls` names, singly or by their group."""
    return list(dict.fromkeys(chain(*map(catalogue.named, model.controls))))


def check_model(panel: Panel, model: Model) -> None:
    """Refuse a model that the panel's regions or features cannot serve."""
    for label in (Time.QUARTER, Time.MONTH):
        if label in model.labels and label.per_year > panel.time.per_year:
            raise Unavailable(
                f"model: a {panel.time.adjective} study has no {label}. Set `time` to {label}, or "
                "drop it from effects, cluster and by."
            )
    if model.family == "poisson":
        _check_counts(panel)
    if panel.regions.parents is None and model.needs_parents:
        raise Unavailable(
            "model: effects, trends or clusters by parent need each region's parent. "
            "Set regions.parent_column (weather.parent_column without outlines) or, in Python, "
            "give the regions a column `parent`."
        )
    if model.feature and model.feature not in panel.catalogue.by_name:
        close = get_close_matches(model.feature, panel.catalogue.names, 3, 0)
        raise InputError(f"model.feature: {model.feature} is not measured; {some(close)} are.")
    if model.response:
        _check_response(panel.catalogue, model.response, model)
    if model.feature in forced_features(panel.catalogue, model):
        raise Unavailable(f"model.controls: {model.feature} is the feature studied. Drop it there.")


def _check_counts(panel: Panel) -> None:
    if panel.outcome.transform is not Transform.LEVEL:
        raise Unavailable(
            f"model.family: poisson explains a count as it is, not its {panel.outcome.transform}. "
            "Set panel.transform to level."
        )
    _refuse_negative(panel, panel.data[panel.roles.outcome], "model.family: the count")


def _refuse_negative(panel: Panel, values: pd.Series, what: str) -> None:
    if len(rows := np.flatnonzero(values < 0)):
        region, period = panel.data[REGION].iloc[rows[0]], panel.time.label(panel.period[rows[0]])
        raise InputError(
            f"{what} is {values.iloc[rows[0]]:g} for {region} in {period}, but cannot be negative "
            f"({len(rows):,} are). If that marks a gap, list it in the table's `missing`."
        )


def _check_response(catalogue: Catalogue, response: str, model: Model) -> None:
    if model.feature:
        raise Unavailable("model: feature and response both say what is studied. Give only one.")
    if response not in catalogue.groups:
        if response in catalogue.by_name:
            group = catalogue.by_name[response].group.name
            raise InputError(
                f"model.response: {response} is one feature. Name its group, {group}, or give it "
                "as model.feature."
            )
        close = get_close_matches(response, catalogue.groups, 3, 0)
        raise InputError(f"model.response: {response} is not measured; {some(close)} are.")
    if both := [n for n in catalogue.named(response) if n in forced_features(catalogue, model)]:
        raise Unavailable(f"model.controls: {some(both)} is part of the response. Drop it there.")


def attrition(
    region: pd.Series,
    reasons: Mapping[str, np.ndarray | pd.Series],
    so_far: tuple[Loss, ...],
    naming: Naming,
) -> tuple[np.ndarray, tuple[Loss, ...]]:
    """Mark the rows that no reason applies to, and count each other row at its first reason."""
    kept, losses = np.ones(len(region), bool), list(so_far)
    for reason, applies in reasons.items():
        lost = kept & np.asarray(applies)
        kept &= ~lost
        losses.append(Loss.of(reason, int(lost.sum()), region[kept]))
    if losses[-1].counties < MIN_REGIONS:
        worst = max(losses, key=lambda loss: loss.rows_lost)
        cause = f" Most rows ({worst.rows_lost:,}) were lost at: {worst.step}."
        raise InputError(
            f"Only {losses[-1].counties} {naming.units} are left, and the study needs "
            f"{MIN_REGIONS}.{cause if worst.rows_lost else ''} Check that the outcome, outlines "
            "and weather have the same ids and years, and heatwaves.max_missing_days."
        )
    return kept, tuple(losses)


def covariate(panel: Panel, name: str, back: int = 0) -> np.ndarray:
    """Return a covariate's value for each row, so many periods before the row's."""
    return _by_row(panel, _numeric_column(panel, name), back).to_numpy(float)


def numeric_covariates(panel: Panel) -> list[str]:
    """List the columns of the covariates table that hold numbers."""
    return [name for name in _variables(panel) if _is_numeric(panel, name)]


def exposure(values: pd.Series, region: pd.Series) -> np.ndarray:
    """Give each row its region's earliest value, which the weather is least likely to have moved.

    `values` is indexed by region, and perhaps by period.
    """
    earliest = values.sort_index(level=YEAR) if YEAR in values.index.names else values
    by_row = region.map(earliest.groupby(level=REGION).first())
    if by_row.nunique() < 2:
        raise InputError(
            f"model.exposures: {values.name} does not differ between the regions studied."
        )
    return by_row.to_numpy(float)


def mean_population(people: pd.Series, region: pd.Series) -> dict[str, float]:
    """Average each region's population, so that its weight does not respond to the weather."""
    return people.where(people > 0).groupby(region).mean().dropna().to_dict()


def _population_weights(panel: Panel) -> np.ndarray:
    region, means = panel.data[REGION], panel.population
    if not means:
        if (people := _population(panel)) is None:
            raise Unavailable(
                "model.weights: the outcome's table has no population. Use one with a column, "
                "or BEA line, of it."
            )
        means = mean_population(people, region)
    return region.map(means).to_numpy(float)


def _population(panel: Panel) -> pd.Series | None:
    """Return each row's population: that of the outcome's table, or else of the covariates."""
    if panel.population:
        return _beside_outcome(panel, POPULATION, panel.roles.population)
    if (column := column_named(POPULATION, _variables(panel))) is None:
        return None
    people = _by_row(panel, _numeric_column(panel, column))
    _refuse_negative(panel, people, f"covariates: {column}")
    return people


def _own_weights(panel: Panel, name: str) -> pd.Series:
    """Return each row's weight, from whichever of the two tables has this column."""
    found = []
    if column_named(name, _variables(panel)):
        found.append(_by_row(panel, _numeric_column(panel, name)))
    if panel.history and (panel.history.weight_source or "").lower() == name.lower():
        found.append(_beside_outcome(panel, WEIGHT, None))
    elif not found and panel.roles.weight and panel.model.weights == name:
        found.append(panel.data[panel.roles.weight])
    if not found:
        offered = f" The covariates have {some(_variables(panel))}." if _variables(panel) else ""
        raise Unavailable(
            f"model.weights: neither the covariates nor the outcome's table gave a column {name}."
            f"{offered} In Python, name a column of the outcome's table in build_panel."
        )
    weights, *others = found
    if others and not np.allclose(weights, others[0], equal_nan=True):
        raise InputError(
            f"model.weights: the covariates and the outcome's table both have {name}, and differ "
            "in it. Rename one."
        )
    _refuse_negative(panel, weights, f"model.weights: {name}")
    return weights


def _beside_outcome(panel: Panel, column: str, held: str | None) -> pd.Series:
    """Return a column of the outcome's table by row. The panel may have `held` it already."""
    if held:
        return panel.data[held]
    if panel.history is None:
        raise InputError(f"This panel lacks each row's {column}. Build it again with this model.")
    return values_at(panel.history.table[[*panel.keys, column]], panel.data, panel.time)[column]


def _labels(panel: Panel, name: str) -> pd.Series:
    if not column_named(name, _variables(panel)):
        offered = some([*BUILT_IN, *_variables(panel)], 20)
        raise Unavailable(
            f"model: the covariates have no {name}. Effects, clusters and `by` take {offered}."
        )
    return as_labels(_by_row(panel, _column(panel, name)))


def _forced_covariates(panel: Panel, model: Model) -> list[tuple[str, str, np.ndarray]]:
    """List the name, label and values of each covariate in `covariates` or `controls`."""
    as_given = _columns_named(panel, model.covariates, "covariates")
    forced = [(_spelling(panel, n), _spelling(panel, n), covariate(panel, n)) for n in as_given]
    controls = [name for name in model.controls if not panel.catalogue.named(name)]
    if both := [n for n in model.controls if n not in controls and n in _variables(panel)]:
        raise InputError(
            f"model.controls: {some(both)} names both a feature and a covariate. Rename one."
        )
    for label, name in zip(controls, _columns_named(panel, controls, "controls"), strict=True):
        values = covariate(panel, name)
        if panel.outcome.transform.is_differenced:
            change = values - covariate(panel, name, back=1)
            forced.append((f"{_spelling(panel, name)}_change", f"change in {label}", change))
        elif name not in as_given:
            forced.append((_spelling(panel, name), label, values))
    return forced


def _variables(panel: Panel) -> list[str]:
    if panel.covariates is None:
        return []
    keys = time_of(panel.covariates, panel.time).keys
    return [column for column in panel.covariates if column not in keys]


def _is_numeric(panel: Panel, column: str) -> bool:
    assert panel.covariates is not None
    return pd.api.types.is_numeric_dtype(panel.covariates[column])


def _column(panel: Panel, name: str) -> str:
    """Find the column of the covariates table that a setting names."""
    if panel.covariates is None:
        raise Unavailable(f"model: {name} is no feature, and there is no table of covariates.")
    column = column_named(name, _variables(panel))
    if column is None:
        raise Unavailable(
            f"model: the covariates have no {name}; they have {some(_variables(panel))}."
        )
    return column


def _numeric_column(panel: Panel, name: str) -> str:
    if not _is_numeric(panel, column := _column(panel, name)):
        raise InputError(
            f"model: the covariate {column} holds text, so it serves only in effects, cluster and "
            "by. If it should hold numbers, mend it."
        )
    return column


def _columns_named(panel: Panel, names: list[str], setting: str) -> list[str]:
    columns = [_column(panel, name) for name in names]
    if twice := [n for n, c in zip(names, columns, strict=True) if columns.count(c) > 1]:
        raise InputError(f"model.{setting}: {some(twice)} name the same column. List it once.")
    return columns


def _spelling(panel: Panel, column: str) -> str:
    """Write a covariate in lower case, unless only its case tells it from another."""
    alike = [other for other in _variables(panel) if other.lower() == column.lower()]
    return column if len(alike) > 1 else column.lower()


def _series(panel: Panel, name: str) -> pd.Series:
    """Return a covariate by region, and by period if its table has periods."""
    column = _numeric_column(panel, name)
    table = _with_keys(panel, column)
    return table.set_index(list(table.columns[:-1]))[column]


def _by_row(panel: Panel, column: str, back: int = 0) -> pd.Series:
    return values_at(_with_keys(panel, column), panel.data, panel.time, back)[column]


def _with_keys(panel: Panel, column: str) -> pd.DataFrame:
    assert panel.covariates is not None
    return panel.covariates.filter([*time_of(panel.covariates, panel.time).keys, column])
