"""How much a network trains at each update, and on which rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bidexp.interfaces import Array, InputError
from bidexp.models.history import History
from bidexp.settings import Count, NonNegative, Positive, Share, settings
from bidexp.streams import Streams

#: Under drift, the mean age of a batch's rows is this share of the history, or else this many.
_RECENT_SHARE, _RECENT_ROWS = 0.15, 1500


@settings
class Schedule:
    """`steps` mini-batches drawn from all history, or that many whole passes if `passes`."""

    steps: Count
    passes: bool
    batch: Count | None  # None is the whole history
    lr: Positive
    weight_decay: NonNegative
    decay_rows: Count | None  # the history's size at which the decay has halved
    amsgrad: bool
    averaging: Share  # the weight that predictions keep on earlier updates' parameters

    def decay(self, sizes: Array) -> Array:
        """The weight decay, [repeat]. Like a prior, it gives way as the history grows."""
        return np.asarray(self.weight_decay / (1 + sizes / (self.decay_rows or np.inf)))

    def batches(
        self, history: History[Any], ready: Array, random: Streams, recent: bool = False
    ) -> tuple[Array, Iterator[Array]]:
        """How many steps each repeat takes, [repeat], and their rows, [repeat, column, row].

        A repeat that is not `ready` draws nothing, so it cannot be told who else trained.
        """
        sizes = history.sizes * ready
        plans = [self._plan(size, rng) for size, rng in zip(sizes, random.generators, strict=True)]
        steps = np.array([len(plan) for plan in plans])
        if self.batch is None and recent:
            raise InputError("training.batch: under drift, give a size, or set `forgets` to false")
        if self.batch is None:
            # Rows past a repeat's own size are zeros, which carry no weight in any loss.
            whole = history.rows[:, : sizes.max()].mT.copy()
            return steps, iter([whole] * steps.max())
        index = np.zeros((steps.max(), len(plans), self.batch), np.int64)
        for repeat, plan in enumerate(plans):
            index[: len(plan), repeat] = _favouring_recent(plan, sizes[repeat]) if recent else plan
        return steps, map(history.take, index)

    def _plan(self, size: int, rng: np.random.Generator) -> Array:
        """One repeat's row numbers, [step, row]."""
        if size == 0 or self.batch is None:
            return np.zeros((self.steps if size else 0, self.batch or 0), np.int64)
        if not self.passes:
            return (rng.random((self.steps, self.batch)) * size).astype(np.int64)
        shape = max(1, size // self.batch), self.batch
        return np.concatenate([np.resize(rng.permutation(size), shape) for _ in range(self.steps)])


def _favouring_recent(rows: Array, size: int) -> Array:
    """Maps uniform row numbers to ones whose chance falls exponentially with their age."""
    memory = max(_RECENT_SHARE * size, _RECENT_ROWS)
    age = -memory * np.log1p(rows / max(size, 1) * np.expm1(-size / memory))
    return np.asarray(size - 1 - age.astype(np.int64))
