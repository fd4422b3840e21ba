"""One seat in AuctionNet's market (Su et al., 2024). A repeat is a day, and a block is a tick."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from bidexp.auctionnet import day as rules
from bidexp.auctionnet.traffic import CATEGORY_SIZE, MEAN_RATE, SEATS, STEADY_TICKS, TICKS
from bidexp.interfaces import (
    Array,
    Auctions,
    Bids,
    Brief,
    BudgetRequest,
    Campaign,
    EarlierDay,
    Env,
    Feedback,
    InputError,
    Run,
    Score,
    Shape,
    Truth,
)
from bidexp.market.mechanism import Outcome
from bidexp.metrics import CPA, Metric
from bidexp.settings import NonNegative, Whole, settings


def _state(name: str, label: str, unit: str = "", **more: Any) -> Metric:
    return replace(Metric(name, label, unit, aggregation="last", low=0, charted=False), **more)


@settings
class AuctionNet(Env, Truth):
    seat: Annotated[Whole, Field(lt=SEATS)] | Literal["all"]
    rivals: Literal["mixed", "pid"] | NonNegative

    objective: ClassVar[str] = "score"
    most_repeats = 1  # days differ in their ticks' traffic
    metrics = (
        _state("score", "Score", direction="maximize", never_bidding=0, charted=True),
        CPA,
        _state("market_score", "Mean score of all seats", tabled=False),
        _state("market_spend", "Spend of all seats", "money", tabled=False),
        _state("market_conversions", "Conversions of all seats", tabled=False),
        Metric("least_price", "Least winning bid", "money", aggregation="mean", tabled=False),
    )

    def offers(self) -> frozenset[str]:
        offered = "auctions", "worlds", "truth", "given_rate", "second_price", "campaign", "total"
        return frozenset(offered)

    def shape(self, steps: int) -> Shape:
        if steps < TICKS:
            raise InputError(f"steps: a day has {TICKS} ticks, and needs as many auctions")
        return Shape(steps, context_dim=3, agents=1, ads=1, feature_dim=1)

    def footprint(self, shape: Shape) -> float:
        return 40.0 * shape.steps

    def facts(self) -> dict[str, Any]:
        note = (
            "A repeat is a day. Its score is conversions × min(1, (target ÷ cost per conversion)²)."
            " Curves run evenly over its 48 ticks, whatever their traffic."
        )
        return {"notes": [note]}

    def imposed(self) -> BudgetRequest:
        """All of what `optimal_spend` gives, since the seat may change from day to day."""
        return BudgetRequest(share=1.0)

    def optimal_spend(self) -> Array:
        """No bidder here may spend more than its seat's budget."""
        return np.array([self._day.budgets[self._seat]])

    def block_ends(self, steps: int) -> Sequence[int]:
        """The clock runs evenly, so that it tells nothing of the traffic to come."""
        return [steps * tick // TICKS for tick in range(1, TICKS + 1)]

    def start(self, run: Run) -> Sequence[Brief]:
        (repeat,) = run.repeats
        self._seat = seat = repeat % SEATS if self.seat == "all" else self.seat
        lps = partial(rules.online_lps, run.seed, "day", repeat)
        self._day = rules.Day(run.steps, self.rivals, run.streams("day"), lps)
        (self._rng,) = run.streams("truth").generators
        target = float(rules.TARGETS[seat])
        campaign = Campaign(
            TICKS,
            STEADY_TICKS,
            target,
            rules.PENALTY,
            partial(_own_days, run.seed, self.rivals, seat, run.steps),
            partial(rules.category_log, run.seed, "day", repeat, seat // CATEGORY_SIZE, run.steps),
        )
        ones = np.ones((1, 1, 1))
        self._brief = Brief(
            run.steps,
            3,
            ones[..., None],
            target * ones,
            rules.MECHANISM.rule,
            run.streams("learner"),
            run.device,
            truth=self,
            typical_rate=MEAN_RATE,
            predicted=True,
            reveal=rules.MECHANISM.reveal,
            campaign=campaign,
        )
        return [self._brief]

    def offer(self, start: int, stop: int) -> Sequence[Auctions]:
        rates = self._day.open_tick()[self._seat].astype(float)
        std, self._true_rates = self._day.traffic.truth(self._seat, rates, self._rng)
        context = np.ones((1, len(rates), 3))
        context[0, :, 0] = rates / MEAN_RATE - 1
        context[0, :, 1] = 10 * std / np.maximum(rates, 1e-300) - 1.5
        step = start + np.arange(len(rates)) * (stop - start) // max(len(rates), 1)
        auctions = self._brief.auctions(step, stop, context)
        self._auctions = replace(auctions, given_rate=rates[None], given_std=std[None])
        return [self._auctions]

    def rates(self, auctions: Auctions) -> Array:
        return self._true_rates[None, :, None].copy()

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        (play,) = bids
        assert play.cap is not None
        day = self._day
        seat = self._seat
        left = day.left
        left[seat] = min(left[seat], play.cap.left[0])
        everyone = day.bids()
        everyone[seat] = play.amount[0].clip(0, 1e30) * (left[seat] >= rules.LEAST_MONEY)
        clearing, (slot, auction) = day.clear(everyone, left, (seat, self._true_rates))

        shown = clearing.shown & (clearing.winner == seat)
        paid = (clearing.price * shown).sum(axis=0)
        converts = np.zeros(len(paid), bool)
        converts[auction[shown[slot, auction]]] = True
        columns = everyone[seat].astype(float), shown.any(axis=0), paid, clearing.least
        placed, won, paid, least = (column[None] for column in columns)
        outcome = Outcome(placed, won, paid, least, day.left[[seat]], rules.MECHANISM.reveal)
        feedback, score = outcome.reveal(self._auctions, play, converts[None])
        scores = day.scores()
        states = {
            "score": scores[seat],
            "cpa": day.spend[seat] / max(day.conversions[seat], 1),
            "market_score": scores.mean(),
            "market_spend": day.spend.sum(),
            "market_conversions": day.conversions.sum(),
        }
        totals = {name: np.full((1, 1), state) for name, state in states.items()}
        means = {**score.means, "least_price": least}
        hidden = {**score.hidden, "true_rate": self._true_rates[None]}
        return [(feedback, Score({**totals, **score.totals}, means, hidden))]


def _own_days(seed: int, rivals: rules.Rivals, seat: int, auctions: int) -> list[EarlierDay]:
    numbers = range(rules.EARLIER_DAYS)
    return [rules.own_day(seed, rivals, number, seat, auctions) for number in numbers]
