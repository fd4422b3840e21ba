"""The hidden truth of a simulated market: everybody's ads, and how contexts make them convert."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bidexp.interfaces import Array, Run
from bidexp.streams import Streams

#: Logits [repeat, auction, ad] from contexts [repeat, auction, context] and
#: features [repeat, auction or 1, ad, feature].
Logits = Callable[[Array, Array], Array]

#: The auctions in which a drift of 1 replaces the truth with an independent one.
_DRIFT_SPAN = 10_000
#: How far recent seeds' worlds have been drawn, so that the next need not start from the first.
_REACHED: dict[Hashable, tuple[int, Any]] = {}
_MOST_SEQUENCES = 1024


@dataclass(frozen=True)
class Worlds:
    rival_features: Array  # [repeat, rival, ad, feature]
    features: Array  # [repeat, agent, ad, feature]
    matrix: Array  # [repeat, context, feature] the thesis's M


def draw_worlds(
    run: Run, rivals: int, agents: int, ads: int, context_dim: int, feature_dim: int
) -> Worlds:
    """Draws in the order of the thesis's released code, so that seed 2 gives its five worlds."""
    generator = np.random.default_rng(run.seed)
    shapes = [(rivals, ads, feature_dim), (agents, ads, feature_dim), (context_dim, feature_dim)]
    sequence = run.seed, *shapes
    first, state = _REACHED.pop(sequence, (0, None))
    if state is not None and first <= run.repeats.start:
        generator.bit_generator.state = state
    else:
        first = 0
    worlds = []
    for repeat in range(first, run.repeats.stop):
        world = [generator.standard_normal(shape) for shape in shapes]
        if repeat in run.repeats:
            worlds.append(world)
    _REACHED[sequence] = run.repeats.stop, generator.bit_generator.state
    if len(_REACHED) > _MOST_SEQUENCES:
        del _REACHED[next(iter(_REACHED))]
    return Worlds(*(np.array(part) for part in zip(*worlds, strict=True)))


@dataclass(frozen=True)
class Bilinear:
    """xᵀMa, divided by ‖x‖ as in the thesis's text or by √dim as in its code."""

    matrix: Array  # [repeat, context, feature]
    unit_context: bool

    def __call__(self, context: Array, features: Array) -> Array:
        length = np.sqrt(context.shape[-1])
        if self.unit_context:
            length = np.linalg.norm(context, axis=-1, keepdims=True)
        preference = context @ self.matrix / length
        if features.shape[1] == 1:
            return np.asarray(preference @ features[:, 0].mT)
        return np.asarray(np.einsum("rtf,rtaf->rta", preference, features))


class TanhNetwork:
    """A random network of context and ad, scaled to mean 0 and standard deviation 2."""

    def __init__(
        self, random: Streams, context_dim: int, feature_dim: int, hidden: int = 32
    ) -> None:
        inputs = context_dim + feature_dim
        # A gain of 1.5 and the biases bend the units enough for ads and contexts to interact.
        self._first = (random.normal(inputs, hidden) * 1.5 / np.sqrt(inputs)).astype(np.float32)
        self._bias = random.normal(1, hidden).astype(np.float32)
        self._last = random.normal(hidden, 1).astype(np.float32)
        sample = self._raw(random.normal(4000, context_dim), random.normal(4000, 1, feature_dim))
        self._mean = sample.mean(axis=1, keepdims=True)
        self._std = sample.std(axis=1, keepdims=True)

    def __call__(self, context: Array, features: Array) -> Array:
        return np.asarray(2 * (self._raw(context, features) - self._mean) / self._std)

    def _raw(self, context: Array, features: Array) -> Array:
        split = context.shape[-1]
        by_context = context.astype(np.float32) @ self._first[:, :split] + self._bias
        by_ad = features.astype(np.float32) @ self._first[:, None, split:]
        units = np.tanh(by_context[:, :, None] + by_ad)
        output = units.reshape(len(units), -1, units.shape[-1]) @ self._last
        return np.asarray(output.reshape(units.shape[:3]), float)


class Drifting:
    """Turns smoothly from each truth to the next, which leaves the spread of logits as it is."""

    def __init__(self, truth: Callable[[int], Logits], drift: float) -> None:
        self._truth = truth
        self._speed = drift / _DRIFT_SPAN
        self._drawn = {0: truth(0)}

    def __call__(self, step: Array, context: Array, features: Array) -> Array:
        """As `Logits`, at these steps, [auction]."""
        if not self._speed:
            return self._drawn[0](context, features)
        position = step * self._speed
        numbers = range(int(position[0]), int(position[-1]) + 2)
        self._drawn = {n: self._drawn.get(n) or self._truth(n) for n in numbers}
        logits = np.zeros(())
        for number, truth in self._drawn.items():
            share = np.cos(np.minimum(abs(position - number), 1) * np.pi / 2)
            logits = logits + share[:, None] * truth(context, features)
        return logits
