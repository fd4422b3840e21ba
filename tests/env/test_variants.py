"""Second price, revealed prices, delays and drift."""

import numpy as np
import pytest
from scipy.integrate import quad

import bidexp
from bidexp.models.rivals import Rivals

VARIANTS = ["env.rule=second_price", "env.reveal=price", "env.delay=60", "env.drift=3"]


@pytest.mark.parametrize("heavy", [False, True])
@pytest.mark.parametrize("reserve", [0.0, 0.5])
def test_the_expected_second_price_matches_adaptive_quadrature(heavy, reserve):
    rng = np.random.default_rng(0)
    centre, spread = rng.uniform(0.1, 1, (1, 30, 3)), rng.uniform(0.05, 0.4, (1, 30, 3))
    bid = rng.uniform(0.05, 4, (1, 30))
    spend = Rivals(centre, spread, reserve, heavy, first_price=False).spend(bid)[0]
    for at, top in enumerate(bid[0]):
        one = Rivals(centre[:, [at]], spread[:, [at]], reserve, heavy)

        def wins(amount, one=one):
            return one.win_probability(np.array([[amount]]))[0, 0]

        expected = top * wins(top) - quad(wins, min(reserve, top), top, epsabs=1e-10)[0]
        assert spend[at] == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    "market", ["thesis", "heavy_tailed env.reserve=0.4", "unequal env.drift=1"]
)
def test_in_second_price_a_truthful_bidder_with_true_rates_has_no_regret(totals, market):
    line = f"env={market} env.rule=second_price method=oracle bidder=truthful steps=2000"
    assert abs(totals(line).regret).max() < 1e-9
    assert totals(f"{line} bidder.shading=1.1").regret.min() > 1


@pytest.mark.parametrize("variant", VARIANTS)
def test_regret_and_the_fluid_bound_match_what_is_earned(totals, variant):
    line = f"{variant} method=oracle steps=4000 repeats=24"
    result = totals(f"{line} bidder=truthful bidder.shading=0.9")
    luck = result.profit - (result.optimal_profit - result.regret)
    assert abs(luck.mean()) < 3.5 * luck.sem()
    paced = totals(f"{line} repeats=3 budget=dual budget.share=0.5".replace(" repeats=24", ""))
    assert (paced.regret / paced.optimal_profit).between(-0.02, 0.2).all()


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("method", ["bayes", "double_ucb", "dm", "ips", "dr"])
def test_every_learner_keeps_the_contract_in_every_variant(method, variant):
    interval = ["bidder.interval=100", "bidder.training.steps=3"] * (len(method) < 4)
    bidexp.check_contract(f"method={method}", variant, *interval)


def feedback_of(started, line):
    loop, learner = started(f"method=oracle bidder=truthful repeats=2 {line}")
    told, hidden = [], []
    learner.learn = told.append
    list(loop.play(600, lambda _, feedback, score: hidden.append(score.hidden)))
    return told, hidden


def test_prices_are_told_only_if_revealed(started):
    told, hidden = feedback_of(started, "steps=600 env.reveal=price")
    assert all((one.price == truth["price"]).all() for one, truth in zip(told, hidden, strict=True))
    assert feedback_of(started, "steps=600")[0][0].price is None


def test_each_conversion_arrives_once_after_the_mean_delay(started):
    told, hidden = feedback_of(started, "steps=6000 env.delay=200")
    happened = np.hstack([one["converted"] for one in hidden])
    arrived = np.hstack([one.converted for one in told]).astype(int)
    waits = []
    for feedback in told:
        np.add.at(arrived, (feedback.late.repeat, feedback.late.step), 1)
        waits += list(feedback.auctions.stop - feedback.late.step[feedback.late.step < 3500])
    assert (arrived <= happened).all() and (arrived == happened)[:, :3500].all()
    assert np.mean(waits) == pytest.approx(210, rel=0.06)


@pytest.mark.parametrize("method", ["bayes", "double_ucb", "bayes allocator=counting"])
def test_a_conversion_that_has_not_arrived_is_not_a_failure(run, undrawn, method):
    """Half of all ads convert here, and most of the conversions are still on their way."""
    line = f"method={method} env.ads=1 env.logit_scale=0.001 bidder=constant bidder.amount=2"
    delay = 300 if "counting" in method else 3000
    mine = bidexp.__path__[0] + "/../examples/mine"
    results = run(
        f"{line} exploration=none steps=3000 env.delay={delay} repeats=2", config_dir=mine
    )
    assert results.curves.rate_error[results.curves.step == 3000].max() < 0.15  # 0.32 if ignored


def test_drift_keeps_the_spread_of_rates_and_replaces_them(started):
    loop, _ = started("env.drift=1 method=oracle steps=20001 repeats=16")
    context = np.random.default_rng(0).normal(size=(16, 500, 5))
    features = loop.env._brief.features
    first, between, later = (
        loop.env._logits(np.full(500, step), context, features).ravel()
        for step in (0, 5000, 10_000)
    )
    assert between.std() == pytest.approx(first.std(), rel=0.12)
    assert np.corrcoef(first, between)[0, 1] == pytest.approx(0.71, abs=0.1)
    assert abs(np.corrcoef(first, later)[0, 1]) < 0.2


def test_bayes_uses_a_revealed_price_and_forgets_under_drift(totals):
    line = "method=bayes repeats=4 steps=15000"
    assert (
        totals(f"{line} env.reveal=price").bidding_regret.mean()
        < 0.9 * totals(line).bidding_regret.mean()
    )
    drifting = f"{line} env.drift=1"
    assert (
        totals(drifting).regret.mean()
        < 0.8 * totals(f"{drifting} allocator.forgets=false").regret.mean()
    )


@pytest.mark.parametrize(
    ("line", "tight"),
    [
        ("budget.total=20000 budget.target=0.8", "target"),
        ("budget.total=20000 budget.target=0.75 env.rule=second_price env.delay=300", "target"),
        ("budget.total=1000 budget.target=0.95", "total"),
    ],
)
def test_cpa_steers_to_whichever_limit_is_tighter(totals, line, tight):
    result = totals(f"method=oracle budget=cpa {line} repeats=3")
    target = float(line.split()[1].split("=")[1])
    cost = result.spend / result.conversions
    assert (cost < 1.02 * target).all() and (result.spend <= result.budget).all()
    assert ((cost / target if tight == "target" else result.spend / result.budget) > 0.98).all()
