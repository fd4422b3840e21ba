"""Each tick, the constant multiplier of bids with the best expected score at the end of the day.

Spend and conversions are forecast from least winning bids: for the ticks in which rates stay put,
from this tick's rates and the last prices; for later ones, from earlier days. Today's luck says
nothing of later ticks. Both forecasts are corrected by what was really paid and won.
"""

import numpy as np
from scipy.special import gammaln, xlogy

from bidexp.interfaces import Array, Campaign, Feedback

#: The multipliers of target × rate that are tried.
MULTIPLIERS = np.geomspace(0.25, 4, 81)
#: Before any win, what is paid and what converts, as shares of what the least winning bids imply.
#: Not every slot is shown, and higher slots cost more. It counts as this many wins.
_FIRST_SHARES, _FIRST_WINS = np.array([0.85, 0.72]), 200
#: Prices move slowly over the day, so ticks this near add to a forecast's sample.
_NEAR = 8


class DayPlan:
    """For one repeat."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        days = campaign.own_days()
        ticks = range(campaign.ticks)
        self._traffic = np.mean(
            [np.bincount(d.tick, minlength=len(ticks)) * d.weight for d in days], 0
        )
        per_auction = np.zeros((len(days), len(ticks), 2, len(MULTIPLIERS)))
        for number, day in enumerate(days):
            edges = np.searchsorted(day.tick, [*ticks, len(ticks)])
            for tick in ticks:
                rows = slice(edges[tick], edges[tick + 1])
                rate = day.rate[rows]
                per_auction[number, tick] = _response(campaign.target * rate, rate, day.price[rows])
        #: [tick, spend or conversions, multiplier] for each auction.
        self._usual = np.array([per_auction[:, _near(tick)].mean(axis=(0, 1)) for tick in ticks])
        self._prices = days[-1].price[days[-1].tick < campaign.steady_ticks]
        self._tick = 0
        self._spend = 0.0
        self._conversions = 0
        self._implied = np.zeros(3)  # spend, conversions and wins, by the least winning bids
        self._real = np.zeros(2)

    def multiplier(self, bids: Array, rates: Array, left: float) -> float:
        """For this tick's `bids` at a multiplier of 1, and its `rates`; each [auction]."""
        tick = self._tick
        if not (len(bids) and len(self._prices)):
            return 1.0
        steady = self._campaign.steady_ticks
        end = tick + steady - tick % steady
        now = _response(bids, rates, np.resize(self._prices, len(bids)))
        forecast = now * (len(bids) + self._traffic[tick + 1 : end].sum())
        forecast += np.tensordot(self._traffic[end:], self._usual[end:], 1)
        trust = self._implied[2] / (self._implied[2] + _FIRST_WINS)
        seen = self._real / np.maximum(self._implied[:2], 1e-300)
        spend, conversions = forecast * (trust * seen + (1 - trust) * _FIRST_SHARES)[:, None]
        # A multiplier that is too high spends the money on a part of the day.
        affordable = np.minimum(left / np.maximum(spend, 1e-300), 1)
        scores = self._expected_scores(spend * affordable, conversions * affordable)
        return float(MULTIPLIERS[scores.argmax()])

    def observe(self, feedback: Feedback) -> None:
        """One tick's auctions."""
        assert feedback.price is not None
        (bids,), (rates,), (price,) = feedback.placed, feedback.bids.estimate, feedback.price
        spend = feedback.paid.sum()
        above = bids > price
        self._implied += [price @ above, rates @ above, above.sum()]
        self._real += [spend, rates @ feedback.won[0]]
        self._spend += spend
        self._conversions += feedback.converted.sum()
        self._prices = price if len(price) else self._prices
        self._tick += 1

    def _expected_scores(self, spend: Array, conversions: Array) -> Array:
        """[multiplier] with the conversions to come as Poisson."""
        mean = conversions[:, None]
        # A hundred counts about the mean, however large it is.
        stride = np.ceil(np.sqrt(mean + 1) / 8)
        counts = np.maximum(np.floor(mean) - 50 * stride, 0) + stride * np.arange(100)
        chances = np.exp(xlogy(counts, mean) - mean - gammaln(counts + 1))
        total = self._conversions + counts
        allowed = self._campaign.target * total / np.maximum(self._spend + spend[:, None], 1e-300)
        scores = total * np.minimum(allowed, 1) ** self._campaign.penalty
        return np.asarray(np.average(scores, axis=1, weights=chances))


def _near(tick: int) -> slice:
    return slice(max(tick - _NEAR, 0), tick + _NEAR + 1)


def _response(bids: Array, rates: Array, price: Array) -> Array:
    """Spend and conversions for each auction, [2, multiplier], if every bid above the price won."""
    needed = np.log(price / np.maximum(bids, 1e-30) / MULTIPLIERS[0])
    step = np.log(MULTIPLIERS[1] / MULTIPLIERS[0])
    first = np.ceil(needed / step).clip(0, len(MULTIPLIERS)).astype(np.int64)
    sums = [np.bincount(first, figure, len(MULTIPLIERS) + 1)[:-1] for figure in (price, rates)]
    return np.asarray(np.cumsum(sums, axis=1) / max(len(bids), 1))
