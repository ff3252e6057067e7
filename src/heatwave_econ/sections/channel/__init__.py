"""Estimate the effect of a second outcome on the first, with the weather as instrument."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection

SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:Channel",
    weather_tables=("normals",),
    dataset_files=("channel",),
    optional_dataset_files=("covariates",),
    extras={"methods": ("econml",)},
    shows=(
        Exhibit("table", "channel", always=True),
        Exhibit("table", "channel_halves"),
        Exhibit("figure", "channel_map"),
    ),
    numbers=("channel_effect", "channel_interval", "channel_least_squares", "channel_f"),
    in_introduction="asks what passes through {{ channel.name }}.",
)
