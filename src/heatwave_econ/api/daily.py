"""Read a user's Dataset of daily weather a slab of places at a time, and check it on the way."""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np
import xarray as xr

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days, calendar_of, dates_of, iso
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.units import to_stored
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.measures.family import Block
from heatwave_econ.sources.weather.intake import (
    IN_PYTHON,
    Intake,
    find_variable,
    may_end_at_midnight,
    refuse_unknown_unit,
    unit_in,
)

SLAB_BYTES = 400_000_000


def variables_in(daily: xr.Dataset) -> dict[str, xr.DataArray]:
    """Return the variables that the Dataset's names or attributes make known."""
    if not isinstance(daily, xr.Dataset) or not hasattr(daily.indexes.get("time"), "year"):
        raise InputError("daily must be an xarray Dataset with a `time` dimension of dates.")
    held = {str(name): data for name, data in daily.items() if "time" in data.dims}
    attrs = {name: data.attrs for name, data in held.items()}
    found = {name: find_variable(attrs, variable) for name, variable in VARIABLES.items()}
    return {name: held[each.name] for name, each in found.items() if each and each.is_named}


class Daily:
    """This reads a Dataset's places, numbered in the order of `sizes`, the last one fastest."""

    def __init__(
        self,
        daily: xr.Dataset,
        measures: Measures,
        *,
        needs_units: bool,
        annual_rain_mm: float | None = None,
    ) -> None:
        held = variables_in(daily)
        variables = stored_for(measures.quantities, held)
        if absent := [variable for variable in variables if variable not in held]:
            raise InputError(
                f"daily has no {some(absent)}, which these measures are made from; it has "
                f"{some(daily.data_vars)}. Add or rename it; a daily mean is called tmean."
            )
        if text := [v for v in variables if held[v].dtype.kind not in "iuf"]:
            raise InputError(f"daily: {text[0]} holds no numbers. Convert it with .astype(float).")
        is_unclear = "rain" in variables and may_end_at_midnight(held["rain"].attrs)
        if is_unclear and not daily["time"].dt.hour.any():
            raise InputError(
                "daily has ERA5-Land's rain at 00:00, which is the total of the day before. Move "
                "its dates back a day unless you have, and delete its GRIB_stepType attribute."
            )
        self.days = Days(*measures.weather_years, calendar_of(daily.indexes["time"]))
        self._data = {v: held[v].variable for v in variables}
        first = held[variables[0]]
        self.sizes = {str(dim): size for dim, size in first.sizes.items() if dim != "time"}
        if other := [v for v in variables if set(held[v].dims) != set(first.dims)]:
            raise InputError(
                f"daily: {variables[0]} and {other[0]} need the same dimensions. Measure and "
                "aggregate each by itself, and merge the tables."
            )
        self._labels = {dim: daily[dim].to_numpy() for dim in self.sizes}
        self.intake = Intake(
            self.days,
            dict.fromkeys(variables, "daily"),
            self._describe,
            IN_PYTHON,
            measures.max_missing_days,
            annual_rain_mm,
        )
        self._steps, self._positions = self._find_days(daily.indexes["time"])
        self._needs_units = needs_units
        self._units = self._find_units()

    def slabs(self) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
        """Yield each slab's first place, and its variables as `[day, place]` in their own units."""
        per_place = len(self.days) * sum(data.dtype.itemsize for data in self._data.values())
        room, widths = max(SLAB_BYTES // per_place, 1), {}
        for dim, size in reversed(self.sizes.items()):
            widths[dim] = max(min(size, room), 1)
            room //= max(size, 1)
        start = 0
        for corner in product(*(range(0, n, widths[dim]) for dim, n in self.sizes.items())):
            where = {d: slice(i, i + widths[d]) for d, i in zip(self.sizes, corner, strict=True)}
            slab = {variable: self._read(data, where) for variable, data in self._data.items()}
            n_places = next(iter(slab.values())).shape[1]
            yield start, slab
            start += n_places
            slab.clear()

    def block(self, weather: dict[str, np.ndarray], first_place: int) -> Block:
        """Check some places, and convert them to °C and mm if the measures depend on the unit."""
        given = {
            v: np.ascontiguousarray(values, np.result_type(values, np.float32))
            for v, values in weather.items()
        }
        stored = {v: to_stored(values, self._units[v]) for v, values in given.items()}
        self.intake.check_block(stored, first_place)
        converts = [v for v in given if self._needs_units and self._units[v] != "C"]
        return Block(given | {variable: stored[variable] for variable in converts})

    @property
    def n_places(self) -> int:
        return prod(self.sizes.values())

    def _read(self, data: xr.Variable, where: dict[str, slice]) -> np.ndarray:
        part = data.isel({"time": self._steps, **where}).load().transpose("time", *self.sizes)
        values = part.to_numpy().reshape(len(self._positions), -1)
        if len(values) == len(self.days):
            return values
        whole = np.full((len(self.days), values.shape[1]), np.nan, np.result_type(values, "f4"))
        whole[self._positions] = values
        return whole

    def _find_days(self, times: object) -> tuple[slice | np.ndarray, np.ndarray]:
        """Return the steps along `time` that fall on the study's days, and those days' positions.

        Steps that are in order come as a slice, which copies nothing.
        """
        distinct, first, counts = np.unique(dates_of(times), return_index=True, return_counts=True)
        if (counts > 1).any():
            raise InputError(
                f"daily has several steps on {iso(distinct[counts > 1][0])}. Give one value a day."
            )
        present, ends = np.isin(self.days.dates, distinct), [*distinct[:1], *distinct[-1:]]
        self.intake.require_days(next(iter(self._data)), present, ends, "complete data for")
        positions = self.days.position(distinct)
        steps = first[positions >= 0]
        in_order = (np.diff(steps) == 1).all()
        return slice(steps[0], steps[-1] + 1) if in_order else steps, positions[positions >= 0]

    def _find_units(self) -> dict[str, str]:
        stated, unlabelled = {}, {}
        for name, data in self._data.items():
            if self._needs_units:
                refuse_unknown_unit(data.attrs, VARIABLES[name], f"daily: {name}", IN_PYTHON)
            if unit := unit_in(data.attrs, VARIABLES[name]):
                stated[name] = unit
            else:
                unlabelled[name] = np.arange(data.sizes["time"])[self._steps]
        return stated | self.intake.guess_units(
            unlabelled,
            lambda name, steps: self._data[name].isel(time=steps).to_numpy(),
            self.n_places,
            is_needed=self._needs_units,
        )

    def _describe(self, place: int) -> str:
        index = np.unravel_index(place, tuple(self.sizes.values()))
        labels = zip(self._labels.items(), index, strict=True)
        return ", ".join(f"{dim} {values[i]}" for (dim, values), i in labels) or "its one place"
