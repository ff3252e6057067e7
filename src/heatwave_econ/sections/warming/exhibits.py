"""Tabulate the change in the outcome under each scenario, and map it."""

import textwrap
from collections.abc import Callable
from functools import partial

from heatwave_econ.core.features import Feature
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report import words
from heatwave_econ.report.amounts import amount_heading, in_money
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Legend, feature_legend
from heatwave_econ.sections.warming.result import (
    SCENARIO,
    ImpliedChange,
    Scenario,
    WarmingResult,
    signed_degrees,
)

_MAX_ROWS = 4
_Write = Callable[[float], str]


def stands_alone(feature: Feature) -> bool:
    """Tell whether a feature means something by itself, as a term of a curve does not."""
    return feature.group.kind not in ("polynomial", "spline") and feature.power == 1


def warming_table(results: Results) -> Table:
    """Give each scenario a row, and an ensemble two more for the parts of its uncertainty."""
    outlook, columns = results.record(WarmingResult, "warming"), _amount_columns(results)
    feature = results.feature(outlook.feature)

    def whole(value: ImpliedChange, write: _Write) -> str:
        ends = _bracketed(value.interval, write)
        has_estimate = outlook.significant and ends.startswith("[")
        return f"{write(value.estimate)}\n{ends}" if has_estimate else ends

    def row(name: str, weather: str, amounts: list[str]) -> list[str]:
        return [name, weather, *amounts] if stands_alone(feature) else [name, *amounts]

    rows: list[list[str]] = []
    rules = []
    for scenario in outlook.scenarios:
        values = [(scenario[key], write) for key, (_, write) in columns.items()]
        if scenario.is_ensemble or scenario in outlook.modelled[:1]:
            rules.append(len(rows))
        change = words.number(scenario.feature_change)
        rows.append(row(_described(scenario), change, [whole(*pair) for pair in values]))
        if scenario.is_ensemble and outlook.significant:
            alone = [_bracketed(value.estimate_interval, write) for value, write in values]
            spread = [_bracketed(value.climate_range, write) for value, write in values]
            rows += [row("The estimate alone", "", alone), row("The models’ range", "", spread)]

    headings = [textwrap.fill(heading, 24) for heading, _ in columns.values()]
    header = row("Warming", textwrap.fill(_feature_legend(feature).label, 24), headings)
    return Table(
        f"{'The' if outlook.significant else 'Bounds on the'} change in "
        f"{results.outcome.name}, had the study’s years been warmer",
        header,
        rows,
        ["right" if column else "left" for column in range(len(header))],
        _note(results, outlook),
        tuple(rules),
        data=outlook.tidy(),
    )


def _amount_columns(results: Results) -> dict[str, tuple[str, _Write]]:
    main = results.record(WarmingResult, "warming").main
    money, unit = partial(in_money, results), amount_heading(results)
    is_per_person = results.outcome.per_person and main.total is not None
    columns: dict[str, tuple[str, _Write]] = {
        "percent": ("Percent", words.number),
        "mean": (f"{unit} a person" if is_per_person else unit, money),
        "total": (f"All {results.naming.units}", money),
    }
    columns = {key: column for key, column in columns.items() if main[key]}
    if len(columns) == 3:  # The page has room for two, and the CSV has all.
        del columns["mean"]
    return columns


def _bracketed(ends: tuple[float, float], write: _Write) -> str:
    if not words.is_bounded(ends):
        return "no bounds"
    return "0" if ends == (0, 0) else f"[{', '.join(map(write, ends))}]"


def _described(scenario: Scenario) -> str:
    if not scenario.local_degrees:
        return f"{scenario.label} everywhere"
    models = words.several(len(scenario.local_degrees), "model")
    if scenario.global_degrees is None:
        return f"{scenario.label}\n({models})"
    return f"{scenario.label}\n({signed_degrees(scenario.degrees)} here, {models})"


def _note(results: Results, outlook: WarmingResult) -> str:
    outcome, confidence = results.outcome, words.level(1 - results.level)
    sentences = [f"Brackets hold {confidence} intervals, from the coefficients’ covariance."]
    if outlook.main.is_ensemble:
        sentences.append("With several climate models they also allow for the models’ differences.")
        if outlook.significant:
            sentences.append(
                "Beneath stand the interval of the models’ mean, and the lowest and highest model "
                "at the estimated coefficients."
            )
    if results.time is not Time.YEAR:
        sentences.append(f"Changes are for the average {results.time}.")
    people = f" and {outcome.population_name}" if outcome.per_person and outlook.main.total else ""
    sentences.append(
        f"Each {results.naming.unit} is taken at its mean level{people} over the study"
        f"{'' if results.time is Time.YEAR else ', season by season'}."
    )
    if outcome.base_year:
        sentences.append(f"Prices are those of {outcome.base_year}.")
    return " ".join(sentences)


def _feature_legend(feature: Feature) -> Legend:
    label, colours = feature_legend(feature)
    return Legend(f"Change in {label[0].lower()}{label[1:]}", colours)


def warming_figure(results: Results) -> Chart | None:
    """Map a scenario in each row. Without evidence of an effect, map one scenario's bounds."""
    outlook = results.record(WarmingResult, "warming")
    feature, main = results.feature(outlook.feature), outlook.main
    has_weather = stands_alone(feature) and main.feature_change != 0
    is_bounded = words.is_bounded(main.mean.interval)
    if not (results.has_maps and outlook.moves_anything and (is_bounded or has_weather)):
        return None
    table = read_table(results.paths["warming_by_region"]).set_index(REGION)
    shown = (outlook.modelled or outlook.even)[-_MAX_ROWS:]
    of = {scenario.name: table[table[SCENARIO] == scenario.name] for scenario in outlook.scenarios}
    shifts, changes = ([of[s.name][key] for s in shown] for key in ("feature_change", "change"))
    of_outcome = Legend(f"Change in {results.outcome.name} ({results.effect_unit})", GAIN_OR_LOSS)
    of_feature = _feature_legend(feature)
    if any(shift.min() < -0.1 * shift.max() for shift in shifts):  # Warming empties a cool bin.
        of_feature = of_feature._replace(colours=GAIN_OR_LOSS)
    atlas, labels = atlas_of(results), [scenario.label for scenario in shown]

    if not is_bounded:
        sheet = MapSheet(atlas, labels)
        sheet.scaled(sheet.axes, shifts, of_feature)
        caption = "The change in the feature"
    elif not outlook.significant:
        sheet = MapSheet(atlas, [f"{end} bound: {main.label}" for end in ("Lower", "Upper")])
        sheet.scaled(sheet.axes, [of[main.name]["low"], of[main.name]["high"]], of_outcome)
        caption = "The bounds on the change in the outcome"
    elif has_weather:
        sheet = MapSheet(atlas, [label for label in labels for _ in range(2)], pairs=True)
        sheet.scaled(sheet.axes[::2], shifts, of_feature)
        sheet.scaled(sheet.axes[1::2], changes, of_outcome)
        caption = "The change in the weather (left) and in the outcome (right)"
    else:
        sheet = MapSheet(atlas, labels)
        sheet.scaled(sheet.axes, changes, of_outcome)
        caption = "The change in the outcome"
    caption += f", in an average {results.time}"
    if main.is_ensemble:
        caption += f" and over {len(main.local_degrees)} climate models"
    gaps = sheet.marks("are not among those that the estimate rests on")
    return Chart(sheet.figure, f"{caption}.{gaps}")
