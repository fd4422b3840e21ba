"""Plays a plan out in an account whose true rates are known."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from bidexp.interfaces import Array, ComponentError, Market, Run
from bidexp.keywords.keep_pause import AccountPolicy, Outlook, Plan
from bidexp.metrics import Metric
from bidexp.tally import Point

GAIN = Metric("gain", "Gain", "money", "maximize", "last", charted=False)
METRICS = (
    GAIN,
    Metric("promised", "Promised gain", "money", aggregation="last", charted=False),
    Metric("spend", "Spend on tests", "money", "minimize", "last", low=0, charted=False),
    Metric("untested_profit", "Profit with no test", "money", aggregation="last", charted=False),
    Metric("perfect_gain", "Gain with true rates", "money", aggregation="last", charted=False),
)


class AccountEnv(Market, ABC):
    """The `env` of a job that keeps every keyword that pays."""

    def check_account(self) -> None:
        """Raise `InputError` unless the profit on a conversion is known."""

    @abstractmethod
    def draw_account(self, seed: int, repeat: int) -> tuple[Outlook, Array]:
        """One repeat's account, and its true rates, [keyword]."""

    def account_facts(self, policy: AccountPolicy, budget: float) -> dict[str, Any]:
        """What the report should say about it."""
        return {}


def play(env: AccountEnv, policy: AccountPolicy, budget: float, run: Run) -> Iterator[list[Point]]:
    """Yields one point, of all the run's repeats."""
    results = []
    planned = None
    for repeat, rng in zip(run.repeats, run.streams("test clicks").generators, strict=True):
        outlook, rates = env.draw_account(run.seed, repeat)
        if outlook is not planned:
            planned = outlook
            plan = _checked(policy, outlook, budget)
        results.append(_result(outlook, plan, rates, rng))
    metrics = {metric.name: metric for metric in METRICS}
    if not policy.advises:
        del metrics["promised"]
    figures = {name: np.array([result[name] for result in results]) for name in metrics}
    yield [Point(1, figures, metrics)]


def realised_gains(
    profits: Array, to_come: Array, kept_today: Array, clicks: Array, kept: Array
) -> Array:
    """Over deciding today, summed over the last axis, the keyword. `profits` are of one click."""
    bought = clicks + (to_come - clicks) * kept
    return np.asarray(((bought - to_come * kept_today) * profits).sum(axis=-1))


def _checked(policy: AccountPolicy, outlook: Outlook, budget: float) -> Plan:
    plan = policy.plan(outlook, budget)
    name = type(policy).__name__
    if plan.clicks @ outlook.account.costs > budget * (1 + 1e-9):
        raise ComponentError(f"{name} planned tests that it cannot afford")
    if ((plan.clicks < 0) | (plan.clicks > outlook.deliverable)).any():
        raise ComponentError(f"{name} planned more clicks than a keyword can deliver")
    return plan


def _result(
    outlook: Outlook, plan: Plan, rates: Array, rng: np.random.Generator
) -> dict[str, float]:
    account = outlook.account
    profits = account.profits(rates)
    kept_today = account.profits(account.rates) > 0
    kept = rng.binomial(plan.clicks, rates) >= plan.needed
    untested = (outlook.to_come * kept_today) @ profits
    return {
        "gain": float(realised_gains(profits, outlook.to_come, kept_today, plan.clicks, kept)),
        "promised": plan.promised or 0.0,
        "spend": plan.clicks @ account.costs,
        "untested_profit": untested,
        "perfect_gain": outlook.to_come @ np.maximum(profits, 0) - untested,
    }
