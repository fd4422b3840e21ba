"""From Hydra's groups and the user's overrides to one job's plain, resolved config."""

import copy
import difflib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from bidexp.config.keys import GROUPS, LEARNER_GROUPS, Config, flatten
from bidexp.interfaces import InputError


@contextmanager
def search_path(folders: Sequence[Path]) -> Iterator[None]:
    """Let Hydra find our options and those in the user's folders, and Python their classes."""
    ours = Path(str(files("bidexp.conf")))
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"--config-dir: there is no folder {folder}")
        for name in (path.relative_to(ours) for path in ours.rglob("*.yaml")):
            if (folder / name).exists() and folder != ours:
                raise InputError(f"{folder / name} has the name of a built-in option; rename it")
    importable(folders)
    sources = ["pkg://bidexp.conf", *(f"file://{folder}" for folder in folders)]
    with hydra.initialize_config_search_path(sources, job_name="bidexp"), one_line_errors():
        yield


def importable(folders: Iterable[Path]) -> None:
    sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        message = str(error).split("Config search path")[0].split("See https")[0]
        message += " Install the slurm extra." * ("launcher/submitit_slurm" in message)
        raise InputError(" ".join(message.split())) from error


def options(group: str) -> list[str]:
    return GlobalHydra.instance().config_loader().get_group_options(group)


class Composer:
    """Composing takes Hydra 60 ms, so it is done once per choice of options, not once per job."""

    def __init__(self, config_name: str, experiment: Sequence[str]) -> None:
        self._name, self._experiment = config_name, list(experiment)
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        self._groups = set(GlobalHydra.instance().config_loader().list_groups(""))

    def is_group(self, key: str) -> bool:
        return key.lstrip("+") in self._groups

    def has(self, overrides: Mapping[str, Any], key: str) -> bool:
        """Whether the options that `overrides` choose have this key. A leading + adds it."""
        if key.startswith("+") or self.is_group(key):
            return True
        return key in known_keys(self._base(overrides))

    def unknown(self, overrides: Mapping[str, Any], key: str) -> InputError:
        base, group = self._base(overrides), key.split(".")[0]
        owner = f"{group}={base.options[group]}" if group in base.options else "the config"
        close = difflib.get_close_matches(key, [*known_keys(base), *self._groups], n=1, cutoff=0.8)
        hint = f"; did you mean {close[0]}?" if close else ""
        return InputError(f"{key}: {owner} has no such key{hint}")

    def check(self, overrides: Mapping[str, Any]) -> None:
        for key in overrides:
            if not self.has(overrides, key):
                raise self.unknown(overrides, key)

    def compose(self, overrides: Mapping[str, Any]) -> Config:
        """If the env lists its `agents`, each is composed on its own, under `learners`."""
        config = self._compose(overrides)
        if isinstance(agents := config.get("env", {}).get("agents"), list) and agents:
            learners = [self._learner(overrides, n, agent) for n, agent in enumerate(agents)]
            methods = dict.fromkeys(learner["options"]["method"] for learner in learners)
            config["options"]["method"], config["learners"] = "+".join(methods), learners
        return config

    def _learner(self, shared: Mapping[str, Any], number: int, agent: Any) -> Config:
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
        config = self._compose({k: v for k, v in shared.items() if self.has(chosen, k)} | chosen)
        return {key: config[key] for key in (*LEARNER_GROUPS, "options") if key in config}

    def _compose(self, overrides: Mapping[str, Any]) -> Config:
        config = copy.deepcopy(self._base(overrides))
        for key, value in overrides.items():
            if not self.is_group(key):
                OmegaConf.update(config, key.lstrip("+"), value, force_add=True)
        plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        return dict(plain)

    def _base(self, overrides: Mapping[str, Any]) -> DictConfig:
        chosen = {key: value for key, value in overrides.items() if self.is_group(key)}
        choices = tuple(f"{key}={value}" for key, value in chosen.items())
        if choices not in self._composed:
            for key, value in chosen.items():
                if value not in (known := options(key.lstrip("+"))):
                    raise InputError(f"{key}: no option {value}; choose from {', '.join(known)}")
            config = hydra.compose(self._name, [*self._experiment, *choices], True)
            OmegaConf.set_struct(config, False)
            picked = config.pop("hydra").runtime.choices
            config.options = {group: picked[group] for group in ("method", *GROUPS)}
            self._composed[choices] = config
        return self._composed[choices]


def known_keys(config: DictConfig) -> set[str]:
    """Every dotted key of a config, inner nodes included."""
    plain: Any = OmegaConf.to_container(config)
    paths = [key.split(".") for key in flatten(plain) if not key.startswith("options")]
    return {".".join(path[:depth]) for path in paths for depth in range(1, len(path) + 1)}
