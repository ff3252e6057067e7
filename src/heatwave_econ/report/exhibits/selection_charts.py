"""Plot the published procedure's penalty path, its stability, and its placebos."""

import textwrap

import numpy as np
from matplotlib.ticker import PercentFormatter

from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.style import DARK, GREY, PUBLISHED, label_rows, new_figure
from heatwave_econ.report import labels
from heatwave_econ.report.exhibits.data_tables import key_to_definitions
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.results import Results
from heatwave_econ.study.results.assessment import BY_YEAR

_MOST_LEADERS = 10
_SEEN = 0.005  # A smaller share draws no bar.


def penalty_path(results: Results) -> Chart | None:
    if results.selected is None or len(results.candidates.groups) < 2:
        return None
    noun = labels.group_noun(results.candidates)
    return Chart(
        results.selected.plot(),
        f"Regularisation paths of the published procedure. Each line is the norm of one {noun}’s "
        "standardised coefficients, and dots mark where the first two enter.",
    )


def stability(results: Results) -> Chart | None:
    found, groups = results.inference, results.catalogue.groups
    seen = [name for name, share in found.selection_frequency.items() if share >= _SEEN]
    leaders = seen[:_MOST_LEADERS]
    if len(leaders) < 2:
        return None
    choices = {
        (key, c.value if isinstance(c.value, str) else f"{c.value:.12g}"): c.label
        for group in results.candidates.groups.values()
        for key, c in group.choices.items()
    }
    won = next(iter(found.stability.values())).choices
    varied = [(key, value) for key, values in won.items() if len(values) > 1 for value in values]
    figure = new_figure(1.0 + 0.19 * max(len(leaders), len(varied), 3))
    panels = figure.subplots(1, 2 if varied else 1, squeeze=False)[0]
    height = 0.76 / len(found.stability)
    for place, (by, shares) in enumerate(found.stability.items()):
        offset = (place - (len(found.stability) - 1) / 2) * height
        colour, drawn = (DARK, "years") if by == BY_YEAR else (GREY, results.naming.parents)
        bars = [
            [shares.definitions[name] for name in leaders],
            [shares.choices[k][v] for k, v in varied],
        ]
        for axes, values in zip(panels, bars, strict=False):
            label = f"Resampling {drawn}" if axes is panels[0] else None
            axes.barh(np.arange(len(values)) + offset, values, height, color=colour, label=label)
    noun = labels.group_noun(results.candidates)
    names = [
        [groups[name].label for name in leaders],
        [capital(choices[pair]) for pair in varied],
    ]
    for axes, rows, title in zip(
        panels, names, (f"Most selected {noun}s", "Each choice"), strict=False
    ):
        label_rows(axes, [textwrap.shorten(row, 60, placeholder="…") for row in rows])
        axes.set_ylim(max(len(rows), len(varied) / 2) - 0.5, -0.5)
        axes.set(title=title, xlabel="Share of resamples")
        axes.locator_params(axis="x", nbins=3)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside lower center", ncols=2)
    within = ", and each choice within a definition," if varied else ""
    caption = f"How often Group LASSO selects each {noun}{within} in resamples."
    return Chart(figure, caption + key_to_definitions(results))


def placebo(results: Results) -> Chart | None:
    if (test := results.inference.placebo) is None:
        return None
    figure, unit = new_figure(2.0), results.naming.unit
    panels = [(test.county_t, test.real_county_t, f"|t|, clustered by {unit}")]
    if results.is_searched:
        panels.insert(
            0,
            (
                test.entry_penalties,
                test.real_entry_penalty,
                "Entry penalty of the selected definition",
            ),
        )
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (draws, real, label) in zip(row, panels, strict=True):
        counts = np.histogram(np.array(draws)[np.isfinite(draws)], 30)
        axes.stairs(*counts, fill=True, color=GREY, label="Shuffled weather")
        axes.axvline(real, color=PUBLISHED, label="Actual weather")
        axes.set(xlabel=label, ylabel="Placebos", xlim=(0, None))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Chart(
        figure,
        "Placebo test of the published procedure. The histograms show its statistics when the "
        "years of the weather are shuffled, and the lines those with the actual weather.",
    )
