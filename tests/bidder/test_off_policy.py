import numpy as np
import pytest
import torch
from scipy import stats

from bidexp.interfaces import Bids, Quote, choose, pick
from bidexp.models.policy import Log, policy_value


def tensor(array):
    return torch.tensor(array)[:, None]


@pytest.fixture(scope="module")
def logged(started):
    """Auctions logged under one Gaussian policy, and the exact value of another."""
    loop, _ = started("method=oracle steps=200000 repeats=1")
    (auctions,) = loop.env.offer(0, 200_000)
    block = loop.env._block
    choice = choose(auctions, block.rates.argmax(-1), block.rates)
    worth = pick(block.rates, choice.ad)
    bid = np.random.default_rng(0).normal(0.9 * worth, 0.15)
    ((feedback, _),) = loop.env.settle([Bids(choice, worth, Quote(bid), bid)])
    density = stats.norm.logpdf(bid, 0.9 * worth, 0.15)
    log = Log(tensor(bid), tensor(density), tensor(feedback.converted - feedback.paid))
    mean, std = 0.8 * worth, np.full_like(worth, 0.08)
    bids = [mean + std * z for z in stats.norm.ppf((np.arange(60) + 0.5) / 60)]
    exact = np.mean([block.rivals.win_probability(b) * (worth - b) for b in bids])
    return log, tensor(mean), tensor(std), tensor(worth), exact


@pytest.mark.parametrize("model", [None, "rough", "wrong"])
def test_the_estimators_are_unbiased(logged, model):
    log, mean, std, worth, exact = logged
    models = {
        "rough": lambda bid: (12 * (bid - 0.75)).sigmoid() * (worth - bid),
        "wrong": lambda bid: 0.3 + 0.2 * bid,
    }
    values = policy_value(mean, std, log, models.get(model)).numpy().ravel()
    assert abs(values.mean() - exact) < 3.5 * stats.sem(values) < 0.1 * exact
    assert abs(log.reward.mean() - exact) > 0.3 * exact  # so the weights are doing the work


def test_logged_densities_are_those_of_the_bids(started):
    loop, learner = started("method=ips steps=300 repeats=2 bidder.interval=200")
    bids = learner.act(loop.env.offer(0, 100)[0])
    expected = stats.norm.logpdf(bids.amount, 1, 0.02)
    assert bids.quote.log_density == pytest.approx(expected)
    loop, learner = started("method=ips steps=300 repeats=2 bidder.interval=200")
    list(loop.play([200]))
    (auctions,) = loop.env.offer(200, 300)
    bids = learner.act(auctions)
    mean, std = learner.bidder.policy.distribution(auctions.context, bids.choice)
    assert bids.quote.log_density == pytest.approx(stats.norm.logpdf(bids.quote.amount, mean, std))


def test_bidding_data_is_discarded_and_rate_data_is_kept(started):
    loop, learner = started("method=dr steps=500 repeats=2 bidder.interval=200")
    *_, (point,) = loop.play([500])
    assert (learner.bidder.policy.history.sizes == 100).all()
    assert (learner.bidder.model.history.sizes <= 100).all()
    assert (learner.allocator.model.history.sizes == point.figures["wins"]).all()


@pytest.mark.parametrize(("method", "published"), [("dm", 3175.6), ("ips", 3834.4), ("dr", 4760.4)])
def test_each_improves_on_its_warm_up_and_on_never_bidding(curves, method, published):
    mean = curves(f"method={method} points=15").groupby("step").mean()
    late = (mean.regret[30000] - mean.regret[20000]) / 10000
    assert late < 0.25 * mean.regret[2000] / 2000
    assert mean.regret[30000] < min(published, mean.optimal_profit[30000])
