"""Keyword policies that always play the affordable arm of highest score."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from bidexp.interfaces import Array, InputError
from bidexp.keywords.arms import Arm, Beliefs, Instance, Policy, Posteriors
from bidexp.keywords.indices import gittins_depth, gittins_index, ratio_depth, ratio_index
from bidexp.keywords.lattice import count_states
from bidexp.settings import Positive, settings

#: States behind one index, and behind all those of one repeat.
_MOST_STATES, _MOST_WORK = 2_000_000, 400_000_000


def refuse(policy: str, size: float, limit: int, what: str, instead: str = "kg_star") -> None:
    if size > limit:
        raise InputError(
            f"method={policy} would need over its limit of {limit:,} {what}; "
            f"lower budget.total, or use method={instead}"
        )


def check_indices(policy: str, instance: Instance, depth: Callable[[Arm], int]) -> None:
    states = [count_states(len(arm.prior), depth(arm)) for arm in instance.kinds]
    refuse(policy, max(states), _MOST_STATES, "states for one index")
    refuse(policy, sum(states) + instance.longest * max(states), _MOST_WORK, "states in all")


class IndexTable:
    """Computes each posterior's index once, when it is first met."""

    def __init__(self, posteriors: Posteriors, index: Callable[[Arm], float]) -> None:
        self._posteriors = posteriors
        self._index = index
        self._known = np.zeros(0)

    def __getitem__(self, state: Array) -> Array:
        fresh = self._posteriors.arms[len(self._known) :]
        self._known = np.append(self._known, [self._index(arm) for arm in fresh])
        return np.asarray(self._known[state])


class RoundRobin(Policy):
    """The usual A/B split: the arm with the fewest plays."""

    def choose(self, beliefs: Beliefs) -> Array:
        return beliefs.best_affordable(-beliefs.plays)


class IndexPolicy(Policy):
    """An arm's horizon is the whole budget over its cost, and never shrinks."""

    @abstractmethod
    def index(self, arm: Arm, horizon: float) -> float:
        """The score of an arm in this posterior, if the budget buys `horizon` plays of it."""

    def prepare(self, instance: Instance, posteriors: Posteriors) -> None:
        self._table = IndexTable(
            posteriors, lambda arm: self.index(arm, instance.budget / arm.cost)
        )

    def choose(self, beliefs: Beliefs) -> Array:
        return beliefs.best_affordable(self._table[beliefs.state])


class GreedyRatio(IndexPolicy):
    def check(self, instance: Instance) -> None:
        check_indices("ratio_greedy", instance, lambda arm: ratio_depth(instance.budget / arm.cost))

    def index(self, arm: Arm, horizon: float) -> float:
        return ratio_index(arm, horizon)


@settings
class Gittins(IndexPolicy):
    horizons: Positive

    def check(self, instance: Instance) -> None:
        def depth(arm: Arm) -> int:
            return gittins_depth(_discount(instance.budget / arm.cost), self.horizons)

        check_indices("gittins", instance, depth)

    def index(self, arm: Arm, horizon: float) -> float:
        return gittins_index(arm, _discount(horizon), self.horizons)


def _discount(horizon: float) -> float:
    return 1 - 1 / max(horizon, 1)
