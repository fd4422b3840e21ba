"""AuctionNet's rule-based bidders, for the learner's seat."""

import numpy as np

from bidexp.interfaces import Auctions, Bidder, Brief, Choice, Feedback, Quote
from bidexp.models.autobidding import FIRST_PID_MULTIPLE, OnlineLp, abid, pid_multiple


class TickBidder(Bidder):
    """Keeps track of the tick and of the money."""

    needs = frozenset({"auctions", "campaign"})

    def start(self, brief: Brief) -> None:
        super().start(brief)
        assert brief.campaign is not None and brief.allowance is not None
        self.campaign = brief.campaign
        self.left = brief.allowance.total
        self.tick = 0

    def observe(self, feedback: Feedback) -> None:
        self.left = feedback.left
        self.tick += 1


class PidBidder(TickBidder):
    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._multiple = np.full(brief.repeats, FIRST_PID_MULTIPLE)

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(self._multiple[:, None] * choice.rate)

    def observe(self, feedback: Feedback) -> None:
        super().observe(feedback)
        ticks_left = self.campaign.ticks - self.tick
        spend = feedback.paid.sum(axis=1)
        self._multiple = pid_multiple(self._multiple, spend, ticks_left, self.left)


class AbidBidder(TickBidder):
    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        return Quote(abid(choice.rate, self.campaign.target))


class OnlineLpBidder(TickBidder):
    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._lp = OnlineLp(self.campaign.category_log())

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        multiple = self._lp.multiple(self.tick, self.left, np.array(self.campaign.target))
        return Quote(multiple[:, None] * choice.rate)
