"""Tabulate what the estimate amounts to, in percent, in the outcome's unit and in total."""

import textwrap
from functools import partial
from typing import NamedTuple

from heatwave_econ.core.time import Time
from heatwave_econ.report import words
from heatwave_econ.report.amounts import amount_heading, amounts, undivided
from heatwave_econ.report.exhibits.table import Cell, Column, Table, Write, with_interval
from heatwave_econ.report.results import Results


class AmountColumn(NamedTuple):
    heading: str
    write: Write
    times: float = 1
    """An outcome in thousands is shown in ones, so its amounts are multiplied by this."""

    @property
    def column(self) -> Column:
        return textwrap.fill(self.heading, 24), self.write

    def cell(self, estimate: float | None, ends: tuple[float, float]) -> Cell:
        scaled = None if estimate is None else self.times * estimate
        return with_interval(scaled, [self.times * end for end in ends], self.write)


def amount_columns(results: Results, *, per_person: bool) -> dict[str, AmountColumn]:
    """Give a column for each way to state an amount, under the name that a result has for it."""
    times, unit = undivided(results.outcome.unit)
    money = partial(words.amount, sign="$" if unit == "dollars" else "")
    heading = amount_heading(results) if unit else f"Units of {results.outcome.name}"
    in_total = "" if per_person and unit != "dollars" else f" ({unit})" if unit else ""
    return {
        "percent": AmountColumn("Percent", words.number),
        "mean": AmountColumn(f"{heading} per person" if per_person else heading, money, times),
        "total": AmountColumn(f"All {results.naming.units}{in_total}", money, times),
    }


def how_much(results: Results) -> Table | None:
    if (found := amounts(results)) is None:
        return None
    outcome, naming, first = results.outcome, results.naming, found.cases["one_more"]
    has_total = first.total is not None
    every = amount_columns(results, per_person=has_total)
    shown = {key: column for key, column in every.items() if getattr(first, key)}
    is_clear = results.verdict.significant and results.estimate.headline.excludes_zero
    rows = [
        {"label": case.label}
        | {
            key: column.cell(size.estimate if is_clear else None, size.interval)
            for key, column in shown.items()
            for size in [getattr(case, key)]
        }
        for case in found.cases.values()
    ]
    note = (
        f"{words.level(1 - results.level)} confidence intervals are in brackets. Each "
        f"{naming.unit} is taken at its mean level"
        f"{f' and {outcome.population_name}' if has_total else ''} over the study"
        f"{'' if has_total else ', and counts equally'}."
    )
    if results.time is not Time.YEAR:
        note += f" An amount is for one {results.time}, and each season has its own level."
    if outcome.base_year:
        note += f" Prices are those of {outcome.base_year}."
    if "percent" in shown:
        note += (
            f" A percentage is the mean over {naming.units} of the change in the level, against "
            f"the {results.time} compared with, and so differs a little from the coefficient."
        )
    return Table.of(
        f"{'The' if is_clear else 'Bounds on the'} magnitude of the effect on {outcome.name}",
        rows,
        {"label": ("Weather", str)} | {key: one.column for key, one in shown.items()},
        note,
    )
