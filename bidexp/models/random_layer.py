"""Random features of a context and an ad (Rahimi and Recht, 2007)."""

from dataclasses import dataclass

import numpy as np

from bidexp.interfaces import Array
from bidexp.streams import Streams

#: More tanh units than this for each input would only repeat each other.
_UNITS_PER_INPUT = 10
#: The scale of the sinusoids' frequencies.
_FREQUENCY = 1.4


@dataclass(frozen=True)
class RandomLayer:
    weights: Array  # [context then ad then bias, unit]
    groups: tuple[int, int, int]  # how many units see the context alone, the ad alone, and both
    activation: np.ufunc

    def activate(self, inputs: Array, out: Array) -> None:
        """From [input, row] into [unit, row]."""
        self.activation(self.weights[:-1].T @ inputs + self.weights[-1:].T, out=out)


def tanh_layers(
    random: Streams, context: int, ad: int, units: int, gain: float
) -> list[RandomLayer]:
    """One for each repeat. They are nearly linear, and so cost little where the truth is."""
    units = min(units, _UNITS_PER_INPUT * (context + ad))
    groups = (units // 3, units // 6, units - units // 3 - units // 6) if ad else (units, 0, 0)
    drawn = _weights(random, context, ad, groups, gain)
    return [RandomLayer(weights, groups, np.tanh) for weights in drawn]


def sine_layers(random: Streams, context: int, ad: int, units: int) -> list[RandomLayer]:
    """One for each repeat. They make a Gaussian process, with a squared-exponential kernel."""
    groups = units // 3, units // 20, units - units // 3 - units // 20
    drawn = _weights(random, context, ad, groups, _FREQUENCY)
    drawn[:, -1] = 2 * np.pi * random.uniform(units)
    return [RandomLayer(weights, groups, np.sin) for weights in drawn]


def _weights(
    random: Streams, context: int, ad: int, groups: tuple[int, int, int], gain: float
) -> Array:
    """[repeat, context then ad then bias, unit]"""
    shared, own, _ = groups
    weights = random.normal(context + ad + 1, sum(groups)).astype(np.float32)
    weights[:, :-1] *= gain / np.sqrt(max(context + ad, 1))
    weights[:, context:-1, :shared] = 0
    weights[:, :context, shared : shared + own] = 0
    weights[:, context:-1, shared : shared + own] *= 4  # sharp enough to tell the ads apart
    return weights
