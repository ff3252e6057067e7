"""warmed.parquet holds what each scenario of warming adds to each feature in each region."""

from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.core.levels import Levels
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.io.files import require_version
from heatwave_econ.io.parquet import read_about, read_table
from heatwave_econ.sections.warming.result import (
    FEATURE,
    GRID,
    MODEL,
    SCENARIO,
    Climate,
)

LAYOUT = 2
CHANGE, BEYOND_RECORD = "change", "beyond_record"


class AboutWarmed(Record):
    """The table has `change` and `beyond_record` by `scenario`, `model`, `feature` and `region`."""

    layout: int = LAYOUT
    features: list[str]
    climates: list[Climate]


class _Layout(Record):
    layout: int = 1


class _AboutOneFeature(Record):
    """The first layout has one feature's `value` by `scenario`, `thresholds`, region and year."""

    feature: str
    degrees: dict[str, float]


def departure(warmer: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Compare two arrays of `[feature, region, year]`, and give `[2, feature, region]`.

    First comes the mean change, and then the share of years beyond the region's own record.
    Both are taken over the years that were measured, and are NaN if there are none.
    """
    change = warmer - usual
    lowest, highest = (end.reduce(usual, axis=-1, keepdims=True) for end in (np.fmin, np.fmax))
    sums = np.nansum(change, axis=-1), ((warmer < lowest) | (warmer > highest)).sum(axis=-1)
    with np.errstate(invalid="ignore"):
        return np.array(sums) / (~np.isnan(change)).sum(axis=-1)


def warmed_table(
    departures: dict[tuple[str, str], np.ndarray], features: list[str], ids: pd.Index
) -> pd.DataFrame:
    """Lay out each scenario's and model's `departure`. Names are categories, to save memory."""
    scenarios, models = zip(*departures, strict=True)
    keys = {
        SCENARIO: pd.Categorical(scenarios).repeat(len(features) * len(ids)),
        MODEL: pd.Categorical(models).repeat(len(features) * len(ids)),
        FEATURE: pd.Categorical(features * len(departures)).repeat(len(ids)),
        REGION: pd.Categorical.from_codes(
            np.tile(np.arange(len(ids), dtype=np.int32), len(departures) * len(features)), ids
        ),
    }
    change, beyond = np.stack(list(departures.values()), axis=1).reshape(2, -1)
    return pd.DataFrame({**keys, CHANGE: change, BEYOND_RECORD: beyond}, copy=False)


def read_warmed(path: Path, levels: Levels) -> tuple[pd.DataFrame, AboutWarmed]:
    """Read the table, or convert one of the first layout, as older packages have it."""
    if (layout := read_about(_Layout, path).layout) != 1:
        require_version(layout, path, LAYOUT)
        return read_table(path), read_about(AboutWarmed, path)
    old, table = read_about(_AboutOneFeature, path), read_table(path)
    table = table[table["thresholds"] == "held"]
    usual = levels.of(old.feature)
    usual = usual[usual.index.isin(table[REGION])]
    departures, climates = {}, []
    for name, degrees in old.degrees.items():
        rows = table[table[SCENARIO] == name]
        warmer = rows.pivot(index=REGION, columns=YEAR, values="value").reindex_like(usual)
        models = {GRID: degrees} if name == GRID else {}
        climates.append(Climate(name=name, degrees=degrees, local_degrees=models))
        [case] = climates[-1].cases
        departures[case] = departure(warmer.to_numpy()[None], usual.to_numpy()[None])
    about = AboutWarmed(features=[old.feature], climates=climates)
    return warmed_table(departures, about.features, usual.index), about
