"""A bidder of your own: it shades more while it wins often, and less while it loses."""

import numpy as np

import bidexp


class WinRateTarget(bidexp.Bidder):
    period = 100  # auctions between calls of update

    def __init__(self, target, gain):
        self.target, self.gain = target, gain

    def start(self, brief):
        self.shading, self.excess = np.ones((brief.repeats, 1)), 0.0

    def bid(self, auctions, choice):
        return bidexp.Quote(self.shading * choice.worth)  # [repeat, auction]

    def observe(self, feedback):
        self.excess += (feedback.won - self.target).sum(axis=1, keepdims=True)

    def update(self):
        self.shading *= np.exp(-self.gain * self.excess / self.period)
        self.excess = 0.0
