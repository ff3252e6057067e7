"""Measure one index in each period, by its kind's arithmetic, allowing for gaps."""

from collections.abc import Callable

import numpy as np

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.seasons import WHOLE_YEAR
from heatwave_econ.core.time import Time
from heatwave_econ.measures.family import Block, Measured
from heatwave_econ.measures.indices import degree_days, smooth, tallies

# Each is given the index's settings, `spans[period]` = its first day and the day after its last,
# and its one or two quantities as `[day, place]`. It returns `[feature, period, place]`, summed
# over the days on which neither is missing. A power's base stands in for the power.
ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {
    "degree_days": degree_days.between_edges,
    "bins": tallies.bins,
    "days_above": tallies.days_beyond,
    "days_below": tallies.days_beyond,
    "polynomial": smooth.polynomial,
    "spline": smooth.spline,
    "total": tallies.total,
    "mean": tallies.mean,
}


class SeasonalIndex:
    def __init__(self, name: str, measures: Measures, days: Days) -> None:
        self._index = index = measures.indices[name]
        season = measures.season_of(index)
        periods = measures.years.first, measures.years.last, measures.time
        self._spans = days.spans(season, *periods)
        # A period outside the season has a zero, but only if its weather is known.
        self._watched = days.spans(season if measures.time is Time.YEAR else WHOLE_YEAR, *periods)
        self._max_missing = measures.gaps_allowed(measures.missing_days_allowed(index))
        self.quantities = index.quantities
        self.features = [feature.name for feature in index.features(name, season)]
        self.rules: list[str] = []

    def measure(self, block: Block) -> Measured:
        daily = [block[quantity] for quantity in self.quantities]
        daily = [values.astype(np.result_type(*daily), copy=False) for values in daily]
        sums = ARITHMETIC[self._index.kind](self._index, self._spans, *daily)
        length = np.diff(self._watched)
        missing = tallies.days_missing(daily[0], daily[-1], self._watched)
        # A day that may be missing counts as the period's average day, never as nothing.
        with np.errstate(divide="ignore"):
            scale = length / (length - missing)
        scale[(missing > self._max_missing) | (missing == length)] = np.nan
        return Measured.without_rules(sums * scale)
