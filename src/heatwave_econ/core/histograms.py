"""A histogram says how many of a season's days lie at each value of the weather."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heatwave_econ.core.records import Record

N_BINS = 150
_STORED = "<f2"  # Three digits are enough for a count of days.


def edges_of(variable: str) -> np.ndarray:
    """Return the edges of bins of 1 °C, or 2 mm. The end bins also take what lies beyond them."""
    steps = np.arange(N_BINS + 1.0)
    return 2 * steps if variable == "rain" else steps - 90


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: np.ndarray
    """A bin holds its lower edge."""
    ids: pd.Index
    days: np.ndarray
    """These are `[region, bin]` in an average year. A region without weather has none."""

    def over(self, regions: Iterable[str]) -> np.ndarray | None:
        """Average the regions, each as often as it is listed. Give None if any has no days."""
        times = pd.Series(regions).value_counts().sort_index()
        rows = self.ids.get_indexer(times.index)
        days = self.days[rows].astype(float)
        if (rows < 0).any() or not (days.sum(axis=1) > 0).all():
            return None
        return np.average(days, axis=0, weights=times)


class PackedHistogram(Record):
    """This is a histogram as text, which a table can carry beside its columns."""

    groups: list[str]
    """It lies beneath the curves of these groups."""
    edges: list[float]
    ids: list[str]
    days: str


def packed(histograms: Mapping[str, Histogram]) -> list[PackedHistogram]:
    """Pack each histogram once, however many groups share it."""
    return [
        PackedHistogram(
            groups=[group for group, other in histograms.items() if other is one],
            edges=one.edges.tolist(),
            ids=one.ids.tolist(),
            days=b64encode(zlib.compress(one.days.astype(_STORED).tobytes(), 1)).decode(),
        )
        for one in dict.fromkeys(histograms.values())
    ]


def unpacked(parts: Iterable[PackedHistogram]) -> dict[str, Histogram]:
    histograms: dict[str, Histogram] = {}
    for part in parts:
        days = np.frombuffer(zlib.decompress(b64decode(part.days)), _STORED)
        by_region = days.reshape(len(part.ids), len(part.edges) - 1)
        histogram = Histogram(np.array(part.edges), pd.Index(part.ids), by_region)
        histograms |= dict.fromkeys(part.groups, histogram)
    return histograms
