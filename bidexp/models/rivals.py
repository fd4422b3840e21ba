"""A distribution of rivals' bids, true or believed, and the exact best bid against it."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array

#: The bid of an optimum that lies at zero, as a share of the worth. Zero itself stays out.
_TOKEN_BID = 1e-12


@dataclass(frozen=True)
class Rivals:
    """The distribution of each rival's bid.

    Normal with this centre and spread or, if `heavy`, log-logistic with this median and this
    scale of the logarithm. Both make the win probability log-concave in our bid, so expected
    profit has a single peak.
    """

    centre: Array  # [repeat, auction, rival]
    spread: Array  # [repeat, auction, rival]
    reserve: float
    heavy: bool

    per_auction: ClassVar[tuple[str, ...]] = ("centre", "spread")

    def price(self, noise: Array) -> Array:
        """The least winning bid, [repeat, auction], given standard normal or logistic noise."""
        shift = self.spread * noise
        bids = self.centre * np.exp(shift) if self.heavy else self.centre + shift
        price: Array = np.maximum(bids.max(axis=-1), self.reserve)
        return price

    def win_probability(self, bid: Array) -> Array:
        bid = np.ascontiguousarray(bid)
        return _win_probabilities(bid, self.centre, self.spread, self.reserve, self.heavy)

    def best_bid(self, worth: Array) -> Array:
        """The bid that maximises P(win) × (worth − bid), or zero where none gains."""
        return _best_bids(worth, self.centre, self.spread, self.reserve, self.heavy)

    def profit(self, bid: Array, worth: Array) -> Array:
        return np.asarray(self.win_probability(bid) * (worth - bid))

    def spend(self, bid: Array) -> Array:
        return np.asarray(bid * self.win_probability(bid))


@compiled
def _below(bid: float, centre: float, spread: float, heavy: bool) -> float:
    """The probability that one rival bids less."""
    if heavy:
        return 1 / (1 + math.exp(math.log(centre / bid) / spread))
    return 0.5 * math.erfc((centre - bid) / spread / math.sqrt(2))


@compiled
def _log_slopes(bid: float, centre: float, spread: float, heavy: bool) -> tuple[float, float]:
    """The first two derivatives of log `_below` in the bid."""
    below = _below(bid, centre, spread, heavy)
    if heavy:
        slope = (1 - below) / (spread * bid)
        return slope, -slope * (1 + below / spread) / bid
    z = (bid - centre) / spread
    # Far in the tail the ratio underflows, and its asymptote takes over.
    if z > -30:
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        ratio = density / below
    else:
        ratio = -z - 1 / z
    return ratio / spread, -ratio * (z + ratio) / spread**2


@compiled
def _win_probabilities(
    bid: Array, centre: Array, spread: Array, reserve: float, heavy: bool
) -> Array:
    chance = np.zeros(bid.shape)
    for r, t in np.ndindex(len(bid), bid.shape[1]):
        if bid[r, t] > 0 and bid[r, t] >= reserve:
            chance[r, t] = 1.0
            for k in range(centre.shape[2]):
                chance[r, t] *= _below(float(bid[r, t]), centre[r, t, k], spread[r, t, k], heavy)
    return chance


@compiled
def _best_bids(worth: Array, centre: Array, spread: Array, reserve: float, heavy: bool) -> Array:
    """Solves (worth − bid) × d log P(win) / d bid = 1 by Newton's method within a bracket."""
    best = np.zeros(worth.shape)
    for r, t in np.ndindex(worth.shape):
        value = float(worth[r, t])
        if value <= reserve:
            continue
        low = 0.0
        high = value
        bid = min(float(centre[r, t].max()), 0.85 * value)
        for _ in range(100):
            slope = 0.0
            curve = 0.0
            for k in range(centre.shape[2]):
                first, second = _log_slopes(bid, centre[r, t, k], spread[r, t, k], heavy)
                slope = slope + first
                curve = curve + second
            gap = math.log((value - bid) * slope)
            low, high = (bid, high) if gap > 0 else (low, bid)
            step = -gap / (curve / slope - 1 / (value - bid))
            if abs(step) < 1e-5 * (value - bid) and low <= bid + step <= high:
                bid += step
                break
            bid = bid + step if low < bid + step < high else (low + high) / 2
            if high - low < _TOKEN_BID * value:
                break
        best[r, t] = max(bid, reserve)
    return best
