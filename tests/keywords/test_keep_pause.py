"""The prior, the worth of a test and its allocation, against closed forms and brute force."""

import numpy as np
import pytest
from scipy import stats

from bidexp.keywords.account import Account
from bidexp.keywords.advice import keep_or_pause
from bidexp.keywords.information import gain_curves
from bidexp.keywords.keep_pause import KeepPause, Outlook
from bidexp.keywords.knapsack import allocate
from bidexp.keywords.prior import fit_prior
from bidexp.keywords.simulated import _account
from bidexp.keywords.trial import _result


def test_the_fitted_prior_recovers_the_true_one():
    rng = np.random.default_rng(0)
    clicks = rng.integers(0, 500, 5000)
    prior = fit_prior(clicks, rng.binomial(clicks, rng.beta(2, 98, 5000)))
    assert prior.rate == pytest.approx(0.02, rel=0.05)
    assert prior.clicks == pytest.approx(100, rel=0.1)


def test_a_small_table_gets_a_prior_near_its_pooled_rate():
    prior = fit_prior(np.array([120, 70, 25, 9, 0]), np.array([2, 1, 0, 0, 0]))
    assert prior.rate == pytest.approx(0.0146, rel=0.02)


@pytest.mark.parametrize("keywords", [3, 5, 10, 30])
def test_on_small_tables_the_prior_is_near_the_pooled_rate_and_intervals_cover(keywords):
    rng = np.random.default_rng(keywords)
    ratios, covered = [], []
    for mean in np.tile([0.003, 0.013, 0.08], 130):
        weight = (1 - mean) / (0.36 * mean) - 1
        rates = rng.beta(mean * weight, (1 - mean) * weight, keywords)
        clicks = rng.poisson(50 * rng.lognormal(-0.5, 1, keywords))
        conversions = rng.binomial(clicks, rates)
        prior = fit_prior(clicks, conversions)
        hits = conversions + prior.rate * prior.clicks
        below = stats.beta.cdf(rates, hits, clicks + prior.clicks - hits)
        covered.append((abs(below - 0.5) < 0.45).mean())
        if conversions.sum() >= 2:
            ratios.append(prior.rate * clicks.sum() / conversions.sum())
    assert 0.8 < np.median(ratios) < 1.25 and 0.85 < np.mean(covered) < 0.95


def plain_gain(a, b, cost, value, to_come, clicks):
    seen = np.arange(clicks + 1)
    after = np.maximum(value * (a + seen) / (a + b + clicks) - cost, 0)
    today = value * a / (a + b) - cost
    information = stats.betabinom.pmf(seen, clicks, a, b) @ after - max(today, 0)
    return (to_come - clicks) * information - clicks * max(-today, 0)


def test_gains_match_a_plain_sum_and_stop_only_past_their_peak():
    assert gain_curves(*np.array([[2, 58, 1.5, 40, 600, 60]]).T).gains[50] == pytest.approx(89.379)
    rng = np.random.default_rng(0)
    keywords = rng.uniform([0.3, 5, 0.5, 10, 100, 80], [9, 200, 3, 80, 900, 80], (30, 6))
    curves = gain_curves(*keywords.T)
    for keyword, curve in zip(keywords, np.split(curves.gains, curves.starts[1:-1]), strict=True):
        expected = [plain_gain(*keyword[:5], clicks) for clicks in range(81)]
        assert curve == pytest.approx(expected[: len(curve)], abs=1e-7)
        assert curve.max() == pytest.approx(max(expected), abs=1e-4)


def exact_knapsack(curves, cents, budget):
    best = np.zeros(budget + 1)
    for curve, cost in zip(np.split(curves.gains, curves.starts[1:-1]), cents, strict=True):
        before = best.copy()
        for clicks in range(1, min(len(curve), budget // cost + 1)):
            price = clicks * cost
            best[price:] = np.maximum(best[price:], before[: budget + 1 - price] + curve[clicks])
    return best[-1]


def test_the_allocation_is_within_a_percent_of_the_exact_knapsack():
    shares = []
    for repeat in range(150):
        account, _ = _account((12, 12, 800, 1.3, 0.04, 3.0, 80.0), 0, repeat)
        cents = np.ceil(account.costs * 10).astype(int)
        budget = [300, 1000, 3000][repeat % 3]
        most = np.minimum(np.maximum(account.clicks, 1), budget // cents)
        to_come = 6 * np.maximum(account.clicks, 1)
        curves = gain_curves(
            account.hits, account.misses, cents / 10, account.values, to_come, most
        )
        clicks = allocate(curves, cents / 10, budget / 10)
        assert clicks @ cents <= budget and (clicks <= most).all()
        if (exact := exact_knapsack(curves, cents, budget)) > 1e-3:
            shares.append(curves.at(clicks).sum() / exact)
    assert np.mean(shares) > 0.99 and max(shares) < 1 + 1e-9


@pytest.mark.parametrize("shape", ["leads", "costly", "rare", "retail", "small"])
def test_the_advice_beats_the_splits_and_keeps_its_promise(totals, shape):
    def gains(method):
        return totals(
            f"method={method} env=accounts env.shape={shape} budget.total=500 repeats=600"
        )

    advice = gains("keep_pause")
    luck = advice.gain - advice.promised
    assert abs(luck.mean()) < 3 * luck.sem() and advice.spend.max() <= 500
    for split in ("even_split", "cost_split"):
        assert advice.gain.mean() > gains(split).gain.mean()


def test_an_accounts_intervals_cover_what_it_then_gains_and_saves(monkeypatch):
    monkeypatch.setattr("bidexp.keywords.advice._MOST_ACCOUNTS", 400)
    rng = np.random.default_rng(0)
    covered = []
    for repeat in range(300):
        account, rates = _account((40, 40, 2000, 1.3, 0.04, 3.0, 80.0), 1, repeat)
        outlook = Outlook(account, 6)
        plan = KeepPause().plan(outlook, 500)
        advice = keep_or_pause(outlook, plan)
        paused = np.array(advice["columns"]["action"]) == "pause"
        saved = -(outlook.to_come * account.profits(rates))[paused].sum()
        gained = _result(outlook, plan, rates, rng)["gain"]
        pairs = (advice["gain_range"], gained), (advice["saving_range"], saved)
        covered.append([low <= figure <= high for (low, high), figure in pairs])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


def test_money_that_gains_nothing_stays_unspent():
    clicks = np.array([90_000, 80_000])
    conversions = np.array([9000, 80])
    ones = np.ones(2)
    account = Account(
        clicks, conversions, ones, 50 * ones, ones > 0, fit_prior(clicks, conversions)
    )
    plan = KeepPause().plan(Outlook(account, 6), 1000)
    assert plan.clicks.tolist() == [0, 0] and plan.needed.tolist() == [0, 1]
