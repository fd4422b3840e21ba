"""Adam for parameters with a repeat axis, where each repeat trains as if it were alone."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bidexp.interfaces import Array
from bidexp.models.history import History
from bidexp.models.schedule import Schedule
from bidexp.streams import Streams

#: From parameters and rows [repeat, column, row]: the outputs, and the loss's gradient in them.
Objective = Callable[[Sequence[Tensor], Tensor], tuple[Tensor, Tensor]]

_BETAS = 0.9, 0.999


class Trainer:
    """torch.optim.Adam shares one step count, so a repeat could not start late or stop early."""

    def __init__(
        self, initial: Sequence[Array], schedule: Schedule, device: str, recent: bool = False
    ) -> None:
        """With `recent`, batches favour the latest rows."""
        self._recent = recent
        self._schedule = schedule
        self._device = device
        self._shapes = [array.shape for array in initial]
        # One flat tensor makes a step a handful of operations, however many layers there are.
        rows = [array.reshape(len(array), -1) for array in initial]
        self._flat = self.tensor(np.hstack(rows))
        self._average = self._flat.clone()
        self._mean = torch.zeros_like(self._flat)
        self._square = torch.zeros_like(self._flat)
        self._peak = torch.zeros_like(self._flat)
        self._steps = np.zeros(len(self._flat), np.int64)
        self._make_views()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickling turns views into copies, which training would no longer reach."""
        vars(self).update(state)
        self._make_views()

    def _make_views(self) -> None:
        self._live = [part.detach().requires_grad_() for part in self._split(self._flat)]
        #: What to predict with: each [repeat, ...], shaped as `initial`.
        self.parameters = self._split(self._average)

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(np.asarray(array, np.float32)).to(self._device)

    def fit(
        self, objective: Objective, history: History[Any], ready: Array, random: Streams
    ) -> None:
        """One update of the repeats that are `ready` [repeat]."""
        if not ready.any():
            return
        steps, batches = self._schedule.batches(history, ready, random, self._recent)
        decay = self.tensor(self._schedule.decay(history.sizes))[:, None]
        for rows, rates in zip(batches, self._rates(steps), strict=True):
            outputs, slopes = objective(self._live, self.tensor(rows))
            gradients = torch.autograd.grad(outputs, self._live, slopes, materialize_grads=True)
            gradient = torch.cat([part.flatten(1) for part in gradients], 1)
            self._step(gradient.addcmul_(self._flat, decay), *rates)
        # A plain mean over the first updates, so that the initial parameters leave no trace.
        recent = np.maximum(1 - self._schedule.averaging, steps / np.maximum(self._steps, 1))
        self._average.lerp_(self._flat, self.tensor(recent * ready)[:, None])

    def _split(self, flat: Tensor) -> list[Tensor]:
        sizes = [int(np.prod(shape[1:])) for shape in self._shapes]
        parts = zip(flat.split(sizes, dim=1), self._shapes, strict=True)
        return [part.view(shape) for part, shape in parts]

    def _rates(self, steps: Array) -> Tensor:
        """The moments' rates, the step size and ε: [step, 4, repeat, 1]. Zero rates rest."""
        step = np.arange(1, steps.max() + 1)[:, None]
        active = step <= steps
        count = self._steps + step
        self._steps += steps
        first, second = _BETAS
        correction = np.sqrt(1 - second**count)
        size = self._schedule.lr * correction / (1 - first**count)
        rates = [(1 - first) * active, (1 - second) * active, size * active, 1e-8 * correction]
        return self.tensor(np.stack(rates, axis=1)[..., None])

    def _step(self, gradient: Tensor, *rates: Tensor) -> None:
        first, second, size, epsilon = rates
        self._mean.lerp_(gradient, first)
        square = self._square.lerp_(gradient.square_(), second)
        if self._schedule.amsgrad:
            square = torch.maximum(self._peak, square, out=self._peak)
        self._flat.addcdiv_(self._mean * size, square.sqrt().add_(epsilon), value=-1)


def cross_entropy_slopes(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The gradient in `logits` of the weighted binary cross-entropy, summed."""
    return logits.detach().sigmoid().sub_(labels).mul_(weights)


def dense(random: Streams, inputs: int, outputs: int) -> Array:
    """A layer drawn as torch.nn.Linear draws it: [repeat, output, input then bias]."""
    signed = 2 * random.uniform(outputs, inputs + 1) - 1
    return np.asarray(signed / np.sqrt(inputs))
