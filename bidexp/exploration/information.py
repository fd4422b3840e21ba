"""Exploration that pays for information only while enough of the run is left to use it."""

import numpy as np

from bidexp.interfaces import Array, Auctions, Choice, Estimate, Exploration, Quote, choose
from bidexp.settings import NonNegative, settings


@settings
class Information(Exploration):
    c_opt: NonNegative
    c_info: NonNegative
    c_dither: NonNegative
    fade: NonNegative

    def choose(self, auctions: Auctions, estimate: Estimate) -> Choice:
        """What a win would teach is added to the rate, so the bidder pays for it as for a sale."""
        mean, std = estimate.mean, estimate.std
        # The share of an outcome's variance that is ignorance, priced in this auction's best rate.
        ignorance = np.square(std) / np.maximum(mean * (1 - mean), 1e-12)
        bonus = self.c_opt * std + self.c_info * ignorance * mean.max(axis=-1, keepdims=True)
        rates = mean + bonus * self._usefulness(auctions)[:, None]
        return choose(auctions, (auctions.values * rates).argmax(axis=-1), rates)

    def overbid(self, auctions: Auctions, choice: Choice, quote: Quote) -> Array:
        """A step up or down by the toss of a coin, which shows the win curve's slope."""
        sign = np.where(self.brief.random.uniform(len(auctions.step)) < 0.5, -1, 1)
        step = self.c_dither * self._usefulness(auctions) * quote.doubt
        return np.asarray(quote.amount + sign * np.minimum(step, quote.amount / 2))

    def _usefulness(self, auctions: Auctions) -> Array:
        return np.asarray((1 - auctions.step / self.brief.steps) ** self.fade)
