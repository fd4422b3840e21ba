"""The states of one arm, and the backward induction behind the LP and both indices."""

import math
from dataclasses import dataclass

import numpy as np

from bidexp.compiled import compiled
from bidexp.interfaces import Array
from bidexp.keywords.arms import Arm

CHOOSE, PLAY, ABANDON = 0, 1, 2


def count_states(outcomes: int, depth: int) -> int:
    return math.comb(depth + outcomes, outcomes)


@dataclass(frozen=True)
class Lattice:
    """Count vectors by rising total, so that a shallower lattice is a prefix of a deeper one."""

    counts: Array  # [state, outcome]
    children: Array  # [state, outcome]


_DEEPEST: dict[int, Lattice] = {}


def lattice(outcomes: int, depth: int) -> Lattice:
    size = count_states(outcomes, depth)
    if outcomes not in _DEEPEST or len(_DEEPEST[outcomes].counts) < size:
        _DEEPEST[outcomes] = _build(outcomes, depth)
    whole = _DEEPEST[outcomes]
    return Lattice(whole.counts[:size], whole.children[:size])


def _build(outcomes: int, depth: int) -> Lattice:
    """A state's number is Σ_j C(s_j + j, j + 1), where s_j sums its counts of outcomes 0 to j."""
    sums = np.arange(depth + 1)[:, None]
    for _ in range(outcomes - 1):
        repeats = sums[:, 0] + 1
        lower = np.arange(repeats.sum()) - np.repeat(repeats.cumsum() - repeats, repeats)
        sums = np.column_stack([lower, np.repeat(sums, repeats, axis=0)])
    # One more of outcome j raises s_j and every later sum by one, and each term by C(s_j + j, j).
    rises = [[math.comb(total + j, j) for j in range(outcomes)] for total in range(depth + 1)]
    terms = np.take_along_axis(np.array(rises), sums, axis=0)
    steps = np.flip(np.flip(terms, 1).cumsum(axis=1), 1)
    children = np.arange(len(sums))[:, None] + steps
    return Lattice(np.diff(sums, axis=1, prepend=0).astype(np.int32), children.astype(np.int32))


@dataclass(frozen=True)
class Plan:
    """The best way to treat one arm, and what it comes to at the root."""

    value: float
    chosen: float  # the probability of choosing the arm, discounted
    plays: float  # expected
    actions: Array  # [state]


def best_plan(
    arm: Arm, depth: int, price: float, fee: float, discount: float = 1.0, tie: float = 0.0
) -> Plan:
    """V = max(mean − price, (1 − discount)(mean − price) + discount E[V(child)] − fee, 0).

    The three terms are choosing, playing and abandoning, and ties go in that order. Without a
    discount this is the LP's Lagrangian and the ratio index; without a fee, the Gittins index.
    """
    states = lattice(len(arm.prior), depth)
    prior = np.array(arm.prior, float)
    rewards = np.array(arm.rewards, float)
    return Plan(*induce(states.counts, states.children, prior, rewards, price, fee, discount, tie))


@compiled
def induce(
    counts: Array,
    children: Array,
    prior: Array,
    rewards: Array,
    price: float,
    fee: float,
    discount: float,
    tie: float,
) -> tuple[float, float, float, Array]:
    size, outcomes = counts.shape
    table = np.empty((size, 3))
    actions = np.empty(size, np.int8)
    for state in range(size - 1, -1, -1):
        playable = children[state, 0] < size
        weight = 0.0
        mean = 0.0
        value = 0.0
        chosen = 0.0
        plays = 0.0
        for outcome in range(outcomes):
            share = prior[outcome] + counts[state, outcome]
            weight = weight + share
            mean = mean + share * rewards[outcome]
            if playable:
                child = children[state, outcome]
                value += share * table[child, 0]
                chosen += share * table[child, 1]
                plays += share * table[child, 2]
        scale = 1 / weight
        gain = mean * scale - price
        value = (1 - discount) * gain + discount * value * scale - fee
        if not playable:
            value = -np.inf
        if gain >= max(value, 0.0) - tie:
            actions[state] = CHOOSE
            value = gain
            chosen = 1.0
            plays = 0.0
        elif value >= -tie:
            actions[state] = PLAY
            chosen = 1 - discount + discount * chosen * scale
            plays = 1 + plays * scale
        else:
            actions[state] = ABANDON
            value = 0.0
            chosen = 0.0
            plays = 0.0
        table[state, 0] = value
        table[state, 1] = chosen
        table[state, 2] = plays
    return table[0, 0], table[0, 1], table[0, 2], actions


def reach(arm: Arm, depth: int, actions: Array) -> Array:
    """The probability of reaching each state under a plan's actions, [state]."""
    states = lattice(len(arm.prior), depth)
    return _reach(states.counts + np.array(arm.prior, float), states.children, actions)


@compiled
def _reach(shares: Array, children: Array, actions: Array) -> Array:
    reached = np.zeros(len(actions))
    reached[0] = 1.0
    for state in range(len(actions)):
        if actions[state] == PLAY and reached[state] > 0:
            flow = reached[state] / shares[state].sum()
            for outcome in range(shares.shape[1]):
                reached[children[state, outcome]] += flow * shares[state, outcome]
    return reached
