"""Measure the spells of one quantity beyond its percentiles, all hot or all cold."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.spell_definitions import PercentileSpell
from heatwave_econ.measures.family import Block, Measured
from heatwave_econ.measures.heatwaves.baseline import BaselineChange, SortedBaseline, baseline_of
from heatwave_econ.measures.heatwaves.exceedance import (
    find_thresholds,
    mark_by_rank,
    mark_by_threshold,
)
from heatwave_econ.measures.heatwaves.quantiles import Quantiles, locate, quantile_positions
from heatwave_econ.measures.heatwaves.simd import in_tiles
from heatwave_econ.measures.heatwaves.spell_statistics import SpellCounter


class _BaselinePeriod(NamedTuple):
    """These successive years are judged against one baseline."""

    span: tuple[int, int]
    change: BaselineChange
    has_thresholds: bool


class PercentileSpells:
    """This family measures every combination of the choices that `spells` make."""

    def __init__(self, spells: list[PercentileSpell], measures: Measures, days: Days) -> None:
        assert measures.heatwaves
        settings, first = measures.heatwaves, spells[0]
        percentiles, windows, min_days, kinds = (
            sorted({getattr(spell, choice) for spell in spells})
            for choice in ("percentile", "window_days", "min_days", "baseline")
        )
        self._counter = counter = SpellCounter(measures, min_days, days.calendar)

        def named(rule: tuple[str, int, float], least: int) -> str:
            baseline, window, percentile = rule
            choices = first.variable, percentile, window, least, baseline
            return PercentileSpell(*choices, first.is_cold).name

        rules = list(product(kinds, windows, percentiles))
        self.quantities: tuple[str, ...] = (first.variable,)
        self.rules = [named(rule, 1) for rule in rules]
        self.features = [
            f"{named(rule, least)}_{measure}"
            for rule, least, measure in product(rules, min_days, counter.names)
        ]

        self._windows, self._is_cold = np.array(windows), first.is_cold
        self._removes_cycle = settings.remove_seasonal_cycle
        years = range(counter.days.first_year, counter.days.last_year + 1)
        self._judged = days.of_years(years[0], years[-1])
        by_year = np.flatnonzero(~days.is_leap_day).reshape(
            days.last_year - days.first_year + 1, -1
        )
        # 29 February takes the calendar day of the 28th.
        self._calendar_days = (np.cumsum(~days.is_leap_day)[self._judged] - 1) % by_year.shape[1]
        # A window wraps around within its own year.
        rows = np.pad(by_year, [(0, 0), (windows[-1] // 2,) * 2], mode="wrap")
        self._n_padded = rows.shape[1]

        # Finding thresholds costs as much as ranking a few years, and more the deeper they lie.
        depth = max(p if first.is_cold else 100 - p for p in percentiles) / 100
        held: set[int] = set()
        self._periods: list[list[_BaselinePeriod]] = [[] for _ in kinds]
        for kind, periods in zip(kinds, self._periods, strict=True):
            for baseline, alike in groupby(
                years, partial(baseline_of, kind=kind, measures=measures)
            ):
                served, positions = [*alike], {year - days.first_year for year in baseline}
                span = counter.days.of_years(served[0], served[-1])
                pays = counter.needs_excess or len(served) > 3 * depth * len(baseline)
                change, held = BaselineChange.between(held, positions, rows), positions
                periods.append(_BaselinePeriod((span.start, span.stop), change, pays))
        longest = max(len(s.change.held) for of_kind in self._periods for s in of_kind)
        self._lower, self._weights = quantile_positions(
            tuple(percentiles), windows[-1] * longest, settings.quantile_type, first.is_cold
        )

    def measure(self, block: Block) -> Measured:
        return in_tiles(block, self.quantities[0], self._is_cold, self._measure)

    def _measure(self, tile: np.ndarray, base: np.ndarray) -> Iterator[Measured]:
        judged, sample = tile[self._judged], SortedBaseline(base, self._n_padded)
        compared = np.empty(judged.shape) if self._removes_cycle else judged
        marks, beyond = self._counter.buffers(len(self._windows) * len(self._weights))
        for of_kind in self._periods:
            for span, change, has_thresholds in of_kind:
                sample.apply(change)
                quantiles, values = self._quantiles(sample), sample.values
                if self._removes_cycle:
                    cycle, values = sample.anomalies(change.held)
                    days = slice(*span)
                    in_sample = self._calendar_days[days] + self._windows[-1] // 2
                    np.subtract(judged[days], cycle[in_sample], out=compared[days])
                given = compared, self._calendar_days, span
                if has_thresholds:
                    thresholds = find_thresholds(values, self._windows, quantiles)
                    mark_by_threshold(*given, thresholds, marks, beyond)
                else:
                    mark_by_rank(*given, values, self._windows, quantiles, marks)
            yield self._counter.count(marks, beyond)

    def _quantiles(self, sample: SortedBaseline) -> Quantiles:
        present = sample.present if sample.is_uneven else sample.present[: self._windows[-1]]
        found = locate(present, sample.values.shape[1], self._windows, self._lower)
        return Quantiles(*found, self._weights)
