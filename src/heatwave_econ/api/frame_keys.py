"""Match the ids and periods that a model's effects, clusters and `by` name to a frame's own."""

from itertools import chain

import pandas as pd
from pandas.api.types import is_numeric_dtype

from heatwave_econ.api import frames
from heatwave_econ.config.load import parse
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.model import Model, labels_of
from heatwave_econ.core.panel import free_name
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.time import Time, quarter_of
from heatwave_econ.sources.labels import as_labels, group_alike

WHAT = "The panel"


def with_keys_named(model: Model, frame: pd.DataFrame, id_column: str, time: Time) -> Model:
    """Let effects, clusters and `by` name the frame's own ids and dates, as `fips` and `date`."""
    keys = {id_column: [REGION]}
    if "date" in frames.dating_columns(frame, time):
        keys["date"] = time.columns
    if not any(label.lower() in keys for label in model.label_columns):
        return model

    def renamed(crossed: str) -> str:
        labels = (keys.get(label.lower(), [label]) for label in labels_of(crossed))
        return "*".join(dict.fromkeys(chain(*labels)))

    changes = {
        "effects": model.effects if model.effects == "auto" else [*map(renamed, model.effects)],
        "cluster": [*map(renamed, model.cluster)],
        "by": model.by and renamed(model.by),
    }
    return parse(Model, dict(model) | changes, "model")


def keyed_for_model(
    frame: pd.DataFrame,
    id_column: str,
    regions: Regions,
    time: Time,
    labels: list[str],
    by: str | None,
) -> pd.DataFrame:
    """Key the frame. Refuse a column of its own that the model would pass over for a key."""
    keys = [REGION, *(unit.value for unit in Time if unit.per_year <= time.per_year)]
    named = [key for key in keys if key in labels and key in frame and key != id_column]
    copies = {key: free_name(f"{key}_given", frame) for key in named}
    frame = frame.assign(**{copy: frame[key] for key, copy in copies.items()})
    frame = frames.keyed(frame, WHAT, regions, time)
    for key, copy in copies.items():
        given = frame.pop(copy)
        meant = frame[key] if key in time.keys else quarter_of(frame[Time.MONTH])
        is_renumbered = key == by != REGION and is_numeric_dtype(given) and (given != meant).any()
        if is_renumbered or not group_alike(as_labels(given), meant):
            raise _two_meanings(key)
    return frame


def _two_meanings(key: str) -> InputError:
    meaning = "each row's id" if key == REGION else f"the calendar's {key}"
    if key not in (REGION, YEAR):
        meaning += " of the year"
    return InputError(
        f"{WHAT}: in effects, cluster and by, {key} means {meaning}, but the column {key} holds "
        "something else. To go by that column, name a copy of it that is called otherwise."
    )
