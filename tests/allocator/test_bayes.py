import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from bidexp.models.history import Labelled
from bidexp.models.laplace import Laplace, Prior


def test_the_posterior_matches_a_direct_fit_however_the_rows_arrive():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(3000, 4))
    labels = rng.random(3000) < expit(inputs @ [2, -1, 0, 0.5])
    rows = np.column_stack([inputs, labels]).astype(np.float32)
    model = Laplace([Prior(4, std=2.0, adapts=False)], np.array)
    for size in range(10, 3001, 65):
        model.learn(Labelled(rows[:size, :-1], rows[:size, -1:]))

    def loss(weights):
        return np.logaddexp(0, inputs @ weights * (1 - 2 * labels)).sum() + weights @ weights / 2

    weights = minimize(loss, np.zeros(4)).x
    chances = expit(inputs @ weights)
    covariance = np.linalg.inv(inputs.T * chances * (1 - chances) @ inputs + np.eye(4))
    assert model.weights == pytest.approx(weights, abs=0.01)
    assert model.predict(np.eye(4, dtype="f"))[1] == pytest.approx(
        covariance.diagonal() ** 0.5, rel=0.03
    )


def test_the_evidence_shrinks_a_useless_group_and_widens_a_useful_one():
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(4000, 40))
    labels = rng.random(4000) < expit(inputs[:, :20] @ rng.normal(0, 0.6, 20))
    model = Laplace([Prior(20, std=1.0), Prior(20, std=1.0)], np.array)
    model.learn(Labelled(inputs.astype(np.float32), labels[:, None].astype(np.float32)))
    assert 0.15 < model.variances[0] < 0.7 and model.variances[1] < 0.01


def test_ninety_percent_intervals_cover_the_true_rate_about_as_often(started):
    loop, learner = started("method=bayes steps=6000 repeats=8 seed=7")
    covered, settle = [], loop.env.settle

    def watched(bids):
        estimate, block = learner.allocator.estimate(loop.env._block.auctions), loop.env._block
        covered.append((abs(estimate.mean - block.rates) < 1.645 * estimate.std).mean())
        return settle(bids)

    loop.env.settle = watched
    list(loop.play([6000]))
    assert 0.85 < np.mean(covered[-50:]) < 0.96


def test_bayes_meets_its_regret_on_the_thesis_worlds_and_in_multi_bidding(totals):
    assert totals("method=bayes").regret.mean() < 250
    assert totals("method=bayes env=multi_bidding repeats=2").regret.mean() < 250


def test_the_bidder_follows_a_shift_in_prices(totals):
    line = "env=shifting method=bayes allocator=oracle steps=8000 repeats=3"
    assert totals(line).regret.mean() < 0.4 * totals(f"{line} bidder.drift=0").regret.mean()


@pytest.mark.parametrize("method", ["bayes", "double_ucb", "dr bidder.interval=200"])
def test_no_learner_depends_on_the_currency(totals, method):
    small, large = (totals(f"method={method} steps=800 env.value={v}").regret for v in (1, 1000))
    assert large.to_numpy() == pytest.approx(1000 * small, rel=0.02)


def test_conversions_are_rare_in_the_rare_market(started):
    (block,) = started("env=rare method=oracle steps=2000 repeats=16")[0].env.preview()
    assert block.rates.mean() == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize(("env", "widened"), [("thesis", (0, 1, 2)), ("nonlinear", (6, 7, 8))])
def test_it_widens_where_the_truth_is_nonlinear(started, env, widened):
    loop, learner = started(f"method=bayes bidder=oracle env={env} steps=3000 repeats=8")
    list(loop.play(1))
    sizes = [len(model.weights) for model in learner.allocator.regression.models]
    assert sum(size > 200 for size in sizes) in widened
