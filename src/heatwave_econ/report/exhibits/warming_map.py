"""Where warming changes the feature, and with it the outcome."""

import pandas as pd

from heatwave_econ.core.regions import REGION
from heatwave_econ.report import words
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Legend, feature_legend
from heatwave_econ.sections.warming.scenarios import SCENARIO, THRESHOLDS

_MAX_ROWS = 4


def warming(results: Results) -> Chart | None:
    """A row a scenario. Without evidence of an effect, one scenario's bounds."""
    outlook, table = results.warming, results.warming_by_region
    table = table[table[THRESHOLDS] == "held"].set_index(REGION)
    if not table["feature_change"].any():
        return None
    shown = outlook.held[-_MAX_ROWS:]
    of = {scenario.name: table[table[SCENARIO] == scenario.name] for scenario in outlook.held}
    feature = results.feature(outlook.feature)
    label, colours = feature_legend(feature)
    of_feature = Legend(f"Change in {label[0].lower()}{label[1:]}", colours)
    of_outcome = Legend(f"Change in {results.outcome.name} ({results.effect_unit})", GAIN_OR_LOSS)
    shifts: list[pd.Series] = [of[scenario.name]["feature_change"] for scenario in shown]
    atlas, main = atlas_of(results), outlook.main

    if outlook.significant:
        sheet = MapSheet(atlas, [s.label for s in shown for _ in range(2)], pairs=True)
        sheet.scaled(sheet.axes[::2], shifts, of_feature)
        sheet.scaled(sheet.axes[1::2], [of[s.name]["change"] for s in shown], of_outcome)
        caption = "The change in the feature (left) and in the outcome (right)"
    elif words.is_bounded(main.mean.interval):
        sheet = MapSheet(atlas, [f"{end} bound: {main.label}" for end in ("Lower", "Upper")])
        sheet.scaled(sheet.axes, [of[main.name]["low"], of[main.name]["high"]], of_outcome)
        caption = "The bounds on the change in the outcome"
    else:
        sheet = MapSheet(atlas, [scenario.label for scenario in shown])
        sheet.scaled(sheet.axes, shifts, of_feature)
        caption = "The change in the feature"
    gaps = sheet.marks("are not among those that the estimate rests on")
    return Chart(sheet.figure, f"{caption}, in an average year, with thresholds held.{gaps}")
