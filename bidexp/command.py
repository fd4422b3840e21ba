"""One command, from its overrides to its results. The command line and the API both end here."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import OmegaConf

from bidexp.config.compose import options, search_path
from bidexp.interfaces import InputError
from bidexp.store.provenance import without_secrets

if TYPE_CHECKING:
    from bidexp.analysis.results import Results

_STORAGE = re.compile(r"\+*hydra\.sweeper\.storage=")


@dataclass(frozen=True)
class Command:
    overrides: Sequence[str]
    multirun: bool | None = False  # None: whenever there is more than one job
    config_dirs: Sequence[Path] = ()
    config_name: str = "config"
    quiet: bool = False

    @property
    def paths(self) -> list[Path]:
        """Where workers look for the user's classes."""
        return [*self.config_dirs, Path.cwd()]

    @property
    def storage(self) -> str | None:
        """Kept from Hydra, which would hand it, password and all, to every job."""
        given = [_STORAGE.sub("", one) for one in self.overrides if _STORAGE.match(one)]
        return given[-1].strip("'\"") if given else None

    @property
    def experiment(self) -> list[str]:
        """The override that picks an experiment, if any."""
        names = [one.split("=", 1)[1] for one in self.overrides if re.match(r"\+*experiment=", one)]
        for name in set(names) - set(known := options("experiment")):
            raise InputError(f"experiment: no option {name}; choose from {', '.join(known)}")
        return [f"+experiment={name}" for name in names[-1:]]

    @property
    def for_hydra(self) -> list[str]:
        ours = (one for one in self.overrides if not _STORAGE.match(one))
        return [*self.experiment, *(one for one in ours if re.match(r"[+~]*hydra[./]", one))]

    @property
    def for_jobs(self) -> list[str]:
        return [one for one in self.overrides if not re.match(r"[+~]*(hydra[./]|experiment=)", one)]

    def __str__(self) -> str:
        folders = [word for path in self.config_dirs for word in ("--config-dir", str(path))]
        name = ["--config-name", self.config_name] if self.config_name != "config" else []
        words = [*self.overrides, *folders, *name, *(["-m"] if self.multirun is not False else [])]
        return without_secrets(shlex.join(["python", "-m", "bidexp", *words]))


@dataclass
class Ending:
    """How a command ended."""

    results: "Results | None" = None  # None after a dry run
    summary: list[Any] = field(default_factory=list)  # the report's headline tables and notes
    lines: list[str] = field(default_factory=list)  # where things are, and how to open them


def execute(command: Command) -> Ending:
    with search_path(command.config_dirs):
        # Jobs' overrides stay out of this config: a key need only exist under some swept option.
        config = hydra.compose(command.config_name, command.for_hydra, return_hydra_config=True)
        if not config.hydra.sweeper["_target_"].startswith("bidexp."):
            raise InputError("hydra/sweeper: only `study` gathers results; it runs grids too")
        OmegaConf.set_readonly(config.hydra, False)
        loader = GlobalHydra.instance().config_loader()
        context = HydraContext(loader, Callbacks(config))
        sweeper: Any = Plugins.instance().instantiate_sweeper(
            hydra_context=context, task_function=lambda _: None, config=config
        )
        ending: Ending = sweeper.conduct(command)
        return ending
