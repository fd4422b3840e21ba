"""Which jobs come next: the interface, and the plain case of a list of cells."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from bidexp.config.keys import Config, group_labels
from bidexp.interfaces import InputError
from bidexp.store.folder import Folder, Job

from .dispatch import Dispatcher
from .distributions import encoded, grid_distributions
from .plan import Planned, Planner
from .space import Point
from .study import Studies
from .trials import TrialNote, directions


class Strategy(ABC):
    jobs: int  # how many this command expects to run
    points: Sequence[Point]  # they, or a fair sample of them
    records_trials = True  # whether its jobs go to an Optuna study

    @property
    def manifest(self) -> Config:
        """What else the report needs to know."""
        return {}

    @property
    @abstractmethod
    def settings(self) -> Config:
        """What decides which jobs it runs, beyond each job's own config."""

    @abstractmethod
    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        """Check the jobs and read what earlier commands left. Returns their unfinished folders."""

    @abstractmethod
    def begin(self, dispatcher: Dispatcher) -> None:
        """Plan the first jobs, which refuses a folder that holds different ones."""

    @abstractmethod
    def run(self, dispatcher: Dispatcher) -> None:
        """Run every job, and write what the report needs beside them."""


class GridStrategy(Strategy):
    def __init__(self, planner: Planner, points: Sequence[Point]) -> None:
        self._planner = planner
        self.points = points
        self.jobs = len(points)

    @property
    def settings(self) -> Config:
        return {"jobs": self.jobs}

    def prepare(self, studies: Studies, name: str | None, resumed: Folder | None) -> list[Folder]:
        self._planned = [self._planner.plan(point) for point in self.points]
        if name and not resumed and studies.family(name):
            raise InputError(
                f"hydra.sweeper.study_name: {name} exists; a grid is finished with resume=<folder>"
            )
        return []

    def begin(self, dispatcher: Dispatcher) -> None:
        self._jobs = dispatcher.plan([planned.record for planned in self._planned])
        problems: dict[str, list[tuple[Job, Planned]]] = {}
        for job, planned in zip(self._jobs, self._planned, strict=True):
            problems.setdefault(planned.problem.key, []).append((job, planned))
        groups = list(problems.values())
        cells = [[planned.point.cell for _, planned in group] for group in groups]
        for group, own, part in zip(groups, cells, group_labels(cells), strict=True):
            axes = grid_distributions(own)
            for job, planned in group:
                params = {key: encoded(value) for key, value in planned.point.cell.items()}
                distributions = {key: axes[key] for key in params}
                objectives = directions(planned.objectives)
                TrialNote(params, distributions, objectives, planned.problem.key, part).write(job)

    def run(self, dispatcher: Dispatcher) -> None:
        dispatcher.run(self._jobs)
