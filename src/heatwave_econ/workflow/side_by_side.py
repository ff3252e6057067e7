"""Choose the runs that the sections `robustness` and `compare` set side by side."""

from functools import cache

from heatwave_econ.core.errors import InputError
from heatwave_econ.sections.side_by_side import SAME_SETTINGS
from heatwave_econ.workflow import needs
from heatwave_econ.workflow.runs import Run


@cache
def gathered(run: Run, section: str) -> tuple[dict[str, Run], dict[str, str]]:
    """Give a section's runs by name, this one first, and the reason for each that is left out."""
    if section == "compare":
        if len(run.compared) < 2:
            raise InputError(
                "compare: list the datasets to put beside this one, such as [nclimgrid]."
            )
        return {other.name: other for other in run.compared}, {}
    reasons = {other: _why_not(other) for other in run.variants}
    return (
        {"main": run} | {str(other.variant): other for other in reasons if not reasons[other]},
        {str(other.variant): reason for other, reason in reasons.items() if reason},
    )


def variants_of_cells(run: Run) -> list[str]:
    """Name the variants that change nothing but how cells are taken to regions."""
    usual = run.specification
    return [
        str(other.variant)
        for other in run.variants
        if other.specification.changed(aggregation=usual.aggregation) == usual
    ]


def _why_not(variant: Run) -> str | None:
    def in_effect(run: Run) -> object:
        panel = run.settings.panel
        trims = panel if panel.transform.is_differenced else panel.changed(trim_percentiles=None)
        years = run.years_set if run.is_ready else run.settings.years
        return run.specification.changed(panel=trims), run.measures, years

    is_same = in_effect(variant) == in_effect(variant.main)
    return SAME_SETTINGS if is_same else needs.what_is_missing(variant)
