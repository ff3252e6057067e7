"""Show the effect in each period and climate, and the long difference beside the panel's."""

from dataclasses import replace

from heatwave_econ.plots.intervals import is_cut
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.effect_charts import ARROW
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.sections.adaptation.plot import plotted_rows
from heatwave_econ.sections.adaptation.result import TITLES, AdaptationResult


def adaptation_figure(results: Results) -> Chart | None:
    found = results.record(AdaptationResult, "adaptation")
    if not (rows := plotted_rows(found.tidy())):
        return None
    caption = (
        f"The effect of {found.words} on {results.outcome.name}, with "
        f"{words.level(1 - results.level)} intervals. The dashed line is our main estimate."
    )
    return Chart(found.plot(), caption + ARROW if is_cut(rows) else caption)


def adaptation_table(results: Results) -> Table:
    found = results.record(AdaptationResult, "adaptation")
    data, naming = found.tidy(), results.naming
    is_first = ~data["design"].duplicated()
    shown = data.assign(
        design=data["design"].map(TITLES).where(is_first, ""),
        p_equal=data["p_equal"].map(words.p_value).where(is_first & data["p_equal"].notna(), ""),
    )
    columns: dict[str, Column] = {
        "design": ("Design", str),
        "label": ("Sample", str),
        "estimate": ("Effect", words.number),
        "interval": (f"{words.level(1 - results.level)} interval", words.interval),
        "n_obs": ("Rows", words.count),
        "p_equal": ("p, equal\neffects", "{}".format),
    }
    note = f"Effects are {words.measured_in(found.unit)}, for {found.words}."
    if found.by_period or found.by_climate:
        note += " Each part has its own fixed effects and slopes."
    if long := found.long_difference:
        east = "" if long.east_of is None else f" east of longitude {words.number(long.east_of)}°"
        note += (
            f" The long difference has one row for each {naming.unit}{east}, with effects and "
            f"clusters by {naming.parent}. The panel below it has the same {naming.units}"
            f"{' and weights, those of the early window' if long.is_weighted else ''}."
        )
    if results.estimate.by:
        note += f" Periods and climates all take the same mix of the values of {results.by_name}."
    if results.estimate.searched:
        note += " The intervals of the panel’s regressions allow for the search."
    table = Table.of("Signs of adaptation", data, columns, note, shown=shown)
    return replace(table, rules=tuple(data.index[is_first][1:]))
