"""List the optional sections. Snakemake reads this at every start, so it imports little."""

from importlib import import_module

from heatwave_econ.config.settings import Settings, Specification, with_sections
from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.report.exhibits.registry import CHARTS, MAPS

_NAMES = (
    "robustness",
    "compare",
    "methods",
    "adaptation",
    "channel",
    "warming",
    "joint_extremes",
)
"""Each line names a folder here. The paper shows the sections in this order."""

SECTIONS: dict[str, OptionalSection] = {
    name: import_module(f"{__package__}.{name}").SECTION for name in _NAMES
}
EXHIBIT_GROUPS = {
    "maps": MAPS,
    "charts": CHARTS,
    **{name: section.exhibits for name, section in SECTIONS.items()},
}
"""One job draws each of these groups."""

FullSettings = with_sections(Settings, SECTIONS.values(), __name__)
FullSpecification = with_sections(Specification, SECTIONS.values(), __name__)
