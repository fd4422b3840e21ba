"""One command's work: claim a folder, run the jobs, and report."""

import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from bidexp.command import CommandResult
from bidexp.config.keys import Config, label
from bidexp.store.folder import Folder
from bidexp.store.lines import command_line, printable
from bidexp.store.provenance import changed_values, refuse, without_secrets
from bidexp.tracking.addresses import ui_line
from bidexp.tracking.tracker import Tracker

from .benchmark import BenchmarkStrategy
from .dispatch import Dispatcher
from .estimate import estimate
from .notes import note_conclusion
from .progress import progress
from .request import Request
from .rerun import RerunStrategy
from .strategy import GridStrategy, Strategy
from .study import Recorder, Studies
from .suite import changes_market
from .tuning import SearchStrategy
from .worker import Worker


class Sweep:
    def __init__(self, request: Request, context: HydraContext, config: DictConfig) -> None:
        """No folder is made until every job has been checked."""
        self._request = request
        self._context = context
        self._config = config
        self._strategy: Strategy
        if suite := request.options.suite:
            self._strategy = BenchmarkStrategy(
                request.planner, request.entries, request.options, suite
            )
        elif request.options.n_trials:
            self._strategy = SearchStrategy(
                request.planner, request.space, request.options, request.command
            )
        elif request.originals:
            self._strategy = RerunStrategy(
                request.planner, request.points, request.originals, _kept_suite(request)
            )
        else:
            self._strategy = GridStrategy(request.planner, request.points)

    def run(self) -> CommandResult:
        request = self._request
        controls = request.controls
        if controls.dry_run:
            lines = estimate(request.planner, self._strategy.points, self._strategy.jobs)
            return CommandResult(lines=[*lines, *filter(None, [request.planner.check_gpu_use()])])
        resumed = Folder.open(controls.resume) if controls.resume else None
        store = resumed.store if resumed else controls.store
        studies = Studies(store, request.command.storage or request.options.storage)
        if request.many:
            studies.check()
        with ExitStack() as held:
            name = request.options.study_name
            if resumed:
                held.enter_context(resumed.claim())
                name = resumed.manifest["study"]
            if name:
                held.enter_context(studies.claim(name))
            earlier = self._strategy.prepare(studies, name, resumed)
            if idle_gpu := request.planner.check_gpu_use():
                print(printable(idle_gpu), file=sys.stderr)
            folder = self._reopen(resumed) if resumed else self._create(store)
            if not resumed:
                held.enter_context(folder.claim())
            return self._run(studies, folder, earlier)

    def _create(self, store: Path) -> Folder:
        request = self._request
        command = request.command
        if command.rerun:
            name = command.rerun.manifest["name"]
        elif command.experiment:
            name = command.experiment[0].split("=")[1]
        elif request.many:
            name = "sweep"
        else:
            name = label(request.planner.config(request.points[0]).method)
        folder = Folder.create(
            store,
            name,
            self._chosen_folder(),
            command=str(command),
            status="running",
            objectives=request.planner.objectives,
            settings=self._strategy.settings,
            config_dirs=[str(path) for path in command.config_dirs],
            working_dir=str(Path.cwd()),
            **self._strategy.manifest,
        )
        recorded = request.many and self._strategy.records_trials
        folder.note(study=request.options.study_name or (folder.slug if recorded else None))
        return folder

    def _chosen_folder(self) -> Path | None:
        """Hydra's own keys for the result folder, which may refer to a job's keys."""
        request = self._request
        values: Config = request.planner.config(request.points[0]).values
        config = OmegaConf.create(values | {"hydra": self._config.hydra})
        single = config.hydra.run
        sweep = config.hydra.sweep
        chosen = (sweep.dir or single.dir) if request.launcher else (single.dir or sweep.dir)
        return Path(chosen).expanduser().resolve() if chosen else None

    def _reopen(self, folder: Folder) -> Folder:
        request = self._request
        then = folder.manifest["settings"] | {"objectives": folder.chosen_objectives}
        now = self._strategy.settings | {"objectives": request.planner.objectives}
        refuse(f"resume {folder.path}", changed_values(then, now))
        return folder

    def _run(self, studies: Studies, folder: Folder, earlier: list[Folder]) -> CommandResult:
        request = self._request
        worker = Worker(
            folder,
            folder.stop,
            request.command.paths,
            request.planner.objectives,
            request.controls.trace,
        )
        dispatcher = Dispatcher(worker, request.launcher, self._context, self._config)
        self._strategy.begin(dispatcher)
        folder.restart()
        name = folder.manifest["study"]
        recorder = Recorder(studies, name, folder) if name else None
        tracker = Tracker(folder, earlier) if request.controls.tracking else None
        resume = shlex.quote(f"resume={folder.path}")

        def tick() -> None:
            # A storage fault is raised by the last `catch_up`, once the results are safe.
            with suppress(Exception):
                if recorder:
                    recorder.keep_up(lambda: bool(tracker and tracker.running))

        result = None
        try:
            with progress(folder, self._strategy.jobs, request.command.quiet, tick):
                self._strategy.run(dispatcher)
            result = _report(folder, request.controls.report)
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


def _kept_suite(request: Request) -> Config:
    """The rerun of a benchmark is one too, unless it changes the markets."""
    typed = (key for grid in request.space.grids for key in grid)
    if request.command.rerun is None or any(map(changes_market, typed)):
        return {}
    stored = request.command.rerun.manifest
    return {key: stored[key] for key in ("suite", "misfits") if key in stored}


def _report(folder: Folder, drawn: bool) -> CommandResult:
    from bidexp.report import publish

    result = publish(folder, drawn)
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
