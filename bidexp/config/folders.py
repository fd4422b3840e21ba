"""Points Hydra at our config folder and the user's, beside any Hydra program of the user's own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import hydra
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from bidexp.config.user_code import importable
from bidexp.interfaces import InputError


class UserFolder(FileConfigSource):
    """A folder whose methods and experiments need no `# @package _global_` line."""

    @staticmethod
    def scheme() -> str:
        return "bidexp-user"

    def load_config(self, config_path: str) -> ConfigResult:
        result = super().load_config(config_path)
        if config_path.startswith(("method/", "experiment/")) and not result.header["package"]:
            result.header["package"] = "_global_"
        return result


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
    SourcesRegistry.instance().register(UserFolder)
    sources = ["pkg://bidexp.conf", *(f"{UserFolder.scheme()}://{folder}" for folder in folders)]
    with (
        _hydra_set_aside(),
        hydra.initialize_config_search_path(sources, job_name="bidexp"),
        one_line_errors(),
    ):
        yield


@contextmanager
def _hydra_set_aside() -> Iterator[None]:
    """Hydra's state is global, and the caller may be within a `@hydra.main` of its own."""
    outer = GlobalHydra.instance().hydra
    config = HydraConfig.instance().cfg
    runtime = JobRuntime().conf.copy()
    # Its structured configs could have the names of our groups. Hydra's own are under `hydra`.
    stored = ConfigStore.instance().repo
    ours = {name: node for name, node in stored.items() if name.startswith(("hydra", "_dummy"))}
    GlobalHydra.instance().clear()
    HydraConfig.instance().cfg = None
    ConfigStore.instance().repo = ours
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = outer
        HydraConfig.instance().cfg = config
        JobRuntime().conf = runtime
        ConfigStore.instance().repo = stored | ConfigStore.instance().repo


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
