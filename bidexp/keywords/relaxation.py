"""The LP relaxation of budgeted learning (Guha and Munagala, 2007), solved by its Lagrangian.

With a price λ on choosing and μ on money, the LP falls apart into one backward induction an
arm. Each such solution is a cutting plane; a small LP over them gives the next prices, and
at the end its weights mix them into a primal solution.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bidexp.interfaces import Array
from bidexp.keywords.arms import Arm, Instance
from bidexp.keywords.lattice import CHOOSE, PLAY, Plan, best_plan, count_states, reach

#: Over all distinct arms. This many take a few seconds.
MOST_STATES = 20_000_000


@dataclass(frozen=True)
class Relaxation:
    bound: float
    depths: dict[Arm, int]
    mixture: list[tuple[float, float, float]]  # a weight with its λ and μ; the rest abandons

    def flows(self, arm: Arm) -> tuple[Array, Array, Array]:
        """The probabilities of reaching, playing and choosing each state: w, z and x."""
        depth = self.depths[arm]
        reached, played, chosen = np.zeros((3, count_states(len(arm.prior), depth)))
        for weight, price, fee in self.mixture:
            actions = _plan(arm, depth, price, fee).actions
            flow = weight * reach(arm, depth, actions)
            reached += flow
            played += flow * (actions == PLAY)
            chosen += flow * (actions == CHOOSE)
        reached[0] = 1.0
        return reached, played, chosen

    def totals(self, arm: Arm) -> Array:
        """The arm's expected reward, probability of being chosen, and expected cost."""
        terms = (w * _column(arm, self.depths[arm], price, fee) for w, price, fee in self.mixture)
        return sum(terms, np.zeros(3))


def depths(instance: Instance, most_plays: float = np.inf) -> dict[Arm, int]:
    return {arm: int(min(instance.depth(arm), most_plays)) for arm in instance.kinds}


def size(instance: Instance, most_plays: float = np.inf) -> int:
    plays = depths(instance, most_plays)
    return sum(count_states(len(arm.prior), depth) for arm, depth in plays.items())


def relax(instance: Instance, most_plays: float = np.inf) -> Relaxation:
    from scipy.optimize import linprog  # slow to import

    copies = Counter(instance.arms)
    depth = depths(instance, most_plays)
    # Rewards and money are scaled to about 1, where the solver's tolerances apply.
    unit = max(abs(reward) for arm in copies for reward in arm.rewards) or 1.0
    money = instance.budget or 1.0
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    price = max(0.0, *(arm.mean for arm in copies))
    fee = 0.0
    bound = np.inf
    prices = []
    columns = []
    while (price, fee) not in prices:
        column = sum(n * _column(arm, depth[arm], price, fee) for arm, n in copies.items())
        reward, chosen, cost = np.asarray(column)
        bound = min(bound, reward + price * (1 - chosen) + fee * (instance.budget - cost))
        prices.append((price, fee))
        columns.append([reward / unit, chosen, cost / money, 1.0])
        rewards, *rows = np.array(columns).T
        master = linprog(-rewards, rows, [1, instance.budget / money, 1], options=tight)
        if bound + master.fun * unit < 1e-10 * unit:
            break
        duals = np.maximum(-master.ineqlin.marginals, 0)
        price = float(duals[0] * unit)
        fee = float(duals[1] * unit / money)
    mixture = [(w, *pair) for w, pair in zip(master.x, prices, strict=True) if w > 0]
    return Relaxation(float(bound), depth, mixture)


def _plan(arm: Arm, depth: int, price: float, fee: float) -> Plan:
    return best_plan(arm, depth, price, fee * arm.cost if depth else 0.0)


def _column(arm: Arm, depth: int, price: float, fee: float) -> Array:
    plan = _plan(arm, depth, price, fee)
    cost = plan.plays * arm.cost if depth else 0.0
    return np.array([plan.value + price * plan.chosen + fee * cost, plan.chosen, cost])
