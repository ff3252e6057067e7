"""The settings and files with which a replication package restores a run and those beside it."""

from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from heatwave_econ.config.extracts import TEXT_SUFFIXES, Extract
from heatwave_econ.config.load import defaults, with_defaults
from heatwave_econ.config.locations import without_secrets
from heatwave_econ.config.unused import BEYOND_READY_FEATURES
from heatwave_econ.config.weather import Aggregation
from heatwave_econ.workflow import needs, raw_files
from heatwave_econ.workflow.packaged_features import features_folder, packaged_raster
from heatwave_econ.workflow.runs import Run
from heatwave_econ.workflow.side_by_side import gathered

_WITH_WEATHER = ("population", "weights", "warming")
"""These files are of use only with the daily weather, which a package lacks."""


def restored_runs(run: Run) -> list[Run]:
    """List the run, and the variants and datasets that its paper sets beside it."""
    beside = (gathered(run, s)[0].values() for s in ("robustness", "compare") if run.has_section(s))
    return list(dict.fromkeys([run, *(other for others in beside for other in others)]))


@cache
def _roles_read(run: Run) -> list[tuple[Run, str]]:
    """Pair each run behind this one's paper with the role of each file that a job reads for it."""
    return [
        (other, role)
        for other in restored_runs(run)
        for role in needs.roles_used(other, run.sections if other is run else ())
    ]


def _sources(run: Run) -> dict[str, tuple[Run, str]]:
    """Give each entry of sources.json the run and the role that name its files.

    A variant has an entry of its own if it names another file, as it may for the cells' weights.
    """
    firsts: dict[tuple[str, str | None], Run] = {}
    for other, role in _roles_read(run):
        if other.main is run:
            firsts.setdefault((role, raw_files.location(other, role)), other)
    sources = {}
    for (role, given), other in firsts.items():
        is_shared = given == raw_files.location(run, role)
        sources[role if is_shared else f"{role} of {other.variant}"] = other, role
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
    """List, for each dataset behind the run's paper, the roles of the files that restore it."""
    roles: dict[Run, list[str]] = {}
    for other, role in _roles_read(run):
        if role not in (*_WITH_WEATHER, *roles.setdefault(other.main, [])):
            roles[other.main].append(role)
    return roles


def _places(run: Run, main: Run) -> dict[str, str]:
    """Say where a package keeps each role's file or folder. Roles that share one share a place."""
    extracted, firsts, places = _extracted_roles(run, main), dict[object, str](), {}
    for role, path in raw_files.paths(main, packaged_roles(run)[main]).items():
        key: object = raw_files.file_key(path)
        name = path.name
        if role in extracted:
            key = getattr(main.dataset, role).sheet
            name = name if path.suffix.lower() in TEXT_SUFFIXES else f"{path.stem}.csv"
        places[role] = firsts.setdefault(key, f"inputs/{main.name}/{role}/{name}")
    return places


def _extracted_roles(run: Run, main: Run) -> list[str]:
    """List the roles that read a dataset's ready table. A package takes only their columns.

    A table that is withheld is put in place as it is, so its settings must stay as they are.
    """
    if not main.is_ready or _file_keys(main, "weather") & _withheld_keys(run):
        return []
    roles = packaged_roles(run)[main]
    sharing = [role for role in roles if raw_files.share_a_file(main, "weather", role)]
    return sharing if set(sharing) <= Extract.model_fields.keys() else []


def extracts(run: Run) -> dict[str, Extract]:
    """Say what is read of each ready table, by its place in the package."""
    found = {}
    for main in packaged_roles(run):
        places, roles = _places(run, main), _extracted_roles(run, main)
        runs = [other for other in restored_runs(run) if other.main is main]
        named = (names for other in runs for names in needs.covariates_named(other).values())
        common: dict[str, Any] = {
            "dataset": main.name,
            "time": main.settings.time,
            "covariate_names": sorted({name for names in named for name in names}),
            "weight_names": sorted(filter(None, set(map(needs.weight_beside_outcome, runs)))),
        }
        for place in dict.fromkeys(places[role] for role in roles):
            readers = {role: getattr(main.dataset, role) for role in roles if places[role] == place}
            found[place] = Extract(**common, **readers)
    return found


def packaged_files(run: Run) -> dict[str, Path]:
    """Give the raw files that go into the package, by their places there."""
    withheld = withheld_files(run)
    return {place: file for place, file in _files_read(run).items() if place not in withheld}


def withheld_files(run: Run) -> dict[str, Path]:
    """Give the files that hold an outcome, in any role, if no region's own may be shown."""
    keys, read = _withheld_keys(run), _files_read(run).items()
    return {place: file for place, file in read if raw_files.file_key(file) in keys}


def _withheld_keys(run: Run) -> set[object]:
    if run.settings.report.by_region:
        return set()
    outcomes = (pair for pair in _roles_read(run) if pair[1] in ("income", "outcome", "channel"))
    return {key for other, role in outcomes for key in _file_keys(other.main, role)}


def _file_keys(run: Run, role: str) -> set[object]:
    return set(map(raw_files.file_key, raw_files.files_read(run, role)))


def _files_read(run: Run) -> dict[str, Path]:
    """Give the raw files that a reader opened, by the places that the package's settings name."""
    files = {}
    for main, roles in packaged_roles(run).items():
        places, extracted = _places(run, main), _extracted_roles(run, main)
        for role, path in raw_files.paths(main, roles).items():
            place = PurePosixPath(places[role])
            for file in raw_files.files_read(main, role):
                if role in extracted:
                    files[str(place)] = file
                elif file.is_relative_to(path):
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
        f"inputs/{other.dataset_name}/{features_folder(other)}/{stem}.parquet"
        for other, stem in packaged_tables(run)
    ]


def package_config(run: Run) -> dict[str, Any]:
    """Write the settings so that they name the package's own files, and no other."""
    datasets = {}
    for main, roles in packaged_roles(run).items():
        unread = set(raw_files.ROLES) - set(roles)
        entry = main.dataset.model_dump(mode="json", exclude_none=True, exclude=unread)
        entry.setdefault("weather", {"source": "features", "path": f"inputs/{main.name}"})
        for role, place in _places(run, main).items():
            entry[role] = entry[role] | {"path": place} if isinstance(entry[role], dict) else place
        for role in _extracted_roles(run, main):  # An extract is one table, in UTF-8.
            entry[role] = {k: v for k, v in entry[role].items() if k not in ("sheet", "encoding")}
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
        aggregation["weights"] = packaged_raster(raster)
