"""Lets a learner learn from a training log before its first auction.

The log has every outcome, so the allocator sees them all. The bidder and the exploration learn
from the bids that they would have placed, so they play the last rows, at no cost.
"""

from dataclasses import replace

import numpy as np

from bidexp.interfaces import (
    Auctions,
    Bids,
    Budget,
    Exploration,
    Feedback,
    Past,
    Quote,
    Rule,
    choose,
)
from bidexp.learner import Learner
from bidexp.market.mechanism import Mechanism
from bidexp.opening import BidsItsWorth

#: Rows that the allocator is shown at once, and the last rows that are played.
_SHOWN, _PLAYED = 8192, 30_000


def warm_start(learner: Learner, past: Past, rule: Rule) -> None:
    allocator = learner.allocator
    rows = len(past.price)
    if allocator.warm_starts:
        for start in range(0, rows, _SHOWN):
            span = slice(start, min(start + _SHOWN, rows))
            allocator.observe(_all_won(_offered(past, span), past, span))
        allocator.update()

    bidder = learner.bidder if learner.bidder.warm_starts else BidsItsWorth()
    exploration = learner.exploration if learner.exploration.warm_starts else Exploration()
    player = Learner(allocator, bidder, exploration, Budget())
    pupils = [part for part in (allocator, bidder, exploration) if part.warm_starts]
    first = max(rows - _PLAYED, 0)
    clock = 0
    while pupils and first + clock < rows:
        updates = [part.next_update(clock) or _SHOWN + clock for part in pupils]
        stop = min(*updates, rows - first)
        span = slice(first + clock, first + stop)
        auctions = _offered(past, span)
        bids = player.act(auctions)
        price = np.broadcast_to(past.price[span], bids.amount.shape)
        (outcome,) = Mechanism(rule).settle([bids], price)
        feedback, _ = outcome.reveal(auctions, bids, past.converted[span])
        for part, update in zip(pupils, updates, strict=True):
            if part is not allocator:
                part.observe(feedback)
            if update == stop:
                part.update()
        clock = stop


def _offered(past: Past, span: slice) -> Auctions:
    """The run's clock stands at zero."""
    auctions = past.auctions(span.start, span.stop)
    return replace(auctions, step=np.zeros_like(auctions.step), stop=0)


def _all_won(auctions: Auctions, past: Past, span: slice) -> Feedback:
    shape = auctions.values.shape[:2]
    price = np.broadcast_to(past.price[span], shape)
    choice = choose(auctions, np.zeros(shape, np.int64), np.zeros(auctions.values.shape))
    bids = Bids(choice, choice.rate, Quote(price), price)
    converted = np.broadcast_to(past.converted[span], shape)
    left = np.full(shape[0], np.inf)
    return Feedback(auctions, bids, price, np.ones(shape, bool), price, converted, left)
