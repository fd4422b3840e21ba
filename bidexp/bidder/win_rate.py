"""Line 7 of Algorithm 1: the bid of highest expected profit under a learned win rate."""

import numpy as np
from scipy.special import expit, wrightomega

from bidexp.interfaces import Array, Auctions, Bidder, Brief, Choice, Feedback, Quote, Shape
from bidexp.models.schedule import Schedule
from bidexp.models.win_network import WinModel
from bidexp.settings import Count, settings

#: Bids are sought between these multiples of the worth; a grid's, of twice the typical worth.
_RANGE = 0.1, 1.5
#: A worth of more than this many times the usual lifts the lowest bid no further.
_OUTLIER = 3.0


def best_logistic_bid(level: Array, slope: Array, worth: Array) -> Array:
    """The b that maximises σ(level + slope × b) × (worth − b), in closed form."""
    slope = np.maximum(slope, np.finfo(np.float32).tiny)
    return np.asarray(worth - (1 + wrightomega(level + slope * worth - 1)) / slope)


@settings
class WinRateBidder(Bidder):
    hidden: Count
    log_slope: bool
    interval: Count
    grid: Count | None
    training: Schedule
    forgets: bool = True

    scaled = True
    warm_starts = True

    @property
    def period(self) -> int:
        return self.interval

    def footprint(self, shape: Shape) -> float:
        return 16.0 * shape.rows * (shape.context_dim + 3)

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self.model = WinModel(
            brief, self.hidden, self.log_slope, self.training, self.forgets and brief.drifts
        )

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        if self.brief.rule == "second_price":
            return Quote(choice.worth)  # the best bid, whatever the win rate
        level, slope = self.model.curve(auctions.context)
        unit = choice.value * self.brief.rate_scale
        if self.grid is None:
            best = best_logistic_bid(level, slope, choice.worth)
            return Quote(np.maximum(best, _RANGE[0] * np.minimum(choice.worth, _OUTLIER * unit)))
        bids = np.linspace(*_RANGE, self.grid)[:, None, None] * unit
        profits = expit(level + slope * bids) * (choice.worth - bids)
        return Quote(np.take_along_axis(bids, profits.argmax(axis=0)[None], axis=0)[0])

    def observe(self, feedback: Feedback) -> None:
        self.model.observe(feedback)

    def update(self) -> None:
        if self.brief.rule == "first_price":
            self.model.fit()
