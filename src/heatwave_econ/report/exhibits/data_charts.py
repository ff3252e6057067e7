"""These figures show how often days are hot, and how alike the definitions are."""

import calendar

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.style import MAX_LABELS, label_rows, new_figure
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.data_tables import key_to_definitions
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.results import Results

_DASHES = {"fixed": "-", "moving": "--"}


def hot_days(results: Results) -> Chart | None:
    if not results.has("hot_days"):
        return None
    table, about = results.hot_days
    if not about.rules:
        return None
    rates, rules = table.set_index("month"), about.rules.values()
    variables = list(dict.fromkeys(rule.variable for rule in rules))
    ranks = sorted({(rule.is_cold, rule.percentile) for rule in rules})
    windows = sorted({rule.window_days for rule in rules})
    shades = np.linspace(0.5, 0.95, len(ranks))
    colours = {
        r: colormaps["Purples" if r[0] else "Reds"](s) for r, s in zip(ranks, shades, strict=True)
    }
    widths = dict(zip(windows, np.linspace(0.8, 1.8, len(windows)), strict=True))

    figure = new_figure(2.5)
    row = figure.subplots(1, len(variables), sharey=True, squeeze=False)[0]
    for name, rule in about.rules.items():
        colour, width = colours[rule.is_cold, rule.percentile], widths[rule.window_days]
        row[variables.index(rule.variable)].plot(
            rates[name], _DASHES[rule.baseline], c=colour, lw=width
        )
    for variable, axes in zip(variables, row, strict=True):
        for (is_cold, rank), colour in colours.items():
            axes.axhline(rank / 100 if is_cold else 1 - rank / 100, color=colour, lw=0.7, ls=":")
        axes.set(title=capital(QUANTITIES[variable].words))
        axes.set_xticks(rates.index, [calendar.month_abbr[month][0] for month in rates.index])
    row[0].set(ylabel="Share of days beyond the threshold", ylim=(0, None))
    row[0].yaxis.set_major_formatter(FuncFormatter(lambda share, _: words.level(share)))
    key = [
        Line2D(
            [], [], c=colour, label=f"{'Below' if is_cold else 'Above'} the {words.ordinal(rank)}"
        )
        for (is_cold, rank), colour in colours.items()
    ]
    key += [Line2D([], [], c="k", lw=lw, label=f"{w}-day window") for w, lw in widths.items()]
    baselines = sorted({rule.baseline for rule in rules})
    key += [Line2D([], [], c="k", ls=_DASHES[b], label=f"{b.title()} baseline") for b in baselines]
    figure.legend(handles=key, loc="outside lower center", ncols=3 if len(key) < 10 else 5)
    return Chart(
        figure,
        f"Days beyond each percentile by calendar month, averaged over {results.naming.units}. "
        "Dotted lines mark the rates of an unchanging climate.",
    )


def correlations(results: Results) -> Chart | None:
    table = results.correlations
    if len(table) < 3:
        return None
    figure = new_figure(min(3.9, 1.4 + 0.2 * len(table)))
    axes = figure.subplots()
    image = axes.imshow(table, "PRGn", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    groups = [results.feature(name).group.label for name in table]
    label_rows(axes, [f"{label} ({i})" for i, label in enumerate(groups, start=1)])
    every = -(-len(table) // (MAX_LABELS // 3))
    axes.set_xticks(range(0, len(table), every), map(str, range(1, len(table) + 1, every)))
    axes.tick_params(labelsize=7 if len(table) <= 36 else 4.5)
    axes.set_xlabel("Definition, numbered as on the left")
    figure.colorbar(image, label="Correlation", shrink=0.6)
    measure = results.feature(table.columns[0]).measure_words
    form = results.weather_form
    caption = f"Correlations between definitions of “{measure}”, in {form} net of fixed effects."
    return Chart(figure, caption + key_to_definitions(results))
