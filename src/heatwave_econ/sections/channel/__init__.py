"""Estimate the effect of a second outcome on the first, with the weather as instrument."""

from heatwave_econ.config.settings import Specification
from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.core.time import Time


def _refuses(settings: Specification) -> str | None:
    if settings.time is not Time.YEAR:
        return "needs `time: year`, since its instrument is a whole year's weather"
    if settings.model.family != "linear":
        return "needs `model.family: linear`, since it is two-stage least squares"
    if settings.model.by:
        return "gives one effect for all rows, so it needs `model.by: null`"
    return None


SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:Channel",
    weather_tables=("normals",),
    refuses=_refuses,
    dataset_files=("channel",),
    optional_dataset_files=("covariates",),
    extras={"methods": ("econml",)},
    shows=(
        Exhibit("table", "channel", always=True),
        Exhibit("table", "channel_halves"),
        Exhibit("figure", "channel_map"),
    ),
    numbers=("channel_effect", "channel_interval", "channel_least_squares", "channel_f"),
    in_introduction="turns to the role of {{ channel.name }}.",
)
