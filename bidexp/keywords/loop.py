"""The loop of budgeted learning: one play at a time, in many repeats at once."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bidexp.interfaces import Array, ComponentError, Run
from bidexp.keywords.arms import STOP, Beliefs, Instance, Policy, Posteriors
from bidexp.metrics import LP_BOUND, SPEND, VALUE
from bidexp.tally import Point, even_marks

METRICS = (VALUE, replace(SPEND, aggregation="last", never_bidding=None), LP_BOUND)


def batch_size(instance: Instance) -> int:
    """Repeats that run together. It depends on the arms alone, and so do their random draws."""
    return min(max(2**20 // len(instance.arms), 1), 8192)


def begin(instance: Instance, posteriors: Posteriors, run: Run) -> Beliefs:
    repeats = len(run.repeats)
    draws = _generators(run, "policy")
    state = np.tile(posteriors.roots, (repeats, 1))
    plays = np.zeros_like(state)
    spent = np.zeros(repeats)
    testing = np.ones(repeats, bool)
    return Beliefs(
        instance, posteriors, state, plays, spent, testing, lambda: next(draws).random(repeats)
    )


def play(
    beliefs: Beliefs, policy: Policy, run: Run, points: int, bound: float | None = None
) -> Iterator[list[Point]]:
    """Test until the policy stops. Points lie at even numbers of plays; the last is the end."""
    truth = _draw_truth(beliefs, run)
    draws = _generators(run, "luck")
    marks = even_marks(beliefs.instance.longest, points)
    shown = _read_only(beliefs)
    policy.start(shown)
    step = 0
    for mark in marks:
        last = mark == marks[-1]
        while beliefs.testing.any() and (step < mark or last):
            uniforms = next(draws).random(len(run.repeats))
            _play_once(beliefs, policy, policy.choose(shown), truth, uniforms)
            step += 1
        means = beliefs.means
        taken = policy.commit(shown) if last else means.argmax(axis=1)
        figures = {"value": means[np.arange(len(means)), taken], "spend": _spend(beliefs)}
        if bound is not None:
            figures["lp_bound"] = np.full(len(means), bound)
        metrics = {metric.name: metric for metric in METRICS if metric.name in figures}
        yield [Point(mark, figures, metrics)]


def _play_once(
    beliefs: Beliefs, policy: Policy, chosen: Array, truth: Array, uniforms: Array
) -> None:
    """Play the `chosen` arm [repeat] in each repeat that goes on, and charge for it."""
    beliefs.testing[chosen == STOP] = False
    repeats = np.flatnonzero(beliefs.testing)
    arms = chosen[repeats]
    costs = beliefs.instance.costs[arms]
    if not policy.overspends and (costs > beliefs.left[repeats]).any():
        raise ComponentError(f"{type(policy).__name__} played an arm that it cannot afford")
    outcomes = (uniforms[repeats, None] > truth[repeats, arms]).sum(axis=1)
    before = beliefs.state[repeats, arms]
    beliefs.state[repeats, arms] = beliefs.posteriors.advance(before, outcomes)
    beliefs.plays[repeats, arms] += 1
    beliefs.spent[repeats] += costs
    policy.observe(repeats, outcomes)


def _spend(beliefs: Beliefs) -> Array:
    """Within the slack, a sum above the budget is only rounding."""
    capped = np.minimum(beliefs.spent, beliefs.instance.budget)
    return np.where(beliefs.left >= 0, capped, beliefs.spent)


def _read_only(beliefs: Beliefs) -> Beliefs:
    """Views that follow the loop's books, and through which a policy cannot change them."""
    arrays = {name: getattr(beliefs, name) for name in ("state", "plays", "spent", "testing")}
    views: dict[str, Any] = {name: np.broadcast_to(a, a.shape) for name, a in arrays.items()}
    return replace(beliefs, **views)


def _draw_truth(beliefs: Beliefs, run: Run) -> Array:
    """Each arm's true cumulative probabilities, drawn from its prior: [repeat, arm, outcome]."""
    truth = np.ones((*beliefs.state.shape, beliefs.posteriors.prior.shape[1]))
    for index, (arm, generator) in enumerate(
        zip(beliefs.instance.arms, _generators(run, "truth"), strict=False)
    ):
        chances = generator.dirichlet(arm.prior, len(truth))
        cumulative = chances.cumsum(axis=1)[:, :-1]
        truth[:, index, : cumulative.shape[1]] = cumulative
    return truth


def _generators(run: Run, purpose: str) -> Iterator[np.random.Generator]:
    """A generator for each draw, so that repeat k's share of it ignores the batch's length."""
    (source,) = Run(0, run.seed, run.repeats[:1]).streams(purpose).generators
    while True:
        yield source.spawn(1)[0]
