"""A block of places, as the tiles of `LANES` places that the kernels take."""

from collections.abc import Callable, Iterable

import numpy as np
from numba import njit

from heatwave_econ.measures.family import Block, Measured
from heatwave_econ.measures.heatwaves.lanes import LANES, aligned


def in_tiles(
    block: Block,
    quantity: str,
    is_cold: bool,
    measure: Callable[[np.ndarray, np.ndarray], Iterable[Measured]],
) -> Measured:
    """`measure` gets `[day, lane]` to judge and to draw baselines from, and yields its results in
    parts. Cold days are negated, and so are hot."""

    def tile_of(source: Block, start: int) -> np.ndarray:
        values = source[quantity]
        tile = aligned((len(values), LANES), values.dtype)
        _fill(tile, values, start, values.dtype.type(-1 if is_cold else 1))
        return tile

    n_places, tiles = block[quantity].shape[1], []
    for start in range(0, n_places, LANES):
        tile = tile_of(block, start)
        parts = measure(tile, tile_of(block.reference, start) if block.reference else tile)
        tiles.append([np.concatenate(each) for each in zip(*parts, strict=True)])
    joined = (np.concatenate(each, axis=-1) for each in zip(*tiles, strict=True))
    return Measured(*(values[..., :n_places] for values in joined))


@njit(nogil=True, cache=True)
def _fill(tile: np.ndarray, values: np.ndarray, start: int, sign: float) -> None:
    width = min(LANES, values.shape[1] - start)
    if width < LANES:
        tile[:] = 0
    for day in range(len(tile)):
        for lane in range(width):
            tile[day, lane] = sign * values[day, np.uint64(start + lane)]
