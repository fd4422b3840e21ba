"""KG* (Frazier and Powell, 2010): play the arm whose best run of plays gains most per cost.

A run's gain is the expected rise in the best posterior mean, were testing to stop after it.
"""

import math
from typing import Annotated, Any

import numba
import numpy as np
from pydantic import Field

from bidexp.compiled import compiled
from bidexp.interfaces import Array
from bidexp.keywords.arms import STOP, Arm, Beliefs, Instance, Policy, Posteriors
from bidexp.keywords.batch import best_batch
from bidexp.keywords.lookahead import lookahead_lengths, shortfall
from bidexp.keywords.policies.index import refuse
from bidexp.settings import Count, settings

#: Arms × plays in one repeat. This many take a few minutes for five repeats.
_MOST_WORK = 500_000_000
#: A run of plays is looked at only while it can end in at most this many ways.
_MOST_ENDINGS = 20_000
_MOST_REMEMBERED = 2_000_000


@settings
class KgStar(Policy):
    dense: Count
    growth: Annotated[float, Field(gt=1)]

    def check(self, instance: Instance) -> None:
        work = len(instance.arms) * instance.longest
        refuse("kg_star", work, _MOST_WORK, "arms × plays", "round_robin")

    def prepare(self, instance: Instance, posteriors: Posteriors) -> None:
        self._lengths = lookahead_lengths(self.dense, self.growth, instance.longest)
        self._reach = np.array([self._lengths_within_reach(arm) for arm in instance.arms])
        depths = [instance.depth(arm) for arm in instance.arms]
        self._thinned = bool((np.minimum(self._reach, self.dense) < depths).any())
        key = numba.types.Tuple((numba.int64, numba.float64, numba.int64))  # type: ignore[no-untyped-call]
        self._memo = numba.typed.Dict.empty(key, numba.float64)

    def start(self, beliefs: Beliefs) -> None:
        # Each arm's latest bound, after the posterior, bar and lengths that it holds for.
        self._latest = np.full((*beliefs.state.shape, 4), np.nan)

    def choose(self, beliefs: Beliefs) -> Array:
        if len(self._memo) > _MOST_REMEMBERED:
            self._memo.clear()
        known = beliefs.posteriors
        instance = beliefs.instance
        return _choose(
            beliefs.state,
            np.where(beliefs.testing, beliefs.left, -1.0),
            (known.mean, known.prior, known.rewards),
            instance.costs,
            self._lengths,
            self._reach,
            instance.tie / min(instance.costs.min(), 1e300),
            self._latest,
            self._memo,
        )

    def allot(self, instance: Instance, plays: Array) -> Array:
        return best_batch(instance)

    def facts(self) -> dict[str, Any]:
        note = (
            f"KG* thinned its lookahead: it tried every run of up to {self.dense} plays, and "
            f"then runs that grow by {self.growth:g} times (fewer for arms of many rewards)."
        )
        return {"notes": [note]} if self._thinned else {}

    def _lengths_within_reach(self, arm: Arm) -> int:
        others = len(arm.prior) - 1
        if others < 2:
            return len(self._lengths)
        return sum(
            math.comb(int(plays) + others, others) <= _MOST_ENDINGS for plays in self._lengths
        )


@compiled
def _choose(
    state: Array,
    left: Array,
    known: tuple[Array, Array, Array],
    costs: Array,
    lengths: Array,
    reach: Array,
    tie: float,
    latest: Array,
    memo: Any,
) -> Array:
    """Scores arms in the order of an upper bound, and only until no other can win.

    An arm behind the leader scores no less against a lower bar or with more money, so its
    score at a rounded bar bounds it, and is remembered while the true bar moves.
    """
    chosen = np.full(len(state), STOP)
    bounds = np.empty(len(costs))
    for repeat in np.flatnonzero(left >= 0):
        posteriors = state[repeat]
        means = known[0][posteriors]
        leader = means.argmax()
        first = means[leader]
        means[leader] = -np.inf
        second = means.max()
        means[leader] = first
        for arm in range(len(costs)):
            if costs[arm] > left[repeat]:
                bounds[arm] = -np.inf
            elif means[arm] >= first:
                bounds[arm] = np.inf
            else:
                bar = means[arm] + _rounded_down(first - means[arm])
                nearly_spent = left[repeat] < 9 * costs[arm]
                most = min(reach[arm], 8 if nearly_spent else len(lengths))
                key = float(posteriors[arm]), bar, float(most)
                if key != (latest[repeat, arm, 0], latest[repeat, arm, 1], latest[repeat, arm, 2]):
                    gain = _gain(posteriors[arm], bar, most, known, lengths, memo) / costs[arm]
                    latest[repeat, arm] = (*key, gain)
                bounds[arm] = latest[repeat, arm, 3]
        best = STOP
        best_mean = -np.inf
        score = -np.inf
        while bounds.max() > max(score - tie, tie):
            arm = int(bounds.argmax())
            bounds[arm] = -np.inf
            most = min(
                reach[arm], np.searchsorted(lengths, left[repeat] / costs[arm], side="right")
            )
            rival = second if arm == leader else first
            gain = _gain(posteriors[arm], rival, most, known, lengths, memo) / costs[arm]
            preferred = means[arm] > best_mean or (means[arm] == best_mean and arm < best)
            if gain > score + tie or (gain >= score - tie and preferred):
                best = arm
                best_mean = means[arm]
            score = max(score, gain)
        if score <= tie and costs.min() <= left[repeat]:
            best = int(np.where(costs <= left[repeat], means, -np.inf).argmax())  # all tie at zero
        chosen[repeat] = best
    return chosen


@compiled
def _rounded_down(gap: float) -> float:
    """To four binary digits, so that an arm far behind the leader seldom needs a new bound."""
    fraction, exponent = math.frexp(gap)
    return math.ldexp(math.floor(fraction * 16) / 16, exponent)


@compiled
def _gain(
    posterior: int,
    bar: float,
    most: int,
    known: tuple[Array, Array, Array],
    lengths: Array,
    memo: Any,
) -> float:
    """The highest gain per play among the first `most` lengths, against the best other mean."""
    key = (posterior, bar, most)
    if key in memo:
        return float(memo[key])
    mean = known[0][posterior]
    prior = known[1][posterior]
    rewards = known[2][posterior]
    outcomes = np.count_nonzero(prior)
    best = 0.0
    if rewards[0] < bar < rewards[outcomes - 1]:
        weight = prior.sum()
        variance = (prior * (rewards - mean) ** 2).sum() / weight / (weight + 1)
        # No run gains more than this (Scarf, 1958), so long ones soon cannot win.
        gap = abs(mean - bar)
        ceiling = (math.sqrt(variance + gap**2) - gap) / 2
        for plays in lengths[:most]:
            if ceiling <= best * plays:
                break
            below = shortfall(prior[:outcomes], rewards[:outcomes], plays, bar)
            best = max(best, (mean + below - max(mean, bar)) / plays)
    memo[key] = best
    return float(best)
