"""Plays the ads with the chances that Vowpal Wabbit's bandit gives them."""

from typing import cast

import numpy as np

from bidexp.interfaces import Auctions, Brief, Choice, Estimate, Exploration, Feedback, choose
from bidexp.models.square_cb import EstimateWithChances, drawn
from bidexp.settings import Count, NonNegative, settings


@settings
class VwExploration(Exploration):
    """A bandit does not know that a lost auction teaches nothing, and by itself stops winning.

    So, as in Double-UCB, it bids on a higher rate while it has won little.
    """

    c_over: NonNegative
    interval: Count

    needs = frozenset({"auctions", "chances"})
    scaled = True
    warm_starts = True

    @property
    def period(self) -> int:
        return self.interval

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._wins = np.zeros((brief.repeats, 1))
        self.update()

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        chances = cast(EstimateWithChances, estimate).chances
        ad = drawn(chances, self.brief.random.uniform(len(auctions.step)))
        return choose(auctions, ad, estimate.mean + self._bonus[..., None])

    def observe(self, feedback: Feedback) -> None:
        self._wins += feedback.won.sum(axis=1, keepdims=True)

    def update(self) -> None:
        bonus = np.minimum(self.c_over / np.sqrt(1 + self._wins), 1)
        self._bonus = bonus * self.brief.rate_scale
