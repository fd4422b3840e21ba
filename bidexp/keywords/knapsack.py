"""Shares a budget among keywords' tests, for the most gain.

A gain curve is not concave, since a few clicks change no decision. So pieces of the curves'
concave envelopes are taken by gain per cost, and the remainder is filled by trying everything.
"""

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array
from bidexp.keywords.information import Gains

#: Rounds of filling the remainder, each of which adds clicks to one keyword.
_FILLS = 20
#: Within this share of the fractional bound, no other start is tried.
_CLOSE = 1e-3
#: So many of the pieces that did not fit are each tried first.
_RETRIES = 4


def allocate(curves: Gains, costs: Array, budget: float) -> Array:
    """Test clicks [keyword]. Money that would gain nothing stays unspent."""
    budget *= 1 + 1e-12  # lets three clicks at 0.1 fit a budget of 0.3
    keyword, start, end = _envelopes(curves.gains, curves.starts).T
    rise = curves.gains[curves.starts[keyword] + end] - curves.gains[curves.starts[keyword] + start]
    price = (end - start) * costs[keyword]
    order = np.argsort(-rise / price, kind="stable")
    pieces = np.column_stack([keyword, start, end])[order]
    bound = np.interp(budget, [0, *price[order].cumsum()], [0, *rise[order].cumsum()])

    def completed(clicks: Array) -> Array:
        _take_pieces(clicks, pieces, costs, budget)
        _fill(clicks, curves.gains, curves.starts, costs, budget, _FILLS)
        return clicks

    nothing = np.zeros(len(costs), np.int64)
    best = completed(nothing.copy())
    if curves.at(best).sum() >= (1 - _CLOSE) * bound:
        return best
    single = nothing.copy()
    _fill(single, curves.gains, curves.starts, costs, budget, 1)
    plans = [best, completed(single)]
    for left_out, _, clicks in pieces[best[pieces[:, 0]] < pieces[:, 2]][:_RETRIES]:
        plan = nothing.copy()
        plan[left_out] = clicks
        plans.append(completed(plan))
    return max(plans, key=lambda plan: curves.at(plan).sum())


@compiled
def _envelopes(gains: Array, starts: Array) -> Array:
    """The rising pieces, [piece, 3]: a keyword, and the clicks at the piece's two ends."""
    pieces = np.empty((len(gains), 3), np.int64)
    count = 0
    for keyword in range(len(starts) - 1):
        curve = gains[starts[keyword] : starts[keyword + 1]]
        first = count
        corner = 0
        for clicks in range(1, len(curve)):
            if curve[clicks] <= curve[corner] + 1e-12:
                continue
            while count > first:
                before = pieces[count - 1, 1]
                slope = (curve[corner] - curve[before]) / (corner - before)
                if slope > (curve[clicks] - curve[corner]) / (clicks - corner):
                    break
                count -= 1
                corner = before
            pieces[count] = keyword, corner, clicks
            count += 1
            corner = clicks
    return pieces[:count]


@compiled
def _take_pieces(clicks: Array, pieces: Array, costs: Array, budget: float) -> None:
    left = budget - (clicks * costs).sum()
    for keyword, start, end in pieces:
        price = (end - clicks[keyword]) * costs[keyword]
        if start <= clicks[keyword] < end and price <= left:
            clicks[keyword] = end
            left -= price


@compiled
def _fill(
    clicks: Array, gains: Array, starts: Array, costs: Array, budget: float, rounds: int
) -> None:
    """Each round makes the one affordable addition that gains most."""
    for _ in range(rounds):
        left = budget - (clicks * costs).sum()
        most = 1e-12
        chosen = -1
        extra = 0
        for keyword in range(len(clicks)):
            now = starts[keyword] + clicks[keyword]
            for more in range(1, min(int(left / costs[keyword]) + 1, starts[keyword + 1] - now)):
                if gains[now + more] - gains[now] > most:
                    most = gains[now + more] - gains[now]
                    chosen = keyword
                    extra = more
        if chosen < 0:
            return
        clicks[chosen] += extra
