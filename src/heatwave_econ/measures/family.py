"""A family of measures is given a `Block` of weather, and gives back what it `Measured`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.measures.humidity import wet_bulb

_MADE = {"tmean": lambda tmax, tmin: (tmax + tmin) / 2, "wet_bulb": wet_bulb}


@dataclass(frozen=True, eq=False)
class Block:
    """This holds some places' weather in all the years needed, and makes each quantity once."""

    stored: Mapping[str, np.ndarray]
    """Each variable is laid out as `[day, place]`."""
    reference: Block | None = None
    """Baselines come from this other weather for the same places and days, if there is any."""
    kept: dict[Hashable, Any] = field(default_factory=dict, init=False)
    """A family keeps here what it has drawn from a reference, which may serve many blocks."""
    _made: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def __getitem__(self, quantity: str) -> np.ndarray:
        if quantity in self.stored:
            return self.stored[quantity]
        if quantity not in self._made:
            parts = (self.stored[variable] for variable in QUANTITIES[quantity].made_from)
            self._made[quantity] = _MADE[quantity](*parts)
        return self._made[quantity]


class Measured(NamedTuple):
    features: np.ndarray
    """These are laid out as `[feature, period, place]`, and are NaN where they are missing."""
    hot_days: np.ndarray
    """These are `[rule, month, hot or judged, place]`, summed over the study's years."""
    histograms: np.ndarray = np.empty((0, 0, 0))
    """Only `DayCounts` has one, as `[1, bin, place]`."""

    @classmethod
    def without_rules(cls, features: np.ndarray) -> Measured:
        return cls(features, np.empty((0, 12, 2, features.shape[-1]), np.int32))


class Family(Protocol):
    """A family measures features together. It holds all that the settings and calendar fix."""

    quantities: tuple[str, ...]
    features: list[str]
    rules: list[str]
    """These are the keys of `Measures.hot_day_rules` whose hot days it counts."""

    def measure(self, block: Block) -> Measured: ...
