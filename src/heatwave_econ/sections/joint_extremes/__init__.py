"""Measure the extremal dependence between pairs of regions, and test for its causes."""

from heatwave_econ.core.declarations import Exhibit, OptionalSection
from heatwave_econ.sections.joint_extremes.settings import JointExtremes

SECTION = OptionalSection(
    package=__name__,
    result=f"{__name__}.result:JointExtremesResult",
    settings=JointExtremes,
    weather_tables=("maxima",),
    optional_dataset_files=("covariates",),
    shows=(
        Exhibit("figure", "extremal_coefficient"),
        Exhibit("table", "joint_extremes", always=True),
        Exhibit("table", "joint_causes"),
    ),
    numbers=tuple(
        f"joint_{end}_{key}" for end in ("near", "far") for key in ("km", "theta", "chance")
    ),
    in_introduction="measures how often extreme heat strikes {{ units }} together.",
)
