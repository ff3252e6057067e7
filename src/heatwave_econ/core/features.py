"""A catalogue says what each feature of the weather means, so that no code parses its name."""

from collections.abc import Iterable
from functools import cached_property

from heatwave_econ.core.records import Interval, Record
from heatwave_econ.core.seasons import Season
from heatwave_econ.core.sentences import capital

PAPER_FEATURE = "tmax_p95_w15_d6_moving_count"


class Choice(Record):
    """A choice is one of the decisions that make a definition, such as its percentile."""

    value: str | int | float
    label: str


class Group(Record):
    """A group's features enter selection together: one definition's measures, or one index."""

    name: str
    kind: str
    """This is `heatwave`, `cold_spell`, or an index's kind. A user's column is `own`, or `column`
    if it is known to be a quantity whose powers make a curve."""
    variable: str = ""
    label: str
    """Tables and axes use this short form."""
    words: str
    """Prose uses this noun phrase."""
    choices: dict[str, Choice] = {}
    """A spell has a variable, min_days, and a threshold or a percentile, window and baseline."""
    season: Season | None = None
    """An index is measured in these months."""
    knots: tuple[float, ...] = ()
    """A spline has these."""
    unit: str = ""
    """A `column` is in this unit."""


class Feature(Record):
    name: str
    group: Group
    measure: str
    """This tells it from the rest of its group. Groups of one kind share their measures."""
    measure_words: str
    unit: str
    """There is one more of this when the feature rises by one."""
    span: Interval | None = None
    """A bin or a range of degree days covers these values of its variable."""
    threshold: float | None = None
    """A count of days above or below a value has that value."""
    power: int = 1
    """A season's mean or total is raised to this, after it is averaged over the region."""
    term: int = 1
    """This numbers the terms of a daily polynomial or spline. The first is the day's value."""

    @property
    def label(self) -> str:
        if self.group.choices:
            return f"{self.group.label}: {self.measure_words}"
        is_bare = self.measure_words == self.name
        return self.name if is_bare else capital(self.measure_words)

    @classmethod
    def own(cls, name: str) -> Feature:
        """Describe a user's column, of which only the name is known, as a group by itself."""
        group = Group(name=name, kind="own", label=name, words=name)
        return cls(name=name, group=group, measure="", measure_words=name, unit=f"unit of {name}")


class Catalogue(Record):
    """This lists a table's features in the order of its columns, with each group's together."""

    features: list[Feature]

    @property
    def names(self) -> list[str]:
        return list(self.by_name)

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @cached_property
    def groups(self) -> dict[str, Group]:
        return {feature.group.name: feature.group for feature in self.features}

    def members(self, group: str) -> list[Feature]:
        return [feature for feature in self.features if feature.group.name == group]

    def named(self, name: str) -> list[str]:
        """List the features that a feature's or a group's name stands for, if any."""
        if members := self.members(name):
            return [feature.name for feature in members]
        return [name] if name in self.by_name else []

    def only(self, names: Iterable[str]) -> Catalogue:
        wanted = set(names)
        return Catalogue(features=[f for f in self.features if f.name in wanted])
