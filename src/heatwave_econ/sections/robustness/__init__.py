"""Repeat the study under variants of its settings, which config.yaml lists as runs."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection

SECTION = OptionalSection(
    package=__name__,
    result="heatwave_econ.sections.side_by_side.result:SideBySide",
    shows=(
        Exhibit("figure", "robustness", always=True),
        Exhibit("table", "robustness", always=True),
    ),
)
