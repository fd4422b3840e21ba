"""From a job's config to its components. Building is cheap, so it doubles as the check."""

import inspect
import sys
from typing import Any

import pydantic

from bidexp.config import user_code
from bidexp.config.instantiate import explain, instantiate
from bidexp.config.job import JobConfig, Options
from bidexp.config.jobs import AccountJob, AnyJob, ArmJob, AuctionJob, Size
from bidexp.config.keys import GROUPS, LEARNER_GROUPS, Config
from bidexp.config.machine import check_rows
from bidexp.interfaces import (
    Allocator,
    Bidder,
    Budget,
    BudgetRequest,
    Env,
    Exploration,
    InputError,
    Part,
)
from bidexp.keywords.arms import ArmEnv, Policy
from bidexp.keywords.keep_pause import AccountPolicy
from bidexp.keywords.trial import AccountEnv
from bidexp.learner import Learner
from bidexp.metrics import STANDARD, Metric

KINDS: dict[str, tuple[type[Part], ...]] = {
    "env": (Env, ArmEnv, AccountEnv),
    "allocator": (Allocator,),
    "bidder": (Bidder,),
    "exploration": (Exploration, Policy, AccountPolicy),
    "budget": (Budget,),
}

#: What a part may need, in the words of an error message.
_NEEDS = {
    "auctions": "an auction market",
    "arms": "env=keywords",
    "account": "env=keywords or env=accounts",
    "campaign": "env=auctionnet",
    "total": "a budget, such as budget=hard with budget.total",
    "chances": "allocator=vw",
    "log": "env=replay",
    "given_rate": "a log with a predicted rate (its pctr column), or env=auctionnet",
    "past": "training data (env.train_path, env.train_share or bidder.totals)",
    "days": "env=replay on a log with timestamps (its time column)",
    "first_price": "a first-price market",
    "second_price": "env.rule=second_price",
    "truth": "a simulated market, whose truth is known",
    "best_bid": "rivals whose way of bidding is known, or second price",
    "optimal_spend": "a market whose optimal spend is known",
}


class Misfit(InputError):
    """A component needs what the job's other parts do not offer."""


def assemble(config: JobConfig) -> AnyJob:
    """Build a job's components, or raise an `InputError` that names the key at fault.

    The user's classes are those now on disk, even if this process has run earlier versions.
    """
    user_code.forget_edited()
    while True:
        loaded = set(sys.modules)
        job = _assemble(config)
        if user_code.settle(user_code.modules_of(job.parts), loaded):
            return job


def _assemble(config: JobConfig) -> AnyJob:
    sizes = {key: value for key, value in config.values.items() if key not in GROUPS}
    try:
        size = Size(**sizes)
    except pydantic.ValidationError as error:
        raise explain(error, "", sizes) from error
    env = _build("env", config.values)
    if not isinstance(env, Env):
        return _keyword_job(size, env, _parts(env, config))
    if size.steps is None and "log" not in env.offers():
        raise InputError("steps: only a log has a length of its own; give a number")
    learners = config.learners or [config] * env.learners
    job = AuctionJob(size, env, [Learner(**_parts(env, learner)) for learner in learners])
    objective = job.metrics.get(env.objective)
    if objective is None or objective.direction is None or not objective.final:
        raise InputError(
            f"env: its objective, {env.objective}, must be among its `metrics`, with a direction"
        )
    check_rows(size.repeats * len(learners) * min(size.points, size.horizon))
    return job


def _keyword_job(size: Size, env: Any, parts: dict[str, Any]) -> ArmJob | AccountJob:
    request = parts["budget"].allowance()
    if request.episode is not None:
        raise InputError("budget.episode: keywords have one budget, which is never renewed")
    if isinstance(parts["exploration"], AccountPolicy):
        env.check_account()
        check_rows(size.repeats)
        return AccountJob(size, env, parts["exploration"], request.total)
    instance = env.instance(request.total)
    parts["exploration"].check(instance)
    check_rows(size.repeats * min(size.points, instance.longest + 1))
    return ArmJob(size, env, parts["exploration"], instance)


def _parts(env: Part, config: JobConfig) -> dict[str, Any]:
    """One learner's parts, checked to fit each other and the env."""
    groups = [group for group in LEARNER_GROUPS if group in config.values]
    parts = {group: _build(group, config.values) for group in groups}
    if "budget" in parts:
        _check_budget(env, parts["budget"])
    _check_fit({"env": env, **parts}, config.options)
    _check_metrics({"env": env, **parts})
    return parts


def _check_budget(env: Part, budget: Budget) -> None:
    """Its money comes from its own keys or from the market, and never from both."""
    if len(inspect.signature(budget.allowance).parameters):
        raise InputError("budget: allowance() takes no arguments, and returns a BudgetRequest")
    request = budget.allowance()
    if isinstance(env, Env) and env.imposed():
        if request not in (None, BudgetRequest()):
            raise InputError("budget: here the seat has its own budget and target, so set neither")
    elif request and request.total is None and request.share is None:
        raise InputError("budget.total: give either this or budget.share")


def _check_metrics(parts: dict[str, Part]) -> None:
    """The standard names are the market's, and no name has two owners."""
    owners = dict.fromkeys(STANDARD, "env")
    for group, part in parts.items():
        for metric in part.metrics:
            if not isinstance(metric, Metric):
                raise InputError(f"{group}: its `metrics` must be a list of bidexp.Metric")
            if (owner := owners.setdefault(metric.name, group)) != group:
                raise InputError(f"{group}: the metric {metric.name} belongs to the {owner}")


def _build(group: str, config: Config) -> Any:
    node = config.get(group)
    kind = KINDS[group]
    if not isinstance(node, dict) or "_target_" not in node:
        raise InputError(f"{group}: the option names no class; give it a _target_")
    try:
        part = instantiate(node)
    except InputError:
        raise
    except Exception as error:
        raise explain(error, f"{group}.", node) from error
    if not isinstance(part, kind):
        raise InputError(f"{group}: {node['_target_']} must subclass bidexp.{kind[0].__name__}")
    return part


def _check_fit(parts: dict[str, Part], options: Options) -> None:
    offered = frozenset().union(*(part.offers() for part in parts.values()))
    for group, part in parts.items():
        for need in sorted(part.needs - offered):
            others = " ".join(f"{name}={options[name]}" for name in parts if name != group)
            reason = parts["env"].lacks().get(need)
            ending = f", but {reason}" if reason else f", so it does not fit {others}"
            raise Misfit(f"{group}={options[group]} needs {_NEEDS.get(need, need)}{ending}")
