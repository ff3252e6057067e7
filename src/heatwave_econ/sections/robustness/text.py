"""Give text.md the variants in words."""

from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.side_by_side.exhibits import in_words
from heatwave_econ.sections.side_by_side.result import SideBySide

VARIANTS = {
    "main": "Main specification",
    "half_panel_jackknife": "Half-panel jackknife",
    "state_by_year_effects": "{parent}-by-year effects",
    "population_weighted_cells": "Population-weighted cells",
    "population_weighted_counties": "Population-weighted {units}",
    "county_level_temperature": "{unit}-level temperature",
}


def template_names(results: Results) -> tuple[Facts, Numbers]:
    return {"robustness": in_words(results.record(SideBySide, "robustness"), results, VARIANTS)}, {}
