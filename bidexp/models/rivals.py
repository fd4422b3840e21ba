"""A distribution of rivals' bids, true or believed, and the exact best bid against it."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array

#: The bid of an optimum that lies at zero, as a share of the worth. Zero itself stays out.
TOKEN_BID = 1e-12
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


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
    first_price: bool = True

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
        """The bid of highest expected profit, or zero where none gains."""
        if not self.first_price:
            return np.asarray(worth * (worth >= self.reserve))
        return _best_bids(worth, self.centre, self.spread, self.reserve, self.heavy)

    def profit(self, bid: Array, worth: Array) -> Array:
        return np.asarray(self.win_probability(bid) * (worth - bid) + self._rebate(bid))

    def spend(self, bid: Array) -> Array:
        return np.asarray(bid * self.win_probability(bid) - self._rebate(bid))

    def _rebate(self, bid: Array) -> Array | float:
        """What second price expects to save on paying the bid: the win curve's integral."""
        if self.first_price:
            return 0.0
        bid = np.ascontiguousarray(bid)
        return _integrals(bid, self.centre, self.spread, self.reserve, self.heavy, _NODES, _WEIGHTS)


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
            if high - low < TOKEN_BID * value:
                break
        best[r, t] = max(bid, reserve)
    return best


@compiled
def _integrals(
    bid: Array,
    centre: Array,
    spread: Array,
    reserve: float,
    heavy: bool,
    nodes: Array,
    weights: Array,
) -> Array:
    """Of P(win) from the reserve to the bid, by Gauss-Legendre on three panels.

    They cover all of the curve's rise, for log-logistic bids on the scale of their logarithm.
    """
    integrals = np.zeros(bid.shape)
    reach = 18.0 if heavy else 5.5
    for r, t in np.ndindex(len(bid), bid.shape[1]):
        top = float(bid[r, t])
        if top <= reserve:
            continue
        middles = np.log(centre[r, t]) if heavy else centre[r, t]
        low = (middles - reach * spread[r, t]).max()
        high = (middles + reach * spread[r, t]).max()
        middle = middles.max()
        edges = low, middle, middle + (high - middle) / 4, high
        start = math.log(max(reserve, 1e-300)) if heavy else reserve
        end = math.log(top) if heavy else top
        for panel in range(3):
            left = max(edges[panel], start)
            half = (min(edges[panel + 1], end) - left) / 2
            for node in range(len(nodes) if half > 0 else 0):
                point = left + half * (1 + nodes[node])
                price = math.exp(point) if heavy else point
                term = half * weights[node] * (price if heavy else 1.0)
                for k in range(centre.shape[2]):
                    term *= _below(price, centre[r, t, k], spread[r, t, k], heavy)
                integrals[r, t] += term
        sure = max(high, start)  # from here on, every bid wins
        if end > sure:
            integrals[r, t] += top - (math.exp(sure) if heavy else sure)
    return integrals
