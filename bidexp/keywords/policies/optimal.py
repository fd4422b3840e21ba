"""The best keyword policy, by dynamic programming over all arms' states together."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from bidexp.interfaces import Array
from bidexp.keywords.arms import STOP, Beliefs, Instance, Policy, Posteriors
from bidexp.keywords.policies.index import refuse

#: Joint states × arms. This many take about ten seconds.
_MOST_WORK = 3_000_000

#: The arms' posteriors, sorted, since identical arms may swap places.
Joint = tuple[int, ...]


class Optimal(Policy):
    def check(self, instance: Instance) -> None:
        limit = _MOST_WORK // len(instance.arms)
        refuse("optimal", count_joint_states(instance, limit), limit, "joint states")

    def prepare(self, instance: Instance, posteriors: Posteriors) -> None:
        self._posteriors = posteriors
        root = tuple(sorted(posteriors.roots.tolist()))
        layers: list[dict[Joint, float]] = [{root: instance.budget + instance.slack}]
        while layers[-1]:
            layers.append(
                {
                    child: left - posteriors.arms[played].cost
                    for joint, left in layers[-1].items()
                    for played, children in self._moves(joint, left)
                    for child in children
                }
            )
        values: dict[Joint, float] = {}
        #: The posterior to play in each joint state, where playing gains anything.
        self._best: dict[Joint, int] = {}
        means = posteriors.mean.tolist()
        for joint, left in (item for layer in reversed(layers) for item in layer.items()):
            best = max(means[posterior] for posterior in joint)
            for played, children in self._moves(joint, left):
                prior = posteriors.arms[played].prior
                value = sum(w * values[c] for w, c in zip(prior, children, strict=True)) / sum(
                    prior
                )
                if value > best + instance.tie:
                    best = value
                    self._best[joint] = played
            values[joint] = best
        self.value = values[root]

    def choose(self, beliefs: Beliefs) -> Array:
        joints, which = np.unique(np.sort(beliefs.state), axis=0, return_inverse=True)
        best = [self._best.get(tuple(joint), STOP) for joint in joints.tolist()]
        played = np.array(best)[which]
        return np.where(played == STOP, STOP, (beliefs.state == played[:, None]).argmax(axis=1))

    def facts(self) -> dict[str, Any]:
        return {"optimum": self.value}

    def _moves(self, joint: Joint, left: float) -> Iterator[tuple[int, list[Joint]]]:
        for at, played in enumerate(joint):
            arm = self._posteriors.arms[played]
            if arm.cost <= left and (at == 0 or joint[at - 1] != played):
                rest = joint[:at] + joint[at + 1 :]
                after = (self._posteriors.after(played, k) for k in range(len(arm.prior)))
                yield played, [tuple(sorted((*rest, posterior))) for posterior in after]


def count_joint_states(instance: Instance, limit: int) -> int:
    """How many joint states the budget reaches; counting stops soon after `limit`."""
    kinds = list(Counter(instance.arms).items())
    total = 0
    # Each entry has dealt plays to kinds up to `index`: `spare` arms of that one have none yet,
    # and may get at most `deepest`.
    stack = [(0, kinds[0][1], instance.longest, instance.budget + instance.slack, 1)]
    while stack and total <= limit:
        index, spare, deepest, left, ways = stack.pop()
        total += ways
        for later in range(index, len(kinds)):
            arm, copies = kinds[later]
            room, most = (spare, deepest) if later == index else (copies, instance.longest)
            for depth in range(1, min(most, int(left / arm.cost)) + 1):
                states = math.comb(depth + len(arm.prior) - 1, depth)
                for count in range(1, min(room, int(left / arm.cost) // depth) + 1):
                    rest = left - count * depth * arm.cost
                    multisets = math.comb(states + count - 1, count)
                    stack.append((later, room - count, depth - 1, rest, ways * multisets))
                if total + len(stack) > limit:
                    return total + len(stack)
    return total
