"""Refuse a setting that was changed from its default, but that no run would use."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from heatwave_econ.config.load import defaults, parse_settings, with_defaults
from heatwave_econ.config.settings import Dataset, Settings
from heatwave_econ.core.errors import InputError


def _is_deflated(_: Settings, dataset: Dataset) -> bool:
    return dataset.values.deflate or bool(dataset.channel and dataset.channel.deflate)


def _is_searched(settings: Settings, _: Dataset) -> bool:
    return settings.model.feature is None


_NO_SELECTION = "model.feature leaves nothing to select"
_USES: dict[tuple[str, str], tuple[Callable[[Settings, Dataset], bool], str]] = {
    ("panel", "trim_percentiles"): (
        lambda settings, _: settings.panel.transform.is_differenced,
        "only the transforms growth and change are trimmed",
    ),
    ("panel", "exclude_states"): (
        lambda _, dataset: dataset.counties is not None,
        "the dataset has no `counties`; panel.exclude_parents leaves out any other parents",
    ),
    ("panel", "base_year"): (_is_deflated, "no outcome has `deflate: true`"),
    ("selection", "penalty"): (_is_searched, _NO_SELECTION),
    ("selection", "sparse_penalty"): (_is_searched, _NO_SELECTION),
}
"""Each setting has a test of whether a run uses it, and the reason to give if none does."""


def _has_centres(dataset: Dataset) -> bool:
    return bool(dataset.outlines or (dataset.ready_table and dataset.ready_table.latitude_column))


_OF_DAILY_WEATHER = (
    *("heatwaves", "seasons", "indices", "aggregation", "tiles"),
    *("report.map_day", "report.hot_degc"),
)
BEYOND_READY_FEATURES: dict[str, tuple[Callable[[Dataset], bool], str]] = {
    **dict.fromkeys(_OF_DAILY_WEATHER, (lambda dataset: not dataset.ready_table, "daily weather")),
    "report.map_year": (lambda dataset: dataset.outlines is not None, "outlines"),
    "inference.conley_km": (_has_centres, "centres"),
}
"""Each setting has a test of whether a dataset can use it, and the name of what that takes."""


def refuse_unused_settings(chosen: Settings, runs: Iterable[tuple[str, Settings]]) -> None:
    """Check the chosen dataset's settings against every run's dataset name and settings.

    A value serves if any run uses it, since other datasets and variants inherit it. The datasets
    that come with the package count only where they are studied.
    """
    studied = _studied(chosen, runs)
    for (section, key), (uses, reason) in _USES.items():
        read = attrgetter(f"{section}.{key}")
        value, default = read(chosen), with_defaults(type(getattr(chosen, section)), {})
        used = [read(settings) for settings, dataset in studied if uses(settings, dataset)]
        if value and value != getattr(default, key) and value not in used:
            raise InputError(f"{section}.{key} would change nothing, since {reason}. Drop it.")


def refuse_daily_settings(name: str, own: Settings, runs: Iterable[tuple[str, Settings]]) -> None:
    """Refuse what a dataset of ready features cannot use, unless another dataset uses it."""
    studied, usual = _studied(own, runs), parse_settings(defaults())
    for key, (uses, lack) in BEYOND_READY_FEATURES.items():
        read = attrgetter(key)
        used = [read(settings) for settings, dataset in studied if uses(dataset)]
        if read(own) and read(own) not in (read(usual), *used):
            raise InputError(
                f"{key} would change nothing, since datasets.{name} has ready features and no "
                f"{lack}. Drop it."
            )


def _studied(
    chosen: Settings, runs: Iterable[tuple[str, Settings]]
) -> list[tuple[Settings, Dataset]]:
    return [
        (settings, settings.datasets[name])
        for name, settings in runs
        if name in (chosen.dataset, *chosen.compare) or name not in defaults()["datasets"]
    ]
