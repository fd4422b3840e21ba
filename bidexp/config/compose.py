"""From Hydra's groups and the user's overrides to one job's plain, resolved config."""

import copy
import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from bidexp.config.folders import options
from bidexp.config.job import JobConfig, Options
from bidexp.config.keys import (
    COMMAND_KEYS,
    GROUPS,
    LEARNER_GROUPS,
    METHOD_GROUPS,
    Config,
    flatten,
    label,
)
from bidexp.config.saved import Saved
from bidexp.interfaces import InputError


@dataclass(frozen=True)
class _Base:
    """What Hydra composes from a choice of options, before any key is set."""

    config: DictConfig
    options: Options
    keys: set[str]  # every dotted key, inner nodes included


class Composer:
    """Composing takes Hydra 60 ms, so it is done once per choice of options, not once per job."""

    def __init__(self, config_name: str, experiment: Sequence[str]) -> None:
        self._name = config_name
        self._experiment = list(experiment)
        self._composed: dict[tuple[str, ...], _Base] = {}
        self._groups = set(GlobalHydra.instance().config_loader().list_groups(""))
        self._saved: Saved | None = None

    def on(self, saved: Saved | None) -> "Composer":
        """The same composer, but with overrides applied to a stored job's config."""
        composer = copy.copy(self)
        composer._saved = saved or self._saved
        return composer

    @property
    def starts_from_saved(self) -> bool:
        return self._saved is not None

    def is_group(self, key: str) -> bool:
        return key.lstrip("+") in self._groups

    def has(self, overrides: Mapping[str, Any], key: str) -> bool:
        """Whether the options that `overrides` choose have this key. A leading + adds it."""
        if key.startswith("+") or self.is_group(key) or key in self._base(overrides).keys:
            return True
        return self._saved is not None and f"+{key}" in self._saved.under(overrides)

    def unknown(self, overrides: Mapping[str, Any], key: str) -> InputError:
        base = self._base(overrides)
        group = key.split(".")[0]
        owner = f"{group}={base.options[group]}" if group in GROUPS else "the config"
        close = difflib.get_close_matches(key, [*base.keys, *self._groups], n=1, cutoff=0.8)
        hint = f"; did you mean {close[0]}?" if close else ""
        return InputError(f"{key}: {owner} has no such key{hint}")

    def check(self, overrides: Mapping[str, Any]) -> None:
        for key in overrides:
            if not self.has(overrides, key):
                raise self.unknown(overrides, key)

    def compose(self, overrides: Mapping[str, Any]) -> JobConfig:
        """If the env lists its `agents`, each is composed on its own, as one of the `learners`."""
        config = self._compose(overrides)
        agents = config.values.get("env", {}).get("agents")
        if not (isinstance(agents, list) and agents):
            return config
        learners = tuple(self._learner(overrides, n, agent) for n, agent in enumerate(agents))
        methods = dict.fromkeys(label(learner.method) for learner in learners)
        options = replace(config.options, method="+".join(methods))
        return JobConfig(config.values, options, {}, learners)

    def command_values(self, overrides: Mapping[str, Any]) -> Config:
        """The keys that steer the command, which are no part of a job's config."""
        values = self._resolve(overrides)
        return {key: values[key] for key in COMMAND_KEYS}

    def search_space(self, overrides: Mapping[str, Any]) -> Config:
        """What the method's preset declares under `search`: keys, with sweeps of their values."""
        declared = self._resolve(overrides).get("search") or {}
        if not isinstance(declared, dict):
            raise InputError("search: it lists keys, as in {bidder.gain: 'interval(0, 1)'}")
        return flatten(declared)

    def _learner(self, shared: Mapping[str, Any], number: int, agent: Any) -> JobConfig:
        """An agent is a method's name, or overrides. The job's own apply where they fit."""
        own = flatten(agent) if isinstance(agent, dict) else {"method": agent}
        chosen = {key: value for key, value in shared.items() if self.is_group(key)} | own
        try:
            self._base(chosen)
            for key in own:
                if key.split(".")[0] not in ("method", *LEARNER_GROUPS):
                    raise InputError(
                        f"{key}: an agent has a method, groups, and keys such as budget.total"
                    )
            self.check(chosen)
        except InputError as error:
            raise InputError(f"env.agents.{number}.{error}") from error
        fitting = {key: value for key, value in shared.items() if self.has(chosen, key)}
        composer = self.on(self._saved and self._saved.learner(number))
        config = composer._compose(fitting | chosen)
        nodes = {key: node for key, node in config.values.items() if key in LEARNER_GROUPS}
        return replace(config, values=nodes)

    def _compose(self, overrides: Mapping[str, Any]) -> JobConfig:
        resolved = self._resolve(overrides)
        apart = (*COMMAND_KEYS, "search")
        values = {key: value for key, value in resolved.items() if key not in apart}
        return JobConfig(values, self._base(overrides).options, self._replaced(overrides, values))

    def _resolve(self, overrides: Mapping[str, Any]) -> Config:
        config = copy.deepcopy(self._base(overrides).config)
        for key, value in self._with_saved(overrides).items():
            if not self.is_group(key):
                OmegaConf.update(config, key.lstrip("+"), value, force_add=True)
        plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        return dict(plain)

    def _replaced(self, overrides: Mapping[str, Any], values: Config) -> dict[str, str]:
        """The groups in which the job departs from its method's preset."""
        base = self._base(overrides)
        preset = base
        stock = self._name == "config" and not (self._experiment or self._saved)
        if not stock or overrides.keys() & set(METHOD_GROUPS):
            preset = self._compose_base("config", (f"method={base.options.method}",))
        replaced = {}
        for group in METHOD_GROUPS:
            node = values.get(group)
            target = node.get("_target_") if isinstance(node, dict) else None
            if target != OmegaConf.select(base.config, f"{group}._target_"):
                replaced[group] = str(target).rpartition(".")[2]
            elif base.options[group] != preset.options[group]:
                replaced[group] = str(base.options[group])
        return replaced

    def _with_saved(self, overrides: Mapping[str, Any]) -> Mapping[str, Any]:
        if self._saved is None:
            return overrides
        known = self._base(overrides).keys
        money = {key: value for key, value in self._saved.money().items() if key in known}
        return self._saved.under(money | dict(overrides))

    def _base(self, overrides: Mapping[str, Any]) -> _Base:
        if self._saved is not None:
            overrides = self._saved.under(overrides)
        choices = [f"{key}={value}" for key, value in overrides.items() if self.is_group(key)]
        return self._compose_base(self._name, (*self._experiment, *choices))

    def _compose_base(self, name: str, choices: tuple[str, ...]) -> _Base:
        if (name, *choices) not in self._composed:
            for choice in choices:
                group, _, option = choice.partition("=")
                if option not in (known := options(group.lstrip("+"))):
                    raise InputError(f"{group}: no option {option}; choose from {', '.join(known)}")
            config = hydra.compose(name, list(choices), return_hydra_config=True)
            OmegaConf.set_struct(config, False)
            picked = config.pop("hydra").runtime.choices
            chosen = Options(**{group: picked[group] for group in ("method", *GROUPS)})
            self._composed[name, *choices] = _Base(config, chosen, _dotted_keys(config))
        return self._composed[name, *choices]


def _dotted_keys(config: DictConfig) -> set[str]:
    plain: Any = OmegaConf.to_container(config)
    paths = [key.split(".") for key in flatten(plain)]
    return {".".join(path[:depth]) for path in paths for depth in range(1, len(path) + 1)}
