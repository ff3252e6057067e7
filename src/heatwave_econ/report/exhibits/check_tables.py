"""These tables check the published procedure, and set it beside the published study."""

import pandas as pd

from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.report import labels, published, words
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results

_MOST_DEFINITIONS = 12


def estimate_columns(level: float) -> dict[str, Column]:
    return {
        "coefficient": ("Estimate", words.number),
        "std_error": ("Standard error", words.number),
        "interval": (f"{words.level(1 - level)} interval", words.interval),
        "p": ("p", words.p_value),
    }


def standard_errors(results: Results) -> Table:
    found, naming = results.inference, results.naming
    data = pd.DataFrame(
        {"errors": kind, "label": labels.of_error(kind, test, naming), **test}
        for kind, test in found.tests.items()
    )
    columns: dict[str, Column] = {"label": ("Errors", str), **estimate_columns(found.level)}
    del columns["coefficient"]
    if data["wild_bootstrap_p"].notna().any():
        columns["wild_bootstrap_p"] = ("Wild\nbootstrap p", words.p_value)
    paper = found.paper_feature
    if results.is_comparable and paper and paper.feature != found.feature:
        data["paper_feature_std_error"] = data["errors"].map(paper.std_errors)
        columns["paper_feature_std_error"] = ("Published\nfeature’s error", words.number)
    note = "A dash marks what is not computed or cannot be estimated."
    if data["conley_km"].notna().any():
        note += (
            " Conley errors use a Bartlett kernel in distance within a year, and all pairs of "
            f"years within a {naming.unit}."
        )
    note += " No row allows for the search." if results.is_searched else ""
    return Table.of("The published procedure under other standard errors", data, columns, note)


def leads_and_lags(results: Results) -> Table | None:
    if (found := results.inference.leads_and_lags) is None:
        return None
    terms = dict(found.terms)
    if not results.outcome.transform.is_differenced:
        del terms["this_plus_last_year"]
    data = pd.DataFrame(
        {"term": term, "label": labels.of_lead_or_lag(term, results.time), **test}
        for term, test in terms.items()
    )
    return Table.of(
        "Leads and lags of the published procedure’s feature",
        data,
        {"label": ("Weather, in levels", str), **estimate_columns(results.level)},
        f"One regression on {found.n_obs:,} {results.rows}, with the same controls and fixed "
        "effects. Errors are clustered by year.",
    )


def every_definition(results: Results) -> Table | None:
    found = results.inference
    if len(found.every_definition) < 2:
        return None
    data = pd.DataFrame(
        {
            "feature": name,
            "label": results.feature(name).group.label,
            "coefficient": fit.county.coefficient,
            "county_std_error": fit.county.std_error,
            "year_std_error": fit.year.std_error,
            "max_t_p": fit.max_t_p,
            "plausible": results.feature(name).group.name in found.search.plausible_definitions,
            "selection_frequency": found.selection_frequency.get(results.feature(name).group.name),
        }
        for name, fit in found.every_definition.items()
    )
    columns: dict[str, Column] = {
        "label": ("Definition", str),
        "coefficient": ("Estimate", words.number),
        "county_std_error": (f"Error by\n{results.naming.unit}", words.number),
        "year_std_error": ("Error by\nyear", words.number),
        "max_t_p": ("Adjusted\np", words.p_value),
        "selection_frequency": ("Resamples\nwon", words.percent),
    }
    ranked = data.sort_values(["selection_frequency", "max_t_p"], ascending=[False, True])
    note = (
        f"Estimates are for one more {results.feature(found.feature).unit}. The adjusted p is that "
        "of our test, and allows for the whole search."
    )
    if len(data) > _MOST_DEFINITIONS:
        note += f" These are the {_MOST_DEFINITIONS} that win most often, of {len(data):,}."
    caption = "The published regression under the leading definitions"
    return Table.of(caption, data, columns, note, shown=ranked[:_MOST_DEFINITIONS])


def against_published(results: Results) -> Table | None:
    summary, paper = results.summary, results.summary.paper_feature
    if not (results.is_comparable and paper):
        return None
    theirs = results.feature(PAPER_FEATURE)
    rows: list[tuple[str, ...]] = [("Weather", "ERA5", results.weather_name)]
    if (group := summary.group_lasso) and (sparse := summary.sparse_group_lasso):
        winner = results.catalogue.groups[group.definition]
        rows += [
            ("Group LASSO selects", theirs.group.label, winner.label),
            ("Its penalty", str(published.GROUP_PENALTY), words.number(group.penalty)),
            ("Sparse Group LASSO selects", theirs.label, results.feature(sparse.feature).label),
            ("Its penalty", str(published.SPARSE_PENALTY), words.number(sparse.penalty)),
        ]
    rows += [
        (
            "Coefficient of the published feature",
            *map(words.number, (published.COEFFICIENT, paper.coefficient)),
        ),
        (
            "Its error, clustered by county",
            *map(words.number, (published.STD_ERROR, paper.std_error)),
        ),
    ]
    if (headline := results.estimate.headline).change == {PAPER_FEATURE: 1}:
        size = f"{words.number(headline.estimate)} ({words.interval(headline.interval)})"
        rows.append(("Our estimate of its effect (interval)", words.NONE, size))
    is_same = results.is_replication
    return Table.of(
        "Published and reproduced values"
        if is_same
        else "Published values and these: not a replication",
        pd.DataFrame(rows, columns=["quantity", "published", "this_study"]),
        {"quantity": ("", str), "published": ("Published", str), "this_study": ("This study", str)},
    )
