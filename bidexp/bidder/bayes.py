"""A bidder with a posterior over the win curve. It assumes nothing about how rivals bid."""

import numpy as np

from bidexp.interfaces import Array, Auctions, Bidder, Brief, Choice, Feedback, Quote, Shape
from bidexp.models.history import History
from bidexp.models.rivals import Rivals
from bidexp.models.warm_up import Quickening
from bidexp.models.win_curve import WinCurve
from bidexp.settings import NonNegative, Positive, Whole, settings


@settings
class BayesBidder(Quickening, Bidder):
    random_features: Whole
    gain: Positive
    drift: NonNegative

    def footprint(self, shape: Shape) -> float:
        features = shape.context_dim + self.random_features
        return 4.0 * shape.steps * (shape.context_dim + 4) + 48.0 * features**2

    def start(self, brief: Brief) -> None:
        super().start(brief)
        dim, self._unit = brief.context_dim, brief.unit
        layers = brief.random.normal(dim + 1, self.random_features)
        layers[:, :-1] *= self.gain / np.sqrt(max(dim, 1))
        self.curves = [WinCurve(layer, self.drift) for layer in layers]
        self._history = History(brief.repeats, brief.steps, dim + 4)

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        if self.brief.rule == "second_price":
            return Quote(choice.worth)  # the best bid, whatever the win curve
        inputs = np.dstack([auctions.context, self._log(choice.appraisal)])
        medians = [curve.log_median(own) for curve, own in zip(self.curves, inputs, strict=True)]
        median = self._unit * np.exp(medians)
        across, slope, doubt = np.array([curve.slopes() for curve in self.curves]).T[..., None]
        amount = _best_bid(median, across, choice.worth)
        for _ in range(2):
            # The curve through this quote's own chance of winning, with the slope of departures.
            quote = np.maximum(amount, 1e-12 * self._unit)
            amount = _best_bid(quote * (median / quote) ** (across / slope), slope, choice.worth)
        amount = np.maximum(amount, auctions.floor * (choice.worth > auctions.floor))
        return Quote(amount, doubt=amount / slope * np.sqrt(np.minimum(doubt / slope, 1)))

    def observe(self, feedback: Feedback) -> None:
        super().observe(feedback)
        bids, bid = feedback.bids, self._log(feedback.placed)
        drift = np.array([[curve.drift] for curve in self.curves])
        logs = self._log(bids.choice.appraisal), self._log(bids.quote.amount) - bid, bid - drift
        # A bid that the floor or an empty budget shaped says little about the curve near a quote.
        informative = (feedback.placed > feedback.auctions.floor) & (abs(logs[1]) < 2)
        self._history.append(feedback.auctions.context, *logs, feedback.won, keep=informative)

    def update(self) -> None:
        if self.brief.rule == "first_price":
            for repeat, curve in enumerate(self.curves):
                curve.learn(self._history.of(repeat))

    def _log(self, money: Array | float) -> Array:
        return np.asarray(np.log(np.maximum(money / self._unit, 1e-12)))


def _best_bid(median: Array, slope: Array, worth: Array) -> Array:
    """Against a curve that is logistic in the log of the bid."""
    spread = np.ones_like(median) / slope
    return Rivals(median[..., None], spread[..., None], 0.0, heavy=True).best_bid(worth)
