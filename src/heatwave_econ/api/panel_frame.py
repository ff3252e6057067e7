"""A DataFrame that a user has laid out as a panel."""

import re

import pandas as pd

from heatwave_econ.api.frames import flat, keyed, numbers, require
from heatwave_econ.config.keywords import catalogue_of
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.core.panel import Panel, Roles
from heatwave_econ.core.regions import KEYS, REGION
from heatwave_econ.core.spell_definitions import feature_named
from heatwave_econ.core.transform import Transform
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.study.roles import COVARIATE, WEIGHT, check_model, forced_features


def as_panel(frame: pd.DataFrame, features: list[str] | None, model: Model) -> Panel:
    """A frame laid out as panel.parquet is, whose features are as they should enter."""
    what = "The panel"
    frame, id_column = flat(frame, what)
    about = frame.filter([id_column, "parent", "latitude", "longitude"]).dropna(subset=id_column)
    regions = as_regions(about.drop_duplicates(id_column))
    frame = keyed(frame, what, regions)

    is_growth = Transform.GROWTH.column in frame or Transform.LEVEL.column not in frame
    transform = Transform.GROWTH if is_growth else Transform.LEVEL
    lags = [name for name in frame if re.fullmatch(rf"{transform.column}_lag\d+", str(name))]
    if features is None:
        features = _features_in(frame, [*KEYS, transform.column, *lags, *model.controls])
    elif clash := set(features) & {*KEYS, transform.column, *lags}:
        raise InputError(f"features: {some(sorted(clash))} cannot be a candidate.")
    in_controls = [name for name in frame if _is_named(name, model.controls)]
    catalogue = catalogue_of(list(dict.fromkeys([*features, *in_controls])))
    require(frame, (name for name in model.controls if not catalogue.named(name)), what)
    roles = Roles(
        outcome=transform.column,
        lags=lags,
        covariates={COVARIATE + name: name for name in model.covariates},
        controls=forced_features(catalogue, model),
        exposures={COVARIATE + name: name for name in model.exposures},
        weight=WEIGHT if model.weights == "population" else None,
    )
    used = [
        roles.outcome,
        *lags,
        *roles.covariates,
        *roles.exposures,
        *filter(None, [roles.weight]),
    ]
    values = numbers(frame, list(dict.fromkeys(used + catalogue.names)), what)
    if roles.weight and len(wrong := frame[REGION][~(values[WEIGHT] > 0)]):
        raise InputError(
            f"{what}: weight is missing, zero or negative for {some(wrong.unique())}. "
            "Drop those rows, or give them a weight."
        )
    data = pd.concat([frame[KEYS], values], axis=1)
    panel = Panel(data, roles, model, catalogue, regions, Outcome(transform=transform))
    check_model(panel, model)
    return panel


def _is_named(column: object, names: list[str]) -> bool:
    feature = feature_named(str(column))
    return column in names or (feature is not None and feature.group.name in names)


def _features_in(frame: pd.DataFrame, others: list[str]) -> list[str]:
    """The heatwave features. Any other column that could be a feature is not passed over."""
    known = [name for name in frame if feature_named(str(name))]
    rest = frame.drop(columns=[*known, *others, WEIGHT], errors="ignore").select_dtypes("number")
    rest = rest[[name for name in rest if not str(name).startswith((COVARIATE, "exposure_"))]]
    varies = [rest.groupby(frame[key]).nunique().max() > 1 for key in KEYS]
    if unknown := list(rest.columns[varies[0] & varies[1]]):
        raise InputError(
            f"The panel has {some(unknown)}, which names no heatwave feature. List the candidates "
            "with features=[...], or drop what is none."
        )
    return known
