"""Show the answer under each variant."""

import pandas as pd

from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.sections.robustness.text import VARIANTS
from heatwave_econ.sections.side_by_side.exhibits import VERDICT_COLUMNS, interval_figure, table_row
from heatwave_econ.sections.side_by_side.result import SideBySide


def robustness_figure(results: Results) -> Chart:
    found = results.record(SideBySide, "robustness")
    names = {name: labels.named(name, results.naming, VARIANTS) for name in found.runs}
    return interval_figure(found, names, "variant")


def robustness_table(results: Results) -> Table:
    runs, main = results.record(SideBySide, "robustness").runs, results.verdict.feature
    data = pd.DataFrame(
        {"variant": name, "label": labels.named(name, results.naming, VARIANTS), **table_row(run)}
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
        **VERDICT_COLUMNS,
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


def _with_error(fit: tuple[float, float] | None) -> str:
    return f"{words.number(fit[0])} ({words.number(fit[1])})" if fit else words.NONE
