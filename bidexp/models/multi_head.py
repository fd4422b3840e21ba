"""The thesis's rate network on a processor: one ReLU layer that all heads share.

Its parameters are the trunk [repeat, unit, input], the heads [repeat, head, unit] and their biases
[repeat, head, 1].
"""

from collections.abc import Sequence

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array
from bidexp.models.lanes import (
    LANES,
    accumulate,
    combine,
    drain,
    fill,
    maximum,
    new_tile,
    store,
    where_positive,
)
from bidexp.models.training import Slopes, dense
from bidexp.streams import Streams

#: Rows whose activations fit the processor's first cache together.
_ROWS = 32


class MultiHead:
    def __init__(
        self, random: Streams, inputs: int, hidden: int, heads: int, train_heads: bool
    ) -> None:
        trunk = dense(random, inputs, hidden)
        top = dense(random, hidden, heads)
        layers = [part.astype(np.float32) for part in (trunk, top[..., :-1], top[..., -1:])]
        self.initial: Sequence[Array] = layers if train_heads else layers[:1]
        self.frozen: list[Array] = [] if train_heads else layers[1:]

    def logits(self, parameters: Sequence[Array], rows: Array) -> Array:
        trunk, heads, bias = list(parameters) + self.frozen
        return _forward(trunk, heads, bias, rows)

    def gradients(self, parameters: Sequence[Array], rows: Array, loss: Slopes) -> Sequence[Array]:
        trunk, heads, bias = list(parameters) + self.frozen
        slopes = loss(_forward(trunk, heads, bias, rows))
        by_trunk, by_heads = _backward(trunk, heads, rows, slopes)
        if self.frozen:
            return [by_trunk]
        return by_trunk, by_heads, slopes.sum(axis=2, keepdims=True)


@compiled
def _forward(trunk: Array, heads: Array, bias: Array, rows: Array) -> Array:
    """Logits [repeat, head, row]. Each lane is a row."""
    repeats, units, width = trunk.shape
    logits = np.empty((repeats, heads.shape[1], rows.shape[2]), np.float32)
    inputs = new_tile(width)
    hidden = new_tile(units)
    outputs = new_tile(heads.shape[1])
    for r in range(repeats):
        first, last = trunk[r], heads[r]
        for start in range(0, rows.shape[2], LANES):
            fill(inputs, rows[r], start)
            for unit in range(units):
                store(hidden, unit, maximum(combine(first, unit, inputs, width), 0))
            for head in range(len(outputs)):
                store(outputs, head, combine(last, head, hidden, units) + bias[r, head, 0])
            drain(outputs, logits[r], start)
    return logits


@compiled
def _backward(trunk: Array, heads: Array, rows: Array, slopes: Array) -> tuple[Array, Array]:
    """The gradients in the trunk and the heads, from `slopes` in the logits.

    Each lane is a unit.
    """
    repeats, units, width = trunk.shape
    outputs, size = slopes.shape[1:]
    by_trunk = np.empty_like(trunk)
    by_heads = np.empty_like(heads)
    first, by_first = new_tile(width), new_tile(width)
    last, by_last = new_tile(outputs), new_tile(outputs)
    hidden, by_hidden = new_tile(_ROWS), new_tile(_ROWS)
    for r in range(repeats):
        for start in range(0, units, LANES):
            fill(first, trunk[r].T, start)
            fill(last, heads[r], start)
            by_first[:] = 0
            by_last[:] = 0
            for begin in range(0, size, _ROWS):
                count = min(_ROWS, size - begin)
                inputs, errors = rows[r, :, begin:], slopes[r, :, begin:]
                inputs_by_row, errors_by_row = inputs.T, errors.T
                for row in range(count):
                    active = maximum(combine(inputs_by_row, row, first, width), 0)
                    pull = combine(errors_by_row, row, last, outputs)
                    store(hidden, row, active)
                    store(by_hidden, row, where_positive(pull, active))
                for i in range(width):
                    accumulate(by_first, i, combine(inputs, i, by_hidden, count))
                for k in range(outputs):
                    accumulate(by_last, k, combine(errors, k, hidden, count))
            drain(by_first, by_trunk[r].T, start)
            drain(by_last, by_heads[r], start)
    return by_trunk, by_heads
