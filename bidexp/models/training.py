"""Adam for parameters with a repeat axis, where each repeat trains as if it were alone."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array
from bidexp.models.history import History
from bidexp.models.schedule import Schedule
from bidexp.streams import Streams

#: From parameters and rows [repeat, column, row], the loss's gradient in each parameter.
Gradients = Callable[[Sequence[Array], Array], Sequence[Array]]
#: From a network's outputs, the loss's gradient in them.
Slopes = Callable[[Array], Array]

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


class Network(Protocol):
    """Its `rows` are float32 [repeat, column, row]. They start with its inputs, and then a 1."""

    initial: Sequence[Array]  # parameters, each [repeat, ...]

    def logits(self, parameters: Sequence[Array], rows: Array) -> Array:
        """[repeat, head, row]"""

    def gradients(self, parameters: Sequence[Array], rows: Array, loss: Slopes) -> Sequence[Array]:
        """Of the loss, in each parameter."""


class Trainer:
    """torch.optim.Adam shares one step count, so a repeat could not start late or stop early."""

    def __init__(self, initial: Sequence[Array], schedule: Schedule, recent: bool = False) -> None:
        """With `recent`, batches favour the latest rows."""
        self._recent = recent
        self._schedule = schedule
        self._live = [np.array(part, np.float32, order="C") for part in initial]
        #: What to predict with: each [repeat, ...], shaped as `initial`.
        self.parameters = [part.copy() for part in self._live]
        self._moments = [np.zeros((len(part), 3, part[0].size), np.float32) for part in initial]
        self._steps = np.zeros(len(initial[0]), np.int64)

    def fit(
        self, gradients: Gradients, history: History[Any], ready: Array, random: Streams
    ) -> None:
        """One update of the repeats that are `ready` [repeat]."""
        if not ready.any():
            return
        schedule = self._schedule
        steps, batches = schedule.batches(history, ready, random, self._recent)
        options = self._steps, steps, schedule.decay(history.sizes), schedule.lr, schedule.amsgrad
        for step, rows in enumerate(batches):
            parts = zip(self._live, gradients(self._live, rows), self._moments, strict=True)
            for parameter, gradient, moments in parts:
                _adam(_flat(parameter), _flat(gradient), moments, step, *options)
        self._steps += steps
        # A plain mean over the first updates, so that the initial parameters leave no trace.
        share = np.maximum(1 - schedule.averaging, steps / np.maximum(self._steps, 1)) * ready
        share = share.astype(np.float32)[:, None]
        for average, live in zip(map(_flat, self.parameters), map(_flat, self._live), strict=True):
            average += share * (live - average)


def dense(random: Streams, inputs: int, outputs: int) -> Array:
    """A layer drawn as torch.nn.Linear draws it: [repeat, output, input then bias]."""
    signed = 2 * random.uniform(outputs, inputs + 1) - 1
    return np.asarray(signed / np.sqrt(inputs))


def _flat(part: Array) -> Array:
    return part.reshape(len(part), -1)


@compiled
def _adam(
    parameters: Array,
    gradients: Array,
    moments: Array,
    step: int,
    before: Array,
    steps: Array,
    decay: Array,
    lr: float,
    amsgrad: bool,
) -> None:
    """Step number `step` of an update, in place. Each repeat takes `steps`, and took `before`.

    `parameters` and `gradients` are [repeat, parameter]. `moments` has their mean, mean square and
    the highest of those, [repeat, 3, parameter].
    """
    for r in range(len(parameters)):
        if step >= steps[r]:
            continue
        count = before[r] + step + 1
        correction = np.sqrt(1 - _BETA_2**count)
        size = np.float32(lr * correction / (1 - _BETA_1**count))
        epsilon = np.float32(_EPSILON * correction)
        penalty = np.float32(decay[r])
        weights, slopes = parameters[r], gradients[r]
        mean, square = moments[r, 0], moments[r, 1]
        for i in range(len(weights)):
            gradient = slopes[i] + penalty * weights[i]
            mean[i] += np.float32(1 - _BETA_1) * (gradient - mean[i])
            square[i] += np.float32(1 - _BETA_2) * (gradient * gradient - square[i])
        if amsgrad:
            square = np.maximum(moments[r, 2], square, moments[r, 2])
        for i in range(len(weights)):
            weights[i] -= size * mean[i] / (np.sqrt(square[i]) + epsilon)
