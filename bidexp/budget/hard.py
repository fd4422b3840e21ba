"""A cap on spending, and the ledger that every budget controller shares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bidexp.interfaces import (
    Allowance,
    Array,
    Auctions,
    Bids,
    Brief,
    Budget,
    Cap,
    Decide,
    Feedback,
    InputError,
    Score,
    Shape,
)
from bidexp.settings import Count, NonNegative, settings


@settings
class HardBudget(Budget):
    """Bids as usual, capped at what is left. Settlement applies the cap, auction by auction."""

    total: NonNegative | None
    share: NonNegative | None
    episode: Count | None

    def __post_init__(self) -> None:
        if (self.total is None) == (self.share is None):
            raise InputError("budget.total: give either this or budget.share")
        self.needs = frozenset({"optimal_spend"} if self.total is None else ())

    def offers(self) -> frozenset[str]:
        return frozenset({"total"})

    def footprint(self, shape: Shape) -> float:
        return 80.0 * shape.steps  # the market holds the whole run to find its fluid bound

    @property
    def period(self) -> int | None:
        return self.episode

    def allowance(self, steps: int, optimal_spend: Callable[[], Array]) -> Allowance | None:
        episode = min(self.episode or steps, steps)
        if self.share is None:
            self._granted = Allowance(np.array([self.total], float), episode)
        else:
            self._granted = Allowance(self.share * optimal_spend() * episode / steps, episode)
        return self._granted

    def start(self, brief: Brief) -> None:
        super().start(brief)
        total = np.broadcast_to(self._granted.total, brief.repeats)
        self._tick = 2.0 ** (np.frexp(total)[1] - 40)
        self._total, self._length = total, self._granted.episode
        self._clock = 0
        self.left = self._full = np.floor(total / self._tick) * self._tick

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        return self.capped(decide())

    def capped(self, bids: Bids, free: Array | float = 0.0) -> Bids:
        return replace(bids, cap=Cap(self.left, self._tick, free))

    def observe(self, feedback: Feedback) -> None:
        self.left, self._clock = feedback.left, feedback.auctions.stop
        if self._clock % self._length == 0:
            self.left = self._full

    def score(self, feedback: Feedback) -> Score:
        """`budget` adds up what has been granted; `plan` spreads that evenly over each episode."""
        start, stop = self._clock, feedback.auctions.stop
        granted = self._total * (start % self._length == 0)
        planned = self._total * (stop - start) / self._span(start)
        return Score({"budget": granted[:, None], "plan": planned[:, None]})

    def _span(self, clock: int) -> int:
        """The length of the episode at `clock`. The run's last one may be short."""
        return min(self._length, self.brief.steps - clock + clock % self._length)
