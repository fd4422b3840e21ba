"""Who wins, what they pay and what they get to see. Every market settles here."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array, Auctions, Bids, ComponentError, Feedback, Rule, Score, pick


@dataclass(frozen=True)
class Outcome:
    """One learner's auctions after settlement, each [repeat, auction]."""

    placed: Array
    won: Array
    paid: Array
    to_beat: Array  # the highest other bid or the floor; hidden from the learner
    left: Array  # [repeat]

    def reveal(self, auctions: Auctions, bids: Bids, converts: Array) -> tuple[Feedback, Score]:
        """Censor `converts`, which says whether the chosen ad would convert if shown."""
        converted = converts & self.won
        feedback = Feedback(auctions, bids, self.placed, self.won, self.paid, converted, self.left)
        value = pick(auctions.values, bids.choice.ad)
        totals = {
            "profit": value * converted - self.paid,
            "spend": self.paid,
            "wins": self.won,
            "conversions": converted,
        }
        return feedback, Score(totals, {"win_rate": self.won}, {"price": self.to_beat})


def settle(
    bids: Sequence[Bids],
    outside: Array,
    rule: Rule,
    ties_win: bool = True,
    seats: Array | None = None,
) -> list[Outcome]:
    """Run a block's auctions in order, never letting a learner exceed its cap.

    `outside` [repeat, auction] is the least bid that beats everyone who is not a learner.
    `seats` [auction, seat] names the learners in each auction; by default the only one.
    Each learner's bids cover just its own auctions. Among learners, the first seat wins a tie.
    """
    repeats, auctions = outside.shape
    if seats is None:
        seats = np.zeros((auctions, 1), np.int64)
    edges = np.cumsum([0, *(play.amount.shape[1] for play in bids)])
    spans = [slice(*span) for span in pairwise(edges)]
    placed = np.concatenate([play.amount for play in bids], axis=1, dtype=float)
    free = np.zeros_like(placed)
    left = np.full((repeats, len(bids)), np.inf)
    tick = np.ones((repeats, len(bids)))
    value_function = np.empty((0, 0))
    for learner, play in enumerate(bids):
        if play.cap is not None:
            left[:, learner] = play.cap.left
            tick[:, learner] = play.cap.tick
            free[:, spans[learner]] = play.cap.free
        if play.quote.value_function is not None:
            if len(bids) > 1:
                raise ComponentError("bidder: a value_function needs a market with one learner")
            value_function = play.quote.value_function
    outside = np.ascontiguousarray(outside, float)
    first_price = rule == "first_price"
    won, paid, to_beat = _scan(
        placed, free, left, tick, value_function, outside, seats, edges, first_price, ties_win
    )
    return [
        Outcome(placed[:, span], won[:, span], paid[:, span], to_beat[:, span], left[:, learner])
        for learner, span in enumerate(spans)
    ]


@compiled
def _scan(
    placed: Array,
    free: Array,
    left: Array,
    tick: Array,
    value_function: Array,
    outside: Array,
    seats: Array,
    edges: Array,
    first_price: bool,
    ties_win: bool,
) -> tuple[Array, Array, Array]:
    """Lowers `placed` [repeat, all learners' auctions] and `left` [repeat, learner] in place."""
    won = np.zeros(placed.shape, np.bool_)
    paid = np.zeros(placed.shape)
    to_beat = np.zeros(placed.shape)
    for repeat in range(len(outside)):
        cursor = edges.copy()
        for auction in range(len(seats)):
            leader = -1
            top = 0.0
            second = 0.0
            for seat in range(seats.shape[1]):
                learner = seats[auction, seat]
                at = cursor[learner]
                money = left[repeat, learner]
                bid = placed[repeat, at]
                if len(value_function):
                    bid = _worth_paying(bid, value_function[auction], int(money))
                bid = max(0.0, min(bid, free[repeat, at] + money))
                placed[repeat, at] = bid
                if bid > top:
                    leader, top, second = learner, bid, top
                else:
                    second = max(second, bid)
            floor = outside[repeat, auction]
            for seat in range(seats.shape[1]):
                learner = seats[auction, seat]
                at = cursor[learner]
                cursor[learner] += 1
                to_beat[repeat, at] = max(floor, second if learner == leader else top)
                if learner == leader and (top > floor or (ties_win and top == floor)):
                    price = top if first_price else to_beat[repeat, at]
                    won[repeat, at] = True
                    paid[repeat, at] = price
                    unit = tick[repeat, learner]
                    charge = np.ceil(max(0.0, price - free[repeat, at]) / unit) * unit
                    left[repeat, learner] = max(0.0, left[repeat, learner] - charge)
    return won, paid, to_beat


@compiled
def _worth_paying(worth: float, value_function: Array, money: int) -> float:
    """The largest whole price whose loss of future gains `worth` makes up for."""
    price = 0
    while price < money and worth + value_function[money - price - 1] >= value_function[money]:
        price += 1
    return float(price)
