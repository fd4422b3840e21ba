"""Simulated accounts, on which ways of keeping and pausing keywords are compared."""

from collections.abc import Mapping
from dataclasses import astuple
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bidexp.interfaces import Array, InputError, Run
from bidexp.keywords.account import Account
from bidexp.keywords.keep_pause import Outlook
from bidexp.keywords.prior import fit_prior
from bidexp.keywords.trial import AccountEnv
from bidexp.settings import Count, NonNegative, Positive, settings

#: The standard deviation of rates, as a share of their mean, and that of the log of the CPC.
_RATE_SPREAD, _COST_SPREAD = 0.6, 0.4


@settings
class AccountShape:
    keywords: Annotated[Count, Field(le=100_000)]
    with_traffic: Count
    clicks: Count
    click_spread: NonNegative
    rate: Annotated[float, Field(gt=0, lt=0.5)]
    cost: Positive
    value: Positive


@settings
class SimulatedAccounts(AccountEnv):
    shape: str
    shapes: dict[str, AccountShape]
    horizon: Annotated[float, Field(ge=1)]
    path: Any

    def __post_init__(self) -> None:
        if self.path is not None:
            raise InputError("env.path: these accounts are simulated; use +experiment=my_account")
        if self.shape not in self.shapes:
            raise InputError(f"env.shape: choose from {', '.join(self.shapes)}")

    def offers(self) -> frozenset[str]:
        return frozenset({"account", "worlds"})

    def world(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return dict(settings) | {"shapes": settings["shapes"][self.shape]}

    def draw_account(self, seed: int, repeat: int) -> tuple[Outlook, Array]:
        shape: Any = self.shapes[self.shape]
        account, rates = _account(astuple(shape), seed, repeat)
        return Outlook(account, self.horizon), rates


@lru_cache(maxsize=2000)  # the methods of a sweep meet the same accounts
def _account(shape: tuple[Any, ...], seed: int, repeat: int) -> tuple[Account, Array]:
    keywords, with_traffic, clicks, click_spread, rate, cost, value = shape
    (rng,) = Run(0, seed, range(repeat, repeat + 1)).streams("account").generators
    weight = (1 - rate) / (_RATE_SPREAD**2 * rate) - 1
    rates = rng.beta(rate * weight, (1 - rate) * weight, keywords)
    traffic = rng.lognormal(0, click_spread, keywords) * (np.arange(keywords) < with_traffic)
    past = rng.multinomial(clicks, traffic / traffic.sum())
    conversions = rng.binomial(past, rates)
    costs = cost * rng.lognormal(-(_COST_SPREAD**2) / 2, _COST_SPREAD, keywords)
    prior = fit_prior(past, conversions)
    values = np.full(keywords, value)
    return Account(past, conversions, costs, values, np.ones(keywords, bool), prior), rates
