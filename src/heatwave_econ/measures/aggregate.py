"""Measure each region as a weighted mean of its places, taken before or after measuring."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse
from tqdm import tqdm

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.histograms import N_BINS, Histogram
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import RAIN, TMAX
from heatwave_econ.io.store import BLOCK, Store
from heatwave_econ.measures.families import day_counts, families, raise_to_powers
from heatwave_econ.measures.family import Block, Family, Measured
from heatwave_econ.measures.shares import places_of
from heatwave_econ.measures.warmings import Changes, Warmings

Part = tuple[np.ndarray, list[Measured]]
"""This holds some regions' rows, and what each family adds to them, under each warming in turn."""

_DAYS_IN_A_BAND = 16_000_000  # This counts the days of all its regions together.


class Read(NamedTuple):
    """This reads a variable at some of one block's places, as `[day, place]`."""

    block: int
    lanes: np.ndarray
    days: Days

    def __call__(self, store: Store, variable: str) -> np.ndarray:
        values = store.read_block(variable, self.block, self.days)
        return values if len(self.lanes) == BLOCK else values.take(self.lanes, axis=1)

    @property
    def columns(self) -> np.ndarray:
        return self.block * BLOCK + self.lanes


def measure_regions(
    store: Store,
    shares: pd.DataFrame,
    measures: Measures,
    *,
    level: str,
    threads: int | None = None,
    only: Iterable[str] | None = None,
) -> tuple[Levels, pd.DataFrame]:
    """Return the features, and the share of hot days by `region` and `month` under each rule.

    `shares` is as `stored_shares` gives it. `only` names the features that are wanted, and leaves
    out the histograms.
    """
    catalogue = measures.catalogue if only is None else measures.catalogue.only(only)
    ids = pd.factorize(shares[REGION], sort=True)[1]
    years = np.arange(measures.years.first, measures.years.last + 1)
    on_each_grid = list(_families_by_grid(store, shares, measures, catalogue.groups))
    measured = {rule for *_, found, _ in on_each_grid for family in found for rule in family.rules}
    rules = [rule for rule in measures.hot_day_rules if rule in measured]

    values = np.zeros((len(catalogue.features), len(ids), len(years) * measures.time.per_year))
    hot_days = np.zeros((len(rules), len(ids), 12 * 2))
    names, rule_names = pd.Index(catalogue.names), pd.Index(rules)
    measure = _measure_then_average if level == "cell" else _average_in_bands
    histograms: dict[str, Histogram] = {}
    for source, matrix, days, found, groups in on_each_grid:
        counters = day_counts(measures, days, groups) if only is None else []
        measuring: list[Family] = [*found, *counters]
        counts = np.zeros((len(counters), len(ids), N_BINS))
        targets = [
            (
                names.get_indexer(family.features),
                rule_names.get_indexer(family.rules),
                np.flatnonzero([counter is family for counter in counters]),
            )
            for family in measuring
        ]
        for rows, parts in measure(measuring, source, None, days, matrix, threads):
            for part, target in zip(parts, targets, strict=True):
                for whole, added, at in zip((values, hot_days, counts), part, target, strict=True):
                    _gather(whole, at, rows, added)
        for counter, counted in zip(counters, counts, strict=True):
            histograms |= dict.fromkeys(counter.groups, Histogram(counter.edges, ids, counted))
    raise_to_powers(values, catalogue)

    with np.errstate(invalid="ignore"):
        rates = (hot_days[..., 0::2] / hot_days[..., 1::2]).reshape(len(rules), 12 * len(ids))
    keys = pd.MultiIndex.from_product([ids, range(1, 13)], names=[REGION, "month"])
    by_month = pd.DataFrame(rates.T, keys, rules).reset_index()
    levels = Levels(catalogue, ids, years, values, store.origin, None, histograms, measures.time)
    return levels, by_month


def measure_warmer(
    store: Store,
    shares: pd.DataFrame,
    measures: Measures,
    changes: Sequence[Changes],
    *,
    level: str,
    threads: int | None = None,
    only: Iterable[str],
) -> np.ndarray:
    """Return `[warming, feature, region, period]`, with percentiles held at the stored weather's.

    The `changes` are at the store's places. The rest is as for `measure_regions`.
    """
    catalogue, years = measures.catalogue.only(only), measures.years
    n_periods = (years.last - years.first + 1) * measures.time.per_year
    names = pd.Index(catalogue.names)
    values = np.zeros((len(changes), len(names), shares[REGION].nunique(), n_periods))
    measure = _measure_then_average if level == "cell" else _average_in_bands
    for source, matrix, days, found, _ in _families_by_grid(
        store, shares, measures, catalogue.groups
    ):
        own = changes if source is store else [{}] * len(changes)  # Rain does not change.
        # A winter that ends in the first year begins in the one before.
        warmings = Warmings(own, max(years.first - 1, days.first_year))
        targets = [names.get_indexer(family.features) for family in found]
        for rows, parts in measure(found, source, warmings, days, matrix, threads):
            for part, (whole, at) in zip(parts, product(values, targets), strict=True):
                _gather(whole, at, rows, part.features)
    for whole in values:
        raise_to_powers(whole, catalogue)
    return values


def monthly_normals(store: Store, shares: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    """Return each region's mean by stored variable and calendar month, as `tmax_01` and so on.

    The years are those of the fixed baseline.
    """

    def normals_of(variable: str) -> pd.DataFrame:
        source, own = places_of(variable, store, shares)
        days = Days(*measures.fixed_baseline, source.days.calendar)
        ids, matrix = share_matrix(own, source.n_blocks * BLOCK)
        in_month = (days.month == np.arange(1, 13)[:, None]).astype(float)

        def work(read: Read, block_shares: sparse.csr_array) -> np.ndarray:
            daily = read(source, variable)
            with np.errstate(invalid="ignore"):
                means = (in_month @ np.nan_to_num(daily)) / (in_month @ ~np.isnan(daily))
            return block_shares @ means.T

        normals = np.zeros((len(ids), 12))
        for rows, part in by_block(work, days, matrix, 1):
            normals[rows] += part
        names = [f"{variable}_{month:02d}" for month in range(1, 13)]
        return pd.DataFrame(normals, ids.rename(REGION), names)

    variables = stored_for(measures.quantities, store.variables)
    return pd.concat(map(normals_of, variables), axis=1).reset_index()


def share_matrix(shares: pd.DataFrame, n_columns: int) -> tuple[pd.Index, sparse.csc_array]:
    """Return the regions' ids in ascending order, and their shares as `[region, column]`."""
    region, ids = pd.factorize(shares[REGION], sort=True)
    entries = (shares["share"], (region, shares["column"]))
    return ids, sparse.csc_array(entries, (len(ids), n_columns))


def weighted_mean(values: np.ndarray, shares: sparse.csr_array) -> np.ndarray:
    """Average the last axis. Being sparse, `shares` spreads a gap only to the regions it is in."""
    maps = np.ascontiguousarray(values, np.result_type(values, np.float32))
    means = _times_sparse(
        maps.reshape(-1, shares.shape[1]), shares.indptr, shares.indices, shares.data
    )
    return means.reshape(*values.shape[:-1], shares.shape[0])


@njit(nogil=True, cache=True)
def _times_sparse(
    maps: np.ndarray, starts: np.ndarray, columns: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Return `maps @ matrix.T` for a CSR matrix. SciPy would first copy and transpose the maps."""
    means = np.empty((len(maps), len(starts) - 1))
    for at in range(len(maps)):
        for region in range(len(starts) - 1):
            total = 0.0
            for entry in range(np.uint64(starts[region]), np.uint64(starts[region + 1])):
                total += shares[entry] * maps[at, np.uint64(columns[entry])]
            means[at, region] = total
    return means


def _gather(whole: np.ndarray, at: np.ndarray, rows: np.ndarray, part: np.ndarray) -> None:
    """Add a result, whose last axis goes by `rows`, to `whole[at]`."""
    if len(at):
        _add(whole, at, rows, np.moveaxis(part, -1, 0).reshape(len(rows), len(at), -1))


@njit(nogil=True, cache=True)
def _add(whole: np.ndarray, at: np.ndarray, rows: np.ndarray, part: np.ndarray) -> None:
    """Add `part[row, i]` to `whole[at[i], rows[row]]`, but for any `at[i]` below zero."""
    for i in range(len(at)):
        for row in range(len(rows) if at[i] >= 0 else 0):
            for k in range(part.shape[2]):
                whole[at[i], rows[row], k] += part[row, i, k]


def _families_by_grid(
    store: Store, shares: pd.DataFrame, measures: Measures, groups: Collection[str]
) -> Iterator[tuple[Store, sparse.csc_array, Days, list[Family], set[str]]]:
    """Yield each part of the store with its shares, its days, its families and their groups."""
    of_rain = set()
    if store.rain is not None:
        of_rain = {
            name for name, index in measures.indices.items() if RAIN.name in index.quantities
        }
    for variable, own in ((TMAX, set(groups) - of_rain), (RAIN, set(groups) & of_rain)):
        if own:
            source, rows = places_of(variable.name, store, shares)
            days = Days(*measures.weather_years, source.days.calendar)
            _, matrix = share_matrix(rows, source.n_blocks * BLOCK)
            yield source, matrix, days, families(measures, days, own), own


def _measure_then_average(
    found: list[Family],
    store: Store,
    warmings: Warmings | None,
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[Part]:
    variables = _variables(found, store)

    def work(read: Read, shares: sparse.csr_array) -> list[Measured]:
        own = warmings and warmings.moved(lambda change: change[:, read.columns])
        measured = _measured(found, {v: read(store, v) for v in variables}, own, days)
        return [Measured(*(weighted_mean(v, shares) if len(v) else v for v in m)) for m in measured]

    return by_block(work, days, matrix, threads)


def _average_in_bands(
    found: list[Family],
    store: Store,
    warmings: Warmings | None,
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[Part]:
    """A band's regions are near each other in the store, so few blocks are read twice."""
    by_region = matrix.tocsr()
    order = np.argsort(by_region.indices[by_region.indptr[:-1]], kind="stable")
    size = BLOCK * max(1, _DAYS_IN_A_BAND // (BLOCK * len(days)))
    for band in (order[start : start + size] for start in range(0, len(order), size)):
        own = by_region[band].tocsc()
        for rows, parts in _average_then_measure(found, store, warmings, days, own, threads):
            yield band[rows], parts


def _average_then_measure(
    found: list[Family],
    store: Store,
    warmings: Warmings | None,
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[Part]:
    n_regions = matrix.shape[0]

    def averaged(variable: str) -> np.ndarray:
        def work(read: Read, shares: sparse.csr_array) -> np.ndarray:
            return shares @ read(store, variable).T

        series = np.zeros((n_regions, len(days)))
        for rows, part in by_block(work, days, matrix, threads):
            _add(series[None], np.array([0]), rows, part[:, None])
        return series.astype(np.float32)

    weather, by_region = {v: averaged(v) for v in _variables(found, store)}, matrix.tocsr()

    def work(start: int) -> Part:
        rows = np.arange(start, min(start + BLOCK, n_regions))
        at_rows = {v: np.ascontiguousarray(values[rows].T) for v, values in weather.items()}
        shares = by_region[rows, : len(store.places)]
        own = warmings and warmings.moved(lambda change: weighted_mean(change, shares))
        return rows, list(_measured(found, at_rows, own, days))

    return in_parallel(work, range(0, n_regions, BLOCK), threads)


def _measured(
    found: list[Family], weather: dict[str, np.ndarray], warmings: Warmings | None, days: Days
) -> Iterator[Measured]:
    usual = Block(weather)
    for block in warmings.blocks(usual, days) if warmings else [usual]:
        yield from (family.measure(block) for family in found)


def _variables(found: list[Family], store: Store) -> list[str]:
    return stored_for((name for family in found for name in family.quantities), store.variables)


def by_block[Result](
    work: Callable[[Read, sparse.csr_array], Result],
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[tuple[np.ndarray, Result]]:
    """Yield the regions that each block touches, and `work` done on the places that they use."""
    is_used = np.diff(matrix.indptr).reshape(-1, BLOCK) > 0

    def run(block: int) -> tuple[np.ndarray, Result]:
        read = Read(block, np.flatnonzero(is_used[block]), days)
        part = matrix[:, read.columns]
        rows = np.unique(part.indices)
        return rows, work(read, part.tocsr()[rows])

    blocks = np.flatnonzero(is_used.any(axis=1)).tolist()
    yield from tqdm(
        in_parallel(run, blocks, threads), "Measuring", len(blocks), delay=2, leave=False
    )
