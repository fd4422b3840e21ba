"""Each tick, the multiplier of bids with the best expected score at the end of the day.

Spend and conversions are forecast from least winning bids. For the ticks in which rates stay put,
they come from this tick's rates and the last prices. Today's luck says nothing of later ticks, so
those are drawn from earlier days, and each such future is met with its own best multiplier. All
forecasts are corrected by what was really paid and won.
"""

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array, Campaign, EarlierDay, Feedback

#: The multipliers of target × rate that are tried.
MULTIPLIERS = np.geomspace(0.3, 3, 61)
#: Before any win, what is paid and what converts, as shares of what the least winning bids imply.
#: Not every slot is shown, and higher slots cost more. It counts as this many wins.
_FIRST_SHARES, _FIRST_WINS = np.array([0.85, 0.72]), 200
_FUTURES = 32


class DayPlan:
    """For one repeat."""

    def __init__(self, campaign: Campaign, rng: np.random.Generator) -> None:
        self._campaign = campaign
        days = campaign.own_days()
        traffic = [day.weight * np.bincount(day.tick, minlength=campaign.ticks) for day in days]
        self._traffic = np.mean(traffic, axis=0)  # [tick]
        spells = range(campaign.ticks // campaign.steady_ticks)
        futures = []
        for spell in spells:
            seen = np.array([self._in_spell(day, spell) for day in days])
            futures.append(seen[rng.permutation(_FUTURES) % len(days)])
        self._futures = np.array(futures)  # [spell, future, spend or conversions, multiplier]
        self._prices = days[-1].price[days[-1].tick < campaign.steady_ticks]
        self._tick = 0
        self._spend = 0.0
        self._conversions = 0.0
        self._implied = np.zeros(3)  # spend, conversions and wins, by the least winning bids
        self._real = np.zeros(2)

    def multiplier(self, bids: Array, rates: Array, left: float) -> float:
        """For this tick's `bids` at a multiplier of 1, and its `rates`; each [auction]."""
        if not (len(bids) and len(self._prices)):
            return 1.0
        campaign = self._campaign
        spell = self._tick // campaign.steady_ticks
        end = (spell + 1) * campaign.steady_ticks
        auctions = len(bids) + self._traffic[self._tick + 1 : end].sum()
        now = auctions * _response(bids, rates, np.resize(self._prices, len(bids)))
        later = self._futures[spell + 1 :].sum(axis=0)

        trust = self._implied[2] / (self._implied[2] + _FIRST_WINS)
        seen = self._real / np.maximum(self._implied[:2], 1e-300)
        shares = (trust * seen + (1 - trust) * _FIRST_SHARES)[:, None]
        books = self._spend, self._conversions, left, campaign.target, campaign.penalty
        return float(MULTIPLIERS[_scores(now * shares, later * shares, *books).argmax()])

    def observe(self, feedback: Feedback) -> None:
        """One tick's auctions."""
        assert feedback.price is not None
        price = feedback.price[0]
        rates = feedback.bids.estimate[0]
        above = feedback.placed[0] > price
        spend = feedback.paid.sum()
        self._implied += [price @ above, rates @ above, above.sum()]
        self._real += [spend, rates @ feedback.won[0]]
        self._spend += spend
        self._conversions += feedback.converted.sum()
        self._prices = price if len(price) else self._prices
        self._tick += 1

    def _in_spell(self, day: EarlierDay, spell: int) -> Array:
        """What the ticks of one level of rates would have brought, [2, multiplier]."""
        rows = day.tick // self._campaign.steady_ticks == spell
        rate = day.rate[rows]
        per_auction = _response(self._campaign.target * rate, rate, day.price[rows])
        return np.asarray(per_auction * day.weight * rows.sum())


def _response(bids: Array, rates: Array, price: Array) -> Array:
    """Spend and conversions for each auction, [2, multiplier], if every bid above the price won."""
    needed = np.log(price / np.maximum(bids, 1e-30) / MULTIPLIERS[0])
    step = np.log(MULTIPLIERS[1] / MULTIPLIERS[0])
    first = np.ceil(needed / step).clip(0, len(MULTIPLIERS)).astype(np.int64)
    sums = [np.bincount(first, figure, len(MULTIPLIERS) + 1)[:-1] for figure in (price, rates)]
    return np.asarray(np.cumsum(sums, axis=1) / max(len(bids), 1))


@compiled
def _scores(
    now: Array,
    later: Array,
    spent: float,
    converted: float,
    left: float,
    target: float,
    penalty: float,
) -> Array:
    """[multiplier] from `now` [2, multiplier] and `later` [future, 2, multiplier]."""
    scores = np.zeros(now.shape[1])
    for first in range(len(scores)):
        # A multiplier that is too high spends the money on a part of its ticks.
        share = min(left / max(now[0, first], 1e-300), 1.0)
        rest = left - share * now[0, first]
        for future in later:
            best = 0.0
            for second in range(future.shape[1]):
                affordable = min(rest / max(future[0, second], 1e-300), 1.0)
                spend = spent + share * now[0, first] + affordable * future[0, second]
                expected = share * now[1, first] + affordable * future[1, second]
                best = max(best, _expected_score(converted, expected, spend / target, penalty))
                if affordable < 1 or future[0, second] == future[0, -1]:
                    break
            scores[first] += best
    return scores


@compiled
def _expected_score(converted: float, expected: float, needed: float, penalty: float) -> float:
    """The conversions to come are Poisson, here by three points with its mean and variance.

    With `needed` conversions, their cost meets the target.
    """
    spread = np.sqrt(3 * expected)
    score = 0.0
    for shift, weight in ((-spread, 1 / 6), (0.0, 2 / 3), (spread, 1 / 6)):
        total = converted + max(expected + shift, 0.0)
        score += weight * total * (1.0 if total >= needed else (total / needed) ** penalty)
    return score
