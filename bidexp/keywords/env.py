"""Arms to test and then commit to: given outright, or an advertiser's keywords."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bidexp.interfaces import Array, InputError
from bidexp.keywords import relaxation
from bidexp.keywords.advice import next_clicks
from bidexp.keywords.arms import Arm, ArmEnv, Instance
from bidexp.keywords.own_account import OwnAccount
from bidexp.settings import Count, Positive, Real, settings

#: Buying nothing: a sure profit of zero, which cannot be tested.
_NOTHING = Arm((0.0,), (1.0,), np.inf)
_MOST_PLAYS = 1_000_000


@settings
class GivenArm:
    rewards: Annotated[list[Annotated[Real, Field(ge=0)]], Field(min_length=1)]
    prior: list[Positive]
    cost: Positive = 1.0
    copies: Annotated[Count, Field(le=1_000_000)] = 1

    def __post_init__(self) -> None:
        if len(self.prior) != len(self.rewards):
            raise ValueError("an arm needs one prior weight for each of its rewards")


@settings
class Keywords(ArmEnv, OwnAccount):
    arms: Annotated[list[GivenArm], Field(min_length=1)] | None
    batch: Annotated[float, Field(gt=0, le=1)]

    def __post_init__(self) -> None:
        if self.path is None and self.arms is None:
            raise InputError("env.path: give a keyword report, or list the arms in env.arms")
        super().__post_init__()

    def offers(self) -> frozenset[str]:
        return frozenset({"arms", "account", "worlds"})

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The size of the advised batch leaves the arms as they are.

        Settings of a report are left out without one, so that given arms stay the same worlds.
        """
        ignored = {"batch"} if self.path else {"batch", "value", "margin", "horizon"}
        world = {key: value for key, value in settings.items() if key not in ignored}
        unset = {key for key in ("cost", "revenue") if not self.names.get(key)}
        return world | {"names": {k: name for k, name in self.names.items() if k not in unset}}

    def files(self) -> Sequence[Path]:
        return [self.path] if self.path else []

    def instance(self, budget: float) -> Instance:
        instance = Instance(self._from_table() if self.path else self._given(), budget)
        if instance.longest > _MOST_PLAYS:
            raise InputError(f"budget.total: it buys over the limit of {_MOST_PLAYS:,} plays")
        return instance

    def bound(self, instance: Instance) -> float | None:
        fits = relaxation.size(instance) <= relaxation.MOST_STATES
        return relaxation.relax(instance).bound if fits else None

    def facts(self, instance: Instance, allot: Callable[[Instance], Array]) -> dict[str, Any]:
        today = max(arm.mean for arm in instance.kinds)
        if not self.path:
            return {"no_exploration": today}
        account = self.account
        allotted = allot(Instance(instance.arms, instance.budget * self.batch))
        arms = np.flatnonzero(account.open)
        clicks = np.zeros(len(account.open), np.int64)
        clicks[arms] = allotted[: len(arms)]
        advice = self.read_columns() | next_clicks(account, clicks)
        leader = int(np.argmax([arm.mean for arm in instance.arms]))
        return self.read_facts() | {
            "no_exploration": today,
            "advice": advice,
            "commit": advice["keyword"][arms[leader]] if leader < len(arms) else None,
            "gain": max(expected_best(instance.arms, allotted) - today, 0.0),
        }

    def _given(self) -> list[Arm]:
        arms = []
        for given in self.arms or ():
            rewards, merged = np.unique(np.array(given.rewards, float), return_inverse=True)
            prior = np.bincount(merged, given.prior)
            arm = Arm(tuple(rewards.tolist()), tuple(prior.tolist()), given.cost)
            arms += [arm] * given.copies
        return arms

    def _from_table(self) -> list[Arm]:
        """Without values the reward is a conversion. With them, it is a click's profit."""
        account = self.account
        priors = np.column_stack([account.misses, account.hits])
        rewards = np.tile([0.0, 1.0], (len(priors), 1))
        if account.values is not None:
            rewards = account.profits(rewards.T).T
        columns = (column[account.open].tolist() for column in (rewards, priors, account.costs))
        rows = zip(*columns, strict=True)
        arms = [Arm(tuple(reward), tuple(prior), cost) for reward, prior, cost in rows]
        return arms if account.values is None else [*arms, _NOTHING]


def expected_best(arms: Sequence[Arm], plays: Array) -> float:
    """The exact expected best posterior mean after a fixed batch of `plays` [arm] of keywords."""
    from scipy.stats import betabinom  # slow to import

    unplayed = [arm.mean for arm, count in zip(arms, plays, strict=True) if not count]
    floor = max(unplayed, default=-np.inf)
    values = [np.array([floor])]
    rises = [np.zeros(1)]
    for index in np.flatnonzero(plays).tolist():
        (low, high) = arms[index].rewards
        (misses, hits) = arms[index].prior
        count = plays[index]
        seen = np.arange(count + 1)
        below = np.maximum(betabinom.pmf(seen, count, hits, misses).cumsum(), 1e-300)
        values.append(low + (high - low) * (hits + seen) / (hits + misses + count))
        rises.append(np.diff(np.log(below), prepend=-1000.0))
    points = np.concatenate(values)
    steps = np.concatenate(rises)
    order = np.argsort(-points, kind="stable")
    # From the top down, the log of P(every mean lies below this point).
    below = np.exp(-steps[order].cumsum())
    chances = -np.diff(below, prepend=1.0)
    return float((np.maximum(points[order], floor) * chances)[chances > 0].sum())
