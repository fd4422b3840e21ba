"""Controllers that spread a capped budget over its episode. They steer between blocks."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from bidexp.budget.hard import HardBudget
from bidexp.interfaces import Array, Auctions, Bids, Brief, Decide, Feedback, Score
from bidexp.metrics import Metric
from bidexp.settings import Count, NonNegative, Positive, settings

#: The log of the least multiplier, from which a controller can still recover.
_LOWEST = -12.0

MULTIPLIER = Metric("multiplier", "Multiplier", aggregation="window", low=0, high=1)


@settings
class Pacer(HardBudget, ABC):
    interval: Count

    metrics = tuple[Metric, ...]([MULTIPLIER])
    #: The log of the highest multiplier.
    highest = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.needs |= {"auctions"}

    @abstractmethod
    def steer(self, spent: Array, due: Array) -> Array:
        """The log of the next multiplier, [repeat].

        `spent` is the spend since the last call, and `due` an even share of what was then left.
        """

    @property
    def multiplier(self) -> Array:
        """[repeat, 1]"""
        return np.asarray(np.exp(self.log_multiplier)[:, None])

    def next_update(self, clock: int) -> int:
        """The next review or end of an episode, whichever comes first."""
        review = clock + self.interval - clock % self.interval
        return min(review, self.granted.episode_end(clock))

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self.log_multiplier = np.zeros(brief.repeats)
        self.reviews = 0
        self._clock = 0
        self._begin_review()

    def observe(self, feedback: Feedback) -> None:
        super().observe(feedback)
        self._clock = feedback.auctions.stop
        self._spent += feedback.paid.sum(axis=1)

    def update(self) -> None:
        self.reviews += 1
        due = self._rate * (self._clock - self._since)
        steered = self.steer(self._spent, np.maximum(due, self.granted.tick))
        # With nothing left there is nothing to learn about the right pace.
        self.log_multiplier = np.where(
            due > 0, steered.clip(_LOWEST, self.highest), self.log_multiplier
        )
        self._begin_review()

    def score(self, feedback: Feedback) -> Score:
        return Score(means={"multiplier": np.broadcast_to(self.multiplier, feedback.won.shape)})

    @property
    def _episode_length(self) -> int:
        return self.granted.episode_length(self._clock, self.brief.steps)

    @property
    def _played(self) -> int:
        """The auctions of this episode so far."""
        return self._clock - self.granted.episode_start(self._clock)

    def _begin_review(self) -> None:
        ahead = self._episode_length - self._played
        self._rate = self.left / max(ahead, 1)
        self._since = self._clock
        self._spent: Array = np.zeros_like(self.left)


@settings
class Proportional(Pacer):
    gain: Positive
    early: NonNegative

    def steer(self, spent: Array, due: Array) -> Array:
        return self.corrected(spent / due - 1)

    def corrected(self, excess: Array) -> Array:
        """The log of the next multiplier, after this relative overspend, [repeat]."""
        # Relative errors average to zero on plan. Large ones are damped, as they come in bursts.
        damped = 2 + np.log1p(np.maximum(excess - 2, 0))
        excess = np.where(excess > 2, damped, excess)
        gain = self.gain * (1 + self.early / self.reviews)
        return np.asarray(self.log_multiplier - gain * excess)


@settings
class Dual(Proportional):
    """Bids for the value v / (1 + λ). The multiplier is 1 / (1 + λ)."""

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        return decide(discount=self.multiplier)


@settings
class Throttle(Proportional):
    """The multiplier is the probability of entering an auction."""

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        bids = decide()
        enters = self.brief.random.uniform(len(auctions.step)) < self.multiplier
        return replace(bids, amount=bids.amount * enters)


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
        planned = self._played / max(self._episode_length, 1)
        error = 1 - self.left / np.maximum(self.granted.spendable, self.granted.tick) - planned
        elapsed = (self._clock - self._since) / self.granted.episode
        # Bids never rise above the bidder's own, so the integral stores no credit for that.
        self._integral = np.maximum(self._integral + error * elapsed, 0)
        change = (error - self._error) / elapsed
        self._error = error
        correction = self.kp * error + self.ki * self._integral + self.kd * change
        return np.asarray(-correction)

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        bids = decide()
        return replace(bids, amount=bids.amount * self.multiplier)
