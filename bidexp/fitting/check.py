"""Sets a fit beside rows that it has not seen, and says where the log has no evidence."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bidexp.fitting.market import MarketFit
from bidexp.interfaces import Array, Brief
from bidexp.market.tabulated import PriceTables
from bidexp.tables.auction_log import Log

HELD_BACK = 0.2
_BID_GROUPS, _GROUPS = 10, 5
#: So few distinct bids leave the curve between them a guess.
_FEW_BIDS = 10

#: One point of a check: `at`, `rows`, `observed`, `fitted`, and the standard `error` between them.
Point = dict[str, float]


def check(log: Log, brief: Brief) -> dict[str, Any]:
    """Fits afresh without a random fifth of the rows, and predicts those."""
    held = np.random.default_rng(0).random(len(log.price)) < HELD_BACK
    fit = MarketFit(log, brief, np.flatnonzero(~held))
    rows = np.flatnonzero(held & (fit.evidence.bid > 0))
    tables = PriceTables.of(fit.prices.grid, fit.prices.cdf, np.ones(1))
    return {
        "rows": int(held.sum()),
        "win_rate": list(_win_rates(fit, tables, rows)),
        "price": list(_prices(fit, tables, rows[~np.isnan(fit.evidence.price[rows])])),
        "conversions": list(_conversions(fit, log, rows[log.shown[rows]])),
    }


def limits(fit: MarketFit) -> Iterator[str]:
    """What the log cannot tell, in words."""
    evidence = fit.evidence
    yield f"Its conversion rates rest on {fit.rates.conversions:,} conversions."
    if evidence.known == "all":
        return
    share = np.bincount(fit.stratum) / len(fit.stratum)
    bids = evidence.bid[evidence.bid > 0]
    low, high = fit.prices.supported.T
    if np.isfinite(high).any():
        beyond = share @ (1 - fit.prices.cdf[:, -1])
        yield (
            f"The log gives no evidence above a bid of {_limit(bids.max(), high.min())}. "
            f"The {beyond:.0%} of auctions priced beyond that are never won here."
        )
    if low.any():
        yield (
            f"It gives no evidence below a bid of {_limit(bids.min(), low.max())}. "
            "The win rate is taken to fall in a straight line from there to zero."
        )
    if evidence.known == "none" and (tried := len(np.unique(bids))) < _FEW_BIDS:
        yield f"It has only {tried} distinct bids, and no evidence between them."


def _limit(everywhere: float, somewhere: float) -> str:
    if np.isclose(everywhere, somewhere, rtol=0.05, atol=0):
        return f"{everywhere:.4g}"
    return f"{everywhere:.4g}, or of {somewhere:.4g} in some contexts"


def _win_rates(fit: MarketFit, tables: PriceTables, rows: Array) -> Iterator[Point]:
    """At fixed bids in a full log, and else at the owner's own."""
    evidence = fit.evidence
    stratum = fit.stratum[rows]
    if evidence.known == "all":
        price = evidence.price[rows]
        shares = np.arange(0.5, _BID_GROUPS) / _BID_GROUPS
        for bid in np.unique(np.quantile(price, shares, method="inverted_cdf")):
            chance = tables.wins[stratum, tables.beaten(bid)]
            yield _point(bid, price <= bid, chance)
        return
    bids = evidence.bid[rows]
    chance = tables.wins[stratum, tables.beaten(bids)]
    for group in _groups(bids, np.ones(len(rows)), _BID_GROUPS):
        yield _point(bids[group].mean(), evidence.won[rows][group], chance[group])


def _prices(fit: MarketFit, tables: PriceTables, rows: Array) -> Iterator[Point]:
    """The prices that were seen, from the cheapest contexts to the dearest."""
    where = fit.stratum[rows], tables.beaten(fit.evidence.bid[rows])
    expected = tables.paid[where] / np.maximum(tables.wins[where], 1e-12)
    for group in _groups(expected, np.ones(len(rows)), _GROUPS):
        yield _point(expected[group].mean(), fit.evidence.price[rows][group], expected[group])


def _conversions(fit: MarketFit, log: Log, rows: Array) -> Iterator[Point]:
    """In groups of rising rate, each with an equal share of the conversions to expect."""
    inputs = fit.rates.inputs(rows)
    inputs[:, -1] = fit.log_price[rows] * (fit.rates.power != 0)
    rates = fit.rates.rates(inputs)
    count = int(np.clip(rates.sum() // 5, 1, _GROUPS))
    for group in _groups(rates, rates, count):
        rate = rates[group]
        yield _point(rate.mean(), log.converted[rows][group], rate, (rate * (1 - rate)).mean())


def _groups(key: Array, weight: Array, count: int) -> Iterator[Array]:
    """Masks of about equal weight, in the order of `key`."""
    if len(key):
        shares = np.arange(1, count) / count
        edges = np.quantile(key, shares, weights=weight, method="inverted_cdf")
        group = np.searchsorted(edges, key)
        yield from (group == number for number in np.unique(group))


def _point(at: float, observed: Array, fitted: Array, variance: float | None = None) -> Point:
    variance = np.var(observed - fitted) if variance is None else variance
    # The fit has an error too, from the rows that were not held back.
    error = np.sqrt(variance / len(observed) / (1 - HELD_BACK))
    figures = at, len(observed), observed.mean(), fitted.mean(), error
    return dict(
        zip(("at", "rows", "observed", "fitted", "error"), map(float, figures), strict=True)
    )
