"""AuctionNet's market against a plain loop and the figures of its own environment."""

import math

import numpy as np
import pytest

from bidexp.auctionnet.day import BUDGETS, MECHANISM, RESERVE, TARGETS
from bidexp.interfaces import EarlierDay, InputError
from bidexp.models.autobidding import OnlineLp, abid, pid_multiple

NET = "env=auctionnet method=truthful"


def plain_clearing(bids, luck, left, rng):
    """One auction at a time, and the whole tick again after each round of withdrawals."""
    bids = bids.tolist()
    while True:
        cost = [0.0] * len(bids)
        sold = {}
        least = []
        for auction in range(len(bids[0])):
            order = sorted(range(len(bids)), key=lambda seat: -bids[seat][auction])
            shown = True
            for slot, chance in enumerate([1, 0.8, 0.6]):
                shown = shown and luck[slot, auction] < chance
                price = max(bids[order[slot + 1]][auction], RESERVE)
                if price > RESERVE:
                    sold[slot, auction] = order[slot], price, shown
                    cost[order[slot]] += price * shown
            least.append(price)
        over = [seat for seat in range(len(bids)) if cost[seat] > left[seat]]
        if not over:
            return sold, least, cost
        for seat in over:
            for slot in range(3):
                wins = [at for (s, at), sale in sold.items() if s == slot and sale[0] == seat]
                count = math.ceil(len(wins) * (1 - left[seat] / cost[seat]))
                for auction in rng.choice(np.array(wins, int), count, replace=False):
                    bids[seat][auction] = 0.0


@pytest.mark.parametrize("seed", range(8))
def test_clearing_agrees_exactly_with_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    seats, auctions = rng.integers(4, 49), rng.integers(1, 1200)
    # Few distinct amounts make ties, and zeros make unsold slots.
    bids = (rng.integers(-seats, 12, (seats, auctions)).clip(0) / 64).astype(np.float32)
    bids[: seats // 2] *= rng.random((seats // 2, auctions), np.float32) + 0.5
    luck = rng.random((3, auctions))
    left = rng.uniform(0, 0.3 * auctions / seats, seats)
    sold, least, cost = plain_clearing(bids, luck, left, np.random.default_rng(0))
    placed = bids.copy()
    found = MECHANISM.clear(placed, RESERVE, luck, left, np.random.default_rng(0))
    places = zip(*np.nonzero(found.winner >= 0), strict=True)
    assert {at: (found.winner[at], found.price[at], found.shown[at]) for at in places} == sold
    assert found.least.tolist() == least and found.cost == pytest.approx(cost, rel=1e-12)
    assert (placed != bids).any() and (found.cost <= left).all()


@pytest.mark.parametrize(
    ("line", "published"),
    [
        ("env.rivals=1.0", [27.5, 103_300, 1358, 0.0791]),
        ("env.rivals=pid bidder=pid", [12.9, 148_300, 1129, 0.1164]),
    ],
)
def test_the_market_matches_auctionnets_own_figures(totals, line, published):
    days = totals(f"{NET} {line} repeats=12 points=1")
    days = days[["market_score", "market_spend", "market_conversions", "least_price"]]
    # Theirs are means of eight days.
    error = days.std() * np.sqrt(1 / 12 + 1 / 8)
    assert (abs(days.mean() - published) < 2.5 * error).all()


def test_a_bidder_in_the_learners_seat_acts_as_it_does_among_the_rivals(totals):
    def market(seat, bidder):
        line = f"{NET} steps=20000 repeats=2 env.seat={seat} bidder={bidder}"
        return totals(line).market_spend.tolist()

    for seat, bidder in ((0, "pid"), (2, "abid"), (11, "online_lp")):
        assert market(seat, bidder) == pytest.approx(market(1, "truthful"), rel=2e-3)


def test_the_seats_budget_holds_and_the_score_follows_its_formula(totals):
    days = totals(f"{NET} bidder.shading=3 steps=100000 env.seat=all repeats=4")
    assert (days.spend <= BUDGETS[:4] / 5).all() and (days.spend > 0.99 * BUDGETS[:4] / 5).all()
    penalty = np.minimum(TARGETS[:4] * days.conversions / days.spend, 1) ** 2
    assert days.score.to_numpy() == pytest.approx(days.conversions * penalty)


def test_the_rules_of_its_bidders_by_hand():
    ones = np.ones(3)
    assert pid_multiple(10 * ones, np.array([0.6, 1, 1.2]), 10, 10 * ones).tolist() == [12, 10, 7]
    assert abid(np.array([1.0, 3.0]), 10).tolist() == [5, 45]
    rate = np.full(4, 0.0099)
    lp = OnlineLp(EarlierDay(np.array([0, 0, 1, 1]), rate, np.array([0.1, 0.2, 0.3, 0.9]), 2))
    left = np.array([0.5, 1.0, 2.0, 9.0])
    assert lp.multiple(0, left, np.full(4, 50.0)) == pytest.approx([20, 30, 75, 50])
    assert lp.multiple(1, left[:1], np.array([50.0])) == pytest.approx([30])


def test_the_planner_beats_the_online_lp(totals):
    line = f"{NET} env.seat=all repeats=24 steps=200000 points=1"
    assert (
        totals(f"{line} budget=cpa").score.sum()
        > 1.1 * totals(f"{line} bidder=online_lp").score.sum()
    )


@pytest.mark.parametrize("method", ["bayes", "double_ucb", "dr", "bayes budget=dual"])
def test_learners_take_the_seat(totals, method):
    assert 0 < totals(f"env=auctionnet method={method} steps=20000 repeats=1").spend[0] <= 116


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{NET} budget=hard budget.total=5", "the seat has its own budget"),
        (f"{NET} budget=exploration", "the seat has its own budget"),
        (f"{NET} env.seat=48", "env.seat"),
        (f"{NET} steps=10", "48 ticks"),
        ("env=auctionnet method=oracle", "bidder=oracle needs"),
        ("bidder=pid", "needs env=auctionnet"),
        ("budget=cpa budget.total=5", "budget.target"),
    ],
)
def test_what_does_not_fit_is_refused_by_name(totals, line, message):
    with pytest.raises(InputError, match=message):
        totals(line)
