"""A simulated market fitted to the user's log. Each repeat is a draw from the fit's uncertainty."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from bidexp.env.from_log import FromLog
from bidexp.env.known import Block, KnownMarket, Reader
from bidexp.interfaces import Bids, Brief, Feedback, InputError, Run, Score, Shape
from bidexp.market.tabulated import PriceTables, TabulatedPrices
from bidexp.metrics import OPTIMAL_PROFIT, OUTSIDE_EVIDENCE, RATE_ERROR, REGRET
from bidexp.settings import settings
from bidexp.streams import Streams

if TYPE_CHECKING:
    from bidexp.fitting.market import MarketFit
    from bidexp.tables.auction_log import Log

#: The least that a fit needs.
_LEAST_ROWS, _LEAST_WINS, _LEAST_CONVERSIONS = 500, 100, 5


@settings
class FittedMarket(FromLog, KnownMarket):
    metrics = (REGRET, OPTIMAL_PROFIT, RATE_ERROR, OUTSIDE_EVIDENCE)

    def __post_init__(self) -> None:
        super().__post_init__()
        log = self.log
        if log.paid_own_bids and self.rule != "first_price":
            raise InputError(
                f"{self.path}: each win cost its own bid, as in first price; "
                "set env.rule=first_price"
            )
        wins = log.shown if log.won is None or not np.isnan(log.price).any() else log.won
        for name, count, least in (
            ("rows", len(log.price), _LEAST_ROWS),
            ("won auctions", wins.sum(), _LEAST_WINS),
            ("conversions", log.converted.sum(), _LEAST_CONVERSIONS),
        ):
            if count < least:
                raise InputError(f"{self.path} has {count} {name}, and a fit needs {least}")

    def offers(self) -> frozenset[str]:
        predicted = [] if self.log.rate is None else ["given_rate"]
        return super().offers() | {self.rule, *predicted}

    def files(self) -> Sequence[Path]:
        return [self.path] if self.path else []

    def shape(self, steps: int) -> Shape:
        return Shape(steps, self.log.contexts.dim, agents=1, ads=1, feature_dim=1)

    def footprint(self, shape: Shape) -> float:
        return 8.0 * (200_000 + 4096 * shape.context_dim)

    def facts(self) -> dict[str, Any]:
        facts = super().facts()
        notes = [
            "Each repeat is a market drawn from the fit's uncertainty. It takes the log's auctions "
            "for a fair sample, its rivals to stay as they were, and its owner's bids to have "
            "followed nothing but the columns that were read."
        ]
        if self.log.bid is None:
            notes.append("A log of wins says nothing of the auctions that its owner lost.")
        return facts | {"notes": notes + facts["notes"], "fit": _checked(self.log)}

    def start(self, run: Run) -> Sequence[Brief]:
        self._fit = fit = _fitted(self.log)
        worlds = [fit.draw(rng) for rng in run.streams("fit").generators]
        self._rates = np.array([world.rates for world in worlds])  # [repeat, context]
        self._lift = np.concatenate([world.lift for world in worlds])  # [table, price]
        cdf = np.concatenate([world.cdf for world in worlds])
        self._tables = PriceTables.of(fit.prices.grid, cdf, self._lift)
        return [self._begin(run, self.log.brief(run, run.steps, self.rule, self.usual_value))]

    def settle(self, bids: Sequence[Bids]) -> Sequence[tuple[Feedback, Score]]:
        ((feedback, score),) = super().settle(bids)
        prices = self._block.rivals
        assert isinstance(prices, TabulatedPrices)
        supported = self._fit.prices.supported
        low, high = np.moveaxis(supported[prices.table % len(supported)], -1, 0)
        outside = (feedback.placed > high) | (feedback.won & (feedback.placed < low))
        of_ad_choice = ("allocation_regret", "bidding_regret", "best_ad_rate")
        totals = {name: one for name, one in score.totals.items() if name not in of_ad_choice}
        means = {name: one for name, one in score.means.items() if name not in of_ad_choice}
        if self._fit.evidence.known != "all":
            means[OUTSIDE_EVIDENCE.name] = outside
        return [(feedback, replace(score, totals=totals, means=means))]

    def _reader(self, random: dict[str, Streams]) -> Reader:
        return partial(self._draw, random)

    def _draw(self, random: dict[str, Streams], start: int, stop: int) -> Block:
        fit = self._fit
        size = stop - start
        context = (random["context"].uniform(size) * len(fit.contexts)).astype(np.int64)
        rows = fit.contexts[context]
        auctions = self.log.auctions(self._brief, rows, np.arange(start, stop), stop)
        repeat = np.arange(len(rows))[:, None]
        table = repeat * len(fit.prices.cdf) + fit.stratum[rows]
        floor = auctions.floor + np.zeros(rows.shape)
        prices = TabulatedPrices(self._tables, self.rule == "first_price", table, floor)

        place = prices.places(random["rivals"].uniform(size))
        price = np.maximum(np.append(fit.prices.grid, np.inf)[place], floor)
        lift = self._lift[table, np.minimum(place, len(fit.prices.grid) - 1)]
        uniforms = random["conversions"].uniform(size) / lift
        rates = self._rates[repeat, context]
        worth = rates * auctions.values[..., 0]
        return Block(
            auctions, rates[..., None], np.zeros_like(rows), worth, prices, price, uniforms
        )


def _fitting_brief(log: "Log") -> Brief:
    """The fit depends on the log alone, and not on the seed, the rule or the value."""
    return log.brief(Run(1, 0, range(1)), 1, "second_price", 1.0)


@lru_cache(maxsize=1)
def _fitted(log: "Log") -> "MarketFit":
    from bidexp.fitting.market import MarketFit  # loads scikit-learn

    with threadpool_limits(1):
        return MarketFit(log, _fitting_brief(log), np.arange(len(log.price)))


@lru_cache(maxsize=1)
def _checked(log: "Log") -> dict[str, Any]:
    from bidexp.fitting.check import check, limits

    with threadpool_limits(1):
        return check(log, _fitting_brief(log)) | {"limits": list(limits(_fitted(log)))}
