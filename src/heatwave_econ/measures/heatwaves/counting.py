"""From days that are marked hot to every measure of their spells, however they were marked."""

import numpy as np

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.seasons import WHOLE_YEAR, Season
from heatwave_econ.core.spell_definitions import STATISTICS
from heatwave_econ.measures.family import Measured
from heatwave_econ.measures.heatwaves.lanes import LANES
from heatwave_econ.measures.heatwaves.spells import measure_spells, tally_marks


class SpellCounter:
    def __init__(self, measures: Measures, min_days: list[int], calendar: str) -> None:
        assert measures.heatwaves
        years, settings, wanted = measures.years, measures.heatwaves, measures.spell_measures
        self.days = Days(years.first - measures.lead_years, years.last, calendar)
        """Those that must be marked."""
        self.n_years = years.last - years.first + 1
        self._min_days = np.array(min_days)
        self.names = [measure.name for measure in wanted]
        self.needs_excess = any(measure.statistic == "excess" for measure in wanted)
        self._lead = 12 * measures.lead_years
        self._max_missing = settings.max_missing_days
        # A gap anywhere in a year spoils its quarters, and a named season only if it lies inside.
        self._watched = [WHOLE_YEAR if m.is_built_in else m.season for m in wanted]
        rows = np.array(
            [
                (m, list(STATISTICS).index(statistic), self._lead + season.offset, season.n_months)
                for m, (_, statistic, season, _) in enumerate(wanted)
            ]
        )

        month = np.arange(len(self.days.month_starts) - 1)
        ordinary = np.isin(month, [0, self._lead]) if settings.cross_new_year else month % 12 == 0
        crosses = np.array([measure.season.crosses_new_year for measure in wanted])
        # Measures whose runs are cut at the same places are taken together.
        self._passes = [
            (is_cut, rows[uses])
            for uses, is_cut in ((~crosses, ordinary), (crosses, month == 0))
            if uses.any()
        ]

    def room(self, n_rules: int) -> tuple[np.ndarray, np.ndarray]:
        """For `[rule, day, lane]` marks, and for degrees beyond the threshold if any are needed."""
        shape = (len(self.days), LANES)
        return np.empty((n_rules, *shape), np.uint8), np.empty(
            (n_rules * self.needs_excess, *shape)
        )

    def count(self, marks: np.ndarray, beyond: np.ndarray) -> Measured:
        """Features come by rule, then by least length, then by measure."""
        starts, n_rules = self.days.month_starts, len(marks)
        shape = (n_rules, len(self._min_days), len(self.names), self.n_years, LANES)
        features = np.empty(shape, np.float32)
        for is_cut, rows in self._passes:
            measure_spells(marks, beyond, starts, is_cut, self._min_days, rows, features)

        tally = tally_marks(marks, starts)
        if (missing := tally[:, :, 1]).any():
            spoilt = {s: self._by_year(missing, s) > self._max_missing for s in {*self._watched}}
            is_spoilt = np.stack([spoilt[season] for season in self._watched], axis=1)
            np.copyto(features, np.nan, where=is_spoilt[:, None])
        hot_days = tally[:, self._lead :].reshape(n_rules, -1, 12, 2, LANES).sum(1, np.int32)
        month_days = np.diff(starts)[self._lead :].reshape(-1, 12).sum(axis=0)
        hot_days[:, :, 1] = month_days[:, None] - hot_days[:, :, 1]
        return Measured(features.reshape(-1, self.n_years, LANES), hot_days)

    def _by_year(self, monthly: np.ndarray, season: Season) -> np.ndarray:
        firsts = self._lead + season.offset + 12 * np.arange(self.n_years)
        return monthly[:, firsts[:, None] + np.arange(season.n_months)].sum(axis=2)
