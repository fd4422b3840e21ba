"""A job's components, built and checked: for auctions, or for keywords."""

import sys
from dataclasses import dataclass
from typing import Annotated

import pydantic

from bidexp.config.keys import Config
from bidexp.config.machine import check_device, repeats_at_once
from bidexp.interfaces import (
    BudgetRequest,
    Component,
    Env,
    Part,
)
from bidexp.keywords.arms import ArmEnv, Instance, Policy
from bidexp.keywords.keep_pause import AccountPolicy
from bidexp.keywords.loop import METRICS as KEYWORD_METRICS
from bidexp.keywords.trial import GAIN, AccountEnv
from bidexp.keywords.trial import METRICS as ACCOUNT_METRICS
from bidexp.learner import Learner
from bidexp.market.ledger import ledger_metrics
from bidexp.metrics import STANDARD, Metric
from bidexp.settings import Count, Whole, settings


@settings
class Size:
    steps: Count | None  # None is the whole of a log
    repeats: Count
    seed: Whole
    points: Count
    device: Annotated[str, pydantic.Field(pattern=r"^(cpu|cuda(:\d+)?)$")]

    @property
    def horizon(self) -> int:
        return self.steps or sys.maxsize


@dataclass(frozen=True)
class AuctionJob:
    size: Size
    env: Env
    learners: list[Learner]

    @property
    def components(self) -> list[Component]:
        return [part for learner in self.learners for part in learner.components.values()]

    @property
    def parts(self) -> list[Part]:
        return [self.env, *self.components]

    @property
    def objective(self) -> str:
        return self.env.objective

    @property
    def on_log(self) -> bool:
        return "log" in self.env.offers()

    @property
    def steps(self) -> int:
        """The run's length, which a log may cut."""
        shape = self.env.shape(self.size.horizon)
        return shape.steps if shape else self.size.horizon

    @property
    def requests(self) -> list[BudgetRequest | None]:
        """Each learner's budget."""
        imposed = self.env.imposed()
        return [imposed or learner.budget.allowance() for learner in self.learners]

    @property
    def metrics(self) -> dict[str, Metric]:
        """What is declared of the figures that it will report."""
        declared = [STANDARD[self.env.objective]] if self.env.objective in STANDARD else []
        for learner, request in zip(self.learners, self.requests, strict=True):
            declared += [*ledger_metrics(request), *learner.metrics]
        return {metric.name: metric for metric in (*declared, *self.env.metrics)}

    @property
    def uses_device(self) -> bool:
        """Whether any part computes on `device`. A class of the user's own may."""
        ours = all(type(part).__module__.startswith("bidexp.") for part in self.parts)
        return not ours or any(component.uses_device for component in self.components)

    @property
    def repeats_at_once(self) -> int:
        device = self.size.device if self.uses_device else "cpu"
        return repeats_at_once(self.env, self.components, self.size.horizon, device)

    def check_machine(self) -> None:
        """Raise `InputError` unless this machine has its device, and memory for one repeat."""
        if self.uses_device:
            check_device(self.size.device)
        _ = self.repeats_at_once


@dataclass(frozen=True)
class ArmJob:
    """Tests keywords, and commits to one."""

    size: Size
    env: ArmEnv
    policy: Policy
    instance: Instance

    uses_device = False

    @property
    def parts(self) -> list[Part]:
        return [self.env, self.policy]

    @property
    def objective(self) -> str:
        return self.env.objective

    @property
    def metrics(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in KEYWORD_METRICS}

    @property
    def steps(self) -> int:
        return self.instance.longest + 1

    @property
    def budget(self) -> Config:
        return {"total": self.instance.budget, "overspends": self.policy.overspends}

    def check_machine(self) -> None:
        """It needs nothing special."""


@dataclass(frozen=True)
class AccountJob:
    """Tests keywords, and keeps every one that pays."""

    size: Size
    env: AccountEnv
    policy: AccountPolicy
    total: float

    objective = GAIN.name
    steps = 1
    uses_device = False

    @property
    def parts(self) -> list[Part]:
        return [self.env, self.policy]

    @property
    def metrics(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in ACCOUNT_METRICS}

    @property
    def budget(self) -> Config:
        return {"total": self.total, "overspends": False}

    def check_machine(self) -> None:
        """It needs nothing special."""


AnyJob = AuctionJob | ArmJob | AccountJob
