"""Show the main estimate under each variant."""

from typing import Any

from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import BLANK, Cell, Column, Table, with_errors
from heatwave_econ.report.results import Results
from heatwave_econ.sections.robustness.estimate import has_same_estimate, holds_temperature_fixed
from heatwave_econ.sections.robustness.text import variant_label
from heatwave_econ.sections.side_by_side.exhibits import interval_figure, size_columns, table_row
from heatwave_econ.sections.side_by_side.result import RunSummary, SideBySide
from heatwave_econ.study.results.estimates import Regression

_PARTIAL = " † This is only what the weather adds to other measures of temperature."


def robustness_figure(results: Results) -> Chart:
    found = results.record(SideBySide, "robustness")
    main = found.runs["main"]
    repeats = _repeats(found.runs)
    moved = {name: run for name, run in found.runs.items() if name not in repeats}
    names = {name: _label(name, run, main, results) for name, run in moved.items()}
    caption = (
        f"The effect of {results.estimate.headline.words} under each variant that can move it, "
        f"with {words.level(1 - results.level)} confidence intervals and the p-value of the "
        "variant’s own sign-flip test."
    )
    if any(holds_temperature_fixed(run, main) for run in moved.values()):
        caption += _PARTIAL
    return interval_figure(found.changed(runs=moved), names, "variant", caption)


def robustness_table(results: Results) -> Table:
    runs, main = results.record(SideBySide, "robustness").runs, results.estimate
    first, exposure = runs["main"], next(iter(main.exposures), "")
    rows: dict[str, dict[str, Any]] = {
        name: {
            "label": _label(name, run, first, results),
            **table_row(run),
            "at_high": _at_high(run, exposure),
            "selected": BLANK if run is first else _same_or_another(run, first),
            "published": run.main_feature,
        }
        for name, run in runs.items()
    }
    # A repeat of the main estimate is no evidence for it, so only what else it changes is shown.
    foot = []
    for name in _repeats(runs):
        row = rows.pop(name)
        if results.has_benchmark or words.p_value(row["p"]) != words.p_value(first.search.p):
            foot.append({key: row[key] for key in ("label", "p", "selected", "published")})
    columns: dict[str, Column] = {"label": ("Variant", str), **size_columns(results.level)}
    note = f"Every effect is that of {main.headline.words}, {results.in_effect_unit}"
    for name, trait in main.exposures.items():
        note += f", where {name} is {words.number(trait.mean)}"
    if main.by:
        note += f", on average over the values of {results.by_name}"
    note += ", under the variant’s model. The p-value is that of the variant’s own sign-flip test"
    if any(run.search.feature != first.search.feature for run in runs.values()):
        columns["selected"] = ("Selected\nmeasure", str)
        note += ", which may select another measure"
    note += "."
    if exposure:
        columns["at_high"] = ("At high\nexposure", words.number)
        high = words.number(main.exposures[exposure].high)
        note += f" A high exposure is where {exposure} is {high}."
    if results.has_benchmark:
        columns["published"] = ("Published\nprocedure", _with_error)
        note += (
            " The last column keeps the measure that the published procedure selects in the main "
            f"specification, with its standard error by {results.naming.unit} in parentheses."
        )
    if any(holds_temperature_fixed(run, first) for run in runs.values()):
        note += _PARTIAL
    is_lacking = (
        run.estimate is None or (results.has_benchmark and run.main_feature is None)
        for run in runs.values()
    )
    if any(is_lacking):
        note += " A dash marks what a variant cannot estimate."
    if foot:
        note += " The variants under the line do not touch the main estimate."
    caption = f"Robustness of the effect on {results.outcome.name}"
    return Table.of(caption, rows.values(), columns, note, foot=foot)


def _repeats(runs: dict[str, RunSummary]) -> list[str]:
    return [n for n, run in runs.items() if n != "main" and has_same_estimate(run, runs["main"])]


def _same_or_another(run: RunSummary, main: RunSummary) -> str:
    return "The same" if run.search.feature == main.search.feature else "Another"


def _label(name: str, run: RunSummary, main: RunSummary, results: Results) -> str:
    """Name a variant, and mark it if its effect is not to be compared with the main one."""
    label = variant_label(name, results)
    if run.effect_unit != main.effect_unit:
        label += f" ({words.measured_in(run.effect_unit)})"
    return f"{label} †" if holds_temperature_fixed(run, main) else label


def _at_high(run: RunSummary, exposure: str) -> float | None:
    at = run.estimate.headline.by_exposure.get(exposure) if run.estimate else None
    return at.high.estimate if at else None


def _with_error(fit: Regression | None) -> str | Cell:
    return with_errors(fit.coefficient, {"SE": fit.std_error}, " ") if fit else words.NONE
