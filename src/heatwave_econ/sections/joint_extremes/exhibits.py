"""Show extremal dependence by distance, and the test of each candidate cause."""

import numpy as np

from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.style import DARK, VERDICT, new_figure
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.table import Column, Table, in_percent, interval_column
from heatwave_econ.report.results import Results
from heatwave_econ.sections.joint_extremes.result import RETURN_YEARS, JointExtremesResult


def joint_extremes_table(results: Results) -> Table:
    found = results.record(JointExtremesResult, "joint_extremes")
    rows = [{**band, "range": (band.from_km, band.to_km)} for band in found.bands]
    columns: dict[str, Column] = {
        "range": ("Distance (km)", "{0[0]:,.0f}–{0[1]:,.0f}".format),
        "pairs": ("Pairs", words.count),
        "theta": ("Extremal\ncoefficient", "{:.2f}".format),
        "interval": (interval_column(results.level)[0], "{0[0]:.2f} to {0[1]:.2f}".format),
        "chance": ("Chance of\nboth (%)", in_percent),
    }
    note = (
        f"The last column is the chance that one {results.naming.unit} exceeds its "
        f"{RETURN_YEARS}-year return level in a year in which the other does, which is "
        f"{1 / RETURN_YEARS:.0%} if they are independent. Confidence intervals (CI) resample "
        "years, and are too narrow where dependence is weak."
    )
    caption = "Extremal dependence of the yearly maxima of temperature, by distance"
    return Table.of(caption, rows, columns, note)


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
        f"{words.level(1 - results.level)} confidence intervals. The dotted line is independence.",
    )


def joint_causes_table(results: Results) -> Table | None:
    found = results.record(JointExtremesResult, "joint_extremes")
    if found.rejected or not found.candidates:
        return None
    rows = [{"label": capital(one.label), "p": one.p} for one in found.candidates.values()]
    columns: dict[str, Column] = {"label": ("Covariate", str), "p": ("p", words.p_value)}
    note = "Each p-value is the largest among the sets of covariates that leave this one out."
    return Table.of("Tests that a covariate is no cause", rows, columns, note)
