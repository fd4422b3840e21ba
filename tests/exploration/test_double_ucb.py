import numpy as np
import pytest

from bidexp.interfaces import Estimate


def test_agents_take_turns_with_their_own_ads_and_coefficients(started):
    loop, learner = started("env=multi_bidding exploration.c_opt=[0,1,2] repeats=2")
    (auctions,) = loop.env.offer(0, 200)
    assert (auctions.agent == np.tile(np.arange(100), 2)).all()
    assert len(np.unique(auctions.features[0, :, 0, 0])) == 100
    shape = auctions.values.shape
    optimism = learner.exploration.choose(auctions, Estimate(np.zeros(shape), np.ones(shape))).rate
    assert set(optimism.ravel()) == {0, 1, 2} and (optimism[:, :100] == optimism[:, 100:]).all()


def test_a_thousand_agents_learn_together(totals):
    result = totals("env=multi_bidding env.agents=1000 exploration.c_alc=0 steps=12000 repeats=2")
    assert (result.regret < 0.6 * result.optimal_profit).all()


def test_epsilon_greedy_picks_a_random_ad_one_time_in_ten(curves):
    result = curves("method=oracle exploration=eps_greedy exploration.c_alc=0 points=1")
    assert result.best_ad_rate.mean() == pytest.approx(1 - 0.1 * 9 / 10, abs=0.003)


def test_the_released_preset_keeps_the_codes_quirks(started):
    line = "method=released allocator.training.steps=2 bidder.training.steps=2 steps=2200 repeats=1"
    loop, learner = started(line)
    network = learner.allocator.model._network
    heads = network.frozen[0].copy()
    *_, (point,) = loop.play([200])
    assert np.array_equal(heads, network.frozen[0])
    assert len(learner.allocator.model.trainer.parameters) == 1
    # Without its initial I, the trace of G_bid counts the wins alone.
    assert np.trace(learner.exploration._g_bid[0]) == pytest.approx(point.figures["wins"][0])
    bids = learner.act(loop.env.offer(200, 2200)[0])
    assert (bids.amount == bids.quote.amount).mean() == pytest.approx(0.1, abs=0.02)
    assert np.isin(bids.quote.amount, np.linspace(0.1, 1.5, 100)).all()
