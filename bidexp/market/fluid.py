"""The fluid bound on profit under a budget B, for rivals who do not react.

    min over λ ≥ 0 of  λB + Σ_t max over b of P_t(win | b) × (worth_t − (1 + λ) b)

Any λ gives a valid bound. The least is where the maximising bids expect to spend B.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bidexp.interfaces import Allowance, Array
from bidexp.market.prices import Prices, joined, part

#: Stands for 1 / (1 + λ) = 0, where the budget buys nothing.
_LEAST_DISCOUNT = 1e-9


def lagrange_multipliers(blocks: Sequence[tuple[Array, Prices]], allowance: Allowance) -> Array:
    """The best λ, [repeat, episode], from each block's best worths [repeat, auction] and prices."""
    worth = np.concatenate([worth for worth, _ in blocks], axis=1)
    prices = joined([prices for _, prices in blocks])
    starts = range(0, worth.shape[1], allowance.episode)
    discounts = np.ones((len(worth), len(starts)))
    for repeat, episode in np.ndindex(discounts.shape):
        start = starts[episode]
        span = np.s_[repeat : repeat + 1, start : start + allowance.episode]
        total = float(np.broadcast_to(allowance.total, len(worth))[repeat])
        discounts[repeat, episode] = _discount(worth[span], part(prices, span), total)
    return 1 / discounts - 1


def _discount(worth: Array, prices: Prices, total: float) -> float:
    """1 / (1 + λ) for one episode of one repeat."""
    from scipy.optimize import brentq  # slow to import, and only budgets need it

    @cache
    def overspend(discount: float) -> float:
        bid = prices.best_bid(worth * discount)
        return float(prices.spend(bid).sum() - total)

    if total == 0:
        return _LEAST_DISCOUNT
    # Spend falls steeply with the discount, and best bids are slow to solve far below prices,
    # so the bracket is sought from the top, in growing steps.
    high = low = 1.0
    while overspend(low) > 0:
        if low <= _LEAST_DISCOUNT:
            return _LEAST_DISCOUNT
        high = low
        low = max(0.8 * low**1.5, _LEAST_DISCOUNT)
    return low if low == high else float(brentq(overspend, low, high, rtol=1e-5))
