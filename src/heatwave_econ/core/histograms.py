"""A histogram says how many of a season's days lie at each value of the weather."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

N_BINS = 150


def edges_of(variable: str) -> np.ndarray:
    """Return the edges of bins of 1 °C, or 2 mm. The end bins also take what lies beyond them."""
    steps = np.arange(N_BINS + 1.0)
    return 2 * steps if variable == "rain" else steps - 90


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: np.ndarray
    """A bin holds its lower edge."""
    days: pd.DataFrame
    """Each region's row has the days in each bin in an average year, or zeros without weather."""

    def over(self, regions: Iterable[str]) -> np.ndarray | None:
        """Average the regions, each as often as it is listed. Give None if any has no days."""
        times = pd.Series(regions).value_counts().sort_index()
        days = self.days.reindex(times.index).to_numpy(float)
        if not (days.sum(axis=1) > 0).all():
            return None
        return np.average(days, axis=0, weights=times)
