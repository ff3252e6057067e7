"""The raw files that a dataset names, and whether it has what a run needs."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from heatwave_econ.config.load import SAMPLE_FILES, defaults
from heatwave_econ.config.locations import (
    DOWNLOADS,
    contents,
    file_name,
    is_url,
    is_zarr,
    local_path,
    outline_files,
    weather_files,
)
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.config.table_files import table_files
from heatwave_econ.config.weather import FetchedWeather, FileWeather, Raster
from heatwave_econ.core.declarations import NEEDS_DAYS, OptionalSection
from heatwave_econ.core.errors import InputError, needs_extra, some
from heatwave_econ.core.quantities import QUANTITIES, stored_for
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.workflow.guard import Identity, identity
from heatwave_econ.workflow.records import read_makers
from heatwave_econ.workflow.runs import Run, Runs, has_weather

ROLES = (
    *("income", "outcome", "channel", "cpi", "counties", "regions"),
    *("population", "covariates", "warming", "weather", "weights"),
)
"""Here `weather` is a table of ready features, and `weights` the raster of `aggregation`."""

# These always go into the name of a package's features. Any other setting does only if it is not
# its default, so that adding one leaves the names in older packages valid.
_ALWAYS_NAMED = (
    *("variables", "percentiles", "window_days", "min_days", "baselines", "baseline_years"),
    *("measures", "quantile_type", "remove_seasonal_cycle", "cross_new_year", "max_missing_days"),
)


def location(run: Run, role: str) -> str | None:
    """Give the path or URL that the dataset gives for one of `ROLES`, or the first of several."""
    special = {"weather": run.dataset.ready_table, "weights": run.settings.aggregation.raster}
    given = special[role] if role in special else getattr(run.dataset, role)
    path: Any = getattr(given, "path", given)
    return path[0] if isinstance(path, list) else path


def key_of(run: Run, role: str) -> str:
    """Name the setting that gives a role's file."""
    return "aggregation.weights" if role == "weights" else f"datasets.{run.dataset_name}.{role}"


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
    key, files = f"datasets.{run.dataset_name}.warming", []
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


def made_paths(run: Run, roles: Iterable[str]) -> list[str]:
    """List those files of these roles that a rule invents, or has yet to download."""
    found = paths(run, roles).items()
    return [path.as_posix() for role, path in found if is_invented(run, role) or not path.exists()]


def missing_downloads(runs: Runs) -> dict[str, str]:
    """Give the URLs that are still to be downloaded, by their files' names."""
    places = (location(run, role) for run in runs.values() for role in ROLES)
    urls = {place for place in places if place and is_url(place)}
    return {local_path(url).name: url for url in urls if not local_path(url).exists()}


def outline_roles(run: Run) -> list[str]:
    """Name the role of the file that gives the regions."""
    return [run.dataset.outlines.key if run.dataset.outlines else "weather"]


def weight_roles(run: Run) -> list[str]:
    """Name the role of the file that weighs the cells, unless their areas do."""
    weights = run.settings.aggregation.weights
    if weights == "area" or not has_weather(run):
        return []
    return ["population" if weights == "population" else "weights"]


def feature_roles(run: Run) -> list[str]:
    return ["weather"] if run.is_ready else []


def outcome_roles(run: Run) -> list[str]:
    outcome = "income" if run.dataset.income else "outcome"
    return [outcome, "cpi"] if run.dataset.values.deflate else [outcome]


def channel_roles(run: Run) -> list[str]:
    channel = run.dataset.channel
    return ["channel", "cpi"] if channel and channel.deflate else ["channel"]


def covariates_named(run: Run) -> dict[str, list[str]]:
    """List the columns that the model takes from the covariates table, by what they must be.

    The `needed` ones are numbers. The `optional` ones may be in the outcome's table instead.
    """
    model, dataset = run.settings.model, run.dataset
    controls = [name for name in model.controls if not run.catalogue.named(name)]
    optional = [model.weight_column] if model.weight_column else []
    may_lack_people = dataset.outcome and not dataset.outcome.population_column
    if may_lack_people and (model.weights == "population" or model.family == "poisson"):
        optional.append("population")
    named = {
        "needed": [*model.covariates, *controls, *model.exposures],
        "labels": model.label_columns,
        "optional": optional if dataset.covariates else [],
    }
    return {kind: [*dict.fromkeys(map(str.lower, names))] for kind, names in named.items() if names}


def covariates_are_in(run: Run, *roles: str) -> bool:
    """Tell whether the covariates' file is also that of one of these roles."""
    own, others = location(run, "covariates"), (location(run, role) for role in roles)
    return own is not None and Path(own) in map(Path, filter(None, others))


def has_shared_covariates(run: Run) -> bool:
    """Tell whether the covariates' file has columns that play other parts, such as the outcome."""
    return covariates_are_in(run, "income", "outcome", "channel", "weather")


def weight_beside_outcome(run: Run) -> str | None:
    """Name the weights to seek in the outcome's table. If it is the covariates', those decide."""
    return None if covariates_are_in(run, "outcome") else run.settings.model.weight_column


def roles_used(run: Run, sections: Iterable[OptionalSection] = ()) -> list[str]:
    """List the roles of the files that a run reads, with these sections."""
    roles = [*feature_roles(run), *outcome_roles(run), *outline_roles(run), *weight_roles(run)]
    if covariates_named(run):
        roles.append("covariates")
    for section in sections:
        roles += section.dataset_files
        roles += [role for role in section.optional_dataset_files if location(run, role)]
    if "channel" in roles:
        roles += channel_roles(run)
    return list(dict.fromkeys(roles))


def own_weather(run: Run) -> dict[str, list[Path]]:
    """List the user's files by variable. A pattern passes over those that the workflow wrote."""
    options, key = run.dataset.weather, f"datasets.{run.dataset_name}.weather"
    if not isinstance(options, FileWeather):
        return {}
    files = {}
    for variable in run.stored.variables:
        if not (patterns := options.patterns(variable)):
            raise InputError(f"{key}: no file for {variable}. Set path, or {variable}.")
        files[variable] = _matches(tuple(patterns), key)
    return files


def features_folder(run: Run) -> str:
    """Name the folder in which a replication package keeps the features of a run's settings."""
    given, usual = run.measures.model_dump(mode="json"), defaults()
    named = {key: given[key] for key in given if key == "years" or given[key] != usual[key]}
    if heat := given["heatwaves"]:
        named["heatwaves"] = {
            key: value
            for key, value in heat.items()
            if key in _ALWAYS_NAMED or value != usual["heatwaves"][key]
        }
    aggregation = run.settings.aggregation
    level = "cell" if aggregation.level == "cell" else "county"
    weights = packaged_raster(aggregation.raster) if aggregation.raster else aggregation.weights
    named["aggregation"] = {"level": level, "weights": weights}
    return f"features/{hashlib.sha256(json.dumps(named, sort_keys=True).encode()).hexdigest()[:10]}"


def packaged_raster(raster: Raster) -> dict[str, str]:
    """Describe a raster as a package does, which tells it from others but not where it lay."""
    if not re.fullmatch(r"rasters/[0-9a-f]{10}/[^/]+", raster.path):
        digest = hashlib.sha256(raster.path.encode()).hexdigest()[:10]
        raster = raster.changed(path=f"rasters/{digest}/{file_name(raster.path)}")
    return raster.model_dump(exclude_none=True)


def packaged_table(run: Run, stem: str) -> Path:
    """Find a table of weather in the package that a dataset is restored from."""
    assert isinstance(run.dataset.weather, ReadyFeatures)
    return local_path(run.dataset.weather.path) / features_folder(run) / f"{stem}.parquet"


def named_files(run: Run) -> Iterator[tuple[str, Path]]:
    """List every file or folder on disk that the dataset names, with its key."""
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
                continue  # its own dataset's run reports that
    for field in ("path", *getattr(weather, "secret", ())):
        if isinstance(given := getattr(weather, field, None), str):
            yield f"{key}.weather.{field}", local_path(given)


def what_is_missing(run: Run) -> str | None:
    """Say why the run cannot be made from what its dataset offers, if it cannot."""
    if refusal := next(filter(None, map(run.why_not, run.sections)), None):
        return refusal
    if run.is_ready and (reason := _needs_daily_weather(run)):
        return reason
    for role in roles_used(run, run.sections):
        if location(run, role) is None:
            named = some(chain(*covariates_named(run).values())) if role == "covariates" else ""
            use = f" for {named} (no measured feature)" if named else ""
            return f"it needs datasets.{run.dataset_name}.{role}{use}, which is not set"
    weather = run.dataset.weather
    if isinstance(weather, ReadyFeatures):
        if run.is_ready or packaged_table(run, "heatwaves").parent.is_dir():
            return None
        if not (local_path(weather.path) / "features").is_dir():
            return (
                f"{weather.path} is no package's folder of measured features, and "
                f"{key_of(run, 'weather')}.features names no columns of a table"
            )
        return (
            f"{weather.path} holds no features for these years, measures and aggregation "
            "settings; restore the package's, or use a dataset with weather"
        )
    if lacking := [name for name in run.measures.quantities if not _offers(run, name)]:
        return f"the weather has no {some(QUANTITIES[name].words for name in lacking)}"
    return None


@cache
def checked(run: Run) -> Run:
    """Pass a run on once it proves to have what it needs, so that no job starts in vain."""
    if reason := what_is_missing(run):
        raise InputError(f"Cannot run {run.name}: {reason}.")
    for section in run.sections:
        for extra, modules in section.extras.items():
            needs_extra(extra, *modules)
    own_weather(run)
    named = [role for role in ROLES if location(run, role) and role != "weights"]
    paths(run, [*named, *weight_roles(run)])
    return run


def _needs_daily_weather(run: Run) -> str | None:
    """Say why a run with ready features cannot be made, if it asks for more of the weather."""
    keys = ("time", "heatwaves", "seasons", "indices", "aggregation")
    if any(getattr(run.settings, key) != getattr(run.main.settings, key) for key in keys):
        return f"it {NEEDS_DAYS}"
    return None


def _offers(run: Run, quantity: str) -> bool:
    """The main run's own quantities are not probed: the job that reads them explains better."""
    weather = run.dataset.weather
    if isinstance(weather, FetchedWeather):
        return set(stored_for([quantity])) <= set(weather.offers)
    if isinstance(weather, FileWeather) and quantity not in run.main.measures.quantities:
        from heatwave_econ.sources.weather.weather_files import offers

        return offers(weather, quantity)
    return True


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
