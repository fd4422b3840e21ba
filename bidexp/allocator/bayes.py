"""A calibrated allocator: Bayesian logistic regression on context × ad and random features."""

import numpy as np

from bidexp.interfaces import Allocator, Auctions, Brief, Estimate, Feedback, Shape
from bidexp.models.rate_regression import RateRegression
from bidexp.models.warm_up import WarmUpSchedule
from bidexp.settings import Positive, Whole, settings

#: Integrates a smooth function against a standard normal.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
#: The posterior of a rare event's logit leans left, so a Gaussian's right tail inflates the mean
#: rate. This share of the inflation is taken back, and the rest serves as optimism.
_SKEW = 0.3


@settings
class BayesAllocator(WarmUpSchedule, Allocator):
    random_features: Whole
    gain: Positive
    forgets: bool = True
    wide_features: Whole = 0

    scaled = True
    warm_starts = True
    waits = False

    def footprint(self, shape: Shape) -> float:
        inputs = shape.context_dim + shape.feature_dim
        ad = min(shape.feature_dim, shape.agents * shape.ads)
        features = shape.context_dim * ad + inputs + max(self.random_features, self.wide_features)
        return (
            4.0 * shape.rows * inputs
            + 48.0 * features**2
            + 12.0 * self.interval * shape.ads * features
        )

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self.regression = RateRegression(
            brief,
            self.random_features,
            self.gain,
            forgets=self.forgets,
            wide_features=self.wide_features,
        )
        self._skew = (_SKEW * (1 - brief.rate_scale[..., None])).astype(np.float32)

    def estimate(self, auctions: Auctions) -> Estimate:
        mean, std = self.regression.predict(auctions)
        if self._skew.any():
            inflation = np.minimum(np.square(std), 4) / 2 * np.maximum(np.tanh(-mean / 2), 0)
            mean = mean - self._skew * inflation
        logits = mean + np.multiply.outer(_NODES.astype(np.float32), std)
        rates = 1 / (1 + np.exp(-logits.clip(-60, 60)))
        weights = _WEIGHTS / _WEIGHTS.sum()
        rate = np.tensordot(weights, rates, 1)
        return Estimate(rate, np.sqrt(np.tensordot(weights, np.square(rates - rate), 1)))

    def observe(self, feedback: Feedback) -> None:
        self.regression.observe(feedback)

    def update(self) -> None:
        self.regression.update()
