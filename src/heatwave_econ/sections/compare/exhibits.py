"""Show the answer in each dataset."""

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results, as_modelled
from heatwave_econ.sections.side_by_side.exhibits import VERDICT_COLUMNS, interval_figure, table_row
from heatwave_econ.sections.side_by_side.result import RunSummary, SideBySide


def compare_figure(results: Results) -> Chart:
    found = results.record(SideBySide, "compare")
    names = {name: _label(name, run) for name, run in found.runs.items()}
    return interval_figure(found, names, "dataset")


def compare_table(results: Results) -> Table:
    data = pd.DataFrame(
        {
            "dataset": name,
            "label": _label(name, run),
            "modelled": f"{capital(as_modelled(run.outcome))} ({run.outcome.effect_unit})",
            **table_row(run),
        }
        for name, run in results.record(SideBySide, "compare").runs.items()
    )
    columns: dict[str, Column] = {
        "label": ("Dataset", str),
        "modelled": ("Outcome (effect in)", str),
        **VERDICT_COLUMNS,
    }
    note = "Effects are for one more unit of the row’s feature. Each p allows for its own search."
    return Table.of("The answer in each dataset", data, columns, note)


def _label(name: str, run: RunSummary) -> str:
    remark = "synthetic" if run.synthetic else run.release and f"release of {run.release}"
    return f"{name} ({remark})" if remark else name
