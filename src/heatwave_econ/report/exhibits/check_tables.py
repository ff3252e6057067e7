"""These tables check the published procedure, and set it beside the published study."""

from typing import Any

from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.report import labels, published, words
from heatwave_econ.report.exhibits.data_tables import key_to_definitions
from heatwave_econ.report.exhibits.table import (
    Cell,
    Column,
    Table,
    in_percent,
    interval_column,
    with_interval,
)
from heatwave_econ.report.results import Results

_MOST_DEFINITIONS = 12


def estimate_columns(level: float) -> dict[str, Column]:
    return {
        "coefficient": ("Coefficient", words.number),
        "std_error": ("Standard error", words.number),
        "interval": interval_column(level),
        "p": ("p", words.p_value),
    }


def standard_errors(results: Results) -> Table:
    found, naming, tests = results.inference, results.naming, results.inference.tests
    rows = {kind: {"label": labels.of_error(kind, t, naming), **t} for kind, t in tests.items()}
    columns: dict[str, Column] = {"label": ("Method", str), **estimate_columns(found.level)}
    del columns["coefficient"]
    if not all(words.is_missing(test.wild_bootstrap_p) for test in tests.values()):
        columns["wild_bootstrap_p"] = ("Wild\nbootstrap p", words.p_value)
    paper = found.paper_feature
    if results.is_comparable and paper and paper.feature != found.feature:
        for kind, row in rows.items():
            row["published"] = paper.std_errors.get(kind)
        columns["published"] = ("Published\nmeasure’s SE", words.number)
    note = (
        f"The coefficient is {words.number(results.summary.regression.coefficient)} in every row. "
        "No row allows for the specification search. A dash marks what is not computed or cannot "
        "be estimated."
    )
    if any(test.conley_km for test in tests.values()):
        note += (
            " Conley standard errors use a Bartlett kernel in distance within a year, and all "
            f"pairs of years within a {naming.unit}."
        )
    caption = "The published procedure under other standard errors"
    return Table.of(caption, rows.values(), columns, note)


def leads_and_lags(results: Results) -> Table | None:
    if (found := results.inference.leads_and_lags) is None:
        return None
    terms = dict(found.terms)
    if not results.outcome.transform.is_differenced:
        del terms["this_plus_last_year"]
    return Table.of(
        "Leads and lags of the measure that the published procedure selects",
        ({"label": labels.of_lead_or_lag(term, results.time), **t} for term, t in terms.items()),
        {"label": ("Weather, in levels", str), **estimate_columns(results.level)},
        f"One regression on {found.n_obs:,} {results.rows}, with the same controls and fixed "
        f"effects. Coefficients are {results.in_effect_unit}, and standard errors are clustered by "
        "year.",
    )


def every_definition(results: Results) -> Table | None:
    found = results.inference
    if len(found.every_definition) < 2:
        return None
    rows: list[dict[str, Any]] = [
        {
            "label": results.feature(name).group.label,
            "coefficient": fit.county.coefficient,
            "by_region": fit.county.std_error,
            "by_year": fit.year.std_error,
            "p": fit.max_t_p,
            "selected": found.selection_frequency.get(results.feature(name).group.name),
        }
        for name, fit in found.every_definition.items()
    ]
    rows.sort(key=lambda row: (-(row["selected"] or 0), words.is_missing(row["p"]), row["p"]))
    columns: dict[str, Column] = {
        "label": ("Definition", str),
        "coefficient": ("Coefficient", words.number),
        "by_region": (f"SE by\n{results.naming.unit}", words.number),
        "by_year": ("SE by\nyear", words.number),
        "p": ("Adjusted\np", words.p_value),
        "selected": ("Selected\n(%)", in_percent),
    }
    note = (
        f"Coefficients are {results.in_effect_unit}, for one more "
        f"{results.feature(found.feature).unit}, with clustered standard errors (SE). The adjusted "
        "p-value is that of the sign-flip test, and allows for the whole specification search. "
        "The last column is the share of resamples in which Group LASSO selects the definition."
        + key_to_definitions(results)
    )
    caption = "The published regression under each definition"
    return Table.of(caption, rows, columns, note, most=_MOST_DEFINITIONS)


def against_published(results: Results) -> Table | None:
    summary, paper = results.summary, results.summary.paper_feature
    if not (results.is_comparable and paper):
        return None

    def numbers(label: str, theirs: float, ours: float) -> tuple[str, Cell, Cell]:
        return label, Cell.of(theirs, words.plain), Cell.of(ours, words.number)

    theirs = results.feature(PAPER_FEATURE)
    rows: list[tuple[object, ...]] = [("Weather", "ERA5", results.weather_name)]
    if (group := summary.group_lasso) and (sparse := summary.sparse_group_lasso):
        selected = results.catalogue.groups[group.definition]
        rows += [
            ("Group LASSO selects", theirs.group.label, selected.label),
            numbers("Its penalty", published.GROUP_PENALTY, group.penalty),
            ("Sparse Group LASSO selects", theirs.label, results.feature(sparse.feature).label),
            numbers("Its penalty", published.SPARSE_PENALTY, sparse.penalty),
        ]
    rows += [
        numbers("Coefficient of the published measure", published.COEFFICIENT, paper.coefficient),
        numbers("Its standard error, clustered by county", published.STD_ERROR, paper.std_error),
    ]
    if (headline := results.estimate.headline).change == {PAPER_FEATURE: 1}:
        label = f"Main estimate of its effect, with {words.level(1 - results.level)} CI"
        size = with_interval(headline.estimate, headline.interval)
        rows.append((label, Cell.of(None, words.number), size))
    headings = ("Quantity", "Published", "This study")
    return Table.of(
        "Published and reproduced values"
        if results.is_replication
        else "Published values and these: not a replication",
        (dict(zip(headings, row, strict=True)) for row in rows),
        {heading: (heading, str) for heading in headings},
    )
