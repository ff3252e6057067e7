"""Give text.md the variants in words."""

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels
from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.robustness.estimate import has_same_estimate, holds_temperature_fixed
from heatwave_econ.sections.side_by_side.exhibits import in_words
from heatwave_econ.sections.side_by_side.result import SideBySide

_VARIANTS = {
    "main": "Main specification",
    "half_panel_jackknife": "Half-panel jackknife",
    "state_by_year_effects": "{parent}-by-year effects",
    "regional_trends": "{unit} trends",
    "population_weighted_cells": "Population-weighted cells",
    "population_weighted_counties": "{population}-weighted {units}",
    "county_level_temperature": "{unit}-level temperature",
}


def variant_label(name: str, results: Results) -> str:
    if name not in _VARIANTS:
        return labels.named(name, results.naming)
    population = results.outcome.population_name
    return capital(_VARIANTS[name].format(**results.naming, population=population))


def template_names(results: Results) -> tuple[Facts, Numbers]:
    found = results.record(SideBySide, "robustness")
    names = {name: variant_label(name, results) for name in [*found.runs, *found.skipped]}
    main, facts = found.runs["main"], in_words(found, results, names)
    variants = {name: run for name, run in found.runs.items() if name != "main"}
    repeats = [name for name, run in variants.items() if has_same_estimate(run, main)]
    partial = [name for name, run in variants.items() if holds_temperature_fixed(run, main)]
    moved = [
        name
        for name, run in variants.items()
        if run.estimate
        and name not in (*repeats, *partial)
        and run.effect_unit == results.effect_unit
    ]
    retested = [name for name, run in variants.items() if run.search.t != main.search.t]
    kinds = {"repeats": repeats, "partial": partial, "moved": moved, "retested": retested}
    return {"robustness": facts | kinds}, {}
