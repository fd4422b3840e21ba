"""Which jobs come next: all cells of a grid, or a search's batches and then its finalists."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import yaml
from optuna.trial import FrozenTrial, TrialState

from bidexp.config.build import trusted
from bidexp.config.keys import GROUPS, Config, flatten
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job, write_json, write_text

from .dispatch import Dispatcher
from .search import Hopeless, Proposal, Search, grid_proposals
from .space import Point
from .study import Recorder, Studies, as_trial, note_trial
from .worker import Worker

if TYPE_CHECKING:
    from .sweep import Sweep


class Strategy(ABC):
    jobs: int  # how many this command expects to run

    def __init__(self, sweep: "Sweep") -> None:
        self._sweep, self._options, self._objectives = sweep, sweep.options, sweep.objectives

    @abstractmethod
    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        """Read what earlier commands left, and return their folders. Nothing is created yet."""

    @abstractmethod
    def begin(self, dispatcher: Dispatcher) -> None:
        """Plan the first jobs, which refuses a folder that holds different ones."""

    @abstractmethod
    def run(self, dispatcher: Dispatcher) -> None: ...

    def _plan(
        self, dispatcher: Dispatcher, proposals: Sequence[Proposal], records: Sequence[Config]
    ) -> list[Job]:
        jobs = dispatcher.plan(records)
        for job, proposal in zip(jobs, proposals, strict=True):
            note_trial(job, proposal.params, proposal.distributions)
        return jobs

    def _worker(self, dispatcher: Dispatcher, hopeless: Hopeless | None = None) -> Worker:
        objective = next(iter(self._objectives)) if len(self._objectives) == 1 else None
        return Worker(dispatcher.folder, self._sweep.command.paths, objective, hopeless)


class GridStrategy(Strategy):
    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        self.jobs = len(self._sweep.points)
        if name and not resumed and studies.find(name) is not None:
            raise InputError(
                f"hydra.sweeper.study_name: {name} exists; a grid is finished with resume=<folder>"
            )
        return []

    def begin(self, dispatcher: Dispatcher) -> None:
        self._jobs = self._plan(dispatcher, grid_proposals(self._sweep.points), self._sweep.records)

    def run(self, dispatcher: Dispatcher) -> None:
        dispatcher.run(self._jobs, self._worker(dispatcher))


class SearchStrategy(Strategy):
    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        options = self._options
        for part in ("sampler", "pruner"):
            trusted(getattr(options, part))
        self._search = Search(self._sweep.planner, options.sampler, self._objectives)
        self._count, folders = 0, []
        if options.warm_start:
            self._warm_start(studies, options.warm_start.rstrip("/").rsplit("/", 1)[-1])
        self._borrowed = len(self._search.trials)
        if name and (study := studies.find(name)) is not None:
            if (objectives := study.user_attrs["objectives"]) != list(self._objectives):
                raise InputError(f"cannot continue study {name}: its objectives are {objectives}")
            folders = [
                folder
                for path in study.user_attrs.get("folders", [])
                if (folder := Folder.find(path)) and folder != resumed
            ]
            for folder in folders:
                Recorder(study, folder).catch_up()
            own = f"{resumed.manifest['id']}/" if resumed else "/"
            for trial in study.trials:
                if not trial.user_attrs["job"].startswith(own):
                    self._search.adopt(trial, f"continue study {name}")
                    self._count += 1
        self._left = max((options.n_trials or 0) - self._count, 0)
        self._finalists = options.finalists if self._holds_out() else 0
        self.jobs = self._left + self._finalists
        return [folder for folder in folders if folder.manifest["status"] == "running"]

    def begin(self, dispatcher: Dispatcher) -> None:
        self._next_batch(dispatcher)

    def run(self, dispatcher: Dispatcher) -> None:
        while self._batch:
            jobs = [job for job, _ in self._batch]
            dispatcher.run(jobs, self._worker(dispatcher, self._hopeless()))
            for job, proposal in self._batch:
                self._search.tell(as_trial(job, list(self._objectives)), proposal.point)
            self._next_batch(dispatcher)
        self._conclude(dispatcher)

    def _warm_start(self, studies: Studies, name: str) -> None:
        if (source := studies.find(name)) is None:
            raise InputError(f"hydra.sweeper.warm_start: there is no study {name}")
        for trial in source.get_trials(states=[TrialState.COMPLETE]):
            self._search.adopt(trial, f"start from study {name}")
        if not self._search.trials:
            raise InputError(f"hydra.sweeper.warm_start: no trial of {name} lies in this search")

    def _holds_out(self) -> bool:
        """A log is the same under every seed, so only another file can be held out."""
        changes_env = any(key.startswith("env") for key in flatten(self._options.holdout))
        if held := changes_env or "worlds" in self._sweep.first.env.offers():
            self._sweep.planner.record(self._held_out(self._sweep.points[0]))
        return held

    def _held_out(self, point: Point) -> Point:
        changes = flatten(self._options.holdout)
        return Point(point.overrides | changes, point.cell | {"stage": "holdout"} | changes)

    def _next_batch(self, dispatcher: Dispatcher) -> None:
        proposals = self._search.ask(min(self._options.batch, self._left), self._count)
        self._left, self._count = self._left - len(proposals), self._count + len(proposals)
        points = (Point(p.point.overrides, p.point.cell | {"stage": "search"}) for p in proposals)
        jobs = self._plan(dispatcher, proposals, [self._sweep.planner.record(p) for p in points])
        self._batch = list(zip(jobs, proposals, strict=True))

    def _hopeless(self) -> Hopeless | None:
        if len(self._objectives) > 1:
            return None
        (direction,) = self._objectives.values()
        return Hopeless(self._options.pruner, direction, [t for t, _ in self._search.trials])

    def _conclude(self, dispatcher: Dispatcher) -> None:
        """Rerun the best trials on fresh worlds, and write the winner and the search's history."""
        folder, (objective, *_) = dispatcher.folder, self._objectives
        best = [point for _, point in self._search.best(max(self._finalists, 1))]
        if self._finalists:
            jobs = dispatcher.plan([self._sweep.planner.record(self._held_out(p)) for p in best])
            dispatcher.run(jobs, Worker(folder, self._sweep.command.paths))
            sign = 1 if self._objectives[objective] == "minimize" else -1
            scores = [job.outcome.totals.get(objective) if job.outcome else None for job in jobs]
            ranked = sorted((sign * s, i) for i, s in enumerate(scores) if s is not None)
            best = [best[index] for _, index in ranked]
        if best:
            write_text(folder.path / "winner.yaml", self._as_config(best[0]))
        history = [
            _summary(trial, point, index < self._borrowed)
            for index, (trial, point) in enumerate(self._search.trials)
        ]
        search = {"trials": history, "importances": self._search.importances()}
        folders = [str(path) for path in self._sweep.command.config_dirs]
        write_json(folder.path / "search.json", search | {"config_dirs": folders})

    def _as_config(self, point: Point) -> str:
        """A primary config that holds every value, so that later defaults cannot change it."""
        config = self._sweep.planner.config(point)
        options = config.pop("options")
        if config.pop("learners", None):
            options["method"] = point.overrides.get("method", "double_ucb")
        # The method comes first, so that the options named after it win.
        choices = [{f"override /{group}": options[group]} for group in ("method", *GROUPS)]
        content = {"defaults": ["config", "_self_", *choices]} | config
        return yaml.safe_dump(content, sort_keys=False)


def _summary(trial: FrozenTrial, point: Point, borrowed: bool) -> Config:
    state = "warm start" if borrowed else trial.state.name.lower()
    complete = trial.state == TrialState.COMPLETE
    return {"state": state, "values": trial.values if complete else None, "cell": point.cell}
