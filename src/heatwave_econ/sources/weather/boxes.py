"""Read scattered cells of a gridded array in hyperslabs that touch each stored chunk once."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.weather.containers import Array

_VALUES_IN_CACHE = 2_000_000
_VALUES_IN_MEMORY = 30_000_000
_TOO_MANY_ZEROS = 1000  # Packed weather never has so many in a row.


class Hyperslab(NamedTuple):
    rows: slice
    columns: slice
    cells: np.ndarray
    """These are the wanted cells, numbered row by row within the hyperslab."""
    lanes: np.ndarray
    """These are their positions in the block of rows."""


class RowBlock(NamedTuple):
    """This covers whole rows of the grid, and so a run of the ascending places."""

    start: int
    size: int
    boxes: list[Hyperslab]


class Plan(NamedTuple):
    steps: int
    """So many steps are read at once, which is a multiple of the chunks' length."""
    row_blocks: list[RowBlock]


def plan_reads(
    rows: np.ndarray, columns: np.ndarray, n_columns: int, chunks: tuple[int, ...]
) -> Plan:
    """`chunks` are by time, latitude and longitude. Long ones are read a few rows at a time."""
    length, height, width = chunks
    breadth = int(np.ptp(columns)) + 1
    cells = (int(np.ptp(rows)) + 1) * breadth
    steps = length * max(1, _VALUES_IN_CACHE // (length * cells))
    if steps * cells <= _VALUES_IN_MEMORY:
        block_rows = block_columns = np.iinfo(int).max
    else:
        block_rows = height * max(1, _VALUES_IN_MEMORY // (steps * height * breadth))
        block_columns = width * max(1, _VALUES_IN_MEMORY // (steps * block_rows * width))

    # A file without chunks is read fastest in whole rows, unless most of each is unwanted.
    whole = width if length == height == 1 and width == n_columns < 2 * breadth else 0
    row_blocks = []
    starts = np.flatnonzero(np.diff(rows // block_rows, prepend=-1))
    for start, stop in pairwise([*starts, len(rows)]):
        row, column = rows[start:stop], columns[start:stop]
        # Chunks between far regions, as at both ends of the longitudes, are skipped.
        touched, chunk = np.unique(column // width, return_inverse=True)
        is_apart = np.diff(touched, prepend=-2) > 1
        is_next = np.diff(touched * width // block_columns, prepend=-1) > 0
        box = np.cumsum(is_apart | is_next)[chunk]
        lanes = [np.flatnonzero(box == each) for each in np.unique(box)]
        row_blocks.append(
            RowBlock(start, stop - start, [_box(row[i], column[i], i, whole) for i in lanes])
        )
    return Plan(steps, row_blocks)


def chunks_of(array: Array, dims: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(max(1, array.chunks[array.dims.index(dim)]) for dim in dims)


def slabs(wanted: np.ndarray, steps: int) -> Iterator[np.ndarray]:
    """Cut ascending positions in time wherever a multiple of `steps` begins."""
    if len(wanted):
        yield from np.split(wanted, np.flatnonzero(np.diff(wanted // steps)) + 1)


def read_box(array: Array, dims: tuple[str, ...], steps: np.ndarray, box: Hyperslab) -> np.ndarray:
    """Return `[step, wanted cell]`, in the file's unit."""
    spans = dict(zip(dims, (slice(steps[0], steps[-1] + 1), box.rows, box.columns), strict=True))
    raw = array.raw(tuple(spans.get(dim, slice(None)) for dim in array.dims))
    raw = np.moveaxis(raw, [array.dims.index(dim) for dim in dims], [-3, -2, -1])
    maps = raw.reshape(-1, raw.shape[-3], raw.shape[-2] * raw.shape[-1])
    last_maps = maps[0, -(_TOO_MANY_ZEROS // maps.shape[2] + 1) :]
    if abs(array.offset) > 1 and last_maps.size > _TOO_MANY_ZEROS and not last_maps.any():
        raise InputError(
            f"{array.path} is unfinished: whole maps of {array.name} are zero bytes, which "
            f"would read as {array.offset:g}. Download it again."
        )
    values = array.unpack(maps.take(box.cells, axis=2, mode="clip"))
    # Final and preliminary ERA5 lie along an axis of their own, and each step has one of them.
    series = values[0] if len(values) == 1 else np.fmax.reduce(values)
    return series if len(steps) == len(series) else series[steps - steps[0]]


def _box(rows: np.ndarray, columns: np.ndarray, lanes: np.ndarray, whole: int) -> Hyperslab:
    top = int(rows.min())
    left, right = (0, whole) if whole else (int(columns.min()), int(columns.max()) + 1)
    cells = (rows - top) * (right - left) + columns - left
    return Hyperslab(slice(top, int(rows.max()) + 1), slice(left, right), cells, lanes)
