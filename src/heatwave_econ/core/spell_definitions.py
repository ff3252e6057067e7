"""Define heatwaves and cold spells, with their names and their meaning in words."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from heatwave_econ.core.features import Choice, Feature, Group
from heatwave_econ.core.quantities import QUANTITIES, in_name
from heatwave_econ.core.seasons import BUILT_IN, Season
from heatwave_econ.core.sentences import ordinal
from heatwave_econ.core.time import Time

# Each statistic has its words, and the thing of which there is one more when it rises by one.
STATISTICS = {
    "days": ("{} days", "{} day"),
    "longest": ("length of the longest {}", "day of the longest {}"),
    "count": ("number of {}s", "{}"),
    "excess": ("degrees beyond the threshold in {}s", "degree beyond the threshold on a {} day"),
}
_DAYS = {"tmax": "day", "tmin": "night"}
_VARIABLE_LABELS = {"tmax": "Day", "tmin": "Night", "tmean": "Daily mean", "wet_bulb": "Wet bulb"}
_NAME = re.compile(
    rf"(?P<variable>{'|'.join(_VARIABLE_LABELS)})_"
    r"(?:(?P<cold>cold_)?p(?P<percentile>\d+(?:\.\d+)?)_w(?P<window>\d+)"
    r"|(?P<side>above|below)_(?P<degc>(?:minus)?\d+(?:\.\d+)?))"
    r"_d(?P<min_days>\d+)(?(percentile)_(?P<baseline>fixed|moving))"
    rf"_(?P<measure>(?:{'|'.join(STATISTICS)})(?:_(?P<season>\w+))?)"
)


class SpellMeasure(NamedTuple):
    name: str
    statistic: str
    season: Season
    is_built_in: bool
    """This is true for the year or a quarter, and false for a season that the user named."""

    @classmethod
    def named(cls, name: str, seasons: Mapping[str, Season]) -> SpellMeasure:
        statistic, _, period = name.partition("_")
        return cls(name, statistic, {**seasons, **BUILT_IN}[period], period in BUILT_IN)


class PercentileSpell(NamedTuple):
    """The days in a row lie beyond what is usual for the place and the time of year."""

    variable: str
    percentile: float
    window_days: int
    min_days: int
    baseline: str
    is_cold: bool = False
    period: tuple[int, int] | None = None
    """Fixed baselines are pinned to these years."""

    @property
    def name(self) -> str:
        cold = "cold_" if self.is_cold else ""
        return (
            f"{self.variable}_{cold}p{self.percentile:.12g}"
            f"_w{self.window_days}_d{self.min_days}_{self.baseline}"
        )

    @property
    def group(self) -> Group:
        rank, window = ordinal(self.percentile), f"{self.window_days}-day window"
        pinned = self.period if self.baseline == "fixed" else None
        years = f" of {pinned[0]}–{pinned[1]}" if pinned else ""
        side = "below " if self.is_cold else ""
        choices = {
            "percentile": Choice(value=self.percentile, label=side + rank),
            "window_days": Choice(value=self.window_days, label=window),
            "min_days": Choice(value=self.min_days, label=f"{self.min_days}+ days"),
            "baseline": Choice(value=self.baseline, label=self.baseline),
        }
        threshold = f"the {rank} percentile of a {window}, on a {self.baseline} baseline{years}"
        return _group(self, choices, threshold)


class ThresholdSpell(NamedTuple):
    """The days in a row lie beyond one temperature, which is the same everywhere and all year."""

    variable: str
    degc: float
    min_days: int
    is_cold: bool = False

    @property
    def name(self) -> str:
        return f"{self.variable}_{_side(self)}_{in_name(self.degc)}_d{self.min_days}"

    @property
    def group(self) -> Group:
        threshold = QUANTITIES[self.variable].amount(self.degc)
        label = f"{_side(self)} {threshold}"
        choices = {
            "threshold": Choice(value=label, label=label),
            "min_days": Choice(value=self.min_days, label=f"{self.min_days}+ days"),
        }
        return _group(self, choices, threshold)


Spell = PercentileSpell | ThresholdSpell


def spell_features(spell: Spell, measures: Iterable[SpellMeasure], time: Time) -> list[Feature]:
    group, noun = spell.group, "cold spell" if spell.is_cold else "heatwave"
    features = []
    for name, statistic, season, _ in measures:
        words, unit = (text.format(noun) for text in STATISTICS[statistic])
        if time is not Time.YEAR and statistic in ("count", "longest"):
            words += " begun"
        features.append(
            Feature(
                name=f"{group.name}_{name}",
                group=group,
                measure=name,
                measure_words=words + time.suffix(season),
                unit=unit + season.suffix,
            )
        )
    return features


def feature_named(
    name: object, seasons: Mapping[str, Season] | None = None, time: Time = Time.YEAR
) -> Feature | None:
    """Find the spell's feature that has this name, if there is one.

    >>> feature_named("tmin_p92.5_w5_d3_fixed_days_q1").label
    'Night, 92.5th, 5-day window, 3+ days, fixed: heatwave days in January–March'
    >>> feature_named("tmin_p92.5_w5_d3_fixed_days_squared") is None
    True
    """
    seasons = seasons or {}
    parts = _NAME.fullmatch(str(name))
    if not parts or (parts["season"] or "") not in {*BUILT_IN, *seasons}:
        return None
    variable, min_days = parts["variable"], int(parts["min_days"])
    spell: Spell
    if parts["side"]:
        degc = float(parts["degc"].replace("minus", "-"))
        spell = ThresholdSpell(variable, degc, min_days, parts["side"] == "below")
    else:
        rule = float(parts["percentile"]), int(parts["window"])
        spell = PercentileSpell(variable, *rule, min_days, parts["baseline"], bool(parts["cold"]))
    [feature] = spell_features(spell, [SpellMeasure.named(parts["measure"], seasons)], time)
    return feature.changed(name=str(name))


def _side(spell: Spell) -> str:
    return "below" if spell.is_cold else "above"


def _group(spell: Spell, choices: dict[str, Choice], threshold: str) -> Group:
    variable = spell.variable
    choices = {"variable": Choice(value=variable, label=_VARIABLE_LABELS[variable]), **choices}
    run = f"{spell.min_days} or more {_DAYS.get(variable, 'day')}s in a row"
    having = "" if variable in _DAYS else f" with a {QUANTITIES[variable].words}"
    return Group(
        name=spell.name,
        kind="cold_spell" if spell.is_cold else "heatwave",
        variable=variable,
        label=", ".join(choice.label for choice in choices.values()),
        words=f"{run}{having} {_side(spell)} {threshold}",
        choices=choices,
    )
