"""What each measure of weather means. Nothing else reads meaning from a feature's name."""

from collections.abc import Iterable
from functools import cached_property

from heatwave_econ.core.records import Interval, Record
from heatwave_econ.core.sentences import capital

PAPER_FEATURE = "tmax_p95_w15_d6_moving_count"


class Choice(Record):
    """One of the decisions that make a definition, such as its percentile."""

    value: str | int | float
    label: str


class Group(Record):
    """Features that enter selection together: one definition's measures, or one index."""

    name: str
    kind: str
    """`heatwave`, `cold_spell`, an index's kind, or `own` for a user's column."""
    variable: str = ""
    label: str
    """A short form for tables and axes."""
    words: str
    """A noun phrase for prose."""
    choices: dict[str, Choice] = {}
    """Those that apply to a spell: variable, percentile, window_days, min_days, baseline, or a
    fixed threshold."""


class Feature(Record):
    name: str
    group: Group
    measure: str
    """What tells it from the rest of its group. Groups of one kind share their measures."""
    measure_words: str
    unit: str
    """What there is one more of when it rises by one."""
    span: Interval | None = None
    """The values of its variable that a bin or a range of degree days covers."""
    power: int = 1

    @property
    def label(self) -> str:
        if self.group.choices:
            return f"{self.group.label}: {self.measure_words}"
        is_own = self.group.kind == "own"
        return self.name if is_own else capital(self.measure_words)

    @classmethod
    def own(cls, name: str) -> "Feature":
        """A user's column, of which only the name is known: a group by itself."""
        group = Group(name=name, kind="own", label=name, words=name)
        return cls(name=name, group=group, measure="", measure_words=name, unit=f"unit of {name}")


class Catalogue(Record):
    """The features of a table, in the order of its columns, with each group's together."""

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
        """The features that a feature's or a group's name stands for; none for any other name."""
        return [f.name for f in self.members(name)] or [name] * (name in self.by_name)

    def only(self, names: Iterable[str]) -> "Catalogue":
        wanted = set(names)
        return Catalogue(features=[f for f in self.features if f.name in wanted])
