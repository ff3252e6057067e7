"""Read a DataFrame that a user has laid out as a panel.

Keywords say what each column is. Without them the columns are found as panel.parquet names them,
and where that is ambiguous the message names the keyword. No name says how a column was
transformed.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from heatwave_econ.api import frames
from heatwave_econ.api.frame_keys import WHAT, keyed_for_model, with_keys_named
from heatwave_econ.api.keywords import FrameLayout
from heatwave_econ.config.catalogue import grouped
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.levels import Levels, TableNotes, as_maps
from heatwave_econ.core.model import Model, Transform
from heatwave_econ.core.outcome import WEIGHT, Outcome
from heatwave_econ.core.panel import Loss, Panel, Roles, add_column
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.spell_definitions import feature_named
from heatwave_econ.core.time import Time
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.study.estimate.fitting import AVAILABLE
from heatwave_econ.study.roles import (
    COVARIATE,
    EXPOSURE,
    LABEL,
    POPULATION,
    check_model,
    column_named,
    exposure,
    forced_features,
    weight_name,
)

_OUTCOMES = [Transform.GROWTH.column, Transform.LEVEL.column]
_CENTRE = ["latitude", "longitude"]


def as_panel(
    frame: pd.DataFrame,
    features: list[str] | None,
    model: Model,
    layout: FrameLayout | None = None,
    indices: Sequence[Feature] = (),
) -> Panel:
    """Take the outcome and the features as they are given, with no transform.

    `indices` describes the columns that are known to be an index's.
    """
    table, id_column = frames.flat(frame, WHAT)
    layout, notes = layout or {}, TableNotes.read(frame)
    time, frame = frames.as_time(layout.get("time"), frame), table.rename(columns=str)
    model, labels_given = with_keys_named(model, frame, id_column, time), model.labels
    groups = _groups(frame, layout, notes)
    for group in {feature.group.name for feature in indices}:
        groups[group] = [feature.name for feature in indices if feature.group.name == group]

    def columns_of(names: list[str]) -> list[str]:
        if both := [n for n in names if n in frame and n not in groups.get(n, [n])]:
            raise InputError(f"{some(both)} names both a column and a group. Rename the column.")
        return [*dict.fromkeys(column for name in names for column in groups.get(name, [name]))]

    controls = columns_of(model.controls)
    candidates = columns_of(features or _named(model, groups))
    roles = _roles(frame, model, layout, {*candidates, *controls, *chain(*notes.groups.values())})
    # One column may be the weight, a count's population and a covariate.
    sizes = filter(None, [roles.weight, roles.population])
    others = [roles.outcome, *roles.lags, *dict.fromkeys([*sizes, *roles.covariates])]
    variables = [*others, *candidates, *controls]
    regions = _regions(frame, id_column, variables, roles.exposures)
    if "parent" in frame and "parent" in model.labels:
        _require_labels(frames.labels(frame, "parent", WHAT), "parent", frame[id_column])
    frame = keyed_for_model(frame, id_column, regions, time, labels_given, model.by)
    if not candidates:
        known = [*chain(*groups.values())]
        taken = [*others, *roles.exposures, *roles.labels.values(), *controls]
        candidates = _every_feature(frame, known, time, taken)
    names = list(dict.fromkeys([*candidates, *controls]))
    used = pd.Index([*time.keys, *others, *names])
    if len(twice := used[used.duplicated()]):
        raise InputError(
            f"{WHAT}: {some(twice.unique())} cannot play two parts, such as the outcome and a "
            "candidate. Check outcome=, features= and the model's keywords."
        )
    frames.require(frame, [*others, *names], WHAT)
    catalogue = _catalogue(names, groups, indices, time)

    data = pd.concat(
        [frame[time.keys], frames.numbers(frame, [*others, *catalogue.names], WHAT)], axis=1
    )
    for role in ("weight", "population"):
        if roles[role] and roles.columns.count(roles[role]) > 1:
            roles = roles.changed(**{role: add_column(data, role, data[roles[role]])})
    labels: dict[str, str] = {}
    for name, source in roles.labels.items():
        labels[name] = add_column(data, LABEL + name, frames.labels(frame, source, WHAT))
    keys = pd.MultiIndex.from_frame(data[time.keys]) if roles.exposures else None
    exposures: dict[str, str] = {}
    for source, label in roles.exposures.items():
        values = frames.numbers(frame, [source], WHAT)[source].set_axis(keys)
        exposures[add_column(data, source, exposure(values, data[REGION]))] = label
    controls = forced_features(catalogue, model)
    roles = roles.changed(controls=controls, exposures=exposures, labels=labels)
    _check_values(data, roles, catalogue)
    outcome = Outcome(transform=Transform.LEVEL)
    panel = Panel(data, roles, model, catalogue, regions, outcome, time=time)
    check_model(panel, model)
    return panel


def with_differencing(panel: Panel, frame: pd.DataFrame, differenced: bool | None) -> Panel:
    """Record that the frame holds first differences, if the keyword or its notes say so."""
    if not isinstance(differenced, bool | None):
        raise InputError(f"differenced: give True or False, not {differenced!r}.")
    if differenced is None:
        notes = TableNotes.read(frame)
        differenced = notes.differenced
        added = set(panel.catalogue.names) - set(chain(*notes.groups.values()))
        if differenced and added:
            raise InputError(
                f"{WHAT} is in first differences, and {some(sorted(added))} was added later. "
                "Give differenced=True if that is a first difference too, or else False."
            )
    if not differenced:
        return panel
    panel = replace(panel, outcome=panel.outcome.changed(transform=Transform.CHANGE))
    check_model(panel, panel.model)
    return panel


def without_idle_rows(panel: Panel) -> Panel:
    """Drop and count the rows with no outcome, as `build_panel` does. Their weather serves as lags.

    Weather that is given as changes needs those rows, so only whole regions are dropped from it.
    """
    region, is_kept = panel.data[REGION], panel.has_outcome
    if is_kept.all() or not is_kept.any():
        return panel
    if panel.knows_levels:
        years = np.arange(panel.year.min(), panel.year.max() + 1)
        ids, maps = as_maps(panel.data, panel.data[panel.catalogue.names], years, panel.time)
        panel = replace(panel, levels=Levels(panel.catalogue, ids, years, maps, time=panel.time))
    else:
        is_kept = region.isin(region[is_kept]).to_numpy()
    start = Loss.of(AVAILABLE, 0, region)
    loss = Loss.of("the outcome missing", int((~is_kept).sum()), region[is_kept])
    return panel if is_kept.all() else replace(panel.where(is_kept), attrition=(start, loss))


def _named(model: Model, groups: dict[str, list[str]]) -> list[str]:
    """List the response, or the named feature with the rest of its group unless it is a spell's."""
    if not model.feature:
        return [model.response] if model.response else []
    fellows = [columns for columns in groups.values() if model.feature in columns]
    return [model.feature] if not fellows or feature_named(model.feature) else fellows[0]


def _groups(frame: pd.DataFrame, layout: FrameLayout, notes: TableNotes) -> dict[str, list[str]]:
    """List the columns in `groups`, or else those of the notes and the heatwave features."""
    groups: dict[str, list[str]] = {}
    if "groups" not in layout:
        noted = {column: group for group, columns in notes.groups.items() for column in columns}
        for name in frame:
            spell = feature_named(name)
            if group := noted.get(name, spell.group.name if spell else None):
                groups.setdefault(group, []).append(name)
        return groups
    if not isinstance(layout["groups"], Mapping):
        raise InputError('groups: give a mapping, such as {"temperature": ["temp", "temp_sq"]}.')
    groups = {str(group): frames.names(columns) for group, columns in layout["groups"].items()}
    columns = [*chain(*groups.values())]
    if len(set(columns)) < len(columns):
        raise InputError("groups: a column is listed twice. List each once.")
    frames.require(frame, columns, f"groups: {WHAT.lower()}")
    return groups


def _catalogue(
    names: list[str], groups: dict[str, list[str]], indices: Sequence[Feature], time: Time
) -> Catalogue:
    """Describe these columns. A spell's keeps its meaning if it is in its definition's group."""
    described: dict[str, Feature | None] = {}
    for name in names:
        spell = feature_named(name, time=time)
        described[name] = spell if spell and name in groups.get(spell.group.name, []) else None
    return grouped(described | {f.name: f for f in indices if f.name in described}, groups)


def _roles(frame: pd.DataFrame, model: Model, layout: FrameLayout, features: set[str]) -> Roles:
    """Find the frame's column for each role but those of the features."""
    outcomes = [name for name in _OUTCOMES if name in frame and name not in features]
    if "outcome" in layout:
        outcomes = [str(layout["outcome"])]
    taken = {*features, *outcomes} if len(outcomes) == 1 else features
    covariates = {_variable(frame, name, [COVARIATE], taken): name for name in model.covariates}
    exposures = {
        _variable(frame, name, [EXPOSURE, COVARIATE], taken): name for name in model.exposures
    }
    if len(covariates) < len(model.covariates) or len(exposures) < len(model.exposures):
        raise InputError("model: two covariates or exposures name the same column. List it once.")
    labels = {name: _variable(frame, name, [LABEL], taken) for name in model.label_columns}
    weight = _weight(frame, model, layout, features)
    population = _population(frame, model, layout, taken)
    claimed = {*features, *covariates, *exposures, *labels.values(), weight, population}

    if "outcome" not in layout:
        outcomes = [name for name in outcomes if name not in claimed]
    if len(outcomes) != 1:
        found = "both growth and outcome" if outcomes else "no column growth or outcome to explain"
        raise InputError(f"{WHAT} has {found}. Name the outcome's column with outcome=.")
    lags = _lag_columns([name for name in frame if name not in claimed], outcomes[0], layout)
    return Roles(
        outcome=outcomes[0],
        lags=lags,
        covariates=covariates,
        exposures=exposures,
        weight=weight,
        weight_name=weight_name(model, Outcome()),
        population=population,
        labels=labels,
    )


def _weight(
    frame: pd.DataFrame, model: Model, layout: FrameLayout, features: set[str]
) -> str | None:
    if model.weights == "equal":
        return None
    if model.weight_column:
        if "weight_column" in layout:
            raise InputError("weights and weight_column both name the weights. Give only one.")
        return _variable(frame, model.weight_column, [f"{WEIGHT}_"], features)
    usual = [name for name in (WEIGHT, POPULATION) if name in frame and name not in features]
    if len(usual) > 1 and "weight_column" not in layout and not TableNotes.read(frame).groups:
        raise InputError(
            f"{WHAT} has both weight and population. Name the weights with weight_column=."
        )
    weight = str(layout.get("weight_column", usual[0] if usual else WEIGHT))
    if weight not in frame or weight in features:
        raise InputError(
            f"{WHAT} has no column {weight} that is not a feature. Name the weights with "
            "weight_column=."
        )
    return weight


def _population(
    frame: pd.DataFrame, model: Model, layout: FrameLayout, taken: set[str]
) -> str | None:
    """Find the exposure of a count. Without one, the fixed effects stand for each region's size."""
    if model.family == "poisson":
        usual = column_named(POPULATION, [name for name in frame if name not in taken])
        return layout.get("population_column", usual)
    if "population_column" in layout:
        raise InputError('population_column: only family="poisson" uses it. Drop it.')
    return None


def _variable(frame: pd.DataFrame, name: str, prefixes: list[str], taken: set[str]) -> str:
    """Find a variable under its own name, or as panel.parquet would call it."""
    free = [column for column in frame if column not in taken]
    stored = next(filter(None, (column_named(prefix + name, free) for prefix in prefixes)), None)
    own = column_named(name, frame)
    if stored and own and own not in taken:
        raise InputError(f"{WHAT}: {name} could be {own} or {stored}. Rename or drop one.")
    if column := stored or own:
        return column
    raise InputError(f"{WHAT} has no column {name} or {prefixes[0]}{name}.")


def _lag_columns(columns: list[str], outcome: str, layout: FrameLayout) -> list[str]:
    if "lag_columns" in layout:
        return frames.names(layout["lag_columns"])
    stems = "|".join(map(re.escape, [outcome, *_OUTCOMES]))
    pattern = re.compile(rf"({stems})_lag\d+_*")
    found = [name for name in columns if name != outcome and pattern.fullmatch(name)]
    usual = [f"{outcome}_lag{lag}" for lag in range(1, len(found) + 1)]
    if found and ("outcome" in layout or set(found) != set(usual)):
        raise InputError(
            f"{WHAT} has {some(found)}. List the lags of {outcome} in lag_columns=[...], one "
            "period back first, or give [] for none."
        )
    return usual


def _every_feature(
    frame: pd.DataFrame, known: list[str], time: Time, others: list[str]
) -> list[str]:
    """List the known features. Refuse to pass over any other column that could be one."""
    rest = frame.drop(columns=[*known, *others, *time.keys, WEIGHT], errors="ignore")
    rest = rest.select_dtypes("number")
    rest = rest[[name for name in rest if not name.startswith((COVARIATE, EXPOSURE, f"{WEIGHT}_"))]]
    varies = [
        rest.groupby(by).nunique().max() > 1 for by in (frame[REGION], time.periods_of(frame))
    ]
    if unknown := list(rest.columns[varies[0] & varies[1]]):
        raise InputError(
            f"{WHAT} has {some(unknown)}, which names no heatwave feature. List the candidates "
            "with features=[...], or drop what is none."
        )
    return [name for name in known if name not in others]


def _regions(
    frame: pd.DataFrame, id_column: str, variables: list[str], exposures: Collection[str]
) -> Regions:
    """Take parents and centres from their columns, unless those are variables of the model."""
    about = [name for name in ("parent", *_CENTRE) if name in frame and name not in variables]
    if not set(about) >= set(_CENTRE) and set(_CENTRE) & {*variables, *exposures}:
        about = [name for name in about if name not in _CENTRE]
    return as_regions(frame[[id_column, *about]].dropna(subset=id_column).drop_duplicates())


def _check_values(data: pd.DataFrame, roles: Roles, catalogue: Catalogue) -> None:
    for size in filter(None, [roles.weight, roles.population]):
        if len(wrong := data[REGION][~(data[size] > 0)]):
            raise InputError(
                f"{WHAT}: {size} is missing, zero or negative for {some(wrong.unique())}. "
                "Drop those rows, or give them a positive one."
            )
    for name, column in roles.labels.items():
        _require_labels(data[column], name, data[REGION])
    has_gap = data[catalogue.names].isna()[data[roles.outcome].notna()].any()
    if has_gap.any():
        raise InputError(
            f"{WHAT} has missing or infinite values in {some(has_gap.index[has_gap])}. "
            "Drop those rows."
        )


def _require_labels(labels: pd.Series, name: str, region: pd.Series) -> None:
    if len(wrong := region[labels.isna()]):
        raise InputError(
            f"{WHAT}: {name} is missing for {some(wrong.unique())} ({len(wrong):,} rows). "
            "Drop those rows, or give them a label."
        )
