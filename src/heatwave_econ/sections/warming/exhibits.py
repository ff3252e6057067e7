"""Tabulate the change in the outcome under each scenario, and map it."""

import textwrap
from collections.abc import Callable
from functools import partial

import pandas as pd

from heatwave_econ.core.regions import REGION
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report import words
from heatwave_econ.report.amounts import amount_heading, in_money
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Legend, feature_legend
from heatwave_econ.sections.warming.result import (
    SCENARIO,
    THRESHOLDS,
    ImpliedChange,
    Scenario,
    WarmingResult,
)

_THRESHOLDS = {"held": "Held", "trailing": "Catching up", "moved": "Fully moved"}
_MAX_ROWS = 4


def warming_table(results: Results) -> Table:
    outlook, outcome, naming = (
        results.record(WarmingResult, "warming"),
        results.outcome,
        results.naming,
    )
    money, unit = partial(in_money, results), amount_heading(results)
    is_per_person = outcome.per_person and outlook.main.total is not None
    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "percent": ("Percent", words.number),
        "mean": (f"{unit} a person" if is_per_person else unit, money),
        "total": (f"All {naming.units}", money),
    }
    columns = {key: column for key, column in columns.items() if outlook.main[key]}
    if len(columns) == 3:  # The page has room for two, and the CSV has all.
        del columns["mean"]

    def cell(value: ImpliedChange, write: Callable[[float], str]) -> str:
        if not words.is_bounded(value.interval):
            return "no bounds"
        if value.interval == (0, 0):
            return "0"
        ends = f"[{', '.join(map(write, value.interval))}]"
        return f"{write(value.estimate)}\n{ends}" if outlook.significant else ends

    def row(scenario: Scenario) -> list[str]:
        return [
            textwrap.fill(scenario.label, 16) if scenario.thresholds == "held" else "",
            _THRESHOLDS[scenario.thresholds],
            words.number(scenario.feature_change),
            *(cell(scenario[key], write) for key, (_, write) in columns.items()),
        ]

    headings = [textwrap.fill(heading, 24) for heading, _ in columns.values()]
    prices = f" Prices are those of {outcome.base_year}." if outcome.base_year else ""
    firsts = [i for i, scenario in enumerate(outlook.scenarios) if scenario.thresholds == "held"]
    return Table(
        f"{'The' if outlook.significant else 'Bounds on the'} yearly change in {outcome.name}, "
        "had the study’s years been warmer",
        outlook.tidy(),
        ["Warming", "Thresholds", "Change in\nthe feature", *headings],
        [row(scenario) for scenario in outlook.scenarios],
        ["left" if i < 2 else "right" for i in range(3 + len(columns))],
        f"Brackets hold what the effect’s {words.level(1 - results.level)} interval allows, and no "
        f"other uncertainty. Each {naming.unit} is taken at its mean level"
        f"{' and population' if is_per_person else ''} over the study.{prices}",
        tuple(firsts[1:]),
    )


def warming_figure(results: Results) -> Chart | None:
    """Map a scenario in each row. Without evidence of an effect, map one scenario's bounds."""
    outlook = results.record(WarmingResult, "warming")
    table = read_table(results.paths["warming_by_region"])
    table = table[table[THRESHOLDS] == "held"].set_index(REGION)
    if not table["feature_change"].any():
        return None
    shown = outlook.held[-_MAX_ROWS:]
    of = {scenario.name: table[table[SCENARIO] == scenario.name] for scenario in outlook.held}
    feature = results.feature(outlook.feature)
    label, colours = feature_legend(feature)
    of_feature = Legend(f"Change in {label[0].lower()}{label[1:]}", colours)
    of_outcome = Legend(f"Change in {results.outcome.name} ({results.effect_unit})", GAIN_OR_LOSS)
    shifts: list[pd.Series] = [of[scenario.name]["feature_change"] for scenario in shown]
    atlas, main = atlas_of(results), outlook.main

    if outlook.significant:
        sheet = MapSheet(atlas, [s.label for s in shown for _ in range(2)], pairs=True)
        sheet.scaled(sheet.axes[::2], shifts, of_feature)
        sheet.scaled(sheet.axes[1::2], [of[s.name]["change"] for s in shown], of_outcome)
        caption = "The change in the feature (left) and in the outcome (right)"
    elif words.is_bounded(main.mean.interval):
        sheet = MapSheet(atlas, [f"{end} bound: {main.label}" for end in ("Lower", "Upper")])
        sheet.scaled(sheet.axes, [of[main.name]["low"], of[main.name]["high"]], of_outcome)
        caption = "The bounds on the change in the outcome"
    else:
        sheet = MapSheet(atlas, [scenario.label for scenario in shown])
        sheet.scaled(sheet.axes, shifts, of_feature)
        caption = "The change in the feature"
    gaps = sheet.marks("are not among those that the estimate rests on")
    return Chart(sheet.figure, f"{caption}, in an average year, with thresholds held.{gaps}")
