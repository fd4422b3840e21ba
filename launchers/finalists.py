"""The end of a search: its best trials and the default on held-out worlds, and winner.yaml."""

import re
from collections.abc import Sequence
from dataclasses import replace

import yaml

from bidexp.config.build import assemble
from bidexp.config.jobs import AuctionJob
from bidexp.config.keys import Config, flatten
from bidexp.config.saved import Saved
from bidexp.interfaces import InputError
from bidexp.store.files import write_text
from bidexp.store.folder import Folder, Job

from .dispatch import Dispatcher
from .options import SweepOptions
from .plan import Planned, Planner
from .problems import Subspace
from .search import Search, Trial
from .space import Point

#: Where nothing is held out, this many of the best trials are shown, whichever command ran them.
_SHOWN = 3


class Finalists:
    def __init__(
        self, planner: Planner, options: SweepOptions, subspace: Subspace, first: Planned
    ) -> None:
        """Raises `InputError` if what is held out is not new to the search."""
        self._planner = planner
        self._subspace = subspace
        self._objective = first.objectives[0]
        self._on_log = first.problem.sampling == "blocks"
        self._changes = flatten(options.holdout)
        changes_env = any(key.split(".")[0] == "env" for key in self._changes)
        # A log is the same under every seed, so only another file can be held out.
        self._count = options.finalists if changes_env or not self._on_log else 0
        self.jobs = self._count + bool(self._count)
        if self._count:
            self._check_unseen(first, changes_env)

    def decide(self, search: Search, dispatcher: Dispatcher) -> Config:
        """Returns the search's record of its last stage. Jobs are named by their paths."""
        folder = dispatcher.folder
        best = search.best(self._count or _SHOWN)
        default = None
        if self._count and best:
            points = [trial.point.staged("holdout", self._changes) for trial in best]
            planned = [self._planner.plan(point) for point in points]
            jobs = [dispatcher.plan_once(one.record) for one in planned]
            default = self._plan_default(planned, jobs, dispatcher)
            dispatcher.run([*jobs, *([default] if default and default not in jobs else [])])
        else:
            jobs = [self._in_folder(trial, dispatcher) for trial in best]
        costs = {index: self._cost(job) for index, job in enumerate(jobs)}
        ranked = sorted((cost, index) for index, cost in costs.items() if cost is not None)
        return {
            "held_out": self._changes if self._count else None,
            "finalists": [folder.name_of(jobs[index]) for _, index in ranked],
            "default": default and folder.name_of(default),
            "file": self._write_winner(folder, best[ranked[0][1]].point) if ranked else None,
        }

    def _check_unseen(self, first: Planned, changes_env: bool) -> None:
        self._planner.composer.check(first.point.overrides | self._changes)
        held_out = self._planner.plan(first.point.staged("holdout", self._changes))
        configs = first.record.config, held_out.record.config
        if not self._on_log and not changes_env:
            if configs[0].values["seed"] == configs[1].values["seed"]:
                raise InputError("hydra.sweeper.holdout.seed: must differ from the search's seed")
            return
        tuned, tested = map(assemble, configs)
        if not (isinstance(tuned, AuctionJob) and isinstance(tested, AuctionJob)):
            return
        if tuned.env.overlaps(tuned.steps, tested.env, tested.steps):
            raise InputError(
                "hydra.sweeper.holdout.env.path: it has auctions that the search is tuned on, "
                "so it is not held out; give a later log"
            )

    def _plan_default(
        self, finalists: Sequence[Planned], jobs: Sequence[Job], dispatcher: Dispatcher
    ) -> Job | None:
        """The best trial's options, with every searched key left as its config file has it."""
        point = finalists[0].point
        space = self._subspace.space
        fixed = self._subspace.problem_keys | self._changes.keys()
        searched = [key for grid in space.grids for key, axis in grid.items() if axis.swept]
        tuned = {key for key in searched if key not in fixed and not space.composer.is_group(key)}
        overrides = {key: value for key, value in point.overrides.items() if key not in tuned}
        try:
            default = self._planner.plan(Point(overrides, {}))
        except InputError:
            return None  # a searched key has no usable default
        for finalist, job in zip(finalists, jobs, strict=True):
            if not finalist.record.differences(default.record):
                return job
        values = default.record.config.flat()
        cell = {key: values[key] for key in point.cell if key in values} | {"stage": "default"}
        return dispatcher.plan_once(replace(default.record, cell=cell))

    def _in_folder(self, trial: Trial, dispatcher: Dispatcher) -> Job:
        """The trial's job in this folder, so that the report has it even if it ran earlier."""
        folder = dispatcher.folder
        if trial.job and trial.job.path.is_relative_to(folder.path):
            return trial.job
        record = self._planner.plan(trial.point.staged("search", {})).record
        if trial.job and trial.job.ended and not trial.job.record.differences(record):
            return folder.borrow(trial.job, record)
        job = dispatcher.plan_once(record)  # its own folder has gone
        dispatcher.run([job])
        return job

    def _cost(self, job: Job) -> float | None:
        total = job.outcome.totals.get(self._objective.name) if job.outcome else None
        return None if total is None else self._objective.sign * total

    def _write_winner(self, folder: Folder, point: Point) -> str:
        """It runs on worlds that neither the search nor the choice among finalists has seen."""
        config = self._planner.config(point)
        if not self._on_log:
            seeds = config.values["seed"], self._changes.get("seed", 0)
            config = config.with_values(seed=max(seeds) + 1)
        elif self._count:
            log = {key: value for key, value in self._changes.items() if key.startswith("env")}
            config = self._planner.config(point.staged("holdout", log))
        slug = re.sub(r"\W+", "_", self._subspace.name, flags=re.ASCII).strip("_")[-80:]
        name = f"winner_{slug}" if slug else "winner"
        content = yaml.safe_dump(Saved.of(config).as_file(), sort_keys=False)
        write_text(folder.path / f"{name}.yaml", content)
        return name
