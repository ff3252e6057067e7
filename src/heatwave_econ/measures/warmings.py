"""Add each of several warmings to a block of weather, so that one reading serves them all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from heatwave_econ.core.days import Days
from heatwave_econ.measures.family import Block

Changes = Mapping[str, np.ndarray]
"""Each stored variable that changes has its change in °C, as `[month, place]`."""


class Warmings(NamedTuple):
    changes: Sequence[Changes]
    first_year: int
    """Earlier years serve only for baselines, which stay as they were."""

    def moved(self, to_places: Callable[[np.ndarray], np.ndarray]) -> Warmings:
        """Give the same warmings at other places, which a function makes of the last axis."""
        moved = [{name: to_places(change) for name, change in own.items()} for own in self.changes]
        return self._replace(changes=moved)

    def blocks(self, usual: Block, days: Days) -> Iterator[Block]:
        """Yield the warmer blocks. Each is overwritten by the next."""
        first = 12 * (self.first_year - days.first_year)
        warmer = {name: values.copy() for name, values in usual.stored.items()}
        for changes in self.changes:
            changed = {name: warmer[name] for name in changes if name in warmer}
            for name, values in changed.items():
                change = np.ascontiguousarray(changes[name], np.float32)
                _add_by_month(usual[name], change, days.month_starts[first:], values)
            yield Block({**usual.stored, **changed}, usual)


@njit(nogil=True, cache=True)
def _add_by_month(
    usual: np.ndarray, change: np.ndarray, month_starts: np.ndarray, warmer: np.ndarray
) -> None:
    """Fill `warmer[day, place]` for whole years, whose months have these starts."""
    for month in range(len(month_starts) - 1):
        added = change[month % 12]
        for day in range(month_starts[month], month_starts[month + 1]):
            before, after = usual[day], warmer[day]
            for i in range(len(added)):
                after[i] = before[i] + added[i]
