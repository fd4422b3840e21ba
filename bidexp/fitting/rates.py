"""A log's conversion rates, with their posterior."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from bidexp.interfaces import EVEN_ODDS, Array, Brief
from bidexp.models.history import Labelled
from bidexp.models.rate_regression import RateRegression
from bidexp.tables.auction_log import Log

#: Of the rows that converted, and of those that did not, so many are kept, and stand for the rest.
_MOST_ROWS = 100_000
#: Up to this mean rate, the price's effect on the odds is as good as one on the rate.
_RARE = 0.05
_RANDOM_FEATURES, _GAIN = 40, 0.8


class RateFit:
    def __init__(self, log: Log, brief: Brief, fitted: Array, log_price: Array) -> None:
        """From the rows `fitted` whose outcome is known. `brief` has one repeat.

        `log_price` [row] is centred within each stratum of price.
        """
        rng = np.random.default_rng(0)
        shown = fitted[log.shown[fitted]]
        converted = log.converted[shown]
        self.conversions = int(converted.sum())
        self._trials = len(shown)
        mean_rate = (self.conversions + 0.5) / (self._trials + 1)
        classes = shown[~converted], shown[converted]
        samples = [rng.permutation(rows)[:_MOST_ROWS] for rows in classes]
        # [did not convert, did] how many rows each kept row stands for.
        weights = np.array([max(len(rows) / _MOST_ROWS, 1) for rows in classes])
        rows = rng.permutation(np.concatenate(samples))

        typical = brief.typical_rate if brief.predicted else min(mean_rate, EVEN_ODDS)
        self._log = log
        self._brief = replace(brief, typical_rate=typical, steps=1)
        self._priced = mean_rate < _RARE
        self._regression = RateRegression(self._brief, _RANDOM_FEATURES, _GAIN, priced=True)
        (self._model,) = self._regression.models
        inputs = self.inputs(rows)
        inputs[:, -1] = log_price[rows] * self._priced
        labels = log.converted[rows]
        # Sampling by outcome only shifts the intercept, which is set afresh below.
        self._model.shift_intercept(np.log(weights[0] / weights[1]))
        self._model.learn(Labelled(inputs, labels[:, None].astype(np.float32)))
        weight = weights[labels.astype(int)]
        logits = self._model.logits(inputs).astype(float)
        self._model.shift_intercept(_shift(logits, weight, mean_rate * weight.sum()))

    @property
    def power(self) -> float:
        """Within a stratum, the rate goes with this power of the price."""
        return float(self._model.weights[-2] * self._priced)

    def inputs(self, rows: Array) -> Array:
        """[row, input] at the stratum's usual price."""
        chunks = np.array_split(rows, 1 + len(rows) // 20_000)
        blocks = [self._log.auctions(self._brief, one[None], one * 0, 0) for one in chunks]
        inputs = [self._regression.inputs(block, block.features)[0, :, 0] for block in blocks]
        return np.concatenate(inputs)

    def rates(self, inputs: Array) -> Array:
        """[row] at the posterior's mode."""
        return np.asarray(expit(self._model.logits(inputs).astype(float)))

    def draw(self, rng: np.random.Generator, inputs: Array, rates: Array) -> tuple[Array, float]:
        """Rates [row] and a `power` from the posterior, given the `rates` at its mode."""
        model = self._model
        weights = model.weights + model.root @ rng.standard_normal(len(model.weights))
        logits = model.logits(inputs, weights) + model.effects.drawn(rng, model.codes(inputs))
        # Noise in the logits would raise the mean rate, so that has a posterior of its own.
        successes = self.conversions + 0.5
        failures = self._trials - self.conversions + 0.5
        luck = rng.beta(successes, failures) * (self._trials + 1) / successes
        total = min(luck * rates.sum(), 0.999999 * len(rates))
        logits += _shift(logits, np.ones(len(logits)), total)
        return expit(logits), float(weights[-2] * self._priced)


def _shift(logits: Array, weight: Array, total: float) -> float:
    """What to add to the logits for the weighted rates to sum to `total`."""
    shift = 0.0
    for _ in range(50):
        rates = expit(logits + shift)
        step = (total - weight @ rates) / (weight @ (rates * (1 - rates)) + 1e-300)
        shift += float(np.clip(step, -1, 1))
        if abs(step) < 1e-4:
            break
    return shift
