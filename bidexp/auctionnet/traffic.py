"""One day's auctions and rates, by the rules of AuctionNet's default generator."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from bidexp.compiled import compiled
from bidexp.interfaces import Array

SEATS, CATEGORY_SIZE, TICKS = 48, 8, 48
#: Ticks for which a seat's mean rate stays put, and those that share a factor on their traffic.
STEADY_TICKS, _TRAFFIC_TICKS = 8, 4
MEAN_RATE = 0.0005
#: In ten-thousandths of the day.
# fmt: off
_TRAFFIC = np.array([
    230, 108, 88, 48, 48, 33, 34, 30, 43, 49, 111, 124, 185, 173, 261, 241,
    364, 331, 381, 324, 372, 329, 335, 255, 237, 222, 262, 201, 222, 205, 227, 208,
    241, 206, 200, 165, 175, 169, 204, 198, 250, 251, 311, 286, 301, 257, 254, 253,
])
# fmt: on
_MOST_UNCERTAINTY = 0.3


class Traffic:
    def __init__(self, auctions: int, rng: np.random.Generator) -> None:
        shares = _TRAFFIC * rng.uniform(0.6, 1.4, TICKS // _TRAFFIC_TICKS).repeat(_TRAFFIC_TICKS)
        ends = np.round(auctions * shares.cumsum() / shares.sum()).astype(np.int64)
        self.sizes = np.diff(ends, prepend=0)  # [tick]

        spells = TICKS // STEADY_TICKS
        by_category = rng.uniform(0.3, 1.7, (SEATS // CATEGORY_SIZE, spells))
        own = rng.uniform(0.5, 1.5, (SEATS, spells))
        own[::CATEGORY_SIZE] = 1
        means = MEAN_RATE * by_category.repeat(CATEGORY_SIZE, axis=0) * own
        self._means = means.repeat(STEADY_TICKS, axis=1)  # [seat, tick]
        usual = rng.normal(0.5, 0.1, (SEATS, 1))
        self._stds = self._means * rng.normal(usual, 0.2 * abs(usual), (SEATS, TICKS)).clip(0, 1)

        uncertainty = abs(rng.normal(0.15, 0.06, SEATS))
        self._uncertainty = np.where(uncertainty > _MOST_UNCERTAINTY, 0.2, uncertainty)
        self._cuts = 2 * rng.random((2, SEATS)) * [[-1], [1]]
        self._rng = rng

    def rates(self, tick: int) -> Array:
        """The predicted ones, in float32, [seat, auction]. Ticks must be asked for in order."""
        size = self.sizes[tick]
        # Looking up 16 random bits in a table of quantiles is ten times as fast as a normal draw.
        bits = self._rng.bit_generator.random_raw(SEATS * size // 4).view(np.uint16)
        moments = (column[:, tick].astype(np.float32) for column in (self._means, self._stds))
        return _rates(bits.reshape(SEATS, size), _quantiles(), *moments)

    def truth(self, seat: int, rates: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """One seat's uncertainties and true rates, from its predicted `rates`; each [auction]."""
        usual = self._uncertainty[seat]
        share = abs(rng.normal(usual, usual / 2, len(rates)))
        std = rates * np.minimum(share, _MOST_UNCERTAINTY)
        low, high = ndtr(self._cuts[:, seat])
        error = ndtri(rng.uniform(low, high, len(rates)))
        return std, (rates + std * error).clip(0, 1)

    def bias(self) -> Array:
        """[seat] the mean true rate ÷ the predicted one. For a rival, nothing else matters."""
        shares = abs(self._uncertainty[:, None] * (1 + _quantiles()[128::256] / 2))
        low, high = np.exp(-np.square(self._cuts) / 2) / np.sqrt(2 * np.pi)
        error = (low - high) / np.diff(ndtr(self._cuts), axis=0)[0]
        return np.asarray(1 + np.minimum(shares, _MOST_UNCERTAINTY).mean(axis=1) * error)


@cache
def _quantiles() -> Array:
    return np.asarray(ndtri((np.arange(2**16) + 0.5) / 2**16), np.float32)


@compiled
def _rates(bits: Array, quantiles: Array, means: Array, stds: Array) -> Array:
    rates = np.empty(bits.shape, np.float32)
    for seat in range(len(bits)):
        mean = means[seat]
        std = stds[seat]
        for auction in range(bits.shape[1]):
            rates[seat, auction] = max(mean + std * quantiles[bits[seat, auction]], np.float32(0))
    return rates
