"""One episode in each of some worlds, played an auction at a time."""

import copy
from typing import Any

import numpy as np

from bidexp.interfaces import Array, Bids, BudgetRequest, Env, Feedback, Quote, Run, choose
from bidexp.market.ledger import Ledger, grant

Arrays = dict[str, Any]


class Episode:
    """Its arrays are [repeat, ...]."""

    def __init__(self, market: Env, budget: BudgetRequest | None, run: Run) -> None:
        self._market = copy.copy(market)  # `start` gives it state of its own
        (self.brief,) = self._market.start(run)
        self.clock = 0
        self._allowance = grant(budget, self.brief, self._market.optimal_spend) if budget else None
        self._market.limit([self._allowance])
        repeats = self.brief.repeats
        self._ledger = Ledger(self._allowance, self.brief.steps, repeats)
        self._left = np.full(repeats, self._allowance.spendable if self._allowance else np.inf)
        self._regret = np.zeros(repeats)
        # What each auction's conversion will pay, until it has arrived.
        self._owed = np.zeros((repeats, self.brief.steps if self.brief.delay else 0))
        (self._auctions,) = self._market.offer(0, 1)

    @property
    def over(self) -> bool:
        return self.clock == self.brief.steps

    def observation(self) -> Arrays:
        """Of the next auction or, once it is over, of the last."""
        auctions = self._auctions
        seen = {name: getattr(auctions, name)[:, 0] for name in ("context", "features", "values")}
        if allowance := self._allowance:
            clock = min(self.clock, self.brief.steps - 1)
            length = allowance.episode_length(clock, self.brief.steps)
            played = self.clock - allowance.episode_start(clock)
            money = self._left / np.maximum(allowance.total, 1e-300)
            seen["left"] = np.column_stack([money, np.full_like(money, 1 - played / length)])
        return {name: array.astype(np.float32) for name, array in seen.items()}

    def step(self, ad: Array, share: Array) -> tuple[Array, Arrays]:
        """The reward and the info, for bidding this share of this ad's value."""
        choice = choose(self._auctions, ad[:, None], np.zeros(self._auctions.values.shape))
        amount = share[:, None] * choice.value
        bids = self._ledger.authorize(
            self._auctions, Bids(choice, choice.rate, Quote(amount), amount)
        )
        ((feedback, score),) = self._market.settle([bids])
        self._left, _ = self._ledger.book(feedback, bids.cap)
        self.clock += 1

        reward = score.totals["profit"][:, 0]
        if self.brief.delay:
            reward = self._arrived(reward, feedback, choice.value[:, 0])
        info = {name: getattr(feedback, name)[:, 0] for name in ("won", "paid", "converted")}
        if feedback.price is not None:
            info["price"] = feedback.price[:, 0]
        if "regret" in score.totals:
            self._regret = self._regret + score.totals["regret"][:, 0]
            info |= {"regret": score.totals["regret"][:, 0], "total_regret": self._regret}
        if not self.over:
            (self._auctions,) = self._market.offer(self.clock, self.clock + 1)
        return reward, info

    def _arrived(self, profit: Array, feedback: Feedback, value: Array) -> Array:
        """A conversion pays when it arrives, and at the last auction whatever is still owed."""
        reward = value * feedback.converted[:, 0] - feedback.paid[:, 0]
        self._owed[:, self.clock - 1] = profit - reward
        if late := feedback.late:
            np.add.at(reward, late.repeat, self._owed[late.repeat, late.step])
            self._owed[late.repeat, late.step] = 0
        return np.asarray(reward + self._owed.sum(axis=1) if self.over else reward)
