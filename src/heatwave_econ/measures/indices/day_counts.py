"""Count a season's days by their value, for the histogram beneath a curve."""

import numpy as np
from numba import njit

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.histograms import N_BINS, edges_of
from heatwave_econ.core.seasons import Season
from heatwave_econ.measures.family import Block, Measured

_GOLDEN = (5**0.5 - 1) / 2


class DayCounts:
    """This counts days by one quantity, or the time between each day's high and low.

    As for degree days, the temperature then follows a sine wave. Each day is read at one moment,
    and the moments of successive days spread evenly over the wave.
    """

    def __init__(
        self, quantities: tuple[str, ...], season: Season, measures: Measures, days: Days
    ) -> None:
        self.quantities = quantities
        self.features: list[str] = []
        self.rules: list[str] = []
        self.groups: list[str] = []
        """The days lie beneath the curves of these."""
        self.edges = edges_of(quantities[0])
        first, last = measures.years.first, measures.years.last
        spans = days.spans(season, first, last, measures.time)
        self._spans = spans[spans[:, 0] < spans[:, 1]]
        self._days_a_year = np.diff(spans).sum() / (last - first + 1)
        since_start = np.arange(len(days)) - self._spans[0, 0]
        self._height = (1 + np.cos(np.pi * (since_start * _GOLDEN % 1))) / 2

    def measure(self, block: Block) -> Measured:
        high, low = block[self.quantities[0]], block[self.quantities[-1]]
        first, width = self.edges[0], self.edges[1] - self.edges[0]
        counts = _count(high, low, self._height, self._spans, first, 1 / width).T
        # A missing day counts as an average day, as it does in the indices.
        days = counts * (self._days_a_year / np.maximum(counts.sum(axis=0), 1))
        empty = np.empty((0, 0, high.shape[1]))
        return Measured.without_rules(empty)._replace(histograms=days[None])


@njit(nogil=True, cache=True)
def _count(
    high: np.ndarray,
    low: np.ndarray,
    height: np.ndarray,
    spans: np.ndarray,
    first: float,
    bins_per_unit: float,
) -> np.ndarray:
    """Return `[place, bin]`. Gaps go to a spare bin, so that the loops have no branch."""
    counts = np.zeros((high.shape[1], N_BINS + 1), np.int32)
    bins = np.empty(high.shape[1], np.uint32)
    for start, stop in spans:
        for day in range(start, stop):
            highs, lows, up = high[day], low[day], height[day]
            for i in range(len(bins)):
                value = np.float64(lows[i]) + up * (np.float64(highs[i]) - lows[i])
                position = min(max((value - first) * bins_per_unit, 0.0), N_BINS - 1.0)
                bins[i] = np.int32(position if value == value else N_BINS)
            for i in range(len(bins)):
                counts[i, bins[i]] += 1
    return counts[:, :N_BINS]
