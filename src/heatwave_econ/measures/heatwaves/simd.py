"""The kernels hold one value for each of `LANES` places in a vector register (SIMD).

Left to itself, the compiler does short loops over places one at a time, or through memory. The
functions on lanes work only inside compiled code, on C-contiguous arrays whose last axis is `LANES`
long. Rows are counted over all the other axes, and are not checked.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, overload, register_model

from heatwave_econ.measures.family import Measured

LANES = 32
lowest_bit: Any = trailing_zeros


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Allocate an array that starts on a cache line, since a load across two costs double."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


# Each function below takes its arguments' types, and returns a signature and what emits the code.
_compiled: Any = intrinsic


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    rows = builder.bitcast(first, context.get_value_type(Lanes(kind.dtype)).as_pointer())
    return builder.gep(rows, [index])


def _cast(context: Any, builder: Any, values: Any, given: Any, wanted: Any) -> Any:
    """Integers are never negative here, and floats never become integers."""
    is_wider = given.bitwidth < wanted.bitwidth
    if isinstance(given, types.Float):
        cast = builder.fpext if is_wider else builder.fptrunc
    elif isinstance(wanted, types.Float):
        cast = builder.uitofp
    else:
        cast = builder.zext if is_wider else builder.trunc
    return cast(values, context.get_value_type(Lanes(wanted)))


@_compiled
def row(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *args), align=1)

    return Lanes(array.dtype)(array, types.intp), emit


@_compiled
def put(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Store a row, in the array's type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cast = _cast(context, builder, args[2], values.dtype, array.dtype)
        builder.store(cast, _pointer(context, builder, array, *args[:2]), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, values), emit


@_compiled
def full(_: Any, like: Any, value: Any) -> Any:
    """Put `value` in every lane, in the type of an array or of other lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(empty, args[1], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))

    return Lanes(like.dtype)(like, like.dtype), emit


@_compiled
def widened(_: Any, values: Any) -> Any:
    """Convert the lanes to 64-bit floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _cast(context, builder, args[0], values.dtype, types.float64)

    return Lanes(types.float64)(values), emit


@_compiled
def where(_: Any, mask: Any, one: Any, other: Any) -> Any:
    return one(mask, one, one), lambda context, builder, signature, args: builder.select(*args)


@njit(inline="always")
def larger(one: Any, other: Any) -> Any:
    return where(other < one, one, other)


@njit(inline="always")
def smaller(one: Any, other: Any) -> Any:
    return where(one < other, one, other)


@_compiled
def ones(_: Any, mask: Any) -> Any:
    """Convert a mask to 32-bit ones and zeros."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(args[0], context.get_value_type(signature.return_type))

    return Lanes(types.int32)(mask), emit


@_compiled
def bits(_: Any, mask: Any) -> Any:
    """Convert a mask to a number, with the first lane in its lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), emit


def _define(function: Any, instruction: str) -> None:
    """Give two `Lanes` of one type an operator. A comparison with NaN is false."""

    @_compiled
    def apply(_: Any, one: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            is_float = isinstance(one.dtype, types.Float)
            if instruction.isidentifier():
                return getattr(builder, f"f{instruction}" if is_float else instruction)(*args)
            if is_float:
                return builder.fcmp_ordered(instruction, *args)
            compare = builder.icmp_signed if one.dtype.signed else builder.icmp_unsigned
            return compare(instruction, *args)

        return (one if instruction.isidentifier() else Lanes(types.boolean))(one, one), emit

    @overload(function)
    def for_lanes(one, other):  # type: ignore[no-untyped-def]  # numba compares signatures.
        return (lambda one, other: apply(one, other)) if isinstance(one, Lanes) else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.truediv, "div")
_define(operator.and_, "and_")
_define(operator.lt, "<")
_define(operator.le, "<=")
_define(operator.eq, "==")


def tile_of(values: np.ndarray, start: int, is_cold: bool) -> np.ndarray:
    """Copy `LANES` places of `[day, place]`. Cold days are negated, and so become hot."""
    tile = aligned((len(values), LANES), values.dtype)
    _fill(tile, values, start, values.dtype.type(-1 if is_cold else 1))
    return tile


def in_tiles(n_places: int, measure: Callable[[int], Iterable[Measured]]) -> Measured:
    """Join tiles' results. `measure` is given a tile's first place, and yields them in parts."""
    joined: list[np.ndarray] = []
    for start in range(0, n_places, LANES):
        parts, width = measure(start), min(LANES, n_places - start)
        for k, each in enumerate(zip(*parts, strict=True)):
            if not start:
                shape = (sum(map(len, each)), *each[0].shape[1:-1], n_places)
                joined.append(np.empty(shape, each[0].dtype))
            if len(joined[k]):
                own = joined[k][..., start : start + width]
                np.concatenate([part[..., :width] for part in each], out=own)
    return Measured(*joined)


@njit(nogil=True, cache=True)
def _fill(tile: np.ndarray, values: np.ndarray, start: int, sign: float) -> None:
    width = min(LANES, values.shape[1] - start)
    if width < LANES:
        tile[:] = 0
    for day in range(len(tile)):
        for lane in range(width):
            tile[day, lane] = sign * values[day, np.uint64(start + lane)]
