"""The first auctions of a learner that has no idea how rare conversions are.

Rivals pay about what a win is worth, so price ÷ value is a first guess of the rate. An up-and-down
staircase (Dixon and Mood, 1948) finds the median price. It starts low, since losing is free.
"""

import numpy as np

from bidexp.interfaces import (
    Allocator,
    Array,
    Auctions,
    Bidder,
    Brief,
    Choice,
    Estimate,
    Feedback,
    Quote,
)
from bidexp.models.guess import LEAST_RATE, as_guess

#: The auctions that it takes, and how many of the last of them make the guess.
AUCTIONS, _AVERAGED = 48, 24
#: In the logarithm of the rate. The step shrinks each time that the staircase turns.
_FIRST_STEP, _LEAST_STEP = np.log(4), 0.25


class Staircase(Allocator):
    """Takes every ad's rate to be higher after a loss, and lower after a win."""

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._log_rate = np.full(brief.repeats, np.log(LEAST_RATE))
        self._won = np.zeros(brief.repeats, bool)
        self._turns = np.zeros(brief.repeats)
        self._implied: list[Array] = []

    @property
    def typical_rate(self) -> Array:
        """[repeat, 1] by the last bids, whoever made them."""
        implied = np.median(np.hstack(self._implied[-_AVERAGED:]), axis=1, keepdims=True)
        return np.asarray(as_guess(implied))

    def estimate(self, auctions: Auctions) -> Estimate:
        rates = np.exp(self._log_rate)[:, None, None] + np.zeros(auctions.values.shape)
        return Estimate(rates, np.zeros_like(rates))

    def observe(self, feedback: Feedback) -> None:
        amount = feedback.bids.amount[:, -1]
        won = feedback.won[:, -1]
        # A bid that the budget held back, or cut, says nothing of the price.
        heard = won | ((amount > 0) & (feedback.placed[:, -1] >= amount))
        self._turns += heard & (won != self._won)
        self._won = np.where(heard, won, self._won)
        step = np.maximum(_FIRST_STEP / np.sqrt(1 + self._turns), _LEAST_STEP)
        self._log_rate = np.minimum(self._log_rate + heard * np.where(won, -step, step), 0)
        value = np.maximum(feedback.bids.choice.value, 1e-300)
        self._implied.append(feedback.bids.quote.amount / value)


class BidsItsWorth(Bidder):
    """Stands in for a bidder that cannot start yet."""

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(choice.worth)
