"""How often the channel's interval and tests are right, in worlds whose truth is known."""

import sys
from pathlib import Path

import numpy as np
from common import header, row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.harvests import EFFECT, harvests, northern_gap
from support.simulate import INFERENCE, METHODS

from heatwave_econ.sections.channel.two_stage import two_stage
from heatwave_econ.sections.channel.variation import variation

WORLDS, SLOW_WORLDS, FIRST_SEED = 100, 20, 1000
CASES = {
    "Strong": {"strength": 3},
    "Weak": {"strength": 0.8},
    "Useless": {"strength": 0},
    "Strong, and heat also acts directly": {"worlds": SLOW_WORLDS, "direct": -0.6},
}


def share(events):
    return f"{np.mean(list(events)):.0%}"


def covered(intervals):
    return share(low <= EFFECT <= high for low, high in intervals)


def estimates(worlds=WORLDS, **world):
    seeds = range(FIRST_SEED, FIRST_SEED + worlds)
    return [two_stage(*harvests(seed, **world)[:2], INFERENCE)[0] for seed in seeds]


def intervals():
    columns = "Median F", "Covers", "Bounded", "Least squares covers", "Assumption rejected"
    header("The channel's interval", "Instrument", *columns)
    for name, world in CASES.items():
        found = estimates(**world)
        row(
            name,
            np.median([one.first_stage_f for one in found]),
            covered(one.interval for one in found),
            share(np.isfinite(one.interval).all() for one in found),
            covered(one.least_squares.interval for one in found),
            share(one.where_absent.p <= INFERENCE.level for one in found),
        )


def differences():
    header("Differences between regions", "Planted", "Learner", "Mean found", "Halves differ")
    for gap in (0.4, 0.0):
        found = []
        for seed in range(FIRST_SEED, FIRST_SEED + SLOW_WORLDS):
            panel, crop, traits = harvests(seed, 5, gap=gap, years=30)
            rows = two_stage(panel, crop, INFERENCE)[1]
            found.append((variation(rows, traits, INFERENCE, METHODS).learners, traits))
        for name in found[0][0]:
            size = np.mean([northern_gap(learners[name], traits) for learners, traits in found])
            row(gap, name, size, share(one[name].p <= INFERENCE.level for one, _ in found))


def main(study):
    intervals()
    differences()
