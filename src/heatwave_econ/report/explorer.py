"""Prepare what a reader of the report explores: places, their costs, the map and the curve.

None of it depends on the paper's text, so an edit of that does not prepare it again.
"""

import pandas as pd

from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import labels, words
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.by_year import for_whole_years
from heatwave_econ.report.cost_sheet import CostSheet, cost_sheet
from heatwave_econ.report.exhibits.estimate_tables import reference_in_words
from heatwave_econ.report.map_values import MapLayer, map_layers
from heatwave_econ.report.places import Gazetteer, gazetteer
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import RAMPS, feature_legend
from heatwave_econ.report.svg_outlines import SvgOutlines, svg_outlines
from heatwave_econ.study.results.curve import Curve

MAX_BYTES = 8_300_000
"""This leaves room for a usual paper's text and figures."""


class Mapped(Record):
    """The first places of the gazetteer have the map's shapes, in the same order."""

    years: list[int]
    features: list[tuple[str, str, str, str]]
    """Every feature has its name, group, measure and label here, whether or not it has a layer."""
    feature: str
    """The map starts with this layer, and with this `year`."""
    year: int
    ramps: dict[str, list[str]] = RAMPS


class Curves(Record):
    curves: list[tuple[str, Curve]]
    """The first is the paper's. Each value of `model.by` follows, with its name."""
    along: str
    effect: str
    unit: str
    """This follows a number."""
    reference: str
    confidence: str
    marked: float | None


class Explored(Record):
    """The page's scripts get this as `study`."""

    gazetteer: Gazetteer
    costs: CostSheet | None
    curves: Curves | None
    map: Mapped | None


class Explorer(Record):
    naming: Naming
    weather: str
    study: Explored
    outlines: SvgOutlines | None
    layers: list[MapLayer] = []
    """Those that matter least come last, and a page that lacks the room drops them."""


def prepared_explorer(results: Results) -> Explorer:
    """Read what the workflow prepared, or prepare it for results that come from elsewhere."""
    return results.record(Explorer, "explorer") if results.has("explorer") else explorer_of(results)


def explorer_of(results: Results, max_bytes: int = MAX_BYTES) -> Explorer:
    """Prepare it within about `max_bytes`.

    Costs may take half of what the places and their outlines leave, and the map's layers the rest.
    """
    ids, outlines = pd.Index([]), None
    if results.has_maps:
        ids, outlines = svg_outlines(atlas_of(results))
    places = gazetteer(results, ids.tolist())
    every_id = pd.Index([place.id for place in places.places])
    room = max_bytes - len(places.model_dump_json()) - len(str(outlines))
    costs = cost_sheet(results, every_id, room // 2)
    explorer = Explorer(
        naming=results.naming,
        weather=results.weather_name,
        study=Explored(
            gazetteer=places,
            costs=costs,
            curves=_curves(results),
            map=_mapped(results, costs) if outlines else None,
        ),
        outlines=outlines,
    )
    if outlines is None:
        return explorer
    room = max_bytes - len(explorer.model_dump_json())
    return explorer.changed(layers=map_layers(results, ids, room))


def _mapped(results: Results, costs: CostSheet | None) -> Mapped:
    """Start with the cost of an average year if the study's answer is clear, else the weather."""
    features = (for_whole_years(feature, results.time) for feature in results.catalogue.features)
    first = results.verdict.feature
    if costs and costs.finds_effect and results.estimate.headline.excludes_zero:
        first = f"cost:{costs.cases[0].name}:{next(iter(costs.units))}"
    return Mapped(
        years=results.levels.years.tolist(),
        features=[(f.name, f.group.name, f.measure, feature_legend(f).label) for f in features],
        feature=first,
        year=results.map_year,
    )


def _curves(results: Results) -> Curves | None:
    if (curve := results.curve) is None:
        return None
    found, unit = results.estimate, results.effect_unit
    parts = found.by.parts.items() if found.by else ()
    own = [(f"Where {labels.of_value(v, results)}", part.curve) for v, part in parts if part.curve]
    one = "one day" if curve.per_day else f"a {results.time}"
    return Curves(
        curves=[("On average", curve), *own],
        along=", ".join(filter(None, [capital(curve.variable), curve.unit])),
        effect=f"Effect of {one} ({unit})",
        unit="%" if unit == "percent" else words.after_number(unit),
        reference=f"for {one}, against one {reference_in_words(curve)}",
        confidence=words.level(1 - results.level),
        marked=found.headline.at,
    )
