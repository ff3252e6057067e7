"""Figures of several runs side by side: robustness variants, and other datasets."""

import textwrap

from heatwave_econ.plots.intervals import Row, is_cut
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.effect_charts import ARROW
from heatwave_econ.report.results import Results
from heatwave_econ.sections.side_by_side.result import SideBySide

_MOST_SCALES, _MOST_RUNS = 7, 22


def robustness(results: Results) -> Chart:
    runs = results.robustness
    names = {name: labels.named(name, results.naming) for name in runs.runs}
    return _side_by_side(runs, names, "variant")


def compare(results: Results) -> Chart:
    runs = results.compare
    names = {name: labels.of_dataset(name, run) for name, run in runs.runs.items()}
    return _side_by_side(runs, names, "dataset")


def _side_by_side(every: SideBySide, names: dict[str, str], noun: str) -> Chart:
    fitting = [name for alike in list(every.alike.values())[:_MOST_SCALES] for name in alike]
    shown = every.changed(runs={name: every.runs[name] for name in fitting[:_MOST_RUNS]})
    figure = shown.plot({name: textwrap.fill(text[:80], 40) for name, text in names.items()})
    caption = (
        f"The effect of each {noun}’s own leading feature, with the interval and p of our test."
    )
    if len(shown.alike) > 1:
        caption += " Effects in different units have an axis each, and cannot be compared."
    verdicts = [[shown.runs[name].search for name in alike] for alike in shown.alike.values()]
    if any(is_cut([Row("", v.effect, v.interval) for v in alike]) for alike in verdicts):
        caption += ARROW
    if left := len(every.runs) - len(shown.runs):
        caption += f" The table has {words.several(left, f'more {noun}')}."
    return Chart(figure, caption)
