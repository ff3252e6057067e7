"""Measure the spells of one quantity beyond fixed thresholds, all above or all below."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.spell_definitions import ThresholdSpell
from heatwave_econ.measures.family import Block, Measured
from heatwave_econ.measures.heatwaves.exceedance import mark_by_threshold
from heatwave_econ.measures.heatwaves.simd import LANES, in_tiles, tile_of
from heatwave_econ.measures.heatwaves.spell_statistics import SpellCounter


class ThresholdSpells:
    def __init__(self, spells: list[ThresholdSpell], measures: Measures, days: Days) -> None:
        first = spells[0]
        self._thresholds = sorted({spell.degc for spell in spells})
        min_days = sorted({spell.min_days for spell in spells})
        self._counter = SpellCounter(measures, min_days, days.calendar)
        self._judged = days.of_years(self._counter.days.first_year, measures.years.last)
        self._is_cold = first.is_cold
        self.quantities: tuple[str, ...] = (first.variable,)
        self.rules: list[str] = []
        self.features = [
            f"{first._replace(degc=degc, min_days=least).name}_{measure}"
            for degc, least, measure in product(self._thresholds, min_days, self._counter.names)
        ]

    def measure(self, block: Block) -> Measured:
        values = block[self.quantities[0]][self._judged]
        found = in_tiles(
            values.shape[1], lambda k: self._measure(tile_of(values, k, self._is_cold))
        )
        return Measured.without_rules(found.features)

    def _measure(self, judged: np.ndarray) -> Iterator[Measured]:
        # Thresholds take the weather's precision, so that a stored 30.1 is not above 30.1.
        degc = np.array(self._thresholds, judged.dtype).astype(float) * (-1 if self._is_cold else 1)
        buffers = self._counter.buffers(len(degc))
        every_day_alike = np.zeros(len(judged), int)
        thresholds = degc.repeat(LANES).reshape(1, -1, LANES)
        mark_by_threshold(judged, every_day_alike, (0, len(judged)), thresholds, *buffers)
        yield self._counter.count(*buffers)
