"""The bootstrapped conversion-rate network (Park, 2023, sections 4.1 and 5)."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from bidexp.interfaces import Array, Auctions, Brief, Estimate, Feedback, pick
from bidexp.models.history import History, with_one
from bidexp.models.schedule import Schedule
from bidexp.models.training import Trainer, cross_entropy_slopes, dense
from bidexp.streams import Streams


class WonAuctions(NamedTuple):
    """The columns of the rate network's history."""

    inputs: Any  # the context, the ad's features, and a 1 that spare rows lack
    converted: Any
    weights: Any  # one for each head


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

    def __init__(self, brief: Brief, network: Network, heads: int, schedule: Schedule) -> None:
        self._network = network
        self._heads = heads
        self._inputs = brief.context_dim + brief.features.shape[-1] + 1
        self._weights = brief.random.child("weights")
        self._batches = brief.random.child("batches")
        self.history = History(brief.repeats, brief.steps, WonAuctions(self._inputs, 1, heads))
        self.trainer = Trainer(network.initial, schedule, brief.device)

    def estimate(self, auctions: Auctions) -> Estimate:
        shape = auctions.values.shape
        split = auctions.context.shape[-1]
        inputs = np.ones((shape[0], self._inputs, *shape[1:]), np.float32)
        inputs[:, :split] = auctions.context.mT[..., None]
        inputs[:, split:-1] = np.moveaxis(auctions.features, -1, 1)
        with torch.no_grad():
            rows = self.trainer.tensor(inputs).flatten(2)
            rates = self._network(self.trainer.parameters, rows).sigmoid_()
            mean = rates.mean(dim=1, keepdim=True)
            std = (rates - mean).square_().mean(dim=1).sqrt_()
        arrays = (part.cpu().numpy().reshape(shape) for part in (mean, std))
        return Estimate(*(array.astype(float) for array in arrays))

    def observe(self, feedback: Feedback) -> None:
        auctions = feedback.auctions
        won = feedback.won
        shape = won.shape[1], self._heads
        weights = np.ones((len(won), *shape))
        if self._heads > 1:
            weights = self._weights.draw(lambda rng: rng.poisson(size=shape))
        features = pick(auctions.features, feedback.bids.choice.ad)
        inputs = with_one(auctions.context, features)
        self.history.append(WonAuctions(inputs, feedback.converted, weights), keep=won)

    def fit(self, least_wins: int) -> None:
        ready = self.history.sizes >= least_wins
        self.trainer.fit(self.objective, self.history, ready, self._batches)

    def objective(self, parameters: Sequence[Tensor], rows: Tensor) -> tuple[Tensor, Tensor]:
        """The mean cross-entropy of each head, summed over heads."""
        batch = WonAuctions(*rows.split_with_sizes(self.history.widths, 1))
        logits = self._network(parameters, batch.inputs)
        count = batch.inputs[:, -1:].sum(dim=2, keepdim=True).clamp_(min=1)
        return logits, cross_entropy_slopes(logits, batch.converted, batch.weights).div_(count)
