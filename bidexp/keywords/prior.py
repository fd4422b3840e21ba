"""A Beta prior on keywords' conversion rates, fitted across an account.

The posterior of its mean and shape is formed on a grid. The single most probable prior would not
do: on a small table its weight collapses, and its mean is then many times the pooled rate.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit

from bidexp.compiled import compiled
from bidexp.interfaces import Array

#: Before any data, log a is normal with this mean and a standard deviation of 1.
_USUAL_LOG_SHAPE = np.log(3)
_POINTS = 19, 13
#: The grid closes in on the points whose log-posterior is within this of the best.
_NEGLIGIBLE = 9.0


@dataclass(frozen=True)
class Prior:
    rate: float  # its mean
    clicks: float  # that it weighs as
    #: The priors that the data allow, [prior, 2] as Beta(a, b), and their chances, [prior].
    plausible: Array
    chances: Array

    @classmethod
    def given(cls, rate: float, clicks: float) -> "Prior":
        return cls(rate, clicks, np.array([[rate, 1 - rate]]) * clicks, np.ones(1))


def fit_prior(clicks: Array, conversions: Array) -> Prior:
    """From each keyword's counts, [keyword]. The mean has Jeffreys's prior."""
    seen = clicks > 0
    counts = conversions[seen], (clicks - conversions)[seen], clicks[seen]
    tallies = [np.unique(count.astype(float), return_counts=True) for count in counts]
    pooled = logit((conversions.sum() + 0.5) / (clicks.sum() + 1))
    spans = [(pooled - 10, pooled + 5), (_USUAL_LOG_SHAPE - 6, _USUAL_LOG_SHAPE + 6)]
    for _ in range(8):
        axes = [np.linspace(*span, size) for span, size in zip(spans, _POINTS, strict=True)]
        logits, log_shapes = np.meshgrid(*axes, indexing="ij")
        hits = np.exp(log_shapes)
        misses = hits * np.exp(-logits)
        density = _log_rising(hits[:1], *tallies[0]) + _log_rising(misses, *tallies[1])
        density -= _log_rising(hits + misses, *tallies[2])
        density += (log_expit(logits) + log_expit(-logits)) / 2
        density -= np.square(log_shapes - _USUAL_LOG_SHAPE) / 2
        inside = np.nonzero(density > density.max() - _NEGLIGIBLE)
        if all(np.ptp(places) >= size // 2 for places, size in zip(inside, _POINTS, strict=True)):
            break
        spans = [_around(axis, places) for axis, places in zip(axes, inside, strict=True)]

    chances = np.exp(density - density.max()).ravel()
    chances /= chances.sum()
    means = expit(logits).ravel()
    weights = (hits + misses).ravel()
    # The shape is that of a new keyword's rate, whose spread includes the doubt about the mean.
    mean = chances @ means
    variance = chances @ (np.square(means - mean) + means * (1 - means) / (weights + 1))
    shape = mean * (mean * (1 - mean) / variance - 1)
    rate = float(expit(chances @ logits.ravel()))
    if not conversions.any():
        # The logit then has no lower end, and intervals from its average would lie far too low.
        rate = float(mean)
        shape = max(shape, 0.5)
    plausible = np.column_stack([hits.ravel(), misses.ravel()])
    return Prior(rate, float(shape / rate), plausible, chances)


def _around(axis: Array, places: Array) -> tuple[float, float]:
    step = axis[1] - axis[0]
    return axis[places.min()] - step, axis[places.max()] + step


@compiled
def _log_rising(starts: Array, counts: Array, keywords: Array) -> Array:
    """Σ log Γ(start + count) / Γ(start) over the keywords with each count, for each start."""
    sums = np.zeros(starts.shape)
    for point in np.ndindex(starts.shape):
        base = math.lgamma(starts[point])
        for index in range(len(counts)):
            sums[point] += keywords[index] * (math.lgamma(starts[point] + counts[index]) - base)
    return sums
