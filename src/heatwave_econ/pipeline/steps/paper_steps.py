"""What people read: exhibits, the paper, the report and the replication package."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from heatwave_econ.config.locations import without_secrets
from heatwave_econ.core.declarations import declared_files, modules_of, possible_files
from heatwave_econ.installation import LOGGER_PLUGIN, PACKAGE, PIPELINE
from heatwave_econ.pipeline import raw_files
from heatwave_econ.pipeline.runs import Run
from heatwave_econ.pipeline.step import Need, Step, always, is_main, results
from heatwave_econ.pipeline.steps.recipe import package_config, packaged_inputs, packaged_tables
from heatwave_econ.report.exhibits import registry
from heatwave_econ.sections.registry import EXHIBIT_GROUPS, SECTIONS

_MAPPED = ("regions", "heatwaves", "growth", "day_map")
_SELECTED = (*_MAPPED, "panel", "summary", "hot_days", "correlations", "penalty_path")
_CHARTED = (*_SELECTED, "inference")


def final_stems(run: Run) -> list[str]:
    """What a run of the whole study ends with. Once made, the Stata file is kept up to date."""
    has_stata = run.settings.report.stata or Path("results", run.name, "panel.dta").exists()
    return ["summary", "inference", "sources", "paper", *["codebook"] * has_stata]


def shown(run: Run, *, with_title: bool = False) -> Mapping[str, object]:
    """What `Results` takes besides the files."""
    report = run.settings.report.changed(stata=False)
    return {
        "spec": run.specification,
        "report": report if with_title else report.changed(title="", authors=[]),
        "label": run.dataset.label,
        "scope": run.scope,
    }


def _section_results(sections: Iterable[str]) -> list[str]:
    return [stem for section in sections for stem in SECTIONS[section].result_classes]


def _drawing(group: str, reads: Iterable[str]) -> Step:
    """Its first output lists what it drew, which depends on the data."""
    return Step(
        f"draw_{group}",
        f"draw the {group}" if group not in SECTIONS else f"draw the exhibits of {group}",
        writes=results(f"drawn/{group}.txt", *declared_files(EXHIBIT_GROUPS[group])),
        may_write=results(*possible_files(EXHIBIT_GROUPS[group])),
        reads=always(*reads),
        settings=lambda run: {
            "group": group,
            **(_for_maps(run) if group == "maps" else shown(run)),
        },
        also_imports=always(*modules_of(EXHIBIT_GROUPS[group])),
        applies=is_main,
        job="draw_exhibits",
        copies=1,
    )


def _for_maps(run: Run) -> Mapping[str, object]:
    """Maps come before any estimate, so no setting of one reaches them."""
    later = dict.fromkeys(("model", "selection", "inference", *SECTIONS))
    return {**shown(run), "spec": run.specification.changed(**later)}


def _in_paper(run: Run) -> list[str]:
    drawn = (f"drawn/{group}" for group in ["maps", "charts", *run.sections])
    return [*_CHARTED, "unmatched", "sources", *_section_results(run.sections), *drawn]


def _in_package(run: Run) -> list[str | Need]:
    return [*_in_paper(run), *final_stems(run), *packaged_tables(run), *packaged_inputs(run)[0]]


def _origins(run: Run) -> dict[str, str]:
    roles = raw_files.roles_used(run)
    return {role: without_secrets(raw_files.location(run, role) or "") for role in roles}


_EXHIBIT_MODULES = [
    *modules_of([*registry.MAPS, *registry.CHARTS]),
    *(m for s in SECTIONS.values() for m in s.modules),
]

STEPS = (
    Step(
        "describe_sources",
        "take checksums of the raw files",
        writes=results("sources.json"),
        reads=always("growth"),
        roles=lambda run: [*["weather"] * (run.source != "package"), *raw_files.roles_used(run)],
        settings=lambda run: {"origins": _origins(run)},
        applies=is_main,
    ),
    _drawing("maps", _MAPPED),
    _drawing("charts", _CHARTED),
    *(_drawing(section, [*_CHARTED, *_section_results([section])]) for section in SECTIONS),
    Step(
        "write_paper",
        "write the paper and the report",
        writes=results(*registry.PAPER_FILES, "report.html", "answer.txt"),
        reads=_in_paper,
        settings=lambda run: {**shown(run, with_title=True), "own_text": raw_files.own_text()},
        also_reads=lambda run: raw_files.own_text().values(),
        also_imports=always(*_EXHIBIT_MODULES),
        templates=(registry.TEMPLATES, *sorted(PACKAGE.glob("sections/*/text.md"))),
        applies=is_main,
        threads=4,
        copies=2,
    ),
    Step(
        "write_stata",
        "write the panel for Stata",
        writes=results("codebook.csv", "panel.dta"),
        reads=always("regions", "heatwaves", "growth", "panel"),
        settings=shown,
        applies=is_main,
        copies=6,
    ),
    Step(
        "build_package",
        "build the replication package",
        writes=results("replication.zip", "replication/"),
        reads=_in_package,
        settings=lambda run: {
            **shown(run, with_title=True),
            "own_text": raw_files.own_text(),
            "config": package_config(run),
            "given": packaged_inputs(run)[1],
        },
        also_reads=lambda run: packaged_inputs(run)[1].values(),
        templates=(PACKAGE, LOGGER_PLUGIN, *(PIPELINE / n for n in ("Snakefile", "workflow"))),
        applies=is_main,
        copies=4,
    ),
)
