"""Each kind of index declares its settings here, and the features that it has."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import not_
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import Field, model_validator

from heatwave_econ.config.spell_settings import MissingDays, in_celsius
from heatwave_econ.core.features import Feature, Group
from heatwave_econ.core.quantities import QUANTITIES, Quantity, QuantityName, in_name
from heatwave_econ.core.seasons import Season
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.settings_group import NULLABLE, SOME, SettingsGroup
from heatwave_econ.core.time import Time

Values = Annotated[list[float], *SOME, Field(max_length=200)]
MILD_DEGC = 18.0
MAX_KNOTS = 12


class Part(NamedTuple):
    """This describes one feature of an index, whatever the index's name and season."""

    suffix: str
    words: str
    unit: str
    span: tuple[float, float] | None = None
    threshold: float | None = None
    power: int = 1
    term: int = 1


class Index(SettingsGroup):
    kind: str
    season: Annotated[str | None, NULLABLE] = None
    """The index covers this season or quarter, and otherwise the whole year."""
    max_missing_days: Annotated[MissingDays | None, NULLABLE] = None
    """This replaces `heatwaves.max_missing_days`."""

    @property
    def quantities(self) -> tuple[str, ...]:
        """List the daily quantities that its arithmetic is given, in order."""
        raise NotImplementedError

    @property
    def words(self) -> str:
        raise NotImplementedError

    def parts(self) -> Iterator[Part]:
        raise NotImplementedError

    def group(self, name: str, season: Season, time: Time) -> Group:
        words = self.words + season.suffix
        return Group(
            name=name,
            kind=self.kind,
            variable=self.quantities[0] if len(self.quantities) == 1 else "",
            label=capital(words),
            words=words,
            season=season,
        )

    def features(self, name: str, season: Season, time: Time = Time.YEAR) -> list[Feature]:
        group = self.group(name, season, time)
        return [
            Feature(
                name=f"{name}_{part.suffix}" if part.suffix else name,
                group=group,
                measure=part.suffix,
                measure_words=part.words + time.suffix(season),
                unit=part.unit + season.suffix,
                span=part.span,
                threshold=part.threshold,
                power=part.power,
                term=part.term,
            )
            for part in self.parts()
        ]


class OfOneQuantity(Index):
    variable: QuantityName

    @property
    def quantities(self) -> tuple[str, ...]:
        return (self.variable,)

    @property
    def quantity(self) -> Quantity:
        return QUANTITIES[self.variable]


class DegreeDays(Index):
    kind: Literal["degree_days"]
    """The degree days between each two edges, and above the last, are summed."""
    edges: Values
    """These rising values bound the ranges."""
    # The defaults are not written out, since packages name their folders by these settings.
    variable: Annotated[Literal["tmean"] | None, NULLABLE, Field(exclude_if=not_)] = None
    """With `tmean` a day stays at its mean. Otherwise it follows a sine wave from low to high."""
    under: Annotated[bool, Field(exclude_if=not_)] = False
    """The degrees below the first edge are a feature too."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _check_values(self.edges, QUANTITIES["tmean"], rising="edges")
        return self

    @property
    def quantities(self) -> tuple[str, ...]:
        return (self.variable,) if self.variable else ("tmax", "tmin")

    @property
    def words(self) -> str:
        return "degree days"

    def parts(self) -> Iterator[Part]:
        lowest = [-math.inf] if self.under else []
        for span in pairwise([*lowest, *self.edges, math.inf]):
            suffix, within = _range(span, QUANTITIES["tmean"])
            yield Part(suffix, f"degree days {within}", f"degree day {within}", span)


class Bins(OfOneQuantity):
    kind: Literal["bins"]
    """The days in each range are counted."""
    variable: QuantityName = "tmean"
    """This daily quantity is measured."""
    edges: Values
    """These rising values bound the ranges."""
    omit: Annotated[float | None, NULLABLE] = None
    """The bin that holds this value is the reference. Otherwise it is that of 18 °C, or of no
    rain."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _check_values(self.edges, self.quantity, rising="edges")
        return self

    @property
    def omitted(self) -> int:
        usual = 0 if self.variable == "rain" else MILD_DEGC
        return bisect_right(self.edges, usual if self.omit is None else self.omit)

    @property
    def words(self) -> str:
        return f"bins of daily {self.quantity.words}"

    def parts(self) -> Iterator[Part]:
        for position, span in enumerate(pairwise([-math.inf, *self.edges, math.inf])):
            if position != self.omitted:
                suffix, within = _range(span, self.quantity)
                having = f"with {self.quantity.words} {within}"
                yield Part(suffix, f"days {having}", f"day {having}", span)


class DaysBeyond(OfOneQuantity):
    thresholds: Values
    """Each of these gives a feature."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _check_values(self.thresholds, self.quantity)
        return self

    @property
    def side(self) -> str:
        return self.kind.removeprefix("days_")

    @property
    def words(self) -> str:
        only = self.quantity.amount(self.thresholds[0])
        beyond = only if len(self.thresholds) == 1 else "fixed thresholds"
        return f"days with {self.quantity.words} {self.side} {beyond}"

    def parts(self) -> Iterator[Part]:
        for value in self.thresholds:
            having = f"with {self.quantity.words} {self.side} {self.quantity.amount(value)}"
            suffix = f"{self.side}_{in_name(value)}"
            yield Part(suffix, f"days {having}", f"day {having}", threshold=value)


class DaysAbove(DaysBeyond):
    kind: Literal["days_above"]
    """The days strictly above a threshold are counted."""
    variable: QuantityName = "tmax"
    """This daily quantity is measured."""


class DaysBelow(DaysBeyond):
    kind: Literal["days_below"]
    """The days strictly below a threshold are counted."""
    variable: QuantityName = "tmin"
    """This daily quantity is measured."""


class Polynomial(OfOneQuantity):
    """Each day's value is raised to each power, and those are summed over the season."""

    kind: Literal["polynomial"]
    """Each day's powers are summed."""
    variable: QuantityName = "tmean"
    """This daily quantity is measured."""
    degree: Annotated[int, Field(ge=1, le=6)] = 4
    """This is the highest power."""

    @property
    def words(self) -> str:
        return f"a polynomial of degree {self.degree} in daily {self.quantity.words}"

    def group(self, name: str, season: Season, time: Time) -> Group:
        return _labelled_without_article(super().group(name, season, time))

    def parts(self) -> Iterator[Part]:
        yield _sum_of_values(self.quantity)
        for power in range(2, self.degree + 1):
            words = f"sum of the {_raised(power)}s of daily {self.quantity.words}"
            yield Part(str(power), words, f"unit of the {words}", term=power)


class Spline(OfOneQuantity):
    """Each term of a restricted cubic spline in a day's value is summed over the season."""

    kind: Literal["spline"]
    """Each day's terms of a restricted cubic spline are summed."""
    variable: QuantityName = "tmean"
    """This daily quantity is measured."""
    knots: Values
    """The spline has these 3 to 12 rising knots."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if not 3 <= len(self.knots) <= MAX_KNOTS:
            raise ValueError(f"give 3 to {MAX_KNOTS} knots, as in knots: [0, 10, 20, 30]")
        _check_values(self.knots, self.quantity, rising="knots")
        return self

    @property
    def words(self) -> str:
        return f"a restricted cubic spline in daily {self.quantity.words}"

    def group(self, name: str, season: Season, time: Time) -> Group:
        group = super().group(name, season, time).changed(knots=tuple(self.knots))
        return _labelled_without_article(group)

    def parts(self) -> Iterator[Part]:
        yield _sum_of_values(self.quantity)
        for term, knot in enumerate(self.knots[:-2], start=2):
            start = self.quantity.amount(knot)
            words = f"spline term of daily {self.quantity.words} from {start}"
            yield Part(str(term), words, f"unit of the {words}", term=term)


class MeanOrTotal(OfOneQuantity):
    degree: Annotated[int, Field(ge=1, le=6)] = 1
    """The period's value is raised to the powers up to this."""

    def group(self, name: str, season: Season, time: Time) -> Group:
        words = self.words + time.suffix(season)
        return super().group(name, season, time).changed(words=words, label=capital(words))

    def parts(self) -> Iterator[Part]:
        yield Part("", self.words, f"{self.quantity.unit} of {self.words}")
        for power in range(2, self.degree + 1):
            words = f"{_raised(power)} of {self.words}"
            yield Part(str(power), words, f"unit of the {words}", power=power)


class Mean(MeanOrTotal):
    kind: Literal["mean"]
    """The days' values are averaged."""
    variable: QuantityName = "tmean"
    """This daily quantity is measured."""

    @property
    def words(self) -> str:
        return f"average daily {self.quantity.words}"


class Total(MeanOrTotal):
    kind: Literal["total"]
    """The days' values are summed."""
    variable: QuantityName = "rain"
    """This daily quantity is measured."""

    @property
    def words(self) -> str:
        return f"total {self.quantity.words}"


_Kinds = DegreeDays | Bins | DaysAbove | DaysBelow | Polynomial | Spline | Mean | Total
AnyIndex = Annotated[_Kinds, Field(discriminator="kind")]
KINDS = [get_args(kind.model_fields["kind"].annotation)[0] for kind in get_args(_Kinds)]


def _raised(power: int) -> str:
    return {2: "square", 3: "cube"}.get(power, f"{power}th power")


def _sum_of_values(quantity: Quantity) -> Part:
    words = f"sum of daily {quantity.words}"
    return Part("1", words, f"{quantity.unit} of the {words}")


def _labelled_without_article(group: Group) -> Group:
    return group.changed(label=capital(group.words.removeprefix("a ")))


def _check_values(values: list[float], quantity: Quantity, *, rising: str = "") -> None:
    """`rising` names the setting, if its values must be in order."""
    if rising and values != sorted(values):
        raise ValueError(f"{rising} must rise. Write {[float(f'{v:g}') for v in sorted(values)]}")
    if quantity.unit == "°C":
        for value in values:
            in_celsius(value)


def _range(span: tuple[float, float], quantity: Quantity) -> tuple[str, str]:
    """Spell a range for a column's name, and in words."""
    low, high = span
    if low == -math.inf:
        return f"under_{in_name(high)}", f"under {quantity.amount(high)}"
    if high == math.inf:
        return f"over_{in_name(low)}", f"over {quantity.amount(low)}"
    return f"{in_name(low)}_{in_name(high)}", f"from {quantity.amount(low, high)}"
