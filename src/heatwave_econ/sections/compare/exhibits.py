"""Show the answer in each dataset."""

import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results, as_modelled
from heatwave_econ.sections.side_by_side.exhibits import SIZE_COLUMNS, interval_figure, table_row
from heatwave_econ.sections.side_by_side.result import RunSummary, SideBySide


def compare_figure(results: Results) -> Chart:
    found = results.record(SideBySide, "compare")
    names = {name: _label(name, run) for name, run in found.runs.items()}
    caption = (
        f"Each dataset’s own estimate, with its {words.level(1 - results.level)} interval and the "
        "p of its test."
    )
    return interval_figure(found, names, "dataset", caption)


def compare_table(results: Results) -> Table:
    runs = results.record(SideBySide, "compare").runs
    data = pd.DataFrame(
        {
            "dataset": name,
            "label": _label(name, run),
            "modelled": f"{capital(as_modelled(run.outcome, run.time))} ({run.effect_unit})",
            **table_row(run),
        }
        for name, run in runs.items()
    )
    columns: dict[str, Column] = {
        "label": ("Dataset", str),
        "modelled": ("Outcome (effect in)", str),
        "effect_of": ("Effect of", str),
        **SIZE_COLUMNS,
        "search_adjusted_p": ("p", words.p_value),
    }
    note = "Each row has its own leading feature, and its interval and p allow for any search."
    shown = data.assign(effect_of=[_effect_of(run) for run in runs.values()])
    return Table.of("The answer in each dataset", data, columns, note, shown=shown)


def _effect_of(run: RunSummary) -> str:
    """Add a spell's definition, which the words “one more heatwave” leave out."""
    assert run.estimate
    change, group = capital(run.estimate.headline.words), run.estimate.group
    if run.time is not Time.YEAR:
        change += f", in the same {run.time}"
    return f"{change} ({group.label})" if group.choices else change


def _label(name: str, run: RunSummary) -> str:
    remark = "synthetic" if run.synthetic else run.release and f"release of {run.release}"
    return f"{name} ({remark})" if remark else name
