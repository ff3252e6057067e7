"""Give each year another year's whole weather map, and run the paper's procedure again."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from heatwave_econ.core.parallel import in_batches
from heatwave_econ.stats.resampling import p_value
from heatwave_econ.study.candidates import Candidates, strongest
from heatwave_econ.study.design import partial_out
from heatwave_econ.study.results.assessment import BY_REGION, Placebo

USUAL_CRITICAL_T = 1.96
_ORDERS_AT_ONCE = 16


class Placebos:
    """This repeats selection under any order of the years' maps, from products between years.

    Products with the outcome are exact. A feature's variance is its real one, rescaled by what the
    new order does to it in the balanced panel. A gap in a moved map takes the region's mean.
    Controls stay in their own years.
    """

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, design = candidates, candidates.design
        panel, measured = design.panel, design.panel.levels
        assert measured is not None
        self._measured = measured
        self._regions = measured.ids.get_indexer(panel.regions.ids[np.unique(design.region)])
        n_years = len(measured.years)
        self.real_order = np.arange(n_years)

        # This `[panel year, weather year]` matrix says how a year's row takes the maps.
        self._differences = int(panel.outcome.transform.is_differenced)
        self._entering = np.diff(np.eye(n_years), self._differences, axis=0)
        self._region = design.clusters[BY_REGION]
        self._year = design.year - measured.years[self._differences]
        years = np.unique(self._year)
        absorbed = np.vander(years.astype(float), 2 if panel.model.trends == "region" else 1)
        self._left = self._entering[years].T @ partial_out(self._entering[years], absorbed)

        leading = np.zeros((len(self._regions), len(self._entering), candidates.n_leading))
        leading[self._region, self._year] = candidates.leading * design.effects.root_weight[:, None]
        by_place = (self._entering.T @ leading).reshape(len(leading), -1)
        products, between = [], []
        has_map = np.ones(n_years, bool)
        for levels in map(self._levels, candidates.features):
            has_map &= ~np.isnan(levels).all(axis=0)
            maps = _anomalies(levels)
            products.append((maps.T @ by_place).reshape(n_years, n_years, -1))
            between.append((maps.T @ maps).ravel())
        self.movable = np.flatnonzero(has_map)
        # Products are `[year of the map, year that it is moved to, leading column, feature]`.
        self._products, self._between = np.stack(products, axis=-1), np.stack(between, axis=-1)

    def moments(self, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what `Candidates.first_entries` takes, for each order of the years."""
        candidates, design = self.candidates, self.candidates.design
        lead, real = candidates.n_leading, candidates.moments
        products = np.repeat(real[None, :lead], len(orders), axis=0)
        squares = np.repeat(np.diag(real)[None], len(orders), axis=0)
        # Controls explain part of the real weather, but none of another year's.
        gross = np.einsum("ij,ij->j", design.values, design.values)
        scale = gross[design.positions(candidates.features)] / self._variances([self.real_order])
        for i, order in enumerate(orders):
            products[i, :, lead:] = self._products[order, self.real_order].sum(axis=0)
        for batch in in_batches(
            np.flatnonzero((orders != self.real_order).any(axis=1)), _ORDERS_AT_ONCE
        ):
            squares[batch, lead:] = scale * self._variances(orders[batch])
        return products, squares

    def region_t(self, orders: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return each order's t for its feature, clustered by region, with no correction."""
        design = self.candidates.design
        controls = design.columns(design.controls)
        outcome = partial_out(design.values[:, 0], controls)
        basis = np.linalg.qr(controls)[0].T.copy()
        cells = self._region.astype(int) * len(self._entering) + self._year
        t = np.empty(len(orders))
        anomalies = lru_cache(1)(lambda feature: _anomalies(self._levels(feature)))
        for batch in in_batches(np.argsort(features), _ORDERS_AT_ONCE):
            moved = np.empty((len(batch), len(cells)))
            for i, heat in zip(batch, moved, strict=True):
                maps = anomalies(self.candidates.features[features[i]])
                entered = np.diff(maps.take(orders[i], axis=1), self._differences)
                entered.take(cells, out=heat, mode="clip")
            moved = design.effects.project(moved.T, overwrite=True).T
            for i, heat, slopes in zip(batch, moved, moved @ basis.T, strict=True):
                heat -= slopes @ basis
                scores = heat * (outcome - heat * (heat @ outcome / (heat @ heat)))
                t[i] = heat @ outcome / np.linalg.norm(np.bincount(self._region, scores))
        return t

    def _levels(self, feature: str) -> np.ndarray:
        return self._measured.map(feature)[self._regions]

    def _variances(self, orders: ArrayLike) -> np.ndarray:
        moved_to = np.argsort(orders)
        left = self._left[moved_to[:, :, None], moved_to[:, None, :]]
        return left.reshape(len(left), -1) @ self._between


def _anomalies(maps: np.ndarray) -> np.ndarray:
    """Take the means of regions and of years from `[region, year]`."""
    if np.isnan(maps.sum()):
        maps = np.where(np.isnan(maps), np.nanmean(maps, axis=1, keepdims=True), maps)
    maps = maps - maps.mean(axis=1, keepdims=True)
    return maps - maps.mean(axis=0)


def placebo_test(
    candidates: Candidates, alpha: float, draws: int, rng: np.random.Generator
) -> Placebo:
    placebos = Placebos(candidates)
    orders = np.tile(placebos.real_order, (1 + draws, 1))
    # A year without weather stays where it is, since its empty map would weaken every placebo.
    orders[1:, placebos.movable] = rng.permuted(np.tile(placebos.movable, (draws, 1)), axis=1)
    moments = placebos.moments(orders)
    penalties, _ = candidates.first_entries(*moments, 0.0)
    t = np.abs(placebos.region_t(orders, strongest(candidates.first_entries(*moments, alpha)[1])))
    return Placebo(
        p=float(p_value(penalties[0], penalties[1:])),
        share_significant_by_county=(t[1:] > USUAL_CRITICAL_T).mean(),
        real_entry_penalty=penalties[0],
        real_county_t=t[0],
        entry_penalties=penalties[1:].round(6).tolist(),
        county_t=t[1:].round(3).tolist(),
    )
