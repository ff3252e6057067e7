"""Tables of the optional sections: robustness, compare and methods."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from heatwave_econ.report import words
from heatwave_econ.report.results import Results
from heatwave_econ.report.tables.study import as_rows, estimate_columns
from heatwave_econ.report.tables.table import Table
from heatwave_econ.tables import Notes

MAX_DEFINITIONS_SHOWN = 32
ESTIMATORS = ("least_squares", "double_selection", "double_ml")


def run_label(section: str, name: str, run: Notes) -> str:
    if section == "robustness":
        return words.name(name)
    remark = "synthetic" if run["synthetic"] else run["release"] and f"BEA of {run['release']}"
    return f"{name} ({remark})" if remark else name


def side_by_side(results: Results, section: str) -> Table:
    rows = {
        name: {
            "label": run_label(section, name, run),
            **{key: value for key, value in run.items() if not key.endswith("_feature")},
            **{
                f"{which}_{key}": (run[which] or {}).get(key)
                for which in ("main_feature", "paper_feature")
                for key in ("coefficient", "std_error")
            },
        }
        for name, run in results.notes(section)["runs"].items()
    }
    is_variants = section == "robustness"
    return Table(
        "The winner and its effect under each variant"
        if is_variants
        else "The winner and its effect in each dataset",
        as_rows(rows, "variant" if is_variants else "dataset"),
        {
            "label": ("Variant" if is_variants else "Dataset", str),
            "feature": ("Selected feature", words.name),
            "coefficient": ("Estimate", words.number),
            "std_error": ("Error by county", words.number),
            "search_adjusted_p": ("Adjusted p", words.p_value),
            "paper_feature_coefficient": ("Published feature", words.number),
        },
        "The adjusted p allows for that row's search and for spatial correlation. The last column "
        "is the effect of the published study's feature, where it is measured.",
    )


def all_picks(results: Results) -> Notes:
    """The paper's two methods, then the others."""
    group, sparse = results.summary["group_lasso"], results.summary["sparse_group_lasso"]
    papers = {
        method: {
            "definition": fit["definition"],
            "feature": fit.get("feature"),
            "definitions": {fit["definition"]: 1.0},
        }
        for method, fit in (("group_lasso", group), ("sparse_group_lasso", sparse))
    }
    return {**papers, **results.notes("methods")["picks"]}


def agreement(results: Results) -> pd.DataFrame:
    """Each method's share of weight by definition, for the definitions that get the most."""
    picks = {method: pick["definitions"] for method, pick in all_picks(results).items()}
    shares = pd.DataFrame(picks, dtype=float).fillna(0).sort_index()
    return shares.loc[shares.sum(axis=1).nlargest(MAX_DEFINITIONS_SHOWN).index]


def methods(results: Results) -> Table:
    winner = results.summary["group_lasso"]["definition"]
    rows = {
        method: {
            "definition": pick["definition"],
            "feature": pick["feature"],
            "n_definitions": len(pick["definitions"]),
            "agrees_with_group_lasso": pick["definition"] == winner,
            "strongest": pick["feature"] or pick["definition"],
        }
        for method, pick in all_picks(results).items()
    }
    return Table(
        "What each method picks",
        as_rows(rows, "method"),
        {
            "method": ("Method", words.name),
            "strongest": ("Strongest pick", words.name),
            "n_definitions": ("Definitions kept", words.count),
        },
        "The first two are tuned to keep exactly one definition; the others may keep none.",
    )


def debiased_effects(results: Results) -> Table:
    found, columns = (
        results.notes("effects")["debiased"],
        estimate_columns(results.settings["inference"]["level"]),
    )
    rows = {
        name: {key: found[name][key] for key in columns} for name in ESTIMATORS if name in found
    }
    return Table(
        "The selected feature's effect with other controls",
        as_rows(rows, "estimator"),
        {"estimator": ("Estimator", words.name), **columns},
        f"{found['n_obs']:,} county-years. "
        + f"Another {found['rows_without_covariates']:,} lack a covariate. "
        * bool(found["rows_without_covariates"])
        + "Errors are clustered by year, and do not allow for the search.",
    )


def climate_regions(results: Results) -> Table:
    regions = results.notes("effects")["regions"]
    counties = pd.Series(regions["of_county"]).astype(str).value_counts()
    rows = {
        label: {"counties": counties[label], "usual_degc": regions["usual_degc"][label], **test}
        for label, test in regions["effects"].items()
    }
    return Table(
        "The effect by climate region",
        as_rows(rows, "region"),
        {
            "region": ("Region", str),
            "counties": ("Counties", words.count),
            "usual_degc": ("Usual °C", words.number),
            **estimate_columns(results.settings["inference"]["level"]),
        },
        "One regression with a slope for each region. Errors are clustered by year.",
    )


SECTION_TABLES: dict[str, Callable[[Results], Table]] = {
    "robustness": partial(side_by_side, section="robustness"),
    "compare": partial(side_by_side, section="compare"),
    "methods": methods,
    "debiased_effects": debiased_effects,
    "climate_regions": climate_regions,
}
