"""RLB (Cai et al., 2017): the most conversions from an episode's budget, by dynamic programming."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array, Auctions, Bidder, Brief, Choice, InputError, Quote
from bidexp.settings import settings

_MOST_CELLS = 100_000_000


@settings
class RlbBidder(Bidder):
    totals: Path | None
    mean_rate_only: bool

    def __post_init__(self) -> None:
        self.needs = frozenset({"log", "second_price", "total", *(() if self.totals else ["past"])})
        if self.totals:
            try:
                totals = json.loads(self.totals.read_bytes())
                counts = np.array(totals["price_counter_train"], float)
                self._training = counts, totals["clk_train"] / counts.sum()
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"bidder.totals: {self.totals} must be JSON with clk_train and "
                    f"price_counter_train ({type(error).__name__}: {error})"
                ) from error

    def files(self) -> Sequence[Path]:
        return [self.totals] if self.totals else []

    def start(self, brief: Brief) -> None:
        assert brief.allowance is not None
        self.brief = brief
        self._episode = brief.allowance.episode
        money = int(brief.allowance.total[0])
        if self._episode * (money + 1) > _MOST_CELLS:
            raise InputError(
                f"RLB's table is limited to {_MOST_CELLS:,} cells of auctions × money; "
                "set a shorter budget.episode, with its budget.total"
            )
        if not self.totals:
            assert brief.past is not None
            if (brief.past.price % 1).any():
                raise InputError("RLB needs whole prices; give the log's in a smaller unit")
            counts = np.bincount(np.minimum(brief.past.price, money + 1).astype(np.int64))
            self._training = counts, brief.past.converted.mean()
        counts, self._rate = self._training
        prices = (counts + 1) / (counts + 1).sum()
        # Row t holds V(n − 1, ·), where n auctions are left at an episode's auction t.
        self._worth = _values(prices, self._rate, self._episode, money)[::-1].copy()

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        rate = np.full(choice.rate.shape, self._rate) if self.mean_rate_only else choice.rate
        allowance = self.brief.allowance
        assert allowance is not None
        clock = auctions.step[0]
        first = self._episode - (allowance.episode_end(clock) - clock)
        return Quote(rate, value_function=self._worth[first : first + len(auctions.step)])


@compiled
def _values(prices: Array, rate: float, auctions: int, money: int) -> Array:
    """Expected conversions V, [auctions left, money left], given each price's probability."""
    values = np.zeros((auctions, money + 1))
    for n in range(1, auctions):
        before = values[n - 1]
        for left in range(1, money + 1):  # V(n, 0) = 0, which the published figures need
            gain = 0.0
            for price in range(min(left + 1, len(prices))):
                margin = rate + before[left - price] - before[left]
                if margin <= 0:
                    break
                gain += prices[price] * margin
            values[n, left] = before[left] + gain
    return values
