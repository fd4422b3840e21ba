"""The bootstrapped conversion-rate network (Park, 2023, sections 4.1 and 5)."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from bidexp.interfaces import EVEN_ODDS, Array, Auctions, Brief, Estimate, Feedback, pick
from bidexp.models.arrivals import Arrivals
from bidexp.models.history import History, with_one
from bidexp.models.rate_regression import RateRegression
from bidexp.models.schedule import Schedule
from bidexp.models.training import Trainer, cross_entropy_slopes, dense
from bidexp.streams import Streams


class WonAuctions(NamedTuple):
    """The columns of the rate network's history."""

    inputs: Any  # the context, the ad's features, and a 1 that spare rows lack
    converted: Any
    weights: Any  # one for each head
    guess: Any  # the logit that the network corrects, where it is not zero
    exposure: Any  # under a delay, the chance that a conversion would have arrived by now


class Network(Protocol):
    initial: Sequence[Array]  # parameters, each [repeat, ...]

    def __call__(self, parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
        """Logits [repeat, head, row] from inputs [repeat, input, row], whose last input is 1."""


class MultiHead:
    """One ReLU layer shared by all heads."""

    def __init__(
        self, random: Streams, inputs: int, hidden: int, heads: int, train_heads: bool
    ) -> None:
        trunk = dense(random, inputs, hidden)
        top = dense(random, hidden, heads)
        self._frozen: list[Tensor] = []
        self.initial: Sequence[Array] = [trunk, top[..., :-1], top[..., -1:]]
        if not train_heads:
            self._frozen = [torch.tensor(part, dtype=torch.float32) for part in self.initial[1:]]
            self.initial = [trunk]

    def __call__(self, parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
        trunk, heads, bias = *parameters, *(part.to(inputs.device) for part in self._frozen)
        return torch.baddbmm(bias, heads, torch.bmm(trunk, inputs).relu_())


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
        self.trainer = Trainer(network.initial, schedule, brief.device, recent)

    def estimate(self, auctions: Auctions) -> Estimate:
        shape = auctions.values.shape
        split = auctions.context.shape[-1]
        inputs = np.ones((shape[0], self._inputs, *shape[1:]), np.float32)
        inputs[:, :split] = auctions.context.mT[..., None]
        inputs[:, split:-1] = np.moveaxis(auctions.features, -1, 1)
        with torch.no_grad():
            rows = self.trainer.tensor(inputs).flatten(2)
            logits = self._network(self.trainer.parameters, rows)
            if self._guess:
                guess, guess_std = self._guess.predict(auctions)
                logits = logits + self.trainer.tensor(guess.repeat(shape[2], 2)).flatten(1)[:, None]
            rates = logits.sigmoid_()
            mean = rates.mean(dim=1, keepdim=True)
            std = (rates - mean).square_().mean(dim=1).sqrt_()
        rate, spread = (part.cpu().numpy().reshape(shape).astype(float) for part in (mean, std))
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
        self.trainer.fit(self.objective, self.history, ready, self._batches)

    def objective(self, parameters: Sequence[Tensor], rows: Tensor) -> tuple[Tensor, Tensor]:
        """The mean cross-entropy of each head, summed over heads."""
        batch = WonAuctions(*rows.split_with_sizes(self.history.widths, 1))
        logits = self._network(parameters, batch.inputs)
        if self._guess:
            logits = logits + batch.guess
        count = batch.inputs[:, -1:].sum(dim=2, keepdim=True).clamp_(min=1)
        slopes = cross_entropy_slopes(logits, batch.converted, batch.weights)
        if self._arrivals:
            # The rate is set against the conversions that there has been time for.
            slopes -= logits.detach().sigmoid() * (1 - batch.exposure) * batch.weights
        return logits, slopes.div_(count)

    def _correct_guess(self, regression: RateRegression) -> None:
        """After a refit every row's guess is renewed, lest the network correct it a second time."""
        self._guessed[regression.update()] = 0
        for repeat, model in enumerate(regression.models):
            rows = slice(self._guessed[repeat], None)
            inputs = regression.history.of(repeat).inputs[rows]
            self.history.of(repeat).guess[rows, 0] = model.logits(inputs)
        self._guessed[:] = self.history.sizes
