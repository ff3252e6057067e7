"""Which of its files a run reads, by their roles, and whether it has all that it needs."""

from collections.abc import Iterable
from functools import cache
from itertools import chain

from heatwave_econ.config.locations import (
    local_path,
)
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.config.weather import FetchedWeather, FileWeather
from heatwave_econ.core.declarations import NEEDS_DAYS, OptionalSection
from heatwave_econ.core.errors import InputError, needs_extra, some
from heatwave_econ.core.quantities import QUANTITIES, stored_for
from heatwave_econ.workflow.packaged_features import packaged_table
from heatwave_econ.workflow.raw_files import (
    ROLES,
    key_of,
    location,
    own_weather,
    paths,
    share_a_file,
)
from heatwave_econ.workflow.runs import Run, has_weather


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


def has_shared_covariates(run: Run) -> bool:
    """Tell whether the covariates' file has columns that play other parts, such as the outcome."""
    return share_a_file(run, "covariates", "income", "outcome", "channel", "weather")


def weight_beside_outcome(run: Run) -> str | None:
    """Name the weights to seek in the outcome's table. If it is the covariates', those decide."""
    is_shared = share_a_file(run, "covariates", "outcome")
    return None if is_shared else run.settings.model.weight_column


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
            return f"it needs {key_of(run, role)}{use}, which is not set"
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
    paths(run, [role for role in ROLES if location(run, role)])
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
