"""What the section on joint extremes can state."""

from heatwave_econ.report import words
from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.joint_extremes.result import RETURN_YEARS


def joint_facts(results: Results) -> tuple[Facts, Numbers]:
    """The numbers are of the nearest and the farthest band: `joint_near_theta` and so on."""
    if not results.has("joint_extremes"):
        return {}, {}
    found, numbers = results.joint_extremes, {}
    for end, band in zip(("near", "far"), found.bands[:1] + found.bands[-1:], strict=False):
        numbers[f"joint_{end}_km"] = words.count(float(f"{band.mean_km:.2g}"))
        numbers[f"joint_{end}_theta"] = f"{band.theta:.2f}"
        numbers[f"joint_{end}_chance"] = words.percent(band.chance)
    facts = {
        **found.model_dump(),
        "return_years": RETURN_YEARS,
        "labels": [candidate.label for candidate in found.candidates.values()],
        "cause_labels": [found.candidates[name].label for name in found.causes],
        "best_p": max(tested.p for tested in found.sets),
    }
    return {"joint_extremes": facts}, numbers
