"""Where the raw files that a run's settings name are on disk, by their roles."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from heatwave_econ.config.load import SAMPLE_FILES
from heatwave_econ.config.locations import (
    DOWNLOADS,
    contents,
    is_url,
    is_zarr,
    local_path,
    outline_files,
    weather_files,
)
from heatwave_econ.config.table_files import table_files
from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.workflow.guard import Identity, identity
from heatwave_econ.workflow.records import read_makers
from heatwave_econ.workflow.runs import Run, Runs, has_weather

ROLES = (
    *("income", "outcome", "channel", "cpi", "counties", "regions"),
    *("population", "covariates", "warming", "weather", "weights"),
)
"""Here `weather` is a table of ready features, and `weights` the raster of `aggregation`."""


def location(run: Run, role: str) -> str | None:
    """Give the path or URL that the settings give for one of `ROLES`, or the first of several."""
    given = _setting(run, role)[1]
    path: Any = getattr(given, "path", given)
    return path[0] if isinstance(path, list) else path


def key_of(run: Run, role: str) -> str:
    """Name the setting that gives a role's file."""
    return _setting(run, role)[0]


def is_invented(run: Run, role: str) -> bool:
    """Tell whether the file is the sample's, which the workflow writes."""
    sample = run.source == "synthetic" and role in SAMPLE_FILES
    return sample and location(run, role) == f"data/{run.dataset_name}/raw/{SAMPLE_FILES[role]}"


def paths(run: Run, roles: Iterable[str]) -> dict[str, Path]:
    """Say where the files of these roles are on disk, or will be."""
    found = {}
    for role in roles:
        key, given = key_of(run, role), location(run, role)
        if given is None:
            raise InputError(f"Cannot run {run.name}: it needs {key}, which is not set.")
        found[role] = warming_files(run)[0] if role == "warming" else local_path(given)
        if not (is_url(given) or is_invented(run, role) or found[role].exists()):
            raise InputError(
                f"{key}: there is no {given}. Give a URL, or a path from {Path.cwd()}."
            )
    return found


def warming_files(run: Run) -> list[Path]:
    """List the climate models' files, of which `paths` gives only the first."""
    given = run.dataset.warming.path if run.dataset.warming else []
    if not given or is_url(given[0]):
        return list(map(local_path, given))
    key, files = key_of(run, "warming"), []
    for pattern in given:
        try:
            files += _matches((pattern,), key)
        except InputError:
            raise InputError(
                f"{key}: there is no NetCDF or Zarr at {pattern}. Give a path from {Path.cwd()}."
            ) from None
    return list(dict.fromkeys(files))


def files_read(run: Run, role: str) -> list[Path]:
    """List exactly the files that the reader of a role opens."""
    if role == "warming":
        return [file for path in warming_files(run) for file in contents(path)]
    path = paths(run, [role])[role]
    if role in ("counties", "regions") and run.dataset.outlines:
        return outline_files(path, run.dataset.outlines.layer)
    return contents(path) if is_zarr(path) else table_files(path)


def file_key(path: Path) -> Identity | Path:
    """Give what all spellings of one file's path share, even before the file is there."""
    return identity(path) or path.resolve()


def share_a_file(run: Run, role: str, *others: str) -> bool:
    """Tell whether a role's table is also that of one of the others, by whatever path."""

    def tables(name: str) -> set[Identity | Path]:
        given = location(run, name)
        return set(map(file_key, table_files(local_path(given)))) if given else set()

    return any(tables(role) & tables(other) for other in others)


def made_paths(run: Run, roles: Iterable[str]) -> list[str]:
    """List those files of these roles that a rule invents, or has yet to download."""
    found = paths(run, roles).items()
    return [path.as_posix() for role, path in found if is_invented(run, role) or not path.exists()]


def missing_downloads(runs: Runs) -> dict[str, str]:
    """Give the URLs that are still to be downloaded, by their files' names."""
    places = (location(run, role) for run in runs.values() for role in ROLES)
    urls = {place for place in places if place and is_url(place)}
    return {local_path(url).name: url for url in urls if not local_path(url).exists()}


def own_weather(run: Run) -> dict[str, list[Path]]:
    """List the user's files by variable. A pattern passes over those that the workflow wrote."""
    options, key = run.dataset.weather, key_of(run, "weather")
    if not isinstance(options, FileWeather):
        return {}
    files = {}
    for variable in run.stored.variables:
        if not (patterns := options.patterns(variable)):
            raise InputError(f"{key}: no file for {variable}. Set path, or {variable}.")
        files[variable] = _matches(tuple(patterns), key)
    return files


def named_files(run: Run) -> Iterator[tuple[str, Path]]:
    """List every file or folder on disk that a run's settings name, with its key."""
    key, weather = f"datasets.{run.dataset_name}", run.dataset.weather
    for role in ROLES:
        if (given := location(run, role)) and not is_url(given) and not is_invented(run, role):
            yield key_of(run, role), local_path(given)
    if not is_url(location(run, "warming") or ""):
        with suppress(InputError):  # Its own dataset's run reports that.
            yield from ((f"{key}.warming", path) for path in warming_files(run))
    if isinstance(weather, FileWeather):
        for pattern in {
            pattern for variable in VARIABLES for pattern in weather.patterns(variable)
        }:
            try:
                yield from ((f"{key}.weather", path) for path in _matches((pattern,), key))
            except InputError:
                continue  # Its own dataset's run reports that.
    for field in ("path", *getattr(weather, "secret", ())):
        if isinstance(given := getattr(weather, field, None), str):
            yield f"{key}.weather.{field}", local_path(given)


def _setting(run: Run, role: str) -> tuple[str, object]:
    if role == "weights":  # A package names its raster, but has only what was measured with it.
        return "aggregation.weights", run.settings.aggregation.raster if has_weather(run) else None
    given = run.dataset.ready_table if role == "weather" else getattr(run.dataset, role)
    return f"datasets.{run.dataset_name}.{role}", given


@cache
def _matches(patterns: tuple[str, ...], key: str) -> list[Path]:
    spelt_out = set(map(local_path, patterns))
    found = weather_files(list(patterns), key)
    files = [path for path in found if path in spelt_out or identity(path) not in _written()]
    if not files:
        raise InputError(f"{key}: {some(patterns)} matches only the workflow's own files.")
    return files


@cache
def _written() -> set[Identity | None]:
    """Identify the files that jobs wrote and that nobody has replaced."""
    files = ((Path(name), made) for name, made in read_makers().items())
    return {identity(p) for p, made in files if not p.is_relative_to(DOWNLOADS) and made.holds(p)}
