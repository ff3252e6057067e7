"""Put the names of columns, standard errors and models in words."""

import calendar
from collections.abc import Mapping

from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.model import BUILT_IN, Transform
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.report.model_words import label_words
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import ErrorTest
from heatwave_econ.study.results.verdict import View

SPELLS = {"heatwave": "heatwave", "cold_spell": "cold spell"}
_NAMES = {
    "county": "Clustered by {unit}",
    "state": "Clustered by {parent}",
    "year": "Clustered by year",
    "two_way": "Clustered by {unit} and year",
    "state_and_year": "Clustered by {parent} and year",
    "main": "Main specification",
    "sparse_group_lasso": "Sparse Group LASSO",
}
_LEADS_AND_LAGS = {
    "next_year": "Next {}",
    "this_year": "This {}",
    "last_year": "Last {}",
    "two_years_ago": "Two {}s ago",
    "this_plus_last_year": "This {} plus last",
    "lasting_effect": "Sum of this {} and the two before",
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


def of_lead_or_lag(term: str, time: Time) -> str:
    return _LEADS_AND_LAGS[term].format(time)


def of_view(view: View, results: Results) -> str:
    """Name one of the test's weightings, and the model's weights by what they are."""
    interaction = f", interacted with {view.exposure}" if view.exposure else ""
    return capital(weighting(view, results) + interaction)


def weighting(view: View, results: Results) -> str:
    """Name a view's weights, to follow “under”."""
    declared = results.weights_name
    if not declared and results.spec.model.family == "poisson":
        declared = "expected count"
    if view.weights == "equal":
        return f"weights by {declared}" if declared else "equal weights"
    if view.weights == "local":
        return f"spatial GLS with weights by {declared}" if declared else "spatial GLS"
    is_spatial = results.verdict.uses_neighbours
    return "spatial and inverse-variance GLS" if is_spatial else "inverse-variance weights"


def of_value(value: str, results: Results) -> str:
    """Name the rows with one value of `model.by`, to follow “where”."""
    by = str(results.spec.model.by)
    if by == Time.MONTH:
        value = calendar.month_name[int(value)]
    return f"{'the ' if by in BUILT_IN else ''}{label_words(by, results.naming)} is {value}"


def of_lag(back: int, time: Time) -> str:
    """Say when the weather was.

    >>> [of_lag(back, Time.MONTH) for back in range(3)]
    ['in the same month', 'a month earlier', '2 months earlier']
    """
    if back == 0:
        return f"in the same {time}"
    return f"a {time} earlier" if back == 1 else f"{back} {time.plural} earlier"


def of_column(column: str, results: Results) -> str:
    """Label any column of the panel that a regression or a graph can name."""
    roles, time, form = results.roles, results.time, _FORMS[results.outcome.transform]
    if column in results.catalogue.by_name:
        return capital(results.feature(column).label)
    if column in roles.lags:
        return f"{form} {of_lag(roles.lags.index(column) + 1, time)}"
    if column == roles.outcome:
        return form
    return capital(roles.covariates.get(column) or column.replace("_", " "))


def group_noun(candidates: Catalogue) -> str:
    """Name what the search chooses among."""
    groups = candidates.groups.values()
    return "definition" if all(group.kind in SPELLS for group in groups) else "specification"
