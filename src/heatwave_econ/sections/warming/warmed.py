"""warmed.parquet holds what each scenario of warming adds to each feature in each region."""

import numpy as np
import pandas as pd

from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.io.files import require_version
from heatwave_econ.io.parquet import read_about, read_table
from heatwave_econ.sections.warming.result import (
    FEATURE,
    GRID,
    MODEL,
    SCENARIO,
    Climate,
)
from heatwave_econ.study.load import Study

LAYOUT = 2
CHANGE, BEYOND_RECORD, SEASON = "change", "beyond_record", "season"


class AboutWarmed(Record):
    """The table has `change` and `beyond_record` by `scenario`, `model`, `feature` and `region`.

    A study by months or quarters has them for each `season` too, which counts from 1.
    """

    layout: int = LAYOUT
    features: list[str]
    climates: list[Climate]


class _Layout(Record):
    layout: int = 1


class _AboutOneFeature(Record):
    """The first layout has one feature's `value` by `scenario`, `thresholds`, region and year."""

    feature: str
    degrees: dict[str, float]


def counted_years(observed: pd.DataFrame, ids: pd.Index, years: np.ndarray) -> np.ndarray:
    """Mark as `[region, year]` the rows of `observed`, or all years of a region without any."""
    keys = pd.MultiIndex.from_product([ids, years])
    is_known = keys.isin(pd.MultiIndex.from_frame(observed[[*KEYS]])).reshape(len(ids), len(years))
    return is_known | ~is_known.any(axis=1, keepdims=True)


def observed_rows(study: Study) -> pd.DataFrame:
    """Give the regions and years with a known outcome, which no setting of the model changes."""
    return study.history.table.dropna(subset="level")[[*KEYS]].drop_duplicates()


def departure(warmer: np.ndarray, usual: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """Compare two arrays of `[feature, region, period]`, and give `[2, feature, region]`.

    With several periods to a year, each feature takes that many places, one for each season.

    First comes the mean change, and then the share of years beyond the region's own record.
    Both are over the `counted_years` that were measured, and are NaN if there are none.
    """
    warmer, usual = (_by_season(values, is_counted.shape[1]) for values in (warmer, usual))
    warmer = np.where(is_counted, warmer, np.nan)
    change = warmer - usual
    lowest, highest = (end.reduce(usual, axis=-1, keepdims=True) for end in (np.fmin, np.fmax))
    sums = np.nansum(change, axis=-1), ((warmer < lowest) | (warmer > highest)).sum(axis=-1)
    with np.errstate(invalid="ignore"):
        return np.array(sums) / (~np.isnan(change)).sum(axis=-1)


def _by_season(values: np.ndarray, n_years: int) -> np.ndarray:
    n_features, n_regions, _ = values.shape
    by_year = values.reshape(n_features, n_regions, n_years, -1)
    return np.moveaxis(by_year, 3, 1).reshape(-1, n_regions, n_years)


def warmed_table(
    departures: dict[tuple[str, str], np.ndarray], features: list[str], ids: pd.Index
) -> pd.DataFrame:
    """Lay out each scenario's and model's `departure`. Names are categories, to save memory."""
    scenarios, models = zip(*departures, strict=True)
    change, beyond = np.stack(list(departures.values()), axis=1).reshape(2, -1)
    each_case = len(change) // len(departures)
    n_seasons = each_case // (len(features) * len(ids))
    keys = {
        SCENARIO: pd.Categorical(scenarios).repeat(each_case),
        MODEL: pd.Categorical(models).repeat(each_case),
        FEATURE: pd.Categorical(features * len(departures)).repeat(n_seasons * len(ids)),
        REGION: pd.Categorical.from_codes(
            np.tile(np.arange(len(ids), dtype=np.int32), len(change) // len(ids)), ids
        ),
    }
    if n_seasons > 1:
        seasons = np.arange(1, n_seasons + 1, dtype=np.int8).repeat(len(ids))
        keys[SEASON] = np.tile(seasons, len(departures) * len(features))
    return pd.DataFrame({**keys, CHANGE: change, BEYOND_RECORD: beyond}, copy=False)


def read_warmed(study: Study) -> tuple[pd.DataFrame, AboutWarmed]:
    """Read the table, or convert one of the first layout, as older packages have it."""
    path = study.paths["warmed"]
    if (layout := read_about(_Layout, path).layout) != 1:
        require_version(layout, path, LAYOUT)
        return read_table(path), read_about(AboutWarmed, path)
    old, table = read_about(_AboutOneFeature, path), read_table(path)
    table = table[table["thresholds"] == "held"]
    usual = study.levels.of(old.feature)
    usual = usual[usual.index.isin(table[REGION])]
    is_counted = counted_years(observed_rows(study), usual.index, study.levels.years)
    departures, climates = {}, []
    for name, degrees in old.degrees.items():
        rows = table[table[SCENARIO] == name]
        warmer = rows.pivot(index=REGION, columns=YEAR, values="value").reindex_like(usual)
        models = {GRID: degrees} if name == GRID else {}
        climates.append(Climate(name=name, degrees=degrees, local_degrees=models))
        [case] = climates[-1].cases
        departures[case] = departure(warmer.to_numpy()[None], usual.to_numpy()[None], is_counted)
    about = AboutWarmed(features=[old.feature], climates=climates)
    return warmed_table(departures, about.features, usual.index), about
