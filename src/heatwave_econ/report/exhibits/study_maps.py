"""Map one day's temperature, the features and the outcome."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

from heatwave_econ.core.features import Feature
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.plots.style import HOT, SHADE
from heatwave_econ.report.atlas import Atlas, atlas_of
from heatwave_econ.report.by_year import (
    adds_up,
    feature_by_year,
    for_whole_years,
    outcome_by_year,
    over_the_year,
)
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet, colour_scale, nearest_cells
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import (
    WATER,
    feature_legend,
    outcome_legends,
)

_MAX_SPELL_MAPS, _MAX_INDEX_MAPS = 8, 6


def weather_day(results: Results) -> Chart | None:
    if not (results.has_maps and results.has("day_map")):
        return None
    day, about = results.day_map
    variable, hot = VARIABLES[about.variable], results.report.hot_degc
    atlas = Atlas.globe() if about.is_global else atlas_of(results)
    if about.cell_degrees is None:
        values = day.set_index(REGION)["degc"].reindex(atlas.regions.ids).to_numpy(float)
        value_at = atlas.pixels
    else:
        values, value_at = (
            day["degc"].to_numpy(float),
            nearest_cells(atlas, day, about.cell_degrees),
        )
    seen = values[np.bincount(value_at.ravel() + 1, minlength=len(values) + 2)[1:-1] > 0]
    seen = seen[np.isfinite(seen)]
    low, high = (seen.min(), seen.max()) if len(seen) else (0, 1)
    is_divided = variable.unit == "°C" and len(seen) > 0 and low <= hot < high

    quantity = capital(variable.words)
    titles = [f"(a) {quantity}", f"(b) Above {hot:g} °C"] if is_divided else [""]
    sheet = MapSheet(atlas, titles, own_scales=True)
    ramp = "RdYlBu_r" if variable.unit == "°C" else WATER
    colours = colour_scale(ramp, low, max(high, low + 1))
    sheet.cells(sheet.places[0], values, value_at, colours)
    sheet.key(colours, variable.unit, sheet.places[:1])
    caption = f"{quantity} on {about.day.day} {about.day:%B %Y}"
    if is_divided:
        colours = colour_scale(ListedColormap([SHADE, HOT]), -0.5, 1.5)
        is_hot = np.where(np.isnan(values), np.nan, values > hot)
        sheet.cells(sheet.places[1], is_hot, value_at, colours)
        sheet.key(colours, "", sheet.places[1:]).set_xticks([0, 1], ["Not above", "Above"])
        caption += f", and where it exceeded {hot:g} °C"
    return Chart(sheet.figure, f"{caption}.{sheet.marks()}")


def long_heatwaves(results: Results) -> Chart | None:
    lengths = _spell_lengths(results)
    return _spell_maps(results, lengths[-1]) if lengths else None


def short_heatwaves(results: Results) -> Chart | None:
    lengths = _spell_lengths(results)
    return _spell_maps(results, lengths[0]) if len(lengths) > 1 else None


def indices(results: Results) -> Chart | None:
    """Every index in turn gives a feature, from its hottest range down, until the page is full.

    A power or a spline's term means nothing alone, and is left out.
    """
    if not results.has_maps:
        return None
    catalogue = results.catalogue
    ranked = [
        (rank, for_whole_years(feature, results.time))
        for name, group in catalogue.groups.items()
        if "min_days" not in group.choices
        for rank, feature in enumerate(
            f for f in catalogue.members(name)[::-1] if f.power == f.term == 1
        )
    ]
    features = [feature for _, feature in sorted(ranked, key=lambda pair: pair[0])]
    values = _in_map_year(results, features)
    # A polynomial and a spline start with the same sum, which is mapped once.
    distinct = {f.measure_words: f for f in features if values[f.name].nunique() > 1}
    varied = list(distinct.values())
    shown = sorted(varied[:_MAX_INDEX_MAPS], key=lambda f: catalogue.names.index(f.name))
    if not shown:
        return None
    sheet = MapSheet(atlas_of(results), ["" for _ in shown], own_scales=True)
    for place, feature in zip(sheet.places, shown, strict=True):
        sheet.scaled([place], [values[feature.name]], feature_legend(feature))
    subject = "Measures of the weather" if len(shown) > 1 else capital(shown[0].measure_words)
    when = f"{results.map_year}{_over_the_year(results, shown)}"
    return Chart(sheet.figure, f"{subject} in {when}.{sheet.marks()}")


def growth(results: Results) -> Chart | None:
    """Map the latest year in which at least half of the usual number of regions have a value."""
    if not (results.has_maps and results.report.by_region):
        return None
    history, atlas, time = results.history, atlas_of(results), results.time
    column, legend = next(iter(outcome_legends(history).items()))
    values = outcome_by_year(history, column).reindex(atlas.regions.ids)
    counts = values.count()[values.count() > 0]
    if counts.empty:
        return None
    year = counts.index[counts >= counts.median() / 2].max()
    layers, titles = [values[year]], [""]
    is_lost = history.is_trimmed & history.values.notna() & (history.table[YEAR] == year)
    trimmed = values.index.isin(history.table[REGION][is_lost].unique())
    # A year's mean of finer rows cannot show which of them were trimmed.
    if is_trimmed := time is Time.YEAR and trimmed.any():
        layers.append(values[year].mask(trimmed))
        titles = ["(a) Before trimming", "(b) After trimming"]
    sheet = MapSheet(atlas, titles)
    sheet.scaled(sheet.places, layers, legend)
    subject = results.outcome.name if column == "level" else results.modelled
    caption = f"{capital(subject)} in {year}{over_the_year(time)}"
    if is_trimmed:
        gaps = sheet.marks("have no value or, in (b), were trimmed")
        return Chart(sheet.figure, f"{caption}, before and after trimming.{gaps}")
    return Chart(sheet.figure, f"{caption}.{sheet.marks()}")


def _spell_lengths(results: Results) -> list[int]:
    if not results.has_maps:
        return []
    choices = (group.choices for group in results.catalogue.groups.values())
    return sorted({int(c["min_days"].value) for c in choices if "min_days" in c})


def _spell_maps(results: Results, min_days: int) -> Chart | None:
    """Map one measure under definitions of one kind, variable and length, so that they compare."""
    features = [
        for_whole_years(feature, results.time)
        for feature in results.catalogue.features
        if (length := feature.group.choices.get("min_days")) and length.value == min_days
    ]
    first = next((feature for feature in features if feature.measure == "count"), features[0])
    kin = (first.group.kind, first.group.variable, first.measure)
    features = [f for f in features if (f.group.kind, f.group.variable, f.measure) == kin]
    features = features[::-1][:_MAX_SPELL_MAPS]
    values = _in_map_year(results, features)
    if not (values > 0).any(axis=None):
        return None

    choices = [feature.group.choices for feature in features]
    varies = {key: any(c.get(key) != made for c in choices) for key, made in choices[0].items()}
    varies["percentile"] = True  # This gives every map a title.
    titles = [
        ", ".join(
            f"{made.label} {key}" if key in ("percentile", "baseline") else made.label
            for key, made in c.items()
            if varies.get(key, True)
        )
        for c in choices
    ]
    shared = ", ".join(c.label for key, c in choices[0].items() if not varies[key])
    sheet = MapSheet(atlas_of(results), [capital(title) for title in titles])
    label = capital(first.measure_words)
    sheet.scaled(sheet.places, [values[name] for name in values], feature_legend(first))
    under = (
        f"{len(features)} definitions ({shared.lower()})"
        if len(features) > 1
        else first.group.words
    )
    joint = " under" if len(features) > 1 else ":"
    caption = f"{label} in {results.map_year}{joint} {under}{_over_the_year(results, features)}."
    return Chart(sheet.figure, caption + sheet.marks())


def _in_map_year(results: Results, features: list[Feature]) -> pd.DataFrame:
    levels = results.levels
    year = results.map_year - levels.years[0]
    values = {feature.name: feature_by_year(levels, feature)[:, year] for feature in features}
    return pd.DataFrame(values, levels.ids).reindex(atlas_of(results).regions.ids)


def _over_the_year(results: Results, features: list[Feature]) -> str:
    are_sums = set(map(adds_up, features))
    if len(are_sums) > 1 and results.time is not Time.YEAR:
        return f", with totals summed over the {results.time.plural} and the rest averaged"
    return over_the_year(results.time, is_sum=all(are_sums))
