"""The most conversions that a budget and a target cost per conversion both allow."""

from dataclasses import replace

import numpy as np

from bidexp.budget.pacing import Proportional
from bidexp.interfaces import Array, Auctions, Bids, Brief, Decide, Feedback, InputError, Score
from bidexp.metrics import CPA, Metric
from bidexp.models.day_plan import DayPlan
from bidexp.settings import Positive, settings

MULTIPLIER = Metric("multiplier", "Multiplier", aggregation="window", low=0)
#: The share of the auctions ahead in which slack is to be used, or made up for.
_MADE_UP_IN = 0.25
#: Bids below this share of what the target allows only add to the slack, so it lowers none.
_SAFE = 0.9
#: Estimated rates count as this many conversions against those that really came.
_TRUSTED_CONVERSIONS = 10


@settings
class Cpa(Proportional):
    """Bids as if a conversion were worth a multiple of the target.

    In a market of ticks it plans the multiple from earlier days. Elsewhere it steers it by
    whichever of the two limits is tighter.
    """

    target: Positive | None

    highest = float(np.log(8))

    def __post_init__(self) -> None:
        super().__post_init__()
        own = self.total is not None or self.share is not None
        if own and self.target is None:
            raise InputError("budget.target: give the most that a conversion may cost")
        if self.target is not None and not own:
            raise InputError("budget.total: give it with budget.target, or give budget.share")
        # A market with a target of its own reports the cost per conversion itself.
        self.metrics = (MULTIPLIER, CPA) if own else (MULTIPLIER,)

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._plan = DayPlan(brief.campaign, brief.random.generators[0]) if brief.campaign else None
        self._target = brief.campaign.target if brief.campaign else self.target or 0.0
        # Each [repeat]: since the last review, and since the start.
        self._expected_lately, self._bid_lately, self._worth_lately = np.zeros((3, brief.repeats))
        self._expected, self._converted, self._paid, self._pending = np.zeros((4, brief.repeats))

    def pace(self, auctions: Auctions, decide: Decide) -> Bids:
        if self._plan is None:
            return decide(discount=self._discount)
        bids = decide()
        multiplier = self._plan.multiplier(bids.amount[0], bids.estimate[0], self.left[0])
        choice = replace(bids.choice, rate=bids.choice.rate * multiplier)
        return replace(bids, choice=choice, amount=bids.amount * multiplier)

    def observe(self, feedback: Feedback) -> None:
        super().observe(feedback)
        rates = feedback.bids.estimate
        if self._plan is not None:
            self._plan.observe(feedback)
            return
        expected = rates * feedback.won
        self._expected_lately += expected.sum(axis=1)
        self._bid_lately += feedback.bids.amount.sum(axis=1)
        rate = feedback.bids.choice.rate / self._discount  # with any optimism
        self._worth_lately += self._target * rate.sum(axis=1)
        self._expected += expected.sum(axis=1)
        self._converted += self._arrived(feedback)
        self._paid += feedback.paid.sum(axis=1)
        if delay := self.brief.delay:
            waited = feedback.auctions.stop - feedback.auctions.step
            self._pending *= np.exp(-len(waited) / delay)
            self._pending += expected @ np.exp(-waited / delay)

    def steer(self, spent: Array, due: Array) -> Array:
        """What the target allows is what the wins should bring, and a share of the slack so far."""
        arrived = self._expected - self._pending
        accuracy = (self._converted + _TRUSTED_CONVERSIONS) / (arrived + _TRUSTED_CONVERSIONS)
        slack = self._target * (self._converted + accuracy * self._pending) - self._paid
        window = self._clock - self._since
        ahead = max((self.brief.steps - self._clock) * _MADE_UP_IN, window)
        allowed = self._target * accuracy * self._expected_lately + slack * window / ahead
        # Against what is usually spent, so that a window of few wins is no emergency.
        usual = np.maximum(self._paid * window / self._clock, self.granted.tick)
        over_target = np.where(spent > 0, (spent - allowed) / usual, -np.sign(slack + 1e-300))
        over_safe = self._bid_lately / np.maximum(_SAFE * accuracy * self._worth_lately, 1e-300) - 1
        over_target = np.where(over_safe < 0, np.minimum(over_target, over_safe), over_target)
        self._expected_lately, self._bid_lately, self._worth_lately = np.zeros((3, len(spent)))
        corrected = self.corrected(np.maximum(spent / due - 1, over_target.clip(-1, None)))
        # A bidder in another unit of money is brought down at once.
        wild = over_safe > 2 * np.exp(self.highest)
        return np.where(wild, self.log_multiplier - np.log1p(np.maximum(over_safe, 0)), corrected)

    def score(self, feedback: Feedback) -> Score:
        bids = feedback.bids
        if self._plan is not None:
            multiplier = bids.choice.rate.sum() / max(bids.estimate.sum(), 1e-300)
            return Score(means={"multiplier": np.full(feedback.won.shape, multiplier)})
        paid = self._paid + feedback.paid.sum(axis=1)
        cpa = paid / np.maximum(self._converted + self._arrived(feedback), 1)
        return replace(super().score(feedback), totals={"cpa": cpa[:, None]})

    @property
    def _discount(self) -> Array:
        """[repeat, 1] turns the ads' values into the multiplier's share of the target."""
        return np.asarray(self.multiplier * self._target / self.brief.unit)

    def _arrived(self, feedback: Feedback) -> Array:
        """[repeat] conversions that this block brought word of."""
        late = feedback.late
        earlier = np.bincount(late.repeat, minlength=self.brief.repeats) if late else 0
        return np.asarray(feedback.converted.sum(axis=1) + earlier)
