"""Keyword policies that follow one arm's own plan to its end before taking up another.

GreedyOrder and GreedyViolate are from Guha and Munagala (2007), and the persistent algorithm
is from Goel, Khanna and Null (2009), all as presented by Wunder (2009).
"""

from abc import abstractmethod
from functools import cache
from typing import Literal

import numpy as np

from bidexp.interfaces import Array
from bidexp.keywords import relaxation
from bidexp.keywords.arms import STOP, Arm, Beliefs, Instance, Policy, Posteriors
from bidexp.keywords.indices import ratio_depth, ratio_index
from bidexp.keywords.lattice import ABANDON, CHOOSE, PLAY, best_plan, lattice
from bidexp.keywords.policies.index import IndexTable, check_indices, refuse
from bidexp.keywords.reduction import coarsen, most_plays
from bidexp.settings import Positive, settings

#: Holds no arm at the moment.
_NONE = -1


@settings
class ArmByArm(Policy):
    ending: Literal["best_mean", "slides"]  # the slides take the arm in hand

    @abstractmethod
    def take_up(self, beliefs: Beliefs, repeats: Array) -> Array:
        """The next arm, [repeat], for each of `repeats`, or STOP if none is left."""

    @abstractmethod
    def act(self, beliefs: Beliefs, repeats: Array) -> Array:
        """What the plan of the arm in hand does, [repeat], in each of `repeats`."""

    @abstractmethod
    def step(self, arm: int, positions: Array, outcomes: Array) -> Array:
        """Where `outcomes` lead from `positions` in the lattice of an arm's plan, all [repeat]."""

    def start(self, beliefs: Beliefs) -> None:
        self._arm = np.full(len(beliefs.spent), _NONE)
        self._position = np.zeros_like(self._arm)

    def choose(self, beliefs: Beliefs) -> Array:
        chosen = np.full_like(self._arm, STOP)
        undecided = np.flatnonzero(beliefs.testing)
        while len(undecided):
            idle = undecided[self._arm[undecided] == _NONE]
            self._arm[idle] = self.take_up(beliefs, idle)
            self._position[idle] = 0
            undecided = undecided[self._arm[undecided] != _NONE]
            arm = self._arm[undecided]
            action = self.act(beliefs, undecided)
            left = beliefs.left[undecided]
            plays = (action == PLAY) & (self.overspends | (beliefs.instance.costs[arm] <= left))
            chosen[undecided[plays]] = arm[plays]
            undecided = undecided[(action == ABANDON) & (left >= 0)]
            self._arm[undecided] = _NONE
        return chosen

    def observe(self, repeats: Array, outcomes: Array) -> None:
        for arm in np.unique(self._arm[repeats]):
            here = self._arm[repeats] == arm
            at = repeats[here]
            self._position[at] = self.step(arm, self._position[at], outcomes[here])

    def commit(self, beliefs: Beliefs) -> Array:
        in_hand = (self._arm != _NONE) & (self.ending == "slides")
        return np.where(in_hand, self._arm, super().commit(beliefs))


@settings
class GreedyOrder(ArmByArm):
    """Runs the LP's per-arm policies by falling reward per unit of choice and budget."""

    epsilon: Positive | None  # of the state-space reduction

    def check(self, instance: Instance) -> None:
        states = relaxation.size(*self._reduced(instance))
        name = "greedy_violate" if self.overspends else "greedy_order"
        refuse(name, states, relaxation.MOST_STATES, "states (exploration.epsilon makes fewer)")

    def prepare(self, instance: Instance, posteriors: Posteriors) -> None:
        reduced, cap = self._reduced(instance)
        self._arms = reduced.arms
        self._solution = relaxation.relax(reduced, cap)
        self._merged = [
            coarsen(arm, self.epsilon)[1] if self.epsilon else np.arange(len(arm.prior))
            for arm in instance.arms
        ]
        self._flows = cache(self._solution.flows)
        totals = {arm: self._solution.totals(arm) for arm in reduced.kinds}
        reward, chosen, cost = np.array([totals[arm] for arm in reduced.arms]).T
        load = chosen + cost / (instance.budget or 1)
        used = np.flatnonzero(load > 0)  # the others would be abandoned at once
        ranked = np.argsort(-reward[used] / load[used], kind="stable")
        self._order = np.append(used[ranked], STOP)

    def start(self, beliefs: Beliefs) -> None:
        super().start(beliefs)
        self._turn = np.zeros_like(self._arm)

    def choose(self, beliefs: Beliefs) -> Array:
        self._uniforms = beliefs.uniform()
        return super().choose(beliefs)

    def take_up(self, beliefs: Beliefs, repeats: Array) -> Array:
        self._turn[repeats] += 1
        return np.asarray(self._order[self._turn[repeats] - 1])

    def act(self, beliefs: Beliefs, repeats: Array) -> Array:
        """Play with probability z/w, choose with probability x/w, and otherwise abandon."""
        actions = np.empty_like(repeats)
        for arm in np.unique(self._arm[repeats]):
            here = self._arm[repeats] == arm
            at = repeats[here]
            flows = self._flows(self._arms[arm])
            w, z, x = (flow[self._position[at]] for flow in flows)
            draw = self._uniforms[at] * w
            actions[here] = np.select([draw < z, draw < z + x], [PLAY, CHOOSE], ABANDON)
            # Given an abandonment, the rest of the draw is uniform again, for the next arm.
            abandoned = np.maximum(w - z - x, 1e-300)
            self._uniforms[at] = (draw - z - x) / abandoned
        return actions

    def step(self, arm: int, positions: Array, outcomes: Array) -> Array:
        kind = self._arms[arm]
        children = lattice(len(kind.prior), self._solution.depths[kind]).children
        return np.asarray(children[positions, self._merged[arm][outcomes]])

    def _reduced(self, instance: Instance) -> tuple[Instance, float]:
        if self.epsilon is None:
            return instance, np.inf
        arms = [coarsen(arm, self.epsilon)[0] for arm in instance.arms]
        rewards = [reward for arm in instance.kinds for reward in arm.rewards]
        spread = max(1.0, max(rewards) - min(rewards))
        return Instance(arms, instance.budget), most_plays(len(arms), self.epsilon, spread)


@settings
class GreedyViolate(GreedyOrder):
    """Lets the last arm's policy run to its end, so it may spend up to twice the budget."""

    overspends = True


@settings
class PersistentRatio(ArmByArm):
    """Takes up the arm of highest ratio index, and follows the plan that attains that index."""

    def check(self, instance: Instance) -> None:
        check_indices("ratio_persistent", instance, instance.depth)

    def prepare(self, instance: Instance, posteriors: Posteriors) -> None:
        self._instance = instance
        self._posteriors = posteriors
        self._table = IndexTable(posteriors, lambda arm: ratio_index(arm, self._horizon(arm)))
        self._plans = cache(self._plan)

    def start(self, beliefs: Beliefs) -> None:
        super().start(beliefs)
        self._origin = np.zeros_like(self._arm)

    def take_up(self, beliefs: Beliefs, repeats: Array) -> Array:
        indices = self._table[beliefs.state[repeats]]
        arms = (indices >= indices.max(axis=1, keepdims=True) - self._instance.tie).argmax(axis=1)
        self._origin[repeats] = beliefs.state[repeats, arms]
        return np.asarray(arms)

    def act(self, beliefs: Beliefs, repeats: Array) -> Array:
        actions = np.empty_like(repeats)
        for origin in np.unique(self._origin[repeats]):
            here = self._origin[repeats] == origin
            actions[here] = self._plans(origin)[self._position[repeats[here]]]
        # Only an arm that can gain nothing is abandoned at once, and then no other can either.
        return np.where((self._position[repeats] == 0) & (actions == ABANDON), CHOOSE, actions)

    def step(self, arm: int, positions: Array, outcomes: Array) -> Array:
        kind = self._instance.arms[arm]
        children = lattice(len(kind.prior), self._instance.depth(kind)).children
        return np.asarray(children[positions, outcomes])

    def _horizon(self, arm: Arm) -> float:
        return self._instance.budget / arm.cost

    def _plan(self, origin: int) -> Array:
        arm = self._posteriors.arms[origin]
        index = float(self._table[np.array(origin)])
        horizon = self._horizon(arm)
        fee = index / max(horizon, 1)
        return best_plan(arm, ratio_depth(horizon), index, fee, tie=self._instance.tie).actions
