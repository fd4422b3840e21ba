"""Bidders that follow a formula and learn nothing."""

import numpy as np

from bidexp.interfaces import Auctions, Bidder, Choice, Quote
from bidexp.settings import NonNegative, Positive, settings


@settings
class ConstantBidder(Bidder):
    amount: NonNegative

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(np.full(choice.rate.shape, self.amount))


@settings
class TruthfulBidder(Bidder):
    shading: NonNegative

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(self.shading * choice.worth)


@settings
class LinearBidder(Bidder):
    scale: NonNegative

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(self.scale * choice.rate)


@settings
class OrtbBidder(Bidder):
    """Zhang, Yuan and Wang (2014): the best bid if the win rate is bid / (c + bid)."""

    c: Positive
    lam: Positive

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(np.sqrt(self.c / self.lam * choice.rate + self.c**2) - self.c)
