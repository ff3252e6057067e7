"""Show several runs in one table, one figure or one text."""

import textwrap
from collections.abc import Mapping

from heatwave_econ.core.declarations import NEEDS_DAYS
from heatwave_econ.plots.intervals import Row, is_cut
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.effect_charts import ARROW
from heatwave_econ.report.exhibits.table import Cell, Column, interval_column
from heatwave_econ.report.facts.answer import Facts, about
from heatwave_econ.report.results import Results
from heatwave_econ.sections.side_by_side import SAME_RESULTS, SAME_SETTINGS
from heatwave_econ.sections.side_by_side.result import RunSummary, SideBySide

_MOST_SCALES, _MOST_RUNS = 7, 22


def size_columns(level: float) -> dict[str, Column]:
    """Give the columns that `table_row` fills."""
    return {
        "effect": ("Effect", words.number),
        "interval": interval_column(level),
        "p": ("p", words.p_value),
    }


def table_row(run: RunSummary) -> dict[str, object]:
    interval = run.search_adjusted_interval if run.estimate else Cell.of(None, words.number)
    return {"effect": run.effect, "interval": interval, "p": run.search_adjusted_p}


def interval_figure(every: SideBySide, names: dict[str, str], noun: str, caption: str) -> Chart:
    fitting = [name for alike in list(every.alike.values())[:_MOST_SCALES] for name in alike]
    shown = every.changed(runs={name: every.runs[name] for name in fitting[:_MOST_RUNS]})
    figure = shown.plot({name: textwrap.fill(text[:80], 40) for name, text in names.items()})
    if len(shown.alike) > 1:
        caption += " Effects in different units have an axis each, and cannot be compared."
    panels = [[shown.runs[name] for name in alike] for alike in shown.alike.values()]
    if any(
        is_cut([Row("", r.effect, r.search_adjusted_interval) for r in runs]) for runs in panels
    ):
        caption += ARROW
    if left := len(every.runs) - len(shown.runs):
        caption += f" The table has {words.several(left, f'more {noun}')}."
    return Chart(figure, caption)


def in_words(found: SideBySide, results: Results, names: Mapping[str, str]) -> Facts:
    """Add to each run the words that a text needs. `names` give the variants their labels."""

    def described(name: str, run: RunSummary) -> Facts:
        added = [feature for feature in run.controls if feature not in results.roles.controls]
        return {
            **run,
            "name": name,
            "effect": run.effect,
            "label": names.get(name, name),
            "leading": about(run.meanings[run.search.feature]),
            "in_unit": words.after_number(run.effect_unit),
            "added": list(dict.fromkeys(run.meanings[feature].group.words for feature in added)),
        }

    repeats = SAME_SETTINGS, SAME_RESULTS
    # A paper that has no daily weather need not list the ways in which it could have been measured.
    skipped = {name: why for name, why in found.skipped.items() if not why.endswith(NEEDS_DAYS)}
    left_out = {names[name].lower(): why for name, why in skipped.items()}
    return {
        "runs": {name: described(name, run) for name, run in found.runs.items()},
        "skipped": [label for label, why in left_out.items() if why not in repeats],
        "unchanged": [label for label, why in left_out.items() if why in repeats],
    }
