"""Each kind of index declares its settings here, and the features that it has."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import Field, model_validator

from heatwave_econ.config.spell_settings import MissingDays, in_celsius
from heatwave_econ.core.features import Feature, Group
from heatwave_econ.core.quantities import QUANTITIES, Quantity, QuantityName, in_name
from heatwave_econ.core.seasons import Season
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.settings_group import NULLABLE, SOME, SettingsGroup

Values = Annotated[list[float], *SOME, Field(max_length=200)]
MILD_DEGC = 18.0


class Part(NamedTuple):
    """This describes one feature of an index, whatever the index's name and season."""

    suffix: str
    words: str
    unit: str
    span: tuple[float, float] | None = None
    power: int = 1


class Index(SettingsGroup):
    kind: str
    season: Annotated[str | None, NULLABLE] = None
    max_missing_days: Annotated[MissingDays | None, NULLABLE] = None
    """The default is that of `heatwaves`."""

    @property
    def quantities(self) -> tuple[str, ...]:
        """List the daily quantities that its arithmetic is given, in order."""
        raise NotImplementedError

    @property
    def words(self) -> str:
        raise NotImplementedError

    def parts(self) -> Iterator[Part]:
        raise NotImplementedError

    def features(self, name: str, season: Season) -> list[Feature]:
        words = self.words + season.suffix
        group = Group(
            name=name,
            kind=self.kind,
            variable=self.quantities[0] if len(self.quantities) == 1 else "",
            label=capital(words),
            words=words,
        )
        return [
            Feature(
                name=f"{name}_{part.suffix}" if part.suffix else name,
                group=group,
                measure=part.suffix,
                measure_words=part.words + season.suffix,
                unit=part.unit + season.suffix,
                span=part.span,
                power=part.power,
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
    edges: Values

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _check_values(self.edges, QUANTITIES["tmean"], ascending=True)
        return self

    @property
    def quantities(self) -> tuple[str, ...]:
        return ("tmax", "tmin")

    @property
    def words(self) -> str:
        return "degree days"

    def parts(self) -> Iterator[Part]:
        for span in pairwise([*self.edges, math.inf]):
            suffix, within = _range(span, QUANTITIES["tmean"])
            yield Part(suffix, f"degree days {within}", f"degree day {within}", span)


class Bins(OfOneQuantity):
    kind: Literal["bins"]
    variable: QuantityName = "tmean"
    edges: Values
    omit: Annotated[float | None, NULLABLE] = None
    """The bin that holds this value is left out. The default is 18 °C, or no rain."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _check_values(self.edges, self.quantity, ascending=True)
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

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _check_values(self.thresholds, self.quantity, ascending=False)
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
            yield Part(f"{self.side}_{in_name(value)}", f"days {having}", f"day {having}")


class DaysAbove(DaysBeyond):
    kind: Literal["days_above"]
    variable: QuantityName = "tmax"


class DaysBelow(DaysBeyond):
    kind: Literal["days_below"]
    variable: QuantityName = "tmin"


class Polynomial(OfOneQuantity):
    degree: Annotated[int, Field(ge=1, le=6)] = 1

    def parts(self) -> Iterator[Part]:
        yield Part("", self.words, f"{self.quantity.unit} of {self.words}")
        for power in range(2, self.degree + 1):
            raised = {2: "square", 3: "cube"}.get(power, f"{power}th power")
            words = f"{raised} of {self.words}"
            yield Part(str(power), words, f"unit of the {words}", power=power)


class Mean(Polynomial):
    kind: Literal["mean"]
    variable: QuantityName = "tmean"

    @property
    def words(self) -> str:
        return f"average daily {self.quantity.words}"


class Total(Polynomial):
    kind: Literal["total"]
    variable: QuantityName = "rain"

    @property
    def words(self) -> str:
        return f"total {self.quantity.words}"


_Kinds = DegreeDays | Bins | DaysAbove | DaysBelow | Mean | Total
AnyIndex = Annotated[_Kinds, Field(discriminator="kind")]
KINDS = [get_args(kind.model_fields["kind"].annotation)[0] for kind in get_args(_Kinds)]


def _check_values(values: list[float], quantity: Quantity, *, ascending: bool) -> None:
    if ascending and values != sorted(values):
        raise ValueError(f"edges must rise. Write {[float(f'{v:g}') for v in sorted(values)]}")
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
