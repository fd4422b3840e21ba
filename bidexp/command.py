"""One command, from its overrides to its results. The command line and the API both end here."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
import yaml
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import OmegaConf

from bidexp.config.compose import Composer
from bidexp.config.folders import options, search_path
from bidexp.config.paths import literal_path, quoted
from bidexp.config.saved import Saved
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder
from bidexp.store.migration import moved_classes
from bidexp.store.provenance import without_secrets

if TYPE_CHECKING:
    from bidexp.analysis.findings import Findings
    from bidexp.analysis.results import Results

_STORAGE = re.compile(r"\+*hydra\.sweeper\.storage=")
_FOR_HYDRA = re.compile(r"[+~]*hydra[./]")
_EXPERIMENT = re.compile(r"[+~]*experiment=")


@dataclass(frozen=True)
class Command:
    overrides: Sequence[str]
    multirun: bool | None = False  # None: whenever there is more than one job
    config_dirs: Sequence[Path] = ()
    config_name: str = "config"
    quiet: bool = False
    rerun: Folder | None = None  # whose jobs to run again

    @classmethod
    def rerunning(
        cls, folder: Folder, overrides: Sequence[str], config_dirs: Sequence[str] | None
    ) -> "Command":
        """Beside the folder and with its config folders, unless others are given."""
        stored = [path for path in folder.manifest["config_dirs"] if Path(path).is_dir()]
        folders = [Path(path).expanduser().resolve() for path in config_dirs or stored]
        if not any(re.match(r"\+*store=", override) for override in overrides):
            overrides = [*overrides, f"store={quoted(str(folder.store))}"]
        return cls(overrides, None, folders, rerun=folder)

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
        names = [one.split("=", 1)[1] for one in self.overrides if _EXPERIMENT.match(one)]
        for name in set(names) - set(known := options("experiment")):
            raise InputError(f"experiment: no option {name}; choose from {', '.join(known)}")
        return [f"+experiment={name}" for name in names[-1:]]

    @property
    def for_hydra(self) -> list[str]:
        ours = [one for one in self._literal if not _STORAGE.match(one)]
        return [*self.experiment, *filter(_FOR_HYDRA.match, ours)]

    @property
    def for_jobs(self) -> list[str]:
        return [
            one for one in self._literal if not (_FOR_HYDRA.match(one) or _EXPERIMENT.match(one))
        ]

    def composer(self) -> Composer:
        """Where the primary config is a stored job's, such as winner.yaml, it starts from that."""
        name = f"{self.config_name.removesuffix('.yaml')}.yaml"
        files = [folder / name for folder in self.config_dirs if (folder / name).is_file()]
        saved = files and Saved.from_file(moved_classes(yaml.safe_load(files[0].read_bytes())))
        if saved:
            return Composer("config", self.experiment).on(saved)
        return Composer(self.config_name, self.experiment)

    def __str__(self) -> str:
        words = ["python", "-m", "bidexp"]
        if self.rerun:
            words += ["rerun", str(self.rerun.path)]
        words += self.overrides
        for folder in self.config_dirs:
            words += ["--config-dir", str(folder)]
        if self.config_name != "config":
            words += ["--config-name", self.config_name]
        if self.multirun is not False and not self.rerun:
            words.append("-m")
        return without_secrets(shlex.join(words))

    @cached_property
    def _literal(self) -> list[str]:
        return [literal_path(override) for override in self.overrides]


@dataclass
class CommandResult:
    results: "Results | None" = None  # None after a dry run
    findings: "Findings | None" = None
    lines: list[str] = field(default_factory=list)  # where things are, and how to open them


def execute(command: Command) -> CommandResult:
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
        result: CommandResult = sweeper.run(command)
        return result
