"""Give text.md the variants in words."""

from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.robustness.estimate import has_same_estimate, holds_temperature_fixed
from heatwave_econ.sections.side_by_side.exhibits import in_words
from heatwave_econ.sections.side_by_side.result import SideBySide

VARIANTS = {
    "main": "Main specification",
    "half_panel_jackknife": "Half-panel jackknife",
    "state_by_year_effects": "{parent}-by-year effects",
    "regional_trends": "{unit} trends",
    "population_weighted_cells": "Population-weighted cells",
    "population_weighted_counties": "Population-weighted {units}",
    "county_level_temperature": "{unit}-level temperature",
}


def template_names(results: Results) -> tuple[Facts, Numbers]:
    found = results.record(SideBySide, "robustness")
    main, facts = found.runs["main"], in_words(found, results, VARIANTS)
    variants = {name: run for name, run in found.runs.items() if name != "main"}
    repeats = [name for name, run in variants.items() if has_same_estimate(run, main)]
    partial = [name for name, run in variants.items() if holds_temperature_fixed(run, main)]
    moved = [
        name
        for name, run in variants.items()
        if run.estimate
        and name not in (*repeats, *partial)
        and run.outcome.effect_unit == results.effect_unit
    ]
    retested = [name for name, run in variants.items() if run.search.t != main.search.t]
    kinds = {"repeats": repeats, "partial": partial, "moved": moved, "retested": retested}
    return {"robustness": facts | kinds}, {}
