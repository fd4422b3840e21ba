"""The Hydra sweeper. Hydra loads plugins at every start, so the work is imported on demand."""

from typing import TYPE_CHECKING, Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

if TYPE_CHECKING:
    from bidexp.command import Command, CommandResult


class StudySweeper(Sweeper):
    """Runs a grid or an Optuna search. Its settings are described in conf/hydra/sweeper."""

    def __init__(self, **settings: Any) -> None:
        """The settings are read, and checked, from the config given to `setup`."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.hydra_context = hydra_context
        self.config = config

    def sweep(self, arguments: list[str]) -> "CommandResult":
        from bidexp.command import Command

        return self.run(Command(arguments, multirun=True))

    def run(self, command: "Command") -> "CommandResult":
        from .request import Request

        assert self.hydra_context is not None and self.config is not None
        request = Request.read(command, self.hydra_context, self.config)
        from .sweep import Sweep  # loads Optuna

        return Sweep(request, self.hydra_context, self.config).run()
