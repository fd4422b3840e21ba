"""The bootstrapped conversion-rate network (Park, 2023, sections 4.1 and 5)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import EVEN_ODDS, Array, Auctions, Brief, Estimate, Feedback, pick
from bidexp.models.arrivals import Arrivals
from bidexp.models.history import History, with_one
from bidexp.models.rate_regression import RateRegression
from bidexp.models.schedule import Schedule
from bidexp.models.training import Network, Trainer


class WonAuctions(NamedTuple):
    """The columns of the rate network's history."""

    inputs: Any  # the context, the ad's features, and a 1 that spare rows lack
    converted: Any
    weights: Any  # one for each head
    guess: Any  # the logit that the network corrects, where it is not zero
    exposure: Any  # under a delay, the chance that a conversion would have arrived by now


class RateModel:
    """Heads share each batch, and differ by a Poisson(1) weight per head and won auction."""

    def __init__(
        self, brief: Brief, network: Network, heads: int, schedule: Schedule, recent: bool = False
    ) -> None:
        self._network = network
        self._heads = heads
        self._inputs = brief.context_dim + brief.features.shape[-1] + 1
        self._weights = brief.random.child("weights")
        self._batches = brief.random.child("batches")
        informed = brief.predicted or brief.levels or brief.typical_rate is not EVEN_ODDS
        self._guess = (
            RateRegression(brief, random_features=None, forgets=recent) if informed else None
        )
        widths = WonAuctions(
            self._inputs, 1, heads, guess=int(bool(informed)), exposure=int(brief.delay > 0)
        )
        self._arrivals = Arrivals(brief) if brief.delay else None
        self.history = History(brief.repeats, brief.rows, widths)
        self._guessed = np.zeros(brief.repeats, np.int64)
        self.trainer = Trainer(network.initial, schedule, recent)

    def estimate(self, auctions: Auctions) -> Estimate:
        shape = auctions.values.shape
        split = auctions.context.shape[-1]
        inputs = np.ones((len(self._guessed), self._inputs, *shape[1:]), np.float32)
        inputs[:, :split] = auctions.context.mT[..., None]
        inputs[:, split:-1] = np.moveaxis(auctions.features, -1, 1)
        logits = self._network.logits(
            self.trainer.parameters, inputs.reshape(*inputs.shape[:2], -1)
        )
        if self._guess:
            guess, guess_std = self._guess.predict(auctions)
            logits += guess.repeat(shape[2], 2).reshape(shape[0], 1, -1)
        rate, spread = _mean_and_std(_sigmoid(logits)).reshape(2, *shape)
        if self._guess:
            spread = np.hypot(spread, rate * (1 - rate) * guess_std)
        return Estimate(rate, spread)

    def observe(self, feedback: Feedback) -> None:
        auctions = feedback.auctions
        won = feedback.won
        shape = won.shape[1], self._heads
        weights = np.ones((len(won), *shape))
        if self._heads > 1:
            weights = self._weights.draw(lambda rng: rng.poisson(size=shape))
        features = pick(auctions.features, feedback.bids.choice.ad)
        inputs = with_one(auctions.context, features)
        # `fit` fills these in.
        blanks = (np.zeros((*won.shape, width)) for width in self.history.widths[-2:])
        self.history.append(WonAuctions(inputs, feedback.converted, weights, *blanks), keep=won)
        for repeat, rows in enumerate(self._arrivals.observe(feedback) if self._arrivals else ()):
            self.history.of(repeat).converted[rows] = 1
        if self._guess:
            self._guess.observe(feedback)

    def fit(self, least_wins: int) -> None:
        if self._guess:
            self._correct_guess(self._guess)
        if self._arrivals:
            for repeat in range(len(self.history.sizes)):
                self.history.of(repeat).exposure[:, 0] = self._arrivals.exposure(repeat)
        ready = self.history.sizes >= least_wins
        self.trainer.fit(self.gradients, self.history, ready, self._batches)

    def gradients(self, parameters: Sequence[Array], rows: Array) -> Sequence[Array]:
        """Of the mean cross-entropy of each head, summed over heads."""
        batch = self.history.columns(rows)
        count = np.maximum(batch.inputs[:, -1:].sum(axis=2, keepdims=True), 1)

        def slopes(logits: Array) -> Array:
            if self._guess:
                logits += batch.guess
            errors = _sigmoid(logits)
            if self._arrivals:
                # The rate is set against the conversions that there has been time for.
                errors *= batch.exposure
            errors -= batch.converted
            errors *= batch.weights
            errors /= count
            return errors

        return self._network.gradients(parameters, rows, slopes)

    def _correct_guess(self, regression: RateRegression) -> None:
        """After a refit every row's guess is renewed, lest the network correct it a second time."""
        self._guessed[regression.update()] = 0
        for repeat, model in enumerate(regression.models):
            rows = slice(self._guessed[repeat], None)
            inputs = regression.history.of(repeat).inputs[rows]
            self.history.of(repeat).guess[rows, 0] = model.logits(inputs)
        self._guessed[:] = self.history.sizes


def _sigmoid(logits: Array) -> Array:
    """In place. On float32 it is several times as fast as scipy's."""
    with np.errstate(over="ignore"):
        odds_against = np.exp(np.negative(logits, out=logits), out=logits)
    odds_against += 1
    return np.reciprocal(odds_against, out=logits)


@compiled
def _mean_and_std(rates: Array) -> Array:
    """Over heads: [2, repeat, row] from [repeat, head, row]."""
    repeats, heads, rows = rates.shape
    moments = np.zeros((2, repeats, rows))
    for r in range(repeats):
        mean, variance = moments[0, r], moments[1, r]
        for head in range(heads):
            for row in range(rows):
                mean[row] += rates[r, head, row] * (1 / heads)
        for head in range(heads):
            for row in range(rows):
                variance[row] += (rates[r, head, row] - mean[row]) ** 2 * (1 / heads)
        np.sqrt(variance, variance)
    return moments
