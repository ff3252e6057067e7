"""Sum or average each year's periods, since maps show whole years."""

import re

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Feature
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.outcome import History
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.time import Time

_COUNTS = ("bins", "days_above", "days_below", "degree_days", "total", "polynomial", "spline")


def adds_up(feature: Feature) -> bool:
    """Tell whether a year's value is the sum of its periods' values. Any other is averaged."""
    if feature.group.choices:
        return not feature.measure.startswith("longest")
    return feature.group.kind in _COUNTS and feature.power == 1


def for_whole_years(feature: Feature, time: Time) -> Feature:
    """Take “in the month” out of a feature's words, which a year's sum would belie."""
    if time is Time.YEAR:
        return feature
    within = re.compile(f" in the {time}(, if)?")
    group = feature.group.changed(
        label=within.sub("", feature.group.label), words=within.sub("", feature.group.words)
    )
    return feature.changed(group=group, measure_words=within.sub("", feature.measure_words))


def feature_by_year(levels: Levels, feature: Feature) -> np.ndarray:
    """Give `[region, year]`. A year that lacks a period is missing."""
    by_period = levels.map(feature.name).reshape(len(levels.ids), len(levels.years), -1)
    return by_period.sum(axis=2) if adds_up(feature) else by_period.mean(axis=2)


def outcome_by_year(history: History, column: str) -> pd.DataFrame:
    """Average a column of the outcome's table, with a row for each region and a column a year.

    A year that lacks a period is missing, since the other seasons would not stand for it.
    """
    by_year = history.table.groupby([REGION, YEAR], sort=False)[column]
    means = by_year.mean().where(by_year.count() == history.time.per_year)
    return means.unstack().sort_index(axis=1).astype(float)


def over_the_year(time: Time, *, is_sum: bool = False) -> str:
    """Say how a year's value comes from its periods', to follow its name.

    >>> over_the_year(Time.MONTH), over_the_year(Time.YEAR)
    (', averaged over the months', '')
    """
    how = "summed" if is_sum else "averaged"
    return "" if time is Time.YEAR else f", {how} over the {time.plural}"
