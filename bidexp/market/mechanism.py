"""Who wins, what they pay and what they get to see. Every market settles here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import (
    Array,
    Auctions,
    Bids,
    ComponentError,
    Feedback,
    Reveal,
    Rule,
    Score,
    pick,
)
from bidexp.market.ranking import charges, highest_bids


@dataclass(frozen=True)
class Outcome:
    """One learner's auctions after settlement, each [repeat, auction]."""

    placed: Array
    won: Array
    paid: Array
    to_beat: Array  # the highest other bid or the floor
    left: Array  # [repeat]
    told: Reveal = "none"

    def reveal(self, auctions: Auctions, bids: Bids, converts: Array) -> tuple[Feedback, Score]:
        """Censor `converts`, which says whether the chosen ad would convert if shown."""
        converted = converts & self.won
        price = self.to_beat if self.told == "price" else None
        settled = self.placed, self.won, self.paid, converted, self.left
        feedback = Feedback(auctions, bids, *settled, price)
        value = pick(auctions.values, bids.choice.ad)
        totals = {
            "profit": value * converted - self.paid,
            "spend": self.paid,
            "wins": self.won,
            "conversions": converted,
        }
        return feedback, Score(totals, {"win_rate": self.won}, {"price": self.to_beat})


@dataclass(frozen=True)
class Clearing:
    """Auctions of several slots, once every seat is within its budget."""

    winner: Array  # [slot, auction] a seat, or −1 if the slot is unsold
    price: Array  # [slot, auction]
    shown: Array  # [slot, auction] only then is the price paid
    least: Array  # [auction] the least winning bid
    cost: Array  # [seat]


@dataclass(frozen=True)
class Mechanism:
    """Ranking, slots, prices, and what losers are told.

    Slots go to the highest bids. Budgets hold in one of two ways: `settle` caps each bid at the
    money that is left, and `clear` withdraws wins until nobody is over.
    """

    rule: Rule
    ties_win: bool = True  # against the floor
    reveal: Reveal = "none"
    shown: tuple[float, ...] = (1.0,)  # each slot's chance of being shown, if the one above is

    def settle(
        self, bids: Sequence[Bids], outside: Array, seats: Array | None = None
    ) -> list[Outcome]:
        """Run a block's auctions of one slot in order, never letting a learner exceed its cap.

        `outside` [repeat, auction] is the least bid that beats everyone who is not a learner.
        `seats` [auction, seat] names the learners in each auction; by default the only one. Each
        learner's bids cover just its own auctions. Among learners, the first seat wins a tie.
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
        rules = self.rule == "first_price", self.ties_win
        won, paid, to_beat = _scan(
            placed, free, left, tick, value_function, outside, seats, edges, *rules
        )
        return [
            Outcome(
                placed[:, span],
                won[:, span],
                paid[:, span],
                to_beat[:, span],
                left[:, learner],
                self.reveal,
            )
            for learner, span in enumerate(spans)
        ]

    def clear(
        self, bids: Array, floor: float, luck: Array, left: Array, rng: np.random.Generator
    ) -> Clearing:
        """Run auctions of several slots at once, from `bids` [seat, auction], in float32.

        A slot is shown if its `luck` [slot, auction] allows. A seat whose cost passes what it has
        `left` [seat] withdraws that share of its wins in each slot, at random, until none does.
        Withdrawn bids become zero, in place. The first seat wins a tie.
        """
        visible = luck < np.array(self.shown, luck.dtype)[:, None]
        for above, below in pairwise(visible):
            below &= above
        winner, price, least = self._rank(bids, floor)
        while True:
            cost = charges(winner, price, visible, len(bids))
            over = np.flatnonzero(cost > left)
            if not len(over):
                return Clearing(winner, price, visible & (winner >= 0), least, cost)
            changed = []
            for seat in over:
                for slot in winner:
                    wins = np.flatnonzero(slot == seat)
                    count = math.ceil(len(wins) * (1 - left[seat] / cost[seat]))
                    changed.append(rng.choice(wins, count, replace=False))
                    bids[seat, changed[-1]] = 0
            again = np.concatenate(changed)
            ranked = self._rank(bids.take(again, axis=1), floor)
            winner[:, again], price[:, again], least[again] = ranked

    def _rank(self, bids: Array, floor: float) -> tuple[Array, Array, Array]:
        """Each slot's winner and price, [slot, auction], and the least winning bid, [auction]."""
        seats, top = highest_bids(bids, len(self.shown) + 1)
        below = np.maximum(top[1:], floor)
        price = top[:-1] if self.rule == "first_price" else below
        sold = top[:-1] >= floor if self.ties_win else price > floor
        return np.where(sold, seats[:-1], np.int8(-1)), price, below[-1].copy()


def settle(
    bids: Sequence[Bids],
    outside: Array,
    rule: Rule,
    ties_win: bool = True,
    seats: Array | None = None,
) -> list[Outcome]:
    """`Mechanism.settle`, for an env that needs only a rule."""
    return Mechanism(rule, ties_win).settle(bids, outside, seats)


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
