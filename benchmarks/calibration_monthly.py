"""Measure false rejections and coverage on monthly panels with real weather, and on counts.

    python benchmarks/run.py FOLDER --parts calibration_monthly --daily DAILY.parquet

DAILY.parquet has `fips`, `date`, `tmax`, `tmin` and `prcp`. The finished study gives the counties'
centres and states. Each row of the table has its own seed.
"""

import time
import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from common import header, row
from draws import INFERENCE, rate
from scipy.signal import lfilter

import heatwave_econ as he
from heatwave_econ.core.sphere import distances_km, unit_vectors
from heatwave_econ.core.time import Time
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.verdict.decide import find_lead

EVERY, LAST_YEAR, SHARED_KM = 40, 2019, 500
EFFECT = 0.7
"""One more degree of a month's mean moves the outcome by this, or counts by so many percent."""
BY_STATE = {"effects": ["region*month", "parent*year"]}
WEIGHTED = BY_STATE | {"weights": "population"}
SEARCH = {"feature": None, "controls": []}


@dataclass(frozen=True)
class Design:
    label: str
    errors: str
    draws: int
    years: int = 20
    time: Time = Time.MONTH
    settings: dict = field(default_factory=dict)


CHANGES = {"transform": "change", "lags": 2}
PARTS = {"weather_lags": 2, "by": "climate"}
COUNTS = {"family": "poisson"}
DESIGNS = [
    Design("Defaults", "persistent", 300),
    Design("Defaults", "random walk", 300),
    Design("Defaults", "drifting seasons", 300),
    Design("State-by-year effects, weights", "persistent", 300, settings=WEIGHTED),
    Design("The same, 37 years", "drifting seasons", 200, 37, settings=WEIGHTED),
    Design("Changes with two lags", "random walk", 200, settings=CHANGES),
    Design("Two lags of the weather, by climate", "persistent", 300, settings=PARTS),
    Design("A search of nine features", "persistent", 300, settings=SEARCH),
    Design("Quarters, ten years", "persistent", 300, 10, Time.QUARTER),
    Design("Counts", "common counts", 300, settings=COUNTS),
    Design("Counts, state-by-year effects", "rare counts", 300, settings=BY_STATE | COUNTS),
]


class World:
    """These are some counties with their real weather. Arrays are `[region, period]`."""

    def __init__(self, daily, regions, design):
        self.regions, self.time = regions, design.time
        first = LAST_YEAR + 1 - design.years
        self.keys = self.time.key_table(
            pd.Index(regions["region"]), self.time.periods(first, LAST_YEAR)
        )
        days = daily[daily["date"].dt.year.between(first, LAST_YEAR)]
        period = self.time.period_at(days["date"].dt.year, days["date"].dt.month)
        mean = (days["tmax"] + days["tmin"]) / 2
        features = {"mean": mean, "rain": days["prcp"], "heating": (18 - mean).clip(0)}
        features |= {f"tmax_over_{limit}": days["tmax"] > limit for limit in (25, 30, 35)}
        features |= {f"tmin_over_{limit}": days["tmin"] > limit for limit in (15, 20, 24)}
        means = pd.DataFrame(features).groupby([days["fips"].astype(str), period]).mean()
        self.heat = pd.concat([self.keys, means.reset_index(drop=True).astype(float)], axis=1)
        self.mean = self.heat["mean"].to_numpy().reshape(len(regions), -1)
        self.people = np.random.default_rng(0).lognormal(10.5, 1.2, (len(regions), 1))

    @cached_property
    def covariates(self):
        usual = self.mean.mean(axis=1)
        return self.regions[["region"]].assign(
            climate=np.where(usual > np.median(usual), "hot", "cool")
        )

    @cached_property
    def smoothing(self):
        points = unit_vectors(*self.regions[["latitude", "longitude"]].to_numpy().T)
        return np.linalg.cholesky(
            np.exp(-distances_km(points, points) / SHARED_KM) + 1e-6 * np.eye(len(points))
        )

    def shocks(self, rng):
        """Draw skewed shocks that neighbours and the nation share, with uneven variances."""
        n_periods = self.mean.shape[1]
        per_year, skewed = self.time.per_year, rng.gamma(4, 0.5, self.mean.shape) - 2
        shocks = self.smoothing @ skewed + rng.normal(size=n_periods) / 2
        shocks += rng.normal(size=self.mean.shape) * (self.people / self.people.mean()) ** -0.25 / 2
        by_year = rng.lognormal(0, 0.25, n_periods // per_year).repeat(per_year)
        return shocks * by_year * (1 + 0.3 * np.cos(2 * np.pi * np.arange(n_periods) / per_year))

    def outcomes(self, errors, rng):
        """Return one draw without any effect, and one with `EFFECT`."""
        per_year = self.time.per_year
        usual = self.mean.reshape(len(self.mean), -1, per_year).mean(axis=1)
        usual = np.tile(usual, self.mean.shape[1] // per_year)
        noise = lfilter([1], [1, -1 if errors == "random walk" else -0.8], self.shocks(rng))
        if errors == "drifting seasons":
            noise += lfilter([0.5], [1, *np.zeros(per_year - 1), -1], self.shocks(rng))
        if "counts" not in errors:
            return [100 + usual + noise + effect * self.mean for effect in (0, EFFECT)]
        means = (
            self.people
            * (1e-3 if errors == "common counts" else 1e-5)
            * np.exp((usual + 4 * noise) / 100)
        )
        means = means * rng.gamma(10, 0.1, means.shape)
        return [rng.poisson(means * np.exp(effect * self.mean / 100)) for effect in (0, EFFECT)]

    def panel(self, values, settings):
        people = np.broadcast_to(self.people, values.shape)
        outcome = self.keys.assign(value=values.ravel(), population=people.ravel())
        defaults = {"transform": "level", "lags": 0, "feature": "mean", "controls": ["rain"]}
        return he.build_panel(
            outcome,
            self.heat,
            self.regions,
            covariates=self.covariates,
            time=self.time,
            **defaults | settings,
        )


def measure(world, design):
    """Test the draws without an effect, and estimate the effect of the mean in the others."""
    started, rejects, covers, sizes = time.process_time(), [], [], []
    laid_out = world.panel(np.ones(world.mean.shape) + (world.mean > 15), design.settings)

    def panel_of(values):
        """Only an outcome that is differenced or lagged must be built again."""
        if "transform" in design.settings:
            return world.panel(values, design.settings)
        data = laid_out.data.assign(**{laid_out.roles.outcome: values.ravel().astype(float)})
        return replace(laid_out, data=data, history=None)

    for draw in range(design.draws):
        rng = np.random.default_rng([zlib.crc32(f"{design.label}, {design.errors}".encode()), draw])
        inference = INFERENCE.changed(seed=int(rng.integers(2**31)))
        without, with_effect = world.outcomes(design.errors, rng)
        rejects.append(find_lead(panel_of(without), inference).significant)
        if design.settings is not SEARCH:
            headline = estimate(panel_of(with_effect), None, inference).headline
            covers.append(headline.interval[0] <= EFFECT <= headline.interval[1])
            sizes.append(headline.estimate / EFFECT)
    of_estimate = (f"{np.mean(sizes):.2f}", rate(covers)) if covers else ("", "")
    seconds = round(time.process_time() - started)
    row(
        design.label,
        design.errors.capitalize(),
        design.years,
        design.draws,
        rate(rejects),
        *of_estimate,
        seconds,
    )


def main(study):
    assert study.daily, "Give the weather by county as --daily."
    columns = ["fips", "parent", "latitude", "longitude"]
    regions = pd.read_parquet(study.file("regions"), columns=columns)
    regions = regions[~regions["parent"].isin(["AK", "HI", "PR"])].sort_values("fips")[::EVERY]
    daily = pd.read_parquet(study.daily, filters=[("fips", "in", regions["fips"].tolist())])
    regions = regions[regions["fips"].isin(daily["fips"].unique())].rename(
        columns={"fips": "region"}
    )

    columns = "Design", "Errors", "Years", "Draws", "Rejects at 5%", "Mean ÷ truth", "Covered"
    header(f"Months and quarters, {len(regions)} counties", *columns, "CPU seconds")
    for design in DESIGNS:
        measure(World(daily, regions, design), design)
