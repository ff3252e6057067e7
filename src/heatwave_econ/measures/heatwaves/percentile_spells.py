"""Measure the spells of one quantity beyond its percentiles, all hot or all cold."""

from collections.abc import Iterable, Iterator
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
from heatwave_econ.measures.heatwaves.simd import in_tiles, tile_of
from heatwave_econ.measures.heatwaves.spell_statistics import SpellCounter


class _BaselinePeriod(NamedTuple):
    """These successive years are judged against one baseline."""

    span: tuple[int, int]
    change: BaselineChange
    has_thresholds: bool


class _Standard(NamedTuple):
    """A span of days is judged against this."""

    span: tuple[int, int]
    cycle: np.ndarray | None
    """This is each calendar day's mean, if it must be taken out first."""
    against: np.ndarray | tuple[np.ndarray, np.ndarray, Quantiles]
    """These are thresholds, or else the sample to rank days in, which the next span changes."""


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
        self._periods: list[_BaselinePeriod] = []
        for kind in kinds:
            for baseline, alike in groupby(
                years, partial(baseline_of, kind=kind, measures=measures)
            ):
                served, positions = [*alike], {year - days.first_year for year in baseline}
                span = counter.days.of_years(served[0], served[-1])
                pays = counter.needs_excess or len(served) > 3 * depth * len(baseline)
                change, held = BaselineChange.between(held, positions, rows), positions
                self._periods.append(_BaselinePeriod((span.start, span.stop), change, pays))
        longest = max(len(s.change.held) for s in self._periods)
        self._lower, self._weights = quantile_positions(
            tuple(percentiles), windows[-1] * longest, settings.quantile_type, first.is_cold
        )

    def measure(self, block: Block) -> Measured:
        values, reference = block[self.quantities[0]], block.reference

        def of_tile(start: int) -> Iterator[Measured]:
            if reference is None:
                tile = tile_of(values, start, self._is_cold)
                return self._measure(tile[self._judged], self._standards(tile, must_last=False))
            if (self, start) not in reference.kept:
                base = tile_of(reference[self.quantities[0]], start, self._is_cold)
                reference.kept[self, start] = list(self._standards(base, must_last=True))
            judged = tile_of(values[self._judged], start, self._is_cold)
            return self._measure(judged, reference.kept[self, start])

        return in_tiles(values.shape[1], of_tile)

    def _measure(self, judged: np.ndarray, standards: Iterable[_Standard]) -> Iterator[Measured]:
        """Yield the results of each kind of baseline, once its standards have covered all days."""
        compared = np.empty(judged.shape) if self._removes_cycle else judged
        marks, beyond = self._counter.buffers(len(self._windows) * len(self._weights))
        for span, cycle, against in standards:
            if cycle is not None:
                days = slice(*span)
                in_sample = self._calendar_days[days] + self._windows[-1] // 2
                np.subtract(judged[days], cycle[in_sample], out=compared[days])
            if isinstance(against, np.ndarray):
                mark_by_threshold(compared, self._calendar_days, span, against, marks, beyond)
            else:
                mark_by_rank(compared, self._calendar_days, span, *against, marks)
            if span[1] == len(judged):
                yield self._counter.count(marks, beyond)

    def _standards(self, base: np.ndarray, *, must_last: bool) -> Iterator[_Standard]:
        """Draw each period's standard from a tile. Only thresholds outlast the next one."""
        sample = SortedBaseline(base, self._n_padded)
        for span, change, has_thresholds in self._periods:
            sample.apply(change)
            cycle, values = None, sample.values
            if self._removes_cycle:
                cycle, values = sample.anomalies(change.held)
            ranked = values, self._windows, self._quantiles(sample)
            as_thresholds = has_thresholds or must_last
            yield _Standard(span, cycle, find_thresholds(*ranked) if as_thresholds else ranked)

    def _quantiles(self, sample: SortedBaseline) -> Quantiles:
        present = sample.present if sample.is_uneven else sample.present[: self._windows[-1]]
        found = locate(present, sample.values.shape[1], self._windows, self._lower)
        return Quantiles(*found, self._weights)
