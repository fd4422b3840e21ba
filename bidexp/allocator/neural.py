"""The thesis's neural allocator. With one head it has no uncertainty, as in Greedy."""

from typing import Any

from pydantic import ImportString

from bidexp.interfaces import Allocator, Auctions, Brief, Estimate, Feedback, Shape
from bidexp.models.multi_head import MultiHead
from bidexp.models.rate_network import RateModel
from bidexp.models.schedule import Schedule
from bidexp.models.training import Network
from bidexp.settings import Count, settings


@settings
class NeuralAllocator(Allocator):
    module: ImportString[Any] | None
    heads: Count
    hidden: Count
    train_heads: bool
    interval: Count
    least_wins: Count
    training: Schedule
    forgets: bool = True

    scaled = True
    warm_starts = True
    waits = False
    uses_device = True

    @property
    def period(self) -> int:
        return self.interval

    def footprint(self, shape: Shape) -> float:
        width = shape.context_dim + shape.feature_dim + self.heads + 2
        rows = max(
            min(self.interval, shape.steps, 4096) * shape.ads, self.training.batch or shape.rows
        )
        return 4.0 * (
            shape.rows * width + 3 * rows * (width + self.hidden) + 8 * width * self.hidden
        )

    def start(self, brief: Brief) -> None:
        network = self._network(brief)
        self.model = RateModel(
            brief, network, self.heads, self.training, self.forgets and brief.drifts
        )

    def estimate(self, auctions: Auctions) -> Estimate:
        return self.model.estimate(auctions)

    def observe(self, feedback: Feedback) -> None:
        self.model.observe(feedback)

    def update(self) -> None:
        self.model.fit(self.least_wins)

    def _network(self, brief: Brief) -> Network:
        inputs = brief.context_dim + brief.features.shape[-1]
        random = brief.random.child("initial")
        if self.module:
            from bidexp.models.torch_networks import PlainModule  # loads torch

            return PlainModule(self.module, random, inputs, self.heads, brief.device)
        network = MultiHead(random, inputs, self.hidden, self.heads, self.train_heads)
        if brief.device == "cpu":
            return network
        from bidexp.models.torch_networks import TorchMultiHead

        return TorchMultiHead(network, inputs, brief.device)
