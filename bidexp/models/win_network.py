"""The win-rate network (Park, 2023, sections 4.2 and 5).

The context passes through sigmoid units and the bid skips to the output, so the logit of
winning is level(context) + slope × bid. Bids are in `Brief.bid_unit`.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from bidexp.interfaces import Array, Brief, Feedback
from bidexp.models.history import History, with_one
from bidexp.models.schedule import Schedule
from bidexp.models.training import Trainer, dense
from bidexp.models.win_kernels import gradients_of, levels_of

#: Where the price is revealed, it also learns from a bid within this share of its quote.
_NEARBY = 0.15


class PlacedBids(NamedTuple):
    """The columns of the win-rate network's history."""

    inputs: Any  # the context, and a 1 that spare rows lack
    bid: Any
    won: Any


@cache
def dummy_slope() -> float:
    """The slope that best fits the dummy samples P(win) = bid, for bids from 0 to 1."""
    bids = np.linspace(0, 1, 10)
    slopes = np.linspace(1, 10, 901)[:, None]
    errors = np.square(expit(slopes * (bids - 0.5)) - bids).sum(axis=1)
    return float(slopes[errors.argmin(), 0])


class WinModel:
    def __init__(
        self, brief: Brief, hidden: int, log_slope: bool, schedule: Schedule, recent: bool = False
    ) -> None:
        self._log_slope = log_slope
        self._unit = brief.bid_unit
        self._batches = brief.random.child("batches")
        self._imagined = brief.random.child("imagined bids")
        self._wins = np.zeros(brief.repeats, np.int64)
        self.history = History(
            brief.repeats,
            (4 if brief.reveal == "price" else 2) * brief.rows,
            PlacedBids(brief.context_dim + 1, 1, 1),
        )
        # The dummy samples ignore the context, so fitting them silences the hidden units.
        one = np.ones((brief.repeats, 1, 1))
        first = dense(brief.random.child("initial"), brief.context_dim, hidden)
        initial = [first, np.zeros((brief.repeats, 1, hidden)), -dummy_slope() / 2 * one]
        slope = np.log(dummy_slope()) if log_slope else dummy_slope()
        self.trainer = Trainer([*initial, slope * one], schedule, recent)

    def curve(self, context: Array) -> tuple[Array, Array]:
        """The level [repeat, auction], and the slope per unit of money [repeat, 1]."""
        first, last, bias, weight = self.trainer.parameters
        inputs = np.ones((len(first), first.shape[2], context.shape[1]), np.float32)
        inputs[:, :-1] = context.mT
        levels = levels_of(first, last, bias, inputs)[:, 0].astype(float)
        return levels, self._slope(weight)[:, 0] / self._unit

    def observe(self, feedback: Feedback) -> None:
        context = feedback.auctions.context
        bid = feedback.placed
        won = feedback.won
        if feedback.price is not None:
            # With the price known, so is the outcome of any other bid.
            nudge = _NEARBY * (2 * self._imagined.uniform(bid.shape[1]) - 1)
            other = feedback.bids.quote.amount * (1 + nudge)
            bid = np.dstack([bid, other]).reshape(len(bid), -1)
            won = bid >= feedback.price.repeat(2, axis=1)
            context = context.repeat(2, axis=1)
        self.history.append(PlacedBids(with_one(context), bid / self._unit, won), keep=bid > 0)
        self._wins += (won & (bid > 0)).sum(axis=1)

    def fit(self) -> None:
        ready = (self._wins > 0) & (self.history.sizes > 0)
        self.trainer.fit(self.gradients, self.history, ready, self._batches)

    def fit_and_forget(self) -> None:
        """Fit to the rows since the last call alone, each with a twin that bids zero and loses.

        The twins (Jeunen, Murphy and Allison, 2023) keep the slope positive when nearly all
        the rows are wins, as after a warm-up, or nearly all are losses.
        """
        inputs = self.history.filled().inputs
        zeros = np.zeros(inputs.shape[:2])
        self.history.append(PlacedBids(inputs, bid=zeros, won=zeros), keep=inputs[..., -1] > 0)
        self.fit()
        self.history.clear()

    def gradients(self, parameters: Sequence[Array], rows: Array) -> Sequence[Array]:
        """Of the mean cross-entropy."""
        first, last, bias, weight = parameters
        slope = self._slope(weight)
        *others, by_slope = gradients_of(first, last, bias, slope, rows)
        return *others, by_slope * slope if self._log_slope else by_slope

    def _slope(self, weight: Array) -> Array:
        # Learning its logarithm keeps it positive, and reaches prices of any size quickly.
        return np.exp(weight) if self._log_slope else weight
