"""Show the effect through the channel, the test of what it assumes, and how it varies."""

import pandas as pd

from heatwave_econ.report import words
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.drawing import Chart
from heatwave_econ.report.exhibits.map_sheet import MapSheet
from heatwave_econ.report.exhibits.table import Column, Table, interval_column
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import GAIN_OR_LOSS, Legend
from heatwave_econ.sections.channel.result import Channel
from heatwave_econ.sections.channel.text import one_more

LEARNERS = {"forest": "Instrumented forest", "deep_iv": "DeepIV"}


def channel_table(results: Results) -> Table:
    found, units = results.record(Channel, "channel"), results.naming.units
    name, data = found.channel.name, found.tidy()
    labels = {
        "two_stage": f"The outcome on {name}, by 2SLS",
        "least_squares": "The same by OLS",
        "first_stage": f"First stage: {name} on the instrument",
        "reduced_form": "Reduced form: the outcome on the instrument",
        "where_absent": f"The same in {units} without {name}",
    }
    return Table.of(
        f"The effect of {one_more(found)} on {results.outcome.name} ({results.effect_unit}), "
        "and the regressions behind it",
        data.assign(slope=data["slope"].map(labels)),
        {"slope": ("Regression", str), **_estimate(results), "p": ("p", words.p_value)},
        "Confidence intervals (CI) and p-values come from flipping the signs of whole years. The "
        f"first-stage F, clustered by year, is {words.number(found.first_stage_f)}.",
    )


def channel_halves_table(results: Results) -> Table | None:
    found = results.record(Channel, "channel")
    if not (variation := found.variation):
        return None
    rows = [
        {**learnt[half], "learner": LEARNERS[name], "half": half.capitalize()}
        | ({"p_equal": learnt.p} if half == "lower" else {})
        for name, learnt in variation.learners.items()
        for half in ("lower", "upper")
    ]
    return Table.of(
        f"The effect of {one_more(found)} from {variation.first_year_tested} on, in "
        f"{results.naming.units} ranked on the years before",
        rows,
        {
            "learner": ("Ranked by", str),
            "half": ("Half", str),
            **_estimate(results),
            "p_equal": ("Equal effects, p", words.p_value),
        },
        f"Effects on {results.outcome.name} are {results.in_effect_unit}.",
    )


def channel_map_figure(results: Results) -> Chart | None:
    found = results.record(Channel, "channel")
    if not (variation := found.variation):
        return None
    sheet = MapSheet(atlas_of(results), [LEARNERS[name] for name in variation.learners])
    label = f"Effect of {one_more(found)} on {results.outcome.name}"
    sheet.scaled(
        sheet.places,
        [pd.Series(learnt.effects) for learnt in variation.learners.values()],
        Legend(f"{label} ({results.effect_unit})", GAIN_OR_LOSS),
    )
    gaps = sheet.marks(f"lack {found.channel.name} or a trait")
    caption = f"Each {results.naming.unit}’s effect, as two learners predict it from its traits."
    return Chart(sheet.figure, caption + gaps)


def _estimate(results: Results) -> dict[str, Column]:
    return {
        "estimate": ("Estimate", words.number),
        "interval": interval_column(results.level),
    }
