"""Measure the verdict's size and power on real features with planted effects.

`worlds.py` describes the noise. Each row has its own seed, so none depends on which others run.
"""

import time
import zlib

import numpy as np
import pandas as pd
from common import header, row
from published_test import yardsticks
from scale import time_and_memory
from scipy.signal import lfilter
from worlds import World, planted

from heatwave_econ import load
from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.core.model import Transform
from heatwave_econ.study.verdict.decide import verdict
from heatwave_econ.study.verdict.gls import every_view
from heatwave_econ.study.verdict.panel_arrays import panel_arrays
from heatwave_econ.study.verdict.sign_flip_test import sign_flip_test

DRAWS, FLIPS, LEVEL, PUBLISHED_EFFECT = 200, 399, 0.05, -0.126
REAL, EXPOSED = "other years", {"exposures": {"exposure": "exposure"}}
INFERENCE = with_defaults(Inference, {"sign_flips": FLIPS, "level": LEVEL})
SELECTION = with_defaults(Selection, {})


def panels(label, world, noise, share=1.0, change=None, **settings):
    """Yield `share` of `DRAWS` panels, each with a generator. `change` alters the outcome."""
    for draw in range(round(share * DRAWS)):
        rng = np.random.default_rng([zlib.crc32(label.encode()), draw])
        outcome, levels = world.draw(noise, rng)
        if change:
            outcome = change(outcome, levels.of(PAPER_FEATURE).to_numpy())
        yield world.as_panel(outcome, levels, **settings), rng


def with_effect(size, dynamics="passes"):
    return lambda outcome, heat: outcome + size * planted(heat, dynamics)


def rejects(panel, rng):
    """Run the verdict's test, without the time that its estimates take."""
    views = every_view(panel_arrays(panel))
    return sign_flip_test(views, panel.candidates, FLIPS, rng).p.min() <= LEVEL


def verdicts(drawn):
    return [verdict(panel, INFERENCE.changed(seed=rng.integers(2**31))) for panel, rng in drawn]


def rate(events):
    """Format a share, with its Monte Carlo error."""
    if not len(events):
        return "–"
    share = np.mean(events)
    return f"{share:.1%} ± {100 * np.sqrt(share * (1 - share) / len(events)):.1f}"


def covers(found, effect):
    return found.interval[0] <= effect <= found.interval[1]


def size(short, long, other):
    def measure(label, world, *design, **settings):
        found = [rejects(*drawn) for drawn in panels(label, world, *design, **settings)]
        row(label, design[0], len(world.ids), len(world.years), len(found), rate(found))

    def persisting(slope):
        change = lambda outcome, _: lfilter([1], [1, -slope], outcome)  # noqa: E731
        return {"change": change, "transform": Transform.LOG}

    header("False rejections", "Design", "Noise", "Regions", "Years", "Draws", "Rejects at 5%")
    for noise, share in [(REAL, 1), ("field", 0.75), ("mixture", 0.75)]:
        measure(f"Defaults, {noise}", short, noise, share)
    exposed = EXPOSED if "exposure" in short.traits else {}
    if exposed:
        measure("With the exposure", short, REAL, 2.5, **exposed)
    if other:
        measure("Another study, in its own form", other, REAL, 2)

    few = short.within(short.ids[:: max(len(short.ids) // 380, 1)])
    if long:
        measure("A long study", long.within(long.ids[::8]), "mixture", 2.5, **exposed)
    measure("Levels, errors a random walk", few, "field", 1.5, **persisting(1))
    measure("Levels, errors persisting at 0.7", few, "mixture", 1.5, **persisting(0.7))
    measure("Population weights", few, REAL, 1.5, weight="population")
    measure("Parent-by-year effects", few, REAL, 1.5, model={"time_effects": "parent_year"})
    measure("Region trends", few, REAL, 1.5, model={"trends": "region"})
    lasting = with_effect(-2, "lasts")
    measure(
        "A forced control with a large effect", few, REAL, 1.5, lasting, controls=[PAPER_FEATURE]
    )
    measure("Eight years", few.within(years=8), REAL, 1.5)
    measure("One named feature", few.within(features=[PAPER_FEATURE]), REAL, 2, **exposed)


def power(short, long):
    columns = ["Rejects", "True feature named", "Covered then", "Set holds it", "Median set"]
    header(f"After the search, with an effect of {PUBLISHED_EFFECT}", "Years", "Draws", *columns)
    for world, share in [(short, 0.75), (long, 0.2)] if long else [(short, 0.75)]:
        truth = world.panel.feature(PAPER_FEATURE).group.name
        found = verdicts(panels("search", world, REAL, share, with_effect(PUBLISHED_EFFECT)))
        named = [v for v in found if v.feature == PAPER_FEATURE]
        row(
            len(world.years),
            len(found),
            rate([v.significant for v in found]),
            rate([v.feature == PAPER_FEATURE for v in found]),
            rate([covers(v, PUBLISHED_EFFECT) for v in named]),
            rate([truth in v.plausible_definitions for v in found]),
            np.median([len(v.plausible_definitions) for v in found if v.significant]),
        )


def estimates(short):
    def measure(dynamics, effect, share):
        drawn = panels(f"{dynamics} {effect}", named, REAL, share, with_effect(effect, dynamics))
        found = verdicts(drawn)
        said = pd.Series([v.persistence for v in found]).value_counts(normalize=True)
        row(
            dynamics,
            effect,
            len(found),
            rate([v.significant for v in found]),
            np.mean([v.effect for v in found]),
            rate([covers(v, effect) for v in found]),
            ", ".join(f"{word} {share:.0%}" for word, share in said.items()),
        )
        return found

    columns = ["Draws", "Rejects", "Mean estimate", "Covered", "Said to be"]
    header("One named feature", "Dynamics", "Effect", *columns)
    named = short.within(features=[PAPER_FEATURE])
    found = measure("passes", PUBLISHED_EFFECT, 1)
    for dynamics in ("lasts", "published"):
        measure(dynamics, -0.5, 0.5)
    print("\nAt the median effect stated to be detectable:\n")
    measure("passes", -round(np.median([v.detectable for v in found]), 3), 0.5)


def against_yardsticks(short):
    columns = ["Verdict", "First release", "Published procedure", "Its winner by year"]
    header("Rejections beside other tests", "Effect", "Draws", *columns)
    spread = short.record.std(axis=1).to_numpy()[:, None]
    is_volatile = spread > np.nanquantile(spread, 0.75)

    def by_parent(outcome, heat):
        means = pd.DataFrame(heat).groupby(short.panel.regions.parents).transform("mean")
        return with_effect(-0.6)(outcome, means.to_numpy())

    for label, change in {
        "None": None,
        "-2 in the most volatile quarter": with_effect(-2 * is_volatile),
        "-0.6 of the parent's mean weather": by_parent,
    }.items():
        found = []
        for panel, rng in panels(label, short, REAL, 0.25, change):
            by_region, by_year, first = yardsticks(panel, SELECTION, FLIPS, rng)
            found.append([rejects(panel, rng), *np.less_equal([first, by_region, by_year], LEVEL)])
        row(label, len(found), *map(rate, np.transpose(found)))


def main(study):
    """`study.long` lends its outcome and exposure to the others, and `study.other` is abroad."""
    started, results = time.process_time(), study.results
    longer, elsewhere = (folder and load(folder) for folder in (study.long, study.other))
    short = World.of(results, longer)
    long, other = (found and World.of(found) for found in (longer, elsewhere))

    power(short, long)
    estimates(short)
    against_yardsticks(short)
    size(short, long, other)
    header("Correlation of noise", "Noise", "< 50 km", "100-200 km", "300-500 km", "750-1,000 km")
    shocks = {k: short.shocks(k, np.random.default_rng(0), 400) for k in ("field", "mixture")}
    for kind, maps in {"real residuals": short.residuals, **shocks}.items():
        row(kind, *short.correlogram(maps)[[1, 3, 5, 7]].round(2))
    time_and_memory()
    print(f"\nAll of this took {(time.process_time() - started) / 60:.0f} CPU minutes.")
