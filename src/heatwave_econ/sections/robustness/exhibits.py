"""Show the answer under each variant."""

import pandas as pd

from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.sections.robustness.estimate import has_same_estimate, holds_temperature_fixed
from heatwave_econ.sections.robustness.text import variant_label
from heatwave_econ.sections.side_by_side.exhibits import SIZE_COLUMNS, interval_figure, table_row
from heatwave_econ.sections.side_by_side.result import RunSummary, SideBySide

_PARTIAL = " † This is only what the weather adds to other measures of temperature."


def robustness_figure(results: Results) -> Chart:
    found = results.record(SideBySide, "robustness")
    main = found.runs["main"]
    repeats = [n for n, run in found.runs.items() if n != "main" and has_same_estimate(run, main)]
    moved = {name: run for name, run in found.runs.items() if name not in repeats}
    names = {name: _label(name, run, main, results) for name, run in moved.items()}
    caption = (
        f"The effect of {results.estimate.headline.words} under each variant that can move it, "
        f"with {words.level(1 - results.level)} intervals and the p of the variant’s own test."
    )
    if any(holds_temperature_fixed(run, main) for run in moved.values()):
        caption += _PARTIAL
    return interval_figure(found.changed(runs=moved), names, "variant", caption)


def robustness_table(results: Results) -> Table:
    runs, main = results.record(SideBySide, "robustness").runs, results.estimate
    data = pd.DataFrame(
        {"variant": name, "label": variant_label(name, results), **table_row(run)}
        for name, run in runs.items()
    )
    note = f"Every effect is that of {main.headline.words}, {results.in_effect_unit}"
    columns: dict[str, Column] = {"label": ("Variant", str), **SIZE_COLUMNS}
    for name, exposure in main.exposures.items():
        note += f", where {name} is {words.number(exposure.mean)}"
        data[f"effect_at_high_{exposure.column}"] = [_at_high(run, name) for run in runs.values()]
    if main.by:
        note += f", on average over the values of {results.by_name}"
    note += ", under the variant’s model."
    for name, exposure in list(main.exposures.items())[:1]:
        columns[f"effect_at_high_{exposure.column}"] = ("At high\nexposure", words.number)
        note += f" A high exposure is where {name} is {words.number(exposure.high)}."
    columns |= {"search_adjusted_p": ("p", words.p_value)}
    note += " The p is that of the variant’s own test"

    is_other = data["verdict_feature"] != runs["main"].search.feature
    shown = data.assign(
        label=[_label(name, run, runs["main"], results) for name, run in runs.items()],
        search_adjusted_interval=[
            words.interval(run.search_adjusted_interval) if run.estimate else words.NONE
            for run in runs.values()
        ],
        leads=is_other.map({True: "Another", False: "The same"}).mask(data.index == 0, ""),
        published=[
            (fit.coefficient, fit.std_error) if (fit := run.main_feature) else None
            for run in runs.values()
        ],
    )
    columns["search_adjusted_interval"] = ("Interval", "{}".format)
    if is_other.any():
        columns["leads"] = ("Leading\nfeature", str)
        note += ", in which another feature may lead"
    note += "."
    if results.has_benchmark:
        columns["published"] = ("Published\nprocedure", _with_error)
        note += (
            " The last column keeps the feature that the published procedure takes in the main "
            f"specification, with its error by {results.naming.unit}."
        )
    if any(holds_temperature_fixed(run, runs["main"]) for run in runs.values()):
        note += _PARTIAL
    if any(run.main_feature is None or run.estimate is None for run in runs.values()):
        note += " A dash marks what a variant cannot estimate."
    return Table.of("The answer under each variant", data, columns, note, shown=shown)


def _label(name: str, run: RunSummary, main: RunSummary, results: Results) -> str:
    """Name a variant, and mark it if its effect is not to be compared with the main one."""
    label = variant_label(name, results)
    if run.effect_unit != main.effect_unit:
        label += f" ({words.measured_in(run.effect_unit)})"
    return f"{label} †" if holds_temperature_fixed(run, main) else label


def _at_high(run: RunSummary, exposure: str) -> float | None:
    at = run.estimate.headline.by_exposure.get(exposure) if run.estimate else None
    return at.high.estimate if at else None


def _with_error(fit: tuple[float, float] | None) -> str:
    return f"{words.number(fit[0])} ({words.number(fit[1])})" if fit else words.NONE
