"""Exploration that pays for information only while enough of the run is left to use it."""

import numpy as np

from bidexp.interfaces import (
    Array,
    Auctions,
    Brief,
    Choice,
    Estimate,
    Exploration,
    Feedback,
    Quote,
    choose,
    highest,
)
from bidexp.models.guess import evidence
from bidexp.settings import NonNegative, settings

#: Auctions between looks at the win rate.
_REVIEW = 100
#: The share of the bonus that is left where a run holds too few conversions to learn much.
_LEAST_BONUS = 0.2
#: Where conversions are rare, the bonus counts this many times more in choosing the ad than in
#: the bid. Trying another ad costs less than winning more auctions.
_RARE_CHOICE = 1.5
#: Under a delay, wins look like failures at first, so the bonus starts this much higher.
_BEFORE_ARRIVAL = 0.7


@settings
class Information(Exploration):
    c_opt: NonNegative
    c_info: NonNegative
    c_dither: NonNegative
    fade: NonNegative
    hunger: NonNegative

    scaled = True

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._auctions = 0
        self._weight = _LEAST_BONUS + (1 - _LEAST_BONUS) * evidence(brief)[..., None]
        if brief.predicted and brief.rule == "second_price":
            self._weight[:] = 1  # the bonus is small, and buys only auctions near break-even
        self._in_choice = 1 + _RARE_CHOICE * (1 - brief.rate_scale[..., None])
        self._wins = np.zeros(brief.repeats)
        self._spent = np.zeros(brief.repeats)
        self._scarcity = np.ones((brief.repeats, 1, 1))

    @property
    def period(self) -> int:
        return _REVIEW

    def observe(self, feedback: Feedback) -> None:
        self._auctions += feedback.won.shape[1]
        self._wins += feedback.won.sum(axis=1)
        self._spent += feedback.paid.sum(axis=1)
        self._clock = feedback.auctions.stop

    def update(self) -> None:
        """A learner that seldom wins gets little data for free, so each win teaches more.

        Without this, a few unlucky outcomes can leave it bidding too low ever to learn better.
        """
        shortage = self.hunger * self._auctions / (self._wins + 10)
        if (allowance := self.brief.allowance) is not None:
            # Nothing is amiss if the wins are as many as the budget can pay for.
            shortage *= self._spent < 0.5 * allowance.total * self._clock / allowance.episode
        self._scarcity = np.sqrt(np.maximum(shortage, 1))[:, None, None]

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        """What a win would teach is added to the rate, so the bidder pays for it as for a sale."""
        mean = estimate.mean
        std = estimate.std
        # The share of an outcome's variance that is due to the unknown rate.
        uncertain_share = np.square(std) / np.maximum(mean * (1 - mean), 1e-12)
        best_rate = mean.max(axis=-1, keepdims=True)
        bonus = self.c_opt * std + self.c_info * uncertain_share * best_rate
        bonus = np.minimum(bonus * self._scarcity * self._weight, 1)
        bonus = bonus * self._fading(auctions)[:, None]
        if delay := self.brief.delay:
            bonus = bonus * (1 + _BEFORE_ARRIVAL * np.exp(-auctions.step / delay))[:, None]
        ad, _ = highest(auctions.values, mean + self._in_choice * bonus)
        return choose(auctions, ad, mean + bonus)

    def overbid(self, auctions: Auctions, choice: Choice, quote: Quote) -> Array:
        """A step up or down by the toss of a coin, which shows the win curve's slope."""
        sign = np.where(self.brief.random.uniform(len(auctions.step)) < 0.5, -1, 1)
        step = self.c_dither * self._fading(auctions) * quote.std
        return np.asarray(quote.amount + sign * np.minimum(step, quote.amount / 2))

    def _fading(self, auctions: Auctions) -> Array:
        return np.asarray((1 - auctions.step / self.brief.steps) ** self.fade)
