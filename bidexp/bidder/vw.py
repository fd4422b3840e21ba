"""Vowpal Wabbit's contextual bandit over a list of bids, each a share of what a win is worth."""

from typing import Annotated

import numpy as np
from pydantic import Field

from bidexp.interfaces import Array, Auctions, Bidder, Brief, Choice, Feedback, Quote
from bidexp.models.square_cb import SquareCb, SquareCbSettings, drawn, namespace
from bidexp.settings import Positive, settings


@settings
class VwBidder(SquareCbSettings, Bidder):
    """A cost is the expected loss on a win, which is far less noisy than the realised one."""

    shadings: Annotated[list[Positive], Field(min_length=2)]

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._unit = brief.bid_unit
        self._shadings = np.array(self.shadings)
        self._actions = [f"|a shading{number}" for number in range(len(self.shadings))]
        self._bandits = [SquareCb(self.gamma, self.lr, self.power_t) for _ in range(brief.repeats)]

    def bid(self, auctions: Auctions, choice: Choice) -> Quote:
        chances = np.zeros((*choice.ad.shape, len(self._actions)))
        for repeat, bandit in enumerate(self._bandits):
            for auction, context in enumerate(self._contexts(auctions, choice.worth, repeat)):
                chances[repeat, auction] = bandit.chances(context, self._actions)
        action = drawn(chances, self.brief.random.uniform(len(auctions.step)))
        return Quote(self._shadings[action] * choice.worth)

    def observe(self, feedback: Feedback) -> None:
        worth = feedback.bids.choice.worth
        shading = feedback.placed / np.maximum(worth, 1e-300)
        action = abs(shading[..., None] - self._shadings).argmin(axis=-1)
        costs = feedback.won * (feedback.paid - worth) / self._unit
        for repeat, bandit in enumerate(self._bandits):
            contexts = self._contexts(feedback.auctions, worth, repeat)
            for auction in np.flatnonzero(feedback.placed[repeat]):
                played = self._actions[action[repeat, auction]]
                bandit.note(contexts[auction], played, costs[repeat, auction])

    def update(self) -> None:
        for bandit in self._bandits:
            bandit.learn()

    def _contexts(self, auctions: Auctions, worth: Array, repeat: int) -> list[str]:
        own = worth[repeat] / self._unit[repeat]
        return namespace("c", np.column_stack([auctions.context[repeat], own, own**2]))
