"""Measure the test's size and power on real features with planted effects.

`worlds.py` describes the noise, and `calibration_estimate.py` does the same for the estimate.
"""

import time

import calibration_estimate
import numpy as np
import pandas as pd
from common import header, row
from draws import (
    FLIPS,
    LEVEL,
    PUBLISHED_EFFECT,
    REAL,
    covers,
    draws,
    rate,
    with_drift,
    with_effect,
)
from published_test import yardsticks
from scipy.signal import lfilter
from worlds import Worlds, planted

from heatwave_econ.config.analysis import Selection
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.core.model import Transform
from heatwave_econ.study.verdict.decide import verdict

EXPOSED = {"exposures": {"exposure": "exposure"}}
SELECTION = with_defaults(Selection, {})


def size(worlds):
    def measure(label, world, noise, count, change=None, **settings):
        found = [d.lead.significant for d in draws(label, world, noise, count, change, **settings)]
        row(label, noise, len(world.ids), len(world.years), count, rate(found))

    def persisting(slope):
        change = lambda outcome, _: lfilter([1], [1, -slope], outcome)  # noqa: E731
        return {"change": change, "transform": Transform.LOG}

    header("False rejections", "Design", "Noise", "Regions", "Years", "Draws", "Rejects at 5%")
    short, few = worlds.short, worlds.short.thinned(8)
    measure("Defaults, all counties", short, REAL, 100)
    for noise in (REAL, "field", "mixture"):
        measure(f"Defaults, {noise}", few, noise, 300)
    measure("With the exposure", few, REAL, 300, **EXPOSED)
    if worlds.other:
        measure("Another study, in its own form", worlds.other, REAL, 200)
    measure("A long study", worlds.long.thinned(8), "mixture", 200, **EXPOSED)
    measure("Levels, errors a random walk", few, "field", 300, **persisting(1))
    measure("Levels, errors persisting at 0.7", few, "mixture", 300, **persisting(0.7))
    measure("Population weights", few, REAL, 300, weight="population")
    measure("Parent-by-year effects", few, REAL, 300, model={"time_effects": "parent_year"})
    measure("Region trends", few, REAL, 300, model={"trends": "region"})
    forced = {"change": with_effect(-2, "lasts"), "controls": [PAPER_FEATURE]}
    measure("A forced control with a large effect", few, REAL, 300, **forced)
    measure("Eight years", few.within(years=8), REAL, 300)
    measure("One named feature", few.within(features=[PAPER_FEATURE]), REAL, 400, **EXPOSED)


def drift(worlds):
    """Growth drifts in step with each region's warming, and no year's weather moves it."""

    def measure(label, world, noise, group, is_smooth, **settings):
        change = with_drift(world.drift(group, is_smooth=is_smooth))
        found = [
            (d.lead.significant, d.estimate.headline.excludes_zero, d.estimate.joint_p <= LEVEL)
            for d in draws(label, world, noise, 200, change, **settings)
        ]
        row(label, noise, len(world.ids), len(world.years), 200, *map(rate, np.transpose(found)))

    columns = ["Design", "Noise", "Regions", "Years", "Draws", "Rejects", "Interval excludes zero"]
    header("Drifting growth", *columns, "`joint_p`")
    long, world = worlds.long.thinned(8), worlds.crop_weather_on_growth.thinned(7)
    measure("Straight, heatwaves", long, "mixture", "tmax_p90_w15_d3_fixed", False)
    measure("Straight, heatwaves and indices", world, "mixture", "dd", False)
    measure("Smooth, heatwaves and indices", world, "mixture", "dd", True)
    bins, forced = world.only("bins", "dd"), world.panel.catalogue.named("dd")
    measure("Smooth, bins beside forced degree days", bins, "field", "dd", True, controls=forced)
    measure("Straight, bins and degree days", bins.within(years=19), "mixture", "dd", False)


def joint_tests(worlds):
    def measure(label, world, group, noise, change=None):
        drawn = draws(label, world.only(group), noise, 250, change, model={"response": group})
        found = [(d.lead.significant, d.estimate.joint_p <= LEVEL) for d in drawn]
        row(label, noise, len(world.ids), len(world.years), 250, *map(rate, np.transpose(found)))

    columns = ["Design", "Noise", "Regions", "Years", "Draws", "The verdict", "`joint_p`"]
    header("False rejections of a named group", *columns)
    crop, growth = worlds.crop.thinned(5), worlds.crop_weather_on_growth.thinned(7)
    measure("Bins, log yields", crop.within(years=20), "bins", REAL)
    measure("Bins, log yields, eight years", crop.within(years=8), "bins", REAL)
    measure("A polynomial, log yields", crop, "poly", "mixture")
    for kind, is_smooth in {"straight": False, "smooth": True}.items():
        change = with_drift(growth.drift("dd", is_smooth=is_smooth))
        measure(f"Bins, growth with a {kind} drift", growth, "bins", "mixture", change)


def power(worlds):
    columns = ["Years", "Draws", "Rejects", "True feature leads", "Covered then"]
    header(f"After the search, with an effect of {PUBLISHED_EFFECT}", *columns)
    for world, count in [(worlds.short, 400), (worlds.long, 20)]:
        found, covered = [], []
        for d in draws("search", world, REAL, count, with_effect(PUBLISHED_EFFECT)):
            found.append(d.lead)
            if d.lead.feature == PAPER_FEATURE:
                covered.append(covers(d.estimate.headline.interval, PUBLISHED_EFFECT))
        row(
            len(world.years),
            count,
            rate([lead.significant for lead in found]),
            rate([lead.feature == PAPER_FEATURE for lead in found]),
            rate(covered),
        )


def plausible_definitions(worlds):
    header("The set of definitions", "Draws", "Holds the true one", "Median size, if significant")
    truth = worlds.short.panel.feature(PAPER_FEATURE).group.name
    drawn = draws("search", worlds.short, REAL, 40, with_effect(PUBLISHED_EFFECT))
    found = [verdict(d.panel, d.inference) for d in drawn]
    sizes = [len(v.plausible_definitions) for v in found if v.significant]
    row(len(found), rate([truth in v.plausible_definitions for v in found]), np.median(sizes))


def smallest_detectable(worlds):
    header("One named feature, at the median `detectable`", "Effect", "Draws", "Rejects")
    named = worlds.short.within(features=[PAPER_FEATURE])
    stated = [verdict(d.panel, d.inference).detectable for d in draws("stated", named, REAL, 15)]
    effect = -round(np.median(stated), 3)
    drawn = draws("detectable", named, REAL, 100, with_effect(effect))
    row(effect, 100, rate([d.lead.significant for d in drawn]))


def against_yardsticks(worlds):
    columns = ["Verdict", "First release", "Published procedure", "Its winner by year"]
    header("Rejections beside other tests", "Effect", "Draws", *columns)
    short = worlds.short
    spread = short.record.std(axis=1).to_numpy()[:, None]
    is_volatile = spread > np.nanquantile(spread, 0.75)

    def by_parent(outcome, levels):
        heat = pd.DataFrame(levels.map(PAPER_FEATURE)).groupby(short.panel.regions.parents)
        return outcome - 0.6 * planted(heat.transform("mean").to_numpy(), "passes")

    for label, change in {
        "None": None,
        "-2 in the most volatile quarter": with_effect(-2 * is_volatile),
        "-0.6 of the parent's mean weather": by_parent,
    }.items():
        found = []
        for d in draws(label, short, REAL, 30, change):
            by_region, by_year, first = yardsticks(d.panel, SELECTION, FLIPS, d.rng)
            found.append([d.lead.significant, *np.less_equal([first, by_region, by_year], LEVEL)])
        row(label, len(found), *map(rate, np.transpose(found)))


def noise(worlds):
    header("Correlation of noise", "Noise", "< 50 km", "100-200 km", "300-500 km", "750-1,000 km")
    short = worlds.short
    shocks = {k: short.shocks(k, np.random.default_rng(0), 400) for k in ("field", "mixture")}
    for kind, maps in {"real residuals": short.residuals, **shocks}.items():
        row(kind, *short.correlogram(maps)[[1, 3, 5, 7]].round(2))


TABLES = [
    size,
    drift,
    joint_tests,
    power,
    plausible_definitions,
    smallest_detectable,
    against_yardsticks,
    noise,
]


def main(study):
    started, worlds = time.process_time(), Worlds.of(study)
    for table in [*TABLES, *calibration_estimate.TABLES]:
        table(worlds)
    print(f"\nAll of this took {(time.process_time() - started) / 60:.0f} CPU minutes.")
