"""The hidden truth of a simulated market: everybody's ads, and how contexts make them convert."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bidexp.interfaces import Array, Run

#: Logits [repeat, auction, ad] from contexts [repeat, auction, context] and
#: features [repeat, auction or 1, ad, feature].
Logits = Callable[[Array, Array], Array]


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
    worlds = []
    for repeat in range(run.repeats.stop):
        world = [generator.standard_normal(shape) for shape in shapes]
        if repeat in run.repeats:
            worlds.append(world)
    return Worlds(*(np.array(part) for part in zip(*worlds, strict=True)))


def bilinear(matrix: Array, unit_context: bool) -> Logits:
    """xᵀMa, divided by ‖x‖ as in the thesis's text or by √dim as in its code."""

    def logits(context: Array, features: Array) -> Array:
        length = np.linalg.norm(context, axis=-1, keepdims=True) if unit_context else None
        taste = context @ matrix / (np.sqrt(context.shape[-1]) if length is None else length)
        if features.shape[1] == 1:
            return np.asarray(taste @ features[:, 0].mT)
        return np.asarray(np.einsum("rtf,rtaf->rta", taste, features))

    return logits


def tanh_network(run: Run, context_dim: int, feature_dim: int, hidden: int = 32) -> Logits:
    """A random network of context and ad, scaled to mean 0 and standard deviation 2."""
    random, inputs = run.streams("network"), context_dim + feature_dim
    # A gain of 1.5 and the biases bend the units enough for ads and contexts to interact.
    first = (random.normal(inputs, hidden) * 1.5 / np.sqrt(inputs)).astype(np.float32)
    bias = random.normal(1, hidden).astype(np.float32)
    last = random.normal(hidden, 1).astype(np.float32)

    def raw(context: Array, features: Array) -> Array:
        by_context = context.astype(np.float32) @ first[:, :context_dim] + bias
        by_ad = features.astype(np.float32) @ first[:, None, context_dim:]
        units = np.tanh(by_context[:, :, None] + by_ad)
        output = units.reshape(len(units), -1, hidden) @ last
        return np.asarray(output.reshape(units.shape[:3]), float)

    sample = raw(random.normal(4000, context_dim), random.normal(4000, 1, feature_dim))
    mean, std = sample.mean(axis=1, keepdims=True), sample.std(axis=1, keepdims=True)
    return lambda context, features: 2 * (raw(context, features) - mean) / std
