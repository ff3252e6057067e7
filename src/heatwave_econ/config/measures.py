"""These settings say what is measured in the weather, and so which weather is needed."""

import re
from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from heatwave_econ.config.index_kinds import KINDS, AnyIndex, Index
from heatwave_econ.config.spell_settings import MAX_MISSING_DAYS, Heatwaves
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.origin import HotDayRule
from heatwave_econ.core.quantities import QUANTITIES, stored_for
from heatwave_econ.core.seasons import BUILT_IN, Season
from heatwave_econ.core.settings_group import NULLABLE, SettingsGroup, Year
from heatwave_econ.core.spell_definitions import (
    PercentileSpell,
    Spell,
    SpellMeasure,
    spell_features,
)
from heatwave_econ.core.time import Time

__all__ = ["Heatwaves", "Measures", "Years"]

MAX_FEATURES = 5000
NOTHING_MEASURED = "heatwaves is null and indices is empty. Give something to measure"
OTHER_COLUMNS = re.compile(
    r"region|fips|year|month|name|parent|state|latitude|longitude|population|weight|value"
    r"|lags|level|(growth|outcome)(_lag\d+)?"
)


def _name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", value):
        raise ValueError(f"{value!r} cannot be part of a column's name. Use letters, digits and _")
    return value


def _months(value: Any) -> Any:
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    if not is_pair or any(month not in range(1, 13) for month in value):
        raise ValueError("give its first and last month as numbers, such as [4, 9] or [12, 2]")
    return value


def _has_kind(index: Any) -> Any:
    if isinstance(index, str | list):
        raise ValueError("an index has a name and then its settings, as in mine: {kind: mean}")
    if isinstance(index, dict) and index.get("kind") not in KINDS:
        given = f"{index['kind']!r} is no kind of index" if "kind" in index else "kind is missing"
        raise ValueError(f"{given}. Use {', '.join(KINDS)}")
    return index


def _without_nulls(entries: Any) -> Any:
    """An entry that is set to null is dropped, as a robustness variant is."""
    if isinstance(entries, dict):
        return {name: entry for name, entry in entries.items() if entry is not None}
    return {} if entries is None else entries


def _auto_as(usual: int) -> BeforeValidator:
    return BeforeValidator(lambda year: usual if year == "auto" else year, Year | Literal["auto"])


def _cuts_a_quarter(months: tuple[int, int], time: Time) -> bool:
    return time is Time.QUARTER and (months[0] % 3, months[1] % 3) != (1, 0)


Name = Annotated[str, AfterValidator(_name)]
Months = Annotated[tuple[int, int], BeforeValidator(_months)]
Seasons = Annotated[dict[Name, Months], BeforeValidator(_without_nulls)]
Indices = Annotated[
    dict[Name, Annotated[AnyIndex, BeforeValidator(_has_kind)]], BeforeValidator(_without_nulls)
]


class Years(SettingsGroup):
    """An end that is `auto` is the published study's. A ready table replaces it with its own."""

    first: Annotated[Year, _auto_as(2000)]
    """`auto` is 2000, or a ready table's first year. Growth and change start a year later."""
    last: Annotated[Year, _auto_as(2019)]
    """`auto` is 2019, or a ready table's last year."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"last ({self.last}) is before first ({self.first}). Swap them")
        return self


class Measures(SettingsGroup):
    may_be_empty: ClassVar[bool] = False

    years: Years
    """A study takes 5 to 151 years."""
    time: Time = Time.YEAR
    """A row is a region in such a period. Tests always treat whole years as their blocks."""
    heatwaves: Annotated[Heatwaves | None, NULLABLE]
    """Every combination of the first five lists is one definition. `null` measures none."""
    seasons: Seasons = {}
    """Each entry has its first and last month, as in `{growing: [4, 9]}`."""
    indices: Indices = {}
    """Each entry is a group of features, such as bins. `null` drops one."""

    @model_validator(mode="after")
    def _seasons_exist(self) -> Self:
        if taken := set(self.seasons) & set(BUILT_IN):
            raise ValueError(f"seasons: {min(taken)} is a quarter of the year. Use another name")
        used = [(f"indices.{name}.season", index.season) for name, index in self.indices.items()]
        if self.heatwaves:
            used += [("heatwaves.measures", m.partition("_")[2]) for m in self.heatwaves.measures]
        for key, season in used:
            if (season or "") not in {*BUILT_IN, *self.seasons}:
                raise ValueError(
                    f"{key}: the season {season!r} is unknown. Use q1-q4, or give its first and "
                    f"last month, as in seasons: {{{season}: [4, 9]}}"
                )
            if season in self.seasons and _cuts_a_quarter(self.seasons[season], self.time):
                raise ValueError(
                    f"seasons.{season} begins or ends inside a quarter. Give whole quarters, such "
                    "as [4, 9], or use time: month"
                )
        for name, index in self.indices.items():
            if self.time is not Time.YEAR and index.kind == "mean" and index.season:
                raise ValueError(
                    f"indices.{name}.season: a {self.time} outside the season would have no mean. "
                    "Drop season"
                )
        heat = self.heatwaves
        needs_two = heat and heat.has_percentiles and "fixed" in heat.baselines and self.lead_years
        if needs_two and self.fixed_baseline[0] == self.fixed_baseline[1]:
            raise ValueError("heatwaves.baseline_years: a season across New Year needs 2 or more")
        return self

    @model_validator(mode="after")
    def _features_can_be_columns(self) -> Self:
        count = self.heatwaves.n_definitions * len(self.spell_measures) if self.heatwaves else 0
        count += sum(len(list(index.parts())) for index in self.indices.values())
        if not count and not self.may_be_empty:
            raise ValueError(NOTHING_MEASURED)
        if count > MAX_FEATURES:
            key = "heatwaves" if self.heatwaves else "indices"
            raise ValueError(
                f"{key}: {count:,} features exceed the limit of {MAX_FEATURES:,}. List fewer"
            )
        if self.indices:
            # model.controls takes the names of groups and of features alike.
            uses = Counter([*(spell.name for spell in self._spells), *self.indices])
            uses.update(f.name for f in self.catalogue.features if f.name != f.group.name)
            for name, times in uses.items():
                if times > 1 or name == self.time or OTHER_COLUMNS.fullmatch(name):
                    raise ValueError(f"indices: {name} would name two columns. Rename that index")
        return self

    @property
    def catalogue(self) -> Catalogue:
        measures = self.spell_measures
        features = [f for spell in self._spells for f in spell_features(spell, measures, self.time)]
        for name, index in self.indices.items():
            features += index.features(name, self.season_of(index), self.time)
        return Catalogue(features=features)

    @property
    def quantities(self) -> list[str]:
        """List the daily quantities that are measured."""
        measured = {spell.variable for spell in self._spells}
        measured.update(*(index.quantities for index in self.indices.values()))
        return [name for name in QUANTITIES if name in measured]

    @property
    def variables(self) -> list[str]:
        """List the variables to ask a source for. A daily mean may stand in for the extremes."""
        return stored_for(self.quantities)

    @property
    def weather_years(self) -> tuple[int, int]:
        """Return the first and last year of weather that is needed."""
        first, heat = self.years.first, self.heatwaves
        years = [first - self.lead_years, self.years.last]
        if self.time is Time.YEAR:
            years += [first - self.season_of(i).crosses_new_year for i in self.indices.values()]
        years += self.fixed_baseline
        if heat and heat.has_percentiles and "moving" in heat.baselines:
            years.append(first - self.lead_years - heat.baseline_years)
        return min(years), max(years)

    @property
    def fixed_baseline(self) -> tuple[int, int]:
        """Return its first and last year, or the study's own if no spell has a baseline."""
        first, heat = self.years.first, self.heatwaves
        if heat and heat.has_percentiles:
            return heat.baseline_period or (first - heat.baseline_years, first - 1)
        return first, self.years.last

    @property
    def spell_measures(self) -> list[SpellMeasure]:
        seasons = {name: Season(*months) for name, months in self.seasons.items()}
        names = self.heatwaves.measures_by(self.time) if self.heatwaves else []
        return [SpellMeasure.named(name, seasons) for name in names]

    @property
    def hot_day_rules(self) -> dict[str, HotDayRule]:
        """Return the rule of each column of hot_days.parquet, named as a one-day spell is."""
        return {
            spell._replace(min_days=1).name: HotDayRule(
                **{field: getattr(spell, field) for field in HotDayRule.model_fields}
            )
            for spell in self._spells
            if isinstance(spell, PercentileSpell)
        }

    @property
    def lead_years(self) -> int:
        """Count the years before the study's first in which spells are sought: one or none."""
        return int(any(measure.season.crosses_new_year for measure in self.spell_measures))

    @property
    def max_missing_days(self) -> int:
        """Return the most missing days that any feature allows in a place's year."""
        allowed = map(self.missing_days_allowed, self.indices.values())
        return max([self.heatwaves.max_missing_days if self.heatwaves else 0, *allowed])

    def season_of(self, index: Index) -> Season:
        return Season(*{**self.seasons, **BUILT_IN}[index.season or ""])

    def missing_days_allowed(self, index: Index) -> int:
        if index.max_missing_days is None:
            return self.heatwaves.max_missing_days if self.heatwaves else 0
        return index.max_missing_days

    def gaps_allowed(self, max_missing_days: int) -> int:
        """Count the days that one period may lack, which is about half of them at most."""
        return min(max_missing_days, MAX_MISSING_DAYS // self.time.per_year)

    @property
    def _spells(self) -> list[Spell]:
        return self.heatwaves.definitions if self.heatwaves else []
