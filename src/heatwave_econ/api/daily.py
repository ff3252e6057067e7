"""Read a user's Dataset of daily weather a slab of places at a time, and check it on the way."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import prod

import numpy as np
import xarray as xr

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days, calendar_of, dates_of, iso
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.units import to_stored
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.store import BLOCK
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
_SAMPLED_EVERY = 100  # This counts days.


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
        self._with_data = np.empty(0, int)
        """The checks number a place by its position among these."""

    def visit(
        self, work: Callable[[Block, np.ndarray | slice], None], threads: int | None
    ) -> np.ndarray:
        """Check the weather, and give `work` each block with the numbers of its places.

        Places that have no weather at all, as at sea, are passed over. Return their numbers.
        """

        def run(slab: dict[str, np.ndarray], first: int, start: int) -> None:
            places = self._with_data[start : start + BLOCK]
            weather = {name: _columns(values, places - first) for name, values in slab.items()}
            is_run = places[-1] - places[0] < len(places)  # A slice is quicker to write to.
            target = slice(places[0], places[-1] + 1) if is_run else places
            work(self._block(weather, start), target)

        for first, slab in self._slabs():
            has_data = np.any([_has_data(values) for values in slab.values()], axis=0)
            done = len(self._with_data)
            self._with_data = np.append(self._with_data, first + np.flatnonzero(has_data))
            starts = range(done, len(self._with_data), BLOCK)
            list(in_parallel(partial(run, slab, first), starts, threads))
        self.intake.check_places_together()
        return np.setdiff1d(np.arange(self.n_places), self._with_data, assume_unique=True)

    def _slabs(self) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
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

    def _block(self, given: dict[str, np.ndarray], first_place: int) -> Block:
        """Check some places, and convert them to °C and mm if the measures depend on the unit."""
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

    def _describe(self, position: int) -> str:
        index = np.unravel_index(self._with_data[position], tuple(self.sizes.values()))
        labels = zip(self._labels.items(), index, strict=True)
        return ", ".join(f"{dim} {values[i]}" for (dim, values), i in labels) or "its one place"


def _has_data(values: np.ndarray) -> np.ndarray:
    """Mark the places of `[day, place]` that have any value. A few days settle most Datasets."""
    has_data = ~np.isnan(values[::_SAMPLED_EVERY]).all(axis=0)
    return np.asarray(has_data if has_data.all() else ~np.isnan(np.fmax.reduce(values)))


def _columns(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Copy some ascending places of `[day, place]` as floats, each run of neighbours at once."""
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    columns = np.empty((len(values), len(places)), np.result_type(values, np.float32))
    return np.concatenate([values[:, run[0] : run[-1] + 1] for run in runs], axis=1, out=columns)
