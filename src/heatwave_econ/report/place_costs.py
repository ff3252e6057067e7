"""Apply the estimate to each region's own weather: in an average year, its worst, and warmer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.features import Feature
from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.core.time import Time
from heatwave_econ.report import words
from heatwave_econ.report.amounts import absent_with, peak_word
from heatwave_econ.report.by_year import for_whole_years
from heatwave_econ.report.exhibits.estimate_tables import reference_in_words
from heatwave_econ.report.results import Results
from heatwave_econ.study.estimate.valuation import Valuation

AVERAGE_YEAR = "an average year"
_BENCHMARK = "A year with no such weather is a benchmark, which a place may never have had."


class Case(NamedTuple):
    """A case is what one kind of year does to each region, against another."""

    name: str
    label: str
    against: str
    """This noun phrase follows the word “against”."""
    table: pd.DataFrame
    """This is laid out as `Valuation.by_region` gives it."""
    years: pd.Series | None = None
    """Each region has its own year, if the `label` names one."""
    against_years: pd.Series | None = None
    """Each region has its own year, if `against` names one."""
    note: str = ""


class Costs(NamedTuple):
    cases: list[Case]
    people: pd.Series | None
    """An amount times this is a total. It is None if there are no totals, or they are private."""
    years: np.ndarray


def place_costs(results: Results) -> Costs | None:
    """Value every case in every region of the panel, unless the interval has no bounds.

    If the outcome may not be shown by region, its levels are set aside before anything is valued.
    """
    if not words.is_bounded(results.estimate.headline.interval):
        return None
    prices = Valuation.of(results)
    if not results.report.by_region:
        prices = replace(prices, level=np.ones(len(prices.ids)), people=None)
    cases = [*_observed_cases(_Weather(results, prices))]
    for section in results.sections:
        if section.by_region:
            cases += resolve_name(section.by_region)(results, prices)
    if prices.is_logged and not results.report.by_region:
        cases = [case._replace(table=case.table.filter(like="percent")) for case in cases]
    people = None if prices.people is None else prices.over_seasons(prices.people)
    return Costs(cases, people, prices.years)


@dataclass(frozen=True, eq=False)
class _Weather:
    """This is the estimate's weather in the study's years, by the valuation's ids."""

    results: Results
    prices: Valuation

    @property
    def leading(self) -> Feature:
        feature = self.results.feature(self.results.estimate.headline.feature)
        return for_whole_years(feature, self.results.time)

    @cached_property
    def values(self) -> np.ndarray:
        """Give `[id, year, feature]`, with NaN in the periods that the panel lacks."""
        results, ids, time = self.results, self.prices.ids, self.results.time
        levels = results.levels
        season = np.zeros(len(ids), int) if time is Time.YEAR else ids.get_level_values(1) - 1
        periods = time.per_year * self.prices.years + np.asarray(season, int)[:, None]
        rows = levels.ids.get_indexer(ids.get_level_values(0))[:, None]
        maps = [levels.map(n)[rows, periods - levels.periods[0]] for n in results.estimate.names]
        is_studied = np.isin(periods, np.unique(time.periods_of(results.panel_rows)))
        return np.where(is_studied[..., None], np.stack(maps, axis=-1), np.nan)

    @cached_property
    def average(self) -> pd.DataFrame:
        return self._table(np.nanmean(self.values, axis=1))

    @cached_property
    def anomalies(self) -> np.ndarray:
        return self.values - self.average.to_numpy()[:, None]

    def year_of_most(self, scores: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
        """Give the anomalies of each region's year of highest `[region, year]` score, and the year.

        Of equal years it takes the latest. A year that lacks some of its weather does not count. If
        the estimate cannot score one that does, the region has no such year.
        """
        prices = self.prices
        lacks_weather = np.isnan(prices.season_shares @ self.anomalies.sum(axis=2))
        scores = np.where(lacks_weather, -np.inf, scores)
        chosen = scores.shape[1] - 1 - scores[:, ::-1].argmax(axis=1)
        has_one = np.isfinite(scores.max(axis=1))
        anomalies = self.anomalies[np.arange(len(prices.ids)), chosen[prices.owners]]
        anomalies[~has_one[prices.owners]] = np.nan
        years = pd.Series(prices.years[chosen], prices.regions)[has_one]
        return self._table(anomalies), years

    def leading_by_year(self) -> np.ndarray:
        position = self.results.estimate.names.index(self.leading.name)
        by_id = pd.DataFrame(self.values[..., position])
        return by_id.groupby(self.prices.owners).sum(skipna=False).to_numpy()

    def _table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.prices.ids, self.results.estimate.names)


def _observed_cases(weather: _Weather) -> Iterator[Case]:
    """Compare with a year without heat or, if there can be none, with the region's mildest."""
    prices, leading = weather.prices, weather.leading
    label, note, scores = _worst_year(weather)
    excess, years = weather.year_of_most(scores)
    if found := _without_heat(weather):
        without, against = found
        yield Case(
            "usual", "An average year", against, prices.by_region({}, without), note=_BENCHMARK
        )
        yield Case("worst", label, against, prices.by_region(excess, without), years, note=note)
    else:
        mildest, its_years = weather.year_of_most(-weather.leading_by_year())
        is_heat = peak_word(leading) == "hottest"
        against = "its coolest year" if is_heat else f"its year of lowest {leading.measure_words}"
        yield Case(
            "usual", "An average year", against, prices.by_region({}, mildest), None, its_years
        )
    yield Case("excess", label, AVERAGE_YEAR, prices.by_region(excess), years, note=note)


def _worst_year(weather: _Weather) -> tuple[str, str, np.ndarray]:
    """Name the year to single out, say how it is chosen, and give each `[region, year]` its score.

    Of one feature it has the most. With several, it moves the outcome furthest the way that the
    headline does. Nothing tells whether a rise is bad, so such a year is called the peak one.
    """
    results, leading = weather.results, weather.leading
    if len(results.estimate.features) == 1:
        is_harsh = peak_word(leading) == "hottest" or leading.group.choices
        label = f"Its {'worst' if is_harsh else 'peak'} year"
        note = f"{label} is the one in which {leading.measure_words} peaked."
        return label, note, weather.leading_by_year()
    falls = results.estimate.headline.estimate < 0
    label, moved = ("Its worst year", "lowered") if falls else ("Its peak year", "raised")
    note = (
        f"{label} is the one whose weather, by all of the estimate’s coefficients together, "
        f"{moved} {results.outcome.name} most."
    )
    effects = weather.prices.yearly_effects(weather.anomalies)
    return label, note, -effects if falls else effects


def _without_heat(weather: _Weather) -> tuple[pd.DataFrame, str] | None:
    """Give the change that takes the heat out of an average year, and name the year that is left.

    Under a smooth daily curve, every day that is hotter than the reference is set to it. The days
    are counted for whole years, so a study by months or quarters cannot do that.
    """
    results, leading, found = weather.results, weather.leading, weather.results.estimate
    curve = found.curve
    if absent := absent_with(leading, found):
        against = f"a year with no {leading.unit}"
        if curve and leading.group.kind == "bins":
            against += f", in which those days are {reference_in_words(curve)}"
        return -weather.average[absent], against
    if found.headline.at is None or results.time is not Time.YEAR or curve is None:
        return None
    days, basis = results.levels.histograms.get(leading.group.name), basis_of(found.features)
    if days is None or basis is None or peak_word(leading) != "hottest":
        return None
    middles = (days.edges[:-1] + days.edges[1:]) / 2
    change = basis.at(np.minimum(middles, curve.reference)) - basis.at(middles)
    table = pd.DataFrame(days.days.astype(float) @ change, days.ids, basis.names)
    quantity = QUANTITIES[leading.group.variable]
    against = f"a year whose daily {quantity.words} never passes {quantity.amount(curve.reference)}"
    return table.reindex(weather.prices.ids), against
