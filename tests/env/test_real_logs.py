"""What real logs have: days, values, their owner's bids, many levels and rare conversions."""

import numpy as np
import pandas as pd
import pytest

from bidexp.analysis.analyse import analyse
from bidexp.analysis.sampling import interval
from bidexp.interfaces import InputError
from bidexp.models.calibration import calibrated

LEARNERS = ["bayes", "double_ucb", "greedy", "dm", "ips", "dr"]
TRUTHFUL = "method=linear bidder=truthful"


@pytest.fixture
def log(tmp_path):
    def write(name="log.csv", **columns):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        return f"env=replay env.path={tmp_path / name} repeats=1"

    return write


@pytest.fixture
def week(log):
    rng = np.random.default_rng(0)
    day = np.repeat([1, 2, 3, 5, 6, 7], [300, 20, 450, 1, 230, 600])
    price = rng.integers(1, 10, len(day))
    click = rng.random(len(day)) < 0.2
    line = log(click=click, price=price, pctr=0.2, date=[f"2024-05-0{one}" for one in day])
    return f"{line} env.value=40 budget.total=150 budget.episode=day", day, price, click


def test_a_daily_budget_matches_a_plain_loop(totals, week):
    line, days, prices, clicks = week
    left = dict.fromkeys(days, 150)
    conversions = 0
    for day, price, click in zip(days, prices, clicks, strict=True):
        if price <= min(8, left[day]):
            left[day] -= price
            conversions += click
    result = totals(f"{line} {TRUTHFUL} budget=hard").loc[0]
    assert [result.spend, result.conversions] == [900 - sum(left.values()), conversions]
    assert result.budget == 900 and result.plan == pytest.approx(900)


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    "method",
    [
        "method=bayes budget=dual",
        f"{TRUTHFUL} budget=pid",
        "method=rlb budget=hard env.train_share=0.1",
    ],
)
def test_no_day_overspends_and_days_give_the_interval(run, week, method):
    line, days, _, _ = week
    results = run(f"{line} {method} trace=1")
    paid = pd.read_parquet(results.folder / "trace.parquet").paid
    assert 100 < paid.groupby(days[-len(paid) :]).sum().max() <= 150
    assert interval(results.finished[0], "profit").known


def test_days_are_asked_for_only_when_needed(totals, log):
    line = f"{log(click=[0, 1], price=1, pctr=0.5, time=[3, 4])} {TRUTHFUL}"
    assert totals(f"{line} env.value=4").profit[0] == 2
    with pytest.raises(InputError, match=r"timestamps .*, but .*row 2, column time: '3' is not a"):
        totals(f"{line} budget=hard budget.total=1 budget.episode=day")


def test_each_row_has_its_own_value(totals, log):
    line = f"{log(click=[1, 1, 0, 1], price=4, pctr=0.5, value=[10, 6, 20, 30])} {TRUTHFUL}"
    assert totals(line).loc[0, ["wins", "profit", "profit_ceiling"]].tolist() == [3, 28, 34]
    assert totals(f"{line} env.value=10").profit[0] == 14
    budgeted = totals(f"{line} budget=hard budget.total=4")
    assert budgeted.profit_ceiling[0] == 26


@pytest.mark.parametrize("none", [0, None])
def test_a_value_that_gives_the_outcome_away_is_never_shown(totals, log, none):
    line = f"{log(click=[1, 0, 0, 1], price=4, pctr=0.5, value=[10, none, none, 30])} {TRUTHFUL}"
    with pytest.raises(InputError, match=r"only where a conversion came.*env.value=20"):
        totals(line)
    result = totals(f"{line} env.value=20 env.names.value=value")
    assert result.loc[0, ["wins", "profit"]].tolist() == [4, 24]


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(("rule", "earned"), [("second_price", 12), ("first_price", 9)])
def test_the_owners_bids_are_the_baseline(run, log, rule, earned):
    line = log(click=[1, 1, 0, 1], price=[2, 5, 3, 3], pctr=0.5, bid=[4, 4, 4, 3])
    results = run(f"{line} env.value=10 env.rule={rule} {TRUTHFUL}")
    assert results.results.logged_profit[0] == earned
    said = " ".join(one.text for one in analyse(results).conclusions)
    assert f"The log's own bids earned {earned}" in said


@pytest.mark.parametrize(
    "columns",
    [
        {"price": [2, None] * 10, "won": [1, 0] * 10},
        {"price": [2, 0] * 10, "won": [1, 0] * 10},
        {"price": [2, 9] * 10},
        {"price": [2, 9] * 10, "won": [1, 0] * 10},
        {"price": 4, "won": 1},
        {"won": [1, 0] * 10},
    ],
)
def test_a_censored_log_is_not_replayed(totals, log, columns):
    with pytest.raises(InputError, match="env=fitted"):
        totals(log(click=[1, 0] * 10, bid=4, **columns))


def test_calibration_recovers_rates_that_the_prediction_overstates():
    rng = np.random.default_rng(0)
    predicted = 0.01 * np.exp(rng.normal(size=400_000))
    price = np.exp(rng.normal(0, 0.7, len(predicted)))
    rate = np.minimum(predicted, 0.02) * price**0.4
    found = calibrated(predicted, price, rng.random(len(rate)) < rate)
    for bought in (predicted > 0.05, predicted < 0.005, price < 0.6, price > 2):
        assert found[bought].sum() == pytest.approx(rate[bought].sum(), rel=0.1)


@pytest.mark.parametrize("method", ["bayes", "double_ucb"])
def test_two_hundred_sites_stay_apart(totals, log, method):
    rng = np.random.default_rng(1)
    site = rng.integers(200, size=30_000)
    rate = rng.choice([0.02, 0.3], 200)[site]
    line = log(click=rng.random(len(site)) < rate, price=0.16, site=site)
    result = totals(f"{line} method={method} env.categories=[site]")
    assert result.profit[0] > 0.7 * np.maximum(rate - 0.16, 0).sum()


@pytest.fixture
def display(log):
    """Conversions at 0.2%, predictions five times too high, and prices near the true worth."""

    def write(name="log.csv", rows=30_000, predicted=True):
        rng = np.random.default_rng(len(name))
        rate = 0.002 * np.exp(rng.normal(-0.5, 1, rows))
        price = 2 * np.exp(rng.normal(0, 0.5, rows))
        columns = {"click": rng.random(rows) < rate, "price": price}
        line = log(name, **columns, **({"pctr": 5 * rate} if predicted else {}))
        return f"{line} env.value=1000 env.rule=first_price"

    return write


@pytest.mark.parametrize("predicted", [True, False])
@pytest.mark.parametrize("method", LEARNERS)
def test_no_learner_runs_a_large_loss_at_real_rates(totals, display, method, predicted):
    result = totals(f"{display(predicted=predicted)} method={method}").loc[0]
    assert result.profit > -0.25 * result.profit_ceiling


@pytest.mark.parametrize("method", LEARNERS)
def test_a_training_log_warm_starts_every_learner(run, undrawn, display, tmp_path, method):
    def overestimate(more=""):
        results = run(f"{display()} method={method} steps=50 trace=1 {more}")
        trace = pd.read_parquet(results.folder / "trace.parquet")
        return np.median(trace.estimate * 5 / pd.read_csv(tmp_path / "log.csv").pctr[:50])

    display("training.csv")
    assert overestimate() > 3
    assert 0.6 < overestimate(f"env.train_path={tmp_path / 'training.csv'}") < 1.6


def test_a_training_log_teaches_the_bidder_its_prices(totals, log):
    line = log(click=[1, 0] * 2000, price=np.tile([19, 20, 21, 20], 1000), pctr=0.5)
    line += " env.value=100 env.rule=first_price method=bayes steps=100"
    assert (
        totals(f"{line} env.train_share=0.9").profit[0] > 0.85 * 100 * 30 > totals(line).profit[0]
    )


@pytest.mark.parametrize("value", [3, 3000])
def test_the_opening_finds_the_price_at_any_scale(started, value):
    loop, learner = started(f"env=display env.value={value} method=bayes steps=2000 repeats=6")
    (block,) = loop.env.preview()
    list(loop.play([100]))
    ratio = learner.allocator.brief.typical_rate[:, 0] * value / np.median(block.price, axis=1)
    assert (abs(np.log(ratio)) < 0.5).all()


def test_bayes_beats_never_bidding_on_display_ads(totals):
    result = totals("env=display method=bayes repeats=8")
    assert result.regret.mean() < result.optimal_profit.mean()


@pytest.mark.parametrize("method", LEARNERS)
def test_no_learner_loses_on_campaign_1458(totals, shared_data, method):
    path = shared_data("ipinyou-1458-test.tsv.gz")
    line = f"env=replay env.path={path} env.columns=[click,price,pctr,hour] env.value=94311"
    assert totals(f"{line} env.rule=first_price method={method} repeats=1").surplus[0] > 0
