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
#: Beyond this many auctions in a tick, seats are drawn one by one, to stay in the cache.
_CACHED_ROW = 8192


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
        # Fresh arrays of this size would spend their time in page faults.
        self._buffer = np.empty(SEATS * self.sizes.max(), np.float32)

    def rates(self, tick: int) -> Array:
        """The predicted ones, in float32, [seat, auction]. Ticks must be asked for in order."""
        size = self.sizes[tick]
        rates = self._buffer[: SEATS * size].reshape(SEATS, size)
        moments = np.array([self._means[:, tick], self._stds[:, tick]], np.float32).T
        # Looking up 16 random bits in a table of quantiles is ten times as fast as a normal draw.
        group = SEATS if size < _CACHED_ROW else 1
        for seats in (slice(first, first + group) for first in range(0, SEATS, group)):
            bits = self._rng.bit_generator.random_raw(-(-group * size // 4)).view(np.uint16)
            _fill(rates[seats], bits, _quantiles(), moments[seats])
        return rates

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
def _fill(rates: Array, bits: Array, quantiles: Array, moments: Array) -> None:
    size = rates.shape[1]
    for seat in range(len(rates)):
        mean, std = moments[seat]
        own = bits[seat * size :]
        for auction in range(size):
            rates[seat, auction] = max(mean + std * quantiles[own[auction]], np.float32(0))
