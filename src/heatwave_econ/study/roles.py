"""Give a panel the columns that a model names: weights, covariates, controls and exposures."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Loss, Panel, free_name
from heatwave_econ.core.regions import KEYS, REGION, YEAR, Naming

MIN_REGIONS = 10
WEIGHT, COVARIATE, EXPOSURE = "weight", "covariate_", "exposure_"
LACKS_A_COVARIATE = "A covariate or weight missing"


def with_model(panel: Panel, model: Model) -> Panel:
    """Give the panel's rows a model's columns. Rows that lack one are dropped and counted."""
    check_model(panel, model)
    data = panel.data[[*KEYS, panel.roles.outcome, *panel.roles.lags]]

    def add(name: str, values: np.ndarray) -> str:
        column = free_name(name, {*data, *panel.catalogue.by_name})
        data[column] = values
        return column

    weight = add(WEIGHT, _population(panel)) if model.weights == "population" else None
    covariates = {
        add(COVARIATE + name, values): label.replace("_", " ")
        for name, label, values in _forced_covariates(panel, model)
    }
    needed = [*covariates] if weight is None else [weight, *covariates]
    reasons = {LACKS_A_COVARIATE: data[needed].isna().any(axis=1)} if needed else {}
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
    )
    data = pd.concat([data, panel.data.filter(panel.catalogue.names)], axis=1)
    panel = replace(panel, data=data, roles=roles, model=model, attrition=losses)
    return panel if kept.all() else panel.where(kept)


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
    if panel.regions.parents is None and (model.trends == "parent" or model.time_effects != "year"):
        raise Unavailable(
            "model: effects or trends by parent need each region's parent. "
            "Set regions.parent_column or, in Python, give the regions a column `parent`."
        )
    if model.feature and model.feature not in panel.catalogue.by_name:
        close = get_close_matches(model.feature, panel.catalogue.names, 3, 0)
        raise InputError(f"model.feature: {model.feature} is not measured; {some(close)} are.")
    if model.response:
        _check_response(panel.catalogue, model.response, model)
    if model.feature in forced_features(panel.catalogue, model):
        raise Unavailable(f"model.controls: {model.feature} is the feature studied. Drop it there.")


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


def covariate(panel: Panel, name: str, years_back: int = 0) -> np.ndarray:
    """Return a covariate's value for each row, so many years before the row's."""
    values = _series(panel, name)
    keys = panel.data[KEYS].assign(year=panel.year - years_back)
    return values.reindex(keys.set_index(values.index.names).index).to_numpy(float)


def exposure(values: pd.Series, region: pd.Series) -> np.ndarray:
    """Give each row its region's earliest value, which the weather is least likely to have moved.

    `values` is indexed by region, and perhaps by year.
    """
    earliest = values.sort_index(level=YEAR) if YEAR in values.index.names else values
    by_row = region.map(earliest.groupby(level=REGION).first())
    if by_row.nunique() < 2:
        raise InputError(
            f"model.exposures: {values.name} does not differ between the regions studied."
        )
    return by_row.to_numpy(float)


def _population(panel: Panel) -> np.ndarray:
    if not panel.population:
        raise Unavailable(
            "model.weights: the outcome's table has no population. Use one with a column, "
            "or BEA line, of it."
        )
    return panel.data[REGION].map(panel.population).to_numpy(float)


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
            change = values - covariate(panel, name, years_back=1)
            forced.append((f"{_spelling(panel, name)}_change", f"change in {label}", change))
        elif name not in as_given:
            forced.append((_spelling(panel, name), label, values))
    return forced


def _variables(panel: Panel) -> list[str]:
    return [] if panel.covariates is None else [c for c in panel.covariates if c not in KEYS]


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
    """Return a covariate by region, and by year if its table has years."""
    column = _column(panel, name)
    assert panel.covariates is not None
    return panel.covariates.set_index([key for key in KEYS if key in panel.covariates])[column]
