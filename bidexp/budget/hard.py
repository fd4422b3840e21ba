"""The request for a cap on spending, which every budget controller shares."""

from typing import ClassVar, Literal

import numpy as np

from bidexp.interfaces import Brief, Budget, BudgetRequest, Covers, Feedback, InputError, Shape
from bidexp.settings import Count, NonNegative, settings


@settings
class HardBudget(Budget):
    """Bids as usual. The market's ledger caps each bid at what is left, whatever `pace` does."""

    total: NonNegative | None
    share: NonNegative | None
    episode: Count | Literal["day"] | None

    covers: ClassVar[Covers] = "spend"

    def __post_init__(self) -> None:
        if self.total is not None and self.share is not None:
            raise InputError("budget.total: give either this or budget.share")
        self.needs = frozenset({"optimal_spend"} if self.share is not None else ())
        if self.episode == "day":
            self.needs |= {"days"}

    def offers(self) -> frozenset[str]:
        return frozenset({"total"} if self.covers == "spend" else ())

    def footprint(self, shape: Shape) -> float:
        return 80.0 * shape.steps  # the market holds the whole run to find its fluid bound

    def next_update(self, clock: int) -> int | None:
        """At each renewal, unless a subclass has a `period` of its own."""
        if self.period or not self.episode:
            return super().next_update(clock)
        return self.granted.episode_end(clock)

    def allowance(self) -> BudgetRequest:
        return BudgetRequest(self.total, self.share, self.episode, self.covers)

    def start(self, brief: Brief) -> None:
        super().start(brief)
        assert brief.allowance is not None
        self.granted = brief.allowance
        #: [repeat] the money for the next block, as the ledger last reported it.
        self.left = np.full(brief.repeats, self.granted.spendable)

    def observe(self, feedback: Feedback) -> None:
        self.left = feedback.left
