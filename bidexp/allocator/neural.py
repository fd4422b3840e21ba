"""The thesis's neural allocator. With one head it has no uncertainty, as in Greedy."""

from bidexp.interfaces import Allocator, Auctions, Brief, Estimate, Feedback
from bidexp.models.schedule import Schedule
from bidexp.settings import Count, settings


@settings
class NeuralAllocator(Allocator):
    heads: Count
    hidden: Count
    train_heads: bool
    interval: Count
    least_wins: Count
    training: Schedule

    @property
    def period(self) -> int:
        return self.interval

    def start(self, brief: Brief) -> None:
        # Imported here so that checking a config does not load torch.
        from bidexp.models.rate_network import MultiHead, RateModel

        inputs, random = brief.context_dim + brief.features.shape[-1], brief.random.child("initial")
        network = MultiHead(random, inputs, self.hidden, self.heads, self.train_heads)
        self.model = RateModel(brief, network, self.heads, self.training)

    def estimate(self, auctions: Auctions) -> Estimate:
        return self.model.estimate(auctions)

    def observe(self, feedback: Feedback) -> None:
        self.model.observe(feedback)

    def update(self) -> None:
        self.model.fit(self.least_wins)
