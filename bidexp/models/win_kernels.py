"""The win-rate network's arithmetic: logit = last @ σ(first @ inputs) + bias + slope × bid.

`first` is [repeat, unit, input], `last` [repeat, 1, unit], and the others [repeat, 1, 1].
"""

from typing import Any

import numpy as np

from bidexp.compiled import compiled, inlined
from bidexp.interfaces import Array
from bidexp.models.lanes import (
    LANES,
    accumulate,
    add_up,
    combine,
    drain,
    fill,
    load,
    new_tile,
    sigmoid,
    store,
)


@inlined
def _level(first: Array, last: Array, bias: float, inputs: Array, hidden: Array) -> Any:
    """For a tile of contexts with a trailing 1. It leaves the units' activations in `hidden`."""
    units, width = first.shape
    for unit in range(units):
        store(hidden, unit, combine(first, unit, inputs, width))
    for unit in range(units):
        store(hidden, unit, sigmoid(load(hidden, unit)))
    return combine(last, 0, hidden, units) + bias


@compiled
def levels_of(first: Array, last: Array, bias: Array, rows: Array) -> Array:
    """[repeat, 1, row] from contexts with a trailing 1, [repeat, input, row]."""
    repeats, units, width = first.shape
    levels = np.empty((repeats, 1, rows.shape[2]), np.float32)
    inputs, hidden, output = new_tile(width), new_tile(units), new_tile(1)
    for r in range(repeats):
        for start in range(0, rows.shape[2], LANES):
            fill(inputs, rows[r], start)
            store(output, 0, _level(first[r], last[r], bias[r, 0, 0], inputs, hidden))
            drain(output, levels[r], start)
    return levels


@compiled
def gradients_of(
    first: Array, last: Array, bias: Array, slope: Array, rows: Array
) -> tuple[Array, Array, Array, Array]:
    """In each of the four, from `PlacedBids` [repeat, column, row]. Each lane sums its own rows."""
    repeats, units, width = first.shape
    batch, hidden = new_tile(width + 2), new_tile(units)
    # The sums for `first`, for `last`, for the bias and for the slope, and the count of rows.
    at_last = units * width
    at_bias = at_last + units
    sums = new_tile(at_bias + 3)
    means = np.empty((repeats, len(sums)), np.float32)
    for r in range(repeats):
        sums[:] = 0
        for start in range(0, rows.shape[2], LANES):
            fill(batch, rows[r], start)
            filled, bid, won = load(batch, width - 1), load(batch, width), load(batch, width + 1)
            level = _level(first[r], last[r], bias[r, 0, 0], batch, hidden)
            error = (sigmoid(level + slope[r, 0, 0] * bid) - won) * filled
            for unit in range(units):
                active = load(hidden, unit)
                pull = error * last[r, 0, unit] * active * (1 - active)
                for i in range(width):
                    accumulate(sums, unit * width + i, pull * load(batch, i))
                accumulate(sums, at_last + unit, error * active)
            accumulate(sums, at_bias, error)
            accumulate(sums, at_bias + 1, error * bid)
            accumulate(sums, at_bias + 2, filled)
        add_up(sums, means[r])
        means[r] /= max(means[r, -1], 1)
    by_first = means[:, :at_last].copy().reshape(first.shape)
    by_last = means[:, at_last:at_bias].copy().reshape(last.shape)
    by_bias = means[:, at_bias].copy().reshape(bias.shape)
    return by_first, by_last, by_bias, means[:, at_bias + 1].copy().reshape(slope.shape)
