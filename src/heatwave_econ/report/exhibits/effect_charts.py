"""Plot the verdict, other errors, other definitions, and response curves."""

import textwrap

import numpy as np

from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.intervals import (
    Row,
    Rows,
    colour_key,
    draw_rows,
    interval_plot,
    is_cut,
    shade_row,
)
from heatwave_econ.plots.style import MAX_LABELS, PUBLISHED, VERDICT, new_figure
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_REGION

ARROW = " An arrow marks an interval that runs off the axis or has no bound."
_MOST_CURVES = 6


def verdict(results: Results) -> Chart:
    found, fit, units = results.verdict, results.summary.regression, results.naming.units
    is_alike = results.feature(fit.feature).unit == results.feature(found.feature).unit
    figure = found.plot(results.effect_label(found.feature), fit if is_alike else None)
    allowed = "the search and " if found.features > 1 else ""
    caption = (
        f"The answer. (a) Blue intervals, at {words.level(1 - found.level)}, allow for {allowed}"
        f"shocks that {units} share."
    )
    if is_alike:
        other = ", and is for another feature" if fit.feature != found.feature else ""
        caption += f" The published procedure’s, in amber and at 95%, does not{other}."
    if not words.is_bounded([*found.interval, *found.remaining_interval]):
        caption += ARROW
    caption += f" (b) Each view’s {'strongest ' if found.features > 1 else ''}statistic."
    if np.isfinite(found.critical_t):
        caption += f" One beyond the dashed line rejects at {words.level(found.level)}."
    return Chart(figure, caption)


def errors(results: Results) -> Chart:
    found, naming = results.inference, results.naming
    rows = [
        Row(labels.of_error(kind, t, naming), t.coefficient, t.interval, _colour(kind))
        for kind, t in found.tests.items()
        if not words.is_missing(t.std_error)
    ]
    key = {PUBLISHED: f"{capital(naming.units)} independent", VERDICT: "Neighbours alike"}
    figure = interval_plot([Rows(rows, results.effect_label(found.feature))], key)
    caption = (
        f"The published procedure’s coefficient, with its {words.level(1 - found.level)} interval "
        "under each kind of standard error."
    )
    return Chart(figure, caption + (ARROW if is_cut(rows) else ""))


def every_definition(results: Results) -> Chart | None:
    fits, selected = results.inference.every_definition, results.inference.feature
    if len(fits) < 2:
        return None
    strongest = sorted(fits, key=lambda name: (name != selected, fits[name].year.p))[:MAX_LABELS]
    shown = [name for name in fits if name in strongest]
    rows = [
        Row(
            results.feature(name).group.label, fits[name].year.coefficient, fits[name].year.interval
        )
        for name in shown
    ]
    figure = new_figure(1.0 + 0.115 * max(len(rows), 8))
    axes = figure.subplots()
    draw_rows(axes, rows, textwrap.fill(results.effect_label(selected), 70), width=0.9)
    axes.tick_params(axis="y", labelsize=7.5)
    by_region = np.array([fits[name].county.interval for name in shown])
    axes.hlines(range(len(shown)), *by_region.T, color=PUBLISHED, linewidth=3.6, zorder=1)
    plausible = results.verdict.plausible_definitions
    is_kept = [results.feature(name).group.name in plausible for name in shown]
    if is_marked := any(is_kept) and not all(is_kept):
        for label in np.array(axes.get_yticklabels())[is_kept]:
            label.set_fontweight("bold")
    shade_row(axes, shown.index(selected))
    colour_key(figure, {PUBLISHED: f"Errors by {results.naming.unit}", VERDICT: "Errors by year"})
    which = (
        "every definition" if len(shown) == len(fits) else f"the {len(shown)} strongest definitions"
    )
    caption = (
        f"The published regression under {which}, with {words.level(1 - results.level)} intervals "
        "that do not allow for the search. The shaded row is the one selected."
    )
    if is_marked:
        caption += " Bold type marks those that our test cannot tell from its leader."
    return Chart(figure, caption + (ARROW if is_cut(rows) else ""))


def response_curves(results: Results) -> Chart | None:
    curves = dict(list(results.inference.response_curves.items())[:_MOST_CURVES])
    if not curves:
        return None
    columns = min(len(curves), 2)
    lines = -(-len(curves) // columns)
    figure = new_figure(0.2 + 2.1 * lines)
    for place, (name, bands) in enumerate(curves.items(), start=1):
        axes, group = figure.add_subplot(lines, columns, place), results.catalogue.groups[name]
        x, effect = np.array([(band.x, band.effect) for band in bands]).T
        ends = np.array([band.interval for band in bands]).T
        axes.fill_between(
            x, *np.where(np.isfinite(ends), ends, np.nan), color=VERDICT, alpha=0.2, lw=0
        )
        axes.plot(x, effect, "o-" if group.kind == "bins" else "-", color=VERDICT, markersize=3)
        axes.axhline(0, color="black", linewidth=0.5)
        quantity = QUANTITIES.get(group.variable)
        along = f"Daily {quantity.words} ({quantity.unit})" if quantity else "Temperature (°C)"
        axes.set(title=textwrap.fill(group.label, 100 // columns), xlabel=along)
        axes.set_ylabel(textwrap.fill(f"Effect of one day ({results.effect_unit})", 32))
    caption = (
        f"The effect on {results.outcome.name} of one day of each kind, against a day where the "
        f"curve is zero. The {words.level(1 - results.level)} band allows for neighbours."
    )
    return Chart(figure, caption)


def _colour(kind: str) -> str:
    return PUBLISHED if kind == BY_REGION else VERDICT
