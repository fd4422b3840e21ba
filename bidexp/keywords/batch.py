"""KG*'s rule for a batch that is fixed in advance, on arms of two rewards.

Within a batch no result is known, so the best other mean is a random variable. Plays are added
in runs, each time the run that raises the expected best posterior mean most per cost.
"""

import numpy as np
from scipy.special import betaincinv

from bidexp.interfaces import Array
from bidexp.keywords.arms import Instance
from bidexp.keywords.lookahead import lookahead_lengths, two_valued_cdfs

_GRID_POINTS = 256
#: Only this many arms are considered: those that could turn out best.
_MOST_ARMS = 1500


def best_batch(instance: Instance) -> Array:
    """Plays [arm] within the budget. It may leave money that would buy no gain."""
    plays = np.zeros(len(instance.arms), np.int64)
    today = max(arm.mean for arm in instance.arms)
    able = np.flatnonzero([len(arm.prior) == 2 and instance.depth(arm) for arm in instance.arms])
    if not len(able):
        return plays
    prior = np.array([instance.arms[arm].prior for arm in able.tolist()])
    rewards = np.array([instance.arms[arm].rewards for arm in able.tolist()])
    misses, hits = np.hsplit(prior, 2)
    rates = betaincinv(hits, misses, [1e-4, 1 - 1e-4])
    worst, best = (rewards[:, :1] + np.diff(rewards) * rates).T
    kept = np.argsort(-best, kind="stable")[:_MOST_ARMS]
    left_out = np.setdiff1d(range(len(plays)), able[kept])
    settled = (instance.arms[arm].mean for arm in left_out)
    floor = max([worst.max(), *settled])
    if best.max() <= today:
        return plays
    grid = np.linspace(floor, best.max(), _GRID_POINTS)
    lengths = np.append(0, lookahead_lengths(8, 1.2, instance.longest))
    # [arm, length, point]
    cdfs = np.array(
        [two_valued_cdfs(prior[i], rewards[i], lengths, grid) for i in kept], np.float32
    )
    costs = instance.costs[able[kept], None] * lengths
    arms = np.arange(len(kept))
    length = np.zeros(len(kept), np.int64)
    while True:
        now = cdfs[arms, length]
        ones = np.ones((1, _GRID_POINTS), np.float32)
        before = np.cumprod(np.vstack([ones, now[:-1]]), axis=0)
        after = np.cumprod(np.vstack([ones, now[:0:-1]]), axis=0)[::-1]
        others = before * after
        # E[max] is the top of the grid less the integral of the product of all the CDFs.
        areas = (cdfs @ others[..., None])[..., 0]
        gains = areas[arms, length, None] - areas
        extra = costs - costs[arms, length, None]
        left = instance.budget + instance.slack - costs[arms, length].sum()
        allowed = (extra > 0) & (extra <= left) & (gains > 1e-4)
        if not allowed.any():
            plays[able[kept]] = lengths[length]
            return plays
        scores = np.divide(gains, extra, out=np.zeros(extra.shape), where=allowed)
        arm, step = np.unravel_index(scores.argmax(), scores.shape)
        length[arm] = step
