"""These tables show what is measured, how much of it there is, and which rows are kept."""

import pandas as pd

from heatwave_econ.core.features import PAPER_FEATURE, Feature
from heatwave_econ.core.model import Transform
from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, words
from heatwave_econ.report.exhibits.table import Column, Table, in_percent
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import feature_legend

_CHOICES = {
    "variable": "Temperature",
    "window_days": "Window",
    "min_days": "Minimum length",
    "threshold": "Fixed threshold",
}
_MOST_FEATURES = 14
_MOMENTS: dict[str, Column] = {"mean": ("Mean", words.number), "std": ("SD", words.number)}


def definitions(results: Results) -> Table | None:
    """With a named feature, list only what the model uses."""
    used = results.catalogue.only([*results.candidates.names, *results.roles.controls])
    if all(feature.label == feature.group.label for feature in used.features):
        return None  # It would only repeat each name.
    spells = [f for f in used.features if f.group.kind in labels.SPELLS]
    rows: dict[str, dict[str, None]] = {}
    for feature in spells:
        for key, choice in feature.group.choices.items():
            rows.setdefault(_CHOICES.get(key, key), {})[choice.label.lower()] = None
    for feature in [*spells, *(f for f in used.features if f.group.kind not in labels.SPELLS)]:
        heading = "Measures" if feature.group.kind in labels.SPELLS else feature.group.label
        is_forced = heading != "Measures" and feature.name in results.roles.controls
        heading += " (a control)" if is_forced else ""
        rows.setdefault(heading, {})[feature.measure_words] = None
    data = pd.DataFrame(
        {
            "choice": map(capital, rows),
            "values": [capital("; ".join(values)) for values in rows.values()],
        }
    )
    note = ""
    if (n := len({feature.group.name for feature in spells})) > 1:
        note = f"The choices above the measures give {n} definitions.{key_to_definitions(results)}"
    caption = "Definitions of the weather measures"
    return Table.of(caption, data, {"choice": ("Component", str), "values": ("Values", str)}, note)


def key_to_definitions(results: Results) -> str:
    """Say how to read labels like “Day, 95th, 15-day window”, in a sentence after a space."""
    groups = results.candidates.groups.values()
    choices = dict.fromkeys(_CHOICES.get(key, key).lower() for g in groups for key in g.choices)
    if not choices:
        return ""
    variables = {g.choices["variable"].label.lower(): g.variable for g in groups if g.choices}
    meant = [f"“{said}” is the daily {QUANTITIES[name].words}" for said, name in variables.items()]
    return f" A definition is labelled by its {words.listed(choices)}; {words.listed(meant)}."


def heat(results: Results) -> Table:
    leading = results.feature(results.verdict.feature)
    names = [leading.name]
    names += [results.summary.regression.feature] if results.has_benchmark else []
    names += [PAPER_FEATURE] if results.is_comparable and results.has_benchmark else []
    names += [f.name for f in results.candidates.members(leading.group.name)]
    names = list(dict.fromkeys([*names, *results.roles.controls]))
    features = results.catalogue.only(names[:_MOST_FEATURES]).features
    features.sort(key=lambda feature: feature.group != leading.group)
    keys, seasons = results.time.keys, results.time.columns[1:]
    values = results.panel_rows[keys].merge(results.measured([f.name for f in features]))
    values = values.set_index(keys)
    within = values - values.groupby([REGION, *seasons]).transform("mean")
    data = pd.DataFrame(
        {
            "mean": values.mean(),
            "std": values.std(),
            "within_std": within.std(),
            "share_zero": (values == 0).mean(),
            "max": values.max(),
        }
    ).reset_index(names="feature")
    columns: dict[str, Column] = {
        "label": ("Measure", str),
        **_MOMENTS,
        "within_std": (f"SD within\na {results.naming.unit}", words.number),
        "share_zero": ("Zeros (%)", in_percent),
        "max": ("Maximum", words.number),
    }
    is_spell = leading.group.kind in labels.SPELLS

    def label(feature: Feature) -> str:
        is_plain = feature.group == leading.group or feature.group.kind not in labels.SPELLS
        return feature_legend(feature).label if is_plain else capital(feature.label)

    note = (
        f"Over the panel’s {len(values):,} {results.rows}, in levels. SD is the standard deviation."
    )
    if seasons:
        note += f" “Within” is net of the mean for that {results.time} of the year."
    if is_spell:
        where = (
            "Unless a row says otherwise, a" if len({f.group.name for f in features}) > 1 else "A"
        )
        note += f" {where} {labels.SPELLS[leading.group.kind]} is {leading.group.words}."
    data = data.assign(label=[label(feature) for feature in features])
    return Table.of("Summary statistics of the weather", data, columns, note)


def growth(results: Results) -> Table:
    history, outcome, kept = results.history, results.outcome, results.panel_rows
    known = history.values.dropna()
    samples = {"All observations": known}
    if outcome.cut_offs:
        samples = {"Before trimming": known, "After trimming": known[~history.is_trimmed]}
    samples["In the panel"] = kept[results.roles.outcome]
    if outcome.transform is not Transform.LEVEL:
        keys = results.time.keys
        level = kept[keys].merge(history.table[[*keys, "level"]])["level"]
        samples[f"In the panel, in levels{f' ({outcome.unit})' if outcome.unit else ''}"] = level
    data = pd.DataFrame({name: values.describe() for name, values in samples.items()}).T
    data = data.rename(columns={"50%": "median", "count": "rows"}).astype({"rows": int})
    data = data.reset_index(names="sample")
    columns: dict[str, Column] = {
        "sample": ("Sample", str),
        "rows": ("Observations", words.count),
        **_MOMENTS,
        "min": ("Minimum", words.number),
        "median": ("Median", words.number),
        "max": ("Maximum", words.number),
    }
    if not results.report.by_region:  # Each of these is one region's own value.
        del columns["min"], columns["median"], columns["max"]
    years = history.table.loc[known.index, YEAR]
    first = "The first two rows pool" if outcome.cut_offs else "The first row pools"
    note = f"{first} all values of the outcome that were read, in {years.min()}–{years.max()}."
    if outcome.transform.is_logged:
        note += (
            " Growth is in percent."
            if outcome.transform.is_differenced
            else " Logarithms are multiplied by 100."
        )
    if outcome.cut_offs:
        lag = ", or a lag of it," if history.lags else ""
        note += f" Trimming drops an observation whose value{lag} lies outside the cut-offs."
    return Table.of(f"Summary statistics of {results.modelled}", data, columns, note)


def attrition(results: Results) -> Table:
    data = pd.DataFrame(map(dict, results.attrition))
    columns: dict[str, Column] = {
        "step": ("Step", str),
        "rows_lost": ("Observations\nlost", words.count),
        "rows": ("Observations\nleft", words.count),
        "counties": (f"{capital(results.naming.units)}\nleft", words.count),
    }
    note = (
        f"The first row counts every {results.naming.unit} of the outcome’s table in every "
        f"{results.time}, with or without a value. An observation that fails several steps is "
        "counted at the first. Steps that lose none are left out."
    )
    shown = data[(data.index == 0) | (data["rows_lost"] > 0)]
    return Table.of("Construction of the sample", shown, columns, note)
