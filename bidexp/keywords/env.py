"""Arms to test and then commit to: given outright, or an advertiser's keywords."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from bidexp.interfaces import Array, InputError
from bidexp.keywords import relaxation
from bidexp.keywords.arms import Arm, ArmEnv, Instance
from bidexp.settings import Count, Positive, Real, settings
from bidexp.tables.source import TableSource

if TYPE_CHECKING:
    from bidexp.keywords.account import Account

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
class Keywords(ArmEnv, TableSource):
    arms: Annotated[list[GivenArm], Field(min_length=1)] | None
    names: dict[Literal["keyword", "clicks", "conversions", "cost_per_click", "value"], str | None]
    default_cost: Positive | None
    prior_rate: Annotated[float, Field(gt=0, lt=1)] | None
    prior_clicks: Positive | None
    batch: Annotated[float, Field(gt=0, le=1)]

    def __post_init__(self) -> None:
        if self.path is None and self.arms is None:
            raise InputError("env.path: give a keyword table, or list the arms in env.arms")
        if (self.prior_rate is None) != (self.prior_clicks is None):
            raise InputError("env.prior_rate: give it together with env.prior_clicks")

    def offers(self) -> frozenset[str]:
        return frozenset({"arms", "worlds"})

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The size of the advised batch leaves the arms as they are."""
        return {key: value for key, value in settings.items() if key != "batch"}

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
        account = self._account
        (rate, weight) = self._prior
        clicks = allot(Instance(instance.arms, instance.budget * self.batch))
        source = "given" if self.prior_rate else "fitted across keywords"
        prior = f"The prior, {source}, is a rate of {rate:.3%} that weighs as {weight:.4g} clicks."
        count = len(account.keywords)
        means = [arm.mean for arm in instance.arms]
        rates = (account.conversions + rate * weight) / (account.clicks + weight)
        advice = {
            "keyword": account.keywords,
            "next_clicks": clicks[:count].tolist(),
            "next_spend": np.round(clicks[:count] * account.costs, 10).tolist(),
            "cost_per_click": account.costs.tolist(),
            "rate": rates.tolist(),
        } | ({} if account.values is None else {"profit_per_click": means[:count]})
        leader = int(np.argmax(means))
        return {
            "no_exploration": today,
            "advice": advice,
            "commit": account.keywords[leader] if leader < count else None,
            "gain": max(expected_best(instance.arms, clicks) - today, 0.0),
            "notes": [prior, *account.notes],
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
        account = self._account
        (rate, weight) = self._prior
        hits = account.conversions + rate * weight
        priors = np.column_stack([account.clicks + weight - hits, hits])
        rewards = np.tile([0.0, 1.0], (len(hits), 1))
        if account.values is not None:
            rewards = rewards * account.values[:, None] - account.costs[:, None]
        rows = zip(rewards.tolist(), priors.tolist(), account.costs.tolist(), strict=True)
        arms = [Arm(tuple(reward), tuple(prior), cost) for reward, prior, cost in rows]
        return arms if account.values is None else [*arms, _NOTHING]

    @cached_property
    def _account(self) -> "Account":
        from bidexp.keywords.account import read_account  # loads pandas

        assert self.path is not None
        names = {str(key): name for key, name in self.names.items() if name}
        return read_account(self.path, names, self.layout, self.default_cost)

    @cached_property
    def _prior(self) -> tuple[float, float]:
        from bidexp.keywords.account import fit_prior

        if self.prior_rate and self.prior_clicks:
            return self.prior_rate, self.prior_clicks
        if not self._account.clicks.any():
            raise InputError(
                f"{self.path} has no clicks to fit a prior to; "
                "set env.prior_rate and env.prior_clicks"
            )
        return fit_prior(self._account.clicks, self._account.conversions)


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
