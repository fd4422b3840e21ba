"""Which keywords to keep, pause or test, and the rules of thumb that advertisers use instead."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import betainc

from bidexp.interfaces import Array, Part
from bidexp.keywords.account import Account
from bidexp.keywords.information import gain_curves
from bidexp.keywords.knapsack import allocate
from bidexp.settings import Positive, settings

#: On scant evidence, a keyword is paused only if its chance of paying is below this.
_HOPELESS = 0.05


@dataclass(frozen=True)
class Outlook:
    """An account, and the clicks ahead of it."""

    account: Account
    horizon: float  # the time for which a decision holds, in lengths of the report's period

    @property
    def deliverable(self) -> Array:
        """[keyword] the most clicks of a test: as many again as it has had."""
        return np.asarray(np.maximum(self.account.clicks, 1) * self.account.open)

    @property
    def to_come(self) -> Array:
        """[keyword] if it is kept. Test clicks are the first of these."""
        return np.asarray(self.horizon * self.deliverable)


@dataclass(frozen=True)
class Plan:
    """Each array is [keyword]."""

    clicks: Array  # to test
    needed: Array  # it is kept if the test brings at least this many conversions
    promised: float | None = None  # the expected gain over deciding by the posterior today


class AccountPolicy(Part, ABC):
    """The `exploration` of a job that keeps every keyword that pays."""

    needs = frozenset({"account", "total"})
    advises: ClassVar[bool] = False

    @abstractmethod
    def plan(self, outlook: Outlook, budget: float) -> Plan:
        """Tests that cost at most `budget`, and the decisions after them."""


def by_posterior(account: Account, clicks: Array) -> Array:
    """[keyword] the fewest conversions in these test `clicks` after which it is expected to pay."""
    assert account.values is not None
    even = account.costs / np.maximum(account.values, 1e-9 * account.costs)
    needed = np.floor((account.hits + account.misses + clicks) * even - account.hits) + 1
    return np.asarray(needed.clip(0, clicks + 1), np.int64)


def chance_of_paying(account: Account) -> Array:
    """[keyword] that its true rate is above break-even."""
    assert account.values is not None
    even = np.minimum(account.costs / np.maximum(account.values, 1e-300), 1)
    if not account.scant:
        return np.asarray(1 - betainc(account.hits, account.misses, even))
    # No single prior stands for the many that the data allow.
    prior = account.prior
    chance = np.zeros(len(even))
    failures = account.clicks - account.conversions
    for (hits, misses), weight in zip(prior.plausible, prior.chances, strict=True):
        chance += weight * (1 - betainc(hits + account.conversions, misses + failures, even))
    return chance


class KeepPause(AccountPolicy):
    """Tests where information is worth most, and keeps what is then expected to pay."""

    advises = True

    def plan(self, outlook: Outlook, budget: float) -> Plan:
        account = outlook.account
        assert account.values is not None
        if account.scant:
            return _cautious(outlook, budget)
        affordable = np.floor(budget / account.costs * (1 + 1e-12))
        most = np.minimum(outlook.deliverable, affordable)
        posterior = account.hits, account.misses
        curves = gain_curves(*posterior, account.costs, account.values, outlook.to_come, most)
        clicks = allocate(curves, account.costs, budget)
        return Plan(clicks, by_posterior(account, clicks), float(curves.at(clicks).sum()))


def _cautious(outlook: Outlook, budget: float) -> Plan:
    """With no prior to speak of, nothing is promised, and all but the hopeless get a share."""
    account = outlook.account
    hopeful = chance_of_paying(account) >= _HOPELESS
    clicks = _split(outlook, budget, hopeful * 1.0)
    return Plan(clicks, np.where(clicks > 0, by_posterior(account, clicks), ~hopeful))


class EvenSplit(AccountPolicy):
    """The same money for each keyword, and then the posterior's decision."""

    def plan(self, outlook: Outlook, budget: float) -> Plan:
        clicks = _split(outlook, budget, np.ones(len(outlook.deliverable)))
        return Plan(clicks, by_posterior(outlook.account, clicks))


class CostSplit(AccountPolicy):
    """Money in proportion to past cost, and then the posterior's decision."""

    def plan(self, outlook: Outlook, budget: float) -> Plan:
        account = outlook.account
        clicks = _split(outlook, budget, account.clicks * account.costs)
        return Plan(clicks, by_posterior(account, clicks))


def _split(outlook: Outlook, budget: float, shares: Array) -> Array:
    """Whole clicks for money in these `shares`. What one keyword cannot use goes to the others."""
    costs = outlook.account.costs
    most = outlook.deliverable * (shares > 0)
    low = 0.0
    high = float((most * costs / np.where(shares > 0, shares, 1)).max()) * 1.001
    for _ in range(40):
        level = (low + high) / 2
        fits = np.minimum(level * shares // costs, most) @ costs <= budget
        low, high = (level, high) if fits else (low, level)
    return np.asarray(np.minimum(low * shares // costs, most), np.int64)


class KeepAll(AccountPolicy):
    def plan(self, outlook: Outlook, budget: float) -> Plan:
        nothing = np.zeros(len(outlook.deliverable), np.int64)
        return Plan(nothing, nothing)


@settings
class PauseRule(AccountPolicy):
    """Judges a keyword by its own record, once it has cost `spend` times a conversion's value."""

    spend: Positive
    if_costly: bool  # pause if a conversion costs more than its value, or only if there is none

    def plan(self, outlook: Outlook, budget: float) -> Plan:
        account = outlook.account
        assert account.values is not None
        cost = account.clicks * account.costs
        earned = account.conversions * account.values
        failing = earned < cost if self.if_costly else account.conversions == 0
        paused = failing & (cost >= self.spend * account.values)
        return Plan(np.zeros(len(cost), np.int64), paused.astype(np.int64))
