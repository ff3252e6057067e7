"""From the outcome and the features to the panel, the estimates and the optional sections."""

from functools import cache

from heatwave_econ.pipeline import raw_files
from heatwave_econ.pipeline.runs import Run
from heatwave_econ.pipeline.step import Need, Step, always, is_main, results, sections
from heatwave_econ.sections.registry import SECTIONS

PANEL = ("regions", "heatwaves", "panel")
"""What it takes to read a panel back."""


@cache
def gathered(run: Run, section: str) -> tuple[dict[str, Run], dict[str, str]]:
    """The runs that a section sets side by side, this one first; and those it cannot, with why."""
    if section == "compare":
        return {other.name: other for other in run.compared}, {}
    reasons = {other: _why_not(other) for other in run.variants}
    return (
        {"main": run} | {str(other.variant): other for other in reasons if not reasons[other]},
        {str(other.variant): reason for other, reason in reasons.items() if reason},
    )


def _why_not(variant: Run) -> str | None:
    def in_effect(run: Run) -> object:
        panel = run.settings.panel
        trims = panel if panel.transform.is_differenced else panel.changed(trim_percentiles=None)
        return run.specification.changed(panel=trims)

    is_same = in_effect(variant) == in_effect(variant.main)
    return "it is the main specification" if is_same else raw_files.what_is_missing(variant)


def _leader(run: Run) -> Run:
    """Whose selected feature a brief estimates too."""
    is_compared = is_main(run) and run.name in run.settings.compare
    return run.family.chosen if is_compared else run.main


def _panel_sources(run: Run) -> list[str]:
    covariates = ["covariates"] if raw_files.covariates_named(run) else []
    return ["regions", "growth", "heatwaves", *covariates]


def _panel_settings(run: Run) -> dict[str, object]:
    return {"scope": run.scope, "model": run.settings.model}


def _gathering(name: str, section: str) -> Step:
    return Step(
        name,
        f"gather the runs for {section}",
        writes=results(f"{section}.json"),
        reads=lambda run: [Need("brief", r, alias=n) for n, r in gathered(run, section)[0].items()],
        settings=lambda run: {
            "skipped": gathered(run, section)[1],
            "may_skip": section != "compare",
        },
        applies=is_main,
        job="gather_runs",
    )


STEPS = (
    Step(
        "compute_growth",
        "read and transform the outcome",
        writes=results("growth.parquet"),
        reads=always("regions"),
        roles=raw_files.outcome_roles,
        priority=2,
        settings=lambda run: {
            "options": run.dataset.values,
            "years": run.settings.years,
            "panel": run.settings.panel,
        },
    ),
    Step(
        "read_covariates",
        "read the covariates",
        writes=results("covariates.parquet"),
        reads=always("regions"),
        roles=always("covariates"),
        settings=lambda run: {"needed": raw_files.covariates_named(run)},
        job="tabulate_covariates",
    ),
    Step(
        "build_panel",
        "build the panel",
        writes=results("panel.parquet", "attrition.parquet", "unmatched.csv"),
        reads=_panel_sources,
        settings=_panel_settings,
        priority=1,
        copies=4,
    ),
    Step(
        "select_and_regress",
        "select and regress, as published",
        writes=results("summary.json", "penalty_path.parquet", "correlations.parquet"),
        reads=always(*PANEL),
        settings=sections("selection"),
        applies=is_main,
        copies=4,
    ),
    Step(
        "assess_uncertainty",
        "reach the verdict, and check it",
        writes=results("inference.json"),
        reads=always(*PANEL),
        settings=sections("selection", "inference"),
        priority=1,
        applies=is_main,
        copies=5,
        minutes=30,
    ),
    Step(
        "estimate_variant",
        "estimate in brief",
        writes=results("brief.json"),
        reads=lambda run: [*_panel_sources(run), Need("summary", _leader(run))],
        settings=lambda run: {**_panel_settings(run), **sections("selection", "inference")(run)},
        copies=5,
    ),
    _gathering("gather_variants", "robustness"),
    _gathering("gather_datasets", "compare"),
    Step(
        "try_other_selectors",
        "try the other selectors",
        writes=results("methods.json"),
        reads=always(*PANEL),
        settings=sections("selection", "inference", "methods"),
        applies=is_main,
        copies=10,
        minutes=60,
    ),
    Step(
        "estimate_other_effects",
        "estimate debiased effects, and who is hurt",
        writes=results("effects.json"),
        reads=lambda run: [
            *(*PANEL, "summary", "growth", "normals"),
            *(["covariates"] if run.dataset.covariates else []),
        ],
        settings=lambda run: {
            "methods": SECTIONS["methods"].settings_in(run.settings),
            "level": run.settings.inference.level,
        },
        applies=is_main,
        copies=10,
        minutes=60,
    ),
)
