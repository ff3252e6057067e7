"""Find where a group's curve can be drawn, what it is compared with, and the days beneath it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from heatwave_econ.core.basis import Basis, basis_of
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.seasons import WHOLE_YEAR
from heatwave_econ.core.time import Time

TAIL = 0.001  # A curve leaves out at most this share of the days at each end.
_SEASON_BINS = 60  # A season's mean or total is counted in at most about so many bins.


@dataclass(frozen=True, eq=False)
class Axis:
    basis: Basis
    x: np.ndarray
    """The curve is given at these ascending values. A stepped one has one value for each step."""
    reference: float
    """The curve is zero at this value."""
    edges: np.ndarray | None = None
    counts: np.ndarray | None = None
    """An average region has so many days a year between each two `edges`. On the axis of a season's
    mean or total, these are shares of the rows. Both are None where the days are unknown."""

    @property
    def contrasts(self) -> np.ndarray:
        """Return `[x, feature]`: the change when one day at `reference` becomes a day at x."""
        return self.basis.at(self.x) - self.basis.at(self.reference)


class _Rows(NamedTuple):
    """These are the panel's rows that lie in a group's season and have its features."""

    values: np.ndarray
    """These are the levels, as `[row, feature]`."""
    days: np.ndarray
    """Each row measures about so many days."""
    per_year: int
    """The rows come from so many of a year's periods."""
    cover_season: bool


def curve_axis(panel: Panel, group: str) -> Axis | None:
    """Lay out a group's curve over the panel's rows, or return None if it has no curve."""
    basis = basis_of(panel.catalogue.members(group))
    if basis is None or (rows := _rows_of(panel, basis)) is None:
        return None
    if not basis.is_daily:
        return _of_seasons(basis, rows.values)
    histogram = panel.levels.histograms.get(group) if panel.levels and rows.cover_season else None
    days = histogram.over(panel.data[REGION]) if histogram else None
    if histogram is None or days is None:
        return _of_steps(basis, rows) if basis.is_stepped else _without_days(basis, rows)
    if basis.is_stepped:
        steps = _of_steps(basis, rows)
        edges, counts = _without_tails(histogram.edges, days, steps.x)
        return replace(steps, edges=edges, counts=counts)
    edges, counts = _without_tails(histogram.edges, days)
    median = edges[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
    reference = _reference(basis, median)
    x = np.union1d(edges, [*basis.breaks, reference])
    return Axis(basis, x[_has_days(x, edges, counts)], reference, edges, counts)


def _in_levels(panel: Panel, names: list[str]) -> np.ndarray | None:
    """Return `[row, feature]`. A table of differences does not tell where the weather lay."""
    if panel.levels is not None and set(names) <= panel.levels.catalogue.by_name.keys():
        values = panel.level(names)
    elif panel.outcome.transform.is_differenced:
        return None
    else:
        values = np.column_stack([panel.column(name) for name in names])
    return values


def _rows_of(panel: Panel, basis: Basis) -> _Rows | None:
    if (values := _in_levels(panel, basis.names)) is None:
        return None
    time, season = panel.time, basis.group.season or WHOLE_YEAR
    lengths = np.array([season.n_days])
    if time is not Time.YEAR:
        lengths = np.array([s.n_days if s.first in season.months else 0 for s in time.seasons])
    position = time.within_year(panel.period) - 1
    is_kept = np.isfinite(values).all(axis=1) & (lengths[position] > 0)
    if not is_kept.any():
        return None
    per_year = len(np.unique(position[is_kept]))
    covers = per_year == np.count_nonzero(lengths)
    return _Rows(values[is_kept], lengths[position[is_kept]], per_year, bool(covers))


def _reference(basis: Basis, usual: float) -> float:
    """Degree days are counted from their first edge. A smooth curve is zero on a usual day."""
    return float(basis.breaks[0] if len(basis.breaks) else usual)


def _without_tails(
    edges: np.ndarray, counts: np.ndarray, kept: ArrayLike = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Cut a histogram's tails, though not short of any of the values `kept`."""
    ends = np.searchsorted(counts.cumsum() / counts.sum(), [TAIL, 1 - TAIL])
    bins = np.r_[ends, np.digitize(np.asarray(kept), edges[1:-1])]
    first, last = bins.min(), bins.max()
    return edges[first : last + 2], counts[first : last + 1]


def _has_days(x: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Mark the values that lie in a bin with days, or on its edge."""
    filled = np.pad(counts > 0, 1)
    return filled[np.searchsorted(edges, x, "left")] | filled[np.searchsorted(edges, x, "right")]


def _of_seasons(basis: Basis, values: np.ndarray) -> Axis | None:
    powers = [feature.power for feature in basis.features]
    if 1 not in powers:
        return None
    level = values[:, powers.index(1)]
    if not np.ptp(level):
        return None
    least = np.ptp(level) / _SEASON_BINS
    round_widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    width = round_widths[round_widths >= least].min()
    ticks = (width * np.arange(level.min() // width, level.max() // width + 2)).round(10)
    edges, counts = _without_tails(ticks, np.histogram(level, ticks)[0] / len(level))
    reference = float(edges[np.abs(edges - np.median(level)).argmin()])
    return Axis(basis, edges[_has_days(edges, edges, counts)], reference, edges, counts)


def _of_steps(basis: Basis, rows: _Rows) -> Axis:
    """A step stands at its middle, and an open one as if it were as wide as its neighbour.

    The features themselves count each step's days, and the reference has the rest of the season.
    """
    breaks = basis.breaks
    widths = np.diff(breaks) if len(breaks) > 1 else [2.0]
    edges = np.array([breaks[0] - widths[0], *breaks, breaks[-1] + widths[-1]])
    if basis.group.variable == "rain":
        edges[0] = min(max(edges[0], 0), breaks[0])
    x = (edges[:-1] + edges[1:]) / 2
    added = basis.at(x)
    base = added.sum(axis=1).argmin()
    counts = np.linalg.lstsq(added.T, rows.per_year * rows.values.mean(axis=0))[0].round(9)
    counts[base] = max(rows.per_year * rows.days.mean() - counts.sum(), 0)
    is_drawn = (counts > 0) | (x == x[base])
    return Axis(basis, x[is_drawn], float(x[base]), edges, counts)


def _without_days(basis: Basis, rows: _Rows) -> Axis | None:
    """Keep to the values that the features prove some day to have reached.

    Some day was as far out as its row's mean. Degree days show in the same way how far some
    hour went past an edge.
    """
    daily = rows.values / rows.days[:, None]
    if len(basis.breaks):
        starts = np.array([feature.span[0] for feature in basis.features if feature.span])
        first, most = basis.breaks[0], daily.max(axis=0)
        reached = np.where(np.isfinite(starts), starts + most, first - most)[most > 0]
        low, high, usual = reached.min(initial=first), reached.max(initial=first), 0.0
    elif basis.features[0].term == 1:
        low, high, usual = daily[:, 0].min(), daily[:, 0].max(), np.median(daily[:, 0])
    else:
        return None
    reference = _reference(basis, np.clip(np.round(usual), low, high))
    x = np.union1d(np.arange(np.ceil(low), high), [low, high, reference, *basis.breaks])
    return Axis(basis, x[x <= high], reference)
