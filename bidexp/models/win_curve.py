"""One repeat's posterior over the chance of winning, learned from wins and losses alone.

    logit = level(context, expected value) + across × (log quote − drift) + slope × log(bid / quote)

A quote is high where the auction looks valuable, which is also where rivals bid high, so
comparing quotes understates what a higher bid would win. The `slope` that sets the bid is
therefore learned only from departures from the quote, such as the dither. Money is in
`Brief.bid_unit`, and logarithms make the size of prices irrelevant.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from bidexp.interfaces import Array, Auctions
from bidexp.models.history import Labelled
from bidexp.models.laplace import Laplace, Prior
from bidexp.models.level_effects import LevelEffects
from bidexp.models.soft_maximum import SoftMaximum

#: Where prices are first guessed to lie. Losing is free, so the guess is low.
_FIRST_PRICE = 0.05
#: A curve flatter than this is taken for noise.
_LEAST_SLOPE = 0.5
#: Wins this many standard deviations from those expected mean that prices have jumped,
#: by about this much in their logarithm.
_JUMP_THRESHOLD, _JUMP = 4.0, 0.2
#: With less than this, a soft maximum adds nothing to the fixed features.
_LEAST_ROWS, _LEAST_DIMENSIONS = 500, 3


def curve_inputs(
    auctions: Auctions, log_value: Array, log_shortfall: Array, log_bid: Array
) -> Array:
    """[repeat, auction, input]. The shortfall is quote / bid, and the bid is net of the drift."""
    levels = [] if auctions.categories is None else [auctions.categories]
    return np.dstack([*levels, auctions.context, log_value, log_shortfall, log_bid])


class WinCurve:
    def __init__(
        self, layer: Array, pieces: Array, volatility: float, levels: Sequence[int]
    ) -> None:
        """`layer` and `pieces` are random, [context then bias, unit].

        `volatility` is per auction.
        """
        self._layer = layer.astype(np.float32)
        self._volatility = volatility
        self._bumps = layer.shape[1] // 2
        same = np.eye(self._bumps, dtype=np.float32)
        self._in_bump = -(same + np.roll(same, 1, 1) + np.roll(same, 7, 1)) / 2  # [unit, bump]
        self._maximum = SoftMaximum(pieces)
        priors = [
            Prior(len(layer) - 1, std=0.2),
            Prior(self._bumps, std=2.0),
            Prior(layer.shape[1] - self._bumps, std=1.0),
            Prior(1, std=2.0),  # the context's length
            Prior(1, std=5.0),  # the soft maximum
            Prior(1, std=1.0),  # its square
            Prior(1, std=12.0, adapts=False),  # the intercept
            Prior(1, std=3.0, adapts=False),  # the expected value
            Prior(1, std=3.0, adapts=False),  # across − slope
            Prior(1, std=3.0, mean=4.0, adapts=False),  # across
        ]
        self._posterior = Laplace(priors, self._features, LevelEffects(levels, 2.0), intercept=-4)
        self.drift = np.log(_FIRST_PRICE)
        self._drift_variance = 0.0
        self._seen = 0

    def slopes(self) -> tuple[float, float, float]:
        """`across`, `slope`, and the posterior standard deviation of `slope`."""
        gap, across = self._posterior.weights[-2:]
        root = self._posterior.root
        std = float(np.linalg.norm(root[-1] - root[-2]))
        return max(across, _LEAST_SLOPE), max(across - gap, _LEAST_SLOPE), std

    def log_median(self, inputs: Array) -> Array:
        """The log of the quote that wins half the time, from inputs of no bid."""
        level = self._posterior.logits(inputs.astype(np.float32))
        across, _, _ = self.slopes()
        return np.asarray(np.clip(self.drift - level / across, -50, 50))

    def learn(self, rows: Labelled) -> None:
        """Catch up with all rows so far."""
        # Under a flat curve, wins say nothing of the price level, and the drift would run away.
        steep = self._posterior.weights[-1] > _LEAST_SLOPE
        if self._volatility and steep and len(rows.label) > self._seen:
            self._follow_drift(rows.inputs[self._seen :], rows.label[self._seen :, 0])
        self._seen = len(rows.label)
        context = rows.inputs[:, self._posterior.effects.columns : -3]
        enough = len(context) > _LEAST_ROWS and context.shape[1] >= _LEAST_DIMENSIONS
        if enough and self._posterior.refits_at(len(context)):
            self._maximum.fit(context, rows.inputs[:, -1], rows.label[:, 0])
        self._posterior.learn(rows)

    def _follow_drift(self, inputs: Array, won: Array) -> None:
        """A Kalman step on prices' common level. It restates the bids at that level, in place."""
        features = self._posterior.features(inputs)
        across = self.slopes()[0]
        logits = self._posterior.logits_of(features, inputs, self._posterior.weights)
        wins = won.sum()
        chances = expit(logits)
        spreads = chances * (1 - chances)
        variance = self._drift_variance + self._volatility**2 * len(won)
        unknown = np.square(spreads @ features @ self._posterior.root).sum()
        noise = 1 + spreads.sum() + unknown + variance * (across * spreads.sum()) ** 2
        if (wins - chances.sum()) ** 2 > _JUMP_THRESHOLD**2 * noise:
            variance += _JUMP**2
        move = 0.0
        for _ in range(3):
            precision = 1 / variance + across**2 * (chances * (1 - chances)).sum()
            step = (across * (chances.sum() - wins) - move / variance) / precision
            move += float(np.clip(step, -1.5 / across, 1.5 / across))
            chances = expit(logits - across * move)
        inputs[:, -1] -= move
        self.drift = self.drift + move
        self._drift_variance = 1 / precision

    def _features(self, inputs: Array) -> Array:
        """In the order of the priors. Each bump lies in three random directions."""
        context = inputs[:, :-3]
        units = context @ self._layer[:-1]
        squares = np.square(units[:, : self._bumps])
        biases = self._layer[-1, self._bumps :]
        steps = np.tanh(units[:, self._bumps :] + biases)
        bumps = np.exp(squares @ self._in_bump)
        mean_square = np.einsum("ij,ij->i", context, context) / max(context.shape[1], 1)
        length = np.sqrt(mean_square)[:, None]
        price = self._maximum(context)[:, None]
        learned = [context, 2 * bumps, steps, 3 * length - 3, price, price**2]
        return np.hstack([*learned, np.ones_like(length), inputs[:, -3:]])
