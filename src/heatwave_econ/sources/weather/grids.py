"""Read gridded weather, daily or hourly, from NetCDF or Zarr files, with one open at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np
from tqdm import tqdm

from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.overlaps import Grid
from heatwave_econ.core.units import to_stored
from heatwave_econ.core.variables import RAIN, VARIABLES
from heatwave_econ.io.store import Store
from heatwave_econ.sources.weather.boxes import chunks_of, plan_reads, read_box, slabs
from heatwave_econ.sources.weather.containers import Array, Container, open_container
from heatwave_econ.sources.weather.headers import (
    Axes,
    FileVariable,
    find_array,
    read_axes,
    read_header,
)
from heatwave_econ.sources.weather.matching import checked_grid
from heatwave_econ.sources.weather.stamps import DAY, date_of, day_number
from heatwave_econ.sources.weather.steps_to_days import DayMaker, RunningTotals
from heatwave_econ.sources.weather.timeline import Timeline, timeline_of
from heatwave_econ.sources.weather.weather_files import Coverage, WeatherFiles, unlike

MAX_GRID_CELLS = 50_000_000
_ONLY_STEP = np.array([0])


def read_grid(weather: WeatherFiles) -> Grid:
    """Return the cells of the first file that has the first variable. Staging checks the others."""
    variable, paths = next(iter(weather.files.items()))
    sought = VARIABLES[variable]
    for path in dict.fromkeys([*unlike(paths), *paths]):
        with open_container(path) as container:
            if found := find_array(container, sought, weather.options):
                axes = read_axes(container, found[0])
                if axes.latitude.size * axes.longitude.size == 1:  # Its steps may be worse still.
                    part = read_header(found[0], axes, sought, weather.options, is_named=True)
                    timeline_of([part], sought, weather.options)
                grid = checked_grid(axes.latitude, axes.longitude, path)
                if grid.size > MAX_GRID_CELLS:
                    raise InputError(
                        f"{path} is over the limit of {MAX_GRID_CELLS:,} cells. Crop it."
                    )
                return grid
    raise _lacks(weather, variable)


class GriddedWeather:
    """This reads the headers of all the files, and then copies the study's cells into a store.

    Opening a file of one step costs as much as reading it, so such files are opened only once:
    their cells wait in `spool` until all headers are known.
    """

    def __init__(
        self, weather: WeatherFiles, places: np.ndarray, years: tuple[int, int], spool: IO[bytes]
    ) -> None:
        self._options, self._years, self._spool = weather.options, years, spool
        self._grid = read_grid(weather)
        self._n_places = len(places)
        width = len(self._grid.longitude)
        self._plan = cache(partial(plan_reads, *np.divmod(places, width), width))
        self._spooled: dict[FileVariable, int] = {}
        self._first: FileVariable | None = None
        self._parts: dict[str, list[FileVariable]] = {variable: [] for variable in weather.files}
        self.origin = weather.origin

        for path, variables in tqdm(
            weather.by_path().items(), "Opening weather", delay=2, leave=False
        ):
            self._survey(path, variables)
        for variable, parts in self._parts.items():
            if not parts:
                raise _lacks(weather, variable)
            self._parts[variable] = [part for part in parts if part.is_named] or parts
        assert self._first
        self.days: Days = Days(*years, self._first.stamps.calendar)
        self._start: int = day_number(years[0], self.days.calendar)
        self._timelines: dict[str, Timeline] = {
            variable: timeline_of(parts, VARIABLES[variable], self._options)
            for variable, parts in self._parts.items()
        }

    def coverage(self, variable: str) -> Coverage:
        timeline, parts = self._timelines[variable], self._parts[variable]
        every = np.arange(len(self.days)) + self._start
        unlabelled = [timeline.days[part] for part in parts if not part.unit]
        ends = timeline.whole[[0, -1]] if len(timeline.whole) else every[:0]
        return Coverage(
            some((part.path for part in parts), most=1),
            np.isin(every, timeline.whole),
            np.isin(every, np.concatenate([every[:0], *unlabelled])),
            [date_of(day, self.days.calendar) for day in ends],
            timeline.ends_at_stamp,
            timeline.per_day > 1,
        )

    def copy_into(self, store: Store, *, has_running_totals: bool = False) -> None:
        """Write every day that has all its steps. Values without a unit stay as they are."""
        makers = {
            variable: DayMaker(store, VARIABLES[variable], timeline.per_day, has_running_totals)
            for variable, timeline in self._timelines.items()
        }
        # An hourly temperature is read once for both extremes.
        shared: dict[tuple[Path, str], dict[str, FileVariable]] = {}
        for variable, parts in self._parts.items():
            for part in parts:
                shared.setdefault((part.path, part.name), {})[variable] = part
        in_order = sorted(
            shared.values(), key=lambda each: _any_of(each).stamps.minutes.min(initial=2**62)
        )
        n_steps = sum(len(self._wanted(*next(iter(each.items())))[0]) for each in in_order)
        try:
            with tqdm(None, "Reading weather", n_steps, unit=" maps", delay=2, leave=False) as bar:
                for _, of_one_file in groupby(in_order, lambda each: _any_of(each).path):
                    with ExitStack() as stack:
                        opened = cache(lambda path: stack.enter_context(open_container(path)))
                        for parts_of in of_one_file:
                            for done in self._copy(parts_of, makers, opened):
                                bar.update(done)
        except RunningTotals:
            if self._options.utc_offset_hours:
                raise InputError(
                    f"{self.coverage(RAIN.name).source}: rain is a running total of each UTC day. "
                    "Give each hour's own amount, or set weather.utc_offset_hours: 0."
                ) from None
            self.copy_into(store, has_running_totals=True)

    def _survey(self, path: Path, variables: list[str]) -> None:
        with open_container(path) as container:
            axes_of: dict[tuple[str, ...], Axes] = {}
            for variable in map(VARIABLES.__getitem__, variables):
                if not (found := find_array(container, variable, self._options)):
                    continue
                array, is_named = found
                axes = axes_of.get(array.dims) or read_axes(container, array)
                part = read_header(array, axes, variable, self._options, is_named=is_named)
                if not self._first:
                    self._first = part
                    said = container.labels.get("source", container.labels.get("title", ""))
                    self.origin = self.origin.changed(
                        described_as=self.origin.described_as or str(said)
                    )
                if "synthetic" in container.labels:
                    self.origin = self.origin.changed(synthetic=True)
                if array.dims not in axes_of:
                    self._require_same(path, axes_of.setdefault(array.dims, axes))
                self._parts[variable.name].append(part)
                if len(axes.stamps.minutes) == 1 and self._may_be_needed(part):
                    self._set_aside(array, part)

    def _require_same(self, path: Path, axes: Axes) -> None:
        assert self._first
        is_same = self._grid.matches(Grid(axes.latitude, axes.longitude))
        if axes.stamps.calendar != self._first.stamps.calendar or not is_same:
            checked_grid(axes.latitude, axes.longitude, path)
            raise InputError(
                f"{path} has another grid or calendar than {self._first.path}. Give all "
                "temperatures one, and all rain one."
            )

    def _may_be_needed(self, part: FileVariable) -> bool:
        first, last = self._years
        start, end = (day_number(year, part.stamps.calendar) for year in (first, last + 1))
        return start - 1 <= part.stamps.minutes[0] // DAY <= end

    def _set_aside(self, array: Array, part: FileVariable) -> None:
        values = np.empty(self._n_places, np.float32)
        for rows in self._plan(chunks_of(array, part.dims)).row_blocks:
            for box in rows.boxes:
                values[rows.start + box.lanes] = read_box(array, part.dims, _ONLY_STEP, box)[0]
        self._spooled[part] = self._spool.tell()
        self._spool.write(values.data)

    def _wanted(self, variable: str, part: FileVariable) -> tuple[np.ndarray, np.ndarray]:
        """Return the steps within the study's years, and every step's position among its days."""
        days = self._timelines[variable].days[part] - self._start
        return np.flatnonzero((days >= 0) & (days < len(self.days))), days

    def _copy(
        self,
        parts: dict[str, FileVariable],
        makers: dict[str, DayMaker],
        opened: Callable[[Path], Container],
    ) -> Iterator[int]:
        """Copy one array of a file, and yield the number of steps in each read."""
        variable, part = next(iter(parts.items()))
        timeline = self._timelines[variable]
        wanted, days = self._wanted(variable, part)
        if not len(wanted):
            return

        def stored(values: np.ndarray) -> np.ndarray:
            return to_stored(values, part.unit or "C", 24 / timeline.per_day, reuse=True)

        if part in self._spooled:
            self._spool.seek(self._spooled[part])
            values = stored(
                np.frombuffer(bytearray(self._spool.read(4 * self._n_places)), np.float32)[None]
            )
            for variable in parts:
                makers[variable].add(days, part.stamps.minutes, 0, values)
            yield 1
            return
        array = opened(part.path).arrays[part.name]
        array.forget_chunks()
        plan = self._plan(chunks_of(array, part.dims))
        for steps in slabs(wanted, plan.steps):
            for rows in plan.row_blocks:
                if len(rows.boxes) == 1:
                    values = stored(read_box(array, part.dims, steps, rows.boxes[0]))
                else:
                    values = np.empty((len(steps), rows.size), np.float32)
                    for box in rows.boxes:
                        values[:, box.lanes] = stored(read_box(array, part.dims, steps, box))
                for variable in parts:
                    minutes = part.stamps.minutes[steps]
                    makers[variable].add(days[steps], minutes, rows.start, values)
            yield len(steps)


def _any_of(parts: dict[str, FileVariable]) -> FileVariable:
    return next(iter(parts.values()))


def _lacks(weather: WeatherFiles, variable: str) -> InputError:
    with open_container(weather.files[variable][0]) as container:
        return InputError(
            f"{container.path} has no {weather.options.own_name(variable) or variable}; it has "
            f"{some(container.data_names, 10) or 'no grid'}. {weather.how_to_name(variable)}"
        )
