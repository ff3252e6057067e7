"""Carry the estimated effect over to warmer years."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.sections.warming.settings import Warming

_NUMBERS = (
    *("degrees", "degrees_range", "global_degrees", "models", "climate_share"),
    *("usual", "feature", "beyond_record"),
    *(
        amount + part
        for amount in ("percent", "mean", "total")
        for part in ("", "_interval", "_estimate_interval", "_climate_range")
    ),
)

SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:WarmingResult",
    other_results={"warming_by_region.parquet": None},
    settings=Warming,
    weather_tables=("warmed",),
    optional_dataset_files=("warming",),
    shows=(Exhibit("table", "warming", always=True), Exhibit("figure", "warming")),
    numbers=tuple(f"warming_{name}" for name in _NUMBERS),
    by_region=f"{__name__}.places:warming_cases",
    in_introduction="extends the result to a warmer climate.",
)
