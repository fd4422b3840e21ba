import numpy as np
import pytest

from bidexp.interfaces import Bids, Cap, Choice, Quote
from bidexp.market.mechanism import settle


def bids_of(amount, left=None):
    choice = Choice(np.zeros(amount.shape, int), amount, amount)
    cap = None if left is None else Cap(np.array([float(left)]), np.array([2.0**-40]))
    return Bids(choice, amount, Quote(amount), amount, cap)


@pytest.mark.parametrize("rule", ["first_price", "second_price"])
@pytest.mark.parametrize("seed", range(5))
def test_settlement_equals_a_plain_loop_among_learners_with_caps(rule, seed):
    rng = np.random.default_rng(seed)
    seats = np.array([rng.permutation(3)[:2] for _ in range(60)])
    amounts = [rng.integers(-1, 9, (1, (seats == n).sum())).astype(float) for n in range(3)]
    floors, left = rng.integers(0, 5, (1, 60)).astype(float), [0, 25, np.inf]
    bids = [
        bids_of(a, None if money == np.inf else money)
        for a, money in zip(amounts, left, strict=True)
    ]
    outcomes = settle(bids, floors, rule, seats=seats)
    queues, paid = [list(amount[0]) for amount in amounts], [[], [], []]
    for pair, floor in zip(seats, floors[0], strict=True):
        offers = [max(min(queues[n].pop(0), left[n]), 0) for n in pair]
        for seat, n in enumerate(pair):
            wins = seat == np.argmax(offers) and offers[seat] >= floor and offers[seat] > 0
            paid[n].append(
                wins * (offers[seat] if rule == "first_price" else max(min(offers), floor))
            )
            left[n] -= paid[n][-1]
    assert [outcome.paid[0].tolist() for outcome in outcomes] == paid


@pytest.mark.parametrize("controller", ["hard", "throttle", "pid", "dual", "exploration"])
@pytest.mark.parametrize("seed", range(6))
def test_a_cap_is_never_exceeded_whatever_is_bid(started, controller, seed):
    rng = np.random.default_rng(seed)
    total, episode = (0.0, 1.3, 7.7, rng.uniform(1, 60))[seed % 4], (130, 500, 37)[seed % 3]
    loop, learner = started(
        f"method=oracle exploration=greedy steps=500 seed={seed} env.agents={1 + seed % 2} "
        f"budget={controller} budget.total={total} budget.episode={episode}"
    )
    overbid = learner.exploration.overbid

    def wild(*arguments):
        amount = overbid(*arguments)
        return amount * rng.choice([-1, 0, 1, 1, 3, 1e9], amount.shape)

    learner.exploration.overbid, seen = wild, []
    *_, (point,) = loop.play([500], lambda _, feedback, score: seen.append(feedback))
    charged = np.hstack([np.maximum(one.paid - one.bids.cap.free, 0) for one in seen])
    for start in range(0, 500, episode):
        assert (charged[:, start : start + episode].cumsum(axis=1) <= total).all()
    assert charged.any() == (total > 0)
    assert all((one.paid <= np.maximum(one.bids.amount, 0)).all() for one in seen)
    assert point.figures["budget"] == pytest.approx(total * -(-500 // episode))


@pytest.mark.parametrize("episode", [300, 120])
def test_the_fluid_bound_matches_a_brute_force_search(started, totals, episode):
    line = f"method=oracle steps=300 repeats=1 budget=hard budget.total=9 budget.episode={episode}"
    (block,) = started(line)[0].env.preview()
    grid = np.linspace(0, 1, 1001)[:, None]
    chances = np.vstack([block.rivals.win_probability(np.full((1, 300), b)) for b in grid[:, 0]])
    prices = np.linspace(0, 1, 201)
    terms = np.array([(chances * (block.best_worth - (1 + p) * grid)).max(axis=0) for p in prices])
    brute = sum(
        (9 * prices + terms[:, t : t + episode].sum(1)).min() for t in range(0, 300, episode)
    )
    assert totals(line).optimal_profit[0] == pytest.approx(brute, rel=3e-4)


def test_share_is_of_what_the_unconstrained_optimum_spends(totals):
    free, capped = (totals(f"method=oracle {b}") for b in ("", "budget=dual budget.share=0.25"))
    assert capped.budget.to_numpy() == pytest.approx(free.spend / 4, rel=0.02)
    assert (capped.regret.abs() < 0.04 * capped.optimal_profit).all()


@pytest.mark.parametrize("controller", ["throttle", "pid", "dual"])
def test_controllers_keep_to_the_plan_where_a_hard_cap_does_not(curves, controller):
    paced, hard = (
        curves(f"method=oracle budget={b} budget.share=0.25") for b in (controller, "hard")
    )
    assert ((paced.spend - paced.plan).abs() < 0.08 * paced.budget).all()
    assert (hard.spend - hard.plan).max() > 0.6 * hard.budget.max()
    assert (paced.spend > 0.98 * paced.budget)[paced.step == 30000].all()


def test_a_spent_exploration_budget_stops_exploring(totals):
    line = "method=oracle exploration=greedy steps=3000 points=10"
    none, capped = totals(line), totals(f"{line} budget=exploration budget.total=5")
    assert capped.exploration_spend.to_numpy() == pytest.approx(5)
    assert capped.optimal_profit.to_numpy() == pytest.approx(none.optimal_profit)
    assert (capped.regret < 0.5 * none.regret).all()
    assert (totals(f"{line} budget=exploration budget.total=0").regret < 1e-6).all()


def test_bayes_with_dual_pacing_comes_near_the_bound(totals):
    result = totals("method=bayes budget=dual budget.share=0.25")
    assert (1 - result.regret / result.optimal_profit).mean() > 0.85
    assert (result.spend > 0.98 * result.budget).all()
