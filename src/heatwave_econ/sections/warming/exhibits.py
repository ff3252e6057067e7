"""Tabulate the change in the outcome under each scenario, and map it."""

import textwrap

from heatwave_econ.core.features import Feature
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report import words
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.amount_tables import AmountColumn, amount_columns
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet
from heatwave_econ.report.exhibits.table import Column, Table
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Legend, feature_legend
from heatwave_econ.sections.warming.result import (
    SCENARIO,
    Scenario,
    WarmingResult,
    signed_degrees,
)

_MAX_SCENARIOS = 4
_PARTS = {"estimate_interval": "The estimate alone", "climate_range": "The models’ range"}


def stands_alone(feature: Feature) -> bool:
    """Tell whether a feature means something by itself, as a term of a curve does not."""
    return feature.group.kind not in ("polynomial", "spline") and feature.power == 1


def warming_table(results: Results) -> Table:
    """Give each scenario a row, and an ensemble two more for the parts of its uncertainty."""
    outlook, amounts = results.record(WarmingResult, "warming"), _amount_columns(results)
    feature = results.feature(outlook.feature)
    rows: list[dict[str, object]] = []
    rules = []
    for scenario in outlook.scenarios:
        if rows and (scenario.is_ensemble or scenario in outlook.modelled[:1]):
            rules.append(len(rows))
        row: dict[str, object] = {"label": _described(scenario), "weather": scenario.feature_change}
        for key, one in amounts.items():
            estimate = scenario[key].estimate if outlook.significant else None
            row[key] = one.cell(estimate, scenario[key].interval)
        rows.append(row)
        if scenario.is_ensemble and outlook.significant:
            rows += [
                {"label": label}
                | {key: one.cell(None, scenario[key][part]) for key, one in amounts.items()}
                for part, label in _PARTS.items()
            ]
    columns: dict[str, Column] = {"label": ("Warming", str)}
    if stands_alone(feature):
        columns["weather"] = (textwrap.fill(_feature_legend(feature).label, 24), words.number)
    return Table.of(
        f"{'The' if outlook.significant else 'Bounds on the'} change in "
        f"{results.outcome.name}, had the study’s years been warmer",
        rows,
        columns | {key: one.column for key, one in amounts.items()},
        _note(results, outlook),
        rules=rules,
    )


def _amount_columns(results: Results) -> dict[str, AmountColumn]:
    main = results.record(WarmingResult, "warming").main
    per_person = results.outcome.per_person and main.total is not None
    every = amount_columns(results, per_person=per_person)
    columns = {key: column for key, column in every.items() if main[key]}
    if len(columns) == 3:  # The page has room for two, and warming.json has all.
        del columns["mean"]
    return columns


def _described(scenario: Scenario) -> str:
    if not scenario.local_degrees:
        return f"{scenario.label} everywhere"
    models = words.several(len(scenario.local_degrees), "model")
    if scenario.global_degrees is None:
        return f"{scenario.label}\n({models})"
    return f"{scenario.label}\n({signed_degrees(scenario.degrees)} here, {models})"


def _note(results: Results, outlook: WarmingResult) -> str:
    outcome, confidence = results.outcome, words.level(1 - results.level)
    sentences = [
        f"{confidence} confidence intervals, from the coefficients’ covariance, are in brackets."
    ]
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
    """Map each scenario. Without evidence of an effect, map one scenario's bounds."""
    outlook = results.record(WarmingResult, "warming")
    feature, main = results.feature(outlook.feature), outlook.main
    has_weather = stands_alone(feature) and main.feature_change != 0
    is_bounded = words.is_bounded(main.mean.interval)
    if not (results.has_maps and outlook.moves_anything and (is_bounded or has_weather)):
        return None
    table = read_table(results.paths["warming_by_region"]).set_index(REGION)
    shown = (outlook.modelled or outlook.even)[-_MAX_SCENARIOS:]
    of = {scenario.name: table[table[SCENARIO] == scenario.name] for scenario in outlook.scenarios}
    shifts, changes = ([of[s.name][key] for s in shown] for key in ("feature_change", "change"))
    of_outcome = Legend(f"Change in {results.outcome.name} ({results.effect_unit})", GAIN_OR_LOSS)
    of_feature = _feature_legend(feature)
    if any(shift.min() < -0.1 * shift.max() for shift in shifts):  # Warming empties a cool bin.
        of_feature = of_feature._replace(colours=GAIN_OR_LOSS)
    atlas, labels = atlas_of(results), [scenario.label for scenario in shown]

    name = results.outcome.name
    if not is_bounded:
        sheet = MapSheet(atlas, labels)
        sheet.scaled(sheet.places, shifts, of_feature)
        caption = "The change in the weather"
    elif not outlook.significant:
        sheet = MapSheet(atlas, [f"{end} bound: {main.label}" for end in ("Lower", "Upper")])
        sheet.scaled(sheet.places, [of[main.name]["low"], of[main.name]["high"]], of_outcome)
        caption = f"The bounds on the change in {name}"
    elif has_weather:
        sheet = MapSheet(atlas, labels * 2, own_scales=True, columns=max(len(labels), 2))
        sheet.scaled(sheet.places[: len(labels)], shifts, of_feature)
        sheet.scaled(sheet.places[len(labels) :], changes, of_outcome)
        first, second = ("top", "bottom") if len(labels) > 1 else ("left", "right")
        caption = f"The change in the weather ({first}) and in {name} ({second})"
    else:
        sheet = MapSheet(atlas, labels)
        sheet.scaled(sheet.places, changes, of_outcome)
        caption = f"The change in {name}"
    caption += f" under warming, in an average {results.time}"
    if main.is_ensemble:
        caption += f" and over {len(main.local_degrees)} climate models"
    gaps = sheet.marks("are not among those that the estimate rests on")
    return Chart(sheet.figure, f"{caption}.{gaps}")
