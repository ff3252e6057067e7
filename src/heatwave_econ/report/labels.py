"""Put the names of columns, standard errors and models in words."""

from collections.abc import Mapping

from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.model import Transform
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.sentences import capital
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import ErrorTest

SPELLS = {"heatwave": "heatwave", "cold_spell": "cold spell"}
_NAMES = {
    "county": "Clustered by {unit}",
    "state": "Clustered by {parent}",
    "year": "Clustered by year",
    "two_way": "By {unit} and year",
    "state_and_year": "By {parent} and year",
    "main": "Main specification",
    "sparse_group_lasso": "Sparse Group LASSO",
    "this_plus_last_year": "This year plus last",
    "lasting_effect": "Sum of this year and the two before",
}
_FORMS = {
    Transform.GROWTH: "Growth",
    Transform.CHANGE: "Change",
    Transform.LOG: "Log outcome",
    Transform.LEVEL: "Outcome",
}


def named(key: str, naming: Naming, names: Mapping[str, str] = _NAMES) -> str:
    """Put a key in words, by its entry in `names` if it has one."""
    if key in names:
        return capital(names[key].format(**naming))
    return capital(key.replace("_", " ").replace("lasso", "LASSO"))


def of_error(kind: str, test: ErrorTest, naming: Naming) -> str:
    return f"Conley, {test.conley_km:,} km" if test.conley_km else named(kind, naming)


def of_column(column: str, results: Results) -> str:
    """Label any column of the panel that a regression or a graph can name."""
    roles, form = results.roles, _FORMS[results.outcome.transform]
    if column in results.catalogue.by_name:
        return capital(results.feature(column).label)
    if column in roles.lags:
        back = roles.lags.index(column) + 1
        return f"{form} {'a year' if back == 1 else f'{back} years'} earlier"
    if column == roles.outcome:
        return form
    return capital(roles.covariates.get(column) or column.replace("_", " "))


def group_noun(candidates: Catalogue) -> str:
    """Name what the search chooses among."""
    groups = candidates.groups.values()
    return "definition" if all(group.kind in SPELLS for group in groups) else "candidate"
