"""Show extremal dependence by distance, and the test of each candidate cause."""

import numpy as np
import pandas as pd

from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.style import DARK, VERDICT, new_figure
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.sections.joint_extremes.result import RETURN_YEARS, JointExtremesResult


def joint_extremes_table(results: Results) -> Table:
    found = results.record(JointExtremesResult, "joint_extremes")
    data = found.tidy()
    columns: dict[str, Column] = {
        "range": ("Distance, km", str),
        "pairs": ("Pairs", words.count),
        "theta": ("Extremal\ncoefficient", "{:.2f}".format),
        "interval": (
            f"{words.level(1 - results.level)} interval",
            "{0[0]:.2f} to {0[1]:.2f}".format,
        ),
        "chance": ("Chance\nof both", words.percent),
    }
    ranges = [f"{band.from_km:,.0f}–{band.to_km:,.0f}" for band in found.bands]
    note = (
        f"The last column is the chance that one {results.naming.unit} passes its level of once in "
        f"{RETURN_YEARS} years, in a year in which the other does; {1 / RETURN_YEARS:.0%} if they "
        "are independent. Intervals resample years, and are too narrow where dependence is weak."
    )
    caption = "How far the yearly maxima of temperature go together"
    return Table.of(caption, data, columns, note, shown=data.assign(range=ranges))


def extremal_coefficient_figure(results: Results) -> Chart | None:
    bands = results.record(JointExtremesResult, "joint_extremes").tidy()
    if len(bands) < 2:
        return None
    figure = new_figure(2.4)
    axes = figure.subplots()
    reach = abs(np.array(list(bands["interval"])).T - bands["theta"].to_numpy())
    axes.errorbar(bands["mean_km"], bands["theta"], reach, fmt="o-", color=VERDICT, ms=4, lw=1)
    axes.axhline(2, color=DARK, linestyle=":", linewidth=0.8)
    axes.set(xscale="log", xlabel="Distance (km)", ylabel="Extremal coefficient", ylim=(1, 2.05))
    edges = np.union1d(bands["from_km"], bands["to_km"])
    axes.set_xticks(edges[edges > 0], [f"{km:,.0f}" for km in edges[edges > 0]])
    axes.minorticks_off()
    return Chart(
        figure,
        f"The extremal coefficient of pairs of {results.naming.units}, with "
        f"{words.level(1 - results.level)} intervals. The dotted line is independence.",
    )


def joint_causes_table(results: Results) -> Table | None:
    found = results.record(JointExtremesResult, "joint_extremes")
    if found.rejected or not found.candidates:
        return None
    data = pd.DataFrame(
        {"covariate": name, **candidate, "is_cause": name in found.causes}
        for name, candidate in found.candidates.items()
    )
    columns: dict[str, Column] = {"label": ("Covariate", str), "p": ("p", words.p_value)}
    note = "Each p is the largest among the sets of covariates that leave this one out."
    shown = data.assign(label=data["label"].map(capital))
    return Table.of("Tests that a covariate is no cause", data, columns, note, shown=shown)
