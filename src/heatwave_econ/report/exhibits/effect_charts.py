"""Plot the main estimate and its test, and the published regression under other choices."""

import textwrap

import numpy as np

from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.intervals import (
    Row,
    Rows,
    colour_key,
    draw_rows,
    interval_plot,
    is_cut,
    shade_row,
    verdict_plot,
)
from heatwave_econ.plots.response import Response, dynamic_plot, responses_plot
from heatwave_econ.plots.style import MAX_LABELS, PUBLISHED, VERDICT, new_figure
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.data_tables import key_to_definitions
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.estimate_tables import reference_in_words
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_REGION

ARROW = " An arrow marks an interval that runs off the axis or has no bound."
_MOST_CURVES = 12


def response_curves(results: Results) -> Chart | None:
    found, naming, time = results.estimate, results.naming, results.time
    if (curve := results.curve) is None:
        return None
    if curve.per_day:
        what = f"one day at each {curve.variable}, in place of one {reference_in_words(curve)}"
    else:
        what = f"a {time} at each {curve.variable}, against one {reference_in_words(curve)}"
    caption = f"The effect on {results.outcome.name}, in the same {time}, of {what}"
    caption += f", at the mean {words.listed(found.exposures)}." if found.exposures else "."
    if found.by:
        caption += f" Its coefficients are the means over the values of {results.by_name}."
    is_degree_days = found.group.kind == "degree_days"
    if is_degree_days and all(f.span and np.isfinite(f.span[0]) for f in found.features):
        caption += " Under that temperature it is zero by assumption."
    if found.headline.at is not None:
        caption += " The filled point is the main estimate."
    caption += f" The inner {words.level(1 - found.level)} confidence band holds at each point, and"
    caption += " the outer one for the whole curve at once."
    caption += f" Both allow for {_allowed_for(results)}."
    if curve.days and curve.per_day:
        days = "time" if is_degree_days and not found.group.variable else "days"
        caption += (
            f" The histogram shows the {days} at each value in the average {naming.unit} and year."
        )
    elif curve.days:
        caption += f" The histogram shows the share of {results.rows} at each value."
    unit = f"Effect{' of one day' if curve.per_day else ''} ({results.effect_unit})"
    return Chart(curve.plot(unit, found.level, found.headline.at), caption)


def curves_by_value(results: Results) -> Chart | None:
    found = results.estimate
    parts = found.by.parts if found.by else {}
    curves = {value: part.curve for value, part in parts.items() if part.curve}
    if not curves or (overall := results.curve) is None:
        return None
    shown = {
        f"Where {labels.of_value(value, results)}": curve.drawn
        for value, curve in list(curves.items())[:_MOST_CURVES]
    }
    unit = f"Effect{' of one day' if overall.per_day else ''} ({results.effect_unit})"
    along = f"{capital(overall.variable)}, {overall.unit}".removesuffix(", ")
    caption = (
        f"The response for each value of {results.by_name}, against the weather "
        f"{reference_in_words(overall)}. Each curve is drawn only where its own observations "
        "have such weather."
    )
    if len(curves) > len(shown):
        caption += f" These are the first {len(shown)} of {len(curves):,}."
    return Chart(responses_plot(shown, along, unit, level=found.level), caption)


def verdict(results: Results) -> Chart:
    found, test, fit = results.estimate, results.verdict, results.summary.regression
    headline = found.headline
    label = f"The average {results.naming.unit}" if found.exposures else "Main estimate"
    rows = [Row("On average" if found.by else label, headline.estimate, headline.interval)]
    for name, at in headline.by_exposure.items():
        rows.append(Row(f"Low {name}", at.low.estimate, at.low.interval))
        rows.append(Row(f"High {name}", at.high.estimate, at.high.interval))
    if found.by and len(found.by.parts) <= _MOST_CURVES:
        for value, part in found.by.parts.items():
            where = f"Where {labels.of_value(value, results)}"
            rows.append(Row(where, part.headline.estimate, part.headline.interval))
    if summed := found.cumulative:
        rows.append(Row("Sum over the lags", summed.headline.estimate, summed.headline.interval))
    caption = (
        f"The effect on {results.outcome.name}, and its test. (a) The effect in the same "
        f"{results.time}, with a {words.level(1 - found.level)} confidence interval that allows "
        f"for {_allowed_for(results)}."
    )
    if found.exposures:
        caption += " Low and high are the 10th and 90th percentiles."
    units = {results.feature(name).unit for name in (fit.feature, *headline.change)}
    if results.has_benchmark and len(units) == 1:
        rows.append(Row("Published procedure", fit.coefficient, fit.interval, PUBLISHED))
        other = ", and is for another feature" if fit.feature != headline.feature else ""
        caption += f" The published procedure’s, in amber and at 95%, does neither{other}."
    if is_cut(rows):
        caption += ARROW
    largest = "largest " if found.searched else ""
    caption += f" (b) The sign-flip test’s {largest}statistic under each weighting."
    if np.isfinite(test.critical_t):
        caption += f" The dashed line is the critical value at {words.level(test.level)}."
    statistics = {labels.of_view(view, results): view.t for view in test.views}
    return Chart(verdict_plot(rows, results.headline_label, statistics, test.critical_t), caption)


def dynamic_response(results: Results) -> Chart | None:
    found, outcome = results.verdict.dynamics, results.outcome
    if found is None or not any(words.is_bounded(step.band) for step in found.steps[1:]):
        return None
    is_differenced = outcome.transform.is_differenced
    later, effects, pointwise, bands = zip(
        *((step.periods_later, step.effect, step.interval, step.band) for step in found.steps),
        strict=True,
    )
    figure = dynamic_plot(
        Response(later, effects, pointwise, bands),
        f"Effect{' on the level' if is_differenced else ''} ({results.effect_unit})",
        level=results.level,
        periods=results.time.plural,
    )
    caption = (
        f"The effect on {'the level of ' if is_differenced else ''}{outcome.name} of "
        f"{results.estimate.headline.words}, in one {results.time} only. "
        "A transitory effect returns to zero, and a persistent one does not. The inner confidence "
        f"band holds in each {results.time}, and the outer one in all of them at once."
    )
    if results.estimate.exposures:
        caption += f" It is the effect in the average {results.naming.unit}."
    if results.estimate.by:
        caption += f" The later {results.time.plural} have one response for all values."
    return Chart(figure, caption)


def errors(results: Results) -> Chart:
    found, naming = results.inference, results.naming
    rows = [
        Row(labels.of_error(kind, t, naming), t.coefficient, t.interval, _colour(kind))
        for kind, t in found.tests.items()
        if not words.is_missing(t.std_error)
    ]
    key = {
        PUBLISHED: f"{capital(naming.units)} taken as independent",
        VERDICT: f"Dependence between {naming.units} allowed",
    }
    figure = interval_plot([Rows(rows, results.effect_label(found.feature))], key)
    caption = (
        f"The published procedure’s coefficient, with its {words.level(1 - found.level)} "
        "confidence interval under each kind of standard error."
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
    colour_key(
        figure, {PUBLISHED: f"Clustered by {results.naming.unit}", VERDICT: "Clustered by year"}
    )
    which = (
        "every definition" if len(shown) == len(fits) else f"the {len(shown)} strongest definitions"
    )
    caption = (
        f"The published regression under {which}, with {words.level(1 - results.level)} confidence "
        "intervals that do not allow for the specification search. The shaded row is selected."
    )
    if is_marked:
        caption += " Bold type marks the sign-flip test’s confidence set of definitions."
    caption += key_to_definitions(results)
    return Chart(figure, caption + (ARROW if is_cut(rows) else ""))


def _allowed_for(results: Results) -> str:
    search = "the specification search and for " if results.estimate.searched else ""
    return f"{search}shocks that {results.naming.units} share"


def _colour(kind: str) -> str:
    return PUBLISHED if kind == BY_REGION else VERDICT
