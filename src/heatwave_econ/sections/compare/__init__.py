"""Repeat the study on other datasets, which config.yaml lists as runs."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection

SECTION = OptionalSection(
    package=__name__,
    result="heatwave_econ.sections.side_by_side.result:SideBySide",
    shows=(Exhibit("figure", "compare", always=True), Exhibit("table", "compare", always=True)),
    in_introduction="turns to other data.",
)
