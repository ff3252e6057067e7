"""Features by region: a weighted mean of its places, taken before or after measuring."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse
from tqdm import tqdm

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.parallel import Result, in_parallel
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.store import BLOCK, Store
from heatwave_econ.measures.families import families, raise_to_powers
from heatwave_econ.measures.family import Block, Family, Measured

Read = Callable[[Store, str], np.ndarray]  # a variable at one block's places, as `[day, place]`
Part = tuple[np.ndarray, list[Measured]]  # some regions' rows, and what each family adds to them

_DAYS_IN_A_BAND = 16_000_000  # of all its regions together


def measure_regions(
    store: Store,
    shares: pd.DataFrame,
    measures: Measures,
    *,
    level: str,
    threads: int | None = None,
    only: Iterable[str] | None = None,
    reference: Store | None = None,
) -> tuple[Levels, pd.DataFrame]:
    """The features, and the share of hot days by `region` and `month` under each rule.

    `shares` has `region`, `column` and `share`. `only` names the features that are wanted.
    Percentiles are those of `reference`, a store of the same layout, if there is one.
    """
    catalogue = measures.catalogue if only is None else measures.catalogue.only(only)
    days = Days(*measures.weather_years, store.days.calendar)
    found = families(measures, days, catalogue.groups)
    ids, matrix = share_matrix(shares, store.n_blocks * BLOCK)
    years = np.arange(measures.years.first, measures.years.last + 1)
    measured = {rule for family in found for rule in family.rules}
    rules = [rule for rule in measures.hot_day_rules if rule in measured]

    values = np.zeros((len(catalogue.features), len(ids), len(years)))
    hot_days = np.zeros((len(rules), len(ids), 12 * 2))
    targets = [
        (pd.Index(catalogue.names).get_indexer(f.features), pd.Index(rules).get_indexer(f.rules))
        for f in found
    ]
    measure = _measure_then_average if level == "cell" else _average_in_bands
    for rows, parts in measure(found, store, reference, days, matrix, threads):
        for part, target in zip(parts, targets, strict=True):
            for whole, added, at in zip((values, hot_days), part, target, strict=True):
                if len(at):
                    _add(whole, at, rows, np.moveaxis(added, -1, 0).reshape(len(rows), len(at), -1))
    raise_to_powers(values, catalogue)

    with np.errstate(invalid="ignore"):
        rates = (hot_days[..., 0::2] / hot_days[..., 1::2]).reshape(len(rules), 12 * len(ids))
    keys = pd.MultiIndex.from_product([ids, range(1, 13)], names=[REGION, "month"])
    by_month = pd.DataFrame(rates.T, keys, rules).reset_index()
    return Levels(catalogue, ids, years, values, store.origin), by_month


def monthly_normals(store: Store, shares: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    """Each region's mean by stored variable and calendar month, as `tmax_01` and so on.

    The years are those of the fixed baseline.
    """
    days = Days(*measures.fixed_baseline, store.days.calendar)
    ids, matrix = share_matrix(shares, store.n_blocks * BLOCK)
    in_month = (days.month == np.arange(1, 13)[:, None]).astype(float)
    variables = measures.variables

    def work(read: Read, block_shares: sparse.csr_array) -> np.ndarray:
        daily = (read(store, variable) for variable in variables)
        with np.errstate(invalid="ignore"):
            means = [(in_month @ np.nan_to_num(v)) / (in_month @ ~np.isnan(v)) for v in daily]
        return block_shares @ np.concatenate(means).T

    normals = np.zeros((len(ids), 12 * len(variables)))
    for rows, part in by_block(work, days, matrix, 1):
        normals[rows] += part
    names = [f"{variable}_{month:02d}" for variable in variables for month in range(1, 13)]
    return pd.DataFrame(normals, ids.rename(REGION), names).reset_index()


def share_matrix(shares: pd.DataFrame, n_columns: int) -> tuple[pd.Index, sparse.csc_array]:
    """The regions' ids, ascending, and `[region, column]`."""
    region, ids = pd.factorize(shares[REGION], sort=True)
    entries = (shares["share"], (region, shares["column"]))
    return ids, sparse.csc_array(entries, (len(ids), n_columns))


def weighted_mean(values: np.ndarray, shares: sparse.csr_array) -> np.ndarray:
    """Average the last axis. Being sparse, `shares` spreads a gap only to the regions it is in."""
    means = (shares @ values.reshape(-1, values.shape[-1]).T).T
    return means.reshape(*values.shape[:-1], shares.shape[0])


@njit(nogil=True, cache=True)
def _add(whole: np.ndarray, at: np.ndarray, rows: np.ndarray, part: np.ndarray) -> None:
    """Add `part[row, i]` to `whole[at[i], rows[row]]`, but for any `at[i]` below zero."""
    for i in range(len(at)):
        for row in range(len(rows) if at[i] >= 0 else 0):
            for k in range(part.shape[2]):
                whole[at[i], rows[row], k] += part[row, i, k]


def _measure_then_average(
    found: list[Family],
    store: Store,
    reference: Store | None,
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[Part]:
    variables = _variables(found)

    def work(read: Read, shares: sparse.csr_array) -> list[Measured]:
        base = Block({v: read(reference, v) for v in variables}) if reference else None
        block = Block({v: read(store, v) for v in variables}, base)
        measured = (family.measure(block) for family in found)
        return [Measured(*(weighted_mean(values, shares) for values in m)) for m in measured]

    return by_block(work, days, matrix, threads)


def _average_in_bands(
    found: list[Family],
    store: Store,
    reference: Store | None,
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
        for rows, parts in _average_then_measure(found, store, reference, days, own, threads):
            yield band[rows], parts


def _average_then_measure(
    found: list[Family],
    store: Store,
    reference: Store | None,
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[Part]:
    n_regions = matrix.shape[0]

    def averaged(source: Store, variable: str) -> np.ndarray:
        def work(read: Read, shares: sparse.csr_array) -> np.ndarray:
            return shares @ read(source, variable).T

        series = np.zeros((n_regions, len(days)))
        for rows, part in by_block(work, days, matrix, threads):
            _add(series[None], np.array([0]), rows, part[:, None])
        return series.astype(np.float32)

    weather = {v: averaged(store, v) for v in _variables(found)}
    base = {v: averaged(reference, v) for v in weather} if reference else None

    def work(start: int) -> Part:
        rows = np.arange(start, min(start + BLOCK, n_regions))

        def at_rows(series: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
            return {v: np.ascontiguousarray(values[rows].T) for v, values in series.items()}

        block = Block(at_rows(weather), Block(at_rows(base)) if base else None)
        return rows, [family.measure(block) for family in found]

    return in_parallel(work, range(0, n_regions, BLOCK), threads)


def _variables(found: list[Family]) -> list[str]:
    return stored_for(quantity for family in found for quantity in family.quantities)


def by_block(
    work: Callable[[Read, sparse.csr_array], Result],
    days: Days,
    matrix: sparse.csc_array,
    threads: int | None,
) -> Iterator[tuple[np.ndarray, Result]]:
    """For each block: the regions that it touches, and `work` done on its places that they use."""
    is_used = np.diff(matrix.indptr).reshape(-1, BLOCK) > 0

    def run(block: int) -> tuple[np.ndarray, Result]:
        lanes = np.flatnonzero(is_used[block])
        part = matrix[:, block * BLOCK + lanes]
        rows = np.unique(part.indices)

        def read(store: Store, variable: str) -> np.ndarray:
            values = store.read_block(variable, block, days)
            return values if len(lanes) == BLOCK else values.take(lanes, axis=1)

        return rows, work(read, part.tocsr()[rows])

    blocks = np.flatnonzero(is_used.any(axis=1)).tolist()
    yield from tqdm(
        in_parallel(run, blocks, threads), "Measuring", len(blocks), delay=2, leave=False
    )
