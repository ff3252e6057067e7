"""The change in the outcome under each scenario of warming."""

import textwrap
from collections.abc import Callable
from functools import partial

from heatwave_econ.report import words
from heatwave_econ.report.amounts import amount_heading, in_money
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.results import Results
from heatwave_econ.sections.warming.result import Implied, Scenario

_THRESHOLDS = {"held": "Held", "trailing": "Catching up", "moved": "Fully moved"}


def warming(results: Results) -> Table:
    outlook, outcome, naming = results.warming, results.outcome, results.naming
    money, unit = partial(in_money, results), amount_heading(results)
    is_per_person = outcome.per_person and outlook.main.total is not None
    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "percent": ("Percent", words.number),
        "mean": (f"{unit} a person" if is_per_person else unit, money),
        "total": (f"All {naming.units}", money),
    }
    columns = {key: column for key, column in columns.items() if outlook.main[key]}
    if len(columns) == 3:  # the page has room for two, and the CSV has all
        del columns["mean"]

    def cell(value: Implied, write: Callable[[float], str]) -> str:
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
