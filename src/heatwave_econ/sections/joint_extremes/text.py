"""Give text.md its live numbers."""

from heatwave_econ.report import words
from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.joint_extremes.result import JointExtremesResult


def template_names(results: Results) -> tuple[Facts, Numbers]:
    """The numbers are of the nearest and the farthest band: `joint_near_theta` and so on."""
    found, numbers = results.record(JointExtremesResult, "joint_extremes"), {}
    for end, band in zip(("near", "far"), found.bands[:1] + found.bands[-1:], strict=False):
        numbers[f"joint_{end}_km"] = words.count(float(f"{band.mean_km:.2g}"))
        numbers[f"joint_{end}_theta"] = f"{band.theta:.2f}"
        numbers[f"joint_{end}_chance"] = words.percent(band.chance)
    return {}, numbers
