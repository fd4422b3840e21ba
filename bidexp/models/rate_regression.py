"""Logistic regression of conversions, as a correction to a first guess of the rate.

    logit = guess + level + Σ effect of each category's level + features of the context and the ad

The guess is a log's prediction, with a slope and a bend to learn, or else the typical rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from bidexp.interfaces import EVEN_ODDS, Array, Auctions, Brief, Feedback, pick
from bidexp.models.arrivals import Arrivals
from bidexp.models.history import History, Labelled
from bidexp.models.laplace import Laplace, Prior
from bidexp.models.level_effects import LevelEffects
from bidexp.models.random_layer import RandomLayer, sine_layers, tanh_layers

#: It widens once the random units' variance is this many times its guess, on this many of each
#: outcome. A bilinear truth leaves that variance far below its guess.
_NONLINEAR, _LEAST_OUTCOMES = 1.0, 40
#: A prediction is bent once its logit is this far above the typical one.
_BEND = 2.5
#: The logarithm of price ÷ predicted worth is cut to this, and its weight to this range.
_PRICE_RANGE, _PRICE_WEIGHTS = 3.0, (-0.6, 0.6)


@dataclass(frozen=True)
class Layout:
    """How many of a row's inputs, after its levels, are of each kind."""

    context: int
    ad: int
    prediction: int  # its logit less the typical one, if there is a prediction
    price: int  # in second price, the log of the price ÷ the predicted worth


class RateRegression:
    """One posterior for each repeat."""

    def __init__(
        self,
        brief: Brief,
        random_features: int | None,
        gain: float = 1.0,
        priced: bool = False,
        forgets: bool = False,
        wide_features: int = 0,
    ) -> None:
        """Without `random_features` it ignores the context and the ad, and corrects the guess.

        The last input is the price's if it is `priced`, as it always is for a prediction in
        second price. If the truth proves nonlinear, `wide_features` sinusoids replace the
        `random_features`.
        """
        plain = random_features is None
        self._typical = logit(brief.rate_scale * EVEN_ODDS)  # [repeat, 1]
        self._basis = _ad_basis(brief.features)[..., : 0 if plain else None]
        priced = priced or (brief.predicted and brief.rule == "second_price")
        context = 0 if plain else brief.context_dim
        self._layout = Layout(context, self._basis.shape[-1], int(brief.predicted), int(priced))
        self._new_model = partial(_model, self._layout, brief.levels, forgets)
        self._rate_scale = brief.rate_scale[:, 0]
        layers = tanh_layers(brief.random, context, self._layout.ad, random_features or 0, gain)
        self.models = list(map(self._new_model, layers, self._rate_scale))
        self._wide: dict[int, RandomLayer] = {}  # for each repeat that may yet widen
        # The evidence for widening is in the units that see both a context and an ad.
        if wide_features and context and all(layers[0].groups):
            random = brief.random.child("wide")
            self._wide = dict(
                enumerate(sine_layers(random, context, self._layout.ad, wide_features))
            )
        self._width = len(brief.levels) + sum(vars(self._layout).values())
        self.history = History(brief.repeats, brief.rows, Labelled(self._width, 1))
        self._arrivals = Arrivals(brief) if brief.delay else None

    def predict(self, auctions: Auctions) -> tuple[Array, Array]:
        """The posterior mean and standard deviation of each logit, [repeat, auction, ad]."""
        features = auctions.features if self._layout.ad else auctions.features[:, :, :1]
        inputs = self.inputs(auctions, features)
        rows = inputs.reshape(len(inputs), inputs.shape[1] * inputs.shape[2], self._width)
        moments = [model.predict(own) for model, own in zip(self.models, rows, strict=True)]
        mean, std = np.stack(moments, axis=1).reshape(2, *inputs.shape[:3])
        if self._layout.price:
            mean = self._at_break_even(mean, auctions)
        return mean, std

    def inputs(self, auctions: Auctions, features: Array, price: Array | None = None) -> Array:
        """[repeat, auction, ad, input]. By default the price is the predicted worth."""
        layout = self._layout
        inputs = np.zeros((*features.shape[:3], self._width), np.float32)
        start = 0
        if auctions.categories is not None:
            start = auctions.categories.shape[-1]
            inputs[..., :start] = auctions.categories[:, :, None]
        split = start + layout.context
        end = split + layout.ad
        inputs[..., start:split] = auctions.context[:, :, None, : layout.context]
        inputs[..., split:end] = features @ self._basis[:, None]
        if layout.prediction:
            inputs[..., end] = (logit(_given(auctions)) - self._typical)[..., None]
        if layout.price and price is not None:
            rate = price / np.maximum(auctions.values[..., 0], 1e-300)
            inputs[..., -1] = _log_ratio(rate, _given(auctions))[..., None]
        return inputs

    def observe(self, feedback: Feedback) -> None:
        ad = pick(feedback.auctions.features, feedback.bids.choice.ad)
        inputs = self.inputs(feedback.auctions, ad[:, :, None], feedback.paid)[:, :, 0]
        self.history.append(Labelled(inputs, feedback.converted), keep=feedback.won)
        for repeat, rows in enumerate(self._arrivals.observe(feedback) if self._arrivals else ()):
            self.history.of(repeat).label[rows] = 1

    def update(self) -> list[int]:
        """Returns the repeats that were refitted."""
        refitted = []
        for repeat, model in enumerate(self.models):
            exposure = self._arrivals.exposure(repeat) if self._arrivals else None
            rows = self.history.of(repeat)
            if model.learn(rows, exposure):
                refitted.append(repeat)
                if repeat in self._wide and _is_nonlinear(model, rows.label):
                    wide = self._new_model(self._wide.pop(repeat), self._rate_scale[repeat])
                    wide.learn(rows, exposure)
                    self.models[repeat] = wide
        return refitted

    def _at_break_even(self, logits: Array, auctions: Auctions) -> Array:
        """A second-price bid decides only auctions that cost that much, so it takes their rate."""
        weights = np.array([model.weights[-2] for model in self.models]).clip(*_PRICE_WEIGHTS)
        given = _given(auctions)[..., None]
        solved = logits
        for _ in range(4):
            solved = logits + weights[:, None, None] * _log_ratio(expit(solved), given)
        return solved


def _given(auctions: Auctions) -> Array:
    assert auctions.given_rate is not None
    return auctions.given_rate.clip(1e-7, 1 - 1e-7)


def _log_ratio(rate: Array, given: Array) -> Array:
    return np.asarray(np.log(np.maximum(rate, 1e-300) / given).clip(-_PRICE_RANGE, _PRICE_RANGE))


def _ad_basis(features: Array) -> Array:
    """[repeat, feature, direction]. Fewer ads than features span only that many directions."""
    repeats, agents, ads, dim = features.shape
    if agents * ads == 1:
        return np.zeros((repeats, dim, 0))
    if agents * ads >= dim:
        return np.broadcast_to(np.eye(dim), (repeats, dim, dim))
    basis = np.linalg.qr(features.reshape(repeats, -1, dim).mT).Q
    return np.asarray(basis * np.sqrt(agents * ads / dim))


def _is_nonlinear(model: Laplace, labels: Array) -> bool:
    conversions = labels.sum()
    if min(conversions, len(labels) - conversions) < _LEAST_OUTCOMES:
        return False
    # The groups of `_model` whose units see the context.
    return bool(model.evidence[[2, 4]].mean() > _NONLINEAR)


def _model(
    layout: Layout, levels: Sequence[int], forgets: bool, layer: RandomLayer, rate_scale: float
) -> Laplace:
    """The priors are in the order of `_features`.

    Where conversions are rare, a wide prior would mean rates many times apart, and there is
    little evidence to narrow it. So it starts narrow, most of all on what is not linear.
    """
    width = max(rate_scale**0.125, 0.2)
    nonlinear = width * max(rate_scale ** (1 / 3), 0.1)
    level = max(3 * rate_scale ** (1 / 3), 0.7)
    by_level = 0.7
    guess_weight = 1 + 7 * (1 - rate_scale)
    if layout.prediction:
        # Its model has probably seen the same features.
        width, nonlinear, level, by_level, guess_weight = 0.07, 0.02, 0.5, 0.3, 1
    shared, own, joint = layer.groups
    priors = [
        Prior(layout.context * layout.ad, std=2.0 * width),
        Prior(layout.context + layout.ad, std=(0.5 if layout.ad else 2.0) * width),
        Prior(shared, std=1.4 * nonlinear),
        Prior(own, std=0.7 * nonlinear),
        Prior(joint, std=1.4 * nonlinear),
        Prior(layout.prediction, std=0.2, mean=1.0, adapts=False),
        # The highest predictions of a model are the likeliest to be its errors.
        Prior(layout.prediction, std=0.3, mean=-0.3, adapts=False),
        Prior(layout.price, std=0.15, adapts=False),
        Prior(1, std=level, mean=logit(rate_scale * EVEN_ODDS), adapts=False),
    ]
    features = partial(_features, layer, layout)
    return Laplace(
        priors, features, LevelEffects(levels, by_level), guess_weight=guess_weight, forgets=forgets
    )


def _features(layer: RandomLayer, layout: Layout, inputs: Array) -> Array:
    """[row, feature] from [row, input]. Built with rows last, which is faster."""
    columns = np.ascontiguousarray(inputs.T)
    plain = columns[: layout.context + layout.ad]
    context = plain[: layout.context]
    ad = plain[layout.context :]
    products = len(context) * len(ad)
    linear_end = products + len(plain)
    units_end = linear_end + sum(layer.groups)
    size = units_end + 2 * layout.prediction + layout.price + 1
    features = np.ones((size, len(inputs)), np.float32)
    by_pair = features[:products].reshape(len(context), len(ad), len(inputs))
    np.multiply(context[:, None], ad, out=by_pair)
    features[products:linear_end] = plain
    layer.activate(plain, out=features[linear_end:units_end])
    if layout.prediction:
        prediction = columns[len(plain)]
        features[units_end] = prediction
        features[units_end + 1] = np.maximum(prediction - _BEND, 0)
    if layout.price:
        features[-2] = columns[-1]
    return features.T
