"""What a command asks for. Reading it needs no Optuna, so a mistake is named quickly."""

from dataclasses import dataclass
from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig

from bidexp.command import Command
from bidexp.interfaces import InputError
from bidexp.store.folder import Job
from bidexp.store.provenance import refuse_edited_source

from .options import SweepOptions
from .plan import Controls, Planner
from .space import Point, Space
from .stored import stored_points
from .suite import Entry, Selection


@dataclass(frozen=True)
class Request:
    command: Command
    options: SweepOptions
    controls: Controls
    space: Space
    points: list[Point]  # a grid's cells, or a search's corners
    originals: list[Job]  # in a rerun, the stored job behind each point
    entries: list[Entry]  # in a benchmark, each method in each market
    planner: Planner
    many: bool  # whether it is a sweep
    launcher: Launcher | None  # None runs the job in this process

    @classmethod
    def read(cls, command: Command, context: HydraContext, config: DictConfig) -> "Request":
        refuse_edited_source()
        options = SweepOptions.read(config.hydra.sweeper)
        _check_search_keys(options, command)
        composer = command.composer()
        space = Space.read(composer, options.params, options.grids, command.for_jobs)
        objectives = options.objectives or []
        originals = []
        if command.rerun:
            stored = stored_points(command.rerun, space, composer)
            points = [point for point, _ in stored]
            originals = [job for _, job in stored]
            objectives = objectives or command.rerun.chosen_objectives
            many = len(points) > 1
        elif options.suite:
            selection = Selection.read(options.suite, space)
            many = True
            _check_multirun(command, space, many)
            points = selection.methods
        else:
            for error in space.missing().values():
                raise error
            many = bool(space.swept or options.n_trials)
            _check_multirun(command, space, many)
            points = list(space.corners()) if options.n_trials else space.points()
        controls = Controls.read(composer, space.command, points[0])
        launched = command.multirun or (many and command.multirun is None)
        launcher = _make_launcher(context, config) if launched else None
        planner = Planner(composer, objectives, controls.trace, _runs_here(launcher))
        entries = selection.entries(options.suite, planner) if options.suite else []
        if not entries:
            planner.plan(points[0])
        return cls(
            command, options, controls, space, points, originals, entries, planner, many, launcher
        )


def submits(launcher: Any) -> bool:
    """Whether it is one of submitit's launchers."""
    return "submitit_folder" in getattr(launcher, "params", ())


def _runs_here(launcher: Launcher | None) -> bool:
    """Whether jobs run with this process's memory limit and devices."""
    return not (submits(launcher) or hasattr(launcher, "ray_cfg"))


def _check_search_keys(options: SweepOptions, command: Command) -> None:
    if options.n_trials == 0 and not options.suite:
        raise InputError("hydra.sweeper.n_trials: must be greater than 0, or null for a grid")
    if options.suite and (options.objectives or options.warm_start):
        raise InputError("hydra.sweeper: a benchmark takes neither objectives nor warm_start")
    if options.n_trials and command.rerun:
        raise InputError("hydra.sweeper.n_trials: a rerun takes the stored jobs, and no others")
    if options.warm_start and not options.n_trials:
        raise InputError("hydra.sweeper.warm_start: needs a search; set hydra.sweeper.n_trials")


def _check_multirun(command: Command, space: Space, many: bool) -> None:
    if many and command.multirun is False:
        what = command.experiment[0] if command.experiment else ", ".join(space.swept)
        raise InputError(f"{what or 'hydra.sweeper.n_trials'}: this is a sweep, so add -m")


def _make_launcher(context: HydraContext, config: DictConfig) -> Launcher:
    try:
        return Plugins.instance().instantiate_launcher(context, lambda _: None, config)
    except (ImportError, RuntimeError) as error:
        raise InputError(f"hydra/launcher: {error}; is its extra installed?") from error
