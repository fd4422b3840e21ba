import itertools
import json
from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog

from bidexp.interfaces import Run
from bidexp.keywords import loop as arm_loop
from bidexp.keywords.arms import Arm, Instance, Posteriors
from bidexp.keywords.batch import best_batch
from bidexp.keywords.env import expected_best
from bidexp.keywords.indices import gittins_index, ratio_index
from bidexp.keywords.lattice import lattice
from bidexp.keywords.lookahead import shortfall
from bidexp.keywords.policies.arm_by_arm import GreedyOrder, GreedyViolate, PersistentRatio
from bidexp.keywords.policies.index import Gittins, GreedyRatio, RoundRobin
from bidexp.keywords.policies.kg_star import KgStar
from bidexp.keywords.policies.optimal import Optimal, count_joint_states
from bidexp.keywords.reduction import coarsen, most_plays
from bidexp.keywords.relaxation import relax

#: By their names in the reference file.
POLICIES = {
    "kg_star": lambda: KgStar(dense=32, growth=1.25),
    "round_robin": RoundRobin,
    "greedy_ratio": GreedyRatio,
    "greedy_gittins": lambda: Gittins(horizons=6.0),
    "persistent_ratio": lambda: PersistentRatio(ending="slides"),
    "persistent_ratio_best_mean": lambda: PersistentRatio(ending="best_mean"),
    "greedy_order": lambda: GreedyOrder(ending="slides", epsilon=None),
    "greedy_violate": lambda: GreedyViolate(ending="slides", epsilon=None),
    "opt": Optimal,
}


@pytest.fixture(scope="module")
def reference(shared_data):
    return json.loads(shared_data("budgeted-values.json").read_text())


def as_arm(entry):
    return Arm(tuple(entry["values"]), tuple(entry["dirichlet_alpha"]), entry.get("cost", 1))


def as_instance(entry):
    return Instance([as_arm(arm) for arm in entry["arms"]], entry["budget"])


def simulate(instance, policy, repeats=8000):
    posteriors, run = Posteriors(instance.arms), Run(0, 0, range(repeats))
    policy.prepare(instance, posteriors)
    ((point,),) = arm_loop.play(arm_loop.begin(instance, posteriors, run), policy, run, 1)
    return point.figures["value"], point.figures["spend"]


def optimum(instance):
    policy = Optimal()
    policy.prepare(instance, Posteriors(instance.arms))
    return policy.value


def random_instance(seed, unit_costs=False):
    rng = np.random.default_rng(seed)
    arms = []
    for _ in range(rng.integers(1, 4)):
        rewards = np.sort(rng.random(rng.integers(2, 4)))
        prior, cost = rng.uniform(0.3, 4, len(rewards)), 1 if unit_costs else rng.uniform(0.8, 3)
        arms += [Arm(tuple(rewards), tuple(prior), float(cost))] * rng.integers(1, 3)
    return Instance(arms, float(rng.integers(0, 6)))


def test_the_optimum_and_the_lp_bound_match_the_reference(reference):
    for entry in reference["instances"]:
        assert optimum(as_instance(entry)) == pytest.approx(entry["opt"], abs=1e-9)
        assert relax(as_instance(entry)).bound == pytest.approx(entry["lp_bound"], abs=1e-8)


def test_both_indices_match_the_reference(reference):
    for entry in reference["gittins_indices"]:
        horizons = 20 if len(entry["values"]) == 2 else 12
        index = gittins_index(as_arm(entry), entry["discount"], horizons)
        assert index == pytest.approx(entry["gittins_index"], abs=1e-7)
    for entry in reference["ratio_indices"]:
        assert ratio_index(as_arm(entry), entry["h"]) == pytest.approx(
            entry["ratio_index"], abs=1e-9
        )


def test_known_values():
    uniform = Arm((0.0, 1.0), (1.0, 1.0), 1.0)
    assert optimum(Instance([uniform] * 2, 1)) == pytest.approx(7 / 12)
    assert gittins_index(Arm((0.0, 1.0), (2.0, 3.0), 1.0), 0.8) == pytest.approx(0.67144, abs=1e-4)
    assert relax(Instance([uniform] * 20, 50)).bound == pytest.approx(0.940, abs=5e-4)


@pytest.mark.parametrize("name", sorted(set(POLICIES) - {"greedy_order", "greedy_violate"}))
def test_simulated_values_match_the_exact_ones(reference, name):
    for entry in reference["instances"]:
        values, _ = simulate(as_instance(entry), POLICIES[name]())
        exact = entry["opt"] if name == "opt" else entry["policy_values"][name]
        assert values.mean() == pytest.approx(exact, abs=3.5 * stats.sem(values) + 1e-9), entry[
            "name"
        ]


@pytest.mark.parametrize("seed", range(12))
def test_bounds_and_guarantees_on_random_instances(seed):
    unit_costs = seed % 2 == 0
    instance = random_instance(seed, unit_costs)
    best, bound = optimum(instance), relax(instance).bound
    assert max(arm.mean for arm in instance.arms) - 1e-12 <= best <= bound + 1e-9
    means = {}
    for name, make in POLICIES.items():
        values, spends = simulate(instance, make(), 3000)
        means[name] = values.mean()
        assert spends.max() <= instance.budget * (2 if name == "greedy_violate" else 1)
        assert name == "greedy_violate" or values.mean() <= best + 4 * stats.sem(values) + 1e-9
    assert min(means["greedy_order"], means["greedy_violate"]) >= bound / 4
    assert means["greedy_order"] == pytest.approx(means["greedy_violate"], abs=0.01)
    if unit_costs:
        assert min(means["persistent_ratio"], means["greedy_ratio"]) >= 0.2212 * best
    for arm in instance.kinds:
        ratio, gittins = ratio_index(arm, 4), gittins_index(arm, 0.75, 12)
        assert arm.mean - 1e-12 <= ratio <= gittins + 1e-6 and ratio >= gittins * 0.75**4


def explicit_lp(instance):
    """Variables z then x for each state of each arm, with w written out as the flow into it."""
    states = [
        (i, counts)
        for i, arm in enumerate(instance.arms)
        for counts in itertools.product(range(instance.depth(arm) + 1), repeat=len(arm.prior))
        if sum(counts) <= instance.depth(arm)
    ]
    at, size = {state: n for n, state in enumerate(states)}, len(states)
    rows, limits, gains = np.zeros((size + 2, 2 * size)), np.zeros(size + 2), np.zeros(2 * size)
    bounds = [(0, None)] * (2 * size)
    for n, (i, counts) in enumerate(states):
        arm = instance.arms[i]
        chances = np.add(arm.prior, counts) / (sum(arm.prior) + sum(counts))
        gains[size + n], limits[n] = chances @ arm.rewards, not any(counts)
        rows[n, n] = rows[n, size + n] = rows[-1, size + n] = 1
        rows[-2, n] = arm.cost
        for k, chance in enumerate(chances):
            child = (i, tuple(c + (j == k) for j, c in enumerate(counts)))
            if child in at:
                rows[at[child], n] = -chance
            else:
                bounds[n] = (0, 0)
    limits[-2:] = instance.budget, 1
    return -linprog(-gains, rows, limits, bounds=bounds, method="highs").fun


@pytest.mark.parametrize("seed", range(20, 30))
def test_the_lagrangian_agrees_with_highs_and_its_primal_is_feasible(seed):
    instance = random_instance(seed)
    solution = relax(instance)
    assert solution.bound == pytest.approx(explicit_lp(instance), abs=1e-7)
    reward = chosen = cost = 0
    for arm in instance.arms:
        w, z, x = solution.flows(arm)
        states = lattice(len(arm.prior), instance.depth(arm))
        chances = states.counts + arm.prior
        chances /= chances.sum(axis=1, keepdims=True)
        inflow = np.bincount(states.children.ravel(), (z[:, None] * chances).ravel())
        assert (x + z <= w + 1e-9).all() and inflow[1 : len(w)] == pytest.approx(w[1:], abs=1e-9)
        reward += x @ chances @ arm.rewards
        chosen, cost = chosen + x.sum(), cost + arm.cost * z.sum()
    assert reward == pytest.approx(solution.bound, abs=1e-7)
    assert chosen <= 1 + 1e-7 and cost <= instance.budget + 1e-7


@pytest.mark.parametrize("seed", range(6))
def test_the_reduction_loses_at_most_epsilon(seed):
    instance, epsilon = random_instance(seed), 0.5
    coarse = Instance([coarsen(arm, epsilon)[0] for arm in instance.arms], instance.budget)
    assert optimum(instance) - epsilon / 2 <= optimum(coarse) <= optimum(instance) + 1e-12
    values, spends = simulate(instance, GreedyOrder(ending="slides", epsilon=epsilon), 1000)
    assert (
        values.mean() >= (relax(instance).bound - epsilon) / 4 and spends.max() <= instance.budget
    )


def test_the_reduction_merges_rewards_and_caps_plays():
    arm, merged = coarsen(Arm((0.0, 0.2, 0.3, 1.0), (1.0, 2.0, 3.0, 4.0), 1.0), 0.5)
    assert (arm.rewards, arm.prior, list(merged)) == ((0, 0.25, 1), (3, 3, 4), [0, 0, 1, 2])
    assert most_plays(arms=3, epsilon=0.5) == 45


@pytest.mark.parametrize("seed", range(5))
def test_joint_states_are_counted_exactly(seed):
    instance = random_instance(seed + 40)
    posteriors = Posteriors(instance.arms)

    @cache
    def visit(joint, left):
        seen.add(joint)
        for at, state in enumerate(joint):
            arm = posteriors.arms[state]
            for outcome in range(len(arm.prior) * (arm.cost <= left)):
                child = (*joint[:at], posteriors.after(state, outcome), *joint[at + 1 :])
                visit(tuple(sorted(child)), left - arm.cost)

    seen = set()
    visit(tuple(sorted(posteriors.roots)), instance.budget)
    assert count_joint_states(instance, 10**6) == len(seen)


@pytest.mark.parametrize(
    ("prior", "plays"), [((1.0, 2.0), 9), ((4e4, 2e3), 20_000), ((1.0, 0.5, 2.0, 1.5), 6)]
)
def test_the_shortfall_matches_a_plain_sum(prior, plays):
    prior, rewards = np.array(prior), np.linspace(0, 1, len(prior))
    heads = itertools.product(range(plays + 1), repeat=len(prior) - 1)
    counts = np.array([(*head, plays - sum(head)) for head in heads if sum(head) <= plays])
    means, bar = (prior + counts) @ rewards / (prior.sum() + plays), prior @ rewards / prior.sum()
    expected = stats.dirichlet_multinomial.pmf(counts, prior, plays) @ np.maximum(bar - means, 0)
    assert shortfall(prior, rewards, plays, bar) == pytest.approx(expected, rel=1e-7)


def test_a_batchs_gain_is_exact_and_near_the_best_possible():
    priors = [(40.0, 6.0), (6.0, 1.0), (3.0, 0.4), (200.0, 9.0)]
    arms = [Arm((0.0, 1.0), p, c) for p, c in zip(priors, (1.0, 2.0, 1.0, 1.0), strict=True)]
    plays, rng = best_batch(Instance(arms, 14)), np.random.default_rng(0)
    assert plays @ [1, 2, 1, 1] <= 14
    misses, hits = np.array(priors).T
    seen = rng.binomial(plays, rng.beta(hits, misses, (200_000, 4)))
    sampled = ((hits + seen) / (hits + misses + plays)).max(axis=1)
    assert expected_best(arms, plays) == pytest.approx(sampled.mean(), abs=4 * stats.sem(sampled))
    splits = [np.array([a, b, 14 - a - 2 * b, 0]) for b in range(8) for a in range(15 - 2 * b)]
    today, best = arms[1].mean, max(expected_best(arms, split) for split in splits)
    assert expected_best(arms, plays) - today > 0.95 * (best - today)


def test_a_repeat_does_not_depend_on_how_many_there_are():
    instance = random_instance(3)
    few, many = (simulate(instance, POLICIES["greedy_order"](), n)[0] for n in (50, 500))
    assert (few == many[:50]).all()
