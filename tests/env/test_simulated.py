import dataclasses

import numpy as np
import pytest
from scipy import stats

from bidexp.env.worlds import draw_worlds
from bidexp.interfaces import Run, Truth
from bidexp.market.prices import best_profit
from bidexp.models.rivals import Rivals


def test_the_default_seed_draws_the_thesis_worlds(totals):
    worlds = draw_worlds(Run(1, 2, range(5)), 2, 1, 10, 5, 5)
    assert worlds.matrix[0, 0, 0] == -1.394983322863019
    result = totals("method=oracle")
    # The published figures are each good to 10 either way, and so are ours.
    assert result.optimal_profit.to_numpy() == pytest.approx([2432, 2074, 1946, 1616, 1482], abs=30)
    assert (result.regret.abs() < 0.01).all()


@pytest.mark.parametrize(
    ("sizes", "mean"),
    [("env.ads=20", 2131), ("env.context_dim=10 env.feature_dim=10", 2173)],
)
def test_the_other_markets_have_the_published_optimum(totals, sizes, mean):
    assert totals(f"method=oracle {sizes}").optimal_profit.mean() == pytest.approx(mean, abs=15)


@pytest.mark.parametrize("heavy", [False, True])
@pytest.mark.parametrize("reserve", [0.0, 0.4])
def test_no_bid_on_a_fine_grid_beats_the_best_bid(heavy, reserve):
    rng = np.random.default_rng(0)
    centre, worth = rng.uniform(0.02, 1, (1, 200, 3)), rng.uniform(0.01, 1.5, (1, 200))
    spread = rng.choice([0.01, 0.1, 0.5], (1, 200, 1)) * np.ones(3)
    grid = np.append(np.linspace(1e-12, 1.5, 6001), reserve + 1e-12)[:, None, None, None]
    law = stats.fisk(1 / spread, scale=centre) if heavy else stats.norm(centre, spread)
    with np.errstate(over="ignore"):
        chance = law.cdf(grid).prod(-1) * (grid[..., 0] >= reserve)
    brute = np.maximum((chance * (worth - grid[..., 0])).max(0), 0)
    best = best_profit(Rivals(centre, spread, reserve, heavy), worth)
    assert (best >= brute - 1e-9).all()
    assert best == pytest.approx(brute, abs=2e-5)


@pytest.mark.parametrize(
    "market",
    [
        "",
        "env.reserve=0.6 env.rivals=4 env.logit=bilinear_unit",
        "env.heavy_tails=true env.noise=0.3 env.value_spread=0.5 env.shift=1.3",
        "env.logit=tanh_network env.agents=7",
    ],
)
def test_computed_regret_agrees_with_sampled_profit(totals, market):
    result = totals(f"steps=2000 repeats=48 {market}")
    gap = result.profit - (result.optimal_profit - result.regret)
    assert abs(gap.mean()) < 3.5 * gap.sem() < 0.2 * result.regret.mean()
    assert (result.allocation_regret > 0).all() and (result.bidding_regret > 0).all()


def test_regret_is_split_by_who_caused_it(totals):
    right_ad = totals("steps=500 allocator=oracle exploration=none")
    assert (right_ad.allocation_regret == 0).all() and (right_ad.regret > 1).all()
    # Random ads, each bid on as well as it can be.
    line = "steps=500 method=oracle exploration=eps_greedy exploration.c_over=0"
    right_bid = totals(line)
    assert (right_bid.bidding_regret.abs() < 1e-9).all() and (right_bid.regret > 1).all()


def test_a_world_depends_on_neither_the_method_nor_the_number_of_repeats(totals):
    few, many = totals("steps=700 repeats=2"), totals("steps=700 repeats=40 method=oracle")
    assert few.optimal_profit.to_numpy() == pytest.approx(many.optimal_profit[:2], rel=1e-12)
    assert many.optimal_profit.nunique() == 40


def test_a_learner_cannot_see_what_happened_in_a_lost_auction(started):
    def feedback(tamper):
        loop, learner = started("steps=300 exploration.c_over=0.4")
        (auctions,) = loop.env.offer(0, 100)
        bids = learner.act(auctions)
        block, lost = loop.env._block, bids.amount < loop.env._block.price
        assert 0 < lost.mean() < 1
        if tamper:
            block.price[lost] += 1
            block.uniforms[lost] = 1 - block.uniforms[lost]
        return dataclasses.asdict(loop.env.settle([bids])[0][0])

    np.testing.assert_equal(feedback(False), feedback(True))


def test_only_an_oracle_is_given_the_truth(started):
    _, learner = started("allocator=oracle steps=100")
    assert isinstance(learner.allocator.brief.truth, Truth)
    assert learner.bidder.brief.truth is None and learner.budget.brief.truth is None
