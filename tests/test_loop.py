import numpy as np
import pandas as pd
import pytest
import torch

from bidexp import loop


def test_blocks_equal_algorithm_1_run_one_auction_at_a_time(started):
    """Frozen networks, and every other line of the algorithm written out."""
    line = "steps=250 repeats=2 env.value_spread=0.3 allocator.interval=999 bidder.interval=999"
    env, learner = started(line)
    *_, (point,) = loop.play(env, [learner], 250, points=1)

    env, learner = started(line)
    (block,) = env.preview()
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
        assert 0 < point.totals["wins"][r] == wins < 250
        assert point.totals["spend"][r] == pytest.approx(spend, rel=1e-4)


@pytest.mark.parametrize("method", ["double_ucb", "eps_greedy"])
def test_the_length_of_blocks_changes_nothing(totals, monkeypatch, method):
    line = f"method={method} steps=330 repeats=2 points=1"
    whole = totals(line)
    monkeypatch.setattr(loop, "LONGEST_BLOCK", 1)
    pd.testing.assert_frame_equal(totals(line), whole, rtol=1e-4)


def test_no_repeats_data_reaches_another(started):
    def play(corrupt):
        env, learner = started("steps=600 repeats=3")
        settle = env.settle

        def corrupted(bids):
            ((feedback, _),) = results = settle(bids)
            if corrupt:
                feedback.won[1] = feedback.converted[1] = False
            return results

        env.settle = corrupted
        *_, (point,) = loop.play(env, [learner], 600, points=1)
        return point.totals["regret"], learner.allocator.model.trainer.parameters[0]

    (regret, weights), (other_regret, other_weights) = play(False), play(True)
    assert (regret == other_regret).tolist() == [True, False, True]
    assert torch.equal(weights[::2], other_weights[::2])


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
