"""One command's work: check everything, claim a folder, run the jobs, and report."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext
from omegaconf import DictConfig

from bidexp.analysis.intervals import direction
from bidexp.command import Command, Ending
from bidexp.config.build import assemble
from bidexp.config.compose import Composer
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder
from bidexp.store.provenance import refuse_changes, without_secrets
from bidexp.tracking.tracker import Tracker, ui_command

from .options import SweepOptions
from .plan import Planner
from .space import Space

if TYPE_CHECKING:
    from .strategy import Strategy
    from .study import Recorder, Studies


class Sweep:
    def __init__(self, command: Command, context: HydraContext, config: DictConfig) -> None:
        """Everything that can be refused without touching the store is refused here."""
        self.command, self._context, self._config = command, context, config
        self.options = options = SweepOptions.read(config.hydra.sweeper)
        composer = Composer(command.config_name, command.experiment)
        space = Space(composer, options.params, options.grids, command.for_jobs)
        self.planner = Planner(composer, space)
        self.controls = self.planner.controls()
        self._many = bool(space.swept or options.n_trials)
        if self._many and command.multirun is False:
            what = command.experiment[0] if command.experiment else ", ".join(space.swept)
            raise InputError(f"{what or 'hydra.sweeper.n_trials'}: this is a sweep, so add -m")
        self.points = list(space.corners()) if options.n_trials else space.points()
        self.records = [self.planner.record(point) for point in self.points]
        self.first = assemble(self.planner.config(self.points[0]))
        names = [*(options.objectives or ())] or [self.first.env.objective]
        self.objectives = {str(name): direction(name) for name in names}
        if options.n_trials:
            self._check_search(space)
        elif options.warm_start:
            raise InputError("hydra.sweeper.warm_start: needs a search; set hydra.sweeper.n_trials")
        launched = command.multirun or (self._many and command.multirun is None)
        self._launcher = self._make_launcher() if launched else None

    def conduct(self) -> Ending:
        from .estimate import estimate
        from .strategy import GridStrategy, SearchStrategy
        from .study import Studies

        options, controls = self.options, self.controls
        if controls.dry_run:
            jobs = options.n_trials + options.finalists if options.n_trials else len(self.points)
            return Ending(lines=estimate([self.planner.config(p) for p in self.points], jobs))
        strategy = SearchStrategy(self) if options.n_trials else GridStrategy(self)
        resumed = Folder.open(controls.resume) if controls.resume else None
        store = resumed.path.parent if resumed else controls.store
        studies = Studies(store, self.command.storage or options.storage)
        if self._many:
            studies.check()
        with ExitStack() as held:
            name = options.study_name
            if resumed:
                held.enter_context(resumed.claim())
                name = resumed.manifest["study"]
            if name:
                held.enter_context(studies.claim(name))
            earlier = strategy.prepare(studies, name, resumed)
            folder = self._reopen(resumed) if resumed else self._create(store)
            if not resumed:
                held.enter_context(folder.claim())
            return self._run(strategy, studies, folder, earlier)

    def _make_launcher(self) -> Launcher:
        try:
            return Plugins.instance().instantiate_launcher(
                self._context, lambda _: None, self._config
            )
        except (ImportError, RuntimeError) as error:
            raise InputError(f"hydra/launcher: {error}; is its extra installed?") from error

    def _check_search(self, space: Space) -> None:
        for key in {"seed", "+seed", "repeats", "+repeats"} & set(space.swept):
            raise InputError(f"{key}: a search never tunes its worlds; a grid may sweep them")
        if not space.swept:
            raise InputError("hydra.sweeper.n_trials: no key has a range or a choice to search")
        holdout, seed = self.options.holdout, self.records[0]["seed"]
        same_env = not any(key.startswith("env") for key in holdout)
        if self.options.finalists and same_env and holdout.get("seed", seed) == seed:
            raise InputError("hydra.sweeper.holdout.seed: must differ from the search's seed")

    def _settings(self) -> dict[str, object]:
        """What decides which jobs a command runs, beyond each job's own config."""
        if not self.options.n_trials:
            return {"jobs": len(self.points)}
        names = "n_trials", "batch", "warm_start", "finalists", "holdout", "sampler", "pruner"
        return {f"hydra.sweeper.{name}": getattr(self.options, name) for name in names}

    def _create(self, store: Path) -> Folder:
        experiment = self.command.experiment
        name = experiment[0].split("=")[1] if experiment else self.records[0]["options"]["method"]
        folder = Folder.create(
            store,
            "sweep" if self._many and not experiment else name,
            command=str(self.command),
            status="running",
            objectives=list(self.objectives),
            settings=self._settings(),
        )
        folder.note(study=self.options.study_name or (folder.path.name if self._many else None))
        return folder

    def _reopen(self, folder: Folder) -> Folder:
        then = folder.manifest["settings"] | {"objectives": folder.manifest["objectives"]}
        now = self._settings() | {"objectives": list(self.objectives)}
        refuse_changes(f"resume {folder.path}", then, now)
        return folder

    def _run(
        self, strategy: "Strategy", studies: "Studies", folder: Folder, earlier: list[Folder]
    ) -> Ending:
        from .dispatch import Dispatcher
        from .study import Recorder

        dispatcher = Dispatcher(folder, self._launcher, self._context, self._config)
        strategy.begin(dispatcher)

        store, name = folder.path.parent, folder.manifest["study"]
        recorder: Recorder | None = None
        if name:
            study = studies.find(name) or studies.create(name, self.objectives)
            folders = [*study.user_attrs.get("folders", []), str(folder.path)]
            study.set_user_attr("folders", list(dict.fromkeys(folders)))
            recorder = Recorder(study, folder)
        folder.restart()
        tracker = Tracker(store, folder, earlier) if self.controls.tracking else None

        def tick() -> None:
            # A storage fault is raised by the last `catch_up`, once the results are safe.
            with suppress(Exception):
                if recorder:
                    recorder.keep_up(lambda: bool(tracker and tracker.running))

        try:
            with dispatcher.progress(strategy.jobs, self.command.quiet, tick):
                strategy.run(dispatcher)
            ending = self._report(folder)
        except BaseException as error:
            with suppress(OSError):
                folder.stop.touch()
                stopped = isinstance(error, KeyboardInterrupt)
                folder.note(status="interrupted" if stopped else "failed")
            error.add_note(f"Finished jobs are kept; to go on, add resume={folder.path}")
            raise
        finally:
            fault = tracker.close() if tracker else None
            lost = _catch_up(recorder)

        if fault:
            upload = f"python -m bidexp upload {folder.path}"
            ending.lines.append(f"MLflow:  not updated ({fault}). Later, run: {upload}")
        elif tracker:
            ending.lines.append(f"MLflow:  {ui_command(store)}")
        if lost:
            ending.lines.append(f"Study:   not updated ({lost}). Later, add resume={folder.path}")
        elif name:
            ending.lines.append(f"Study:   {studies.dashboard(name)}")
        return ending

    def _report(self, folder: Folder) -> Ending:
        from bidexp.report import publish

        ending = publish(folder)
        assert ending.results is not None
        folder.note(status="failed" if ending.results.failed else "finished")
        return ending


def _catch_up(recorder: "Recorder | None") -> str | None:
    """Bring the study up to date. Returns what went wrong, if anything did."""
    try:
        if recorder:
            recorder.catch_up()
    except Exception as error:
        return without_secrets(" ".join(str(error).split())[:200])
    return None
