"""A fitted market against the known truth of the log that it was fitted to."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bidexp
from bidexp.analysis.analyse import analyse
from bidexp.fitting.bids import PriceEvidence
from bidexp.fitting.prices import PriceFit
from bidexp.interfaces import InputError
from bidexp.market.tabulated import PriceTables, TabulatedPrices

ROWS = 30_000
KINDS = {"full": "second_price", "second": "second_price", "first": "first_price"}


def truth(rows=ROWS):
    """Prices and the owner's bids both rise with x, so that naive estimates are biased."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    rate = 1 / (1 + np.exp(3 - 0.6 * x))
    price = np.exp(0.5 * x + rng.normal(0, 0.4, rows))
    bid = np.exp(0.4 * x + rng.uniform(-1.5, 1.5, rows))
    click = rng.random(rows) < rate
    return pd.DataFrame({"x": x, "rate": rate, "price": price, "bid": bid, "click": click})


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    rows = truth().drop(columns="rate")
    rows.drop(columns="bid").to_parquet(folder / "full.parquet")
    won = rows.bid >= rows.price
    own = rows.assign(won=won, click=rows.click & won)
    own.assign(price=own.price.where(won)).to_parquet(folder / "second.parquet")
    own.assign(price=own.bid * won).to_parquet(folder / "first.parquet")

    def line(kind):
        path = folder / f"{kind}.parquet"
        return f"env=fitted env.path={path} env.rule={KINDS[kind]} env.features=[x] env.value=30"

    return line


@pytest.mark.parametrize("kind", KINDS)
def test_constant_bids_win_pay_and_convert_as_in_the_true_market(totals, fitted, kind):
    rows = truth(400_000)
    for bid in (0.6, 1.0, 1.8):
        result = totals(f"{fitted(kind)} method=oracle bidder=constant bidder.amount={bid}").mean()
        won = rows[rows.price <= bid]
        paid = bid if kind == "first" else won.price.mean()
        assert result.wins / 30_000 == pytest.approx(len(won) / len(rows), abs=0.02)
        assert result.spend / result.wins == pytest.approx(paid, rel=0.03)
        assert result.conversions / result.wins == pytest.approx(won.rate.mean(), rel=0.15)


@pytest.mark.parametrize("kind", KINDS)
def test_regret_is_exact(totals, fitted, kind):
    assert totals(f"{fitted(kind)} method=oracle steps=2000").regret.abs().max() < 1e-9
    result = totals(f"{fitted(kind)} method=oracle bidder=truthful bidder.shading=0.7 repeats=32")
    luck = result.profit - (result.optimal_profit - result.regret)
    assert abs(luck.mean()) < 3 * luck.sem()


def test_repeats_differ_by_the_fits_uncertainty(started, fitted):
    loop, _ = started(f"{fitted('full')} method=oracle repeats=64 steps=10")
    rates = loop.env._rates.mean(axis=1)
    observed = truth().click.mean()
    assert rates.mean() == pytest.approx(observed, rel=0.02)
    assert rates.std() == pytest.approx(np.sqrt(observed * (1 - observed) / ROWS), rel=0.3)


def test_learners_and_budgets_run_on_it(totals, fitted):
    result = totals(f"{fitted('first')} method=bayes budget=dual budget.share=0.5 repeats=2")
    assert (result.spend <= result.budget).all()
    assert (result.regret.between(0, 0.5 * result.optimal_profit)).all()
    bidexp.check_contract(*fitted("second").split(), "method=bayes")


def test_censored_prices_match_scipys_kaplan_meier():
    rng = np.random.default_rng(0)
    price, bid = rng.integers(1, 30, (2, 2000)).astype(float)
    won = price <= bid
    rows = np.arange(2000)
    seen = PriceFit(PriceEvidence("won", np.where(won, price, np.nan), bid, won), rows * 0, rows)
    curve = stats.ecdf(stats.CensoredData(price[won], right=bid[~won])).cdf
    assert seen.cdf[0] == pytest.approx(curve.evaluate(seen.grid))


def test_wins_and_losses_alone_place_a_jump_in_the_win_rate():
    rng = np.random.default_rng(0)
    rows = np.arange(200_000)
    price = np.where(rng.random(len(rows)) < 0.15, 70, rng.uniform(0, 200, len(rows)))
    bid = rng.uniform(0, 300, len(rows))
    fit = PriceFit(PriceEvidence("none", price * np.nan, bid, price <= bid), rows % 16, rows)
    bids = np.array([10, 68, 70, 72, 150, 250])
    found = fit.cdf.mean(axis=0)[np.searchsorted(fit.grid, bids, side="right") - 1]
    assert found == pytest.approx(0.85 * np.minimum(bids / 200, 1) + 0.15 * (bids >= 70), abs=0.02)


@pytest.mark.parametrize("first_price", [True, False])
def test_the_best_bid_and_its_profit_match_brute_force(first_price):
    rng = np.random.default_rng(0)
    grid = np.arange(6.0)
    mass = rng.dirichlet(np.ones(7), 3)[:, :6]
    lift = rng.uniform(0.5, 1.5, mass.shape)
    table = rng.integers(3, size=(1, 200))
    floor = rng.choice([0, 1, 2.5], (1, 200))
    worth = rng.uniform(0, 8, (1, 200))
    prices = TabulatedPrices(PriceTables.of(grid, mass.cumsum(1), lift), first_price, table, floor)

    def profit(bid):
        price = np.maximum(grid, floor[..., None])
        paid = bid if first_price else price
        return (mass[table] * (price <= bid) * (worth[..., None] * lift[table] - paid)).sum(-1)

    bids = np.arange(0, 7, 0.5) + 1e-13
    for bid in bids:
        assert prices.profit(np.full((1, 200), bid), worth) == pytest.approx(profit(bid), abs=1e-9)
    best = np.maximum(np.max([profit(bid) for bid in bids], axis=0), 0)
    assert prices.profit(prices.best_bid(worth), worth) == pytest.approx(best, abs=1e-9)


def test_the_report_shows_the_fit_and_where_evidence_ends(run, tmp_path):
    rows = truth(6000).assign(bid=1.0, won=lambda rows: rows.price <= 1)
    rows = rows.assign(price=rows.price.where(rows.won), click=rows.click & rows.won)
    rows.to_csv(tmp_path / "own.csv", index=False)
    line = f"env=fitted env.path={tmp_path / 'own.csv'} env.value=30 steps=500"
    results = run(f"{line} method=oracle bidder=constant bidder.amount=2")
    said = " ".join(one.text for one in analyse(results).conclusions)
    assert "In 100% of auctions" in said and "no evidence above a bid of 1." in said
    assert f"The {1 - rows.won.mean():.0%} of auctions" in said and "agrees with" in said
    assert "The fit beside held-back rows" in (results.folder / "report.html").read_text()


def test_what_cannot_be_fitted_is_refused(totals, fitted, tmp_path):
    with pytest.raises(InputError, match=r"set env.rule=first_price"):
        totals(fitted("first").replace("first_price", "second_price"))
    truth(1000).assign(click=0).to_csv(tmp_path / "none.csv", index=False)
    with pytest.raises(InputError, match="has 0 conversions, and a fit needs 5"):
        totals(f"env=fitted env.path={tmp_path / 'none.csv'}")
