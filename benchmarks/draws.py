"""Draw many studies from a world, and count how often something happens in them.

Each row of a table has its own seed, so none depends on which others run.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from worlds import planted

from heatwave_econ.config.analysis import Inference
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.estimate.dynamics import dynamics
from heatwave_econ.study.verdict.decide import find_lead

FLIPS, LEVEL, PUBLISHED_EFFECT = 399, 0.05, -0.126
REAL = "other years"
INFERENCE = with_defaults(Inference, {"sign_flips": FLIPS, "level": LEVEL})


@dataclass
class Draw:
    """This is one study. Each part of its answer is computed only if it is asked for."""

    world: object
    outcome: np.ndarray
    levels: object
    settings: dict
    rng: np.random.Generator

    @cached_property
    def inference(self):
        return INFERENCE.changed(seed=int(self.rng.integers(2**31)))

    @cached_property
    def panel(self):
        return self.world.as_panel(self.outcome, self.levels, **self.settings)

    @cached_property
    def untrimmed(self):
        return self.world.as_panel(self.outcome, self.levels, trim=False, **self.settings)

    @cached_property
    def lead(self):
        return find_lead(self.panel, self.inference)

    @cached_property
    def estimate(self):
        """A named feature or group needs no test first."""
        is_named = self.untrimmed.model.response or len(self.untrimmed.candidates) == 1
        return estimate(self.untrimmed, None if is_named else self.lead, self.inference)

    @cached_property
    def dynamics(self):
        return dynamics(self.untrimmed, self.estimate, self.rng)


def draws(label, world, noise, count, change=None, **settings):
    """Yield so many studies. `change(outcome, levels)` returns the outcome with an effect in it."""
    for draw in range(count):
        rng = np.random.default_rng([zlib.crc32(label.encode()), draw])
        outcome, levels = world.draw(noise, rng)
        yield Draw(world, change(outcome, levels) if change else outcome, levels, settings, rng)


def with_effect(size, kind="passes"):
    """Plant an effect of the published feature on growth."""
    return lambda outcome, levels: outcome + size * planted(levels.map(PAPER_FEATURE), kind)


def with_drift(drift):
    return lambda outcome, _: outcome + drift


def rate(events):
    """Format a share, with its Monte Carlo error."""
    if not len(events):
        return "–"
    share = np.mean(events)
    return f"{share:.1%} ± {100 * np.sqrt(share * (1 - share) / len(events)):.1f}"


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]
