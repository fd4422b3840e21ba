import pickle

import numpy as np
import pandas as pd
import pytest


def test_blocks_equal_algorithm_1_run_one_auction_at_a_time(started):
    """Frozen networks, and every other line of the algorithm written out."""
    line = "steps=250 repeats=2 env.value_spread=0.3 allocator.interval=999 bidder.interval=999"
    loop, learner = started(line)
    *_, (point,) = loop.play([250])

    loop, learner = started(line)
    (block,) = loop.env.preview()
    estimate = learner.allocator.estimate(block.auctions)
    level, slope = learner.bidder.model.curve(block.auctions.context)
    for r in range(2):
        values = block.auctions.values[r, 0]
        g_alc, g_bid, fresh, wins, spend = np.zeros((10, 5, 5)), np.eye(5), np.eye(5), 0, 0.0
        for t, x in enumerate(block.auctions.context[r]):
            u = x / np.linalg.norm(x)
            worth = values * (estimate.mean[r, t] + 0.5 * estimate.std[r, t])
            ad = np.argmax(worth + 0.5 * np.median(values) / np.sqrt(u @ g_alc @ u + 0.01))
            grid = np.linspace(0.1 * worth[ad], worth[ad], 20001)
            chance = 1 / (1 + np.exp(-level[r, t] - slope[r, 0] * grid))
            bid = grid[np.argmax(chance * (worth[ad] - grid))]
            bid = min(bid + 1.0 * values[ad] / np.sqrt(u @ g_bid @ u + 0.01), 1.5 * values[ad])
            won = bid >= block.price[r, t]
            g_alc[ad] += np.outer(u, u)
            fresh += won * np.outer(u, u)
            wins, spend = wins + won, spend + won * bid
            if (t + 1) % 100 == 0:
                g_bid = fresh.copy()
        assert 0 < point.figures["wins"][r] == wins < 250
        assert point.figures["spend"][r] == pytest.approx(spend, rel=1e-4)


@pytest.mark.parametrize("method", ["double_ucb", "eps_greedy"])
def test_the_length_of_blocks_changes_nothing(totals, monkeypatch, method):
    line = f"method={method} steps=330 repeats=2 points=1"
    whole = totals(line)
    monkeypatch.setattr("bidexp.loop.LONGEST_BLOCK", 1)
    pd.testing.assert_frame_equal(totals(line), whole, rtol=1e-4)


def test_no_repeats_data_reaches_another(started):
    def play(corrupt):
        loop, learner = started("steps=600 repeats=3")
        settle = loop.env.settle

        def corrupted(bids):
            ((feedback, _),) = results = settle(bids)
            if corrupt:
                feedback.won[1] = feedback.converted[1] = False
            return results

        loop.env.settle = corrupted
        *_, (point,) = loop.play([600])
        return point.figures["regret"], learner.allocator.model.trainer.parameters[0]

    (regret, weights), (other_regret, other_weights) = play(False), play(True)
    assert (regret == other_regret).tolist() == [True, False, True]
    assert np.array_equal(weights[::2], other_weights[::2])


def test_a_repeat_alone_matches_itself_among_others(totals):
    alone, among = totals("steps=500 repeats=1"), totals("steps=500 repeats=4")
    pd.testing.assert_frame_equal(alone, among[:1], rtol=1e-3)


@pytest.mark.parametrize("steps", [1, 7, 257])
def test_any_horizon_is_played_to_its_end(curves, steps):
    result = curves(f"steps={steps} repeats=1 method=oracle")
    assert result.step.iloc[-1] == steps and result.step.is_monotonic_increasing
    assert (result.win_rate * result.step.diff().fillna(result.step[0])).sum() == pytest.approx(
        result.wins.iloc[-1]
    )


def test_double_ucb_reaches_the_published_regret_and_needs_overbidding(totals):
    assert totals().regret.mean() < 592.9
    stuck = totals("exploration.c_alc=0 exploration.c_opt=0 exploration.c_over=0")
    assert stuck.regret.mean() == pytest.approx(1906.6, abs=20)


@pytest.mark.parametrize(
    "line",
    [
        "method=double_ucb",
        "method=dr bidder.interval=100 env=nonlinear",
        "method=bayes budget=pid budget.share=0.5",
        "method=released allocator.training.steps=2 bidder.training.steps=2",
    ],
)
def test_a_pickled_learner_goes_on_exactly_as_the_original(started, line):
    loop, _ = started(f"{line} steps=700 repeats=2")
    list(loop.play([250]))
    copy = pickle.loads(pickle.dumps(loop))
    ((original,),), ((restored,),) = loop.play([700]), copy.play([700])
    np.testing.assert_equal(restored.figures, original.figures)


@pytest.mark.parametrize("method", ["eps_greedy", "bayes", "ips bidder.interval=100"])
def test_a_budget_for_exploring_that_never_binds_changes_nothing(totals, method):
    line = f"method={method} steps=600 repeats=2"
    free, capped = totals(line), totals(f"{line} budget=exploration budget.total=1e6")
    pd.testing.assert_frame_equal(capped[free.columns], free, check_exact=True)
