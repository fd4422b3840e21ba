"""One command's work: check everything, claim a folder, run the jobs, and report."""

import shlex
from contextlib import ExitStack, suppress
from pathlib import Path

from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from bidexp.command import Command, CommandResult
from bidexp.config.keys import Config, label
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder
from bidexp.store.lines import command_line
from bidexp.store.provenance import changed_values, refuse, refuse_edited_source, without_secrets
from bidexp.tracking.addresses import ui_line
from bidexp.tracking.tracker import Tracker

from .dispatch import Dispatcher, runs_here
from .estimate import estimate
from .notes import note_conclusion
from .options import SweepOptions
from .plan import Controls, Planner
from .progress import progress
from .rerun import RerunStrategy, stored_points
from .space import Space
from .strategy import GridStrategy, Strategy
from .study import Recorder, Studies
from .tuning import SearchStrategy
from .worker import Worker


class Sweep:
    def __init__(self, command: Command, context: HydraContext, config: DictConfig) -> None:
        """Reads the command. No folder is made until every job has been checked."""
        refuse_edited_source()
        self._command = command
        self._context = context
        self._config = config
        options = self._options = SweepOptions.read(config.hydra.sweeper)
        composer = command.composer()
        space = Space.read(composer, options.params, options.grids, command.for_jobs)
        self._objectives = options.objectives or []
        if command.rerun:
            stored = stored_points(command.rerun, space, composer)
            self._points = [point for point, _ in stored]
            self._objectives = self._objectives or command.rerun.chosen_objectives
            self._many = len(stored) > 1
        else:
            for error in space.missing().values():
                raise error
            self._many = bool(space.swept or options.n_trials)
            self._check_multirun(space)
            self._points = list(space.corners()) if options.n_trials else space.points()
        self._controls = Controls.read(composer, space.command, self._points[0])
        launched = command.multirun or (self._many and command.multirun is None)
        self._launcher = self._make_launcher() if launched else None
        here = runs_here(self._launcher)
        planner = self._planner = Planner(composer, self._objectives, self._controls.trace, here)

        self._strategy: Strategy
        if options.n_trials and not command.rerun:
            self._strategy = SearchStrategy(planner, space, options, command)
        elif options.warm_start or options.n_trials:
            raise InputError(
                "hydra.sweeper.n_trials: a rerun takes the stored jobs, and searches for no others"
                if command.rerun
                else "hydra.sweeper.warm_start: needs a search; set hydra.sweeper.n_trials"
            )
        elif command.rerun:
            self._strategy = RerunStrategy(planner, stored)
        else:
            self._strategy = GridStrategy(planner, self._points)

    def run(self) -> CommandResult:
        controls = self._controls
        if controls.dry_run:
            return CommandResult(lines=estimate(self._planner, self._points, self._strategy.jobs))
        resumed = Folder.open(controls.resume) if controls.resume else None
        store = resumed.store if resumed else controls.store
        studies = Studies(store, self._command.storage or self._options.storage)
        if self._many:
            studies.check()
        with ExitStack() as held:
            name = self._options.study_name
            if resumed:
                held.enter_context(resumed.claim())
                name = resumed.manifest["study"]
            if name:
                held.enter_context(studies.claim(name))
            earlier = self._strategy.prepare(studies, name, resumed)
            folder = self._reopen(resumed) if resumed else self._create(store)
            if not resumed:
                held.enter_context(folder.claim())
            return self._run(studies, folder, earlier)

    def _check_multirun(self, space: Space) -> None:
        command = self._command
        if self._many and command.multirun is False:
            what = command.experiment[0] if command.experiment else ", ".join(space.swept)
            raise InputError(f"{what or 'hydra.sweeper.n_trials'}: this is a sweep, so add -m")

    def _make_launcher(self) -> Launcher:
        try:
            return Plugins.instance().instantiate_launcher(
                self._context, lambda _: None, self._config
            )
        except (ImportError, RuntimeError) as error:
            raise InputError(f"hydra/launcher: {error}; is its extra installed?") from error

    def _create(self, store: Path) -> Folder:
        command = self._command
        if command.rerun:
            name = command.rerun.manifest["name"]
        elif command.experiment:
            name = command.experiment[0].split("=")[1]
        else:
            name = "sweep" if self._many else label(self._planner.config(self._points[0]).method)
        folder = Folder.create(
            store,
            name,
            self._chosen_folder(),
            command=str(command),
            status="running",
            objectives=self._objectives,
            settings=self._strategy.settings,
            config_dirs=[str(path) for path in command.config_dirs],
            working_dir=str(Path.cwd()),
        )
        folder.note(study=self._options.study_name or (folder.slug if self._many else None))
        return folder

    def _chosen_folder(self) -> Path | None:
        """Hydra's own keys for the result folder, which may refer to a job's keys."""
        values: Config = self._planner.config(self._points[0]).values
        config = OmegaConf.create(values | {"hydra": self._config.hydra})
        single = config.hydra.run
        sweep = config.hydra.sweep
        chosen = (sweep.dir or single.dir) if self._launcher else (single.dir or sweep.dir)
        return Path(chosen).expanduser().resolve() if chosen else None

    def _reopen(self, folder: Folder) -> Folder:
        then = folder.manifest["settings"] | {"objectives": folder.chosen_objectives}
        now = self._strategy.settings | {"objectives": self._objectives}
        refuse(f"resume {folder.path}", changed_values(then, now))
        return folder

    def _run(self, studies: Studies, folder: Folder, earlier: list[Folder]) -> CommandResult:
        worker = Worker(folder, self._command.paths, self._objectives, self._controls.trace)
        dispatcher = Dispatcher(worker, self._launcher, self._context, self._config)
        self._strategy.begin(dispatcher)
        folder.restart()
        name = folder.manifest["study"]
        recorder = Recorder(studies, name, folder) if name else None
        tracker = Tracker(folder, earlier) if self._controls.tracking else None
        resume = shlex.quote(f"resume={folder.path}")

        def tick() -> None:
            # A storage fault is raised by the last `catch_up`, once the results are safe.
            with suppress(Exception):
                if recorder:
                    recorder.keep_up(lambda: bool(tracker and tracker.running))

        result = None
        try:
            with progress(folder, self._strategy.jobs, self._command.quiet, tick):
                self._strategy.run(dispatcher)
            result = _report(folder)
        except BaseException as error:
            with suppress(OSError):
                folder.stop.touch()
                stopped = isinstance(error, KeyboardInterrupt)
                folder.note(status="interrupted" if stopped else "failed")
            error.add_note(f"Finished jobs are kept; to go on, add {resume}")
            raise
        finally:
            fault = tracker.close() if tracker else None
            lost = _catch_up(recorder, result)

        if fault:
            upload = command_line("upload", folder.path)
            result.lines.append(f"MLflow:  not updated ({fault}). Later, run: {upload}")
        elif tracker:
            result.lines.append(f"MLflow:  {ui_line(folder)}")
        if lost:
            result.lines.append(f"Study:   not updated ({lost}). Later, add {resume}")
        elif name:
            result.lines.append(f"Study:   {studies.dashboard(name)}")
        return result


def _report(folder: Folder) -> CommandResult:
    from bidexp.report import publish

    result = publish(folder)
    assert result.results is not None
    folder.note(status="failed" if result.results.failed else "finished")
    return result


def _catch_up(recorder: Recorder | None, result: CommandResult | None) -> str | None:
    """Bring the studies up to date. Returns what went wrong, if anything did."""
    try:
        if recorder:
            recorder.catch_up()
        if recorder and result and result.findings:
            for study in recorder.family():
                note_conclusion(study, result.findings)
    except Exception as error:
        return without_secrets(" ".join(str(error).split())[:200])
    return None
