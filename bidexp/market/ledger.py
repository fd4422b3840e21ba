"""One advertiser's account with the market. It holds the allowance, and enforces it.

Of all that a learner returns, only its ad and its bid reach the market. Of all that the market
holds, a learner gets only copies.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from bidexp.interfaces import (
    Allowance,
    Array,
    Auctions,
    Bids,
    Brief,
    BudgetRequest,
    Cap,
    Choice,
    ComponentError,
    Feedback,
    Score,
    pick,
)
from bidexp.metrics import BUDGET, EXPLORATION_SPEND, PLAN, SETTLED, SPEND, Metric

Record = TypeVar("Record")


def copied(record: Record) -> Record:
    """A record whose arrays its reader may overwrite without harm. Read-only ones are shared."""
    fields: dict[str, Any] = dict(vars(record))
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.flags.writeable:
            fields[name] = value.copy(order="K")
    return type(record)(**fields)


def ledger_metrics(request: BudgetRequest | None) -> tuple[Metric, ...]:
    """What is reported of any learner. The capped metric is the one whose `high` is the budget."""
    if request is None:
        return SETTLED
    if request.covers == "exploration":
        return (*SETTLED, EXPLORATION_SPEND, replace(BUDGET, label="Budget for exploring"))
    capped = replace(SPEND, high=BUDGET.name)
    return (*(capped if metric is SPEND else metric for metric in SETTLED), BUDGET, PLAN)


def grant(request: BudgetRequest, brief: Brief, optimal_spend: Callable[[], Array]) -> Allowance:
    """Turn a request into money. Only the market knows what a share comes to."""
    steps = brief.steps
    if request.episode == "day":
        assert brief.days is not None
        longest = int(np.diff(brief.days).max())
        return Allowance(np.array([request.total], float), longest, request.covers, brief.days)
    episode = min(request.episode or steps, steps)
    if request.share is None:
        total = np.array([request.total], float)
    else:
        total = request.share * optimal_spend() * episode / steps
    return Allowance(total, episode, request.covers)


class Ledger:
    def __init__(self, allowance: Allowance | None, steps: int, repeats: int) -> None:
        self.allowance = allowance
        self._steps = steps
        self._clock = 0
        self._tick = np.full(repeats, 2.0**-40)
        self._full = np.full(repeats, np.inf)
        if allowance is not None:
            self._tick[:] = allowance.tick
            self._full[:] = allowance.spendable
        self._left = self._full

    def next_renewal(self, clock: int) -> int | None:
        """The auction count at which the money is next renewed. No block crosses it."""
        return None if self.allowance is None else self.allowance.episode_end(clock)

    def authorize(self, auctions: Auctions, bids: Bids) -> Bids:
        """The bids as the market takes them: with its own values, and under its own cap."""
        ad = bids.choice.ad.copy()
        choice = Choice(ad, bids.choice.rate, pick(auctions.values, ad))
        return Bids(choice, bids.estimate, bids.quote, bids.amount.copy(), self._cap(bids))

    def book(self, feedback: Feedback, cap: Cap | None) -> tuple[Array, Score]:
        """Charge a settled block. Returns the money for the next one, [repeat], and the figures.

        `budget` adds up what has been granted, and `plan` spreads that evenly over each episode.
        """
        allowance = self.allowance
        if allowance is None or cap is None:
            return feedback.left.copy(), Score()
        start = self._clock
        self._clock = feedback.auctions.stop
        charged = np.maximum(feedback.paid - cap.free, 0)
        self._charge(charged)
        if self._clock == allowance.episode_end(start):
            self._left = self._full

        total = np.broadcast_to(allowance.total, len(charged))[:, None]
        granted = total * (start == allowance.episode_start(start))
        if allowance.covers == "exploration":
            return self._left.copy(), Score({"exploration_spend": charged, "budget": granted})
        planned = total * (self._clock - start) / allowance.episode_length(start, self._steps)
        return self._left.copy(), Score({"budget": granted, "plan": planned})

    def _cap(self, bids: Bids) -> Cap | None:
        if self.allowance is None and bids.cap is None:
            return None
        # A learner may hold itself to less than it has, but never to more.
        left = self._left.copy() if bids.cap is None else np.fmin(self._left, bids.cap.left)
        exploring = self.allowance is not None and self.allowance.covers == "exploration"
        free = np.maximum(bids.greedy_amount, 0) if exploring else 0.0
        return Cap(left, self._tick.copy(), free)

    def _charge(self, charged: Array) -> None:
        """`charged` is [repeat, auction]."""
        if (charged.sum(axis=1) > self._left + self._tick).any():
            raise ComponentError("env: it charged more than the cap; settle with bidexp.settle")
        ticks = np.ceil(charged / self._tick[:, None]).sum(axis=1)
        self._left = np.maximum(self._left - ticks * self._tick, 0)
