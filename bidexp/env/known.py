"""A market of one learner whose truth is known, so that expected regret is exact."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bidexp.interfaces import (
    Allowance,
    Array,
    Auctions,
    Bids,
    Brief,
    Env,
    Feedback,
    Run,
    Score,
    Truth,
    pick,
)
from bidexp.market.delays import Delays
from bidexp.market.fluid import lagrange_multipliers
from bidexp.market.mechanism import Mechanism
from bidexp.market.prices import Prices, best_profit
from bidexp.metrics import AGAINST_TRUTH, ALLOCATION_REGRET, BIDDING_REGRET, Metric
from bidexp.streams import Streams


@dataclass(frozen=True)
class Block:
    """A block of auctions with all that is hidden about it."""

    auctions: Auctions
    rates: Array  # [repeat, auction, ad]
    best_ad: Array  # [repeat, auction]
    best_worth: Array  # [repeat, auction] its value × rate
    rivals: Prices
    price: Array  # [repeat, auction] the least bid that wins
    uniforms: Array  # [repeat, auction] an ad converts if its rate exceeds this
    best_profit: Array | None = None  # [repeat, auction] without a budget, if it is known already


#: Gives auctions `start` to `stop`, and is called in their order.
Reader = Callable[[int, int], Block]


class KnownMarket(Env, Truth):
    """A subclass draws its worlds in `start`, which ends with `_begin`, and has a `_reader`."""

    metrics: Sequence[Metric] = (*AGAINST_TRUTH, ALLOCATION_REGRET, BIDDING_REGRET)

    _allowance: Allowance | None

    @abstractmethod
    def _reader(self, random: dict[str, Streams]) -> Reader:
        """Of the whole run, from the streams `context`, `rivals` and `conversions`."""

    def offers(self) -> frozenset[str]:
        return frozenset({"auctions", "worlds", "truth", "best_bid", "optimal_spend"})

    def baseline(self, budgeted: bool) -> str:
        return "the fluid bound under the budget" if budgeted else "the best ad at its best bid"

    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        self._block = self._read(start, stop)
        return [self._block.auctions]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        block = self._block
        (play,) = bids
        (outcome,) = self._mechanism.settle(bids, block.price)
        rate = pick(block.rates, play.choice.ad)
        worth = rate * pick(block.auctions.values, play.choice.ad)
        feedback, sampled = outcome.reveal(block.auctions, play, block.uniforms < rate)

        expected = block.rivals.profit(outcome.placed, worth)
        optimal, lost_by_ad = self._optimum(block, worth)
        totals = {
            "regret": optimal - expected,
            "allocation_regret": lost_by_ad,
            "bidding_regret": optimal - expected - lost_by_ad,
            "optimal_profit": optimal,
        }
        means = {"best_ad_rate": worth >= block.best_worth, "rate_error": abs(play.estimate - rate)}
        hidden = {**sampled.hidden, "true_rate": rate, "best_ad": block.best_ad}
        if self._delays:
            hidden["converted"] = feedback.converted
            feedback = self._delays.withhold(feedback)
        return [(feedback, Score({**totals, **sampled.totals}, {**means, **sampled.means}, hidden))]

    def rates(self, auctions: Auctions) -> Array:
        return self._block.rates.copy()

    def best_bid(self, auctions: Auctions, worth: Array) -> Array:
        return self._block.rivals.best_bid(worth)

    def optimal_spend(self) -> Array:
        spend = np.zeros(len(self._run.repeats))
        for block in self.preview():
            bid = block.rivals.best_bid(block.best_worth)
            spend += block.rivals.spend(bid).sum(axis=1)
        return spend

    def limit(self, allowances: Sequence[Allowance | None]) -> None:
        (self._allowance,) = allowances
        if self._allowance is not None:
            blocks = [(block.best_worth, block.rivals) for block in self.preview()]
            self._multipliers = lagrange_multipliers(blocks, self._allowance)  # [repeat, episode]

    def preview(self, size: int = 2000) -> Iterator[Block]:
        """The whole run's auctions, without disturbing the run itself."""
        read = self._reader(self._open_streams())
        for start in range(0, self._run.steps, size):
            yield read(start, min(start + size, self._run.steps))

    def _optimum(self, block: Block, worth: Array) -> tuple[Array, Array]:
        """The best expected profit, and how much of it is out of reach of an ad of `worth`.

        Under a budget these are the auctions' terms of the fluid bound.
        """
        cost_factor = np.ones(1)
        budget_term = np.zeros(1)
        if self._allowance is not None:
            length = self._allowance.episode
            episode = block.auctions.step // length
            price = self._multipliers[:, episode]
            played = np.minimum(length, self._run.steps - episode * length)
            cost_factor = 1 + price
            budget_term = price * self._allowance.total[:, None] / played
        best = block.best_profit
        if best is None or self._allowance is not None:
            best = best_profit(block.rivals, block.best_worth / cost_factor)
        missed = worth < block.best_worth
        # A worth of zero is solved at once, which spares the auctions where the ad was right.
        within_reach = best_profit(block.rivals, worth * missed / cost_factor)
        return cost_factor * best + budget_term, cost_factor * (best - within_reach) * missed

    def _begin(self, run: Run, brief: Brief) -> Brief:
        self._run = run
        self._mechanism = Mechanism(brief.rule, reveal=brief.reveal)
        self._delays = Delays(brief.delay, run.streams("delays")) if brief.delay else None
        self._brief = replace(brief, truth=self)
        self._read = self._reader(self._open_streams())
        self._allowance = None
        return self._brief

    def _open_streams(self) -> dict[str, Streams]:
        return {name: self._run.streams(name) for name in ("context", "rivals", "conversions")}
