"""One advertiser: Algorithm 1 of Park (2023), with each line left to a component."""

from dataclasses import replace
from functools import partial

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
    ComponentError,
    Estimate,
    Exploration,
    Feedback,
    Quote,
    Score,
    highest,
    pick,
)
from bidexp.metrics import STANDARD, Metric
from bidexp.streams import Checkpoint

_NO_EXPLORATION = Exploration()


class Learner:
    def __init__(
        self, allocator: Allocator, bidder: Bidder, exploration: Exploration, budget: Budget
    ) -> None:
        self.allocator = allocator
        self.bidder = bidder
        self.exploration = exploration
        self.budget = budget
        self.components: dict[str, Component] = {
            "allocator": allocator,
            "bidder": bidder,
            "exploration": exploration,
            "budget": budget,
        }
        self._checkpoint = Checkpoint()

    @property
    def metrics(self) -> list[Metric]:
        return [metric for part in self.components.values() for metric in part.metrics]

    def start(self, brief: Brief) -> None:
        allowance = brief.allowance
        self._caps_exploring = allowance is not None and allowance.covers == "exploration"
        self._campaign = None if self._caps_exploring else allowance
        for name, component in self.components.items():
            own = replace(
                brief,
                random=brief.random.child(name, self._checkpoint),
                truth=brief.truth if "truth" in component.needs else None,
                allowance=allowance if component is self.budget else self._campaign,
            )
            component.start(own)

    def act(self, auctions: Auctions) -> Bids:
        """Lines 5 to 8, for a block of auctions."""
        estimate = self.allocator.estimate(auctions)  # line 5
        self._check("allocator", auctions.values.shape, mean=estimate.mean, std=estimate.std)
        self._checkpoint.clear()
        decide = partial(self._decide, auctions, estimate)
        bids = self.budget.pace(auctions, decide)
        self._check_bids("budget", auctions, bids)
        if self._caps_exploring:
            bids = replace(bids, greedy_amount=decide(explore=False).amount)
        return bids

    def _decide(
        self,
        auctions: Auctions,
        estimate: Estimate,
        discount: Array | float = 1.0,
        explore: bool = True,
    ) -> Bids:
        """Lines 6 to 8. A budget may ask again, and gets the same random numbers."""
        shape = auctions.values.shape[:2]
        exploration = self.exploration if explore else _NO_EXPLORATION
        _, expected_value = highest(auctions.values, estimate.mean)
        with self._checkpoint:
            choice = exploration.choose(auctions, estimate)  # line 6
            self._check("exploration", shape, rate=choice.rate, value=choice.value)
            self._check_ad("exploration", auctions, choice.ad)
            choice = replace(choice, rate=choice.rate * discount, expected_value=expected_value)

            quote = self.bidder.bid(auctions, choice)  # line 7
            self._check("bidder", shape, bid=quote.amount)
            self._check_value_function("bidder", quote)

            amount = exploration.overbid(auctions, choice, quote)  # line 8
            self._check("exploration", shape, bid=amount)
        return Bids(choice, pick(estimate.mean, choice.ad), quote, amount)

    def next_update(self, clock: int) -> int | None:
        """The auction count at which any component next learns."""
        updates = (component.next_update(clock) for component in self.components.values())
        return min((update for update in updates if update and update > clock), default=None)

    @property
    def learns(self) -> bool:
        """Whether its bids depend on earlier auctions, other than through its budget."""
        parts = self.allocator, self.bidder, self.exploration
        return any(part.next_update(0) for part in parts)

    def learn(self, feedback: Feedback) -> None:
        """Lines 10 to 15."""
        stop = feedback.auctions.stop
        for component in self.components.values():
            due = component.next_update(stop - 1) == stop
            component.observe(feedback)
            if due:
                component.update()

    def scores(self, feedback: Feedback, market: Score) -> list[Score]:
        """The components' own figures, which may not pass for the `market`'s."""
        taken = {*STANDARD, *market.totals, *market.means}
        scores = []
        for group, component in self.components.items():
            if component.metrics or component is self.budget:
                scores.append(component.score(feedback))
                self._check_score(group, scores[-1], len(feedback.won), taken)
        return scores

    def _check_score(self, group: str, score: Score, repeats: int, taken: set[str]) -> None:
        """Adds its names to those that are `taken`."""
        final = {metric.name for metric in self.components[group].metrics if metric.final}
        for name, figure in (*score.totals.items(), *score.means.items()):
            if name in taken:
                raise self._fault(group, f"its metric {name} has a name that is taken")
            taken.add(name)
            if np.ndim(figure) != 2 or len(figure) != repeats:
                raise self._fault(group, f"its {name} is not shaped [repeat, auction]")
            if name in score.totals or name in final:
                self._check(group, np.shape(figure), **{name: figure})

    def _check(self, group: str, shape: tuple[int, ...], /, **arrays: Array) -> None:
        for name, array in arrays.items():
            if np.shape(array) != shape:
                raise self._fault(group, f"its {name} has shape {np.shape(array)}, not {shape}")
            if not np.isfinite(array).all():
                raise self._fault(group, f"its {name} is NaN or infinite")

    def _check_ad(self, group: str, auctions: Auctions, ad: Array) -> None:
        repeats, size, ads = auctions.values.shape
        if np.shape(ad) != (repeats, size):
            raise self._fault(group, f"its ad has shape {np.shape(ad)}, not {(repeats, size)}")
        if ad.dtype.kind not in "iu" or (size and not 0 <= ad.min() <= ad.max() < ads):
            raise self._fault(group, f"its ad is not a whole number from 0 to {ads - 1}")

    def _check_bids(self, group: str, auctions: Auctions, bids: Bids) -> None:
        self._check(group, auctions.values.shape[:2], bid=bids.amount, estimate=bids.estimate)
        self._check_ad(group, auctions, bids.choice.ad)
        self._check_value_function(group, bids.quote)

    def _check_value_function(self, group: str, quote: Quote) -> None:
        """Settlement indexes it by the money left, in compiled code that checks no bounds."""
        if quote.value_function is None:
            return
        if self._campaign is None:
            raise self._fault(group, "its value_function needs a budget")
        auctions, amounts = quote.value_function.shape
        if auctions != quote.amount.shape[1] or amounts <= self._campaign.total.max() // 1:
            raise self._fault(group, "its value_function does not cover the block and the budget")

    def _fault(self, group: str, fault: str) -> ComponentError:
        return ComponentError(f"{group} {type(self.components[group]).__name__}: {fault}")
