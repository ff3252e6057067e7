"""Show the effect in each period and climate, and the long difference beside the panel's."""

from heatwave_econ.plots.intervals import is_cut
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.effect_charts import ARROW
from heatwave_econ.report.exhibits.table import BLANK, Cell, Column, Table, interval_column
from heatwave_econ.report.results import Results
from heatwave_econ.sections.adaptation.plot import plotted_rows
from heatwave_econ.sections.adaptation.result import TITLES, AdaptationResult


def adaptation_figure(results: Results) -> Chart | None:
    found = results.record(AdaptationResult, "adaptation")
    if not (rows := plotted_rows(found.tidy())):
        return None
    caption = (
        f"The effect of {found.words} on {results.outcome.name}, with "
        f"{words.level(1 - results.level)} confidence intervals. The dashed line is the main "
        "estimate."
    )
    return Chart(found.plot(), caption + ARROW if is_cut(rows) else caption)


def adaptation_table(results: Results) -> Table:
    found = results.record(AdaptationResult, "adaptation")
    data, naming = found.tidy(), results.naming
    is_first = ~data["design"].duplicated()
    rows = data.assign(
        design=[
            Cell(TITLES[design] if first else "", {"": TITLES[design]})
            for design, first in zip(data["design"], is_first, strict=True)
        ],
        p_equal=[
            p if first and not words.is_missing(p) else BLANK
            for p, first in zip(data["p_equal"], is_first, strict=True)
        ],
    )
    columns: dict[str, Column] = {
        "design": ("Design", str),
        "label": ("Sample", str),
        "estimate": ("Effect", words.number),
        "interval": interval_column(results.level),
        "n_obs": ("Observations", words.count),
        "p_equal": ("Equal\neffects, p", words.p_value),
    }
    note = f"Effects are {words.measured_in(found.unit)}, for {found.words}."
    if found.by_period or found.by_climate:
        note += " Each part has its own fixed effects and coefficients."
    if long := found.long_difference:
        east = "" if long.east_of is None else f" east of longitude {words.number(long.east_of)}°"
        note += (
            f" The long difference has one observation for each {naming.unit}{east}, with fixed "
            f"effects and clusters by {naming.parent}. The panel below it has the same "
            f"{naming.units}"
            f"{' and weights, those of the early window' if long.is_weighted else ''}."
        )
    if results.estimate.by:
        note += f" Periods and climates all take the same mix of the values of {results.by_name}."
    if results.estimate.searched:
        note += " The panel’s confidence intervals allow for the specification search."
    caption = f"Tests for adaptation in the effect on {results.outcome.name}"
    return Table.of(caption, rows, columns, note, rules=data.index[is_first][1:].tolist())
