"""A search's jobs: batches of trials for each problem, and then each problem's finalists."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from optuna.trial import TrialState

from bidexp.command import Command
from bidexp.config.instantiate import instantiate
from bidexp.config.keys import Config
from bidexp.interfaces import InputError
from bidexp.store.files import write_json
from bidexp.store.folder import Folder, Job

from .dispatch import Dispatcher
from .finalists import Finalists
from .options import SweepOptions
from .plan import Planned, Planner
from .problems import Subspace, split
from .pruning import Pruner
from .search import Search, Trial
from .space import Space
from .strategy import Strategy
from .study import Recorder, Studies
from .trials import Result, StoredTrial, TrialNote, directions


@dataclass
class Tuning:
    """The search of one problem."""

    subspace: Subspace
    first: Planned
    search: Search
    finalists: Finalists
    left: int  # trials that have yet to be run
    batch: list[Trial] = field(default_factory=list)


class SearchStrategy(Strategy):
    def __init__(
        self, planner: Planner, space: Space, options: SweepOptions, command: Command
    ) -> None:
        for key in {"seed", "+seed", "repeats", "+repeats"} & set(space.swept):
            raise InputError(f"{key}: a search never tunes its worlds; a grid may sweep them")
        if not space.swept:
            raise InputError("hydra.sweeper.n_trials: no key has a range or a choice to search")
        self._planner = planner
        self._space = space
        self._options = options
        self._command = command
        self.points = list(space.corners())
        self._tunings = [self._tuning(subspace) for subspace in split(space, planner)]
        self._count_jobs()

    @property
    def settings(self) -> Config:
        names = "n_trials", "batch", "warm_start", "finalists", "holdout", "sampler", "pruner"
        return {f"hydra.sweeper.{name}": getattr(self._options, name) for name in names}

    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        for point in self.points:
            self._planner.plan(point)
        instantiate(self._options.pruner)
        if self._options.warm_start:
            self._warm_start(studies, self._options.warm_start.rstrip("/").rsplit("/", 1)[-1])
        folders = self._continue(studies, name, resumed) if name else []
        self._count_jobs()
        return [folder for folder in folders if folder.manifest["status"] == "running"]

    def begin(self, dispatcher: Dispatcher) -> None:
        self._plan_batch(self._tunings[0], dispatcher)

    def run(self, dispatcher: Dispatcher) -> None:
        for tuning in self._tunings:
            if tuning is not self._tunings[0]:
                self._plan_batch(tuning, dispatcher)
            while tuning.batch:
                self._run_batch(tuning, dispatcher)
                self._plan_batch(tuning, dispatcher)
        searches = [self._conclude(tuning, dispatcher) for tuning in self._tunings]
        folders = [str(path) for path in self._command.config_dirs]
        record = {"searches": searches, "config_dirs": folders}
        write_json(dispatcher.folder.path / "search.json", record)

    def _tuning(self, subspace: Subspace) -> Tuning:
        first = self._planner.plan(next(subspace.space.corners()))
        search = Search(subspace.space, self._planner, self._options.sampler, first.objectives)
        finalists = Finalists(self._planner, self._options, subspace, first)
        return Tuning(subspace, first, search, finalists, self._options.n_trials or 0)

    def _count_jobs(self) -> None:
        self.jobs = sum(tuning.left + tuning.finalists.jobs for tuning in self._tunings)

    def _warm_start(self, studies: Studies, name: str) -> None:
        if not (family := studies.family(name)):
            raise InputError(f"hydra.sweeper.warm_start: there is no study {name}")
        for study in family:
            for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]):
                for tuning in self._tunings:
                    action = f"start from study {name}"
                    tuning.search.adopt(StoredTrial(trial), action, warm_start=True)
        if not any(tuning.search.trials for tuning in self._tunings):
            raise InputError(f"hydra.sweeper.warm_start: no trial of {name} lies in this search")

    def _continue(self, studies: Studies, name: str, resumed: Folder | None) -> list[Folder]:
        """Take over the trials of the study's other commands, and return their folders."""
        folders = [folder for folder in studies.folders(name) if folder != resumed]
        for folder in folders:
            Recorder(studies, name, folder).catch_up()
        wanted = [list(directions(tuning.first.objectives)) for tuning in self._tunings]
        latest: dict[str, StoredTrial] = {}  # a job that failed and was retried has two
        for study in studies.family(name):
            if (objectives := study.user_attrs["objectives"]) not in wanted:
                raise InputError(f"cannot continue study {name}: its objectives are {objectives}")
            for stored in map(StoredTrial, study.get_trials(deepcopy=False)):
                if not (resumed and stored.key.startswith(resumed.manifest["id"])):
                    latest[stored.key] = stored
        for tuning in self._tunings:
            for stored in latest.values():
                tuning.search.adopt(stored, f"continue study {name}")
            own = [one for one in latest.values() if one.problem == tuning.first.problem.key]
            tuning.left = max(tuning.left - len(own), 0)
        return folders

    def _plan_batch(self, tuning: Tuning, dispatcher: Dispatcher) -> None:
        tuning.batch = tuning.search.ask(self._options.batch, tuning.left)
        new = [trial for trial in tuning.batch if trial.result is None]
        tuning.left -= len(new)
        planned = [self._planner.plan(trial.point.staged("search", {})) for trial in new]
        for one in planned:
            if one.problem != tuning.first.problem:
                raise InputError(
                    f"{one.record.name} changes the problem, so it cannot be searched with "
                    "the other trials; give it a command of its own"
                )
        objectives = directions(tuning.first.objectives)
        problem = tuning.first.problem.key
        for trial, job in zip(new, dispatcher.plan([one.record for one in planned]), strict=True):
            trial.job = job
            part = tuning.subspace.name
            TrialNote(trial.params, trial.distributions, objectives, problem, part).write(job)

    def _run_batch(self, tuning: Tuning, dispatcher: Dispatcher) -> None:
        jobs = [trial.job for trial in tuning.batch if trial.job and trial.result is None]
        dispatcher.run(jobs, self._pruner(tuning))
        objectives = list(directions(tuning.first.objectives))
        for trial in tuning.batch:
            told = trial.result
            if told is None:
                assert trial.job is not None and trial.job.outcome is not None
                trial.result = Result.of(trial.job.outcome, objectives)
                told = _as_first_told(trial.job, trial.result)
            tuning.search.tell(trial, told)

    def _pruner(self, tuning: Tuning) -> Pruner | None:
        objective, *others = tuning.first.objectives
        if others or objective.direction is None:
            return None
        history = [trial.result for trial in tuning.search.trials if trial.result]
        return Pruner.of(self._options.pruner, objective.direction, history)

    def _conclude(self, tuning: Tuning, dispatcher: Dispatcher) -> Config:
        return {
            "name": tuning.subspace.name,
            "objectives": list(directions(tuning.first.objectives)),
            "trials": _history(tuning.search.trials),
            "importances": tuning.search.importances(),
            **tuning.finalists.decide(tuning.search, dispatcher),
        }


def _as_first_told(job: Job, result: Result) -> Result:
    """Later trials were proposed on hearing of a failure, so a resumed search must hear it too."""
    marker = job.path / ".failed_at_first"
    if result.state == TrialState.FAIL:
        marker.touch()
    return Result(TrialState.FAIL) if marker.exists() else result


def _history(trials: Sequence[Trial]) -> list[Config]:
    history = []
    for trial in trials:
        assert trial.result is not None
        state = "warm start" if trial.warm_start else trial.result.state.name.lower()
        history.append({"state": state, "values": trial.result.values, "cell": trial.point.cell})
    return history
