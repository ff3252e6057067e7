"""Turn marked days into each spell's days, count, longest length and excess degrees.

Marks are `[rule, day, lane]`, where a rule is one threshold. Run lengths are tallied by month, and
months are added up into periods. All lanes advance through time together, without a branch.
"""

import numpy as np
from numba import njit

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.seasons import WHOLE_YEAR
from heatwave_econ.core.spell_definitions import STATISTICS
from heatwave_econ.core.time import Time
from heatwave_econ.measures.family import Measured
from heatwave_econ.measures.heatwaves.exceedance import HOT, MISSING
from heatwave_econ.measures.heatwaves.simd import LANES, full, larger, put, row, where

DAYS, LONGEST, COUNT, EXCESS = range(4)  # This is the order of `STATISTICS`.


class SpellCounter:
    def __init__(self, measures: Measures, min_days: list[int], calendar: str) -> None:
        assert measures.heatwaves
        years, settings, wanted = measures.years, measures.heatwaves, measures.spell_measures
        self.days = Days(years.first - measures.lead_years, years.last, calendar)
        """These are the days that must be marked."""
        n_years, time = years.last - years.first + 1, measures.time
        self._min_days = np.array(min_days)
        self.names = [measure.name for measure in wanted]
        self.needs_excess = any(measure.statistic == "excess" for measure in wanted)
        self._lead = 12 * measures.lead_years
        self._max_missing = measures.gaps_allowed(settings.max_missing_days)
        self._spans = self._lead + np.array([time.month_spans(m.season, n_years) for m in wanted])
        # A gap spoils all its period's measures, but a year's named season only if it lies inside.
        self._watched = [
            m.season if time is Time.YEAR and not m.is_built_in else WHOLE_YEAR for m in wanted
        ]
        self._watched_spans = {s: self._lead + time.month_spans(s, n_years) for s in self._watched}
        rows = np.array([(i, list(STATISTICS).index(m.statistic)) for i, m in enumerate(wanted)])

        month = np.arange(len(self.days.month_starts) - 1)
        ordinary = np.isin(month, [0, self._lead]) if settings.cross_new_year else month % 12 == 0
        crosses = np.array([measure.season.crosses_new_year for measure in wanted])
        # Measures whose runs are cut at the same places are taken together.
        self._passes = [
            (is_cut, rows[uses])
            for uses, is_cut in ((~crosses, ordinary), (crosses, month == 0))
            if uses.any()
        ]

    def buffers(self, n_rules: int) -> tuple[np.ndarray, np.ndarray]:
        """Allocate `[rule, day, lane]` for marks, and for excess degrees if any are needed."""
        shape = (len(self.days), LANES)
        n_excess = n_rules if self.needs_excess else 0
        return np.empty((n_rules, *shape), np.uint8), np.empty((n_excess, *shape))

    def count(self, marks: np.ndarray, beyond: np.ndarray) -> Measured:
        """Features come by rule, then by least length, then by measure."""
        starts, n_rules = self.days.month_starts, len(marks)
        n_periods = self._spans.shape[1]
        shape = (n_rules, len(self._min_days), len(self.names), n_periods, LANES)
        features = np.empty(shape, np.float32)
        for is_cut, rows in self._passes:
            measure_spells(
                marks, beyond, starts, is_cut, self._min_days, rows, self._spans, features
            )

        tally = tally_marks(marks, starts)
        if (missing := tally[:, :, 1]).any():
            spoilt = {
                s: self._is_spoilt(missing, spans) for s, spans in self._watched_spans.items()
            }
            is_spoilt = np.stack([spoilt[season] for season in self._watched], axis=1)
            np.copyto(features, np.nan, where=is_spoilt[:, None])
        hot_days = tally[:, self._lead :].reshape(n_rules, -1, 12, 2, LANES).sum(1, np.int32)
        month_days = np.diff(starts)[self._lead :].reshape(-1, 12).sum(axis=0)
        hot_days[:, :, 1] = month_days[:, None] - hot_days[:, :, 1]
        return Measured(features.reshape(-1, n_periods, LANES), hot_days)

    def _is_spoilt(self, missing: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """Mark the periods that lack too many days, or all of them, as `[rule, period, lane]`."""
        months = spans[:, :1] + np.arange(spans[0, 1] - spans[0, 0])
        allowed = np.minimum(self._max_missing, np.diff(self.days.month_starts[spans]) - 1)
        return np.asarray(missing[:, months].sum(axis=2, dtype=np.uint16) > allowed)


@njit(nogil=True, cache=True)
def tally_marks(marks: np.ndarray, month_starts: np.ndarray) -> np.ndarray:
    """Count hot and missing days, as `[rule, month of the study, hot or missing, lane]`."""
    n_rules, n_days, _ = marks.shape
    tally = np.empty((n_rules, len(month_starts) - 1, 2, LANES), np.uint8)
    zero, one = full(marks, 0), full(marks, 1)
    for rule in range(n_rules):
        for month in range(tally.shape[1]):
            hot = missing = zero
            for day in range(month_starts[month], month_starts[month + 1]):
                mark = row(marks, rule * n_days + day)
                hot = hot + where(mark == full(mark, HOT), one, zero)
                missing = missing + where(mark == full(mark, MISSING), one, zero)
            put(tally, 2 * (rule * tally.shape[1] + month), hot)
            put(tally, 2 * (rule * tally.shape[1] + month) + 1, missing)
    return tally


@njit(nogil=True, cache=True)
def measure_spells(
    marks: np.ndarray,
    beyond: np.ndarray,
    month_starts: np.ndarray,
    is_cut: np.ndarray,
    min_days: np.ndarray,
    measures: np.ndarray,
    spans: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill `features[rule, min_days, measure, period, lane]`. Runs end where a month `is_cut`.

    A row of `measures` is its position and its statistic. `spans[measure, period]` is a first month
    and the month after the last. `beyond` has the degrees over the threshold, if any needs them.
    """
    lengths = np.empty(marks.shape[1:], np.uint16)
    monthly = np.empty((EXCESS, len(is_cut), LANES), np.uint16)
    excess = np.empty(monthly.shape[1:])
    for rule in range(len(marks)):
        _run_lengths(marks[rule], month_starts, is_cut, lengths)
        for m, least in enumerate(min_days):
            _tally_spells(lengths, month_starts, is_cut, least, monthly)
            if beyond.size:
                _sum_excess(lengths, beyond[rule], month_starts, least, excess)
            for position, statistic in measures:
                for period, feature in enumerate(features[rule, m, position]):
                    first, stop = spans[position, period, 0], spans[position, period, 1]
                    if first == stop:
                        feature[:] = 0
                    elif statistic == EXCESS:
                        _add_up(excess[first:stop], False, feature)
                    else:
                        _add_up(monthly[statistic, first:stop], statistic == LONGEST, feature)


@njit(nogil=True, cache=True)
def _run_lengths(
    marks: np.ndarray, month_starts: np.ndarray, is_cut: np.ndarray, lengths: np.ndarray
) -> None:
    """Give each hot day the length of its whole run."""
    zero, one, first = full(lengths, 0), full(lengths, 1), 0
    for month in range(1, len(month_starts)):
        if month == len(is_cut) or is_cut[month]:
            so_far = later = zero
            for day in range(first, month_starts[month]):
                so_far = where(row(marks, day) == full(marks, HOT), so_far + one, zero)
                put(lengths, day, so_far)
            for day in range(month_starts[month] - 1, first - 1, -1):
                now = row(lengths, day)
                later = where(now == zero, zero, larger(now, later))
                put(lengths, day, later)
            first = month_starts[month]


@njit(nogil=True, cache=True)
def _tally_spells(
    lengths: np.ndarray,
    month_starts: np.ndarray,
    is_cut: np.ndarray,
    min_days: int,
    monthly: np.ndarray,
) -> None:
    """A day counts to its own month; a heatwave, with its whole length, to that of its first."""
    zero, one, least = full(lengths, 0), full(lengths, 1), full(lengths, min_days)
    before = zero
    for month in range(len(is_cut)):
        days = longest = count = zero
        if is_cut[month]:
            before = zero
        for day in range(month_starts[month], month_starts[month + 1]):
            now = row(lengths, day)
            begun = where(before == zero, now, zero)
            days = days + where(least <= now, one, zero)
            count = count + where(least <= begun, one, zero)
            longest, before = larger(longest, begun), now
        put(monthly, DAYS * len(is_cut) + month, days)
        put(monthly, LONGEST * len(is_cut) + month, where(least <= longest, longest, zero))
        put(monthly, COUNT * len(is_cut) + month, count)


@njit(nogil=True, cache=True)
def _sum_excess(
    lengths: np.ndarray,
    beyond: np.ndarray,
    month_starts: np.ndarray,
    min_days: int,
    monthly: np.ndarray,
) -> None:
    zero, least = full(beyond, 0), full(lengths, min_days)
    for month in range(len(monthly)):
        total = zero
        for day in range(month_starts[month], month_starts[month + 1]):
            total = total + where(least <= row(lengths, day), row(beyond, day), zero)
        put(monthly, month, total)


@njit(inline="always")
def _add_up(months: np.ndarray, takes_largest: bool, feature: np.ndarray) -> None:
    total = row(months, 0)
    for month in range(1, len(months)):
        total = larger(total, row(months, month)) if takes_largest else total + row(months, month)
    put(feature, 0, total)
