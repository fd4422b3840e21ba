"""Controllers that spread a capped budget over its episode. They steer between blocks."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from bidexp.budget.hard import HardBudget
from bidexp.interfaces import Array, Auctions, Bids, Brief, Decide, Feedback, Score
from bidexp.settings import Count, NonNegative, Positive, settings

#: The log of the least multiplier, from which a controller can still recover.
_LOWEST = -12.0


@settings
class Pacer(HardBudget, ABC):
    interval: Count

    def __post_init__(self) -> None:
        super().__post_init__()
        self.needs |= {"auctions"}

    @abstractmethod
    def steer(self, spent: Array, due: Array) -> Array:
        """The log of the next multiplier, [repeat].

        `spent` is the spend since the last call, and `due` an even share of what was then left.
        """

    @property
    def period(self) -> int:
        """The next review or end of an episode, whichever comes first."""
        return min(
            self._clock + every - self._clock % every for every in (self.interval, self._length)
        )

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self.log_multiplier, self.reviews = np.zeros(brief.repeats), 0
        self._begin_review()

    def observe(self, feedback: Feedback) -> None:
        super().observe(feedback)
        self._spent += feedback.paid.sum(axis=1)

    def update(self) -> None:
        self.reviews += 1
        due = self._rate * (self._clock - self._since)
        # With nothing left there is nothing to learn about the right pace.
        steered = np.clip(self.steer(self._spent, np.maximum(due, self._tick)), _LOWEST, 0)
        self.log_multiplier = np.where(due > 0, steered, self.log_multiplier)
        self._begin_review()

    def score(self, feedback: Feedback) -> Score:
        multiplier = np.broadcast_to(self.multiplier, feedback.won.shape)
        return Score(super().score(feedback).totals, {"multiplier": multiplier})

    @property
    def multiplier(self) -> Array:
        return np.asarray(np.exp(self.log_multiplier)[:, None])

    def _begin_review(self) -> None:
        ahead = self._span(self._clock) - self._clock % self._length
        self._rate, self._since = self.left / max(ahead, 1), self._clock
        self._spent: Array = np.zeros_like(self.left)


@settings
class Proportional(Pacer):
    gain: Positive
    early: NonNegative

    def steer(self, spent: Array, due: Array) -> Array:
        # Relative errors average to zero on plan. Large ones are damped, as they come in bursts.
        excess = spent / due - 1
        excess = np.where(excess > 2, 2 + np.log1p(np.maximum(excess - 2, 0)), excess)
        return np.asarray(
            self.log_multiplier - self.gain * (1 + self.early / self.reviews) * excess
        )


@settings
class Dual(Proportional):
    """Bids for the value v / (1 + λ). The multiplier is 1 / (1 + λ)."""

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        return self.capped(decide(discount=self.multiplier))


@settings
class Throttle(Proportional):
    """The multiplier is the probability of entering an auction."""

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        bids, enters = decide(), self.brief.random.uniform(len(auctions.step)) < self.multiplier
        return self.capped(replace(bids, amount=bids.amount * enters))


@settings
class Pid(Pacer):
    """Multiplies bids. The error is the lead over the plan, as a share of the episode's money."""

    kp: NonNegative
    ki: NonNegative
    kd: NonNegative

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._integral, self._error = np.zeros((2, brief.repeats))

    def steer(self, spent: Array, due: Array) -> Array:
        planned = self._clock % self._length / max(self._span(self._clock), 1)
        error = 1 - self.left / np.maximum(self._full, self._tick) - planned
        elapsed = (self._clock - self._since) / self._length
        # Bids never rise above the bidder's own, so the integral stores no credit for that.
        self._integral = np.maximum(self._integral + error * elapsed, 0)
        change, self._error = (error - self._error) / elapsed, error
        return np.asarray(-(self.kp * error + self.ki * self._integral + self.kd * change))

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        bids = decide()
        return self.capped(replace(bids, amount=bids.amount * self.multiplier))
