"""Give each year another year's whole weather, and run the paper's procedure again.

A year's months or quarters move together, so each keeps its season.
"""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from heatwave_econ.core.parallel import in_batches
from heatwave_econ.core.regions import REGION
from heatwave_econ.stats.resampling import p_value
from heatwave_econ.study.candidates import Candidates, strongest
from heatwave_econ.study.changes import absorbs_dates
from heatwave_econ.study.design import partial_out
from heatwave_econ.study.results.assessment import BY_REGION, Placebo
from heatwave_econ.study.verdict.timeline import less_seasonal_means

USUAL_CRITICAL_T = 1.96
_ORDERS_AT_ONCE = 16


class Placebos:
    """This repeats selection under any order of the years' maps, from products between years.

    Products with the outcome are exact. A feature's variance is its real one, rescaled by what the
    new order does to it in the balanced panel. A gap in a moved map takes the region's mean in that
    season. Controls stay in their own years.
    """

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, design = candidates, candidates.design
        panel, measured, time = design.panel, design.panel.levels, design.panel.time
        assert measured is not None
        self._measured = measured
        self._regions = measured.ids.get_indexer(panel.regions.ids[np.unique(design.region)])
        n_years, n_periods = len(measured.years), len(measured.periods)
        self.real_order = np.arange(n_years)
        self._in_season = np.tile(np.eye(time.per_year), (n_years, 1))
        effects = panel.model.fixed_effects(time)
        self._has_date_effects = absorbs_dates(panel)

        # This `[panel period, weather period]` matrix says how a period's row takes the maps.
        self._differences = int(panel.outcome.transform.is_differenced)
        entering = np.diff(np.eye(n_periods), self._differences, axis=0)
        self._region = design.clusters[BY_REGION]
        self._period = panel.period[design.kept] - measured.periods[self._differences]
        periods = np.unique(self._period)
        powers = [effect.power for effect in effects if effect.power and effect.by == (REGION,)]
        seasons = np.equal.outer(periods % time.per_year, np.arange(time.per_year))
        absorbed = np.hstack([seasons, (periods - periods.mean())[:, None] ** np.array(powers)])
        left = entering[periods].T @ partial_out(entering[periods], absorbed)
        self._left = np.einsum("smtm->st", left.reshape((n_years, time.per_year) * 2))

        leading = np.zeros((len(entering), len(self._regions), candidates.n_leading))
        leading[self._period, self._region] = (
            candidates.leading * design.effects.root_weight[:, None]
        )
        by_year = np.tensordot(entering.T, leading, 1).reshape(n_years, -1, candidates.n_leading)
        by_place = by_year.swapaxes(0, 1).reshape(by_year.shape[1], -1)
        products, between = [], []
        has_map = np.ones(n_years, bool)
        for levels in map(self._levels, candidates.features):
            is_measured = ~np.isnan(levels).all(axis=0).reshape(n_years, -1)
            has_map &= (is_measured == is_measured.any(axis=0)).all(axis=1)
            maps = self._anomalies(levels).T.reshape(n_years, -1)
            products.append((maps @ by_place).reshape(n_years, n_years, -1))
            between.append((maps @ maps.T).ravel())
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
        basis = np.linalg.qr(controls)[0]
        per_year, t = design.panel.time.per_year, np.empty(len(orders))
        anomalies = lru_cache(1)(lambda feature: self._anomalies(self._levels(feature)))
        moved = np.zeros((len(outcome), _ORDERS_AT_ONCE))
        for batch in in_batches(np.argsort(features), _ORDERS_AT_ONCE):
            periods = (orders[batch, :, None] * per_year + np.arange(per_year)).reshape(
                len(batch), -1
            )
            for feature in np.unique(features[batch]):
                maps, columns = (
                    anomalies(self.candidates.features[feature]),
                    features[batch] == feature,
                )
                first, sources = (
                    columns.argmax(),
                    np.ascontiguousarray(periods[columns].T, np.uint32),
                )
                _move(maps, sources, self._region, self._period, self._differences, moved, first)
            heat = design.effects.project(moved, overwrite=True)
            products, squares = _sums_by_region(heat, basis, basis.T @ heat, outcome, self._region)
            products, squares = products[:, : len(batch)], squares[:, : len(batch)]
            scores = products - squares * products.sum(axis=0) / squares.sum(axis=0)
            t[batch] = products.sum(axis=0) / np.linalg.norm(scores, axis=0)
        return t

    def _levels(self, feature: str) -> np.ndarray:
        return self._measured.map(feature).take(self._regions, axis=0).astype(float, copy=False)

    def _anomalies(self, levels: np.ndarray) -> np.ndarray:
        """Take the means of regions' seasons, and those of dates, out of `[region, period]`."""
        maps, _ = less_seasonal_means(levels, self._in_season)
        if self._has_date_effects:
            maps -= np.ones(len(maps)) @ maps / len(maps)
        return maps

    def _variances(self, orders: ArrayLike) -> np.ndarray:
        moved_to = np.argsort(orders)
        left = np.array([self._left[order].take(order, axis=1) for order in moved_to])
        return left.reshape(len(left), -1) @ self._between


@njit(nogil=True, cache=True)
def _move(
    maps: np.ndarray,
    sources: np.ndarray,
    region: np.ndarray,
    period: np.ndarray,
    differences: int,
    moved: np.ndarray,
    first: int,
) -> None:
    """Fill `moved[row, order]`, from column `first`, with the periods `sources[period, order]`."""
    for row in range(len(region)):
        own, target = maps[region[row]], moved[row, first:]
        now, before = sources[period[row] + differences], sources[period[row]]
        for k in range(len(now)):
            target[k] = own[now[k]] - own[before[k]] if differences else own[now[k]]


@njit(nogil=True, cache=True)
def _sums_by_region(
    heat: np.ndarray, basis: np.ndarray, slopes: np.ndarray, outcome: np.ndarray, region: np.ndarray
) -> np.ndarray:
    """Sum each column's products with the outcome, and its squares, net of `basis @ slopes`."""
    sums, left = np.zeros((2, region.max() + 1, _ORDERS_AT_ONCE)), np.empty(_ORDERS_AT_ONCE)
    for row in range(len(region)):
        for k in range(_ORDERS_AT_ONCE):
            left[k] = heat[row, k]
        for control in range(len(slopes)):
            loading = basis[row, control]
            for k in range(_ORDERS_AT_ONCE):
                left[k] -= loading * slopes[control, k]
        own, value = region[row], outcome[row]
        for k in range(_ORDERS_AT_ONCE):
            sums[0, own, k] += left[k] * value
            sums[1, own, k] += left[k] ** 2
    return sums


def placebo_test(
    candidates: Candidates, alpha: float, draws: int, rng: np.random.Generator
) -> Placebo:
    placebos = Placebos(candidates)
    orders = np.tile(placebos.real_order, (1 + draws, 1))
    # A year that lacks a period's weather stays put, since an empty map weakens every placebo.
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
