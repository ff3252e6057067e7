"""Tables of the second opinions: other ways to choose, other controls, and climates."""

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.check_tables import estimate_columns
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.sections.methods.result import Picked


def all_picks(results: Results) -> dict[str, Picked]:
    """The published procedure's two methods, if it selects, and then the others."""
    fits = {name: results.summary[name] for name in ("group_lasso", "sparse_group_lasso")}
    published = {
        name: Picked(
            definition=fit.definition, feature=fit.get("feature"), definitions={fit.definition: 1}
        )
        for name, fit in fits.items()
        if fit
    }
    return published | results.methods.picks


def methods(results: Results) -> Table:
    group, groups = results.summary.group_lasso, results.catalogue.groups

    def strongest(pick: Picked) -> str:
        if pick.feature:
            return capital(results.feature(pick.feature).label)
        return groups[pick.definition].label if pick.definition else "Nothing"

    data = pd.DataFrame(
        {
            "method": method,
            "label": labels.named(method, results.naming),
            "definition": pick.definition,
            "feature": pick.feature,
            "n_definitions": len(pick.definitions),
            "agrees_with_group_lasso": group and pick.definition == group.definition,
            "strongest": strongest(pick),
        }
        for method, pick in all_picks(results).items()
    )
    noun = labels.group_noun(results.candidates)
    columns: dict[str, Column] = {
        "label": ("Method", str),
        "strongest": ("Strongest pick", str),
        "n_definitions": (f"{capital(noun)}s\nkept", words.count),
    }
    note = f"The first two are tuned to keep exactly one {noun}; the others may keep none."
    return Table.of("What each method picks", data, columns, note if group else "")


def debiased_effects(results: Results) -> Table | None:
    found = results.effects.debiased
    if found.double_ml is None:
        return None
    data = pd.DataFrame(
        {"estimator": name, "label": labels.named(name, results.naming), **found[name]}
        for name in ("least_squares", "double_selection", "double_ml")
    )
    note = f"{found.n_obs:,} {results.rows}, with errors clustered by year."
    if found.rows_without_covariates:
        note += f" Another {found.rows_without_covariates:,} lack a covariate."
    columns: dict[str, Column] = {"label": ("Estimator", str), **estimate_columns(results.level)}
    return Table.of("The published procedure’s feature with other controls", data, columns, note)


def climate_regions(results: Results) -> Table | None:
    found = results.effects.regions
    if not found.effects:
        return None
    sizes = pd.Series(found.of_county).astype(str).value_counts()
    data = pd.DataFrame(
        {"region": name, "counties": sizes[name], "usual_degc": found.usual_degc[name], **test}
        for name, test in found.effects.items()
    )
    columns: dict[str, Column] = {
        "region": ("Climate", str),
        "counties": (capital(results.naming.units), words.count),
        "usual_degc": ("Usual °C", words.number),
        **estimate_columns(results.level),
    }
    note = "One regression with a slope for each climate. Errors are clustered by year."
    return Table.of("The effect by climate, from the coolest", data, columns, note)
