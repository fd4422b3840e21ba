"""The whole fit to some of a log's rows, and the worlds that are drawn from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bidexp.fitting.bids import PriceEvidence
from bidexp.fitting.prices import PriceFit
from bidexp.fitting.rates import RateFit
from bidexp.fitting.strata import stratify
from bidexp.interfaces import Array, Brief
from bidexp.market.tabulated import PriceTables
from bidexp.tables.auction_log import Log

#: The most rows whose contexts a world draws from.
_MOST_CONTEXTS = 200_000
#: Added to a price before its logarithm is taken, as a share of the usual price.
_NEAR_ZERO = 0.05


@dataclass(frozen=True)
class World:
    rates: Array  # [context] over all prices
    cdf: Array  # [stratum, price]
    lift: Array  # [stratum, price] the rate at that price ÷ the rate over all prices


class MarketFit:
    def __init__(self, log: Log, brief: Brief, fitted: Array) -> None:
        """From the rows `fitted`. `brief` has one repeat."""
        self.evidence = evidence = PriceEvidence.of(log)
        self.stratum = stratify(log.contexts, evidence, fitted)  # [row]
        self.prices = prices = PriceFit(evidence, self.stratum, fitted)
        usual = np.median(prices.grid) or prices.grid.max() or 1.0
        log_price = np.log(prices.grid + _NEAR_ZERO * usual)
        self._log_price = log_price - _mean(log_price, prices.cdf)  # [stratum, price]
        self.log_price = self._log_price_of_rows()
        self.rates = RateFit(log, brief, fitted, self.log_price)
        #: The rows that worlds draw their auctions from.
        self.contexts = np.sort(np.random.default_rng(0).permutation(fitted)[:_MOST_CONTEXTS])

    def draw(self, rng: np.random.Generator) -> World:
        """A market that the log might as well have come from."""
        cdf = self.prices.draw(rng)
        rates, power = self.rates.draw(rng, *self._at_mode)
        factor = np.exp(power * self._log_price)
        mean = _mean(factor, cdf)
        stratum = self.stratum[self.contexts]
        highest = 1 / factor.max(axis=1)  # beyond which a chance would pass 1
        rates = np.minimum(rates, highest[stratum]) * mean[stratum, 0]
        return World(rates, cdf, factor / mean)

    @cached_property
    def _at_mode(self) -> tuple[Array, Array]:
        inputs = self.rates.inputs(self.contexts)
        return inputs, self.rates.rates(inputs)

    def _log_price_of_rows(self) -> Array:
        """[row] centred. For a win at an unknown price, the mean over the prices beaten."""
        evidence = self.evidence
        grid = self.prices.grid
        if evidence.known != "none":
            place = np.searchsorted(grid, np.nan_to_num(evidence.price)).clip(max=len(grid) - 1)
            return np.where(evidence.won, self._log_price[self.stratum, place], 0)
        tables = PriceTables.of(grid, self.prices.cdf, self._log_price)
        where = self.stratum, tables.beaten(evidence.bid)
        mean = tables.worth[where] / np.maximum(tables.wins[where], 1e-12)
        return np.where(evidence.won, mean, 0)


def _mean(figure: Array, cdf: Array) -> Array:
    """[stratum, 1] over prices. Those beyond the grid count as its highest."""
    mass = np.diff(cdf, prepend=0)
    mass[:, -1] += 1 - cdf[:, -1]
    return np.asarray((mass * figure).sum(axis=1, keepdims=True))
