"""What testing a keyword is worth, if it is then kept or paused for its remaining clicks.

A keyword has a Beta(a, b) posterior and n clicks to come. A click costs c; a conversion earns v.
After t test clicks with X conversions, information is worth, for each later click,

    I(t) = E max(0, v (a + X) / (a + b + t) − c) − max(0, v a / (a + b) − c)

The test clicks are the first of the n, so the gain over deciding today is

    G(t) = (n − t) I(t) − t max(0, c − v a / (a + b))
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from bidexp.compiled import compiled
from bidexp.interfaces import Array

#: A gain below this share of one click's cost is none.
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Gains:
    """G(0), G(1), ... of each keyword, end to end. A curve stops where it can rise no more."""

    gains: Array
    starts: Array  # [keyword + 1]

    def at(self, clicks: Array) -> Array:
        """[keyword]"""
        return np.asarray(self.gains[self.starts[:-1] + clicks])


def gain_curves(
    hits: Array, misses: Array, costs: Array, values: Array, to_come: Array, most_clicks: Array
) -> Gains:
    """Each argument is [keyword]."""
    even = np.minimum(costs / np.maximum(values, 1e-300), 1)
    mean = hits / (hits + misses)
    # With the true rate known, a click would be worth this much more.
    avoided = costs * betainc(hits, misses, even) - values * mean * betainc(hits + 1, misses, even)
    perfect = avoided - np.maximum(costs - values * mean, 0)
    useful = (even < 1) & (to_come * perfect > _NEGLIGIBLE * costs)
    longest = (most_clicks * useful).astype(np.int64)
    columns = [np.asarray(one, float) for one in (hits, misses, costs, values, to_come, perfect)]
    return Gains(*_curves(np.column_stack(columns), longest))


@compiled
def _curves(keywords: Array, longest: Array) -> tuple[Array, Array]:
    gains = np.zeros(longest.sum() + len(longest))  # untouched pages cost no memory
    starts = np.zeros(len(longest) + 1, np.int64)
    for keyword in range(len(longest)):
        hits, misses, cost, value, to_come, perfect = keywords[keyword]
        loss = max(0.0, cost - value * hits / (hits + misses))
        information = 0.0
        best = 0.0
        clicks = 0
        while clicks < longest[keyword] and (to_come - clicks) * perfect - clicks * loss > best:
            information += _next_click(hits, misses, cost, value, clicks)
            clicks += 1
            gain = (to_come - clicks) * information - clicks * loss
            gains[starts[keyword] + clicks] = gain
            best = max(best, gain)
        starts[keyword + 1] = starts[keyword] + clicks + 1
    return gains[: starts[-1]], starts


@compiled
def _next_click(hits: float, misses: float, cost: float, value: float, clicks: int) -> float:
    """I(t + 1) − I(t). The click matters only after the one count at which it decides."""
    weight = hits + misses + clicks
    count = math.floor((weight + 1) * cost / value - hits)
    if not 0 <= count <= clicks:
        return 0.0
    rate = (hits + count) / weight
    if_it_converts = value * (hits + count + 1) / (weight + 1) - cost
    rise = rate * if_it_converts - max(0.0, value * rate - cost)
    ways = -math.log(clicks + 1) - _log_beta(count + 1, clicks - count + 1)
    fit = _log_beta(hits + count, misses + clicks - count) - _log_beta(hits, misses)
    return math.exp(ways + fit) * rise


@compiled
def _log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)
