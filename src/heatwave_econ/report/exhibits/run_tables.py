"""Tables of several runs side by side: robustness variants, and other datasets."""

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results, as_modelled
from heatwave_econ.sections.side_by_side.result import Brief

_KEPT = (
    *("release", "n_obs", "definition", "feature", "coefficient", "std_error", "interval"),
    *("search_adjusted_p", "search_adjusted_interval"),
)
_VERDICT: dict[str, Column] = {
    "leading": ("Leading feature", str),
    "effect": ("Effect", words.number),
    "search_adjusted_p": ("p", words.p_value),
}


def robustness(results: Results) -> Table:
    runs, main = results.robustness.runs, results.verdict.feature
    data = pd.DataFrame(
        {"variant": name, "label": labels.named(name, results.naming), **_row(run)}
        for name, run in runs.items()
    )
    units = [run.outcome.effect_unit for run in runs.values()]
    shown = data.assign(
        label=data["label"] + ["" if u == results.effect_unit else f" (in {u})" for u in units],
        leading=data["leading"].mask(
            (data["verdict_feature"] == main) & (data.index > 0), "The same"
        ),
        published=[
            (fit.coefficient, fit.std_error) if (fit := run.main_feature) else None
            for run in runs.values()
        ],
    )
    columns: dict[str, Column] = {
        "label": ("Variant", str),
        **_VERDICT,
        "published": ("Published\nprocedure", _with_error),
    }
    note = (
        f"Effects are in {results.effect_unit} for one more unit of the row’s feature, and p is "
        "that of our test. The last column keeps the feature that the published procedure takes in "
        f"the main specification, with its error by {results.naming.unit}."
    )
    if any(run.main_feature is None for run in runs.values()):
        note += " A dash marks a variant in which that feature cannot be estimated."
    return Table.of("The answer under each variant", data, columns, note, shown=shown)


def compare(results: Results) -> Table:
    data = pd.DataFrame(
        {
            "dataset": name,
            "label": labels.of_dataset(name, run),
            "modelled": f"{capital(as_modelled(run.outcome))} ({run.outcome.effect_unit})",
            **_row(run),
        }
        for name, run in results.compare.runs.items()
    )
    columns: dict[str, Column] = {
        "label": ("Dataset", str),
        "modelled": ("Outcome (effect in)", str),
        **_VERDICT,
    }
    note = "Effects are for one more unit of the row’s feature. Each p allows for its own search."
    return Table.of("The answer in each dataset", data, columns, note)


def _row(run: Brief) -> dict[str, object]:
    return {
        "outcome": run.outcome.name,
        **{key: run[key] for key in _KEPT},
        "verdict_feature": run.search.feature,
        "leading": capital(run.meanings[run.search.feature].label),
        "effect": run.search.effect,
        **{
            f"{which}_{key}": run[which] and run[which][key]
            for which in ("main_feature", "paper_feature")
            for key in ("coefficient", "std_error")
        },
    }


def _with_error(fit: tuple[float, float] | None) -> str:
    return f"{words.number(fit[0])} ({words.number(fit[1])})" if fit else words.NONE
