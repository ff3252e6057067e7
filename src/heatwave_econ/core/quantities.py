"""A daily quantity is what can be measured: a stored variable, or one made from several."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.variables import VARIABLES

Temperature = Literal["tmax", "tmin", "tmean", "wet_bulb"]
QuantityName = Literal["tmax", "tmin", "tmean", "wet_bulb", "dew_point", "rain"]


class Quantity(NamedTuple):
    words: str
    unit: str
    made_from: tuple[str, ...]

    def amount(self, *values: float) -> str:
        """Write a value, or a range of two, with its unit.

        >>> QUANTITIES["tmin"].amount(-5), QUANTITIES["rain"].amount(1, 2.5)
        ('−5 °C', '1 to 2.5 mm')
        """
        numbers = " to ".join(f"{value:.12g}" for value in values)
        return f"{numbers.replace('-', '−')} {self.unit}"


QUANTITIES = {
    "tmax": Quantity("maximum temperature", "°C", ("tmax",)),
    "tmin": Quantity("minimum temperature", "°C", ("tmin",)),
    "tmean": Quantity("mean temperature", "°C", ("tmax", "tmin")),
    "wet_bulb": Quantity("wet-bulb temperature", "°C", ("tmax", "dew_point")),
    "dew_point": Quantity("dew point", "°C", ("dew_point",)),
    "rain": Quantity("rain", "mm", ("rain",)),
}


def stored_for(quantities: Iterable[str], held: Collection[str] | None = None) -> list[str]:
    """List the variables that the quantities are made from.

    The mean temperature is the middle of the extremes, unless weather that lacks one of them has
    a mean of its own among the variables `held`. Such weather is refused for what needs both.
    """
    quantities = set(quantities)
    if held is None or "tmean" not in held or {"tmax", "tmin"} <= set(held):
        needed = {variable for name in quantities for variable in QUANTITIES[name].made_from}
        return [variable for variable in VARIABLES if variable in needed]
    needed = {*stored_for(quantities - {"tmean"}), *(quantities & {"tmean"})}
    if lacking := [name for name in ("tmax", "tmin") if name in needed and name not in held]:
        raise Unavailable(
            f"The weather has a daily mean temperature, but no {' or '.join(lacking)}. Measure "
            "tmean, as with heatwaves.variables: [tmean]. Degree days need both extremes."
        )
    return [variable for variable in VARIABLES if variable in needed]


def in_name(value: float) -> str:
    """Spell a number as part of a column's name.

    >>> in_name(29.0), in_name(-2.5)
    ('29', 'minus2.5')
    """
    return f"{value + 0.0:.12g}".replace("-", "minus")
