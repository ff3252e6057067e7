"""The settings and files with which a replication package restores a run and those beside it."""

from pathlib import Path, PurePosixPath
from typing import Any

from heatwave_econ.config.load import defaults, with_defaults
from heatwave_econ.config.locations import without_secrets
from heatwave_econ.config.unused import BEYOND_READY_FEATURES
from heatwave_econ.config.weather import Aggregation
from heatwave_econ.workflow import raw_files
from heatwave_econ.workflow.runs import Run
from heatwave_econ.workflow.side_by_side import gathered

_WITH_WEATHER = ("population", "warming")
"""These files are of use only with the daily weather, which a package lacks."""


def restored_runs(run: Run) -> list[Run]:
    """List the run, and the variants and datasets that its paper sets beside it."""
    beside = (gathered(run, s)[0].values() for s in ("robustness", "compare") if run.has_section(s))
    return list(dict.fromkeys([run, *(other for others in beside for other in others)]))


def roles_read(run: Run) -> dict[Run, list[str]]:
    """List, for each dataset behind the run's paper, the roles of its files that a job reads."""
    roles: dict[Run, dict[str, None]] = {}
    for other in restored_runs(run):
        own = raw_files.roles_used(other, run.sections if other is run else ())
        roles.setdefault(other.main, {}).update(dict.fromkeys(own))
    return {main: [role for role in own if role != "weights"] for main, own in roles.items()}


def _sources(run: Run) -> dict[str, tuple[Run, str]]:
    """Give each entry of sources.json the run and the role that name its files.

    A variant may weigh the cells by a raster of its own.
    """
    sources = {role: (run, role) for role in roles_read(run)[run]}
    rasters: dict[str | None, Run] = {}
    for other in restored_runs(run):
        if other.main is run and "weights" in raw_files.weight_roles(other):
            rasters.setdefault(raw_files.location(other, "weights"), other)
    for other in rasters.values():
        sources[f"weights of {other.variant}" if other.variant else "weights"] = other, "weights"
    return sources


def source_files(run: Run) -> dict[str, list[Path]]:
    """List the raw files of each entry, but for daily weather, which is listed as it is stored."""
    return {entry: raw_files.files_read(*named) for entry, named in _sources(run).items()}


def source_origins(run: Run) -> dict[str, str]:
    sources = _sources(run).items()
    return {entry: without_secrets(raw_files.location(*named) or "") for entry, named in sources}


def made_sources(run: Run) -> list[str]:
    """List those of `source_files` that a rule must first invent or download."""
    named = _sources(run).values()
    return [path for other, role in named for path in raw_files.made_paths(other, [role])]


def packaged_roles(run: Run) -> dict[Run, list[str]]:
    read = roles_read(run).items()
    return {main: [role for role in roles if role not in _WITH_WEATHER] for main, roles in read}


def _places(main: Run, roles: list[str]) -> dict[str, str]:
    """Say where a package keeps each role's file or folder. Roles that share one share a place."""
    places: dict[Path, str] = {}
    paths = raw_files.paths(main, roles)
    for role, path in paths.items():
        places.setdefault(path.resolve(), f"inputs/{main.name}/{role}/{path.name}")
    return {role: places[path.resolve()] for role, path in paths.items()}


def packaged_files(run: Run) -> dict[str, Path]:
    """Give the raw files that go into the package, by their places there."""
    withheld = withheld_files(run)
    return {place: file for place, file in _files_read(run).items() if place not in withheld}


def withheld_files(run: Run) -> dict[str, Path]:
    """Give the files that hold an outcome, in any role, if no region's own may be shown."""
    if run.settings.report.by_region:
        return {}
    outcomes = {
        file.resolve()
        for main, roles in packaged_roles(run).items()
        for role in set(roles) & {"income", "outcome", "channel"}
        for file in raw_files.files_read(main, role)
    }
    return {place: file for place, file in _files_read(run).items() if file.resolve() in outcomes}


def _files_read(run: Run) -> dict[str, Path]:
    """Give the raw files that a reader opened, by the places that the package's settings name."""
    files = {}
    for main, roles in packaged_roles(run).items():
        places = _places(main, roles)
        for role, path in raw_files.paths(main, roles).items():
            place = PurePosixPath(places[role])
            for file in raw_files.files_read(main, role):
                if file.is_relative_to(path):
                    files[str(place / file.relative_to(path).as_posix())] = file
                else:  # It is a companion, as a shapefile has.
                    files[str(place.with_name(file.name))] = file
    return files


def packaged_tables(run: Run) -> list[tuple[Run, str]]:
    """List the tables that come from the daily weather, each by its run and its stem."""
    own = ["hot_days", "day_map", *(t for section in run.sections for t in section.weather_tables)]
    features = [(other, "heatwaves") for other in restored_runs(run) if not other.is_ready]
    return [*features, *((run, stem) for stem in dict.fromkeys(own) if not run.is_ready)]


def table_places(run: Run) -> list[str]:
    """Say where the package keeps each of `packaged_tables`."""
    return [
        f"inputs/{other.dataset_name}/{raw_files.features_folder(other)}/{stem}.parquet"
        for other, stem in packaged_tables(run)
    ]


def package_config(run: Run) -> dict[str, Any]:
    """Write the settings so that they name the package's own files, and no other."""
    datasets = {}
    for main, roles in packaged_roles(run).items():
        unread = set(raw_files.ROLES) - set(roles)
        entry = main.dataset.model_dump(mode="json", exclude_none=True, exclude=unread)
        entry.setdefault("weather", {"source": "features", "path": f"inputs/{main.name}"})
        for role, place in _places(main, roles).items():
            entry[role] = entry[role] | {"path": place} if isinstance(entry[role], dict) else place
        datasets[main.name] = entry
    settings = run.family.settings
    config = settings.model_dump(mode="json", exclude={"datasets"})
    config["compare"] = [name for name in settings.compare if name in datasets]
    config |= {"dataset": run.name, "datasets": datasets}
    if any(other.is_ready for other in restored_runs(run)):
        config["years"] = dict(run.family.config["years"])
    for key, (uses, _) in BEYOND_READY_FEATURES.items():
        # The package would refuse a setting that only a dataset outside it could use.
        section, _, name = key.rpartition(".")
        holder = config[section] if section else config
        if holder[name] and not any(uses(other.dataset) for other in restored_runs(run)):
            del holder[name]
    own_settings = [entry["settings"] for entry in datasets.values()]
    for changes in [config, *own_settings, *filter(None, config["robustness"].values())]:
        _hide_raster(changes.get("aggregation", {}))
    return config | {"dataset_defaults": defaults()["dataset_defaults"]}


def _hide_raster(aggregation: dict[str, Any]) -> None:
    """Rewrite a raster's path, which may show the authors' folders or a password."""
    weights = aggregation.get("weights", "area")
    if isinstance(weights, dict) and "path" not in weights:
        return
    if raster := with_defaults(Aggregation, {"weights": weights}).raster:
        aggregation["weights"] = raw_files.packaged_raster(raster)
