"""One advertiser: Algorithm 1 of Park (2023), with each line left to a component."""

from dataclasses import dataclass, replace

import numpy as np

from bidexp.interfaces import (
    Allocator,
    Array,
    Auctions,
    Bidder,
    Bids,
    Brief,
    Budget,
    Component,
    Exploration,
    Feedback,
    highest,
    pick,
)

_NO_EXPLORATION = Exploration()


class ComponentError(Exception):
    """A component returned something unusable."""


@dataclass(frozen=True)
class Learner:
    allocator: Allocator
    bidder: Bidder
    exploration: Exploration
    budget: Budget

    @property
    def components(self) -> dict[str, Component]:
        return vars(self)

    def start(self, brief: Brief) -> None:
        for name, component in self.components.items():
            truth = brief.truth if "truth" in component.needs else None
            component.start(replace(brief, random=brief.random.child(name), truth=truth))

    def act(self, auctions: Auctions) -> Bids:
        """Lines 5 to 8, for a block of auctions."""
        ads = auctions.values.shape
        estimate = self.allocator.estimate(auctions)  # line 5
        self._check("allocator", ads, mean=estimate.mean, std=estimate.std)
        _, appraisal = highest(auctions.values, estimate.mean)

        def decide(discount: Array | float = 1.0, explore: bool = True) -> Bids:
            exploration = self.exploration if explore else _NO_EXPLORATION
            choice = exploration.choose(auctions, estimate)  # line 6
            self._check("exploration", ads[:2], ad=choice.ad, rate=choice.rate)
            choice = replace(choice, rate=choice.rate * discount, appraisal=appraisal)
            quote = self.bidder.bid(auctions, choice)  # line 7
            self._check("bidder", ads[:2], bid=quote.amount)
            amount = exploration.overbid(auctions, choice, quote)  # line 8
            self._check("exploration", ads[:2], bid=amount)
            return Bids(choice, pick(estimate.mean, choice.ad), quote, amount)

        bids = self.budget.pace(auctions, decide)
        self._check("budget", ads[:2], bid=bids.amount)
        return bids

    def learn(self, feedback: Feedback) -> None:
        """Lines 10 to 15."""
        for component in self.components.values():
            period = component.period
            component.observe(feedback)
            if period and feedback.auctions.stop % period == 0:
                component.update()

    def _check(self, group: str, shape: tuple[int, ...], **arrays: Array) -> None:
        for name, array in arrays.items():
            if np.shape(array) != shape:
                fault = f"has shape {np.shape(array)}, not {shape}"
            elif not np.isfinite(array).all():
                fault = "is NaN or infinite"
            else:
                continue
            culprit = type(self.components[group]).__name__
            raise ComponentError(f"{group} {culprit}: its {name} {fault}")
