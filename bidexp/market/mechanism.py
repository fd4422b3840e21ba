"""Who wins, what they pay and what they get to see. Every market settles here."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numba
import numpy as np

from bidexp.interfaces import Array, Auctions, Bids, Feedback, Rule, Score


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
        totals = {
            "profit": bids.choice.value * converted - self.paid,
            "spend": self.paid,
            "wins": self.won,
            "conversions": converted,
        }
        return feedback, Score(totals, {"win_rate": self.won})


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
    left, tick = np.full((repeats, len(bids)), np.inf), np.ones((repeats, len(bids)))
    money_worth = np.empty((0, 0))
    for learner, play in enumerate(bids):
        if play.cap is not None:
            left[:, learner], tick[:, learner] = play.cap.left, play.cap.tick
            free[:, spans[learner]] = play.cap.free
        if play.quote.money_worth is not None:
            money_worth = play.quote.money_worth
    outside = np.ascontiguousarray(outside, float)
    first_price = rule == "first_price"
    won, paid, to_beat = _scan(
        placed, free, left, tick, money_worth, outside, seats, edges, first_price, ties_win
    )
    return [
        Outcome(placed[:, span], won[:, span], paid[:, span], to_beat[:, span], left[:, learner])
        for learner, span in enumerate(spans)
    ]


@numba.njit(cache=True)
def _scan(
    placed: Array,
    free: Array,
    left: Array,
    tick: Array,
    money_worth: Array,
    outside: Array,
    seats: Array,
    edges: Array,
    first_price: bool,
    ties_win: bool,
) -> tuple[Array, Array, Array]:
    """Lowers `placed` [repeat, all learners' auctions] and `left` [repeat, learner] in place."""
    won = np.zeros(placed.shape, np.bool_)
    paid, to_beat = np.zeros(placed.shape), np.zeros(placed.shape)
    for repeat in range(len(outside)):
        cursor = edges.copy()
        for auction in range(len(seats)):
            leader, top, second = -1, 0.0, 0.0
            for seat in range(seats.shape[1]):
                learner = seats[auction, seat]
                at, money = cursor[learner], left[repeat, learner]
                bid = placed[repeat, at]
                if len(money_worth):
                    bid = _worth_paying(bid, money_worth[auction], int(money))
                bid = placed[repeat, at] = max(0.0, min(bid, free[repeat, at] + money))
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
                    won[repeat, at], paid[repeat, at] = True, price
                    unit = tick[repeat, learner]
                    charge = np.ceil(max(0.0, price - free[repeat, at]) / unit) * unit
                    left[repeat, learner] = max(0.0, left[repeat, learner] - charge)
    return won, paid, to_beat


@numba.njit(cache=True)
def _worth_paying(worth: float, money_worth: Array, money: int) -> float:
    """The largest whole price whose loss of future gains `worth` makes up for."""
    price = 0
    while price < money and worth + money_worth[money - price - 1] >= money_worth[money]:
        price += 1
    return float(price)
