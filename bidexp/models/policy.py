"""A Gaussian bidding policy, and the estimators of its value that train it (Park, 2023, A.1.3).

Money is in `Brief.bid_unit`. Tensors are [repeat, 1, row] unless they say otherwise.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bidexp.interfaces import Array, Brief, Choice, Feedback
from bidexp.models.history import History, with_one
from bidexp.models.schedule import Schedule
from bidexp.models.torch_networks import backward, differentiable, tensor
from bidexp.models.training import Trainer, dense

#: A policy's standard deviation stays between these multiples of the worth.
_SPREAD = 0.01, 0.5
#: It bids on a rate of at most this many `Brief.rate_scale`: prices do not follow outliers.
_MOST_WORTH = 3.0
#: Integrates a smooth function against a standard normal.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)

#: The expected reward of bids [repeat, any, row], according to a model.
RewardModel = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Log:
    bid: Tensor
    log_density: Tensor  # of the bid, under the policy that drew it
    reward: Tensor


class LoggedBids(NamedTuple):
    """The columns of the policy's history."""

    inputs: Any  # the context, the estimated rate, and a 1
    worth: Any
    bid: Any
    log_density: Any
    reward: Any
    level: Any  # of the reward model's win curve, filled in before each fit
    slope: Any


def log_density(bid: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    z = (bid - mean) / std
    return -z.square() / 2 - std.log() - math.log(2 * math.pi) / 2


def policy_value(
    mean: Tensor, std: Tensor, log: Log, model: RewardModel | None, clip: float = math.inf
) -> Tensor:
    """Each row's estimate of what a Gaussian policy earns: IPS, or doubly robust given a model."""
    weight = (log_density(log.bid, mean, std) - log.log_density).clamp(max=math.log(clip)).exp()
    if model is None:
        return weight * log.reward
    nodes, weights = (mean.new_tensor(part)[:, None] for part in (_NODES, _WEIGHTS))
    direct = (model(mean + std * nodes) * weights).sum(dim=1, keepdim=True) / weights.sum()
    return direct + weight * (log.reward - model(log.bid))


class GaussianPolicy:
    """From the context and the estimated rate, a mean and a spread in proportion to the worth."""

    def __init__(self, brief: Brief, hidden: int, spread: float, schedule: Schedule) -> None:
        self._unit = brief.bid_unit
        self._rate_scale = brief.rate_scale
        self._inputs = brief.context_dim + 2
        self._batches = brief.random.child("policy batches")
        self.history = History(
            brief.repeats, brief.rows, LoggedBids(self._inputs, 1, 1, 1, 1, 1, 1)
        )
        first = dense(brief.random.child("policy"), self._inputs - 1, hidden)
        start = (spread - _SPREAD[0]) / (_SPREAD[1] - _SPREAD[0])
        logit = math.log(start / (1 - start))
        bias = np.tile([[0.0], [logit]], (brief.repeats, 1, 1))
        initial = [first, np.zeros((brief.repeats, 2, hidden)), bias]
        self.trainer = Trainer(initial, schedule)
        self._device = brief.device

    def distribution(self, context: Array, choice: Choice) -> tuple[Array, Array]:
        """The bid's mean and standard deviation in money, each [repeat, auction]."""
        inputs = self._observed(context, choice).mT
        parameters = [tensor(part, self._device) for part in self.trainer.parameters]
        shares = _shares(parameters, tensor(inputs, self._device))
        mean, std = (share[:, 0].cpu().numpy() * self._worth(choice) for share in shares)
        return mean, std

    def observe(self, feedback: Feedback) -> None:
        choice = feedback.bids.choice
        quote = feedback.bids.quote
        unit = self._unit
        reward = choice.value * feedback.converted - feedback.paid
        ones = np.ones(reward.shape)
        rows = LoggedBids(
            inputs=self._observed(feedback.auctions.context, choice),
            worth=self._worth(choice) / unit,
            bid=quote.amount / unit,
            log_density=quote.log_density + np.log(unit),
            reward=reward / unit,
            level=ones,
            slope=ones,
        )
        self.history.append(rows)

    def fit(
        self, entropy: float, clip: float, curve: Callable[[Array], tuple[Array, Array]] | None
    ) -> None:
        """Climb the estimated value, then discard the data. With a win `curve` it is DR."""
        if not self.history.sizes.any():
            return
        if curve is not None:
            logged = self.history.filled()
            level, slope = curve(logged.inputs[..., :-2])
            logged.level[..., 0] = level
            logged.slope[..., 0] = slope * self._unit

        def gradients(live: Sequence[Array], rows: Array) -> Sequence[Array]:
            parameters = differentiable(live, self._device)
            batch = self.history.columns(tensor(rows, self._device))
            mean, std = (share * batch.worth for share in _shares(parameters, batch.inputs))

            def model(bids: Tensor) -> Tensor:
                chance = torch.sigmoid(batch.level + batch.slope * bids)
                return torch.mul(chance, batch.worth - bids)

            log = Log(batch.bid, batch.log_density, batch.reward)
            value = policy_value(mean, std, log, model if curve else None, clip)
            gain = value + entropy * std.log()
            return backward(gain, torch.full_like(gain, -1 / gain.shape[-1]), parameters)

        self.trainer.fit(gradients, self.history, self.history.sizes > 0, self._batches)
        self.history.clear()

    def _observed(self, context: Array, choice: Choice) -> Array:
        return with_one(context, self._rate(choice) / self._rate_scale)

    def _rate(self, choice: Choice) -> Array:
        return np.asarray(np.minimum(choice.rate, _MOST_WORTH * self._rate_scale))

    def _worth(self, choice: Choice) -> Array:
        # A worth of zero would leave the bid without a density.
        return np.asarray(np.maximum(choice.value * self._rate(choice), 1e-9 * self._unit))


def _shares(parameters: Sequence[Tensor], inputs: Tensor) -> tuple[Tensor, Tensor]:
    first, last, bias = parameters
    hidden = torch.bmm(first, inputs).relu_()
    outputs = torch.baddbmm(bias, last, hidden).sigmoid()
    mean, spread = outputs.split(1, 1)
    return 2 * mean, _SPREAD[0] + (_SPREAD[1] - _SPREAD[0]) * spread
