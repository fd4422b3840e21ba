"""Vowpal Wabbit's contextual bandit over the ads. It learns from the auctions that are won."""

from typing import Literal

import numpy as np
from scipy.special import expit

from bidexp.interfaces import EVEN_ODDS, Allocator, Auctions, Brief, Estimate, Feedback, pick
from bidexp.models.square_cb import EstimateWithChances, SquareCb, SquareCbSettings, namespace
from bidexp.settings import settings


@settings
class VwAllocator(SquareCbSettings, Allocator):
    """With the squared loss, a cost is the money that an ad pays below a typical ad's.

    With the logistic loss it is the failure to convert, which cannot tell what ads pay.
    """

    loss: Literal["squared", "logistic"]

    def offers(self) -> frozenset[str]:
        return frozenset({"chances"})

    def start(self, brief: Brief) -> None:
        super().start(brief)
        self._logistic = self.loss == "logistic"
        self._unit = brief.unit
        self._typical = brief.bid_unit * EVEN_ODDS
        options = self.gamma, self.lr, self.power_t, self._logistic
        self._bandits = [SquareCb(*options) for _ in range(brief.repeats)]
        self._inventories: dict[bytes, list[str]] = {}

    def estimate(self, auctions: Auctions) -> Estimate:
        chances, costs = np.zeros((2, *auctions.values.shape))
        for repeat, bandit in enumerate(self._bandits):
            for auction, context in enumerate(_contexts(auctions, repeat)):
                ads = self._ads(auctions, repeat, auction)
                chances[repeat, auction] = bandit.chances(context, ads)
                costs[repeat, auction] = bandit.costs(ads)
        worth = self._typical[..., None] - costs * self._unit[..., None]
        rates = expit(-costs) if self._logistic else worth / np.maximum(auctions.values, 1e-300)
        return EstimateWithChances(rates.clip(0, 1), np.zeros_like(rates), chances)

    def observe(self, feedback: Feedback) -> None:
        auctions = feedback.auctions
        ad = feedback.bids.choice.ad
        pay = pick(auctions.values, ad) * feedback.converted
        costs = (
            1.0 - 2 * feedback.converted if self._logistic else (self._typical - pay) / self._unit
        )
        for repeat, bandit in enumerate(self._bandits):
            contexts = _contexts(auctions, repeat)
            for auction in np.flatnonzero(feedback.won[repeat]).tolist():
                played = self._ads(auctions, repeat, auction)[ad[repeat, auction]]
                bandit.note(contexts[auction], played, costs[repeat, auction])

    def update(self) -> None:
        for bandit in self._bandits:
            bandit.learn()
        self._inventories = {}

    def _ads(self, auctions: Auctions, repeat: int, auction: int) -> list[str]:
        """Each ad's features and its own name, times its value where costs are money."""
        features = auctions.features[repeat, auction]
        values = auctions.values[repeat, auction] / self._unit[repeat]
        agent = auctions.agent[auction]
        key = features.tobytes() + values.tobytes() + agent.tobytes()
        if key not in self._inventories:
            scale = np.ones_like(values) if self._logistic else values
            lines = namespace("a", np.column_stack([features * scale[:, None], scale]))
            self._inventories[key] = [
                f"{line} ad{agent}_{ad}:{scale[ad]:.5g}" for ad, line in enumerate(lines)
            ]
        return self._inventories[key]


def _contexts(auctions: Auctions, repeat: int) -> list[str]:
    """With a log's predicted rate, if it has one."""
    given = [] if auctions.given_rate is None else [auctions.given_rate[repeat]]
    return namespace("c", np.column_stack([auctions.context[repeat], *given]))
