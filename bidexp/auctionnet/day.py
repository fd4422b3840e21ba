"""One day of AuctionNet's market, tick by tick, with every seat's books."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from bidexp.auctionnet.traffic import CATEGORY_SIZE, SEATS, TICKS, Traffic
from bidexp.interfaces import Array, EarlierDay
from bidexp.market.mechanism import Clearing, Mechanism
from bidexp.models.autobidding import FIRST_PID_MULTIPLE, OnlineLp, abid, pid_multiple
from bidexp.streams import Streams

Rivals = Literal["mixed", "pid"] | float

MECHANISM = Mechanism("second_price", ties_win=False, reveal="price", shown=(1.0, 0.8, 0.6))
RESERVE = 0.0001
#: A seat with less than this left stops.
LEAST_MONEY = 0.1
#: The budgets are for a day of this many auctions, and scale with it.
FULL_DAY = 500_000
# fmt: off
TARGETS = 10.0 * np.array([
    10, 7, 9, 11, 6, 13, 12, 8,  7, 13, 10, 11, 12, 9, 6, 8,  13, 8, 11, 10, 9, 12, 6, 7,
    12, 6, 9, 7, 10, 11, 13, 8,  12, 9, 7, 8, 10, 11, 6, 13,  9, 10, 11, 8, 6, 7, 13, 12,
])
BUDGETS = 50.0 * np.array([
    58, 87, 60, 48, 96, 40, 41, 70,  92, 40, 56, 47, 41, 58, 95, 69,
    40, 70, 44, 54, 62, 42, 97, 82,  40, 96, 61, 85, 57, 45, 40, 78,
    40, 65, 89, 71, 54, 42, 93, 40,  68, 53, 46, 82, 96, 89, 40, 41,
])
# fmt: on
PENALTY = 2.0
#: Above any true rate: the highest mean, widest spread and largest error give 0.011.
_HIGHEST_RATE = 0.012
#: Each category's seats under `mixed`. A number bids that many times target × rate.
_MIXED = ("pid", 1.0, "abid", "lp", "lp", 1.2, 1.2, 1.4)
#: The auctions that stand for an earlier day.
_SAMPLED = 20_000
#: How many earlier days a seat may look back on.
EARLIER_DAYS = 16


class Day:
    def __init__(
        self, auctions: int, rivals: Rivals, random: Streams, lps: Callable[[], list[OnlineLp]]
    ) -> None:
        """`random` has one repeat. `lps` gives each category's online LP."""
        names = "traffic", "luck", "withdrawals"
        traffic, self._luck, self._withdrawals = (random.child(n).generators[0] for n in names)
        self.traffic = Traffic(auctions, traffic)
        self._bias = self.traffic.bias()
        self._bids = np.empty(SEATS * self.traffic.sizes.max(), np.float32)
        self._scale = auctions / FULL_DAY
        self.budgets = BUDGETS * self._scale
        self.spend = np.zeros(SEATS)
        self.conversions = np.zeros(SEATS)
        self.tick = 0

        kinds = _MIXED * (SEATS // CATEGORY_SIZE) if rivals == "mixed" else (rivals,) * SEATS
        self._pid, self._abid, self._lp = (
            np.array([kind == name for kind in kinds]) for name in ("pid", "abid", "lp")
        )
        self._multiples = TARGETS * [1.0 if isinstance(kind, str) else kind for kind in kinds]
        self._multiples[self._pid] = FIRST_PID_MULTIPLE
        self._lps = lps() if self._lp.any() else []

    @property
    def left(self) -> Array:
        return np.asarray(np.maximum(self.budgets - self.spend, 0))

    def open_tick(self) -> Array:
        """Draws the tick's predicted rates, [seat, auction], over those of the last."""
        self.rates = self.traffic.rates(self.tick)
        return self.rates

    def bids(self) -> Array:
        """Every seat's, by its own rule, in float32, [seat, auction]."""
        left = self.left
        for category, lp in enumerate(self._lps):
            seats = self._lp & (np.arange(SEATS) // CATEGORY_SIZE == category)
            self._multiples[seats] = lp.multiple(
                self.tick, left[seats] / self._scale, TARGETS[seats]
            )
        active = left >= LEAST_MONEY
        bids = self._bids[: self.rates.size].reshape(self.rates.shape)
        np.multiply(self.rates, (self._multiples * active).astype(np.float32)[:, None], out=bids)
        targets = (TARGETS * active).astype(np.float32)[self._abid, None]
        bids[self._abid] = abid(self.rates[self._abid], targets)
        return np.asarray(bids)

    def clear(
        self, bids: Array, left: Array, known: tuple[int, Array] | None = None
    ) -> tuple[Clearing, Array]:
        """Runs the tick. Also returns the slot and auction of each conversion, [2, conversion].

        `known` is a seat with its true rates, [auction].
        """
        size = bids.shape[1]
        luck = self._luck.random((len(MECHANISM.shown), size), np.float32)
        clearing = MECHANISM.clear(bids, RESERVE, luck, left, self._withdrawals)
        draws = self._luck.random(luck.shape, np.float32)
        # Only a small draw can convert, so the rest need no look at their rates.
        slot, auction = np.divmod(
            np.flatnonzero((draws < _HIGHEST_RATE) & clearing.shown), size or 1
        )
        seat = clearing.winner[slot, auction]
        rates = self.rates[seat, auction] * self._bias[seat]
        if known is not None:
            rates = np.where(seat == known[0], known[1][auction], rates)
        converted = draws[slot, auction] < rates

        self.spend += clearing.cost
        self.conversions += np.bincount(seat[converted], minlength=SEATS)
        self.tick += 1
        paced = pid_multiple(self._multiples, clearing.cost, TICKS - self.tick, self.left)
        self._multiples = np.where(self._pid, paced, self._multiples)
        return clearing, np.array([slot[converted], auction[converted]])

    def scores(self) -> Array:
        """[seat] conversions, less a penalty for a cost per conversion above the target."""
        allowed = TARGETS * self.conversions / np.maximum(self.spend, 1e-300)
        return np.asarray(self.conversions * np.minimum(allowed, 1) ** PENALTY)


def own_day(seed: int, rivals: Rivals, number: int, seat: int, auctions: int) -> EarlierDay:
    """What a seat saw on an earlier day of this many `auctions`, which is never scored."""
    return _played(seed, rivals, "earlier day", number).log(slice(seat, seat + 1), auctions)


def category_log(seed: int, name: str, number: int, category: int, auctions: int) -> EarlierDay:
    """The online LPs' log for the day of this name and number. Each day has one of its own."""
    seats = slice(category * CATEGORY_SIZE, (category + 1) * CATEGORY_SIZE)
    return _pid_day(seed, f"log for {name}", number).log(seats, auctions)


def online_lps(seed: int, name: str, number: int) -> list[OnlineLp]:
    categories = range(SEATS // CATEGORY_SIZE)
    return [OnlineLp(category_log(seed, name, number, one, FULL_DAY)) for one in categories]


@dataclass(frozen=True)
class _Record:
    tick: Array  # [auction]
    rates: Array  # [seat, auction]
    price: Array  # [auction] the least winning bid

    def log(self, seats: slice, auctions: int) -> EarlierDay:
        """Each auction as one of these seats saw it."""
        own = self.rates[seats]
        rows = np.arange(len(self.tick))
        rate = own[rows % len(own), rows]
        return EarlierDay(self.tick.copy(), rate, self.price.copy(), auctions / len(rows))


def _play(seed: int, rivals: Rivals, name: str, number: int) -> _Record:
    random = Streams(seed, range(number, number + 1), name)
    day = Day(_SAMPLED, rivals, random, partial(online_lps, seed, name, number))
    rates = []
    prices = []
    for _ in range(TICKS):
        rates.append(day.open_tick().copy())
        clearing, _ = day.clear(day.bids(), day.left)
        prices.append(clearing.least)
    tick = np.repeat(np.arange(TICKS), day.traffic.sizes)
    return _Record(tick, np.hstack(rates), np.concatenate(prices))


_played = lru_cache(maxsize=EARLIER_DAYS)(_play)


@lru_cache(maxsize=1)
def _pid_day(seed: int, name: str, number: int) -> _Record:
    return _play(seed, "pid", name, number)
