"""AuctionNet's rule-based bidders (Su et al., 2024). Each bids a multiple of the predicted rate."""

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array, EarlierDay

FIRST_PID_MULTIPLE = 15.0
#: The online LP adds this to a rate, and bids at most this many times the target.
_LP_OFFSET, _LP_MOST = 1e-4, 1.5


def pid_multiple(multiple: Array, last_spend: Array, ticks_left: int, left: Array) -> Array:
    """The next one, by how far the last tick's pace would take the budget. Each is [seat]."""
    pace = last_spend * ticks_left / np.maximum(left, 1e-300)
    return np.asarray(multiple * np.select([pace < 0.7, pace > 1.1], [1.2, 0.7], 1.0))


def abid(rates: Array, target: Array | float) -> Array:
    """Bids for one tick's `rates` [..., auction]."""
    mean = rates.sum(axis=-1, keepdims=True) / max(rates.shape[-1], 1)
    return np.asarray(np.square(rates) * (target / np.maximum(mean, 1e-30)))


class OnlineLp:
    """Buys up to the price per rate at which an earlier day would have used the budget left."""

    def __init__(self, log: EarlierDay) -> None:
        bought = log.rate > 0
        ratio = (log.price / (log.rate + _LP_OFFSET))[bought]
        order = np.argsort(ratio)
        self._ratio = ratio[order]
        self._cost = log.weight * log.price[bought][order].astype(float)
        self._tick = log.tick[bought][order]

    def multiple(self, tick: int, left: Array, target: Array) -> Array:
        """[seat]"""
        ratio = np.array([_reach(self._ratio, self._cost, self._tick, tick, one) for one in left])
        return np.asarray(np.minimum(np.where(np.isnan(ratio), target, ratio), _LP_MOST * target))


@compiled
def _reach(ratio: Array, cost: Array, ticks: Array, tick: int, left: float) -> float:
    """The ratio at which rows from this tick on have cost what is left, or NaN if they never do."""
    for row in range(len(ratio)):
        left -= cost[row] * (ticks[row] >= tick)
        if left <= 0:
            return float(ratio[row])
    return np.nan
