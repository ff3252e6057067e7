"""Make studies with a known answer from a study's real features and three kinds of noise.

- other years: the real outcome of a random run of years, with the weather's years shuffled;
- field: Gaussian, with each region's own variance and the residuals' correlation by distance;
- mixture: Gaussian mixtures of the years' real residual maps, with one random scale a year.
  That keeps every regional pattern, and makes some years far more volatile than others.

With the last two the weather keeps its real order, and so its trends. None flips signs.
Arrays are `[region, year]`, and an outcome starts `LAGS` years before the panel's rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import curve_fit
from scipy.signal import lfilter

from heatwave_econ import load
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.model import Model, Transform
from heatwave_econ.core.panel import Panel, Roles
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sphere import distances_km, unit_vectors

LAGS, BURN_IN, TRIM = 2, 20, (1, 99)
_SMOOTHING_YEARS = 6
_EDGES_KM = [1, 50, 100, 200, 300, 500, 750, 1000, 1500]


@dataclass(frozen=True, eq=False)
class World:
    panel: Panel
    """It gives the regions and features."""
    record: pd.DataFrame
    """This is the real outcome in `transform`, untrimmed, as regions by years."""
    transform: Transform
    traits: pd.DataFrame
    """These are `exposure` and `population`, with a row a region."""

    @classmethod
    def of(cls, study, outcomes=None):
        """Take a study's features, with its own outcome and exposure or those of a longer one."""
        outcomes = outcomes or study
        history, exposures = outcomes.history, list(outcomes.roles.exposures)
        transform = history.outcome.transform
        record = history.table.pivot(index=REGION, columns=YEAR, values=transform.column)
        traits = history.table.groupby(REGION)[["population"]].mean()
        if exposures:
            traits["exposure"] = outcomes.panel.data.groupby(REGION)[exposures[0]].first()
        panel = study.panel
        ids = record.index.intersection(panel.data[REGION].unique()).sort_values()
        model = with_defaults(Model, {})
        panel = replace(panel, data=panel.data[:0].copy(), model=model, history=None)
        return cls(panel, record.dropna(axis=1, how="all"), transform, traits).within(ids)

    def within(self, ids=None, *, years=None, features=None):
        """Keep some of the regions, the last years or some of the features."""
        levels, ids = self.panel.levels, self.ids if ids is None else ids
        catalogue = levels.catalogue.only(features or levels.catalogue.names)
        kept = slice(-1 - min(years or np.inf, self.record.shape[1] - LAGS), None)
        values = levels.take(catalogue.names)[..., kept]
        values = np.ascontiguousarray(values[:, levels.ids.get_indexer(ids)], np.float32)
        panel = replace(
            self.panel,
            catalogue=catalogue,
            regions=self.panel.regions.take(self.panel.regions.ids.isin(ids)),
            levels=replace(
                levels, catalogue=catalogue, ids=ids, years=levels.years[kept], values=values
            ),
        )
        return World(panel, self.record.loc[ids], self.transform, self.traits.loc[ids])

    def thinned(self, step):
        return self.within(self.ids[::step])

    def mostly_known(self):
        return self.within(self.ids[self.record.notna().mean(axis=1) >= 0.7])

    def only(self, *groups):
        return self.within(features=[n for g in groups for n in self.panel.catalogue.named(g)])

    def drift(self, group, *, is_smooth):
        """Return a drift in step with each region's own warming, as a group's features sum it up.

        It is a straight line, which ends a point from its middle in a region whose warming is one
        standard deviation from the mean. Or it follows a moving average, and is as large.
        """
        heat = anomalies(self.panel.levels.take(self.panel.catalogue.named(group)).sum(axis=0))
        time = np.linspace(-1, 1, heat.shape[1])
        drift = straight = np.outer(heat @ time / (heat @ time).std(), time)
        if is_smooth:
            drift = gaussian_filter1d(heat, _SMOOTHING_YEARS)
            drift *= straight.std() / drift.std()
        return np.pad(drift[:, 1:], [(0, 0), (LAGS, 0)], "edge")

    @property
    def ids(self):
        return self.panel.levels.ids

    @property
    def years(self):
        return self.panel.levels.years[1:]

    def draw(self, noise, rng):
        """Draw an outcome with no effect in it, and the weather."""
        levels, span = self.panel.levels, LAGS + len(self.years)
        if noise == "other years":
            start = rng.integers(self.record.shape[1] - span + 1)
            shuffled = levels.values.take(rng.permutation(len(levels.years)), axis=2)
            outcome = self.record.to_numpy()[:, start : start + span]
            return outcome.copy(), replace(levels, values=shuffled)
        shocks = self.shocks(noise, rng, BURN_IN + span)
        return lfilter([1], [1, *-self._fit[0]], shocks)[:, BURN_IN:], levels

    def as_panel(self, outcome, levels, transform=None, model=None, trim=True, **roles):
        """Lag and trim the outcome as a real one is. The verdict reads features from `levels`."""
        transform = transform or self.transform
        lags = LAGS if transform.is_differenced else 0
        names = [transform.column, *transform.lag_columns(lags)]
        columns = [outcome[:, LAGS - k : outcome.shape[1] - k] for k in range(lags + 1)]
        is_trimmed = trim and transform.is_differenced
        low, high = np.nanpercentile(outcome, TRIM if is_trimmed else (0, 100))
        region, year = np.nonzero(np.all([(low <= c) & (c <= high) for c in columns], axis=0))
        data = {REGION: self.ids[region], YEAR: self.years[year]}
        data |= {name: column[region, year] for name, column in zip(names, columns, strict=True)}
        data |= {name: trait.to_numpy()[region] for name, trait in self.traits.items()}
        return replace(
            self.panel,
            data=pd.DataFrame(data),
            roles=Roles(outcome=names[0], lags=names[1:], **roles),
            outcome=self.panel.outcome.changed(transform=transform),
            model=self.panel.model.changed(**model or {}),
            levels=levels,
        )

    def shocks(self, kind, rng, years):
        if kind == "field":
            normal = rng.normal(size=(len(self.ids), years))
            return self.residuals.std(axis=1, keepdims=True) * (self._root @ normal)
        mixing = rng.normal(size=(len(self.years), years)) / np.sqrt(len(self.years))
        return self.residuals @ mixing * rng.lognormal(-0.09, 0.3, years)

    def correlogram(self, maps):
        """Return the mean correlations between regions, by distance."""
        maps = maps - maps.mean(axis=1, keepdims=True)
        unit = maps / np.linalg.norm(maps, axis=1, keepdims=True).clip(1e-12)
        return self._by_distance(unit @ unit.T)

    @property
    def residuals(self):
        return self._fit[1]

    @cached_property
    def _fit(self):
        """Fit the lags' slopes and the residuals, which are zero where trimmed."""
        real = self.record.iloc[:, -LAGS - len(self.years) :]
        low, high = np.nanpercentile(real, TRIM)
        real = real.where((low <= real) & (real <= high))
        real = real.sub(real.mean(axis=1), axis=0)
        real = (real - real.mean()).fillna(0).to_numpy()
        lags = np.stack([real[:, LAGS - k : -k] for k in range(1, LAGS + 1)], axis=-1)
        slopes = np.linalg.lstsq(lags.reshape(-1, LAGS), real[:, LAGS:].ravel())[0]
        return slopes, real[:, LAGS:] - lags @ slopes

    @cached_property
    def km(self):
        points = unit_vectors(self.panel.regions.latitude, self.panel.regions.longitude)
        return distances_km(points, points) * (1 - np.eye(len(points)))

    def _by_distance(self, pairs):
        bins = np.digitize(self.km, _EDGES_KM).ravel()
        return np.bincount(bins, pairs.ravel()) / np.bincount(bins).clip(1)

    @cached_property
    def _root(self):
        def decay(km, near, near_km, far, far_km):
            return near * np.exp(-km / near_km) + far * np.exp(-km / far_km)

        # Year effects lower every correlation by the same amount, which the last term absorbs.
        *fitted, _ = curve_fit(
            lambda km, *p: decay(km, *p[:4]) - p[4],
            self._by_distance(self.km)[1:],
            self.correlogram(self.residuals)[1:],
            [0.2, 100, 0.2, 500, 0.05],
            bounds=(0, [0.5, 300, 0.5, 3000, 0.5]),
        )[0]
        correlation = decay(self.km, *fitted)
        np.fill_diagonal(correlation, 1)
        return np.linalg.cholesky(correlation)


@dataclass(frozen=True)
class Worlds:
    """These are the studies that the calibration draws on."""

    short: World
    """It has the chosen study's weather, and the long study's outcome and exposure."""
    long: World
    yields: World
    """It has corn's yields in logs, with heatwaves by quarter."""
    crop: World
    """It has them with every form of a curve."""
    crop_weather_on_growth: World
    """It has the crop's indices and heatwaves, and the long study's outcome."""
    other: World | None

    @classmethod
    def of(cls, study):
        if not (study.long and study.crop and study.curve):
            raise SystemExit("The calibration needs --long, --crop and --curve.")
        long, crop = load(study.long), load(study.curve)
        return cls(
            short=World.of(study.results, long),
            long=World.of(long),
            yields=World.of(load(study.crop)).mostly_known(),
            crop=World.of(crop).mostly_known(),
            crop_weather_on_growth=World.of(crop, long),
            other=study.other and World.of(load(study.other)),
        )


def anomalies(weather):
    """Take each region's mean from `[region, year]`, and then each year's."""
    left = np.nan_to_num(weather - np.nanmean(weather, axis=1, keepdims=True))
    return left - left.mean(axis=0)


def planted(weather, dynamics):
    """Return what an effect of 1 adds to an outcome's changes, from a feature in levels."""
    anomaly = np.nan_to_num(weather - np.nanmean(weather, axis=1, keepdims=True))
    direct = anomaly[:, 1:] if dynamics == "lasts" else np.diff(anomaly)
    # The published model passes each year's effect on through growth's lags.
    added = lfilter([1], [1, 0.3, 0.1], direct) if dynamics == "published" else direct
    return np.pad(added, [(0, 0), (LAGS, 0)])
