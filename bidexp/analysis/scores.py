"""A benchmark's scores: the share of the attainable profit, by market and over all markets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.intervals import Interval, Sample
from bidexp.analysis.screening import Verdict, screen
from bidexp.config.keys import label
from bidexp.interfaces import Array
from bidexp.store.cells import Cell

ALL = "all"
TUNED = " (tuned)"
#: In the aggregate a market counts for no less than this: losing what could have been earned.
FLOOR = -1.0


def share_of_optimum(regret: Array, optimum: Array) -> Array:
    """Draws [repeat] whose mean is 1 − Σ regret ÷ Σ optimum, and whose spread is its error.

    That is the delta method. A mean of each world's own share would be ruled by the poorest.
    """
    scale = max(float(optimum.mean()), 1e-300)
    lost = regret.mean() / scale
    return np.asarray(1 - lost - (regret - lost * optimum) / scale)


def aggregate(markets: Sequence[Array]) -> Array:
    """Draws [repeat] of the mean score. Markets share their seed, so a repeat is one draw."""
    counted = []
    for draws in markets:
        interval = Sample.of(draws).interval()
        # Wholly below the floor, a market's noise cannot reach the aggregate.
        noise = (draws - interval.mean) * (not interval.high < FLOOR)
        counted.append(max(interval.mean, FLOOR) + noise)
    return np.asarray(np.mean(counted, axis=0))


@dataclass(frozen=True, eq=False)
class Scores:
    version: str
    tests: dict[str, str]  # the ability that each market of the suite tests
    markets: dict[str, Comparison]  # those that ran
    cells: dict[str, dict[str, Cell]]  # by method, and then by market
    misfits: dict[str, dict[str, str]]  # the same way: why it cannot run there

    @classmethod
    def of(cls, manifest: dict[str, Any], comparisons: Sequence[Comparison]) -> "Scores | None":
        """None unless the folder is a benchmark's, with the same worlds for every method."""
        if "suite" not in manifest or not comparisons:
            return None
        found = {str(one.cells[0].values["market"]): one for one in comparisons}
        if len(found) < len(comparisons):
            return None
        tests = {name: one["tests"] for name, one in manifest["suite"]["markets"].items()}
        cells: dict[str, dict[str, Cell]] = {}
        every = [cell for comparison in comparisons for cell in comparison.cells]
        for cell in sorted(every, key=lambda cell: cell.job.number):
            cells.setdefault(_method(cell), {})[str(cell.values["market"])] = cell
        misfits: dict[str, dict[str, str]] = {method: {} for method in cells}
        for method, market, reason in manifest["misfits"]:
            for name in misfits.keys() & {method, method + TUNED}:
                misfits[name][market] = reason
        markets = {name: found[name] for name in tests if name in found}
        return cls(str(manifest["suite"]["version"]), tests, markets, cells, misfits)

    @cached_property
    def draws(self) -> dict[str, dict[str, Array]]:
        """By method and market. Only a method with a score in the whole suite has `all`."""
        draws = {}
        for method, cells in self.cells.items():
            own = {market: score_draws(cell) for market, cell in cells.items()}
            if own.keys() | self.misfits[method].keys() == self.tests.keys():
                stays_out = np.zeros_like(next(iter(own.values())))
                own[ALL] = aggregate([own.get(market, stays_out) for market in self.tests])
            draws[method] = own
        return draws

    @cached_property
    def methods(self) -> list[str]:
        """Best first."""

        def standing(method: str) -> tuple[bool, float]:
            own = self.draws[method]
            overall = own[ALL] if ALL in own else aggregate(list(own.values()))
            return ALL in own, float(overall.mean())

        return sorted(self.cells, key=standing, reverse=True)

    @property
    def ranked(self) -> list[str]:
        """The methods that have an aggregate, best first."""
        return [method for method in self.methods if ALL in self.draws[method]]

    @property
    def rows(self) -> list[str]:
        """The markets, and `all` if any method has it."""
        return [*self.markets, *[ALL] * bool(self.ranked)]

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """On the aggregate."""
        samples = [self.sample(method, ALL) for method in self.ranked]
        return dict(zip(self.ranked, screen(samples, sign=-1), strict=True))

    def sample(self, method: str, market: str) -> Sample:
        return Sample.of(self.draws[method][market])

    def score(self, method: str, market: str) -> Interval:
        """NaN where it has none."""
        if market not in self.draws[method]:
            return Interval(np.nan)
        least = FLOOR if market == ALL else None
        return self.sample(method, market).interval().within(least, 1)

    def frame(self) -> pd.DataFrame:
        """benchmark.csv"""
        rows = []
        for method in self.methods:
            for market in self.rows:
                score = self.score(method, market)
                rows.append((method, market, score.mean, score.low, score.high))
        return pd.DataFrame(rows, columns=["method", "market", "score", "low", "high"])


def _method(cell: Cell) -> str:
    own = {key: value for key, value in cell.values.items() if key not in ("market", "tuned")}
    return label(own) + TUNED * ("tuned" in cell.values)


def score_draws(cell: Cell) -> Array:
    """[repeat] of its share of the optimal profit, or of the fluid bound."""
    return share_of_optimum(cell.curve("regret")[:, -1], cell.curve("optimal_profit")[:, -1])
