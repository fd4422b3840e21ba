"""From a job's config to its components. Building is cheap, so it doubles as the check."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any

import pydantic
from hydra.utils import instantiate

from bidexp.config.keys import GROUPS, LEARNER_GROUPS, Config, flatten
from bidexp.config.memory import check_rows, repeats_at_once
from bidexp.interfaces import (
    Allocator,
    Bidder,
    Budget,
    Component,
    Env,
    Exploration,
    InputError,
    Part,
)
from bidexp.keywords.arms import ArmEnv, Instance, Policy
from bidexp.learner import Learner
from bidexp.settings import Count, Whole, settings

_KINDS: dict[str, tuple[type[Part], ...]] = {
    "env": (Env, ArmEnv),
    "allocator": (Allocator,),
    "bidder": (Bidder,),
    "exploration": (Exploration, Policy),
    "budget": (Budget,),
}

#: What a part may need, in the words of an error message.
_NEEDS = {
    "auctions": "an auction market",
    "arms": "env=keywords",
    "total": "a budget, such as budget=hard with budget.total",
    "log": "env=replay",
    "given_rate": "a log with a predicted rate (its pctr column)",
    "past": "training data (env.train_path, env.train_share or bidder.totals)",
    "second_price": "env.rule=second_price",
    "truth": "a simulated market, whose truth is known",
    "best_bid": "rivals whose way of bidding is known, or second price",
    "optimal_spend": "a market whose optimal spend is known",
}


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
    def repeats_at_once(self) -> int:
        return repeats_at_once(self.env, self.components, self.size.horizon, self.size.device)


@dataclass(frozen=True)
class ArmJob:
    size: Size
    env: ArmEnv
    policy: Policy
    instance: Instance

    @property
    def parts(self) -> list[Part]:
        return [self.env, self.policy]


def assemble(config: Config) -> AuctionJob | ArmJob:
    """Build a job's components, or raise an `InputError` that names the key at fault."""
    sizes = {key: config[key] for key in config if key not in (*GROUPS, "options", "learners")}
    try:
        size = Size(**sizes)
    except pydantic.ValidationError as error:
        raise explain(error, "", config) from error
    _check_device(size.device)
    env = _build("env", config)
    if isinstance(env, ArmEnv):
        return _arm_job(size, env, _parts(env, config))
    if size.steps is None and "log" not in env.offers():
        raise InputError("steps: only a log has a length of its own; give a number")
    nodes = config.get("learners") or [config] * env.learners
    job = AuctionJob(size, env, [Learner(**_parts(env, node)) for node in nodes])
    check_rows(size.repeats * len(nodes) * min(size.points, size.horizon))
    _ = job.repeats_at_once  # refuses a job of which not even one repeat fits
    return job


def _arm_job(size: Size, env: ArmEnv, parts: dict[str, Any]) -> ArmJob:
    if parts["budget"].episode is not None:
        raise InputError("budget.episode: keywords have one budget, which is never renewed")
    instance = env.instance(parts["budget"].total)
    parts["exploration"].check(instance)
    check_rows(size.repeats * min(size.points, instance.longest + 1))
    return ArmJob(size, env, parts["exploration"], instance)


def _parts(env: Part, config: Config) -> dict[str, Any]:
    """One learner's parts, checked to fit each other and the env."""
    parts = {group: _build(group, config) for group in LEARNER_GROUPS if group in config}
    _check_fit({"env": env, **parts}, config["options"])
    return parts


def _check_device(device: str) -> None:
    if device != "cpu":
        import torch

        if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
            raise InputError(f"device: torch {torch.__version__} finds no {device} on this machine")


def trusted(node: Config) -> Any:
    """Instantiate a node. A config is the user's own program, so its targets are allowed."""
    targets = [value for key, value in flatten(node).items() if key.endswith("_target_")]
    return instantiate(node, _convert_="all", _execution_whitelist_=targets)


def explain(error: BaseException, prefix: str, node: Config) -> InputError:
    """One line about the first fault, which names its key."""
    if not isinstance(error, pydantic.ValidationError):
        return InputError(f"{prefix.rstrip('.')}: {' '.join(str(error).split())}")
    fault = error.errors()[0]
    path: list[str] = []
    inner: Any = node
    for name in fault["loc"]:
        # Beyond the config's own keys, a location only names the branches of a union.
        if isinstance(inner, list) and isinstance(name, int):
            path.append(str(name))
            inner = inner[name]
        elif isinstance(inner, dict) and (name in inner or fault["type"] == "missing"):
            path.append(str(name))
            inner = inner.get(str(name), {})
    key, message = (prefix + ".".join(path)).rstrip("."), fault["msg"]
    if fault["type"] == "unexpected_keyword_argument":
        return InputError(f"{key}: no such key")
    if fault["type"] == "missing":
        return InputError(f"{key}: a value is required")
    if fault["type"] == "value_error":
        return InputError(f"{key}: {fault['ctx']['error']}")
    for other in error.errors():
        # Of a union's complaints, the one about the value says more than those about its type.
        if not other["type"].endswith("_type") and other["loc"][:1] == fault["loc"][:1]:
            message = other["msg"]
            break
    return InputError(f"{key}: {message.replace('Input should', 'must')}, not {inner!r}")


def _build(group: str, config: Config) -> Any:
    node, kind = config.get(group), _KINDS[group]
    if not isinstance(node, dict) or "_target_" not in node:
        raise InputError(f"{group}: the option names no class; give it a _target_")
    try:
        part = trusted(node)
    except InputError:
        raise
    except Exception as error:
        raise explain(error, f"{group}.", node) from error
    if not isinstance(part, kind):
        raise InputError(f"{group}: {node['_target_']} must subclass bidexp.{kind[0].__name__}")
    return part


def _check_fit(parts: dict[str, Part], options: dict[str, str]) -> None:
    offered = frozenset().union(*(part.offers() for part in parts.values()))
    for group, part in parts.items():
        for need in sorted(part.needs - offered):
            others = " ".join(f"{name}={options[name]}" for name in parts if name != group)
            raise InputError(
                f"{group}={options[group]} needs {_NEEDS.get(need, need)}, "
                f"so it does not fit {others}"
            )
