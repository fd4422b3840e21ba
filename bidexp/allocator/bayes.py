"""A calibrated allocator: Bayesian logistic regression on context × ad and random features."""

from functools import partial

import numpy as np

from bidexp.interfaces import Allocator, Array, Auctions, Brief, Estimate, Feedback, Shape, pick
from bidexp.models.history import History, Labelled
from bidexp.models.laplace import Laplace, Prior
from bidexp.models.warm_up import WarmUpSchedule
from bidexp.settings import Positive, Whole, settings

#: Integrates a smooth function against a standard normal.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@settings
class BayesAllocator(WarmUpSchedule, Allocator):
    random_features: Whole
    gain: Positive

    def footprint(self, shape: Shape) -> float:
        inputs = shape.context_dim + shape.feature_dim
        ad = min(shape.feature_dim, shape.agents * shape.ads)
        features = shape.context_dim * ad + inputs + self.random_features
        return (
            4.0 * shape.steps * inputs
            + 48.0 * features**2
            + 12.0 * self.interval * shape.ads * features
        )

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._basis = _ad_basis(brief.features)
        context = brief.context_dim
        ad = self._basis.shape[-1]
        self._dims = context, ad
        # A third of the random units see the context alone. A sixth see the ad alone, sharply
        # enough to give each ad an effect of its own.
        shared = self.random_features // 3
        own = self.random_features // 6
        layers = brief.random.normal(context + ad + 1, self.random_features).astype(np.float32)
        layers[:, :-1] *= self.gain / np.sqrt(context + ad)
        layers[:, context:-1, :shared] = 0
        layers[:, :context, shared : shared + own] = 0
        layers[:, context:-1, shared : shared + own] *= 4
        priors = [
            Prior(context * ad, std=2.0),
            Prior(context + ad, std=0.5),
            Prior(shared, std=1.4),
            Prior(own, std=0.7),
            Prior(self.random_features - shared - own, std=1.4),
            Prior(1, std=3.0, adapts=False),
        ]
        self._features = [partial(_features, layer, context) for layer in layers]
        self.models = [Laplace(priors, features) for features in self._features]
        self._history = History(brief.repeats, brief.steps, Labelled(context + ad, 1))

    def logits(self, auctions: Auctions) -> tuple[Array, Array]:
        """The posterior mean and standard deviation of each logit, [repeat, auction, ad]."""
        shape = auctions.values.shape
        split = self._dims[0]
        inputs = np.empty((*shape, sum(self._dims)), np.float32)
        inputs[..., :split] = auctions.context[:, :, None]
        inputs[..., split:] = auctions.features @ self._basis[:, None]
        rows = inputs.reshape(shape[0], shape[1] * shape[2], inputs.shape[-1])
        parts = zip(self.models, self._features, rows, strict=True)
        mean, std = np.stack([model.predict(f(own)) for model, f, own in parts], axis=1)
        return mean.reshape(shape), std.reshape(shape)

    def estimate(self, auctions: Auctions) -> Estimate:
        mean, std = self.logits(auctions)
        logits = mean + np.multiply.outer(_NODES.astype(np.float32), std)
        rates = 1 / (1 + np.exp(-logits.clip(-60, 60)))
        weights = _WEIGHTS / _WEIGHTS.sum()
        rate = np.tensordot(weights, rates, 1)
        return Estimate(rate, np.sqrt(np.tensordot(weights, np.square(rates - rate), 1)))

    def observe(self, feedback: Feedback) -> None:
        ad = pick(feedback.auctions.features, feedback.bids.choice.ad) @ self._basis
        inputs = np.dstack([feedback.auctions.context, ad])
        self._history.append(Labelled(inputs, feedback.converted), keep=feedback.won)

    def update(self) -> None:
        for repeat, model in enumerate(self.models):
            model.learn(self._history.of(repeat))


def _ad_basis(features: Array) -> Array:
    """[repeat, feature, direction]. Fewer ads than features span only that many directions."""
    repeats, agents, ads, dim = features.shape
    if agents * ads >= dim:
        return np.broadcast_to(np.eye(dim), (repeats, dim, dim))
    basis = np.linalg.qr(features.reshape(repeats, -1, dim).mT).Q
    return np.asarray(basis * np.sqrt(agents * ads / dim))


def _features(layer: Array, split: int, inputs: Array) -> Array:
    """[row, feature] from [row, context then ad]. Built with rows last, which is faster."""
    columns = np.ascontiguousarray(inputs.T)
    context = columns[:split]
    ad = columns[split:]
    products = len(context) * len(ad)
    linear_end = products + len(columns)
    units = layer.shape[1]
    features = np.ones((linear_end + units + 1, len(inputs)), np.float32)
    by_pair = features[:products].reshape(split, len(ad), len(inputs))
    np.multiply(context[:, None], ad, out=by_pair)
    features[products:linear_end] = columns
    activations = layer[:-1].T @ columns + layer[-1:].T
    np.tanh(activations, out=features[linear_end:-1])
    return features.T
