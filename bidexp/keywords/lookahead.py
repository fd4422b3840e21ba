"""What an arm's posterior mean may become after a number of plays."""

import math

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array


def lookahead_lengths(dense: int, growth: float, most: int) -> Array:
    """Every number of plays up to `dense`, then ever fewer, up to `most`."""
    lengths = list(range(1, min(dense, most) + 1))
    while lengths and lengths[-1] < most:
        longer = max(lengths[-1] + 1, int(lengths[-1] * growth))
        lengths.append(min(longer, most))
    return np.array(lengths, np.int64)


@compiled
def log_chance(count: int, plays: int, weight: float, others: float) -> float:
    """The log of the beta-binomial probability of `count` in `plays`."""
    ways = math.lgamma(plays + 1) - math.lgamma(count + 1) - math.lgamma(plays - count + 1)
    seen = math.lgamma(weight + count) + math.lgamma(others + plays - count)
    before = math.lgamma(weight) + math.lgamma(others) - math.lgamma(weight + others)
    return ways + seen - math.lgamma(weight + others + plays) - before


@compiled
def shortfall(prior: Array, rewards: Array, plays: int, bar: float) -> float:
    """E[max(bar − mean after `plays`, 0)], for rising rewards.

    Counts of the two highest outcomes are summed by recurrence, and only while the mean stays
    under the bar, which for rare conversions is a few terms. Other counts are enumerated.
    """
    low = len(prior) - 2
    high = len(prior) - 1
    weight = prior.sum() + plays
    total = 0.0
    rise = (rewards[high] - rewards[low]) / weight
    counts = np.zeros(low + 1, np.int64)
    while True:
        rest = plays
        others = weight - plays
        scale = 0.0
        earned = (prior * rewards).sum()
        for outcome in range(low):
            others -= prior[outcome]
            scale += log_chance(counts[outcome], rest, prior[outcome], others)
            rest -= counts[outcome]
            earned += counts[outcome] * rewards[outcome]
        gap = bar - (earned + rest * rewards[low]) / weight
        if gap > 0:
            scale += log_chance(0, rest, prior[high], prior[low])
            chance = 1.0
            part = 0.0
            for hits in range(rest + 1):
                part += chance * gap
                gap -= rise
                if gap <= 0 or hits == rest:
                    break
                misses = rest - hits
                more_hits = misses * (prior[high] + hits)
                fewer_misses = (hits + 1) * (prior[low] + misses - 1)
                chance *= more_hits / fewer_misses
                if chance > 1e200:
                    chance = chance / 1e200
                    part = part / 1e200
                    scale = scale + math.log(1e200)
            total += math.exp(scale + math.log(part))
        # The next combination of the other counts, like an odometer.
        digit = 0
        while digit < low and counts.sum() == plays:
            counts[digit] = 0
            digit += 1
        if digit == low:
            return total
        counts[digit] += 1


@compiled
def two_valued_cdfs(prior: Array, rewards: Array, lengths: Array, grid: Array) -> Array:
    """P(mean after each number of plays ≤ each point of an even grid), [length, point].

    A value between two points is split between them so as to keep its mean.
    """
    masses = np.zeros((len(lengths), len(grid)))
    for length, plays in enumerate(lengths):
        log = log_chance(0, plays, prior[1], prior[0])
        weight = prior.sum() + plays
        least = ((prior * rewards).sum() + plays * rewards[0]) / weight
        for hits in range(plays + 1):
            mean = least + hits * (rewards[1] - rewards[0]) / weight
            spacing = grid[1] - grid[0]
            place = max(float((mean - grid[0]) / spacing), 0.0)
            if place >= len(grid) - 1:
                break
            chance = math.exp(log)
            point = int(place)
            masses[length, point] += chance * (point + 1 - place)
            masses[length, point + 1] += chance * (place - point)
            misses = plays - hits
            more_hits = misses * (prior[1] + hits)
            fewer_misses = (hits + 1) * (prior[0] + misses - 1)
            log += math.log(more_hits / fewer_misses)
        masses[length] = masses[length].cumsum()
    return masses
