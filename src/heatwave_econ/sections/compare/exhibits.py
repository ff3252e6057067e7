"""Show the answer in each dataset."""

from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results, as_modelled
from heatwave_econ.sections.side_by_side.exhibits import interval_figure, size_columns, table_row
from heatwave_econ.sections.side_by_side.result import RunSummary, SideBySide


def compare_figure(results: Results) -> Chart:
    found = results.record(SideBySide, "compare")
    names = {name: _label(name, run) for name, run in found.runs.items()}
    caption = (
        f"Each dataset’s own estimate, with its {words.level(1 - results.level)} confidence "
        "interval and the p-value of its sign-flip test."
    )
    return interval_figure(found, names, "dataset", caption)


def compare_table(results: Results) -> Table:
    runs = results.record(SideBySide, "compare").runs
    rows = [
        {
            "label": _label(name, run),
            "modelled": f"{capital(as_modelled(run.outcome, run.time))} ({run.effect_unit})",
            "effect_of": _effect_of(run),
            **table_row(run),
        }
        for name, run in runs.items()
    ]
    columns: dict[str, Column] = {
        "label": ("Dataset", str),
        "modelled": ("Outcome (effect in)", str),
        "effect_of": ("Effect of", str),
        **size_columns(results.level),
    }
    note = (
        "Each dataset has its own weather measure. Its confidence interval (CI) and the p-value of "
        "its sign-flip test allow for any specification search."
    )
    return Table.of("The main estimate in each dataset", rows, columns, note)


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
