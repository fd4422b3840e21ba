"""The distribution of the price in each stratum, with no assumption about its shape.

Where winners see the price it is Kaplan and Meier's (1958) estimate. From wins and losses alone it
is the isotonic regression of winning on the bid (Ayer et al., 1955), with the strata's mean held to
one curve. Both run on counts, so that a Bayesian bootstrap (Rubin, 1981) costs nothing.
"""

import numpy as np
from scipy.optimize import isotonic_regression

from bidexp.fitting.bids import PriceEvidence
from bidexp.fitting.jumps import JumpCurve
from bidexp.interfaces import Array

_MOST_PRICES = 512
#: Evidence ends at the bid beyond which only this many were placed.
_FEW_BIDS = 5
#: It matters that evidence ends only if this share of the prices lies beyond.
_NEGLIGIBLE = 0.02


class PriceFit:
    def __init__(self, evidence: PriceEvidence, stratum: Array, fitted: Array) -> None:
        """From the rows `fitted`. `stratum` is [row]."""
        rows = fitted[evidence.bid[fitted] > 0]
        bid = evidence.bid[rows]
        won = evidence.won[rows]
        self._curve: JumpCurve | None = None
        self._seen = evidence.known != "none"
        if self._seen:
            price = evidence.price[rows][won]
            self.grid = _grid(price)
            # A row counts at the prices that its bid would have beaten, and up to its own.
            place = np.searchsorted(self.grid, bid, side="right") - 1
            own = np.searchsorted(self.grid, price)
            won = won.copy()
            events = own <= place[won]
            place[won] = np.minimum(own, place[won])
            won[won] = events
        else:
            self.grid = np.union1d(_grid(bid), _round_amounts(bid))
            place = np.searchsorted(self.grid, bid, side="right") - 1
        shape = stratum.max() + 1, len(self.grid), 2
        cell = (stratum[rows] * shape[1] + place) * 2 + won
        #: [stratum, price, lost or won]
        self._counts = np.bincount(cell[place >= 0], minlength=np.prod(shape)).reshape(shape)
        #: [stratum, price] the chance that a bid of each price wins.
        self.cdf = self._estimate(self._counts)
        #: [stratum, 2] the bids between which the log has evidence.
        self.supported = np.array(
            [self._range(cdf, bid[stratum[rows] == one]) for one, cdf in enumerate(self.cdf)]
        )

    def draw(self, rng: np.random.Generator) -> Array:
        """A `cdf` that the log might as well have come from."""
        return self._estimate(rng.gamma(self._counts))

    def _estimate(self, counts: Array) -> Array:
        wins = counts[..., 1]
        bids = counts.sum(axis=-1)
        if not self._seen:
            apart = np.array([self._isotonic(*pair) for pair in zip(wins, bids, strict=True)])
            return self._pooled(apart, wins, bids)
        at_risk = bids[:, ::-1].cumsum(axis=1)[:, ::-1]
        hazard = wins / np.maximum(at_risk, 1e-300)
        return np.asarray(1 - (1 - hazard).cumprod(axis=1))

    def _isotonic(self, wins: Array, bids: Array) -> Array:
        """Straight between the bids that were tried, down to no wins at zero, and flat above."""
        tried = bids > 0
        chance = isotonic_regression(wins[tried] / bids[tried], weights=bids[tried]).x
        return np.asarray(np.interp(self.grid, [0, *self.grid[tried]], [0, *chance]))

    def _pooled(self, cdf: Array, wins: Array, bids: Array) -> Array:
        """A stratum has too few bids to place a jump exactly, so all share what they miss."""
        share = bids.sum(axis=1) / bids.sum()
        mean = share @ cdf
        tried = bids.sum(axis=0)
        rate = mean + (wins - bids * cdf).sum(axis=0) / np.maximum(tried, 1e-300)
        # The first call is on the log's own counts.
        self._curve = self._curve or JumpCurve(self.grid, rate, tried)
        untried = self.grid < self.grid[tried > 0][0]
        target = self._curve.fit(rate, tried)
        target[untried] *= self.grid[untried] / self.grid[~untried][0]
        return np.array([np.interp(target, [0, *mean], [0, *one]) for one in cdf])

    def _range(self, cdf: Array, bids: Array) -> tuple[float, float]:
        ordered = np.sort(bids)
        spare = min(_FEW_BIDS, len(ordered) // 2)
        low = ordered[spare]
        high = ordered[-1 - spare]
        below, within = np.interp([low, min(high, self.grid[-1])], self.grid, cdf)
        blind_below = not self._seen and below > _NEGLIGIBLE
        return low if blind_below else 0.0, high if within < 1 - _NEGLIGIBLE else np.inf


def _grid(money: Array) -> Array:
    """Every distinct amount, or else quantiles, which crowd in the long upper tail."""
    distinct = np.unique(money)
    if len(distinct) <= _MOST_PRICES:
        return distinct
    tail = 1 - np.geomspace(0.01, 1e-5, 32)
    shares = np.append(np.linspace(0, 1, _MOST_PRICES - len(tail)), tail)
    return np.unique(np.quantile(money, shares, method="inverted_cdf"))


def _round_amounts(bids: Array) -> Array:
    """From zero, up to 500 of them. Prices bunch on round amounts, so no bin should span one."""
    top = np.quantile(bids, 0.9)
    digits = -int(np.ceil(np.log10(top / 500)))
    return np.arange(0, top, 10.0**-digits).round(digits)
