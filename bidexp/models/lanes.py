"""Vectors of 64 floats for compiled code, which stay in the processor's registers.

The networks' matrices are too small for BLAS, and numba vectorises loops this short poorly. LLVM
splits these vectors into whatever the processor has. Arithmetic mixes them with plain numbers.
A tile is a contiguous float32 array, [any, LANES].
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from bidexp.compiled import inlined, vectorised
from bidexp.interfaces import Array

LANES = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_TILE = types.Array(types.float32, 2, "C")
#: Lets a product and a sum become one instruction.
_FUSED = ("contract",)
#: Its result is called without its first argument, which a type checker cannot be told.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, tile: Any, row: Any) -> Any:
    first = context.make_array(_TILE)(context, builder, tile).data
    return builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [row])


@intrinsic
def load(typing: Any, tile: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, *values), align=4)

    return _LANES(_TILE, types.intp), emit


@intrinsic
def store(typing: Any, tile: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, *values[:2]), align=4)

    return types.void(_TILE, types.intp, _LANES), emit


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_VECTOR(ir.Undefined), number, cgutils.int32_t(0))
    return builder.shuffle_vector(single, single, ir.VectorType(cgutils.int32_t, LANES)(None))


def _lane_by_lane(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = zip(values, signature.args, strict=True)
            return instruction(builder, *(_spread(context, builder, *one) for one in operands))

        return _LANES(left, right), emit

    return operation


def _overload(symbol: Any, operation: Any) -> None:
    def apply(left: Any, right: Any) -> Any:
        return operation(left, right)

    @overload(symbol)
    def choose(left: Any, right: Any) -> Any:
        return apply if _LANES in (left, right) else None


add = _lane_by_lane(lambda ir, a, b: ir.fadd(a, b, flags=_FUSED))
# Written so that a NaN in the first operand stays one.
maximum = _lane_by_lane(lambda ir, a, b: ir.select(ir.fcmp_ordered("<", a, b), b, a))
minimum = _lane_by_lane(lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), b, a))
#: The first operand where the second is positive, and zero elsewhere.
where_positive = _lane_by_lane(
    lambda ir, a, b: ir.select(ir.fcmp_ordered(">", b, _VECTOR(None)), a, _VECTOR(None))
)
_overload(operator.add, add)
_overload(operator.sub, _lane_by_lane(lambda ir, a, b: ir.fsub(a, b, flags=_FUSED)))
_overload(operator.mul, _lane_by_lane(lambda ir, a, b: ir.fmul(a, b, flags=_FUSED)))
_overload(operator.truediv, _lane_by_lane(lambda ir, a, b: ir.fdiv(a, b)))


@inlined
def new_tile(rows: int) -> Array:
    """Zeros that start on a cache line, since a vector across two takes twice as long to load."""
    memory = np.zeros(rows * LANES + 16, np.float32)
    start = (-memory.ctypes.data % 64) // 4
    return memory[start : start + rows * LANES].reshape((rows, LANES))


@inlined
def fill(tile: Array, matrix: Array, start: int) -> None:
    """With the matrix's first rows, from column `start` on, and zeros past its end."""
    width = min(LANES, matrix.shape[1] - start)
    if width < LANES:
        tile[:] = 0
    for row in range(len(tile)):
        for lane in range(width):
            tile[row, lane] = matrix[row, np.uint64(start + lane)]


@inlined
def drain(tile: Array, matrix: Array, start: int) -> None:
    """The reverse of `fill`."""
    for row in range(len(tile)):
        for lane in range(min(LANES, matrix.shape[1] - start)):
            matrix[row, np.uint64(start + lane)] = tile[row, lane]


@inlined
def combine(weights: Array, row: int, tile: Array, count: int) -> Any:
    """One row of a matrix product: weights[row, :count] @ tile[:count]."""
    total = weights[row, 0] * load(tile, 0)
    for term in range(1, count):
        total = total + weights[row, np.uint64(term)] * load(tile, term)
    return total


@inlined
def sigmoid(logit: Any) -> Any:
    """Good to 1e-6. The exponential is its series at a 32nd of the logit, squared five times."""
    x = minimum(maximum(logit, -20), 20) * (-1 / 32)
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(5):
        power = power * power
    return 1 / (1 + power)


@inlined
def accumulate(tile: Array, row: int, lanes: Any) -> None:
    store(tile, row, load(tile, row) + lanes)


@vectorised
def add_up(tile: Array, totals: Array) -> None:
    """Each row's lanes, into `totals`."""
    for row in range(len(tile)):
        total = np.float32(0)
        for lane in range(LANES):
            total += tile[row, lane]
        totals[row] = total
