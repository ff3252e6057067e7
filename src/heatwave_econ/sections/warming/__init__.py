"""Carry the estimated effect over to warmer years."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.sections.warming.settings import Warming

_OF_EACH_CASE = [
    f"{case}_{amount}"
    for case in ("warming", "warming_trailing", "warming_moved")
    for amount in (
        *("feature", "percent", "mean", "total"),
        *("percent_interval", "mean_interval", "total_interval"),
    )
]

SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:WarmingResult",
    other_results={"warming_by_region.parquet": None},
    settings=Warming,
    weather_tables=("warmed",),
    optional_dataset_files=("warming",),
    shows=(Exhibit("table", "warming", always=True), Exhibit("figure", "warming")),
    numbers=("warming_degrees", "warming_usual", "warming_beyond_record", *_OF_EACH_CASE),
    in_introduction="extends the result to a warmer climate.",
)
