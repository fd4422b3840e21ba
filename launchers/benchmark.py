"""A benchmark's jobs: tuning in a folder of its own, and then every method in every market."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from bidexp.config.keys import Config
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job
from bidexp.store.spreadsheet import write_csv

from .axes import Axis
from .dispatch import Dispatcher
from .options import Suite, SweepOptions
from .plan import Planned, Planner
from .search import Search
from .space import Point, Space
from .strategy import Strategy
from .study import Studies
from .suite import Entry
from .trials import Result


@dataclass(frozen=True)
class Tuning:
    """The search of one method in one market."""

    entry: Entry
    untuned: Planned
    space: Space
    search: Search

    def setting(self, point: Point) -> Config:
        """The searched keys' values."""
        return {key: point.overrides[key] for key in self.entry.search if key in point.overrides}


class BenchmarkStrategy(Strategy):
    records_trials = False

    def __init__(
        self, planner: Planner, entries: Sequence[Entry], options: SweepOptions, suite: Suite
    ) -> None:
        self._planner = planner
        self._entries = entries
        self._options = options
        self._suite = suite
        self._untuned = [entry.untuned for entry in entries if entry.untuned]
        searched = [entry for entry in entries if entry.search and options.n_trials]
        self._tunings = [self._tuning(entry) for entry in searched]
        self._tried: list[Config] = []
        self.points = [planned.point for planned in self._untuned]
        for tuning in self._tunings:
            self.points += self._like_tuning(tuning)
        self.jobs = len(self.points)

    @property
    def settings(self) -> Config:
        names = "n_trials", "batch", "finalists", "sampler"
        return {"jobs": self.jobs} | {name: getattr(self._options, name) for name in names}

    @property
    def manifest(self) -> Config:
        misfits = [[e.method, e.market, e.misfit] for e in self._entries if e.misfit]
        return {"suite": asdict(self._suite), "misfits": misfits}

    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        if name:
            raise InputError("hydra.sweeper.study_name: a benchmark's trials go to tuning.csv")
        for tuning in self._tunings:
            for corner in tuning.space.corners():
                self._planner.plan(corner)
        return []

    def begin(self, dispatcher: Dispatcher) -> None:
        self._jobs = dispatcher.plan([planned.record for planned in self._untuned])

    def run(self, dispatcher: Dispatcher) -> None:
        dispatcher.run(self._jobs)
        if not self._tunings:
            return
        aside = dispatcher.within(dispatcher.folder.tuning)
        for done in range(0, self._options.n_trials or 0, self._options.batch):
            self._run_trials(aside, left=(self._options.n_trials or 0) - done)
        winners = self._run_finalists(aside)
        write_csv(pd.DataFrame(self._tried), dispatcher.folder.path / "tuning.csv")
        records = []
        for tuning, setting in zip(self._tunings, winners, strict=True):
            point = tuning.untuned.point
            tuned = Point(point.overrides | setting, point.cell | {"tuned": "yes"})
            records.append(self._planner.plan(tuned).record)
        dispatcher.run(dispatcher.plan(records))

    def _tuning(self, entry: Entry) -> Tuning:
        assert entry.untuned is not None
        fixed = {key: Axis([value]) for key, value in entry.untuned.point.overrides.items()}
        grid = fixed | entry.search
        space = Space(self._planner.composer, [grid], list(entry.search), {}, [])
        search = Search(space, self._planner, self._options.sampler, entry.untuned.objectives)
        return Tuning(entry, entry.untuned, space, search)

    def _staged(self, tuning: Tuning, setting: Config, stage: str) -> Point:
        """Trials and finalists each have a seed of their own, so no scored world is tuned on."""
        values = tuning.untuned.record.config.values
        final = stage == "finalist"
        repeats = self._suite.finalist_repeats if final else self._suite.trial_repeats
        sizes = {"seed": values["seed"] + 1 + final, "repeats": min(repeats, values["repeats"])}
        point = tuning.untuned.point
        return Point(point.overrides | setting | sizes, point.cell | setting | {"stage": stage})

    def _like_tuning(self, tuning: Tuning) -> list[Point]:
        """As many jobs, of the same sizes, as its tuning will have."""
        trials = [self._staged(tuning, {}, "trial")] * (self._options.n_trials or 0)
        finalists = min(self._options.finalists, len(trials)) + 1
        return [*trials, *[self._staged(tuning, {}, "finalist")] * finalists, tuning.untuned.point]

    def _run_trials(self, dispatcher: Dispatcher, left: int) -> None:
        """One batch of every search, all at once."""
        asked = [
            (tuning, trial)
            for tuning in self._tunings
            for trial in tuning.search.ask(self._options.batch, left)
        ]
        settings = [(tuning, tuning.setting(trial.point)) for tuning, trial in asked]
        jobs = self._run_stage(dispatcher, settings, "trial")
        for (tuning, trial), job in zip(asked, jobs, strict=True):
            assert job.outcome is not None
            trial.result = Result.of(job.outcome, [tuning.untuned.objectives[0].name])
            tuning.search.tell(trial, trial.result)

    def _run_finalists(self, dispatcher: Dispatcher) -> list[Config]:
        """Each search's winner. The best trials meet the defaults on new worlds."""
        settings: list[tuple[Tuning, Config]] = []
        for tuning in self._tunings:
            best = tuning.search.best(self._options.finalists)
            settings += [(tuning, {}), *((tuning, tuning.setting(one.point)) for one in best)]
        jobs = self._run_stage(dispatcher, settings, "finalist")
        winners = []
        for tuning in self._tunings:
            own = [n for n, (owner, _) in enumerate(settings) if owner is tuning]
            _, winner = settings[min(own, key=lambda n: _regret(jobs[n]))]
            winners.append(winner)
        return winners

    def _run_stage(
        self, dispatcher: Dispatcher, settings: Sequence[tuple[Tuning, Config]], stage: str
    ) -> list[Job]:
        points = [self._staged(tuning, setting, stage) for tuning, setting in settings]
        jobs = dispatcher.plan([self._planner.plan(point).record for point in points])
        dispatcher.run(jobs)
        for (tuning, setting), job in zip(settings, jobs, strict=True):
            where = {"method": tuning.entry.method, "market": tuning.entry.market, "stage": stage}
            self._tried.append(where | {"regret": _regret(job)} | setting)
        return jobs


def _regret(job: Job) -> float:
    """A setting under which the method fails is merely a bad one."""
    assert job.outcome is not None
    return job.outcome.totals.get("regret", np.inf)
