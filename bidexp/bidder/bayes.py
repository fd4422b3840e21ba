"""A bidder with a posterior over the win curve. It assumes nothing about how rivals bid."""

from collections.abc import Sequence

import numpy as np

from bidexp.interfaces import Array, Auctions, Bidder, Brief, Choice, Feedback, Quote, Shape
from bidexp.models.history import History, Labelled
from bidexp.models.rivals import Rivals
from bidexp.models.soft_maximum import PIECES
from bidexp.models.warm_up import WarmUpSchedule
from bidexp.models.win_curve import WinCurve, curve_inputs
from bidexp.settings import NonNegative, Positive, Whole, settings

#: In few dimensions, more random features than this for each would only repeat each other.
_UNITS_PER_INPUT = 16
#: Where the price is revealed, it learns from bids this far from its quote, in logits of winning.
_IMAGINED = (-2.0, 0.0, 2.0)


@settings
class BayesBidder(WarmUpSchedule, Bidder):
    random_features: Whole
    gain: Positive
    drift: NonNegative

    scaled = True
    warm_starts = True

    def footprint(self, shape: Shape) -> float:
        features = shape.context_dim + self.random_features
        return 4.0 * shape.rows * (shape.context_dim + 4) + 48.0 * features**2

    def start(self, brief: Brief) -> None:
        super().start(brief)
        dim = brief.context_dim
        self._unit = brief.bid_unit
        units = min(self.random_features, max(_UNITS_PER_INPUT * dim, dim**3))
        layers = brief.random.normal(dim + 1, units)
        layers[:, :-1] *= self.gain / np.sqrt(max(dim, 1))
        drawn = zip(layers, brief.random.normal(dim + 1, PIECES), strict=True)
        self.curves = [WinCurve(*random, self.drift, brief.levels) for random in drawn]
        inputs = len(brief.levels) + dim + 3
        rows = brief.rows * (len(_IMAGINED) if brief.reveal == "price" else 1)
        self._history = History(brief.repeats, rows, Labelled(inputs, 1))

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        if self.brief.rule == "second_price":
            return Quote(choice.worth)  # the best bid, whatever the win curve
        log_value = self._log(choice.expected_value)
        zeros = np.zeros_like(log_value)
        inputs = curve_inputs(auctions, log_value, log_shortfall=zeros, log_bid=zeros)
        medians = [curve.log_median(own) for curve, own in zip(self.curves, inputs, strict=True)]
        median = self._unit * np.exp(medians)
        slopes = np.array([curve.slopes() for curve in self.curves])
        across, slope, slope_std = slopes.T[..., None]  # each [repeat, 1]
        amount = _best_bid(median, across, choice.worth)
        for _ in range(2):
            # The curve through this quote's own chance of winning, with the slope of departures.
            quote = np.maximum(amount, 1e-12 * self._unit)
            local_median = quote * (median / quote) ** (across / slope)
            amount = _best_bid(local_median, slope, choice.worth)
        amount = np.maximum(amount, auctions.floor * (choice.worth > auctions.floor))
        if self.brief.reveal == "price":
            return Quote(amount)  # no other bid would teach more
        return Quote(amount, std=amount / slope * np.sqrt(np.minimum(slope_std / slope, 1)))

    def observe(self, feedback: Feedback) -> None:
        if self.brief.rule == "second_price":
            return
        auctions = feedback.auctions
        log_value = self._log(feedback.bids.choice.expected_value)
        log_quote = self._log(feedback.bids.quote.amount)
        drift = np.array([[curve.drift] for curve in self.curves])
        rows = []
        for bid, won in self._evidence(feedback):
            log_bid = self._log(bid)
            inputs = curve_inputs(auctions, log_value, log_quote - log_bid, log_bid - drift)
            # A bid that the floor or an empty budget shaped says little of the curve near a quote.
            informative = (bid > auctions.floor) & (abs(log_quote - log_bid) < 2)
            rows.append((inputs, won, informative))
        inputs, won, informative = map(_interleaved, zip(*rows, strict=True))
        self._history.append(Labelled(inputs, won), keep=informative)

    def _evidence(self, feedback: Feedback) -> list[tuple[Array, Array]]:
        """Bids [repeat, auction], and whether they won or would have."""
        if feedback.price is None:
            return [(feedback.placed, feedback.won)]
        slope = np.array([[curve.slopes()[1]] for curve in self.curves])
        steps = [np.exp(logits / np.maximum(slope, 2)) for logits in _IMAGINED]
        bids = [feedback.bids.quote.amount * step for step in steps]
        return [(bid, bid >= feedback.price) for bid in bids]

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


def _interleaved(parts: Sequence[Array]) -> Array:
    """[repeat, auction, ...] each, to one in the order of the auctions."""
    if len(parts) == 1:
        return parts[0]
    repeats, auctions, *rest = parts[0].shape
    return np.stack(parts, axis=2).reshape(repeats, auctions * len(parts), *rest)
