"""Names of columns, errors, variants and methods, in words."""

from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.transform import Transform
from heatwave_econ.report.results import Results
from heatwave_econ.sections.side_by_side.result import Brief
from heatwave_econ.study.results.assessment import ErrorTest

SPELLS = {"heatwave": "heatwave", "cold_spell": "cold spell"}
_NAMES = {
    "county": "Clustered by {unit}",
    "state": "Clustered by {parent}",
    "year": "Clustered by year",
    "two_way": "By {unit} and year",
    "state_and_year": "By {parent} and year",
    "main": "Main specification",
    "half_panel_jackknife": "Half-panel jackknife",
    "state_by_year_effects": "{parent}-by-year effects",
    "population_weighted_cells": "Population-weighted cells",
    "population_weighted_counties": "Population-weighted {units}",
    "county_level_temperature": "{unit}-level temperature",
    "sparse_group_lasso": "Sparse Group LASSO",
    "double_selection": "Post-double-selection",
    "double_ml": "Double machine learning",
    "l2_boosting": "L2 boosting",
    "plug_in_lasso": "Plug-in LASSO",
    "this_plus_last_year": "This year plus last",
    "lasting_effect": "Sum of this year and the two before",
}
_FORMS = {
    Transform.GROWTH: "Growth",
    Transform.CHANGE: "Change",
    Transform.LOG: "Log outcome",
    Transform.LEVEL: "Outcome",
}


def named(key: str, naming: Naming) -> str:
    """A variant, a method, or a kind of error."""
    if key in _NAMES:
        return capital(_NAMES[key].format(**naming))
    return capital(key.replace("_", " ").replace("lasso", "LASSO"))


def of_error(kind: str, test: ErrorTest, naming: Naming) -> str:
    return f"Conley, {test.conley_km:,} km" if test.conley_km else named(kind, naming)


def of_column(column: str, results: Results) -> str:
    """Any column of the panel that a regression or a graph can name."""
    roles, form = results.roles, _FORMS[results.outcome.transform]
    if column in results.catalogue.by_name:
        return capital(results.feature(column).label)
    if column in roles.lags:
        back = roles.lags.index(column) + 1
        return f"{form} {'a year' if back == 1 else f'{back} years'} earlier"
    if column == roles.outcome:
        return form
    return capital(roles.covariates.get(column) or column.replace("_", " "))


def of_dataset(name: str, run: Brief) -> str:
    remark = "synthetic" if run.synthetic else run.release and f"release of {run.release}"
    return f"{name} ({remark})" if remark else name


def group_noun(candidates: Catalogue) -> str:
    """What the search chooses among."""
    groups = candidates.groups.values()
    return "definition" if all(group.kind in SPELLS for group in groups) else "candidate"
