"""The settings and files with which a replication package restores a run and those beside it."""

from pathlib import Path
from typing import Any

from heatwave_econ.config.load import defaults
from heatwave_econ.config.locations import local_path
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
    """List, for each dataset behind the run's paper, the roles of the files that a job reads."""
    roles: dict[Run, dict[str, None]] = {}
    for other in restored_runs(run):
        own = raw_files.roles_used(other, run.sections if other is run else ())
        roles.setdefault(other.main, {}).update(dict.fromkeys(own))
    return {main: list(own) for main, own in roles.items()}


def packaged_roles(run: Run) -> dict[Run, list[str]]:
    read = roles_read(run).items()
    return {main: [role for role in roles if role not in _WITH_WEATHER] for main, roles in read}


def packaged_files(run: Run) -> dict[str, Path]:
    """Give the raw files that a reader opened, by their places in the package."""
    files = {}
    for main, roles in packaged_roles(run).items():
        for role, path in raw_files.paths(main, roles).items():
            for file in raw_files.files_read(main, role):
                inside = file.relative_to(path.parent).as_posix()
                files[f"inputs/{main.name}/{role}/{inside}"] = file
    return files


def packaged_tables(run: Run) -> list[tuple[Run, str]]:
    """List the tables that come from the daily weather, each by its run and its stem."""
    own = ["hot_days", "day_map", *(t for section in run.sections for t in section.weather_tables)]
    features = [(other, "heatwaves") for other in restored_runs(run)]
    return [*features, *((run, stem) for stem in dict.fromkeys(own))]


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
        entry["weather"] = {"source": "package", "path": f"inputs/{main.name}"}
        for role in roles:
            name = local_path(raw_files.location(main, role) or "").name
            place = f"inputs/{main.name}/{role}/{name}"
            entry[role] = entry[role] | {"path": place} if isinstance(entry[role], dict) else place
        datasets[main.name] = entry
    settings = run.family.settings
    config = settings.model_dump(mode="json", exclude={"datasets"})
    config["compare"] = [name for name in settings.compare if name in datasets]
    config |= {"dataset": run.name, "datasets": datasets}
    return config | {"dataset_defaults": defaults()["dataset_defaults"]}
