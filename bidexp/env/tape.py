"""A run's auctions, drawn in chunks of one size whatever blocks they are played in.

Small blocks then cost no more than large ones. Jobs that meet the same worlds, as a sweep's
cells do, can share the chunks, and get the very numbers that they would have drawn.
"""

import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from bidexp.interfaces import Array, Run

#: The auctions in a chunk. Only Gymnasium and GPUs run so many repeats that it must be shorter.
_CHUNK, _MOST_IN_ALL_REPEATS = 500, 16_000
#: The most bytes that a process keeps for later jobs, and the most tapes.
_MOST_KEPT, _MOST_TAPES = 1e8, 8


class Drawn(NamedTuple):
    """What a simulated market draws for its auctions. Each is [repeat, auction, ...]."""

    context: Array
    rates: Array  # [..., ad]
    best_ad: Array
    best_worth: Array
    best_profit: Array  # that the best ad can expect
    centre: Array  # [..., rival] of each rival's bid
    spread: Array
    price: Array
    uniforms: Array


class Tape:
    def __init__(self, draw: Callable[[int, int], Drawn], run: Run, keeps: bool) -> None:
        """`draw(start, stop)` is called in order. Unless it `keeps`, it must be read in order."""
        self._draw = draw
        self._steps = run.steps
        self._size = min(_CHUNK, max(_MOST_IN_ALL_REPEATS // len(run.repeats), 1))
        self._keeps = keeps
        self._chunks: dict[int, Drawn] = {}
        self._drawn = 0
        #: Ctrl-C within a draw leaves the random streams part of the way through a chunk.
        self.interrupted = False

    def read(self, start: int, stop: int) -> Drawn:
        numbers = range(start // self._size, (stop - 1) // self._size + 1)
        while self._drawn < numbers.stop:
            self.interrupted = True
            first = self._drawn * self._size
            self._chunks[self._drawn] = self._draw(first, min(first + self._size, self._steps))
            self._drawn += 1
            self.interrupted = False
        if not self._keeps:
            self._chunks = {number: self._chunks[number] for number in numbers}
        parts = [self._part(number, start, stop) for number in numbers]
        if len(parts) == 1:
            return parts[0]
        return Drawn._make(np.concatenate(column, axis=1) for column in zip(*parts, strict=True))

    def _part(self, number: int, start: int, stop: int) -> Drawn:
        span = slice(max(start - number * self._size, 0), stop - number * self._size)
        return Drawn._make(column[:, span].copy() for column in self._chunks[number])


_KEPT: dict[Hashable, tuple[Tape, float]] = {}


def shared_tape(worlds: Hashable, size: float, new: Callable[[bool], Tape]) -> Tape:
    """A recent job's tape if it had these `worlds`. Its `size` is in bytes."""
    if size > _MOST_KEPT or threading.current_thread() is not threading.main_thread():
        return new(False)
    tape, _ = _KEPT.pop(worlds, (None, 0))
    if tape is None or tape.interrupted:
        tape = new(True)
    _KEPT[worlds] = tape, size
    while sum(kept for _, kept in _KEPT.values()) > _MOST_KEPT or len(_KEPT) > _MOST_TAPES:
        del _KEPT[next(iter(_KEPT))]
    return tape
