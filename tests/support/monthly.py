"""Simulate panels by month or quarter, with seasons, shared shocks and a known effect of heat."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import heatwave_econ as he
from heatwave_econ.core.time import Time


class World(NamedTuple):
    """These frames are what `he.build_panel` takes."""

    outcome: pd.DataFrame
    """It has the keys, `value` and `population`."""
    heat: pd.DataFrame
    """It has the keys, `hot` and `wet`. Only `hot` acts."""
    regions: pd.DataFrame
    covariates: pd.DataFrame
    """It is yearly, and has the text `zone` and `income_group`, and `acres` and `price`."""
    time: Time

    def panel(self, **settings):
        """Build the panel, by default in levels and without lags."""
        settings = {"transform": "level", "lags": 0} | settings
        frames = self.outcome, self.heat, self.regions
        return he.build_panel(*frames, covariates=self.covariates, time=self.time, **settings)

    def frame(self):
        """Join everything in one plain DataFrame, in which the outcome is `outcome`."""
        joined = self.outcome.rename(columns={"value": "outcome"}).merge(self.heat)
        return joined.merge(self.regions).merge(self.covariates)


def world(seed=0, *, time="month", n=20, years=8, effect=0.5, lagged=0.0, rho=0.5, counts=False):
    """Make `n` regions in five parents, from the year 2000.

    The outcome moves by `effect` for each unit of `hot`, and by `lagged` a period later. Its errors
    have the autocorrelation `rho`. With `counts` it is Poisson, and the effects are in percent.
    """
    rng, time = np.random.default_rng(seed), Time(time)
    ids, periods = pd.Index([f"r{i:04d}" for i in range(n)]), time.periods(2000, 1999 + years)
    parent, shape = np.arange(n) * 5 // n, (n, len(periods))

    def seasons():
        phase = 2 * np.pi * time.within_year(periods) / time.per_year + rng.normal(0, 0.3, (n, 1))
        return rng.uniform(4, 12, (n, 1)) * np.cos(phase) + rng.normal(0, 3, (n, 1))

    def shocks():
        shared = rng.normal(size=shape[1]) + rng.normal(size=(5, shape[1]))[parent]
        return 0.6 * shared + rng.normal(size=shape)

    hot, wet = 20 + seasons() + shocks(), 30 + seasons() + shocks()
    value = 100 + seasons() + effect * hot + lagged * np.roll(hot, 1, axis=1)
    value += lfilter([1], [1, -rho], shocks())
    people = np.round(rng.lognormal(10, 0.7, (n, 1)) * np.linspace(1, 1.2, shape[1]))
    if counts:
        value = rng.poisson(people * 1e-3 * np.exp((value - 100) / 100))

    keys = time.key_table(ids, periods)
    regions = {"region": ids, "parent": [f"p{p}" for p in parent]}
    centres = {"latitude": rng.uniform(30, 45, n), "longitude": 5.0 * parent + rng.uniform(0, 5, n)}
    yearly = Time.YEAR.key_table(ids, np.arange(2000, 2000 + years))
    covariates = yearly.assign(
        zone=np.resize(["coast", "hills", "plain"], n).repeat(years),
        income_group=np.resize(["poor", "rich"], n).repeat(years),
        acres=rng.lognormal(5, 0.5, len(yearly)),
        price=rng.normal(size=len(yearly)),
    )
    return World(
        keys.assign(value=value.ravel(), population=people.ravel()),
        keys.assign(hot=hot.ravel(), wet=wet.ravel()),
        pd.DataFrame(regions | centres),
        covariates,
        time,
    )
