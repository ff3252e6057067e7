"""The `heatwaves` settings say which runs of hot or cold days are counted, and how."""

from itertools import product
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from heatwave_econ.core.quantities import Temperature
from heatwave_econ.core.settings_group import LIST, NULLABLE, SOME, SettingsGroup, Year
from heatwave_econ.core.spell_definitions import (
    STATISTICS,
    PercentileSpell,
    Spell,
    ThresholdSpell,
)
from heatwave_econ.core.time import Time

MAX_BASELINE_YEARS = 100
MAX_MISSING_DAYS = 180
_PUBLISHED_MEASURES = {
    *("days", "longest", "count"),
    *("days_q1", "days_q2", "days_q3", "count_q1", "count_q2", "count_q3"),
}


def _in_percent(value: float) -> float:
    if 0 < value < 1:
        raise ValueError(f"{value:g} looks like a fraction. Write it in percent: {value * 100:g}")
    return value


def _hot(value: float) -> float:
    if 1 <= _in_percent(value) < 50:
        raise ValueError(
            f"most days are above percentile {value:g}. For cold spells, which lie below it, "
            f"write cold_percentiles: [{value:g}]"
        )
    if not 50 <= value < 100:
        raise ValueError(f"{value:g} is out of range. Use at least 50 and under 100, such as 95")
    return value


def _cold(value: float) -> float:
    if not 1 <= _in_percent(value) <= 50:
        raise ValueError(f"{value:g} is out of range. Cold days lie below it: use 1 to 50, as 5")
    return value


def _odd(value: int) -> int:
    if value % 2 == 0:
        raise ValueError(f"{value} days have no middle day. Use {value - 1} or {value + 1}")
    return value


def _measure(value: str) -> str:
    if value.partition("_")[0] not in STATISTICS or value.endswith("_"):
        raise ValueError(
            f"{value!r} is unknown. Use days, longest, count or excess, alone or with _q1-_q4 "
            "or the name of a season"
        )
    return value


def _period(years: tuple[int, int]) -> tuple[int, int]:
    if not 0 < years[1] - years[0] < MAX_BASELINE_YEARS:
        raise ValueError(f"give the first and last of 2 to {MAX_BASELINE_YEARS} years")
    return years


def in_celsius(value: float) -> float:
    if not -90 <= value <= 60:
        raise ValueError(f"{value:g} is no air temperature in °C. Convert it from °F or kelvin")
    return value


Thresholds = dict[Temperature, Annotated[list[Annotated[float, AfterValidator(in_celsius)]], *LIST]]
MissingDays = Annotated[int, Field(ge=0, le=MAX_MISSING_DAYS)]


class Heatwaves(SettingsGroup):
    variables: Annotated[list[Temperature], *SOME]
    """These daily temperatures are compared with their thresholds."""
    percentiles: Annotated[list[Annotated[float, AfterValidator(_hot)]], *LIST]
    """A hot day is above this percentile of its baseline, from 50 to below 100."""
    window_days: Annotated[list[Annotated[int, Field(ge=1, le=181), AfterValidator(_odd)]], *SOME]
    """The baseline takes this odd number of days, centred on the calendar day."""
    min_days: Annotated[list[Annotated[int, Field(ge=1, le=366)]], *SOME]
    """A heatwave lasts at least so many days."""
    baselines: Annotated[list[Literal["fixed", "moving"]], *SOME]
    """`fixed` takes the years before the study, and `moving` those before each year."""
    baseline_years: Annotated[int, Field(ge=1, le=MAX_BASELINE_YEARS)]
    """A baseline has so many years."""
    measures: Annotated[list[Annotated[str, AfterValidator(_measure)]], *SOME]
    """Each is `days`, `longest`, `count` or `excess`, alone or with `_q1` to `_q4` or a season's
    name. By month or quarter, the default list means its first three."""
    quantile_type: Annotated[int, Field(ge=7, le=8)]
    """7 is NumPy's linear rule, and 8 is that of ETCCDI and xclim."""
    remove_seasonal_cycle: bool
    """Each calendar day's mean over the baseline is subtracted first."""
    cross_new_year: bool
    """A heatwave may run on into January."""
    max_missing_days: MissingDays
    """A place's period may lack so many days, which count as not hot."""
    baseline_period: Annotated[
        Annotated[tuple[Year, Year], AfterValidator(_period)] | None, NULLABLE
    ] = None
    """The fixed baseline has this first and last year."""
    cold_percentiles: Annotated[list[Annotated[float, AfterValidator(_cold)]], *LIST] = []
    """Cold spells lie below these percentiles, from 1 to 50."""
    above: Thresholds = {}
    """Spells also lie above these thresholds in °C, as in `{tmax: [35]}`."""
    below: Thresholds = {}
    """Cold spells also lie below these."""

    @model_validator(mode="after")
    def _defines_something(self) -> Self:
        if not self.n_definitions:
            raise ValueError("no spell is defined. List percentiles, or set heatwaves to null")
        if self.baseline_period and "fixed" not in self.baselines:
            raise ValueError("baseline_period pins the fixed baseline. Add fixed to baselines")
        if self.baseline_period and not self.has_percentiles:
            raise ValueError("only percentiles have a baseline. Set baseline_period to null")
        return self

    @property
    def has_percentiles(self) -> bool:
        return bool(self.percentiles or self.cold_percentiles)

    @property
    def n_definitions(self) -> int:
        """Count the definitions without listing them, so that too many are refused at once."""
        ranks = len(self.percentiles) + len(self.cold_percentiles)
        rules = len(self.variables) * ranks * len(self.window_days) * len(self.baselines)
        rules += sum(map(len, [*self.above.values(), *self.below.values()]))
        return rules * len(self.min_days)

    def measures_by(self, time: Time) -> list[str]:
        """List what is measured. Shorter rows take the place of the published list's quarters."""
        if time is not Time.YEAR and set(self.measures) == _PUBLISHED_MEASURES:
            return [name for name in self.measures if name in STATISTICS]
        return self.measures

    @property
    def definitions(self) -> list[Spell]:
        others = self.window_days, self.min_days, self.baselines
        relative = [
            PercentileSpell(*choice, is_cold, self.baseline_period)
            for is_cold, ranks in ((False, self.percentiles), (True, self.cold_percentiles))
            for choice in product(self.variables, ranks, *others)
        ]
        absolute = [
            ThresholdSpell(variable, *choice, is_cold)
            for is_cold, side in ((False, self.above), (True, self.below))
            for variable, thresholds in side.items()
            for choice in product(thresholds, self.min_days)
        ]
        return [*relative, *absolute]
