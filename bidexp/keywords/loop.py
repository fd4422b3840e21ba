"""The loop of budgeted learning: one play at a time, in many repeats at once."""

from collections.abc import Iterator

import numpy as np

from bidexp.interfaces import Array, Run
from bidexp.keywords.arms import STOP, Beliefs, Instance, Policy, Posteriors
from bidexp.tally import Point


def batch_size(instance: Instance) -> int:
    """Repeats that run together. It depends on the arms alone, and so do their random draws."""
    return min(max(2**20 // len(instance.arms), 1), 8192)


def begin(instance: Instance, posteriors: Posteriors, run: Run) -> Beliefs:
    repeats, draws = len(run.repeats), _generators(run, "policy")
    state = np.tile(posteriors.roots, (repeats, 1))
    plays, spent, testing = np.zeros_like(state), np.zeros(repeats), np.ones(repeats, bool)
    return Beliefs(
        instance, posteriors, state, plays, spent, testing, lambda: next(draws).random(repeats)
    )


def play(beliefs: Beliefs, policy: Policy, run: Run, points: int) -> Iterator[list[Point]]:
    """Test until the policy stops. Points lie at even numbers of plays; the last is the end."""
    instance, size = beliefs.instance, len(run.repeats)
    truth, luck = _draw_truth(beliefs, run), _generators(run, "luck")
    marks = sorted({-(-instance.longest * point // points) for point in range(1, points + 1)})
    policy.start(beliefs)
    step = 0
    for mark in marks:
        while beliefs.testing.any() and (step < mark or mark == marks[-1]):
            chosen = policy.choose(beliefs)
            beliefs.testing[chosen == STOP] = False
            repeats = np.flatnonzero(beliefs.testing)
            arms = chosen[repeats]
            if not policy.overspends and (instance.costs[arms] > beliefs.left[repeats]).any():
                raise ValueError(f"{type(policy).__name__} played an arm that it cannot afford")
            outcomes = (next(luck).random(size)[repeats, None] > truth[repeats, arms]).sum(axis=1)
            before = beliefs.state[repeats, arms]
            beliefs.state[repeats, arms] = beliefs.posteriors.advance(before, outcomes)
            beliefs.plays[repeats, arms] += 1
            beliefs.spent[repeats] += instance.costs[arms]
            policy.observe(repeats, outcomes)
            step += 1
        means = beliefs.means
        taken = policy.commit(beliefs) if mark == marks[-1] else means.argmax(axis=1)
        # Within the slack, a sum above the budget is only rounding.
        spend = np.where(
            beliefs.left >= 0, np.minimum(beliefs.spent, instance.budget), beliefs.spent
        )
        yield [Point(mark, {"value": means[np.arange(size), taken], "spend": spend}, {})]


def _draw_truth(beliefs: Beliefs, run: Run) -> Array:
    """Each arm's true cumulative probabilities, drawn from its prior: [repeat, arm, outcome]."""
    truth = np.ones((*beliefs.state.shape, beliefs.posteriors.prior.shape[1]))
    for index, (arm, generator) in enumerate(
        zip(beliefs.instance.arms, _generators(run, "truth"), strict=False)
    ):
        chances = generator.dirichlet(arm.prior, len(truth))
        truth[:, index, : len(arm.prior) - 1] = chances.cumsum(axis=1)[:, :-1]
    return truth


def _generators(run: Run, purpose: str) -> Iterator[np.random.Generator]:
    """A generator for each draw, so that repeat k's share of it ignores the batch's length."""
    (source,) = Run(0, run.seed, run.repeats[:1]).streams(purpose).generators
    while True:
        yield source.spawn(1)[0]
