"""One advertiser: Algorithm 1 of Park (2023), with each line left to a component."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bidexp.backlog import Backlog
from bidexp.interfaces import (
    Allocator,
    Allowance,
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
from bidexp.opening import AUCTIONS, BidsItsWorth, Staircase
from bidexp.streams import Checkpoint

_NO_EXPLORATION = Exploration()


class Learner:
    def __init__(
        self, allocator: Allocator, bidder: Bidder, exploration: Exploration, budget: Budget
    ) -> None:
        self.budget = budget
        self.components: dict[str, Component] = {
            "allocator": allocator,
            "bidder": bidder,
            "exploration": exploration,
            "budget": budget,
        }
        self._checkpoint = Checkpoint()
        self._caps_exploring = False
        self._campaign: Allowance | None = None
        self._staircase: Staircase | None = None
        self._play(self.components)

    @property
    def metrics(self) -> list[Metric]:
        return [metric for part in self.components.values() for metric in part.metrics]

    def start(self, brief: Brief) -> None:
        allowance = brief.allowance
        self._caps_exploring = allowance is not None and allowance.covers == "exploration"
        self._campaign = None if self._caps_exploring else allowance
        self._brief = brief
        self._clock = 0
        patient = [group for group, part in self.components.items() if part.waits and brief.delay]
        self._backlogs = {group: Backlog(brief.delay) for group in patient}
        waiting = [group for group, part in self.components.items() if part.scaled]
        if brief.typical_rate is None and waiting:
            self._open(waiting)
        self._start([group for group in self.components if not self._waits(group)])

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
        if self._staircase:
            return clock + 1
        updates = (component.next_update(clock) for component in self.components.values())
        return min((update for update in updates if update and update > clock), default=None)

    @property
    def learns(self) -> bool:
        """Whether its bids depend on earlier auctions, other than through its budget."""
        parts = [part for part in self.components.values() if part is not self.budget]
        return any(part.next_update(0) for part in parts)

    def learn(self, feedback: Feedback) -> None:
        """Lines 10 to 15."""
        stop = feedback.auctions.stop
        for group, component in self.components.items():
            if not self._waits(group):
                due = component.next_update(self._clock)
                backlog = self._backlogs.get(group)
                for block in backlog.add(feedback) if backlog else [feedback]:
                    component.observe(block)
                if due and self._clock < due <= stop:
                    component.update()
        self._clock = stop
        if self._staircase:
            self._climb(self._staircase, feedback)

    def scores(self, feedback: Feedback, market: Score) -> list[Score]:
        """The components' own figures, which may not pass for the `market`'s."""
        taken = {*STANDARD, *market.totals, *market.means}
        scores = []
        for group, component in self.components.items():
            if (component.metrics or component is self.budget) and not self._waits(group):
                scores.append(component.score(feedback))
                self._check_score(group, scores[-1], len(feedback.won), taken)
        return scores

    def _play(self, parts: Mapping[str, Any]) -> None:
        self.allocator: Allocator = parts["allocator"]
        self.bidder: Bidder = parts["bidder"]
        self.exploration: Exploration = parts["exploration"]

    def _start(self, groups: list[str]) -> None:
        brief = self._brief
        for group in groups:
            component = self.components[group]
            own = replace(
                brief,
                random=brief.random.child(group, self._checkpoint),
                truth=brief.truth if "truth" in component.needs else None,
                allowance=brief.allowance if component is self.budget else self._campaign,
            )
            component.start(own)

    def _open(self, waiting: list[str]) -> None:
        """Until the typical rate is found, others stand in for the components that need it."""
        self._staircase = Staircase()
        self._staircase.start(self._brief)
        stand_ins = {
            "allocator": self._staircase,
            "bidder": BidsItsWorth(),
            "exploration": _NO_EXPLORATION,
        }
        self._play(self.components | {group: stand_ins[group] for group in waiting})

    def _waits(self, group: str) -> bool:
        return self._staircase is not None and self.components[group].scaled

    def _climb(self, staircase: Staircase, feedback: Feedback) -> None:
        if feedback.won.size:
            staircase.observe(feedback)
        if feedback.auctions.stop >= AUCTIONS:
            waiting = list(filter(self._waits, self.components))
            self._brief = replace(self._brief, typical_rate=staircase.typical_rate)
            self._staircase = None
            self._play(self.components)
            self._start(waiting)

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
