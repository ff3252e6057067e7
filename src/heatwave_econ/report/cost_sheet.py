"""Put each place's costs in the words and the arrays that the report's scripts show."""

import base64
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.records import Record
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.report import words
from heatwave_econ.report.amounts import amount_heading, amount_unit, peak_word, undivided
from heatwave_econ.report.place_costs import Case, Costs, place_costs
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Scale, fitting_scale
from heatwave_econ.study.estimate.valuation import ENDS


class Unit(NamedTuple):
    """This says how to write one of `percent`, `amount` and `total`."""

    label: str
    before: str
    symbol: str
    """This follows every number, where `after` follows an interval only once."""
    after: str


class PackedCase(Record):
    name: str
    label: str
    against: str
    columns: dict[str, str]
    """Each has a 32-bit float for every place, in base 64. The page finds the totals itself.

    An estimate is NaN where it could be misread, so that the page has only its interval."""
    scales: dict[str, tuple[Scale, Scale]]
    """Each unit has a scale for its estimates, and one that both ends of the interval share."""


class CostSheet(Record):
    title: str
    lead: str
    finds_effect: bool
    units: dict[str, Unit]
    people: str | None
    cases: list[PackedCase]
    notes: list[str]


def cost_sheet(results: Results, ids: pd.Index, budget: int) -> CostSheet | None:
    """Pack the costs of these places, for as many cases as fit in `budget` bytes."""
    if (costs := place_costs(results)) is None:
        return None
    units, finds_effect = _units(results, costs), results.verdict.significant
    people = None if costs.people is None else costs.people.reindex(ids)
    cases: list[PackedCase] = []
    notes = _notes(results, costs)
    for case in costs.cases:
        packed = _packed_case(case, ids, people, _multiple(results), finds_effect=finds_effect)
        budget -= sum(map(len, packed.columns.values()))
        if budget < 0 and cases:
            notes.append("To keep this file small, further cases are left out.")
            break
        cases.append(packed)
        notes.append(case.note)
    leading = results.feature(results.estimate.headline.feature)
    cause = "the weather"
    if peak_word(leading) == "hottest":  # Several coefficients count the cold too.
        cause = "heat" if len(results.estimate.features) == 1 else "temperature"
    lead = (
        f"This is the study’s estimate applied to this {results.naming.unit}’s weather. It is not "
        "a measured loss or gain."
    )
    if not finds_effect:
        lead += " The study finds no effect, so it gives only the range that the data allow."
    return CostSheet(
        title=f"What {cause} {'does' if finds_effect else 'may do'} to {results.outcome.name}",
        lead=lead,
        finds_effect=finds_effect,
        units=units,
        people=None if people is None else _floats(people),
        cases=cases,
        notes=[*dict.fromkeys(filter(None, notes))],
    )


def _packed_case(
    case: Case, ids: pd.Index, people: pd.Series | None, multiple: float, *, finds_effect: bool
) -> PackedCase:
    table = case.table.reindex(ids)
    table[table.filter(like="amount").columns] *= multiple
    shown = {
        unit: table[[unit + end for end in ENDS]].to_numpy(copy=True).T
        for unit in ("percent", "amount")
        if unit in table
    }
    for estimate, low, high in shown.values():
        is_clear = (low > 0) | (high < 0) | (low == high)
        estimate[~(is_clear & finds_effect)] = np.nan
    columns = {
        unit + end: values
        for unit, ends in shown.items()
        for end, values in zip(ENDS, ends, strict=True)
    }
    for name, years in {"year": case.years, "against_year": case.against_years}.items():
        if years is not None:
            columns[name] = years.reindex(ids)
    if people is not None:
        shown["total"] = shown["amount"] * people.to_numpy()
    return PackedCase(
        name=case.name,
        label=case.label,
        against=case.against,
        columns={name: _floats(values) for name, values in columns.items()},
        scales={
            unit: (fitting_scale(ends[0], GAIN_OR_LOSS), fitting_scale(ends[1:], GAIN_OR_LOSS))
            for unit, ends in shown.items()
        },
    )


def _floats(values: pd.Series | np.ndarray) -> str:
    return base64.b64encode(np.asarray(values, "<f4").tobytes()).decode()


def _is_fraction(results: Results) -> bool:
    return words.unit_of_change(results.outcome.unit) == words.FRACTIONS


def _multiple(results: Results) -> float:
    """Amounts are shown in plain units, and fractions in percentage points."""
    return 100 if _is_fraction(results) else undivided(results.outcome.unit)[0]


def _units(results: Results, costs: Costs) -> dict[str, Unit]:
    label, after = amount_heading(results), amount_unit(results)
    if _is_fraction(results):
        label, after = "Percentage points", " percentage points"
    sign = "$" if undivided(results.outcome.unit)[1] == "dollars" else ""
    when = "" if results.time is Time.YEAR else f" in an average {results.time}"
    each = " a person" if results.outcome.per_person else ""
    units = {
        "percent": Unit("Percent", "", "%", ""),
        "amount": Unit(label + each + when, sign, "", after + each + when),
    }
    units = {name: unit for name, unit in units.items() if name in costs.cases[0].table}
    if costs.people is not None:
        units["total"] = Unit(f"{label} in all{when}", sign, "", f"{after} in all{when}")
    return units


def _notes(results: Results, costs: Costs) -> list[str]:
    found, outcome, unit = results.estimate, results.outcome, results.naming.unit
    varies_with = [*found.exposures, *filter(None, [results.by_name])]
    alike = f"be the same in every {unit}"
    if varies_with:
        alike = f"vary only with {words.listed(varies_with)}"
    lags = ", and not those of the weather’s lags" if found.cumulative else ""
    notes = [
        f"Ranges are {words.level(1 - results.level)} confidence intervals.",
        f"The response to the weather is taken to {alike}.",
        f"Only the effect in the same {results.time} counts{lags}.",
        f"An average year is the mean of {costs.years[0]}–{costs.years[-1]}.",
    ]
    if not results.report.by_region:
        notes.append(f"No {unit}’s own level of {outcome.name} is used or shown.")
    elif "percent" in costs.cases[0].table:
        people = "" if costs.people is None else f" and {outcome.population_name}"
        prices = f", in the prices of {outcome.base_year}" if outcome.base_year else ""
        notes.append(f"Amounts take the {unit} at its mean level{people} in those years{prices}.")
    return [*map(capital, notes)]
