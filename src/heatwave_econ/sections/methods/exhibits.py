"""Show what the other selectors pick, the debiased effects, and where the effect is largest."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.patches import FancyArrowPatch

from heatwave_econ.core.sentences import capital
from heatwave_econ.plots.style import DARK, GREY, LEADING, SHADE, label_rows, new_figure
from heatwave_econ.report import labels, words
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.check_tables import estimate_columns
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet, colour_scale, lettered
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Legend
from heatwave_econ.sections.methods.result import OtherEffects, SelectorResult, SelectorResults

_MOST_DEFINITIONS = 32
_METHODS = {
    "sparse_group_lasso": "Sparse Group LASSO",
    "double_selection": "Post-double-selection",
    "double_ml": "Double machine learning",
    "l2_boosting": "L2 boosting",
    "plug_in_lasso": "Plug-in LASSO",
}


def _all_picks(results: Results) -> dict[str, SelectorResult]:
    """List the published procedure's two methods, if it selects, and then the others."""
    fits = {name: results.summary[name] for name in ("group_lasso", "sparse_group_lasso")}
    published = {
        name: SelectorResult(
            definition=fit.definition, feature=fit.get("feature"), definitions={fit.definition: 1}
        )
        for name, fit in fits.items()
        if fit
    }
    return published | results.record(SelectorResults, "methods").picks


def methods_table(results: Results) -> Table:
    group, groups = results.summary.group_lasso, results.catalogue.groups

    def strongest(pick: SelectorResult) -> str:
        if pick.feature:
            return capital(results.feature(pick.feature).label)
        return groups[pick.definition].label if pick.definition else "Nothing"

    data = pd.DataFrame(
        {
            "label": labels.named(method, results.naming, _METHODS),
            "n_definitions": len(pick.definitions),
            "strongest": strongest(pick),
        }
        for method, pick in _all_picks(results).items()
    )
    noun = labels.group_noun(results.candidates)
    columns: dict[str, Column] = {
        "label": ("Method", str),
        "strongest": ("Strongest selection", str),
        "n_definitions": (f"{capital(noun)}s\nkept", words.count),
    }
    note = f"The first two are tuned to keep exactly one {noun}; the others may keep none."
    return Table.of(
        "The weather measure that each method selects", data, columns, note if group else ""
    )


def debiased_effects_table(results: Results) -> Table | None:
    found = results.record(OtherEffects, "effects").debiased
    if found.double_ml is None:
        return None
    data = pd.DataFrame(
        {"label": labels.named(name, results.naming, _METHODS), **found[name]}
        for name in ("least_squares", "double_selection", "double_ml")
    )
    note = (
        f"Coefficients are {results.in_effect_unit}, from {found.n_obs:,} {results.rows}. Standard "
        "errors are clustered by year."
    )
    if found.rows_without_covariates:
        note += f" Another {found.rows_without_covariates:,} lack a covariate."
    columns: dict[str, Column] = {"label": ("Estimator", str), **estimate_columns(results.level)}
    return Table.of("The selected measure’s coefficient under other controls", data, columns, note)


def climate_regions_table(results: Results) -> Table | None:
    found = results.record(OtherEffects, "effects").regions
    if not found.effects:
        return None
    sizes = pd.Series(found.of_county).astype(str).value_counts()
    data = pd.DataFrame(
        {"region": name, "counties": sizes[name], "usual_degc": found.usual_degc[name], **test}
        for name, test in found.effects.items()
    )
    columns: dict[str, Column] = {
        "region": ("Climate", str),
        "counties": (capital(results.naming.units), words.count),
        "usual_degc": ("Mean °C", words.number),
        **estimate_columns(results.level),
    }
    note = (
        f"One regression has a coefficient for each climate, {results.in_effect_unit}. Standard "
        "errors are clustered by year."
    )
    return Table.of("The effect by climate, coolest first", data, columns, note)


def methods_figure(results: Results) -> Chart | None:
    """Draw nothing unless the other methods keep something and differ, as the table suffices."""
    picks = {method: pick.definitions for method, pick in _all_picks(results).items()}
    shares = pd.DataFrame(picks, dtype=float).fillna(0).sort_index()
    if len(shares) < 2 or not any(
        pick.definitions for pick in results.record(SelectorResults, "methods").picks.values()
    ):
        return None
    shares = shares.loc[shares.sum(axis=1).nlargest(_MOST_DEFINITIONS).index, shares.any()]
    figure = new_figure(1.4 + 0.15 * max(len(shares), 5))
    axes = figure.subplots()
    image = axes.imshow(shares.mask(shares == 0), "Greens", vmin=-0.15, vmax=1, aspect="auto")
    axes.plot(shares.to_numpy().argmax(axis=0), "o", color="black", mec="white", markersize=5)
    label_rows(axes, [results.catalogue.groups[name].label for name in shares.index])
    names = [labels.named(method, results.naming, _METHODS) for method in shares]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    figure.colorbar(image, label="Share of weight", aspect=12).ax.set_ylim(0, 1)
    noun = labels.group_noun(results.candidates)
    return Chart(
        figure,
        f"The weight on each {noun}, for the methods that keep any. A dot marks a first choice.",
    )


def markov_blanket_figure(results: Results) -> Chart | None:
    graph = results.record(SelectorResults, "methods").blanket
    if not graph.members:
        return None
    figure, (outcome, *others) = new_figure(2.9), graph.nodes
    axes = figure.subplots()
    angles = np.pi / 2 + np.linspace(0, 2 * np.pi, len(others), endpoint=False)
    places = [(0, 0), *zip(np.cos(angles), np.sin(angles), strict=True)]
    boxes = {}
    for node, (x, y) in zip(graph.nodes, places, strict=True):
        colour = GREY if node == outcome else SHADE if node in graph.members else "white"
        edge = "-" if node == outcome or node in graph.members else ":"
        box = {"boxstyle": "round,pad=0.4", "fc": colour, "ec": DARK, "lw": 0.7, "ls": edge}
        label = textwrap.fill(labels.of_column(node, results), 36)
        boxes[node] = axes.text(
            x, y, label, ha="center", va="center", size=7.5, linespacing=LEADING, bbox=box, zorder=3
        )
    for link in graph.edges:
        tail, head = boxes[link.tail], boxes[link.head]
        arrow = FancyArrowPatch(
            tail.get_position(),
            head.get_position(),
            patchA=tail.get_bbox_patch(),
            patchB=head.get_bbox_patch(),
            arrowstyle="-|>" if link.directed else "-",
            connectionstyle="arc3" if outcome in (link.tail, link.head) else "arc3,rad=0.25",
            mutation_scale=9,
            linewidth=0.8,
            color=DARK,
            zorder=4,
        )
        axes.add_patch(arrow)
    axes.set(xlim=(-1.55, 1.55), ylim=(-1.3, 1.3))
    axes.set_axis_off()
    caption = "The outcome, in the centre, and its Markov blanket, shaded."
    if len(others) > len(graph.members):
        caption += " Dotted boxes are the nearest misses."
    if graph.edges:
        caption += " A link is a dependence that the rest do not explain; it need not be a cause."
    return Chart(figure, caption)


def who_is_hurt_figure(results: Results) -> Chart | None:
    found, naming = results.record(OtherEffects, "effects"), results.naming
    effects = pd.Series(found.forest.effects, dtype=float).dropna()
    n_climates = len(found.regions.usual_degc)
    has_effects, has_climates = effects.nunique() > 1, n_climates > 1
    is_shown = {"Effect by the causal forest": has_effects, "Climates": has_climates}
    titles = [title for title in is_shown if is_shown[title]]
    if not titles:
        return None
    sheet, parts = MapSheet(atlas_of(results), lettered(titles), own_scales=True), []
    if has_effects:
        legend = Legend(results.effect_label(found.feature), GAIN_OR_LOSS)
        sheet.scaled(sheet.places[:1], [effects], legend)
        parts.append(f"each {naming.unit}’s effect as the causal forest estimates it")
    if has_climates:
        colours = colour_scale(colormaps["viridis"].resampled(n_climates), 0.5, n_climates + 0.5)
        sheet.regions(sheet.places[-1], pd.Series(found.regions.of_county), colours)
        numbers = range(1, n_climates + 1)
        sheet.key(colours, "Climate, coolest to warmest", sheet.places[-1:], ticks=numbers)
        parts.append(f"{naming.units} grouped by their mean temperature in each month")
    caption = capital(", and ".join(parts)) + "."
    if has_effects and not words.rejects(found.forest.p, results.level):
        caption += " The differences between effects may be noise."
    return Chart(sheet.figure, caption + sheet.marks())
